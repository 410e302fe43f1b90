import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.best_worst import is_noise_kept, measure_accuracy
from benchmarks.simulated_choices import Design, simulate_study
from normstudy import analyze, read_ratings, replay, write_analysis
from normstudy.analysis.cleaning import clean
from normstudy.analysis.export.dataset import write_dataset
from normstudy.analysis.stopping.rule import estimate_reliability, forecast_raters
from normstudy.errors import NormstudyError
from normstudy.formatting import format_coefficient
from tests.analysis.tables import simulate_grid, to_long_table


@pytest.mark.parametrize("cleaning", ["standard", "grand2022", "none"])
@pytest.mark.parametrize("design", [Design(), Design(100, 40, 3), Design(100, 40, 1, rounds=24)])
def test_mean_is_best_minus_worst_over_times_shown(design, cleaning):
    ratings, truth = simulate_study(design)
    result = analyze(ratings, model="none", cleaning=cleaning)
    kept = ratings[ratings["rater"].isin(result.raters.query("not excluded")["rater"])]
    best, worst = (kept["rating"].eq(value).groupby(kept["item"]).sum() for value in (1, -1))
    shown = kept.groupby("item").size()
    assert result.norms["n"].tolist() == shown.tolist()
    np.testing.assert_allclose(result.norms["mean"], (best - worst) / shown)
    assert np.corrcoef(result.norms["mean"], truth)[0, 1] > 0.85
    assert not result.pairs["dropped"].any()


def test_ratings_beside_best_worst_pairs_have_unchanged_results():
    rated, chosen = to_long_table(simulate_grid()), simulate_study()[0]
    alone = analyze(rated, model="none")
    mixed = analyze(pd.concat([rated, chosen.drop(columns=["list", "position"])]), model="none")
    for name in ("norms", "pairs"):
        expected = getattr(alone, name)
        actual = getattr(mixed, name).query("category == 'animals'")[expected.columns]
        pd.testing.assert_frame_equal(actual, expected)


def test_results_ignore_row_order_and_rater_names():
    ratings, _ = simulate_study(Design(100, 40, 3))
    shuffled = ratings.sample(frac=1, random_state=0).assign(rater=lambda t: t["rater"].str[::-1])
    first, second = (analyze(table, model="none") for table in (ratings, shuffled))
    pd.testing.assert_frame_equal(first.norms, second.norms)
    pd.testing.assert_frame_equal(first.pairs, second.pairs)


def test_replay_stops_early_on_best_worst_trials():
    row = replay(simulate_study()[0], orders=2).iloc[0]
    assert row["raters_used"] < row["raters_available"] == 25
    assert row["r_with_all"] > 0.95


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rating": [1, 1, -1, 0]}, 'Tuple 7 of rater "p1" .* has the ratings 1, 1, -1, 0'),
        ({"rating": [1, 0.5, -1, 0]}, "has the ratings 1, 0.5, -1, 0"),
        ({"tuple": [7, 7, 7, None]}, "both best-worst trials and ratings"),
        ({"tuple": "x"}, 'Row 0 has the tuple "x", which is not a whole number'),
        ({"item": list("abca")}, 'rated "a" more than once'),
        ({"repetition": 3}, 'Row 0 has the repetition "3", which is not 1'),
    ],
)
def test_invalid_trial_is_rejected(changes, message):
    trial = {"rater": "p1", "item": list("abcd"), "rating": [1, 0, -1, 0], "tuple": 7}
    with pytest.raises(NormstudyError, match=message):
        analyze(pd.DataFrame(trial | changes), model="none")


@pytest.mark.parametrize("design", [Design(100, 50, 4), Design(100, 25, 1)])
def test_errors_and_reliabilities_match_what_new_samples_give(design):
    means = pd.DataFrame([measure_accuracy(design, 0.5, seed) for seed in range(6)]).mean()
    assert 0.92 < means["95% coverage"] < 0.98
    expected = means["r, new raters and tuples"]
    assert means["reliability_new_tuples"] == pytest.approx(expected, abs=0.03)
    assert means["reliability"] < means["r, new raters"] + 0.01
    assert means["honest excluded"] < 0.02


def test_forecast_counts_raters_of_a_list_although_an_item_is_in_eight_lists():
    def estimate_with(rater_count):
        ratings, _ = simulate_study(Design(200, 25, rater_count), noise=1.2)
        ((pair, cleaned),) = clean(ratings).items()
        return estimate_reliability(cleaned, pair)

    forecast = forecast_raters(estimate_with(2), 0.9)
    assert 0.9 < estimate_with(2 + forecast).reliability < 0.93


def test_lists_without_common_items_get_a_note():
    ratings, _ = simulate_study(Design(20, 40, 5))
    assert not analyze(ratings).notes
    second_list = ratings.assign(item="other " + ratings["item"], rater="b" + ratings["rater"])
    assert "comparable only within a list" in analyze(pd.concat([ratings, second_list])).notes[0]


def test_random_and_same_position_choosers_are_excluded():
    careless = {0: "random", 5: "same position", 6: "same position", 13: "random"}
    ratings, _ = simulate_study(Design(100, 50, 5), careless=careless)
    raters = analyze(ratings, model="none").raters
    assert raters["excluded"].tolist() == (~raters["rater"].str.startswith("honest")).tolist()


@pytest.mark.parametrize("is_consistent", [False, True])
def test_pair_without_agreement_is_rarely_kept(is_consistent):
    design = Design(20, 40, 6)
    assert sum(is_noise_kept(design, s, is_consistent=is_consistent) for s in range(30)) <= 3


def test_copies_share_a_source_but_precise_raters_of_one_list_do_not():
    precise, _ = simulate_study(Design(100, 100, 3), noise=0.1)
    assert not analyze(precise, model="none").raters["excluded"].any()
    ratings, _ = simulate_study()
    copy = ratings[ratings["rater"] == "honest 0000"].assign(rater="copy")
    raters = analyze(pd.concat([ratings, copy]), model="none").raters
    assert raters.query("reason_code == 'shared_source'")["rater"].tolist() == [
        "copy",
        "honest 0000",
    ]


@pytest.mark.parametrize("cleaning", ["standard", "grand2022"])
def test_report_describes_best_worst_scoring_and_no_step_for_ratings(cleaning, tmp_path):
    result = analyze(simulate_study(Design(100, 40, 3))[0], model="none", cleaning=cleaning)
    write_analysis(result, tmp_path)
    report = re.sub(r"(?s)<script.*?</script>", "", (tmp_path / "report.html").read_text())
    assert "600 best-worst trials, by 15 raters, of 100 items" in report
    assert "over the times that it was shown" in report
    assert (
        f"that reliability was {format_coefficient(result.pairs['reliability_new_tuples'][0])}"
        in report
    )
    for phrase in ("were z-scored", "same rating", "Mean z", "rater offsets", "that paper"):
        assert phrase not in report


def test_export_of_mixed_pairs_reads_back_to_the_same_results(tmp_path):
    rated, chosen = to_long_table(simulate_grid()), simulate_study(Design(100, 40, 3))[0]
    expected = analyze(pd.concat([rated, chosen]), model="none")
    write_dataset(expected, tmp_path, study_path=None, extra_tables={})
    actual = analyze(read_ratings(tmp_path), model="none")
    pd.testing.assert_frame_equal(actual.norms, expected.norms)
    pd.testing.assert_frame_equal(actual.pairs, expected.pairs)
