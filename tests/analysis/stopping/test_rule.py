import numpy as np
import pandas as pd
import pytest

import normstudy
from normstudy.analysis.stopping.rule import ReliabilityEstimate, decide_slots, forecast_raters
from normstudy.study.schema import StoppingRule
from tests.analysis.tables import simulate_grid, to_long_table

RULE = StoppingRule(reliability=0.9, min_raters=6, raters=25, replacements=3)


def test_forecast_matches_spearman_brown_for_many_items():
    # From .7 to .9 takes (.9 / .1) / (.7 / .3) = 3.86 times the raters.
    assert (
        forecast_raters(
            ReliabilityEstimate(0.7, ratings_per_item=10, item_count=10**9, problem=""), 0.9
        )
        == 29
    )


@pytest.mark.parametrize(
    ("reliability", "problem", "finished", "usable", "slots", "remark"),
    [
        (0.95, "", 8, 7, 0, "stopped: reliability reached"),
        (0.95, "", 6, 4, 2, ""),
        (0.905, "", 10, 10, 1, ""),
        (0.6, "", 10, 10, 5, ""),
        (0.6, "", 26, 21, 2, ""),
        (0.6, "", 25, 25, 0, "stopped at the most raters"),
        (0.95, "chance", 6, 6, 1, ""),
        (-0.5, "chance", 6, 6, 3, ""),
        (0.3, "chance", 9, 9, 5, ""),
        (-0.1, "chance", 9, 9, 0, "given up: chance"),
    ],
)
def test_decide_slots(reliability, problem, finished, usable, slots, remark):
    estimate = ReliabilityEstimate(
        reliability, ratings_per_item=usable, item_count=50, problem=problem
    )
    decision = decide_slots(
        estimate, RULE, finished=np.array([finished]), usable=np.array([usable])
    )
    assert list(decision.slots) == [slots]
    assert decision.remark.startswith(remark) if remark else not decision.remark


def test_replay_allocates_more_raters_to_noisier_pairs():
    noises = {"clear": 0.3, "noisy": 1.1}
    ratings = pd.concat(
        to_long_table(simulate_grid(30, 24, noise=sd), feature=f) for f, sd in noises.items()
    )
    table = normstudy.replay(ratings, orders=6)
    clear, noisy = table.itertuples()
    assert clear.raters_used == 6 < 12 < noisy.raters_used < 24
    assert noisy.r_with_all > noisy.fixed_r_with_all
    assert table["fixed_raters"].sum() == pytest.approx(table["raters_used"].sum(), abs=0.2)

    renamed = ratings.sample(frac=1, random_state=0)
    renamed["rater"] = renamed["rater"].str[::-1]
    pd.testing.assert_frame_equal(normstudy.replay(renamed, orders=6), table)


def test_replay_gives_every_list_its_minimum():
    grid = np.random.default_rng(0).permutation(simulate_grid(40, 20, noise=0.2))
    grid[:20, :10] = grid[20:, 10:] = np.nan
    ratings = to_long_table(grid)
    table = normstudy.replay(ratings.assign(list=ratings["rater"] < "r10"), min_raters=3, orders=3)
    assert table["raters_used"][0] == 6
    assert table["r_with_all"][0] > 0.98
