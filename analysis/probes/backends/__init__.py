"""The model operations that only the probes need."""
