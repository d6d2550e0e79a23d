"""Storage: the database of marks, and the shortlist files that are derived from it."""
