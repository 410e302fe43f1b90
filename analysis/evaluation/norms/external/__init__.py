"""Compare the norms with values from other sources."""
