"""The codebook and the built-in model."""
