"""Describing marks, and adding them to an index."""
