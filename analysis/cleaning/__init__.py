"""Decide which raters to exclude and which pairs to drop, each with a reason."""

from normstudy.analysis.cleaning.presets import clean, clean_pair
from normstudy.analysis.cleaning.result import CleanedPair

__all__ = ["CleanedPair", "clean", "clean_pair"]
