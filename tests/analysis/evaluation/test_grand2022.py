"""The results in "Against the paper" in docs/methods.md, on the ratings of Grand et al. (2022).

A value named `published` is from the article. The others pin our own output on other word vectors.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy import analyze, read_ratings
from normstudy.analysis.cleaning import clean
from normstudy.analysis.data.schema import PAIR_COLUMNS, concat_by_key
from normstudy.analysis.evaluation.scoring import compute_adjusted_scores
from normstudy.analysis.evaluation.summary import adjust_p_values, is_significant
from normstudy.analysis.evaluation.supplementary.extremes import (
    compute_interaction_tests,
    score_without_extremes,
)
from normstudy.analysis.evaluation.supplementary.fit_and_reliability import (
    correlate_fit_with_reliability,
)
from normstudy.analysis.report.figures.catalogue import draw_figures
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.supplementary import build_sections
from normstudy.study.schema import Pair
from tests.support.public_data import GRAND, needs_public_data

pytestmark = needs_public_data


@pytest.fixture(scope="module")
def analysis():
    study, model = GRAND / "study.toml", GRAND / "vectors.txt"
    ratings = read_ratings(GRAND / "ratings", study=study)
    return analyze(ratings, study=study, model=model, cleaning="grand2022")


@pytest.fixture(scope="module")
def paper_pairs(analysis):
    """The paper's Table 1, with our split-half statistics."""
    table = pd.read_csv(GRAND / "table1.csv")
    for measure in ("r", "ocp"):
        table[f"{measure}_p"] = table[f"p_{measure}"].str.lstrip("<").astype(float)
    # Where Table 1 is illegible, the values are those printed in the paper's Figure 4.
    table = table.set_index(PAIR_COLUMNS)
    table.loc[("states", "intelligence"), "r"] = 0.109
    table.loc[table["ocp"].isna(), "ocp"] = [0.74, 0.45, 0.77, 0.65, 0.45]
    columns = ["split_half_r", "split_half_ocp", "reliability", "dropped"]
    return table.join(analysis.pairs.set_index(PAIR_COLUMNS)[columns]).reset_index()


def test_significant_pair_count_agrees_in_tables_heat_map_and_methods(analysis, paper_pairs):
    assert is_significant(paper_pairs).sum() == 32
    assert is_significant(analysis.pairs).sum() == 27
    assert draw_figures(analysis)["heat-map"].to_svg().count("*</text>") == 2 * 27  # r and OCp
    assert "above chance on 27 of 52 category-feature pairs" in format_methods(analysis)


@pytest.mark.parametrize("measure", ["r", "ocp"])
def test_published_p_values_are_benjamini_yekutieli_over_56_pairs(paper_pairs, measure):
    uncorrected = pd.Series([*stats.norm.sf(paper_pairs[f"z_{measure}"]), 1, 1, 1, 1])
    published = paper_pairs[f"{measure}_p"]
    ratios = (adjust_p_values(uncorrected) / published)[:52][published.between(0.02, 0.9)]
    assert ratios.median() == pytest.approx(1, abs=0.02)


def test_adjusted_scores_match_published_medians(analysis, paper_pairs):
    published = [0.52, 0.74]
    columns = ["r_adjusted", "ocp_adjusted"]
    adjusted = pd.DataFrame(compute_adjusted_scores(paper_pairs))[columns]
    assert list(adjusted.median()) == pytest.approx(published, abs=0.005)
    assert list(analysis.summary["median"][columns]) == pytest.approx([0.543, 0.747], abs=0.002)


def test_fit_reliability_correlation_matches_published_values(analysis, paper_pairs):
    published = [[0.39, 0.09, 0.61, 0.002], [0.17, -0.06, 0.40, 0.12]]
    columns = ["correlation", "low", "high", "p"]
    replicated = correlate_fit_with_reliability(paper_pairs, seed=0)[columns]
    assert replicated.to_numpy() == pytest.approx(np.array(published), abs=0.02)
    assert analysis.further["fit_and_reliability"][columns].to_numpy() == pytest.approx(
        np.array([[0.49, 0.28, 0.66, 0.000], [0.36, 0.17, 0.54, 0.005]]), abs=0.01
    )


