import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated import clean_grid
from benchmarks.simulated_designs import SHAPES, RaterPopulation, simulate_shape
from normstudy import read_ratings
from normstudy.analysis.pipeline import analyze
from tests.analysis.cleaning.raters import find_excluded, find_flagged
from tests.analysis.tables import simulate_grid, to_long_table
from tests.support.public_data import DATA, needs_public_data


@needs_public_data
def test_short_lists_of_high_items_lose_no_rater():
    case = DATA / "import_cases" / "constant-on-short-list"
    norms = analyze(read_ratings(case / "things_sturdy.csv")).norms.set_index("item")
    expected = pd.read_csv(case / "expected.csv", index_col="item")[["n", "mean"]]
    np.testing.assert_allclose(norms.loc[expected.index, ["n", "mean"]], expected, atol=1e-4)


@pytest.mark.parametrize("direction", [1, -1])
def test_raters_who_give_only_the_end_value_count_in_the_means(direction):
    grid = np.zeros((50, 25))
    grid[:6, :15] = np.random.default_rng(0).integers(2, 6, (6, 15))
    analysis = analyze(to_long_table(direction * grid))
    assert find_flagged(analysis, "one_value") == list(range(15, 25))
    np.testing.assert_allclose(analysis.norms["mean"], direction * grid.mean(axis=1))


@pytest.mark.parametrize("value", [1, 3, 5])
def test_ten_straight_liners_are_all_excluded(value):
    honest = (3 + simulate_grid(20, 15)).round().clip(1, 5)
    analysis = analyze(to_long_table(np.hstack([honest, np.full((20, 10), value)])))
    assert find_excluded(analysis, "straight_lining") == list(range(15, 25))


def test_one_value_is_kept_only_if_others_gave_it_to_those_items():
    grid = np.full((5, 12), 3)
    grid[0, :10], grid[:, 11] = 5, 1
    analysis = analyze(to_long_table(grid))
    assert find_flagged(analysis, "one_value") == [10]
    assert find_excluded(analysis) == [11]


def test_one_value_is_excluded_beside_two_raters_with_real_spread():
    assert find_excluded(analyze(to_long_table([[10, 20, 50], [50, 50, 50], [90, 80, 50]]))) == [2]


def test_one_value_is_excluded_beside_one_rater_with_real_spread():
    grid = np.column_stack([np.linspace(0, 100, 5), np.full(5, 50)])
    assert find_excluded(analyze(to_long_table(grid))) == [1]


@pytest.mark.parametrize(("item_count", "expected"), [(4, []), (5, [0, 1])])
def test_only_short_lists_are_kept_if_no_rater_varies(item_count, expected):
    assert find_excluded(analyze(to_long_table(np.full((item_count, 2), 50)))) == expected


def test_a_single_answer_counts_in_the_mean():
    analysis = analyze(to_long_table([[5, np.nan, 7], [np.nan, 9, np.nan]]))
    assert analysis.norms["mean"].tolist() == [6, 9]
    assert find_flagged(analysis, "one_item") == [0, 1, 2]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("item_count", [3, 7, 40])
def test_few_simulated_honest_raters_are_excluded(shape, item_count):
    rng = np.random.default_rng(item_count)
    grids = [simulate_shape(shape, item_count, 25, 7, RaterPopulation(0.8), rng) for _ in range(12)]
    assert sum(len(clean_grid(grid, rng).screening.exclusions) for grid in grids) <= 0.05 * 25 * 12
