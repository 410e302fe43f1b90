"""The rules that compare a rater with the other raters."""
