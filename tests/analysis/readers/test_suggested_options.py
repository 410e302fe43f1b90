"""The first answer to each question gives the means that pandas gives."""

import numpy as np
import pandas as pd
import pytest

from normstudy import NormstudyError, inspect_ratings, read_ratings
from tests.support.ratings_files import get_answers, inspect_content, read_content

RATERS = [f"p{number}" for number in range(1, 7)]
WORDS = ["ant", "bat", "cat", "dog", "eel", "fox"]


def build_table(**levels):
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    return table.assign(rating=np.random.default_rng(0).integers(1, 8, len(table)))


def build_latin_square():
    table = build_table(subject=range(6), item=range(1, 21))
    verbs = np.where((table["subject"] + table["item"]) % 2, "ran", "runs")
    return table.assign(text="Dog " + table["item"].astype(str) + " " + verbs)


def inspect_table(directory, table):
    return inspect_content(directory, table.to_csv(index=False))


def assert_means(inspection, table, keys):
    actual = inspection.ratings.groupby(["category", "feature", "item"])["rating"].mean()
    assert sorted(actual) == pytest.approx(sorted(table.groupby(keys)["rating"].mean()))


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        pytest.param(
            build_table(rater=RATERS, word=WORDS, sense=[1, 2]).query("word == 'bat' | sense == 1"),
            ["word", "sense"],
            id="one homonym",
        ),
        pytest.param(
            build_table(rater=RATERS, sense_id=range(42)).assign(word=WORDS * 42),
            ["sense_id"],
            id="many numeric ids",
        ),
        pytest.param(
            build_table(rater=RATERS, word=WORDS, font=["bold", "thin"], ink=["red", "blue"]),
            ["word", "font", "ink"],
            id="two factors",
        ),
        pytest.param(build_latin_square(), ["text"], id="Latin square"),
    ],
)
def test_different_items_are_not_merged(tmp_path, table, keys):
    assert_means(inspect_table(tmp_path, table), table, keys)


def test_repeated_participant_does_not_merge_different_items(tmp_path):
    table = build_table(session=RATERS, word=WORDS, sense=["first", "second"])
    columns = {
        "Participant Private ID": table["session"],
        "prolific_id": table["session"].replace("p2", "p1"),
        "Response": table["rating"],
    }
    inspection = inspect_table(tmp_path, table[["word", "sense"]].assign(**columns))
    assert inspection.options == {"columns": "feature=sense", "repeats": "mean"}


def test_retest_in_a_fixed_order_is_averaged(tmp_path):
    table = build_table(rater=RATERS, word=[*WORDS, "ant"]).assign(trial=[*range(7)] * 6)
    assert inspect_table(tmp_path, table).options == {"repeats": "mean"}


@pytest.mark.parametrize("columns", [["word", "rating"], ["rater", "word", "rating"]])
def test_file_names_give_the_rater_and_the_feature(tmp_path, columns):
    table = build_table(rater=RATERS, word=WORDS, feature=["size", "danger"])
    for (rater, feature), rows in table.groupby(["rater", "feature"]):
        rows[columns].to_csv(tmp_path / f"{rater}_{feature}.csv", index=False)
    ratings = inspect_ratings(tmp_path).ratings
    expected = get_answers(table, by=("rater", "word", "feature"))
    assert get_answers(ratings, by=("rater", "item", "feature")) == expected


def test_two_files_of_one_rater_are_one_pair(tmp_path):
    table = build_table(rater=RATERS[:2], word=WORDS)
    for rater, rows in table.groupby("rater"):
        rows.to_csv(tmp_path / f"{rater}.csv", index=False)
    assert_means(inspect_ratings(tmp_path), table, ["word"])


def test_numbered_files_with_one_rater_id_are_different_raters(tmp_path):
    table = build_table(rater=RATERS, word=WORDS)
    for rater, rows in table.groupby("rater"):
        rows.assign(rater=1).to_csv(tmp_path / f"{rater}.csv", index=False)
    inspection = inspect_ratings(tmp_path)
    assert_means(inspection, table, ["word"])
    assert inspection.ratings["rater"].nunique() == len(RATERS)


def test_table_without_a_header_is_rejected(tmp_path):
    content = build_table(rater=RATERS, word=WORDS).to_csv(index=False, header=False)
    with pytest.raises(NormstudyError, match="has no header"):
        read_content(tmp_path, content, columns="rater=p1,item=ant,rating=3")


def test_column_above_a_likert_scale_is_not_an_item(tmp_path):
    table = build_table(rater=RATERS, word=WORDS)
    wide = table.pivot(index="rater", columns="word", values="rating").reset_index()
    assert_means(inspect_table(tmp_path, wide.assign(schooling=12)), table, ["word"])


@pytest.mark.parametrize(("item_count", "choice_index"), [(20, 0), (4, 1)])
def test_text_ratings_need_one_further_run(tmp_path, item_count, choice_index):
    table = build_table(WorkerId=RATERS, clip=range(item_count))
    labels = np.where(table.pop("rating") > 4, "Good", "Poor")
    inspection = inspect_table(tmp_path, table.assign(Label=labels))
    choice = inspection.questions[0].choices[choice_index]
    options = dict(choice.options if choice_index else inspection.options)
    options["recode"] = options["recode"].replace("Good=?", "Good=2").replace("Poor=?", "Poor=1")
    ratings = read_ratings(tmp_path / "animals_size.csv", **options)
    assert ratings["item"].tolist() == table["clip"].astype(str).tolist()
    assert ratings["rating"].tolist() == (1 + (labels == "Good")).tolist()


