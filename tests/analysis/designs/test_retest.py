import numpy as np
import pandas as pd
import pytest

from normstudy import analyze, read_ratings, replay, write_analysis
from normstudy.analysis.export.dataset import write_dataset
from normstudy.analysis.report.methods import format_methods
from normstudy.formatting import format_coefficient
from tests.analysis.tables import simulate_grid, to_long_table


def add_retests(first, second):
    return pd.concat([first.assign(repetition=1), second.assign(repetition=2)], ignore_index=True)


def test_retests_count_in_neither_norms_nor_cleaning_nor_replay():
    first = to_long_table(simulate_grid())
    both = add_retests(first, first.assign(rating=50))
    expected, actual = analyze(first, model="none"), analyze(both, model="none")
    for name in ("norms", "raters", "pairs"):
        table = getattr(expected, name).drop(columns="pseudonym", errors="ignore")
        pd.testing.assert_frame_equal(getattr(actual, name)[table.columns], table)
    assert len(actual.ratings) == len(both)
    pd.testing.assert_frame_equal(replay(both, orders=2), replay(first, orders=2))


@pytest.fixture
def retested():
    """Rater r00 gives one value and is excluded, and r01 has only two retests."""
    first_grid = simulate_grid()
    first_grid[:, 0] = 0
    second_grid = simulate_grid(seed=1)
    second_grid[::2] = second_grid[4:, 1] = np.nan
    return add_retests(to_long_table(first_grid), to_long_table(second_grid))


def test_retest_correlations_match_numpy(retested):
    result = analyze(retested, model="none")
    wide = retested.pivot(index=["rater", "item"], columns="repetition", values="rating").dropna()
    raters = result.raters.set_index("rater")
    assert raters.index[raters["excluded"]].tolist() == ["r00"]
    assert raters["n_retests"].tolist() == [10, 2, *[10] * 10]
    assert raters["retest_r"].isna().tolist() == [True, True, *[False] * 10]
    assert raters["retest_r"]["r05"] == pytest.approx(np.corrcoef(wide.loc["r05"].T)[0, 1])
    assert result.pairs["n_retests"].item() == 102
    assert result.pairs["retest_r"].item() == pytest.approx(np.corrcoef(wide.drop("r00").T)[0, 1])


def test_one_repeated_item_gives_a_note_and_no_correlation():
    first, second = (to_long_table(simulate_grid(seed=seed)) for seed in (0, 1))
    result = analyze(add_retests(first, second.query("item == 'item00003'")), model="none")
    assert result.pairs["n_retests"].item() == 12
    assert result.pairs["retest_r"].isna().all()
    assert "Test-retest r needs 3 repeated items" in result.notes[0]


def test_retest_columns_appear_only_with_retests():
    result = analyze(to_long_table(simulate_grid()).assign(repetition=1), model="none")
    assert not [name for name in (*result.pairs, *result.raters) if "retest" in name]
    assert "retest" not in format_methods(result)


def test_retest_of_an_unknown_word_is_not_its_rating():
    first = to_long_table(simulate_grid())
    extra = first.head(1).assign(item="zebu")
    result = analyze(add_retests(pd.concat([first, extra.assign(rating=np.nan)]), extra))
    assert result.norms.set_index("item")["n"]["zebu"] == 0


def test_report_gives_the_retest_correlation(retested, tmp_path):
    result = analyze(retested, model="none")
    write_analysis(result, tmp_path)
    r = format_coefficient(result.pairs["retest_r"].item())
    report = (tmp_path / "report.html").read_text()
    assert f"test-retest r was {r}" in report
    assert f"<td>{r}</td>" in report
    assert "240 ratings from" in report
    assert "and 112 retests, by 12 raters" in report


def test_export_keeps_retests_and_reads_them_back(retested, tmp_path):
    expected = analyze(retested.assign(list=retested["rater"].str[1:]), model="none")
    write_dataset(expected, tmp_path, study_path=None, extra_tables={})
    ratings = read_ratings(tmp_path)
    assert ratings["repetition"].tolist() == retested["repetition"].tolist()
    assert ratings["list"].iloc[0] == "00"
    pd.testing.assert_frame_equal(analyze(ratings, model="none").pairs, expected.pairs)
