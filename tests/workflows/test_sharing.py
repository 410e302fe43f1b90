"""Shared outputs contain no participant id, keep the simulated label, and have joinable tables."""

import shutil

import numpy as np
import pandas as pd
import pytest

import normstudy
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)
from tests.support.public_data import REPOSITORY
from tests.support.studies import ITEMS, RATINGS, edit_study
from tests.support.survey import Survey

RELEASED_EXPORT = REPOSITORY / "tests/server/releases/0.1.0/export"


def read_table(directory, name):
    return pd.read_csv(directory / "data" / f"table-{name}_data.csv")


def read_tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.*")}


@pytest.fixture
def identified_ratings():
    """Eight raters with recruiter ids, of whom the last is a straight-liner."""
    grid = simulate_grid(20, 8)
    grid[:, 7] = 1
    ratings = to_long_table(grid)
    return ratings.assign(rater="SECRET" + ratings["rater"])


@pytest.mark.parametrize("layout", ["long", "wide", "file per rater"])
def test_report_uses_pseudonyms_that_raters_csv_maps_to_ids(
    identified_ratings, layout, cli, tmp_path
):
    source, options = tmp_path / "ratings", ["--drop", "rater=SECRETr00"]
    source.mkdir()
    if layout == "file per rater":
        for rater, rows in identified_ratings.groupby("rater"):
            rows.to_csv(source / f"{rater}.csv", index=False)
    elif layout == "wide":
        wide = identified_ratings.pivot(index="item", columns="rater", values="rating")
        wide.to_csv(source / "size.csv")
    else:
        identified_ratings.to_csv(source / "size.csv", index=False)
    assert "SECRETr00" in cli("analyze", source, *options, "--out", tmp_path / "results")
    cli("export", source, *options, "--out", tmp_path / "export")

    report = (tmp_path / "results/report.html").read_text()
    (excluded,) = pd.read_csv(tmp_path / "results/raters.csv").query("excluded").itertuples()
    assert "SECRET" not in report
    assert excluded.rater == "SECRETr07"
    assert excluded.pseudonym in report
    exported = read_table(tmp_path / "export", "raters").query("excluded")
    assert list(exported["rater"]) == [excluded.pseudonym]


def test_python_export_of_an_export_keeps_its_label_and_settings(study_path, tmp_path):
    normstudy.simulate(study_path)
    normstudy.export(study_path, tmp_path / "first", simulated=True, cleaning="none", seed=5)
    normstudy.export(tmp_path / "first", tmp_path / "second")
    assert read_tree(tmp_path / "second") == read_tree(tmp_path / "first")


def test_simulated_ratings_keep_their_label_in_python(study_path, tmp_path):
    normstudy.simulate(study_path)
    normstudy.export(study_path, tmp_path / "export", simulated=True)
    tables = [
        normstudy.collected_ratings(study_path, simulated=True),
        normstudy.read_ratings(tmp_path / "export"),
        normstudy.read_ratings(tmp_path / "export/data/table-ratings_data.csv"),
    ]
    assert [normstudy.analyze(table, model="none").simulated for table in tables] == [True] * 3


def test_export_into_its_own_directory_loses_no_table(tmp_path):
    directory = shutil.copytree(RELEASED_EXPORT, tmp_path / "export")
    normstudy.export(directory, directory)
    for name in ("ratings", "questions", "unfinished", "unknown"):
        expected = read_table(RELEASED_EXPORT, name)
        pd.testing.assert_frame_equal(read_table(directory, name)[expected.columns], expected)


