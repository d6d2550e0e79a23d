"""Objects, holes, and the parts that they form."""
