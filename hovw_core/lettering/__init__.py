"""Lines of lettering: finding them in the layers, and reading them."""