def test_one_end_controls_match_pinned_values(analysis):
    scores = analysis.further["control_scores"].set_index("method")[["r", "ocp"]]
    high_end, low_end = "projection on the high end", "projection on the low end"
    not_negated = scores.loc[[high_end, f"{low_end}, not negated"]]
    assert list(not_negated.median()) == pytest.approx([0.055, 0.535], abs=0.001)
    assert list(scores.loc[[high_end, low_end]].median()) == pytest.approx(
        [0.152, 0.555], abs=0.001
    )
    tests = analysis.further["control_tests"].set_index("method")[["t", "d_z", "low", "high"]]
    assert tests.loc["better end, not negated"].to_numpy() == pytest.approx(
        np.array([[5.19, 0.72, 0.21, 0.47], [4.33, 0.60, 0.04, 0.11]]), abs=0.005
    )
    assert list(tests.loc["better end", "t"]) == pytest.approx([4.22, 3.05], abs=0.005)


def test_one_end_controls_without_a_second_exclusion_pass(analysis, paper_pairs):
    ratings = analysis.ratings.merge(paper_pairs[PAIR_COLUMNS])
    uncleaned = analyze(ratings, study=analysis.study, model=GRAND / "vectors.txt", cleaning="none")
    scores = uncleaned.further["control_scores"].set_index("method")[["r", "ocp"]]
    pooled = scores.loc[["projection on the high end", "projection on the low end, not negated"]]
    assert list(pooled.median()) == pytest.approx([0.059, 0.534], abs=0.001)


def test_extreme_item_curves_match_pinned_values(analysis):
    medians = analysis.further["extremes"].groupby("removed").median(numeric_only=True)
    assert medians.loc[[0, 10]].to_numpy() == pytest.approx(
        np.array([[0.657, 0.729, 0.958, 0.886], [0.593, 0.673, 0.915, 0.840]]), abs=0.003
    )
    tests = analysis.further["extremes_tests"]
    assert list(tests["interaction"]) == pytest.approx([0.0153, 0.0004], abs=0.0003)
    assert list(tests["chi_square"]) == pytest.approx([2.97, 0.07], abs=0.1)


def test_extreme_item_curves_match_published_values_on_32_pairs(analysis, paper_pairs):
    cleaned = clean(analysis.ratings, method="grand2022")
    predicted = analysis.norms.groupby(PAIR_COLUMNS)["predicted"]
    names = paper_pairs.loc[is_significant(paper_pairs), PAIR_COLUMNS].to_numpy()
    rng = np.random.default_rng(0)
    curves = concat_by_key(
        {
            pair: score_without_extremes(
                predicted.get_group(pair).to_numpy(), cleaned[pair].z, rng=rng
            )
            for pair in map(Pair._make, names)
        }
    )
    medians = curves.groupby("removed").median(numeric_only=True).loc[[0, 10]]
    published = [[0.61, 0.73, 0.95, 0.89], [0.47, 0.66, 0.90, 0.85]]
    assert medians.to_numpy() == pytest.approx(np.array(published), abs=0.015)
    tests = compute_interaction_tests(curves)
    assert list(tests["chi_square"]) == pytest.approx([3.8, 0.4], abs=0.15)


def test_alignment_and_rater_subsets_match_pinned_values(analysis):
    cosines = analysis.further["alignment"][["with_rest", "between_absolute", "between"]].mean()
    assert list(cosines) == pytest.approx([0.552, 0.099, 0.023], abs=0.001)
    shortfalls = analysis.further["sample_size"].query("others == 14")["shortfall"]
    assert [shortfalls.median(), shortfalls.max()] == pytest.approx([0.008, 0.028], abs=0.001)
    assert (shortfalls <= 0.025).sum() == 50


def test_report_sections_state_the_test_statistics(analysis):
    controls, extremes, reliability, alignment, _ = build_sections(analysis)
    assert list(controls.detail_table.iloc[0]) == [
        *["Not negated", ".34", ".21, .47", "5.19", "0.72", "<.001"]
    ]
    assert "median r of .06 and OCp of 54%" in controls.detail_footnote
    assert "5 highest- and 5 lowest-rated items takes median r from .66 to .59" in extremes.answer
    chi_square = analysis.further["extremes_tests"]["chi_square"][0]
    assert extremes.table.loc["Fisher's z of r", "χ²(1)"] == f"{chi_square:.2f}"
    assert list(reliability.table["t(50)"]) == ["4.01", "2.69"]
    assert ".55 with the mean of its feature's other lines, and .10 with" in alignment.answer
