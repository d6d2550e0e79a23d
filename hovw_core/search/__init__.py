"""Shortlist, re-ranking, expansion and explanation."""
