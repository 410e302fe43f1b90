"""Score a model's predictions against one pair's norms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.stats.correlation import compute_ocp, compute_pearson
from normstudy.analysis.stats.inference import (
    bootstrap_intervals,
    compute_ocp_p_value,
    compute_r_p_value,
)
from normstudy.study.items.category import MIN_ITEMS

MIN_ITEMS_FOR_INFERENCE = 5


@dataclass(frozen=True)
class Score:
    """One pair's scores, named as in pairs.csv. `undefined_reason` explains any NaN."""

    n_scored: int = 0
    r: float = np.nan
    r_low: float = np.nan
    r_high: float = np.nan
    r_p_uncorrected: float = np.nan
    ocp: float = np.nan
    ocp_low: float = np.nan
    ocp_high: float = np.nan
    ocp_p_uncorrected: float = np.nan
    undefined_reason: str = ""


def score_predictions(predicted: FloatArray, observed: FloatArray, *, seed: int) -> Score:
    """Compute Pearson's r and OCp, with 95% intervals and one-tailed p-values.

    Parameters
    ----------
    predicted, observed
        One value per item, or NaN.
    seed
        Seed of the permutations and bootstrap samples.

    Returns
    -------
    Score
        The scores over the items that have both values.
    """
    is_scored = ~np.isnan(predicted + observed)
    x, y, item_count = predicted[is_scored], observed[is_scored], int(is_scored.sum())
    if item_count < MIN_ITEMS:
        reason = f"scores need {MIN_ITEMS} items with a norm and a prediction"
        return Score(item_count, undefined_reason=reason)
    r = float(compute_pearson(x, y))
    if np.isnan(r):
        reason = "no scores, since the norms or predictions are all equal"
        return Score(item_count, undefined_reason=reason)
    ocp = float(compute_ocp(x, y))
    if item_count < MIN_ITEMS_FOR_INFERENCE:
        reason = f"intervals and p-values need {MIN_ITEMS_FOR_INFERENCE} scored items"
        return Score(item_count, r=r, ocp=ocp, undefined_reason=reason)
    r_interval, ocp_interval = bootstrap_intervals(x, y, r, ocp, seed)
    r_p, ocp_p = compute_r_p_value(x, y, r, seed), compute_ocp_p_value(x, y, ocp)
    return Score(item_count, r, *r_interval, r_p, ocp, *ocp_interval, ocp_p)


def compute_adjusted_scores(pairs: pd.DataFrame) -> dict[str, FloatArray]:
    """Adjust the scores for the raters' split-half agreement.

    Parameters
    ----------
    pairs
        The pairs table.

    Returns
    -------
    dict
        The adjusted columns, by name. NaN where the agreement is 0 or less.
    """
    return {
        "r_adjusted": np.clip(divide_or_nan(pairs["r"], pairs["split_half_r"]), -1, 1),
        "r_disattenuated": divide_or_nan(pairs["r"], np.sqrt(pairs["reliability"].clip(lower=0))),
        "ocp_adjusted": np.minimum(divide_or_nan(pairs["ocp"], pairs["split_half_ocp"]), 1),
    }
