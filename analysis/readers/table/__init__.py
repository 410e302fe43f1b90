"""A file as a grid of text cells, and the roles of its rows and columns."""
