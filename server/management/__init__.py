"""A study's status, and the researcher's actions on it, for every interface."""
