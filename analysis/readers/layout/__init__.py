"""Assign roles to the columns of a grid, and reshape it to one row per answer."""
