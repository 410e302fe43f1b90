"""Before a study is run: its simulation and its preregistration."""