def test_dash_before_a_number_is_not_ignored(tmp_path):
    content = "rater,item,rating\np1,ant,\u20132\np1,dog,1\n"
    assert inspect_content(tmp_path, content).options == {"recode": "\u20132=?"}
    assert get_answers(read_content(tmp_path, content, recode="\u20132=-2"))["p1 ant"] == -2


def test_legacy_qualtrics_export_without_its_first_column(tmp_path):
    content = (
        "V2,V3,V4,V5,V6,V7,V8,V9,Unnamed: 9\n"
        "ResponseSet,StartDate,Finished,subj_id,intro,size-An ant,size-A dog,size-A fox,\n"
        "Default,2016-02-18,1,a,1,1,4,3,\nDefault,2016-02-18,1,b,1,2,5,4,\n"
        "Default,2016-02-19,0,c,1,7,,,\n"
    )
    ratings = inspect_content(tmp_path, content).ratings
    means = ratings.groupby("item")["rating"].mean().to_dict()
    assert means == {"size-An ant": 1.5, "size-A dog": 4.5, "size-A fox": 3.5}


def build_wide_table():
    table = build_table(rater=[f"p{number}" for number in range(12)], word=WORDS)
    return table.pivot(index="rater", columns="word", values="rating").reset_index()


@pytest.mark.parametrize(
    ("columns", "is_skipped_first"),
    [
        ({"english_level": 5}, True),
        ({"Did you enjoy this?": 5}, True),
        ({"income": 5}, False),
        ({"Caffeine": 5}, False),
        ({"caffeine": 5, "gender": "f"}, False),
    ],
)
def test_metadata_with_values_like_ratings_is_asked_about(tmp_path, columns, is_skipped_first):
    wide = build_wide_table()
    table = wide.assign(**columns)[["rater", *columns, *WORDS]]
    inspection, name = inspect_table(tmp_path, table), next(iter(columns))
    assert f"may not be ratings: {name}." in inspection.questions[0].text
    assert (name not in set(inspection.ratings["item"])) == is_skipped_first
    choice = inspection.questions[0].choices[0 if is_skipped_first else 1]
    assert set(read_ratings(tmp_path / "animals_size.csv", **choice.options)["item"]) == {*WORDS}


def test_only_complete_column_of_a_design_with_lists_is_asked_about(tmp_path):
    table = build_wide_table()
    table.loc[:5, WORDS[:3]] = table.loc[6:, WORDS[3:]] = np.nan
    assert inspect_table(tmp_path, table).questions == ()
    (question,) = inspect_table(tmp_path, table.assign(caffeine=3)).questions
    assert "may not be ratings: caffeine." in question.text


@pytest.mark.parametrize("name", ["sea lion", "bed_time", "language"])
def test_unusual_item_between_others_raises_no_question(tmp_path, name):
    assert inspect_table(tmp_path, build_wide_table().rename(columns={"cat": name})).questions == ()


@pytest.mark.parametrize(
    ("names", "template", "other_labels"),
    [
        ("Q{}", "{}", {"Q7": "Year of study", "Q8": "How many pets have you had?"}),
        ("Q{}", "How large is a {}?", {"Q7": "Rate the instructions."}),
        ("Q1_{}", "Size - {}", {"Q2_1": "Your English - reading", "Q2_2": "Your English - speech"}),
    ],
)
def test_demographic_question_is_not_suggested(tmp_path, names, template, other_labels):
    labels = {names.format(n): template.format(word) for n, word in enumerate(WORDS, 1)}
    header = {"ResponseId": "Response ID", **labels, **other_labels}
    table = build_wide_table().assign(**dict.fromkeys(other_labels, [1, 7] * 6))
    content = pd.DataFrame([header.values(), *table.to_numpy()], columns=[*header])
    assert inspect_table(tmp_path, content).ratings["item"].nunique() == len(WORDS)


@pytest.mark.parametrize(
    ("answers", "is_skipped_first"),
    [
        (["1 - Klein", *"23456", "7 - Groß", "8 - Unbekannt"], True),
        ([*"1234567", "8 - Unbekannt"], True),
        (["1 - Tiny", "2 - Small", "3 - Large", "4 - I don't know"], True),
        ([f"{number} - Stufe" for number in range(1, 9)], False),
    ],
)
def test_label_beyond_the_scale_is_asked_about(tmp_path, answers, is_skipped_first):
    table = pd.DataFrame({"rater": range(len(answers)), "word": "ant", "rating": answers})
    inspection = inspect_table(tmp_path, table)
    (question,) = inspection.questions
    assert f'Is "{answers[-1]}" a point of the scale?' in question.text
    assert inspection.ratings["rating"].max() == len(answers) - is_skipped_first
    path = tmp_path / "animals_size.csv"
    counts = [len(read_ratings(path, **choice.options)) for choice in question.choices]
    assert sorted(counts) == [len(answers) - 1, len(answers) - 1, len(answers)]


@pytest.mark.parametrize(
    "answers",
    [
        ["1 - Tiny", *"234567", "8 - Huge"],
        ["1 - Tiny", *"23", "4 - Medium", *"56", "7 - Huge"],
        [*"1234", "5- Very much"],
        ["1 - I don't know it", "2 - Seen it", "3 - Use it"],
    ],
)
def test_labelled_ends_of_a_scale_raise_no_question(tmp_path, answers):
    table = pd.DataFrame({"rater": range(len(answers)), "word": "ant", "rating": answers})
    assert inspect_table(tmp_path, table).questions == ()
