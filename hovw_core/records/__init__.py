"""The JSON Lines schema, and its only reader and writer."""
