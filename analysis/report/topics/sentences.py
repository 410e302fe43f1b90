"""What the topics' sentences share."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from normstudy.analysis.evaluation.summary import SIGNIFICANCE_LEVEL
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient
from normstudy.study.schema import Pair

SIGNIFICANCE_CRITERION = f"p < {format_coefficient(SIGNIFICANCE_LEVEL)}"
FDR_CORRECTION = "corrected for the false discovery rate (Benjamini & Yekutieli, 2001)"
MAX_DETAILS = 8  # sentences or clauses that each describe one row of a table


@dataclass(frozen=True)
class Finding:
    """A headline and its supporting sentences."""

    topic: str
    headline: str
    details: list[str]


def format_interval(low: float, high: float) -> str:
    """Format a coefficient's 95% interval, with a leading space, or return "" if it has none."""
    if pd.isna(low):
        return ""
    return f" (95% CI {format_coefficient(low)} to {format_coefficient(high)})"


def format_pair_name(analysis: Analysis, category: str, feature: str) -> str:
    """Name a pair, by its feature alone if the analysis has one category."""
    return feature if analysis.pairs["category"].nunique() == 1 else str(Pair(category, feature))


def join_words(words: Sequence[str]) -> str:
    """Join `words` with commas and a final "and"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
