from itertools import product

import pandas as pd
import pytest

from normstudy import analyze, export, read_ratings
from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.report.methods import format_methods
from normstudy.errors import NormstudyError
from tests.support.public_data import DATA, needs_public_data

ALL_OPTIONS = """Item1,Item2,Item3,Item4,BestItem,WorstItem
ant,cat,dog,whale,whale,ant
cat,ant,null,dog,dog,null
ant,whale,null,cat,whale,ant
"""
UNCHOSEN_OPTIONS = """id,best,worst,option1,option2
7,whale,ant,cat,dog
7,dog,null,cat,ant
7,whale,ant,null,cat
"""
EXPECTED = {"ant": -2 / 3, "cat": 0, "dog": 0.5, "null": -0.5, "whale": 1}


def write_table(directory, text, name="animals_size.csv"):
    (directory / name).write_text(text)
    return directory / name


def compute_scores(ratings):
    return ratings.groupby("item")["rating"].mean().to_dict()


def get_notes(ratings):
    return " ".join(get_provenance(ratings).notes)


@pytest.mark.parametrize("text", [ALL_OPTIONS, UNCHOSEN_OPTIONS])
@pytest.mark.parametrize("options", [{}, {"missing": "-1,0"}])
def test_both_layouts_give_the_same_scores(tmp_path, text, options):
    ratings = read_ratings(write_table(tmp_path, text), **options)
    norms = analyze(ratings, cleaning="none").norms.set_index("item")
    assert norms["mean"].to_dict() == pytest.approx(EXPECTED)
    assert norms["n"].tolist() == [3, 3, 2, 2, 2]
    assert set(ratings["category"] + "/" + ratings["feature"]) == {"animals/size"}


def test_without_a_rater_column_each_trial_or_pooled_file_is_a_rater(tmp_path):
    ratings = read_ratings(write_table(tmp_path, ALL_OPTIONS))
    assert ratings["rater"].nunique() == 3
    assert "each trial counts as a rater" in get_notes(ratings)
    assert "3 best-worst trials, each counted as a rater" in format_methods(analyze(ratings))
    write_table(tmp_path, ALL_OPTIONS, "second.csv")
    assert set(read_ratings(tmp_path, pool=True)["rater"]) == {"animals_size", "second"}


def test_a_raters_sessions_are_joined_but_a_copied_file_is_rejected(tmp_path):
    write_table(tmp_path, UNCHOSEN_OPTIONS, "day1.csv")
    write_table(tmp_path, UNCHOSEN_OPTIONS.replace("cat", "rat"), "day2.csv")
    assert read_ratings(tmp_path)["tuple"].unique().tolist() == [1, 2, 3, 4, 5, 6]
    write_table(tmp_path, UNCHOSEN_OPTIONS, "day3.csv")
    with pytest.raises(NormstudyError, match="more than once"):
        read_ratings(tmp_path)


def test_files_of_single_raters_are_pooled_by_the_rest_of_their_names(tmp_path):
    for rater, feature in product(["ann", "bob"], ["size", "danger"]):
        write_table(tmp_path, UNCHOSEN_OPTIONS.replace("7", rater), f"{rater}_{feature}_2027.csv")
    raters = read_ratings(tmp_path).groupby("feature")["rater"].nunique()
    assert raters.to_dict() == {"danger": 2, "size": 2}


def test_raters_with_swapped_labels_are_reverse_coded(tmp_path):
    rows = ["p1,big,small,whale,ant", "p2,big,small,whale,ant", "p3,small,big,ant,whale"]
    text = "rater,best_text,worst_text,best,worst,option1\n" + ",cat\n".join([*rows, ""])
    assert compute_scores(read_ratings(write_table(tmp_path, text))) == {
        "ant": -1,
        "cat": 0,
        "whale": 1,
    }


@pytest.mark.parametrize(
    ("choices", "note"),
    [
        (",ant", "lacking a choice: 1"),
        ("NA,NA", "lacking a choice: 1"),
        ("skip,ant", "lacking a choice: 1"),
    ],
)
def test_unusable_trial_is_skipped_and_counted(tmp_path, choices, note):
    path = write_table(tmp_path, f"{ALL_OPTIONS}ant,cat,dog,whale,{choices}\n")
    ratings = read_ratings(path, missing="skip")
    assert compute_scores(ratings) == pytest.approx(EXPECTED)
    assert note in get_notes(ratings)


