"""Read a study's database as tables for the analysis."""
