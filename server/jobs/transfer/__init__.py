"""Jobs that move data in and out of a lab. Only they open uploaded files."""
