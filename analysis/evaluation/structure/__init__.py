"""Factor analyses and maps of a category's features."""
