"""A model's worth in raters, on simulated raters with a known truth."""

import re

import numpy as np
import pandas as pd
import pytest

import normstudy
from benchmarks.rater_equivalents import Design, measure_estimates
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.evaluation.rater_equivalents import estimate_rater_equivalent
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.summary import build_findings
from normstudy.analysis.stats.zscores import compute_z_scores


def simulate_table(item_count, rater_count, rng):
    truth = rng.standard_normal(item_count)
    raters, items = np.indices((rater_count, item_count)).reshape(2, -1)
    ratings = truth[items] + rng.standard_normal(len(items))
    return truth, pd.DataFrame({"rater": raters, "item": items, "rating": ratings})


def estimate_worth(table, predicted, **options):
    z = compute_z_scores(RatingMatrix.from_table(table), link_lists=True)
    return estimate_rater_equivalent(z, predicted, np.random.default_rng(0), **options)


@pytest.mark.parametrize("model_noise", [0.5, 0])
@pytest.mark.parametrize("design", [Design(50, 20, 50), Design(300, 4, 15, has_mixed_lists=True)])
def test_estimate_is_median_unbiased_and_interval_covers(design, model_noise):
    expected, median, coverage = measure_estimates(design, model_noise, run_count=100)
    assert 1 / median == pytest.approx(1 / expected, abs=0.02)
    assert coverage >= 0.89


def test_mean_of_further_raters_is_worth_their_number():
    _, table = simulate_table(3000, 15, np.random.default_rng(1))
    means = table[table["rater"] < 5].groupby("item")["rating"].mean().to_numpy(copy=True)
    means[::3] = np.nan
    table = table[table["rater"] >= 5]
    result = estimate_worth(table, means)
    assert result.n_items == 2000
    assert result.raters == pytest.approx(5, abs=1)  # three standard errors
    assert estimate_worth(table, -means).raters_high == 0
    assert estimate_worth(table, -means, is_reversible=True) == pytest.approx(result)


def test_estimate_needs_varying_predictions_and_repeated_items():
    truth, table = simulate_table(20, 5, np.random.default_rng(2))
    for rows, predicted in [
        (table, np.full(20, 0.1)),
        (table, np.full(20, np.nan)),
        (table, np.where(np.arange(20) < 9, truth, np.nan)),
        (table[table["rater"] == 0], truth),
    ]:
        assert np.isnan(estimate_worth(rows, predicted).raters)


@pytest.mark.parametrize("feature_count", [1, 10])
def test_comparison_variables_are_in_table_summary_and_report(feature_count, tmp_path):
    rng = np.random.default_rng(3)
    truth, table = simulate_table(60, 6, rng)
    table = table.assign(
        item="w" + table["item"].astype(str), rater="r" + table["rater"].astype(str)
    )
    table = table.merge(pd.DataFrame({"feature": [f"f{i}" for i in range(feature_count)]}), "cross")
    estimates = pd.DataFrame(
        {"word": table["item"].unique(), "guess": -truth, "noise": rng.random(60)}
    )
    analysis = normstudy.analyze(table, compare=estimates, cleaning="none")
    normstudy.write_analysis(analysis, tmp_path)
    written = pd.read_csv(tmp_path / "further/rater_equivalents.csv").set_index("variable")
    assert len(written) == 2 * feature_count
    assert (written.loc[["guess"], "raters_high"] == np.inf).all()
    assert (written.loc[["noise"], "raters"] < 0.2).all()
    [finding] = [f for f in build_findings(analysis) if f.topic == "Worth in raters"]
    assert re.match(r"For table.* raters \(95% CI [\d.\u221e]+ to \u221e\)", finding.details[0])
    assert "raters whose mean" in format_methods(analysis)
    assert "\u221e]" in (tmp_path / "report.html").read_text(encoding="utf-8")
