import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy import NormstudyError, analyze
from normstudy.analysis.evaluation.norms.differences import Samples, compare_means
from normstudy.analysis.evaluation.summary import adjust_p_values
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.topics.references import find_references
from tests.analysis.tables import simulate_grid, to_long_table


def assign_groups(ratings, groups):
    return ratings.assign(gender=ratings["rater"].str[1:].astype(int).map(dict(enumerate(groups))))


def summarize_rows(values):
    count = np.full(len(values), float(values.shape[1]))
    return Samples(count, values.mean(axis=1), values.std(axis=1, ddof=1))


def test_three_groups_match_scipy():
    grid = simulate_grid(20, 26)
    grid[3, :10] += 2
    groups = ["f"] * 9 + ["F "] + ["m"] * 10 + ["x"] * 5 + [None]
    analysis = analyze(assign_groups(to_long_table(grid), groups), by="Gender", cleaning="none")
    women, men, others = grid[:, :10], grid[:, 10:20], grid[:, 20:25]

    norms = analysis.norms_by_group.query("group == 'F'")
    assert norms["n"].eq(10).all()
    assert norms["mean"].tolist() == pytest.approx(women.mean(axis=1))
    assert norms["sd"].tolist() == pytest.approx(women.std(axis=1, ddof=1))
    interval = stats.ttest_1samp(women, 0, axis=1).confidence_interval()
    np.testing.assert_allclose(norms[["mean_low", "mean_high"]].T, interval)

    tests = analysis.group_differences.set_index(["group", "other_group"]).sort_index(kind="stable")
    welch = stats.ttest_ind(women, men, axis=1, equal_var=False)
    assert tests.loc[("F", "m"), "t"].tolist() == pytest.approx(welch.statistic)
    assert tests.loc[("F", "m"), "p_uncorrected"].tolist() == pytest.approx(welch.pvalue)
    sd = np.sqrt((9 * men.var(axis=1, ddof=1) + 4 * others.var(axis=1, ddof=1)) / 13)
    moments = (men.mean(axis=1), sd, 10, others.mean(axis=1), sd, 5)
    both = [
        stats.ttest_ind(men, others, axis=1, equal_var=False).pvalue,
        stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue,
    ]
    assert tests.loc[("m", "x"), "p_uncorrected"].tolist() == pytest.approx(np.max(both, axis=0))
    expected = stats.false_discovery_control(tests["p_uncorrected"], method="by")
    assert tests["p"].tolist() == pytest.approx(expected)
    assert set(tests.query("p < 0.05")["item"]) == {"item00003"}

    z_means = (stats.zscore(values, ddof=1).mean(axis=1) for values in (women, men))
    contrast, reliabilities = analysis.group_correlations.iloc[0], analysis.groups["reliability"]
    assert contrast["r"] == pytest.approx(stats.pearsonr(*z_means).statistic)
    assert contrast["ceiling"] == pytest.approx(np.sqrt(reliabilities[0] * reliabilities[1]))
    assert (contrast["n_tested"], contrast["n_different"]) == (20, 1)
    alone = analyze(to_long_table(women), cleaning="none").pairs["reliability"][0]
    assert reliabilities[0] == pytest.approx(alone)
    assert 'In no group, for having no "gender": 1 participant.' in analysis.notes
    assert "norms by gender (3 groups)" in format_methods(analysis)
    assert any(
        reference.startswith("Welch") for reference in find_references(format_methods(analysis))
    )


