"""Write results and data sets to files."""
