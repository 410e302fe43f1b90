"""Simulated raters, who pilot a study through the real survey."""
