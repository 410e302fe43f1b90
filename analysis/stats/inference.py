"""Confidence intervals and p-values: of item means, and of r and OCp across items."""

import math

import numpy as np
lazy from scipy.special import stdtrit

from normstudy.analysis.arrays import FloatArray, IndexArray, divide_or_nan, standardize_columns
from normstudy.analysis.stats import resampling
from normstudy.analysis.stats.correlation import compute_concordance, compute_null_sd, to_fisher_z

MAX_ITEMS_RESAMPLED = 1000  # beyond this, normal approximations are as good and far cheaper
NORMAL_95 = np.array([-1.959964, 1.959964])

Interval = tuple[float, float]


def compute_t_margin(standard_errors: FloatArray, counts: IndexArray) -> FloatArray:
    """Return half the width of Student's 95% interval of each mean; NaN for a count under 2."""
    distinct = np.bincount(counts).nonzero()[0]
    return np.asarray(stdtrit(distinct - 1, 0.975)[distinct.searchsorted(counts)] * standard_errors)


def compute_r_p_value(x: FloatArray, y: FloatArray, r: float, seed: int) -> float:
    """Compute the one-tailed p of r, from a Gaussian fit to Fisher's z over permutations.

    Parameters
    ----------
    x, y
        Two values for each item, without NaN.
    r
        Their observed correlation.
    seed
        The seed of the permutations.
    """
    n = len(x)
    if n > MAX_ITEMS_RESAMPLED:
        return _compute_upper_tail(float(to_fisher_z(r)) * math.sqrt(n - 3), n)
    x, y = standardize_columns(x), standardize_columns(y)
    permutations = resampling.draw_permutations(n, seed)
    null = to_fisher_z(np.concatenate([x.take(block) @ y / n for block in permutations]))
    return _compute_upper_tail(float((to_fisher_z(r) - null.mean()) / null.std(ddof=1)), n)


def compute_ocp_p_value(x: FloatArray, y: FloatArray, ocp: float) -> float:
    """Return the one-tailed p of `ocp`, from a Gaussian with its exact null mean and SD."""
    return _compute_upper_tail((ocp - 0.5) / compute_null_sd(x, y), len(x))


def bootstrap_intervals(
    x: FloatArray, y: FloatArray, r: float, ocp: float, seed: int
) -> tuple[Interval, Interval]:
    """Compute 95% intervals of r and OCp by resampling the items.

    Parameters
    ----------
    x, y
        Two values for each item, without NaN.
    r, ocp
        The observed scores.
    seed
        The seed of the bootstrap samples.

    Returns
    -------
    tuple
        The interval of r and that of OCp. Above `MAX_ITEMS_RESAMPLED` they are asymptotic.
    """
    if len(x) > MAX_ITEMS_RESAMPLED:
        rng = resampling.create_rng(seed, "items")
        return _estimate_r_interval(x, y, r), _estimate_ocp_interval(x, y, ocp, rng)
    n = len(x)
    zx, zy = standardize_columns(x), standardize_columns(y)
    moments = np.stack([zx, zy, zx * zx, zy * zy, zx * zy], axis=1) / n
    # Single precision is exact here, since every sum is a whole number under n squared.
    concordance = compute_concordance(x, y, np.arange(n)).astype(np.float32)
    samples = resampling.draw_bootstrap_samples(n, seed)
    sampled_moments = np.concatenate([counts @ moments for counts in samples.counts])
    net = np.concatenate([np.einsum("ij,ij->i", c @ concordance, c) for c in samples.counts])
    sampled_r = _compute_r_from_moments(sampled_moments)
    sampled_ocp = 0.5 + divide_or_nan(net, 2 * samples.distinct_pair_counts)
    compute_interval = resampling.compute_percentile_interval
    return compute_interval(sampled_r), compute_interval(sampled_ocp)


def _compute_r_from_moments(moments: FloatArray) -> FloatArray:
    x, y, xx, yy, xy = moments.T
    variances = np.stack([xx - x * x, yy - y * y])
    variances[variances < 1e-12] = np.nan  # a sample of one item's copies has no r
    return np.asarray(np.clip((xy - x * y) / np.sqrt(variances.prod(axis=0)), -1, 1))


def _compute_upper_tail(z: float, item_count: int) -> float:
    """Return the Gaussian tail, but at least 1 / n!, the least p of a permutation test."""
    return max(math.erfc(z / math.sqrt(2)) / 2, math.exp(-math.lgamma(item_count + 1)))


def _estimate_r_interval(x: FloatArray, y: FloatArray, r: float) -> Interval:
    """Use the influence function of r, which, like the bootstrap, assumes no normality."""
    x, y = standardize_columns(x), standardize_columns(y)
    influence = x * y - r * (x * x + y * y) / 2
    z = to_fisher_z(r)
    se = influence.std() / math.sqrt(len(x)) / (1 - np.tanh(z) ** 2)
    low, high = np.tanh(z + NORMAL_95 * se)
    return min(float(low), r), max(float(high), r)


def _estimate_ocp_interval(
    x: FloatArray, y: FloatArray, ocp: float, rng: np.random.Generator
) -> Interval:
    """Use the variance of single items' concordance with the rest, in a random sample of items."""
    sample = rng.choice(len(x), MAX_ITEMS_RESAMPLED, replace=False)
    item_means = [
        compute_concordance(x, y, rows).mean(axis=1) for rows in np.array_split(sample, 20)
    ]
    se = np.concatenate(item_means).std(ddof=1) / math.sqrt(len(x))
    low, high = np.clip(ocp + NORMAL_95 * se, 0, 1)
    return float(low), float(high)
