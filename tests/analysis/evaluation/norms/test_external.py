import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normstudy import NormstudyError, Study, analyze, read_ratings, write_analysis
from normstudy.analysis.data.schema import ITEM_MEANS
from normstudy.analysis.evaluation.norms.correlations import correlate_columns
from normstudy.analysis.evaluation.norms.external.numbers import parse_number_column
from tests.support.public_data import DATA, needs_public_data

WORDS = ["ant", "café", "March", "march", "null", "whale"]
SPREAD = range(0, 101, 5)
MEANS = [1.0, 2.5, 3.0, 4.5, 4.0, 7.0]
RATINGS = pd.DataFrame({"feature": "size", "rater": ITEM_MEANS, "item": WORDS, "rating": MEANS})


def compare_text(tmp_path, text, ratings=RATINGS):
    (path := tmp_path / "other.csv").write_text(text, encoding="utf-8")
    return analyze(ratings, compare=path)


def get_values(analysis):
    return analysis.comparison_values.set_index("item")["value"].to_dict()


@needs_public_data
def test_glasgow_against_gpt4_matches_the_data_readme():
    analysis = analyze(read_ratings(DATA / "glasgow/means.csv"), compare=DATA / "glasgow/gpt4.csv")
    best = analysis.comparisons.query("is_best").set_index("feature")
    assert best["pearson"].round(3).to_dict() == {
        **{"arousal": 0.663, "valence": 0.836, "dominance": 0.465, "concreteness": 0.796},
        **{"imageability": 0.730, "familiarity": 0.671, "size": 0.705, "gender": 0.583},
    }
    assert best["n_items"].to_dict() == dict.fromkeys(best.index, 871) | {"valence": 870}


@needs_public_data
def test_best_worst_against_kuperman_matches_the_data_readme():
    ratings = read_ratings(DATA / "best_worst/trials")
    analysis = analyze(ratings, cleaning="none", compare=DATA / "best_worst/kuperman_aoa.csv")
    row = analysis.comparisons.set_index("variable").loc["Rating.Mean"]
    assert (row["n_items"], round(row["pearson"], 3), row["is_best"]) == (998, -0.915, True)
    assert len(analysis.comparison_unmatched) == 1040 - 998


def test_correlations_match_scipy_on_the_shared_rows():
    table = np.random.default_rng(0).integers(1, 6, (40, 3)).astype(float)
    table[:5, 0] = table[3:9, 1] = np.nan
    row = pd.DataFrame(correlate_columns(table, [0, 0], [1, 2])).iloc[0]
    x, y = table[9:, :2].T
    expected = stats.pearsonr(x, y)
    assert row["n_items"] == 31
    assert row[["pearson", "pearson_low", "pearson_high", "spearman"]].tolist() == pytest.approx(
        [expected.statistic, *expected.confidence_interval(), stats.spearmanr(x, y).statistic]
    )


def test_correlation_intervals_cover_in_simulation():
    rho, count = 0.6, 2000
    x, noise = np.random.default_rng(1).normal(size=(2, 30, count))
    table = np.c_[x, rho * x + np.sqrt(1 - rho**2) * noise]
    scores = correlate_columns(table, range(count), range(count, 2 * count))
    for name, truth in {"pearson": rho, "spearman": 6 / np.pi * np.arcsin(rho / 2)}.items():
        is_covered = (scores[f"{name}_low"] < truth) & (truth < scores[f"{name}_high"])
        assert 0.935 < is_covered.mean() < 0.97


def test_words_match_in_any_case_and_form_and_the_rest_are_reported(tmp_path):
    decomposed = unicodedata.normalize("NFD", "CAFÉ")
    rows = f"ANT ;1,5\n{decomposed};2\nmarch;4\nMarch;3\nnull;5\nnull;6\nant;1,5\nelk;9\n"
    analysis = compare_text(tmp_path, f"Frequencies, 2020\n\nWord;Zipf\n{rows}")
    assert get_values(analysis) == {"ant": 1.5, "café": 2, "March": 3, "march": 4}
    assert analysis.comparison_unmatched.set_index("item")["problem"].to_dict() == {
        "whale": "not in the file",
        "null": "repeated with different values",
    }
    assert analysis.comparisons["coverage"].tolist() == [4 / 6]
    assert [note.rpartition(": ")[2] for note in analysis.notes[-2:]] == ["whale.", "null."]


@pytest.mark.parametrize(
    "text",
    [
        "ant,10\nnull,20\nwhale,35\n",
        ",pos,Cue,count\n1,N,ant,10\n2,A,null,20\n3,N,whale,35\n",
        "category,feature,item,n,mean\nx,age,ant,5,10\nx,age,null,6,20\nx,age,whale,7,35\n",
    ],
)
def test_layouts_give_one_variable(tmp_path, text):
    analysis = compare_text(tmp_path, text)
    assert get_values(analysis) == {"ant": 10, "null": 20, "whale": 35}
    assert len(analysis.comparisons) == 1


