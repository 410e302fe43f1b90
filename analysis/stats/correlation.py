"""Measures of association for many columns at once: Pearson's r, OCp and cosines."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.stats import kendalltau  # slow to import, and only large pools need it

from normstudy.analysis.arrays import FloatArray, compute_nanmean, divide_or_nan, has_variance
from normstudy.study.items.category import MIN_ITEMS

MAX_ABS_R = 0.99999  # Fisher's z of 1 is infinite
MAX_ITEMS_PAIRWISE = 1000  # above it, sorting saves more time than importing scipy.stats takes


def compute_pearson(x: FloatArray, y: FloatArray) -> FloatArray:
    """Compute Pearson's r between matching columns.

    Parameters
    ----------
    x, y
        Arrays that broadcast, with a row for each item. A row with NaN in either is ignored.

    Returns
    -------
    FloatArray
        One r for each column; NaN if it is constant or has fewer than `MIN_ITEMS` rows.
    """
    is_missing = np.isnan(x + y)
    has_missing = is_missing.any()
    count = len(x) - is_missing.sum(axis=0) if has_missing else len(x)
    divisor = np.where(count >= MIN_ITEMS, count, np.nan)

    def mask_missing(values: FloatArray) -> FloatArray:
        return np.where(is_missing, 0, values) if has_missing else values

    def average_products(first: FloatArray, second: FloatArray) -> FloatArray:
        return np.asarray(np.einsum("i...,i...->...", first, second) / divisor)

    centered, scale = [], np.ones(())
    for values in (x, y):
        mean = mask_missing(values).sum(axis=0) / divisor
        centered.append(deviations := mask_missing(values - mean))
        sd = np.sqrt(average_products(deviations, deviations))
        scale = scale * np.where(has_variance(sd, mean), sd, np.nan)
    return np.asarray((average_products(*centered) / scale).clip(-1, 1))


def to_fisher_z(r: ArrayLike) -> FloatArray:
    """Return Fisher's z of `r`, which is first clipped to keep z finite."""
    return np.asarray(np.arctanh(np.asarray(r).clip(-MAX_ABS_R, MAX_ABS_R)))


def average_correlations(r: FloatArray) -> float:
    """Return the r that corresponds to the mean Fisher z of the values that are not NaN."""
    return float(np.tanh(compute_nanmean(to_fisher_z(r))))


def compute_ocp(x: FloatArray, y: FloatArray) -> FloatArray:
    """Compute pairwise order consistency (OCp) between matching columns.

    Parameters
    ----------
    x, y
        Arrays of the same shape, with a row for each item. A row with NaN in either is ignored.

    Returns
    -------
    FloatArray
        The proportion of item pairs that both order alike. A tie counts half.
    """
    if x.ndim == 1:
        return np.asarray(compute_ocp(x[:, None], y[:, None])[0])
    missing = np.isnan(x + y)
    x, y = (np.where(missing, np.nan, round_ties(values)) for values in (x, y))
    if len(x) <= MAX_ITEMS_PAIRWISE:
        net = np.zeros(x.shape[1])
        for row in range(1, len(x)):
            net += (_compare_values(x[row], x[:row]) * _compare_values(y[row], y[:row])).sum(
                axis=0, dtype=np.int16
            )
    else:
        columns = zip(x.T, y.T, ~missing.T, strict=True)
        net = np.array(
            [_count_net_concordant(a[is_complete], b[is_complete]) for a, b, is_complete in columns]
        )
    count = (~missing).sum(axis=0)
    return 0.5 + divide_or_nan(net, count * (count - 1))


def compute_concordance(x: FloatArray, y: FloatArray, rows: NDArray[np.intp]) -> NDArray[np.int8]:
    """Compare each item in `rows` with every item: 1 if concordant, -1 if not, 0 if tied."""
    x, y = round_ties(x), round_ties(y)
    return _compare_values(x[rows, None], x) * _compare_values(y[rows, None], y)


def compute_null_sd(x: FloatArray, y: FloatArray) -> float:
    """Return the exact SD of OCp over all permutations, by Kendall's formula with ties."""
    n = len(x)
    t, u = _count_ties(round_ties(x)), _count_ties(round_ties(y))
    variance = (
        (n * (n - 1) * (2 * n + 5) - sum((s * (s - 1) * (2 * s + 5)).sum() for s in (t, u))) / 18
        + (t * (t - 1)).sum() * (u * (u - 1)).sum() / (2 * n * (n - 1))
        + (t * (t - 1) * (t - 2)).sum()
        * (u * (u - 1) * (u - 2)).sum()
        / (9 * n * (n - 1) * (n - 2))
    )
    return float(np.sqrt(variance) / (n * (n - 1)))


def round_ties(values: FloatArray) -> FloatArray:
    """Rescale and round, so that rounding error in a sum cannot break a true tie."""
    return np.asarray(np.round(values / (np.fmax.reduce(np.abs(values), None, initial=0) or 1), 11))


def _compare_values(a: FloatArray, b: FloatArray) -> NDArray[np.int8]:
    return (a > b).view(np.int8) - (a < b).view(np.int8)


def _count_ties(values: FloatArray) -> FloatArray:
    return np.unique_counts(values).counts.astype(float)


def _count_net_concordant(x: FloatArray, y: FloatArray) -> float:
    """Return concordant minus discordant item pairs, in n log n time."""
    untied = [(len(v) ** 2 - (_count_ties(v) ** 2).sum()) / 2 for v in (x, y)]
    if not all(untied):
        return 0.0
    return float(kendalltau(x, y).statistic * np.sqrt(untied[0] * untied[1]))


def compute_cosines(first: ArrayLike, second: ArrayLike) -> FloatArray:
    """Return the cosines between matching rows, or between each row and one vector."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    norms = np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
    return np.clip(divide_or_nan(np.vecdot(a, b), norms), -1, 1)
