"""Hierarchies of words, their edit distances, and mean shift."""
