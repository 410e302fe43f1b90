"""Each shortcut for small or complete pairs gives the result of the general method."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform

from benchmarks.simulated import to_matrix
from normstudy import analyze, replay
from normstudy.analysis.cleaning.agreement import shared_source
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.evaluation import summary
from normstudy.analysis.stats import zscores
from normstudy.analysis.stats.agreement import compute_signal_p
from tests.analysis.tables import simulate_grid, to_long_table


def test_dense_and_sparse_arithmetic_give_the_same_analysis(monkeypatch):
    grids = [simulate_grid(20, 10, noise=noise, seed=1) for noise in (0.5, 1, 2)]
    grids[0][:, 0] = np.random.default_rng(0).permutation(grids[0][:, 0])
    ratings = pd.concat(to_long_table(grid, feature=f"f{n}") for n, grid in enumerate(grids))
    dense, dense_replay = analyze(ratings, model="none"), replay(ratings, orders=2)
    monkeypatch.setattr(zscores, "MAX_DENSE_CELLS", 0)
    monkeypatch.setattr(zscores, "LinkedZScores", zscores.ZScores)
    monkeypatch.setattr(RatingMatrix, "is_complete", False)
    sparse = analyze(ratings, model="none")
    pd.testing.assert_frame_equal(dense_replay, replay(ratings, orders=2))
    pd.testing.assert_frame_equal(dense.raters, sparse.raters)
    pd.testing.assert_frame_equal(dense.further["sample_size"], sparse.further["sample_size"])
    columns = ["signal_p", "split_half_r", "split_half_ocp", "reliability_before"]
    pd.testing.assert_frame_equal(dense.pairs[columns], sparse.pairs[columns])


@pytest.mark.parametrize("seed", range(5))
def test_separated_clusters_match_scipy(seed):
    distances = np.random.default_rng(seed).exponential(3, 66)
    _, nodes = to_tree(linkage(distances, "single"), rd=True)
    expected = [
        sorted(child.pre_order())
        for node in nodes[12:]
        for child in (node.left, node.right)
        if child.count > 1 and node.dist - child.dist > shared_source.MIN_SEPARATION
    ]
    clusters = shared_source._find_separated_clusters(-squareform(distances))
    assert expected
    assert sorted(sorted(cluster) for cluster in clusters) == sorted(expected)


def test_bound_replaces_permutations_only_where_it_suffices():
    def compute_p(noise, sufficient_p):
        z = zscores.ZScores(to_matrix(simulate_grid(30, 8, noise=noise)))
        return compute_signal_p(z, np.random.default_rng(0), sufficient_p)

    assert compute_p(0.5, 0.02) < compute_p(0.5, 0) == 0.01
    assert compute_p(3, 0.02) == compute_p(3, 0)


def test_normal_interval_of_a_median_matches_the_bootstrap(monkeypatch):
    pairs = pd.DataFrame({"r": np.linspace(0, 1, 400), "dropped": False})
    expected = summary.summarize_pairs(pairs, seed=0)
    monkeypatch.setattr(summary, "MAX_ITEMS_RESAMPLED", 100)
    pd.testing.assert_frame_equal(summary.summarize_pairs(pairs, seed=0), expected, atol=0.003)
