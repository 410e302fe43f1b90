"""The faster paths that large pairs take must give the results of the plain ones."""

import os
import threading

import numpy as np
import pandas as pd
import pytest

from normstudy.analysis import by_pair
from normstudy.analysis.arrays import MIN_SLICED_VALUES, Groups
from normstudy.analysis.data import fingerprints
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.schema import encode_names
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.stats import agreement
from normstudy.analysis.stats.zscores import ZScores
from tests.analysis.tables import simulate_grid, to_long_table


@pytest.mark.parametrize("is_sorted", [True, False])
def test_group_sums_allow_empty_groups(is_sorted):
    rng = np.random.default_rng(0)
    codes, values = rng.choice([1, 2, 5], MIN_SLICED_VALUES), rng.normal(size=MIN_SLICED_VALUES)
    codes = np.sort(codes) if is_sorted else codes
    expected = [values[codes == code].sum() for code in range(7)]
    np.testing.assert_allclose(Groups(codes, 7).sum(values), expected)


@pytest.mark.parametrize("is_sorted", [True, False])
def test_sparse_and_dense_products_match_the_full_table(is_sorted):
    rng = np.random.default_rng(0)
    is_rated = rng.random((200, 100)) < 0.02
    is_rated[:3] = True  # calibrators
    grid = rng.normal(size=is_rated.shape) * is_rated
    item, rater = np.nonzero(is_rated.T)[::-1] if is_sorted else np.nonzero(is_rated)
    matrix = RatingMatrix(*map(pd.RangeIndex, grid.shape), item, rater, grid[item, rater])
    np.testing.assert_array_equal(matrix.to_sparse(matrix.rating).toarray(), grid)
    products = matrix.sum_products(matrix.rating, matrix.rating**2)
    np.testing.assert_allclose(products, grid.T @ grid**2)


@pytest.mark.parametrize(("noise", "is_permuted"), [(0.5, False), (1000, True)])
def test_signal_test_skips_permutations_only_for_decisive_agreement(
    monkeypatch, noise, is_permuted
):
    monkeypatch.setattr(agreement, "MAX_PERMUTED_CELLS", 100_000)
    z = ZScores(RatingMatrix.from_table(to_long_table(simulate_grid(300, 20, noise=noise))))
    rng = np.random.default_rng(0)
    p = agreement.compute_signal_p(z, rng)
    assert (rng.random() != np.random.default_rng(0).random()) == is_permuted
    monkeypatch.setattr(agreement, "DECISIVE_SDS", np.inf)
    assert p == agreement.compute_signal_p(z, np.random.default_rng(0))


def test_table_hash_is_independent_of_chunks_and_encoding(monkeypatch):
    ratings = to_long_table(simulate_grid())
    expected = fingerprints.hash_table(ratings)
    monkeypatch.setattr(fingerprints, "CHUNK_ROWS", 7)
    assert fingerprints.hash_table(encode_names(ratings)) == expected


def test_threads_give_the_results_of_one_thread(monkeypatch):
    tables = [to_long_table(simulate_grid(seed=seed), feature=f"f{seed}") for seed in range(4)]
    ratings = pd.concat(tables).sample(frac=0.9, random_state=0)
    expected = analyze(ratings, model="none")
    monkeypatch.setattr(by_pair, "MIN_MEAN_RATINGS", 0)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    assert threading.get_ident() not in by_pair.map_pairs(lambda _: threading.get_ident(), "ab", 0)
    threaded = analyze(ratings, model="none")
    for name in ("norms", "raters", "pairs"):
        pd.testing.assert_frame_equal(
            getattr(threaded, name), getattr(expected, name), check_exact=True
        )
