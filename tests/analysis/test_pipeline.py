import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal

from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.page.render import render_report
from normstudy.errors import NormstudyError
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)

RATINGS = to_long_table(simulate_grid(6, 8), items=ANIMALS)


@pytest.fixture(scope="module")
def scoring(tmp_path_factory):
    return {
        "study": make_animal_study(),
        "model": write_animal_vectors(tmp_path_factory.mktemp("model")),
    }


def test_row_order_and_raters_names_change_nothing(scoring):
    renamed = RATINGS.sample(frac=1, random_state=0)
    renamed["rater"] = renamed["rater"].map(lambda name: f"p{99 - int(name[1:])}")
    first, second = analyze(RATINGS, **scoring), analyze(renamed, **scoring)
    assert_frame_equal(first.pairs, second.pairs, check_exact=True)
    assert_frame_equal(first.norms, second.norms, check_exact=True)


def test_other_pairs_change_only_the_corrected_p_values(scoring):
    other = to_long_table(simulate_grid(6, 5, seed=1), items=ANIMALS, category="also")
    alone = analyze(RATINGS, **scoring).pairs.iloc[0]
    together = analyze(pd.concat([other, RATINGS]), **scoring).pairs.iloc[1]
    assert set(alone.compare(together).index) == {"r_p", "ocp_p"}


def test_a_dropped_pair_keeps_its_rows_but_is_in_no_summary(scoring):
    lone = to_long_table(simulate_grid(6, 1), items=ANIMALS, category="lone")
    analysis = analyze(pd.concat([RATINGS, lone]), **scoring)
    assert list(analysis.norms["dropped"]) == [False] * 6 + [True] * 6
    assert analysis.norms["mean"].notna().all()
    assert analysis.pairs["reason_code"][1] == "too_few_raters"
    assert analysis.pairs["r_p"][0] == analysis.pairs["r_p_uncorrected"][0]
    assert set(analysis.summary["n_pairs"]) == {1}


@pytest.mark.parametrize(("cleaning", "n", "mean"), [("standard", 2, 15), ("none", 3, 40)])
def test_means_are_over_the_kept_raters(cleaning, n, mean):
    grid = [[10, 20, 90], [40, 50, 90], [70, 90, 90]]
    norms = analyze(to_long_table(grid), cleaning=cleaning).norms
    assert (norms["n"][0], norms["mean"][0]) == (n, mean)
    assert norms["z_mean"][0] == pytest.approx(-0.975, abs=0.001)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    grid=arrays(
        float,
        st.tuples(st.integers(1, 6), st.integers(1, 6)),
        elements=st.sampled_from([0, 0.1, 50, 100, np.nan]),
        fill=st.nothing(),
    ).filter(lambda grid: not np.isnan(grid).all()),
    cleaning=st.sampled_from(["standard", "grand2022", "none"]),
)
def test_any_small_study_gives_statistics_or_a_reason(scoring, grid, cleaning):
    analysis = analyze(to_long_table(grid, items=ANIMALS), cleaning=cleaning, **scoring)
    row = analysis.pairs.iloc[0]
    assert row["reason"] or np.isfinite(list(row[["reliability", "r", "r_low", "ocp_p"]])).all()
    assert not np.isinf(analysis.norms.select_dtypes(float)).any(axis=None)
    assert not re.search(r"\bnan\b", render_report(analysis))


def test_words_changed_by_a_spreadsheet_match_or_are_listed():
    ratings = to_long_table(simulate_grid(3, 4), items=["TRUE", "1-Mar", "ant"], category="Animals")
    analysis = analyze(ratings, study=make_animal_study(["true", "MARCH1", "ant"]))
    assert list(analysis.norms["item"]) == ["1-Mar", "ant", "true"]
    assert analysis.notes == (
        "Rated, but unmatched in the study file (animals): 1-Mar.",
        "In the study file, but not rated (animals): MARCH1.",
    )


def test_two_spellings_of_an_item_are_noted():
    analysis = analyze(to_long_table(simulate_grid(3, 4), items=["Turkey", "turkey", "ant"]))
    assert "Turkey / turkey" in analysis.notes[0]


def test_a_bare_notebook_table_is_one_pair_and_is_not_changed():
    table = pd.DataFrame({"rater": 7, "item": list("abc"), "rating": [1, None, 3], "ms": [4, 5, 6]})
    before = table.copy()
    analysis = analyze(table)
    assert analysis.ratings.to_numpy().tolist() == [
        ["items", "rating", "7", "a", 1, 4],
        ["items", "rating", "7", "c", 3, 6],
    ]
    assert analysis.notes == ("Rows skipped because they have no rating: 1.",)
    assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("ratings.csv", "should be a DataFrame"),
        (RATINGS.drop(columns="rater"), "no column named rater"),
        (RATINGS.rename(columns={"feature": "item"}), "more than one column named item"),
        (RATINGS.iloc[:0], "no ratings"),
        (RATINGS.assign(rating="high"), 'Row 0 has the rating "high"'),
        (RATINGS.assign(rating=np.inf), 'Row 0 has the rating "inf"'),
        (RATINGS.assign(rating=pd.Timestamp("2020-01-01")), "should be plain numbers"),
        (RATINGS.assign(item=None), "Row 0 has a rating but no item"),
        (pd.concat([RATINGS, RATINGS[:1]]), 'Rater "r00" rated "ant" more than once'),
    ],
)
def test_a_invalid_table_is_rejected_with_the_cause(table, message):
    with pytest.raises(NormstudyError, match=message):
        analyze(table)
