"""Read and validate the probes' input files."""
