"""The pages of a lab as a whole."""
