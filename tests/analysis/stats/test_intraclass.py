from dataclasses import astuple

import numpy as np
import pandas as pd
import pingouin
import pytest

from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.schema import ITEM_MEANS
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.stats.intraclass import compute_intraclass
from tests.analysis.tables import to_long_table

NAN = np.nan


def compute_icc(grid):
    return compute_intraclass(RatingMatrix.from_table(to_long_table(grid)))


def simulate_crossed(rng, items, raters, *, item_sd=2.0):
    """Variances of 4 for items, 1 for raters and 1 for noise."""
    effects = rng.normal(0, item_sd, (items, 1)) + rng.normal(size=raters)
    return effects + rng.normal(size=(items, raters))


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # inside pingouin
@pytest.mark.parametrize("seed", range(8))
def test_complete_tables_match_pingouin(seed):
    rng = np.random.default_rng(seed)
    grid = simulate_crossed(
        rng, rng.integers(5, 40), rng.integers(2, 12), item_sd=rng.uniform(0.2, 3)
    )
    theirs = pingouin.intraclass_corr(to_long_table(grid), "item", "rater", "rating")["ICC"]
    alpha, _ = pingouin.cronbach_alpha(pd.DataFrame(grid))
    assert astuple(compute_icc(grid)) == pytest.approx((theirs[0], theirs[1], theirs[4], alpha))


def test_raters_who_saw_different_items_count_with_every_cell():
    result = compute_icc([[10, 20, NAN], [NAN, 50, 60], [90, NAN, 80]])
    assert result.icc1 == pytest.approx(0.960, abs=0.0005)
    assert np.isnan(result.alpha)


@pytest.mark.parametrize("design", ["scattered", "separate lists"])
def test_sparse_designs_recover_the_true_variance_proportions(design):
    rng = np.random.default_rng(1)
    grid = simulate_crossed(rng, 3000, 600)
    if design == "scattered":
        seen = rng.permuted(np.tile(np.arange(600) < 6, (3000, 1)), axis=1)
    else:
        seen = np.arange(3000)[:, None] % 100 == np.arange(600) % 100
    result = compute_icc(np.where(seen, grid, NAN))
    assert (result.icc1, result.icc2_1) == pytest.approx((4 / 6, 4 / 6), abs=0.025)
    assert result.icc2_k == pytest.approx(4 / (4 + 2 / 6), abs=0.01)


@pytest.mark.parametrize(
    "grid",
    [[[1], [2], [3]], [[1, 2, 3]], [[0.1, 0.1], [0.1, 0.1], [0.1, 0.1]], [[1, NAN], [NAN, 2]]],
    ids=["one rater", "one item", "no variance", "no overlap"],
)
def test_undefined_coefficients_are_nan(grid):
    assert np.isnan(astuple(compute_icc(grid))).all()


def test_item_means_are_norms_with_no_raters_or_reliability():
    result = analyze(pd.DataFrame({"rater": ITEM_MEANS, "item": list("abc"), "rating": [1, 2, 3]}))
    assert result.norms[["mean", "z_mean"]].to_numpy().tolist() == [[1, -1], [2, 0], [3, 1]]
    assert result.norms["n"].isna().all()
    assert result.raters.empty
    (pair,) = result.pairs.itertuples()
    assert (pair.dropped, pair.n_raters, np.isnan(pair.reliability)) == (False, 0, True)
