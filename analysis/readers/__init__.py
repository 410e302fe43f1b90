"""Read ratings files into the ratings table."""

from normstudy.analysis.readers.reader import inspect_ratings, read_ratings

__all__ = ["inspect_ratings", "read_ratings"]
