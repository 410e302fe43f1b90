"""The findings and methods sentences on participants, comparisons, groups and models."""
