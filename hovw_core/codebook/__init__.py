"""The paper's visual words, and the files that hold models."""
