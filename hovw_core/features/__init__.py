"""Descriptors of shapes and parts."""
