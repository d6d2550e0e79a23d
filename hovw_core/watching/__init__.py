"""Watching an index for new marks that resemble a portfolio."""
