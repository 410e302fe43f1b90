"""Recruit participants through external providers, and pay each of them exactly once."""
