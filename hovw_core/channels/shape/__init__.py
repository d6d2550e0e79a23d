"""The shape channel: parts compared by their grids, outlines and trees."""
