import numpy as np
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.page.render import render_report
from tests.analysis.cleaning.raters import find_excluded, find_flagged, simulate_random_raters
from tests.analysis.tables import simulate_grid, to_long_table

RATINGS = to_long_table(simulate_grid(20, 12))


def test_a_pattern_is_detected_in_the_order_shown():
    table = to_long_table(simulate_grid(20, 8))
    table["position"] = table.sample(frac=1, random_state=0).groupby("rater").cumcount()
    table.loc[table["rater"] == "r02", "rating"] = table["position"] % 3
    assert find_excluded(analyze(table), "repeating_pattern") == [2]


def test_raters_who_share_a_pattern_give_noise_no_signal():
    grid = np.hstack([simulate_random_raters(30, 8), np.tile([[0] * 4, [1] * 4], (15, 1))])
    assert analyze(to_long_table(grid)).pairs["dropped"][0]


def test_a_pair_of_only_scripts_has_no_norms():
    analysis = analyze(RATINGS.assign(milliseconds=3))
    assert find_excluded(analysis, "scripted") == list(range(12))
    assert analysis.norms["mean"].isna().all()
    assert analysis.pairs["dropped"][0]
    assert "median of 3 ms for an answer, under the minimum of 150 ms" in render_report(analysis)


def test_scripts_do_not_set_the_median_time():
    times = np.select([RATINGS["rater"] < "r07", RATINGS["rater"] == "r07"], [0, 400], 3000)
    analysis = analyze(RATINGS.assign(milliseconds=times))
    assert find_excluded(analysis) == list(range(7))
    assert find_flagged(analysis, "fast") == [7]


def test_negative_times_are_missing():
    assert find_excluded(analyze(RATINGS.assign(milliseconds=-99))) == []


@pytest.mark.parametrize(
    ("signal", "usual", "unusual", "code"),
    [
        ("webdriver", 0, 1, "automation"),
        ("untrusted_events", np.nan, 40, "automation"),
        ("copy_events", 0, 2, "copied_text"),
        ("away_seconds", 20, 600, "time_away"),
    ],
)
def test_browser_signals_flag_and_never_exclude(signal, usual, unusual, code):
    values = np.where(RATINGS["rater"] == "r04", unusual, usual)
    analysis = analyze(RATINGS.assign(**{signal: values}))
    assert find_flagged(analysis, code) == [4]
    assert f"{signal} = {unusual}" in analysis.raters["flag"][4]
    assert find_excluded(analysis) == []
