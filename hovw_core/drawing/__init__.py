"""PNG pictures of records and models, and the layout that contact sheets share with them."""
