"""Correlation between a model's scores and the raters' agreement, across pairs."""

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import divide_or_nan
from normstudy.analysis.evaluation.measures import MEASURES, transform_measure, validate_pair_count
from normstudy.analysis.evaluation.scoring import score_predictions


def correlate_fit_with_reliability(pairs: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Correlate each of `MEASURES` with its split-half ceiling, across the kept pairs.

    Parameters
    ----------
    pairs
        The pairs table.
    seed
        Seed of the permutations and bootstrap samples of pairs.

    Returns
    -------
    pandas.DataFrame
        One row per `measure`: Pearson's `correlation`, its bootstrap interval `low` and `high`,
        its `t` and `df`, and the one-tailed permutation `p`.
    """
    usable = pairs[~pairs["dropped"]].dropna(subset=["r", "split_half_r"])
    validate_pair_count(len(usable), "kept pairs with a score and a reliability")
    df = len(usable) - 2
    rows = []
    for measure, columns in MEASURES.items():
        result = score_predictions(*transform_measure(measure, usable[list(columns)]).T, seed=seed)
        t = float(result.r * np.sqrt(divide_or_nan(df, 1 - result.r**2)))
        estimate = {"correlation": result.r, "low": result.r_low, "high": result.r_high}
        test = {"p": result.r_p_uncorrected, "t": t, "df": df}
        rows.append({"measure": measure, "n_pairs": len(usable), **estimate, **test})
    return pd.DataFrame(rows)
