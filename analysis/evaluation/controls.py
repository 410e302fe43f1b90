"""Baseline predictions from one end of an axis, and their test against the full axis."""

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.comparison import compute_paired_tests
from normstudy.analysis.models.interface import Space

FULL_AXIS = "full axis"
HIGH_END = "projection on the high end"
LOW_END = "projection on the low end"
RAW_LOW_END = "projection on the low end, not negated"
RAW_BETTER_END = "better end, not negated"
BETTER_END = "better end"

# The results of Grand et al. (2022) are reproduced only without negation. That counts a low end
# that predicts the norms in reverse as a failure, so the negated low end is tested too.
END_METHODS = {RAW_BETTER_END: [HIGH_END, RAW_LOW_END], BETTER_END: [HIGH_END, LOW_END]}


def predict_controls(space: Space) -> dict[str, FloatArray]:
    """Predict the items from the full axis, and from each end alone.

    Parameters
    ----------
    space
        One pair's item and anchor vectors. An end is the mean of its anchors.

    Returns
    -------
    dict
        Predictions by method, with `FULL_AXIS` first. All but `RAW_LOW_END` are signed so that a
        larger value is nearer the high end.
    """
    items = space.get_item_vectors()
    ends = {"high": space.high.mean(axis=0), "low": space.low.mean(axis=0)}
    squared_lengths = np.einsum("ij,ij->i", items, items)
    predictions = {FULL_AXIS: items @ space.axis}
    for (name, end), sign in zip(ends.items(), (1, -1), strict=True):
        dot = items @ end
        cosine = divide_or_nan(dot, np.sqrt(squared_lengths * (end @ end)))
        distance = np.sqrt(np.maximum(squared_lengths - 2 * dot + end @ end, 0))
        predictions |= {
            f"projection on the {name} end": sign * dot,
            f"cosine distance to the {name} end": -sign * (1 - cosine),
            f"Euclidean distance to the {name} end": -sign * distance,
        }
    return predictions | {RAW_LOW_END: -predictions[LOW_END]}


def compare_with_better_end(scores: pd.DataFrame) -> pd.DataFrame:
    """Test whether the full axis outscores each pair's better end, by a one-tailed paired t-test.

    Parameters
    ----------
    scores
        `r` and `ocp` by pair and `method`, for the methods of `predict_controls`. The better end
        is chosen separately for each measure.

    Returns
    -------
    pandas.DataFrame
        The table of `compute_paired_tests`, for each key of `END_METHODS`. `p` is uncorrected.
    """
    maxima = [
        scores[scores["method"].isin(methods)]
        .groupby(PAIR_COLUMNS, as_index=False)[["r", "ocp"]]
        .max()
        .assign(method=name)
        for name, methods in ({FULL_AXIS: [FULL_AXIS]} | END_METHODS).items()
    ]
    tests = compute_paired_tests(pd.concat(maxima), alternative="greater")
    return tests.assign(p=tests["p_uncorrected"])
