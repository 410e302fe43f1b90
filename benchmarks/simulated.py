"""Simulated raters whose true values are known, as items-by-raters grids."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.cleaning import CleanedPair, clean_pair
from normstudy.analysis.cleaning.quality_checks import QualityChecks
from normstudy.analysis.cleaning.rules import resolve_rules
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stopping.arrivals import ArrivalOrder, RaterPool
from normstudy.study.schema import Pair


class Stop(NamedTuple):
    """The mask of the raters whom the stopping rule used, and their result."""

    used: np.ndarray
    cleaned: CleanedPair
    reliability: float


def to_grid(ratings):
    """Pivot one pair's ratings table to an items-by-raters array."""
    return ratings.pivot_table(index="item", columns="rater", values="rating").to_numpy()


def to_matrix(grid):
    """Return a `RatingMatrix` labelled by the indices of `grid`, in which NaN is missing."""
    rater, item = np.nonzero(~np.isnan(grid.T))
    items, raters = map(pd.RangeIndex, grid.shape)
    return RatingMatrix(items, raters, item, rater, grid[item, rater])


def clean_grid(grid, rng, method="standard"):
    """Clean `grid` as one pair, without quality checks."""
    checks = QualityChecks(rules=resolve_rules(None, method))
    return clean_pair(to_matrix(grid), rng=rng, checks=checks)


def run_rule(matrix, rule, rng, lists=None):
    """Return the `Stop` of `rule`, with the raters of `matrix` in a random order."""
    pool = RaterPool(matrix, QualityChecks(), lists, Pair("", ""), rng.integers(2**63))
    evaluation = ArrivalOrder.draw(pool, rng).run_rule(rule)
    return Stop(evaluation.used, pool.clean(evaluation.used), evaluation.estimate.reliability)


def simulate_pair(item_count, rater_count, noise, rng, careless=0.05):
    """Simulate raters of varying precision.

    Parameters
    ----------
    item_count, rater_count
        Shape of the grid.
    noise
        Median error SD of a rater. The true values have an SD of 1.
    rng
        Source of all samples.
    careless
        Probability that a rater answers at random.

    Returns
    -------
    tuple of numpy.ndarray
        The true values and the grid.
    """
    truth = rng.normal(size=item_count)
    errors = rng.normal(size=(item_count, rater_count)) * noise * rng.lognormal(0, 0.3, rater_count)
    grid = truth[:, None] + errors
    is_random = rng.random(rater_count) < careless
    grid[:, is_random] = rng.random((item_count, is_random.sum()))
    return truth, grid
