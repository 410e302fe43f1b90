"""Create a study of a lab, and edit its study file in a form."""
