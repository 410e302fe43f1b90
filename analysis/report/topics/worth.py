"""Sentences on how many raters a model or a comparison variable is worth."""

from collections.abc import Iterator
from math import isinf

import numpy as np
import pandas as pd
lazy from scipy.special import bdtr

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.rater_equivalents import MODEL_SOURCE
from normstudy.analysis.report.topics import sentences
from normstudy.analysis.report.topics.comparisons import find_correlated_rows
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_decimal

_DEFINITION = "the number of raters whose mean would predict the other raters as well"
_ESTIMATE_COLUMNS = ["raters", "raters_low", "raters_high"]


def format_rater_count(count: float) -> str:
    """Format a number of raters, which may be infinite."""
    return "\u221e" if isinf(count) else format_decimal(count, 1 if count < 10 else 0)


def build_finding(analysis: Analysis) -> sentences.Finding | None:
    """Return the worth of each model, and of each comparison file where it correlates."""
    if (table := analysis.rater_equivalents).empty:
        return None
    is_shown = table["source"] == MODEL_SOURCE
    if len(analysis.comparisons):
        keys = [*PAIR_COLUMNS, "source", "variable"]
        matches = table[keys].merge(analysis.comparisons, "left")
        is_shown |= matches["is_best"].eq(True) & find_correlated_rows(matches)
    if (table := table[is_shown]).empty:
        return None
    predictors = table["variable"].where(table["source"] == MODEL_SOURCE, table["source"])
    groups = [rows for _, rows in table.groupby(predictors, sort=False)]
    details = [
        sentence
        for predictor, rows in zip(predictors.unique(), groups, strict=True)
        for sentence in _describe_predictor(analysis, predictor, rows)
    ]
    details.append(f"This is {_DEFINITION}.")
    if np.isinf(table["raters_high"]).any():
        details.append("\u221e means that no number of raters is shown to do better.")
    subject = "The model" if groups[0]["source"].iloc[0] == MODEL_SOURCE else predictors.iloc[0]
    count = _compute_median(groups[0]["raters"])[0]
    amount = "any number of" if isinf(count) else f"about {format_rater_count(count)}"
    scope = " on the median pair" * (len(groups[0]) > 1)
    return sentences.Finding(
        "Worth in raters", f"{subject} is worth {amount} raters{scope}", details
    )


def describe_methods(analysis: Analysis) -> Iterator[str]:
    """Yield a sentence on how the worth was estimated, if `build_finding` reports any."""
    if build_finding(analysis):
        yield (
            f"We expressed the accuracy of each predictor as {_DEFINITION}, from the variances of "
            "the items' true values, of the raters' errors and of what the predictor left "
            "unexplained; its 95% confidence interval allows for the sampling of items and raters."
        )


def _describe_predictor(analysis: Analysis, name: str, rows: pd.DataFrame) -> Iterator[str]:
    if len(rows) > sentences.MAX_DETAILS:
        estimate = _format_estimate(*_compute_median(rows["raters"]))
        yield f"For {name}, the median of {len(rows):,} pairs is {estimate}."
        return
    clauses = [
        f"{_format_estimate(*(row[column] for column in _ESTIMATE_COLUMNS))} on "
        f"{sentences.format_pair_name(analysis, row['category'], row['feature'])}"
        + f', by "{row["variable"]}"'
        * (row["source"] != MODEL_SOURCE)
        for row in rows.to_dict("records")
    ]
    yield f"For {name}: {'; '.join(clauses)}."


def _format_estimate(*values: float) -> str:
    return "{} raters (95% CI {} to {})".format(*map(format_rater_count, values))


def _compute_median(counts: pd.Series) -> tuple[float, float, float]:
    """Return the median and the sign test's 95% interval, which tolerate infinite `counts`."""
    values = np.sort(counts.to_numpy(float))
    rank = max(int(np.sum(bdtr(np.arange(len(values)), len(values), 0.5) <= 0.025)), 1)
    return float(np.median(values)), values[rank - 1], values[-rank]
