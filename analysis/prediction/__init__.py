"""Predict the ratings of unrated items, with or without ratings of other items."""
