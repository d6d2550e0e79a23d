"""Facts about marks: tables, their values, and joining them to the marks."""
