"""Test the difference between two groups' means, for many items at once."""

from typing import NamedTuple

import numpy as np
lazy from scipy import special

from normstudy.analysis.arrays import FloatArray, has_variance


class Samples(NamedTuple):
    """The size, mean and sample SD of one sample for each item."""

    n: FloatArray
    mean: FloatArray
    sd: FloatArray


def compare_means(first: Samples, second: Samples) -> dict[str, FloatArray]:
    """Test the difference between two independent samples of at least two values each.

    Welch's test is far too liberal where a small sample happens to give much the same Likert
    answer. So it is repeated with the pooled variance for both samples, and the result with the
    larger p is used. For samples of equal size, that is always the first.

    Parameters
    ----------
    first, second
        The samples of each item.

    Returns
    -------
    dict
        `difference` (first minus second), `t`, `df` and the two-sided `p_uncorrected`. Where
        neither sample varies, `t` and `df` are NaN and p is that of the exact permutation test.
    """
    difference, n, m = first.mean - second.mean, first.n, second.n
    scale = np.abs(first.mean) + np.abs(second.mean)
    is_varying = has_variance(first.sd + second.sd, scale)
    a, b = (np.where(is_varying, sample.sd**2, np.nan) for sample in (first, second))
    pooled = ((n - 1) * a + (m - 1) * b) / (n + m - 2)
    u, v = np.stack([a, pooled]) / n, np.stack([b, pooled]) / m
    t, df = difference / np.sqrt(u + v), (u + v) ** 2 / (u**2 / (n - 1) + v**2 / (m - 1))
    p = 2 * special.stdtr(df, -np.abs(t))
    is_pooled = p[1] > p[0]
    exact_p = np.where(
        has_variance(abs(difference), scale), (1 + (n == m)) / special.comb(n + m, n), 1
    )
    return {
        "difference": difference,
        "t": np.where(is_pooled, t[1], t[0]),
        "df": np.where(is_pooled, df[1], df[0]),
        "p_uncorrected": np.where(is_varying, p.max(axis=0), exact_p),
    }