@pytest.mark.parametrize(
    ("cells", "expected", "problem"),
    [
        (["3.546", "4", "NA"], [3.546, 4, np.nan], ""),
        (["1,234,567", "2,500", "12"], [1234567, 2500, 12], ""),
        (["1.234,5", "0,5", "1 200"], [1234.5, 0.5, 1200], ""),
        (["45%", "\u22123", "rare"], [45, -3, np.nan], '"rare" is not a number'),
        (["2.5", "999", "6.1", "-99", "4"], [2.5, np.nan, 6.1, np.nan, 4], "-99, 999 is unlike"),
        (["0", "-1", "52000", "99", "7"], [0, np.nan, 52000, 99, 7], "-1 is unlike"),
        (["0", "1", "99"], [0, 1, np.nan], "99 is unlike"),
        ([*map(str, SPREAD), *["99"] * 5], [*SPREAD, *[np.nan] * 5], "99 is unlike"),
        ([*map(str, SPREAD), "99"], [*SPREAD, 99], ""),
        (["-1", "1", "1"], [-1, 1, 1], ""),
        (["-1", "0", "1", "2"], [-1, 0, 1, 2], ""),
        (["12", "99", "77", "60", "85"], [12, 99, 77, 60, 85], ""),
        (["(0.75)", "2-", "3"], [-0.75, -2, 3], ""),
        (["2,500", "950", "12"], None, "decimal or thousands"),
        (["2,5", "3.5"], None, "decimal or thousands"),
        (["01. Mai", "2,75", "3"], None, "is a date"),
        (["3.546.667", "0.25"], None, "several points"),
        (["noun", "verb", "1"], None, ""),
    ],
)
def test_numbers_are_read_or_rejected_with_a_reason(cells, expected, problem):
    values, message = parse_number_column(pd.Series(cells))
    np.testing.assert_equal(values, expected)
    assert problem in message
    assert bool(problem) == bool(message)


def test_own_norms_file_matches_each_item_in_its_category(tmp_path):
    reversed_means = RATINGS.assign(category="b", rating=MEANS[::-1])
    ratings = pd.concat([RATINGS.assign(category="a"), reversed_means])
    write_analysis(analyze(ratings), tmp_path)
    table = analyze(
        ratings, compare=[tmp_path / "norms.csv", tmp_path / "norms_wide.csv"]
    ).comparisons
    assert table["variable"].tolist() == ["size", "size_mean"] * 2
    assert table["pearson"].tolist() == pytest.approx([1] * 4)


def test_items_file_columns_and_texts_are_compared():
    items = [
        {"id": f"w{n}", "text": word, "columns": {"length": str(len(word)), "class": "noun"}}
        for n, word in enumerate(["ox", "ant", "mouse", "rabbit"])
    ]
    study = Study(
        title="Size",
        features={"size": {"low": ["small"], "high": ["big"]}},
        categories={"animals": {"features": ["size"], "items": items}},
    )
    ratings = RATINGS[:4].assign(item=["w0", "w1", "w2", "w3"])
    other = pd.DataFrame({"kilograms": [500, 0, 0.02, 2]}, ["OX", "ant", "mouse", "rabbit"])
    table = analyze(ratings, study=study, model="none", compare=other).comparisons
    assert table[["source", "variable", "n_items"]].to_numpy().tolist() == [
        ["table", "kilograms", 4],
        ["items file", "length", 4],
    ]
    assert table["pearson"][1] == pytest.approx(stats.pearsonr(MEANS[:4], [2, 3, 5, 6]).statistic)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,zipf\nelk,1\nemu,2\n", "other.csv shares no words with these norms"),
        ("word,class\nant,noun\nwhale,noun\n", "other.csv has no column of numbers"),
        ("word,zipf\nant,1\nwhale,2\n", "a correlation needs values for 3 items"),
    ],
)
def test_unusable_file_gives_a_note_and_keeps_the_norms(tmp_path, text, message):
    analysis = compare_text(tmp_path, text)
    assert message in " ".join(analysis.notes)
    write_analysis(analysis, tmp_path / "results")
    assert len(pd.read_csv(tmp_path / "results/norms.csv")) == len(WORDS)


def test_file_without_a_table_is_an_error(tmp_path):
    with pytest.raises(NormstudyError, match=r"other\.csv needs a column of words and a column of"):
        compare_text(tmp_path, "ant\nwhale\n")
