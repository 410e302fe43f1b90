import numpy as np
import pandas as pd
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.analysis.readers import read_ratings
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.page.render import render_report
from normstudy.analysis.report.summary import build_findings
from normstudy.workflows.export import export
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)
from tests.support import synthetic_files as synthetic
from tests.support.ratings_files import read_content

RATINGS = to_long_table(simulate_grid(10, 5))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, []),
        ({"milliseconds": np.nan}, []),
        ({"milliseconds": 900}, ["median time"]),
        ({"failed_checks": 0}, ["attention check"]),
        ({"control_value": RATINGS["rating"]}, ["control items"]),
    ],
)
def test_only_applicable_rules_are_described(columns, expected):
    methods = format_methods(analyze(RATINGS.assign(**columns)))
    rules = [
        "median time",
        "attention check",
        "control items",
        "we omitted",
        "exception",
        "missing",
    ]
    assert [rule for rule in rules if rule in methods] == expected


def test_skipped_responses_are_counted_without_rater_ids(tmp_path):
    table = synthetic.simulate_wide_ratings(synthetic.SIZES, raters=8)
    content, rater = synthetic.make_qualtrics_export({"Size": table}), table.index[-1]
    ratings = read_content(tmp_path, content, missing=-99, drop={"ResponseId": rater})
    methods = format_methods(analyze(ratings))
    assert (
        "we omitted responses picked out by our own criteria (n = 1); responses marked as "
        "previews, tests or spam (n = 1); responses marked as unfinished (n = 1); answers coded "
        "as missing (n = 1)."
    ) in methods
    assert rater not in methods


def test_rater_in_two_pairs_is_counted_once():
    danger = RATINGS.assign(feature="danger")
    danger.loc[danger["rater"] == "r00", "rating"] = 1
    analysis = analyze(pd.concat([RATINGS, danger]))
    methods = format_methods(analysis)
    assert "by 5 raters" in methods
    assert "1 of 5 raters was excluded from at least one (1 of 10 sets of ratings)" in methods
    assert build_findings(analysis)[1].headline == "1 of 5 raters excluded from a pair"


@pytest.mark.parametrize(("id_suffix", "expected"), [("", "by 10 raters"), ("XK", "by 5 raters")])
def test_sequential_ids_reused_across_files_count_as_distinct_raters(tmp_path, id_suffix, expected):
    for feature in ("size", "danger"):
        table = RATINGS.assign(feature=feature, rater=RATINGS["rater"] + id_suffix)
        table.to_csv(tmp_path / f"{feature}.csv", index=False)
    assert expected in format_methods(export(tmp_path, tmp_path / "shared"))
    assert expected in format_methods(analyze(read_ratings(tmp_path / "shared")))


def test_untested_pair_is_reported_as_an_exception():
    analysis = analyze(to_long_table([[1, 2], [3, 4], [5, 7], [8, 9]]))
    assert "too few ratings to rule out chance" in analysis.pairs["reason"][0]
    assert "As an exception, we kept 1 pair" in format_methods(analysis)
    assert "weighted mean" not in format_methods(analysis)


@pytest.mark.parametrize("cleaning", ["standard", "grand2022"])
@pytest.mark.parametrize("list_pairs", [True, False])
def test_missing_answer_is_distinguished_from_list_design(list_pairs, cleaning):
    grid = simulate_grid(20, 8, noise=0.1)
    grid[0, 0] = np.nan
    if list_pairs:
        grid[:6, :4] = grid[-6:, 4:] = np.nan
    analysis = analyze(to_long_table(grid), cleaning=cleaning)
    (note,), methods = analysis.notes, format_methods(analysis)
    assert note.startswith("Raters saw different" if list_pairs else "Some answers are missing")
    assert ("saw different items" in methods) == (list_pairs and cleaning == "standard")
    assert ("answers were missing" in methods) == (not list_pairs and cleaning == "standard")


@pytest.mark.parametrize("pair_count", [1, 5])
def test_second_model_is_reported_with_an_r_for_each_pair(tmp_path, pair_count):
    first, second = write_animal_vectors(tmp_path), tmp_path / "other.txt"
    second.write_text(first.read_text().replace("ant 0", "ant 9"))
    ratings = pd.concat(
        to_long_table(simulate_grid(6, 6, noise=0.2, seed=n), items=ANIMALS, category=f"c{n}")
        for n in range(pair_count)
    )
    analysis = analyze(ratings, study=make_animal_study(), model=[first, second])
    methods, page = format_methods(analysis), render_report(analysis)
    others = analysis.further["model_scores"].iloc[1::2]
    assert f"We also scored {others['method'].iloc[0]}." in methods
    assert "Williams's test" in methods
    if pair_count == 1:
        assert f"t(3) = {others['t'].iloc[0]:.2f}" in methods
    else:
        assert f"worse on {(others['p'] < 0.05).sum()} and better on 0 of 5 pairs" in methods
        assert f"t(4) = {analysis.further['model_tests']['t'][0]:.2f}" in methods
    assert all(f"<td>{r:.2f}</td>".replace("0.", ".") in page for r in others["r"])
