"""Fit and cross-validate a Gaussian process on the rated items of one pair."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.prediction.gaussian_process import GaussianProcess, ItemFeatures
from normstudy.analysis.stats.correlation import compute_ocp, compute_pearson

MIN_RATED_ITEMS = 6
_FOLD_COUNT = 5
_SUGGESTION_COUNT = 25
_MAX_CANDIDATES = 2000  # for suggestions; a larger pool is subsampled


class FitResult(NamedTuple):
    """Each item's `predicted`, `low`, `high` and `rate_next`, and the cross-validated accuracy."""

    items: pd.DataFrame
    accuracy: dict[str, float]


def fit_pair(features: ItemFeatures, observed: FloatArray, rng: np.random.Generator) -> FitResult:
    """Predict every item of one pair. Rated items get out-of-fold predictions.

    Parameters
    ----------
    features
        The model's features for all items.
    observed
        Mean ratings in the same order, NaN for unrated items.
    rng
        Random source for the folds and the kernel weights.

    Returns
    -------
    FitResult
        With the items in the order of `features`.
    """
    rated, unrated = np.flatnonzero(~np.isnan(observed)), np.flatnonzero(np.isnan(observed))
    predicted, margin, centered, rate_next = np.full((4, len(observed)), np.nan)
    for test in np.array_split(rng.permutation(rated), _FOLD_COUNT):
        train = np.setdiff1d(rated, test)
        process = GaussianProcess(features, train, observed[train], rng)
        predicted[test], margin[test] = process.predict(test)
        # The training mean is anticorrelated with the test mean, which would bias r downward.
        centered[test] = predicted[test] - observed[train].mean()
    if len(unrated):
        process = GaussianProcess(features, rated, observed[rated], rng)
        predicted[unrated], margin[unrated] = process.predict(unrated)
        candidates = rng.permutation(unrated)[:_MAX_CANDIDATES]
        suggested = process.select_informative_items(candidates, _SUGGESTION_COUNT)
        rate_next[suggested] = np.arange(len(suggested)) + 1
    errors = (predicted - observed)[rated]
    accuracy = {
        "n_rated": len(rated),
        "r": float(compute_pearson(centered[rated], observed[rated])),
        "ocp": float(compute_ocp(centered[rated], observed[rated])),
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "coverage": float(np.mean(np.abs(errors) <= margin[rated])),
        "r_without_ratings": float(compute_pearson(features.prior[rated], observed[rated])),
    }
    columns = {"predicted": predicted, "low": predicted - margin, "high": predicted + margin}
    return FitResult(pd.DataFrame({**columns, "rate_next": rate_next}), accuracy)
