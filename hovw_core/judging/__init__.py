"""Judges say which pairs of marks look alike; their votes make ground truths."""
