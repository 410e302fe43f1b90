import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy import analyze
from normstudy.analysis.data.provenance import Provenance, attach_provenance
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.report import summary
from tests.analysis.tables import make_animal_study, simulate_grid, to_long_table

ITEMS = [f"item{number:05}" for number in range(30)]


class FixedModel:
    def __init__(self, name, values):
        self.name, self.values = name, values

    def predict(self, queries):
        return Predictions({query.pair: self.values for query in queries})


def test_descriptives_correlations_and_wide_table_match_scipy():
    size, danger = simulate_grid(30, 9), simulate_grid(30, 7, noise=1, seed=1)
    size[4, :4] += 3
    ratings = pd.concat([to_long_table(size), to_long_table(danger, feature="danger")])
    analysis = analyze(ratings, cleaning="none")
    means = size.mean(axis=1)
    assert analysis.norms.query("feature == 'size'")["median"].tolist() == pytest.approx(
        np.median(size, axis=1)
    )
    row = analysis.descriptives.set_index("feature").loc["size"]
    assert row[["mean", "sd", "skewness", "maximum", "mean_n"]].tolist() == pytest.approx(
        [means.mean(), means.std(ddof=1), stats.skew(means, bias=False), means.max(), 9]
    )
    (r,) = analysis.correlations["pearson"]
    assert r == pytest.approx(stats.pearsonr(means, danger.mean(axis=1)).statistic)
    wide = analysis.norms_wide
    assert wide["item"].tolist() == ITEMS
    assert wide["size_mean"].tolist() == pytest.approx(means)
    assert wide["danger_sd"].tolist() == pytest.approx(danger.std(axis=1, ddof=1))
    assert summary.describe_disputed_items(analysis).startswith(
        "Raters disagreed most about item00004 (size; SD "
    )


def test_mean_intervals_cover_for_simulated_raters():
    truth = simulate_grid(3000, 1, noise=0)[:, 0]
    norms = analyze(to_long_table(simulate_grid(3000, 4)), cleaning="none").norms
    assert 0.935 < ((norms["mean_low"] < truth) & (truth < norms["mean_high"])).mean() < 0.965


@pytest.mark.parametrize("pair_count", [1, 2, 5])
def test_residuals_are_on_the_rating_scale_and_models_are_ranked(pair_count):
    truth = simulate_grid(30, 1, noise=0)[:, 0]
    good = 1000 * np.where(np.arange(30) == 2, 1.5, truth) - 70
    models = [FixedModel("good", good), FixedModel("poor", np.cos(np.arange(30)))]
    ratings = pd.concat(
        to_long_table(50 + 10 * simulate_grid(30, 6, seed=n), category=f"c{n}")
        for n in range(pair_count)
    )
    analysis = analyze(ratings, study=make_animal_study(ITEMS), model=models, cleaning="none")
    norms = analysis.norms.query("category == 'c0'")
    fit = stats.linregress(good, norms["mean"])
    assert norms["residual"].tolist() == pytest.approx(
        norms["mean"] - fit.intercept - fit.slope * good
    )
    assert analysis.mispredicted_items["item"][0] == "item00002"
    assert summary.describe_mispredicted_items(analysis).startswith(
        "The model is most wrong about item00002"
    )
    (ranking,) = summary.describe_model_ranking(analysis)
    assert ranking.startswith("The fit is better for good than for poor: ")


def test_similar_models_are_not_ranked():
    truth, noise = simulate_grid(30, 1, noise=0)[:, 0], np.cos(np.arange(30))
    models = [FixedModel("a", truth + noise), FixedModel("b", truth - noise)]
    analysis = analyze(
        to_long_table(simulate_grid(30, 6)), study=make_animal_study(ITEMS), model=models
    )
    assert summary.describe_model_ranking(analysis)[0].startswith("Neither a nor b is shown")


def test_known_counts_and_demographics_omit_excluded_raters():
    grid = simulate_grid(30, 6)
    grid[:, 5] = 1
    ratings = to_long_table(grid)
    is_unknown = ratings["item"].eq(ITEMS[0]) & ratings["rater"].isin(["r00", "r01", "r05"])
    ratings.loc[is_unknown | ratings["item"].eq(ITEMS[1]), "rating"] = np.nan
    number = ratings["rater"].str[1:].astype(int)
    ratings = ratings.assign(
        age=number.map({0: "20", 1: "30", 2: "40", 3: "n/a", 5: "99"}),
        sex=number % 2 + 1,
        email=ratings["rater"] + "@example.org",
        trial=range(len(ratings)),
    )
    analysis = analyze(attach_provenance(ratings, Provenance(missing_means_unknown=True)))
    known = analysis.norms[["n_known", "n_unknown", "proportion_known"]][:3]
    assert known.to_numpy().tolist() == [[3, 2, 0.6], [0, 5, 0], [5, 0, 1]]
    assert dict(analysis.flow[["stage", "n"]].to_numpy()) == {
        "finished": 6,
        "excluded": 1,
        "analyzed": 5,
    }
    assert analysis.demographics[["variable", "level", "n"]].to_numpy().tolist() == [
        *(["age", "", 3], ["age", "n/a", 1], ["age", "(no reply)", 1]),
        *(["sex", "1", 3], ["sex", "2", 2]),
    ]
    assert (
        "age: M = 30.0, SD = 10.0, range 20 to 40" in summary.build_findings(analysis)[2].details[2]
    )
