import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from scipy.spatial import distance

from normstudy.analysis.evaluation.comparison import (
    compare_models,
    compute_williams_t,
    score_on_shared_items,
)
from normstudy.analysis.evaluation.controls import compare_with_better_end, predict_controls
from normstudy.analysis.models.interface import Space
from normstudy.study.schema import Pair


def test_control_predictions_match_scipy():
    items, low, high = np.split(np.random.default_rng(0).normal(size=(12, 4)), [6, 9])
    space = Space([*"abcdef", "unknown"], dict(zip("abcdef", items, strict=True)), low, high)
    expected = {"full axis": items @ np.mean([h - lo for h in high for lo in low], axis=0)}
    for name, end, sign in (("high", high.mean(axis=0), 1), ("low", low.mean(axis=0), -1)):
        expected[f"projection on the {name} end"] = sign * items @ end
        for metric in ("cosine", "Euclidean"):
            distances = distance.cdist(items, [end], metric.lower())[:, 0]
            expected[f"{metric} distance to the {name} end"] = -sign * distances
    expected["projection on the low end, not negated"] = items @ low.mean(axis=0)
    predictions = predict_controls(space)
    assert list(predictions) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(predictions[name], [*values, np.nan])


def test_methods_are_scored_on_shared_items():
    norms, first, other = np.random.default_rng(0).normal(size=(3, 12))
    first[0] = other[1] = norms[2] = np.nan
    pair = Pair("a", "b")
    scores = score_on_shared_items({pair: {"first": first, "other": other}}, {pair: norms})
    assert list(scores["n_scored"]) == [9, 9]
    for row, predicted in zip(scores.itertuples(), (first, other), strict=True):
        assert row.r == pytest.approx(stats.pearsonr(predicted[3:], norms[3:]).statistic)
        assert row.ocp == pytest.approx((1 + stats.kendalltau(predicted[3:], norms[3:])[0]) / 2)


@pytest.mark.parametrize(("measure", "column"), [("r_fisher", "r"), ("ocp", "ocp")])
def test_paired_test_matches_scipy_and_pingouin(measure, column):
    rng = np.random.default_rng(0)
    norms = {Pair("c", str(number)): rng.normal(size=30) for number in range(9)}
    predictions = {
        pair: {"accurate": z + rng.normal(0, 0.7, 30), "noisy": z + rng.normal(0, 1.2, 30)}
        for pair, z in norms.items()
    }
    scores = score_on_shared_items(predictions, norms)
    accurate, noisy = scores[column].to_numpy().reshape(9, 2).T
    if measure == "r_fisher":
        accurate, noisy = np.arctanh([accurate, noisy])
    expected = stats.ttest_rel(accurate, noisy)
    row = compare_models(scores).set_index("measure").loc[measure]
    assert list(row[["t", "p", "low", "high"]]) == pytest.approx(
        [expected.statistic, expected.pvalue, *expected.confidence_interval()]
    )
    assert row["d"] == pytest.approx(pingouin.compute_effsize(accurate, noisy, paired=True))
    assert row["d_z"] == pytest.approx(np.mean(accurate - noisy) / np.std(accurate - noisy, ddof=1))


@pytest.mark.parametrize("offset", [0, 0.1])
def test_constant_differences_give_an_undefined_test(offset):
    values = np.linspace(0.1, 0.6, 6)
    scores = pd.concat(
        pd.DataFrame({"category": "c", "feature": range(6), "method": method, "r": r, "ocp": r})
        for method, r in {"first": values + offset, "other": values}.items()
    )
    row = compare_models(scores).set_index("measure").loc["ocp"]
    assert (row["difference"], row["df"]) == pytest.approx((offset, 5))
    assert row[["t", "p", "low", "high", "d_z"]].isna().all()


@pytest.mark.parametrize("advantage", [0.2, -0.2])
def test_full_axis_is_tested_one_tailed_against_better_end(advantage):
    rng = np.random.default_rng(0)
    r, ocp = rng.uniform(-0.5, 0.5, (2, 4, 12))  # method by pair
    r[0] += 0.2 + advantage
    methods = [
        "full axis",
        *(f"projection on the {end}" for end in ("high end", "low end", "low end, not negated")),
    ]
    scores = pd.concat(
        pd.DataFrame(
            {
                "category": "c",
                "feature": range(12),
                "method": method,
                "r": r[index],
                "ocp": ocp[index],
            }
        )
        for index, method in enumerate(methods)
    )
    tests = compare_with_better_end(scores).set_index(["measure", "method"])
    assert len(tests) == 4
    for measure, (axis, high, low, raw_low) in {"r_fisher": np.arctanh(r), "ocp": ocp}.items():
        for method, low_end in {"better end": low, "better end, not negated": raw_low}.items():
            better = np.maximum(high, low_end)
            expected = stats.ttest_rel(axis, better, alternative="greater")
            interval = stats.ttest_rel(axis, better).confidence_interval()
            assert list(tests.loc[(measure, method), ["t", "p", "low", "high"]]) == pytest.approx(
                [expected.statistic, expected.pvalue, *interval]
            )


def test_williams_t_follows_its_null_distribution():
    covariance = [[1, 0.6, 0.6], [0.6, 1, 0.7], [0.6, 0.7, 1]]
    samples = np.random.default_rng(0).multivariate_normal([0, 0, 0], covariance, (4000, 30))
    t = [
        compute_williams_t(*np.corrcoef(sample.T)[np.triu_indices(3, 1)], 30) for sample in samples
    ]
    assert stats.kstest(t, stats.t(27).cdf).pvalue > 0.01
    assert compute_williams_t(0.7, 0.2, 0.3, 30) > 2
