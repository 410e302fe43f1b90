"""The questions about ambiguous files, and the options that a run saves."""

import shlex

import numpy as np
import pandas as pd
import pytest

from normstudy import NormstudyError, inspect_ratings, read_ratings
from tests.support.ratings_files import get_answers, inspect_content, read_content

ITEMS = ["ant", "bee", "dog", "whale"]
PRIVATE_ID = "5f3c9e7a21"


def make_long_csv(header, get_cells, raters=("p1", "p2", "p3")):
    rows = (get_cells(rater, item, n + 1) for rater in raters for n, item in enumerate(ITEMS))
    return "\n".join([header, *rows, ""])


# Each file, a part of its first question, and the number of ratings in it.
AMBIGUOUS_FILES = {
    "latency": (
        make_long_csv("participant,word,latency", lambda r, i, n: f"{r},{i},{300 + n}"),
        "holds the rating",
        12,
    ),
    "training": (
        make_long_csv(
            "rater,item,rating,condition",
            lambda r, i, n: f"{r},{i},{n},{'training' if r == 'p1' else 'control'}",
        ),
        "value training",
        12,
    ),
    "practice as a condition": (
        make_long_csv(
            "rater,item,rating,condition",
            lambda r, i, n: f"{r},{i},{n},{'practice' if r == 'p1' else 'rest'}",
        ),
        "value practice",
        12,
    ),
    "sentence": (
        make_long_csv("rater,item,rating", lambda r, i, n: f"{r},{i},{n}").replace(
            "bee", "Please pick up the kids at 5."
        ),
        "Please pick up",
        12,
    ),
    "end labels": (
        make_long_csv("rater,item,rating", lambda r, i, n: f"{r},{i},{n}").replace(
            ",4", ",It's big"
        ),
        "not numbers",
        12,
    ),
    "two questions": (
        make_long_csv("rater,item,rating,asked", lambda r, i, n: f"{r},{i},{n},a\n{r},{i},{n},b"),
        "more than once",
        24,
    ),
    "unknown names": (
        make_long_csv("who,what,how much", lambda r, i, n: f"{r},{i},{n}"),
        "holds the rating",
        12,
    ),
    "choice ids": (
        make_long_csv("rater,item,rating", lambda r, i, n: f"{r},{i},{n + (n > 2)}", range(30)),
        "3 unused",
        120,
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS_FILES)
def test_printed_command_reads_every_rating(cli, tmp_path, name):
    content, question, rating_count = AMBIGUOUS_FILES[name]
    path, output_directory = tmp_path / "it's a file.csv", tmp_path / "my results"
    path.write_text(content)
    output = cli("export", path, "--cleaning", "none", "--out", output_directory, fails=True)
    assert question in output
    output = cli(*shlex.split(output.splitlines()[-1].replace("=?", "=4"))[1:])
    assert f"Exported {rating_count} ratings" in output


def test_every_question_is_asked_at_once(tmp_path):
    def get_cells(rater, item, number):
        rating = -99 if (rater, item) == ("p2", "dog") else number
        return f"{rater},{item},{rating},{'practice' if item == 'ant' else 'main'}"

    content = make_long_csv("who,word,size,phase", get_cells, ["p1", "p2", "p3", "p4", "p5"])
    inspection = inspect_content(tmp_path, content + "p1,bee,3,main\n")
    assert inspection.options == {
        "columns": ["rating=size", "rater=who"],
        "drop": "phase=practice",
        "missing": "-99",
        "repeats": "mean",
    }
    assert len(inspection.questions) == 5
    table = read_ratings(tmp_path / "animals_size.csv", **inspection.options)
    pd.testing.assert_frame_equal(table, inspection.ratings)
    assert (len(table), get_answers(table)["p1 bee"]) == (14, 2.5)


def test_inspection_ranks_candidates_and_previews_the_table(tmp_path):
    content = make_long_csv("who,what,rt,size", lambda r, i, n: f"{r},{i},{n * 211},{n}")
    (table,) = inspect_content(tmp_path, content).tables
    best = {role: table.candidates[role][0] for role in ("rater", "item", "rating")}
    assert best == {"rater": "who", "item": "what", "rating": "size"}
    assert (table.row_count, table.preview.iloc[0].tolist()) == (12, ["p1", "ant", "211", "1"])


def test_inspection_of_an_unambiguous_file_has_no_questions(tmp_path):
    inspection = inspect_content(tmp_path, "rater,bed_time,mail_order,ant\na,1,2,3\n")
    assert inspection.questions == ()
    assert get_answers(inspection.ratings) == {"a bed_time": 1, "a mail_order": 2, "a ant": 3}


def test_placeholder_is_never_read_as_a_number(tmp_path):
    with pytest.raises(NormstudyError, match=r'got "big=\?"'):
        read_content(tmp_path, "rater,item,rating\na,ant,big\n", recode="big=?")


def test_unrelated_columns_raise_no_question(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rater": np.arange(600) // 20, "word": np.arange(600) % 20})
    table["rating"] = (table["word"] / 4 + rng.normal(1, 1, 600)).round().clip(1, 7)
    table["hand"], table["gender"] = rng.choice(["left", "right"], 600), table["rater"] % 2
    table["word"] = "w" + table["word"].astype(str)
    table["label"] = "point " + table["rating"].astype(str)
    assert inspect_content(tmp_path, table.to_csv(index=False)).questions == ()


def test_files_of_single_raters_are_not_silently_separate_pairs(tmp_path):
    for rater in ("p1", "p2", "p3"):
        (tmp_path / f"{rater}.csv").write_text(f"rater,item,rating\n{rater},ant,1\n")
    assert inspect_ratings(tmp_path).options == {"pool": True}


def test_file_that_lacks_a_column_is_not_silently_skipped(tmp_path):
    (tmp_path / "a.csv").write_text("word,size\nant,1\n")
    (tmp_path / "b.csv").write_text("word,weight\nant,1\n")
    (question,) = inspect_ratings(tmp_path, columns="rater=@file,rating=size").questions
    assert question.choices[0].options == {"drop": "file=b.csv"}


@pytest.mark.parametrize("separator", [",", "\t"])
def test_large_wide_file_is_read_like_a_small_one(tmp_path, separator):
    ratings = np.random.default_rng(0).integers(1, 8, (2500, 100)).astype(float)
    ratings[1000:, 0] = ratings[2000:, -1] = np.nan
    table = pd.DataFrame(ratings, [f'é, "{n}"' for n in range(2500)]).add_prefix("p")
    text = table.rename_axis("word").to_csv(sep=separator, float_format="%g")
    expected = table.stack().dropna()
    # Without its last separator a row is shorter, and the strict parser must take over.
    for content in (text, text.removesuffix(f"{separator}\n")):
        actual = read_content(tmp_path, content).set_index(["item", "rater"])["rating"]
        pd.testing.assert_series_equal(actual, expected, check_names=False)


def test_large_file_is_read_like_a_small_one(tmp_path):
    rows = [f'p{n // 100}, "a, {"b" * 200}{n % 100}",{n % 7 + 1}' for n in range(6000)]
    text = "\n".join(["Pilot", "", "rater,item,rating", *rows, ",,", "p0,null,NA", "p1,null,2"])
    table = read_content(tmp_path, text)
    assert table["rating"].tolist() == [*(n % 7 + 1 for n in range(6000)), 2]
    assert table["item"].iloc[[0, -1]].tolist() == [f"a, {'b' * 200}0", "null"]
    with pytest.raises(NormstudyError, match="quotation mark"):
        read_content(tmp_path, text + '\np2,"open,1\np3,"closed,2\n')


@pytest.fixture
def arguments(tmp_path):
    """The source and the options of an import that needs several."""
    raters = ["p1", "p2", "p3", PRIVATE_ID]
    content = make_long_csv("who,code,size", lambda r, i, n: f"{r},{i[0]},{n}", raters)
    (tmp_path / "animals_size.csv").write_text(content)
    (tmp_path / "names.csv").write_text("code,word\na,ant\nb,bee\nd,dog\nw,whale\n")
    return [
        *[tmp_path / "animals_size.csv", "--columns", "rater=who,item=code,rating=size"],
        *["--names", tmp_path / "names.csv", "--drop", f"who={PRIVATE_ID}", "--recode", "4=5"],
    ]


@pytest.mark.parametrize(
    "command", [["analyze", "--model", "none"], ["replay", "--min-raters", "2"]]
)
def test_saved_options_repeat_the_run(cli, tmp_path, arguments, command):
    output = cli(*command, *arguments, "--out", tmp_path / "first")
    assert f"skipped by --drop who={PRIVATE_ID}: 4." in output
    saved = tmp_path / "first" / "import_options.toml"
    assert str(tmp_path) not in saved.read_text()
    cli(*command, arguments[0], "--import-options", saved, "--out", tmp_path / "second")
    for path in (tmp_path / "first").glob("*.*"):
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes()
        assert path == saved or PRIVATE_ID not in path.read_text("utf-8")
    table = read_ratings(arguments[0], import_options=saved, drop="who=p1,p2")
    assert get_answers(table) == {"p3 ant": 1, "p3 bee": 2, "p3 dog": 3, "p3 whale": 5}


def test_export_withholds_the_options_that_can_name_a_participant(cli, tmp_path, arguments):
    cli("export", *arguments, "--out", tmp_path / "dataset")
    paths = [path for path in (tmp_path / "dataset").rglob("*") if path.is_file()]
    assert not any(PRIVATE_ID in path.read_text("utf-8") for path in paths)
    with pytest.raises(NormstudyError, match="omits --drop"):
        read_ratings(arguments[0], import_options=tmp_path / "dataset" / "import_options.toml")
    table = read_ratings(arguments[0], import_options=tmp_path / "dataset_import_options.toml")
    assert set(table["rater"]) == {"p1", "p2", "p3"}


@pytest.mark.parametrize(("text", "message"), [("colums = 'a'", '"columns"'), ("= 1", "line 1")])
def test_invalid_options_file_is_rejected(tmp_path, text, message):
    (tmp_path / "options.toml").write_text(text)
    with pytest.raises(NormstudyError, match=f"--import-options .*{message}"):
        read_content(
            tmp_path, "rater,item,rating\na,ant,1\n", import_options=tmp_path / "options.toml"
        )
