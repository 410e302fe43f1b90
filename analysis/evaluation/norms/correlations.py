"""Pearson's and Spearman's correlations, with their intervals, between columns of item values."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.by_pair import Columns
from normstudy.analysis.stats.correlation import compute_pearson, to_fisher_z
from normstudy.analysis.stats.inference import NORMAL_95
from normstudy.analysis.stats.resampling import BLOCK_CELLS


def correlate_columns(table: FloatArray, first: Iterable[int], second: Iterable[int]) -> Columns:
    """Correlate columns of `table`, each two on the rows in which neither is NaN.

    Parameters
    ----------
    table
        A row for each item.
    first, second
        The indices of the two columns of each correlation. There must be at least one.

    Returns
    -------
    Columns
        `n_items`, and `pearson` and `spearman` with the `_low` and `_high` of their 95% intervals.
        Both are Fisher's, with the variance of Bonett and Wright (2000) for `spearman`.
    """
    indices, blocks = np.array([list(first), list(second)]), []
    step = max(1, BLOCK_CELLS // len(table))
    for start in range(0, indices.shape[1], step):
        x, y = (table[:, columns] for columns in indices[:, start : start + step])
        is_missing = np.isnan(x + y)
        ranks = (pd.DataFrame(np.where(is_missing, np.nan, v)).rank().to_numpy() for v in (x, y))
        blocks.append([(~is_missing).sum(axis=0), compute_pearson(x, y), compute_pearson(*ranks)])
    count, r, rho = np.hstack(blocks)
    return {
        "n_items": count.astype(int),
        **_add_interval("pearson", r, divide_or_nan(1, count - 3)),
        **_add_interval("spearman", rho, divide_or_nan(1 + rho**2 / 2, count - 3)),
    }


def _add_interval(name: str, r: FloatArray, z_variance: FloatArray) -> dict[str, FloatArray]:
    low, high = np.tanh(to_fisher_z(r) + NORMAL_95[:, None] * np.sqrt(z_variance))
    return {name: r, f"{name}_low": np.minimum(low, r), f"{name}_high": np.maximum(high, r)}
