"""The channel that compares names by spelling and by sound."""