def test_tables_of_a_study_with_lists_join_on_participant(study_path, tmp_path):
    words = [f"word{number}" for number in range(12)]
    questions = 'list_size = 6\n[questions.age]\ntext = "Age?"\nkind = "number"'
    changes = [(str(ITEMS).replace("'", '"'), str(words)), ("raters = 2", "tasks_per_rater = 2")]
    with Survey(edit_study(study_path, *changes, append=questions), None) as survey:
        for name, age in {"ann": "20", "bob": "60"}.items():
            client = survey.start(name)
            for _ in range(2):
                client.save({item: 8 * words.index(item) for item in client.items})
                client.finish(age=age)
                client.start_next_task()
    normstudy.export(study_path, tmp_path / "export")

    ages = read_table(tmp_path / "export", "questions").drop_duplicates("participant")
    for name, row_count in {"ratings": 24, "raters": 4}.items():
        joined = read_table(tmp_path / "export", name).merge(ages, on="participant")
        assert joined["reply"].value_counts().to_dict() == {20: row_count / 2, 60: row_count / 2}
    collected, imported = (
        normstudy.collected_ratings(study_path),
        normstudy.read_ratings(tmp_path / "export"),
    )
    pd.testing.assert_frame_equal(
        imported[["participant", "list"]], collected[["participant", "list"]]
    )


@pytest.fixture
def unknown_word_study(study_path):
    with Survey(edit_study(study_path, append="[scale]\nallow_unknown = true"), None) as survey:
        for name in ("ann", "bob"):
            survey.complete(name, {**RATINGS, "cat": None})
    return study_path


def test_item_unknown_to_all_raters_has_norms_row(unknown_word_study, cli, tmp_path):
    cli("export", unknown_word_study, "--out", tmp_path / "export")
    for source in (unknown_word_study, tmp_path / "export"):
        cli("analyze", source, "--model", "none", "--out", tmp_path / "results")
        norms = pd.read_csv(tmp_path / "results/norms.csv", index_col="item")
        assert norms["n"].to_dict() == dict.fromkeys(ITEMS, 2) | {"cat": 0}
        assert np.isnan(norms["mean"]["cat"])


def test_imported_item_unknown_to_all_raters_has_norms_row(tmp_path):
    grid = simulate_grid(6, 5).round(2)
    grid[2] = -123
    to_long_table(grid, items=ANIMALS)[["rater", "item", "rating"]].to_csv(
        tmp_path / "a.csv", index=False
    )
    ratings = normstudy.read_ratings(tmp_path / "a.csv", unknown=-123)
    norms = normstudy.analyze(ratings, study=make_animal_study(), model="none").norms
    assert norms.query("n == 0")[["category", "item"]].to_numpy().tolist() == [["animals", "cat"]]


def test_unknown_answers_can_be_replayed(unknown_word_study):
    ratings = normstudy.collected_ratings(unknown_word_study)
    assert normstudy.simulate(unknown_word_study, replay=ratings).finished == 2
    replayed = normstudy.collected_ratings(unknown_word_study, simulated=True)
    assert list(replayed.loc[replayed["rating"].isna(), "item"]) == ["cat", "cat"]


def test_pair_choice_export_includes_items_file(tmp_path):
    study = tmp_path / "study.toml"
    features = "".join(f'[features.{name}]\nlow = "a"\nhigh = "b"\n' for name in "xyz")
    category = '[categories.animals]\nfeatures = ["x", "y", "z"]\nitems_file = "items.csv"'
    study.write_text(f'title = "T"\nchoose_pairs = true\nraters = 3\n{features}{category}')
    (tmp_path / "items.csv").write_text("\n".join(["item", *ITEMS]))
    normstudy.simulate(study)
    normstudy.export(study, tmp_path / "export", simulated=True)
    assert normstudy.load_study(tmp_path / "export/materials/study.toml").pairs


def test_second_analysis_removes_only_generated_figures(tmp_path):
    ratings, directory = to_long_table(simulate_grid(6, 8), items=ANIMALS), tmp_path / "results"
    scored = normstudy.analyze(
        ratings, study=make_animal_study(), model=write_animal_vectors(tmp_path)
    )
    normstudy.write_analysis(scored, directory, figures="svg")
    (directory / "figures/my-own.svg").touch()
    normstudy.write_analysis(scored, directory)
    assert list(directory.glob("figures/scatter-*.svg"))
    normstudy.write_analysis(normstudy.analyze(ratings, model="none"), directory, figures="svg")
    assert {path.stem for path in (directory / "figures").iterdir()} == {
        "my-own",
        "sample-size",
        "distribution-01-animals-size",
        "sd-01-animals-size",
    }
