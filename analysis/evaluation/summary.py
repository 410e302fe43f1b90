"""Statistics across the kept pairs."""

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.stats import resampling
from normstudy.analysis.stats.inference import MAX_ITEMS_RESAMPLED, NORMAL_95

SUMMARY_MEASURES = [
    *["mean_isc", "split_half_r", "split_half_ocp", "reliability", "reliability_before"],
    *["icc1", "icc2_1", "icc2_k", "alpha", "reliability_new_tuples", "retest_r"],
    *["r", "r_disattenuated", "r_adjusted", "ocp", "ocp_adjusted"],
]
MIN_PAIRS_FOR_INTERVAL = 5
SIGNIFICANCE_LEVEL = 0.05


def adjust_p_values(p_values: pd.Series) -> pd.Series:
    """Apply the Benjamini-Yekutieli false discovery rate correction, skipping missing values."""
    # scipy.stats has this too, but importing it takes a tenth of a typical analysis's time.
    values = p_values.to_numpy(float, copy=True)
    ranks = np.arange(p_values.count(), 0, -1)
    order = np.argsort(values)[ranks - 1]  # from the largest, since NaN sorts last
    scaled = values[order] * len(ranks) / ranks * np.sum(1 / ranks)
    values[order] = np.minimum.accumulate(scaled).clip(max=1)
    return pd.Series(values, p_values.index, name=p_values.name)


def is_significant(pairs: pd.DataFrame) -> pd.Series:
    """Apply the criterion of Grand et al. (2022): both r and OCp are above chance.

    Parameters
    ----------
    pairs
        The pairs table, with the corrected p-values `r_p` and `ocp_p`.

    Returns
    -------
    pandas.Series
        True where both are under `SIGNIFICANCE_LEVEL`; False for an untested pair.
    """
    return (pairs["r_p"] < SIGNIFICANCE_LEVEL) & (pairs["ocp_p"] < SIGNIFICANCE_LEVEL)


def summarize_pairs(pairs: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Summarize each of `SUMMARY_MEASURES` across the kept pairs.

    Parameters
    ----------
    pairs
        The pairs table.
    seed
        Seed of the bootstrap samples.

    Returns
    -------
    pandas.DataFrame
        One row per measure that has a value: its median, quartiles and the median's 95% interval.
    """
    kept = pairs[~pairs["dropped"]]
    rows = {}
    for measure in kept.filter(SUMMARY_MEASURES).columns:
        values = np.sort(kept[measure].dropna().to_numpy(float))
        if len(values):
            interval = _bootstrap_median(values, resampling.create_rng(seed, "median", measure))
            rows[measure] = [len(values), *np.percentile(values, [50, 25, 75]), *interval]
    columns = ["n_pairs", "median", "q1", "q3", "median_low", "median_high"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("measure")


def _bootstrap_median(values: FloatArray, rng: np.random.Generator) -> tuple[float, float]:
    if (count := len(values)) < MIN_PAIRS_FOR_INTERVAL:
        return np.nan, np.nan
    if count > MAX_ITEMS_RESAMPLED:  # the rank of a sample's median is then normal
        low, high = np.quantile(values, 0.5 + NORMAL_95 * 0.5 / np.sqrt(count))
        return low, high
    block_sizes = resampling.iter_block_sizes(resampling.RESAMPLES, count)
    # `values` is sorted, and sorting short indices is several times faster than np.median.
    samples = (
        np.sort(rng.integers(count, size=(size, count), dtype=np.int32)) for size in block_sizes
    )
    medians = [values[rows[:, [(count - 1) // 2, count // 2]]].mean(axis=1) for rows in samples]
    return resampling.compute_percentile_interval(np.concatenate(medians))
