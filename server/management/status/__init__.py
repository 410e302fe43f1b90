"""A study's state, from its database alone."""
