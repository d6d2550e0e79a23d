"""The store of marks and the vector index derived from it."""
