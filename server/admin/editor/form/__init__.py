"""The form of a study file: its structure, inputs and labels."""
