"""The researcher's routes."""
