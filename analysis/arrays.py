"""Array types, and arithmetic that returns NaN without a warning where a result is undefined."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.sparse import csc_array

FloatArray = NDArray[np.float64]
Float32Array = NDArray[np.float32]
IndexArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]

MIN_SLICED_VALUES = 10_000  # from here, summing sorted groups as slices is faster than bincount


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> FloatArray:
    """Return `numerator / denominator`, or NaN where `denominator` is not positive."""
    return np.asarray(numerator / np.where(np.greater(denominator, 0), denominator, np.nan))


def has_variance(sd: ArrayLike, mean: ArrayLike) -> BoolArray:
    """Return whether `sd` exceeds rounding error; that of .1, .1, .1 is not exactly zero."""
    return np.asarray(np.asarray(sd) > 1e-12 + 1e-9 * np.abs(np.asarray(mean)))


def compute_median(values: FloatArray | IndexArray) -> float:
    """Return the median of `values`, which have no NaN. `np.median` is slow for short arrays."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def compute_nanmean(values: FloatArray) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none."""
    defined = values[~np.isnan(values)]
    return float(defined.sum() / len(defined)) if len(defined) else np.nan


def standardize_columns(table: FloatArray | Float32Array) -> FloatArray:
    """Return column-wise z-scores. A constant column is all zeros, and a row with NaN all NaN."""
    is_complete = ~np.isnan(table).any(axis=tuple(range(1, table.ndim)))
    z = table.astype(float)  # the only copy, since a table may be large
    z[~is_complete] = 0
    mean = z.sum(axis=0) / max(is_complete.sum(), 1)
    z -= mean
    z[~is_complete] = 0
    sd = np.sqrt(np.einsum("i...,i...->...", z, z) / max(is_complete.sum(), 1))
    z /= np.where(has_variance(sd, mean), sd, np.inf)
    z[~is_complete] = np.nan
    return z


class Groups:
    """Group-wise statistics of values that are labeled with group indices.

    Parameters
    ----------
    codes
        Each value's group index.
    size
        The number of groups. A group may be empty.
    """

    def __init__(self, codes: IndexArray, size: int) -> None:
        self.codes = codes
        self.count = np.bincount(codes, minlength=size)

    @property
    def summation(self) -> csc_array[np.float64]:
        """The groups-by-values array whose product with a table sums each column by group."""
        size = len(self.codes)
        return csc_array((np.ones(size), self.codes, np.arange(size + 1)), (len(self.count), size))

    @cached_property
    def is_sorted(self) -> bool:
        return bool(np.all(self.codes[:-1] <= self.codes[1:]))

    @cached_property
    def _divisors(self) -> FloatArray:
        return np.where(self.count > 0, self.count, np.nan)

    def sum(self, values: FloatArray) -> FloatArray:
        if len(values) < MIN_SLICED_VALUES or not self.is_sorted:
            return np.bincount(self.codes, values, len(self.count)).astype(float, copy=False)
        totals, has_values = np.zeros(len(self.count)), self.count > 0
        starts = np.cumsum(self.count) - self.count
        totals[has_values] = np.add.reduceat(values, starts[has_values], dtype=float)
        return totals

    def mean(self, values: FloatArray) -> FloatArray:
        return self.sum(values) / self._divisors

    def sort(self, values: FloatArray) -> FloatArray:
        """Return `values` ordered by group, and then by value."""
        if not len(values) or (self.count != self.count[0]).any():
            return values[np.lexsort((values, self.codes))]
        rows = values if self.is_sorted else values[self.codes.argsort(kind="stable")]
        return np.sort(rows.reshape(len(self.count), -1)).ravel()  # several times faster

    def compute_quantile(self, values: FloatArray, q: float) -> FloatArray:
        """Return each group's quantile `q`, interpolated linearly. It is NaN for an empty group."""
        ordered = self.sort(values)
        index = np.cumsum(self.count) - self.count + q * (self.count - 1)
        quantiles = np.interp(index, np.arange(len(values) + 1), np.append(ordered, 0))
        return np.where(self.count > 0, quantiles, np.nan)

    def center(self, values: FloatArray) -> FloatArray:
        return values - self.mean(values)[self.codes]

    def sum_squared_deviations(self, values: FloatArray) -> FloatArray:
        return self.sum(self.center(values) ** 2)

    def compute_sd(self, values: FloatArray) -> FloatArray:
        """Return each group's sample SD, which is NaN for a group of one."""
        return np.sqrt(divide_or_nan(self.sum_squared_deviations(values), self.count - 1))

    def has_variance(self, values: FloatArray) -> BoolArray:
        return has_variance(self.compute_sd(values), self.mean(values))

    def standardize(self, values: FloatArray) -> FloatArray:
        """Return z-scores by each group's population SD. Those of a constant group are NaN."""
        mean = self.mean(values)
        centered = values - mean[self.codes]
        sd = np.sqrt(self.mean(centered * centered))
        return centered / np.where(has_variance(sd, mean), sd, np.nan)[self.codes]

    def correlate(self, x: FloatArray, y: FloatArray) -> FloatArray:
        """Return Pearson's r within each group, or NaN where `x` or `y` is constant."""
        return self.mean(self.standardize(x) * self.standardize(y)).clip(-1, 1)
