from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.stats.correlation import compute_null_sd, compute_ocp


def compute_expected_ocp(x, y):
    signs = [
        np.sign((a - c) * (b - d)) for (a, b), (c, d) in combinations(zip(x, y, strict=True), 2)
    ]
    return (1 + np.nanmean(signs)) / 2


def compute_scalar_ocp(x, y):
    return compute_ocp(np.array(x, float), np.array(y, float))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=2, max_size=15))
def test_a_tie_counts_half(points):
    x, y = zip(*points, strict=True)
    assert compute_scalar_ocp(x, y) == pytest.approx(compute_expected_ocp(x, y))


@pytest.mark.parametrize("max_items", [0, 1000])
def test_pairwise_and_sorting_methods_agree_with_ties_and_missing_values(monkeypatch, max_items):
    monkeypatch.setattr("normstudy.analysis.stats.correlation.MAX_ITEMS_PAIRWISE", max_items)
    x, noise = np.random.default_rng(0).integers(9, size=(2, 320)).astype(float)
    y = x + noise
    x[3] = y[7] = np.nan
    assert compute_scalar_ocp(x, y) == pytest.approx(compute_expected_ocp(x, y))


def test_rounding_error_does_not_break_a_tie():
    assert compute_scalar_ocp([0.3, 0.1 + 0.2], [1, 2]) == 0.5


def test_the_null_sd_is_that_of_all_permutations():
    x, y = np.array([1.0, 1, 1, 2, 3, 3]), np.array([1.0, 2, 2, 2, 2, 5])
    null = [compute_expected_ocp(order, y) for order in permutations(x)]
    assert compute_null_sd(x, y) == pytest.approx(np.std(null))
