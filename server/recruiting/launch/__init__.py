"""Validate a study and post it on a provider."""
