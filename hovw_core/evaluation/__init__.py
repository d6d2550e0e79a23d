"""Retrieval scores. `scoring.evaluate` takes a `run.Run` and `classes.Classes` or `pairs.Pairs`."""
