"""The tutorial that compares two models on a Qualtrics export saved by a German-locale Excel."""

import html
from pathlib import Path

import pandas as pd
import pytest

import normstudy
from tests.support import synthetic_files as synthetic
from tests.support.german_excel import SAVE_METHODS
from tests.support.manual import Page

PAGE = Page("docs/reanalysis.md")
ANIMALS = {  # size, danger
    **{"Ameise": (12, 20), "Bär": (74, 86), "Biene": (15, 40), "Elefant": (84, 58)},
    **{"Hund": (42, 38), "Katze": (32, 22), "Kuh": (70, 24), "Löwe": (64, 89), "Maus": (18, 12)},
    **{"Möwe": (26, 16), "Mücke": (11, 34), "Schaf": (50, 11), "Wal": (89, 30), "Wolf": (52, 78)},
}
ANCHORS = {
    **dict.fromkeys(["klein", "winzig"], (0, 50)),
    **dict.fromkeys(["groß", "riesig"], (100, 50)),
    **dict.fromkeys(["harmlos", "zahm"], (50, 0)),
    **dict.fromkeys(["gefährlich", "tödlich"], (50, 100)),
}
QUESTIONS = {
    question: synthetic.simulate_wide_ratings({a: v[index] for a, v in ANIMALS.items()}, raters=10)
    + 0.5
    for index, question in enumerate(["Wie groß?", "Wie gefährlich?"])
}


def save_export(save_method):
    _, content = SAVE_METHODS[save_method](synthetic.make_qualtrics_export(QUESTIONS))
    Path("umfrage.csv").write_bytes(content)


def read_files(directory):
    paths = Path(directory).rglob("*.*")
    return {path.relative_to(directory): path.read_bytes() for path in paths}


@pytest.mark.parametrize("save_method", ["CSV", "CSV UTF-8", "double click, CSV"])
def test_command_and_python_api_write_identical_files(save_method, runner):
    save_export(save_method)
    synthetic.write_file("fasttext.vec", synthetic.format_vectors(ANIMALS | ANCHORS, noise=0.03))
    synthetic.write_file(
        "glove.txt", synthetic.format_vectors(ANIMALS | ANCHORS, noise=0.4).lower()
    )

    failing_command, norms_command, models_command = PAGE.get_commands()
    runner.run_command(failing_command, fails=True)
    runner.run_command(norms_command)
    runner.save_study(*PAGE.get_blocks("toml"))
    runner.run_command(models_command)
    analysis = runner.run_python(PAGE)["analysis"]

    assert runner.find_missing_output(PAGE) == []
    assert read_files("notebook") == read_files("results")
    report = html.unescape(Path("results/report.html").read_text(encoding="utf-8"))
    assert "Which model fits best?" in report

    norms = analysis.norms.set_index(["feature", "item"])
    scores = pd.read_csv("results/further/model_scores.csv", index_col="feature")
    for question, table in QUESTIONS.items():
        answers = table.iloc[2:].copy()
        if question == "Wie groß?":
            answers.iloc[0, 0] = None
        assert norms.loc[question, "mean"].to_dict() == pytest.approx(answers.mean().to_dict())
        low_noise, high_noise = scores.loc[question].itertuples()
        assert low_noise.method.endswith("fasttext.vec")
        assert low_noise.r > 0.95 > high_noise.r
        assert high_noise.p < 0.05


def test_names_table_renames_features(runner):
    save_export("CSV")
    synthetic.write_file("names.csv", *PAGE.get_blocks("csv"))
    ratings = normstudy.read_ratings("umfrage.csv", names="names.csv", missing=-99)
    assert ratings["feature"].value_counts().to_dict() == {"Gefahr": 8, "Größe": 7}
    assert set(ratings["item"]) == {"Ameise"}
