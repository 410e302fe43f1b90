"""Read users' tables and text files, and write output files."""
