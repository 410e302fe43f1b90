"""The stopping rule, and its replay on finished data."""
