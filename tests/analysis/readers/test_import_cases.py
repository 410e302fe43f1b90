"""Made-up files in the shapes of real labs' files, read with and without their options."""

import csv
import shlex
from pathlib import Path

import pandas as pd
import pytest

CASES_DIRECTORY = Path(__file__).with_name("cases")
with (CASES_DIRECTORY / "cases.csv").open(encoding="utf-8") as file:
    CASES = {row["case"]: row for row in csv.DictReader(file)}

# For each case that must ask: a part of its question, and the number of ratings that following the
# printed command must give. Each is every rating of the file, less those that are averaged.
QUESTIONS = {
    "attention-pass-flag": ('value 1 in "attention_check"', 42),
    "block-offset-codes": ("share no value: Q4_* (3 to 8), Q5_* (9 to 14)", 30),
    "file-per-rater-features": ("Each file is a rater, and each column a feature", 54),
    "latin-square-version": ('differ by "version"', 36),
    "limesurvey-question-row": ("names its rows", 30),
    "prolific-id-twice": ('"PROLIFIC_PID" have several responses', 30),
    "repeated-item-row": ("Items (1): spoon.", 30),
    "repeated-rating": ("more than once (2 of 31 ratings)", 30),
    "stray-cell": ("A column has values but no name", 30),
    "text-labels": ("Tiny=?,Very small=?,Small=?,Medium=?,Large=?,Very large=?,Huge=?", 30),
    "unused-duplicate-column": ("Several columns are named note", 30),
}


@pytest.fixture
def analyze(cli, tmp_path, monkeypatch):
    """Run `analyze` on a case, and return its output."""

    def run_analysis(name, options, **expectations):
        monkeypatch.chdir(CASES_DIRECTORY / name)
        model = [] if "--model" in options else ["--model", "none"]
        arguments = [CASES[name]["source"], "--cleaning", "none", *model, *shlex.split(options)]
        return cli("analyze", *arguments, "--out", tmp_path, **expectations)

    return run_analysis


def assert_expected_norms(name, output_directory):
    """Names are compared by their order in the sorted means, since they are only suggestions."""
    paths = output_directory / "norms.csv", CASES_DIRECTORY / name / "expected.csv"
    actual, expected = (pd.read_csv(path).sort_values(["mean", "n"]) for path in paths)
    assert actual["n"].tolist() == expected["n"].tolist()
    assert actual["mean"].tolist() == pytest.approx(expected["mean"].tolist(), abs=1e-4)
    assert actual["feature"].nunique() == expected["feature"].nunique()


@pytest.mark.parametrize("name", CASES)
def test_case_gives_the_expected_norms_with_its_options(analyze, tmp_path, name):
    analyze(name, CASES[name]["options"])
    assert_expected_norms(name, tmp_path)


@pytest.mark.parametrize("name", sorted(CASES.keys() - QUESTIONS - {"qualtrics-choice-ids"}))
def test_unambiguous_case_needs_no_option(analyze, tmp_path, name):
    analyze(name, "")
    assert_expected_norms(name, tmp_path)


def test_unused_choice_id_is_reported(analyze):
    assert "Values found: 2, 4, 5, 6, 7, 8, 9 (3 unused)." in analyze("qualtrics-choice-ids", "")


@pytest.mark.parametrize("name", QUESTIONS)
def test_ambiguous_case_asks_and_its_command_loses_no_rating(analyze, cli, tmp_path, name):
    question, rating_count = QUESTIONS[name]
    output = analyze(name, "", fails=True)
    assert question in output
    assert not any(tmp_path.iterdir())
    command = output.splitlines()[-1]
    for number in range(1, 8):
        command = command.replace("=?", f"={number}", 1)
    cli(*shlex.split(command)[1:])
    assert pd.read_csv(tmp_path / "norms.csv")["n"].sum() == rating_count


def test_total_row_of_an_item_file_is_not_an_item(cli):
    output = cli("check", CASES_DIRECTORY / "items-total-row" / "study.toml", fails=True)
    assert 'the row "Total", which sums the others' in output
