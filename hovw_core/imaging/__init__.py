"""From an image file to layers of ink."""
