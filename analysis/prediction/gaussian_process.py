"""A Gaussian process over items, whose prior mean is a model's zero-shot prediction.

Its kernel is a weighted sum of linear kernels, one for each view of the items, plus noise. The
overall variance is integrated out, so the predictive distribution is Student's t.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import linalg, special

from normstudy.analysis.arrays import Float32Array, FloatArray, IndexArray, standardize_columns

_COVERAGE = 0.9
_PRIOR_R = 0.6  # the assumed correlation of zero-shot predictions with ratings
_WEIGHT_SAMPLE_COUNT = 128
_LOG_WEIGHT_SD = 1.5  # a view's variance is typically within a factor of 4.5 of the noise variance
_MAX_ITEMS_FOR_WEIGHTS = 250
_INTERCEPT_SD = 30  # in noise SDs, so the intercept's prior is nearly flat
_MAX_CHUNK_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class ItemFeatures:
    """A model's features for the items, without NaN.

    Attributes
    ----------
    prior
        Standardized zero-shot predictions.
    views
        Feature matrices, each scaled so that its rows have a mean squared norm of 1.
    """

    prior: FloatArray
    views: list[Float32Array]

    @classmethod
    def from_predictions(
        cls, predicted: FloatArray, views: Iterable[FloatArray | Float32Array], rows: IndexArray
    ) -> Self:
        """Standardize the given `rows` of `predicted` and `views`. `predicted` is a view too."""
        scaled_views = [
            standardize_columns(view[rows]).astype(np.float32)
            / np.sqrt(view.shape[1], dtype=np.float32)
            for view in chain([predicted[:, None]], views)
        ]
        return cls(standardize_columns(predicted[rows]), scaled_views)

    def build_design(self, rows: IndexArray, weights: FloatArray) -> FloatArray:
        """Build the design matrix of `rows`, whose Gram matrix is the kernel for `weights`."""
        parts = [view[rows] * np.sqrt(w) for view, w in zip(self.views, weights, strict=True)]
        return np.column_stack([*parts, np.full(len(rows), _INTERCEPT_SD)])


class GaussianProcess:
    """The posterior, given the mean ratings of some items.

    Parameters
    ----------
    features
        The features of all items.
    rows
        The indices of the training items.
    ratings
        Their mean ratings.
    rng
        Random source for estimating the kernel weights.
    """

    def __init__(
        self, features: ItemFeatures, rows: IndexArray, ratings: FloatArray, rng: Generator
    ) -> None:
        self._features, self._df = features, len(rows) - 1
        slope = _PRIOR_R * ratings.std(ddof=1)
        self._prior_mean = ratings.mean() + slope * (features.prior - features.prior[rows].mean())
        residuals = ratings - self._prior_mean[rows]
        self._weights = _estimate_weights(features, rows, residuals, rng)
        data = np.column_stack([features.build_design(rows, self._weights), residuals])
        if len(data) > data.shape[1]:  # R has fewer rows and the same cross products
            data = np.asarray(np.linalg.qr(data, mode="r"))
        factor = linalg.cholesky(data[:, :-1] @ data[:, :-1].T + np.eye(len(data)), lower=True)
        whitened = linalg.solve_triangular(factor, data, lower=True)
        self._whitened_design, target = whitened[:, :-1], whitened[:, -1]
        self._slopes = target @ self._whitened_design
        self._noise_variance = target @ target / self._df

    def predict(self, rows: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the predictive means of the items at `rows`, and their 90% margins of error."""
        means, variances = [], []
        for chunk in np.array_split(rows, 1 + len(rows) * len(self._slopes) // _MAX_CHUNK_CELLS):
            design = self._features.build_design(chunk, self._weights)
            means.append(self._prior_mean[chunk] + design @ self._slopes)
            explained = np.square(design @ self._whitened_design.T).sum(axis=1)
            variances.append(1 + np.square(design).sum(axis=1) - explained)
        t_scales = np.sqrt(self._noise_variance * np.concatenate(variances))
        return np.concatenate(means), t_scales * special.stdtrit(self._df, (1 + _COVERAGE) / 2)

    def select_informative_items(self, rows: IndexArray, count: int) -> IndexArray:
        """Greedily select the `count` of `rows` whose ratings most reduce their total variance."""
        design = self._features.build_design(rows, self._weights)
        explained = design @ self._whitened_design.T
        covariance = design @ design.T - explained @ explained.T
        selected: list[int] = []
        for _ in range(min(count, len(rows))):
            variances = covariance.diagonal() + 1
            gains = np.square(covariance).sum(axis=1) / variances
            gains[selected] = -1
            selected.append(best := int(gains.argmax()))
            covariance -= np.outer(covariance[best], covariance[best] / variances[best])
        return rows[selected]


def _estimate_weights(
    features: ItemFeatures, rows: IndexArray, residuals: FloatArray, rng: Generator
) -> FloatArray:
    """Importance-sample the posterior mean of the log weights. The mode would overfit few items."""
    subset = rng.permutation(len(rows))[:_MAX_ITEMS_FOR_WEIGHTS]
    views = [view[rows[subset]].astype(float) for view in features.views]
    kernels = np.array([view @ view.T for view in views])
    draws = rng.normal(0, _LOG_WEIGHT_SD, (_WEIGHT_SAMPLE_COUNT // 2, len(kernels)))
    log_weights, log_likelihoods = np.concatenate([draws, -draws]), []  # antithetic sampling
    base_kernel = np.eye(len(subset)) + _INTERCEPT_SD**2
    for weights in np.exp(log_weights):
        factor = linalg.cholesky(np.tensordot(weights, kernels, 1) + base_kernel, lower=True)
        whitened = linalg.solve_triangular(factor, residuals[subset], lower=True)
        log_rss = np.log(whitened @ whitened + np.finfo(float).tiny)
        log_likelihoods.append(-np.log(factor.diagonal()).sum() - (len(subset) - 1) / 2 * log_rss)
    return np.asarray(np.exp(special.softmax(log_likelihoods) @ log_weights))
