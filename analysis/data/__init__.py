"""The ratings table: its schema, matrix form and provenance."""