@pytest.mark.parametrize(
    ("sizes", "sds"), [((15, 15), (1, 1)), ((3, 25), (1, 1)), ((8, 25), (2, 1))]
)
@pytest.mark.parametrize("shifted_count", [0, 20])
def test_false_discovery_rate_holds_for_simulated_likert_raters(sizes, sds, shifted_count):
    rng, item_count, proportions, discovery_count = np.random.default_rng(0), 200, [], 0
    is_shifted = np.arange(item_count) < shifted_count
    for _ in range(100):
        # Equal spreads allow floor effects; otherwise they would make the groups' means differ.
        truth = (
            rng.uniform(1, 5, (item_count, 1)) if sds[0] == sds[1] else np.full((item_count, 1), 3)
        )
        shift = np.where(truth < 3, 2.5, -2.5) * is_shifted[:, None]
        answers = (
            mean + rng.normal(0, sd, (item_count, size)) + rng.normal(0, 0.3, size)
            for mean, size, sd in zip((truth + shift, truth), sizes, sds, strict=True)
        )
        tests = compare_means(*(summarize_rows(each.round().clip(1, 5)) for each in answers))
        is_discovery = adjust_p_values(pd.Series(tests["p_uncorrected"])) < 0.05
        proportions.append((is_discovery & ~is_shifted).sum() / max(is_discovery.sum(), 1))
        discovery_count += (is_discovery & is_shifted).sum()
    assert np.mean(proportions) <= 0.05
    assert discovery_count >= 100 * shifted_count / 4 or min(sizes) < 15


def test_unanimous_groups_get_the_exact_permutation_p():
    first, second = np.array([[1.0] * 4, [3.0] * 4]), np.array([[5.0] * 4, [3.0] * 4])
    tests = compare_means(summarize_rows(first), summarize_rows(second))
    assert tests["p_uncorrected"].tolist() == pytest.approx([2 / 70, 1])


def test_participant_with_two_lists_is_one_observation():
    ratings = assign_groups(to_long_table(simulate_grid(6, 12)), ["f"] * 6 + ["m"] * 6)
    ratings["participant"] = ratings["rater"].str[1:].astype(int) // 2
    analysis = analyze(ratings, by="gender", cleaning="none")
    assert analysis.group_differences["df"].max() <= 4
    assert analysis.flow["n"].tolist() == [6, 0, 6]
    assert analysis.demographics["n"].tolist() == [3, 3]


def test_best_worst_groups_get_their_own_scores():
    rng, rows = np.random.default_rng(0), []
    for rater, number in np.ndindex(12, 30):
        items = np.sort(rng.choice(8, 4, replace=False))[:: 1 if rater < 6 else -1]
        rows += [
            (f"r{rater}", number, f"w{item}", rating)
            for item, rating in zip(items, [-1, 0, 0, 1], strict=True)
        ]
    ratings = pd.DataFrame(rows, columns=["rater", "tuple", "item", "rating"])
    ratings = assign_groups(ratings, ["f"] * 6 + ["m"] * 6)
    analysis = analyze(ratings, by="gender")
    expected = ratings.groupby(["item", "gender"])["rating"].agg(["size", "mean"])
    assert analysis.norms_by_group[["n", "mean"]].to_numpy() == pytest.approx(expected.to_numpy())
    assert analysis.group_correlations["r"][0] < -0.9 < 0.9 < analysis.groups["reliability"].min()
    assert analysis.group_differences.set_index("item")["p"]["w0"] < 0.05


@pytest.mark.parametrize("groups", [["f"] * 5 + ["m"], ["f"] * 3 + ["x"] * 2 + ["m"]])
def test_group_of_one_gives_a_note_and_keeps_the_other_results(groups):
    analysis = analyze(assign_groups(to_long_table(simulate_grid(20, 6)), groups), by="gender")
    assert "no reliability or comparison: m." in " ".join(analysis.notes)
    assert set(analysis.norms_by_group["group"]) == set(groups)
    assert analysis.groups.set_index("group")["reliability"].isna().to_dict() == {
        group: group == "m" for group in groups
    }
    assert len(analysis.group_correlations) == ("x" in groups)


@pytest.mark.parametrize(
    ("by", "message"),
    [("gendre", 'got "gendre". Did you mean "gender"'), ("trial", '"trial" needs one value')],
)
def test_invalid_group_column_is_an_error(by, message):
    ratings = to_long_table(simulate_grid(6, 4))
    with pytest.raises(NormstudyError, match=message):
        analyze(ratings.assign(gender="f", trial=range(len(ratings))), by=by)