@pytest.mark.parametrize(
    ("text", "scores", "note"),
    [
        (
            ALL_OPTIONS + "ant,cat,dog,whale,ant,Ant\n",
            [0, 0, 0, 0],
            "best and worst, which scores 0: 1",
        ),
        (ALL_OPTIONS + "ant,x,x,whale,whale,ant\n", [-1, 0, 1], "counts as shown once: 1"),
        (UNCHOSEN_OPTIONS + "7,dog,dog,ant,cat\n", [0, 0, 0], "best and worst, which scores 0: 1"),
    ],
)
def test_irregular_trial_is_scored_and_counted(tmp_path, text, scores, note):
    ratings = read_ratings(write_table(tmp_path, text))
    assert ratings["rating"].tolist()[12:] == scores
    assert note in get_notes(ratings)
    assert analyze(ratings, cleaning="none").norms["n"].sum() == 12 + len(scores)


def test_columns_option_names_the_choices_and_options(tmp_path):
    text = ALL_OPTIONS.replace(ALL_OPTIONS.split()[0], "a,b,c,d,largest,smallest")
    columns = "best=largest,worst=smallest,options=a+b+c+d"
    ratings = read_ratings(write_table(tmp_path, text), columns=columns)
    assert compute_scores(ratings) == pytest.approx(EXPECTED)


def test_dropping_an_item_skips_its_whole_trials(tmp_path):
    ratings = read_ratings(write_table(tmp_path, ALL_OPTIONS), drop="item=null")
    assert compute_scores(ratings) == {"ant": -1, "cat": 0, "dog": 0, "whale": 1}
    assert "one of their items was skipped: 2" in get_notes(ratings)


def test_trials_and_ratings_are_read_from_one_directory(tmp_path):
    write_table(tmp_path, ALL_OPTIONS)
    write_table(tmp_path, "rater,item,rating\np1,ant,1\np1,dog,4\n", "animals_danger.csv")
    counts = read_ratings(tmp_path).groupby("feature")["tuple"].agg(["size", "count"])
    assert counts.to_numpy().tolist() == [[2, 0], [12, 12]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALL_OPTIONS + "ant,cat,dog,whale,wale,ant\n", 'row 5: the choice "wale" is not among'),
        ("item1,item2,item3,best,worst\n" + "a,b,c,1,3\nd,e,f,2,1\n" * 3, "got only 1, 2"),
        ("item1,item2,best,best_word,worst\na,b,a,a,b\n", "(?s)holds the best.*best=best_word"),
        ("item1,item2,item3,best,worst\na,b,c,,\n", "no ratings to read.* lacking a choice"),
    ],
)
def test_invalid_trials_are_rejected(tmp_path, text, message):
    with pytest.raises(NormstudyError, match=message):
        read_ratings(write_table(tmp_path, text))


@needs_public_data
def test_hollis_trials_give_the_reference_figures_and_survive_an_export(tmp_path):
    result = analyze(read_ratings(DATA / "best_worst" / "trials"))
    norms = result.norms.set_index("item")
    assert (len(norms), set(norms["n"])) == (1040, {72})
    expected = {"dinner": 0.6111, "hawk": 0.1111, "twilight": -0.4722}
    assert norms["mean"][list(expected)].to_dict() == pytest.approx(expected, abs=5e-5)
    ages = pd.read_csv(DATA / "best_worst" / "kuperman_aoa.csv", index_col="Word")["Rating.Mean"]
    assert norms["mean"].corr(ages) == pytest.approx(-0.915, abs=5e-4)
    assert result.pairs["split_half_r"].item() == pytest.approx(0.954, abs=1e-3)
    assert result.raters.query("flag != ''")["rater"].tolist() == ["64"]

    export(DATA / "best_worst" / "trials", tmp_path)
    pd.testing.assert_frame_equal(analyze(read_ratings(tmp_path)).norms, result.norms)
