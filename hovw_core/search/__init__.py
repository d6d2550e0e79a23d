"""From a query to its hits: shortlist, fusion, expansion, and the paper's strategy."""
