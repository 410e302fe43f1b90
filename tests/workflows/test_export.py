import json
import re

import pandas as pd
import pytest

import normstudy
from normstudy.analysis.export.dataset import write_dataset
from normstudy.io.writer import write_csv
from tests.analysis.tables import simulate_grid, to_long_table
from tests.support.studies import ITEMS, RATINGS, edit_study
from tests.support.survey import Survey

IDS = ["PROLIFIC-ann", "PROLIFIC-bob", "PROLIFIC-cyd", "PROLIFIC-dee", "PROLIFIC-eve"]


@pytest.fixture
def export_directory(study_path, database, cli, tmp_path):
    with Survey(edit_study(study_path, ("raters = 2", "raters = 5")), database) as survey:
        for name, shift in zip(IDS, [0, 10, 20], strict=False):
            survey.complete(name, {item: rating // 2 + shift for item, rating in RATINGS.items()})
        survey.complete(IDS[3], dict.fromkeys(ITEMS, 50))
        survey.start(IDS[4]).save({"ant": 99})
    cli("export", study_path, "--out", tmp_path / "export", database=database)
    return tmp_path / "export"


def read_table(directory, name):
    return pd.read_csv(directory / "data" / f"table-{name}_data.csv")


def test_export_contains_ratings_norms_exclusions_and_study_file(export_directory, study_path):
    assert len(read_table(export_directory, "ratings")) == 20
    assert read_table(export_directory, "unfinished")[["item", "rating"]].to_numpy().tolist() == [
        ["ant", 99]
    ]
    norms = read_table(export_directory, "norms").set_index("item")
    assert norms["mean"].to_dict() == {item: rating // 2 + 10 for item, rating in RATINGS.items()}
    (reason,) = read_table(export_directory, "raters").query("excluded")["reason"]
    assert "same rating" in reason
    assert (export_directory / "materials" / "study.toml").read_bytes() == study_path.read_bytes()


def test_export_contains_no_recruiter_id(export_directory):
    assert read_table(export_directory, "ratings")["rater"].nunique() == 4
    for path in export_directory.rglob("*.*"):
        assert b"PROLIFIC" not in path.read_bytes()


def test_analyzing_study_export_reproduces_norms(export_directory, cli, tmp_path):
    cli("analyze", export_directory, "--out", tmp_path / "reanalyzed")
    norms = read_table(export_directory, "norms")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "reanalyzed/norms.csv")[norms.columns], norms
    )


def test_python_api_exposes_public_names_and_matches_export(study_path, tmp_path):
    assert all(getattr(normstudy, name) for name in dir(normstudy) if name[0] != "_")
    normstudy.simulate(study_path)
    exported = normstudy.export(study_path, tmp_path / "out", simulated=True)
    reanalyzed = normstudy.analyze(normstudy.collected_ratings(study_path, simulated=True))
    pd.testing.assert_frame_equal(exported.norms, reanalyzed.norms)
    assert read_table(tmp_path / "out", "norms")["simulated"].all()


WORDS = ["=1+1", "-ish", "@home", "'=x", "null", "niño", "猫", 'a "b", c']


@pytest.fixture
def external_file(tmp_path):
    """Another tool's file, with participant ids and personal data."""
    ratings = to_long_table(simulate_grid(len(WORDS), 8), items=WORDS)
    private = {"rater": "SECRET" + ratings["rater"], "ip": "SECRET", "SECRET_age": 30}
    write_csv(ratings.assign(**private), tmp_path / "SECRET.csv")
    return tmp_path / "SECRET.csv"


def read_tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.*")}


def test_export_of_external_file_omits_private_data(external_file, cli, tmp_path):
    dropped = normstudy.read_ratings(external_file)["rater"][0]
    cli("export", external_file, "--drop", f"rater={dropped}", "--out", tmp_path / "out")
    assert read_table(tmp_path / "out", "ratings")["rater"].nunique() == 7
    assert not any(b"SECRET" in content for content in read_tree(tmp_path / "out").values())


def test_export_is_independent_of_rater_ids_and_row_order(external_file, tmp_path):
    ratings = normstudy.read_ratings(external_file)[::-1]
    write_csv(ratings.assign(rater=pd.factorize(ratings["rater"])[0]), tmp_path / "other.csv")
    normstudy.export(external_file, tmp_path / "one")
    normstudy.export(tmp_path / "other.csv", tmp_path / "two")
    assert read_tree(tmp_path / "one") == read_tree(tmp_path / "two")


def test_analyzing_export_reuses_its_settings(external_file, study_path, cli, tmp_path):
    options = ["--cleaning", "none", "--seed", 5, "--simulated", "--study", study_path]
    cli("export", external_file, *options, "--out", tmp_path / "out")
    output = cli("analyze", tmp_path / "out", "--out", tmp_path / "reanalyzed")
    assert "in the study file" in output.lower()
    for name in ("norms", "raters", "pairs"):
        exported = read_table(tmp_path / "out", name).drop(columns="participant", errors="ignore")
        reanalyzed = pd.read_csv(tmp_path / "reanalyzed" / f"{name}.csv")[exported.columns]
        pd.testing.assert_frame_equal(reanalyzed, exported)
    cli("analyze", tmp_path / "out", "--cleaning", "standard", "--out", tmp_path / "reanalyzed")
    assert pd.read_csv(tmp_path / "reanalyzed" / "pairs.csv")["signal_p"].notna().all()


def test_formula_like_items_are_escaped_and_round_trip(external_file, tmp_path):
    normstudy.export(external_file, tmp_path / "out")
    assert "'=1+1" in set(read_table(tmp_path / "out", "norms")["item"])
    assert set(normstudy.read_ratings(tmp_path / "out")["item"]) == set(WORDS)


def test_reading_export_skips_missing_code_validation(tmp_path):
    ratings = to_long_table(simulate_grid()).assign(rating=[-99, 1, 2, 3, 4, 5] * 40)
    write_csv(ratings, tmp_path / "ratings.csv")
    normstudy.export(tmp_path / "ratings.csv", tmp_path / "out", scale="-99,99")
    assert normstudy.read_ratings(tmp_path / "out")["rating"].min() == -99


def test_export_conforms_to_psych_ds(external_file, tmp_path):
    normstudy.export(external_file, tmp_path / "out")
    description = json.loads((tmp_path / "out" / "dataset_description.json").read_bytes().decode())
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert all(description[key] for key in ("name", "description"))
    columns = set()
    for path in (tmp_path / "out" / "data").iterdir():
        assert re.fullmatch(r"[a-z]+-[a-zA-Z0-9]+_data\.csv", path.name)
        columns.update(path.read_text("utf-8").splitlines()[0].split(","))
    assert {variable["name"] for variable in description["variableMeasured"]} == columns
    assert {"icc1", "icc2_1", "icc2_k", "alpha"} <= columns
    assert not {"r", "predicted"} & columns


def test_column_missing_from_codebook_raises(external_file, tmp_path):
    analysis = normstudy.analyze(normstudy.read_ratings(external_file))
    extra_tables = {"extra": pd.DataFrame({"undescribed": [1]})}
    with pytest.raises(KeyError, match="undescribed"):
        write_dataset(analysis, tmp_path / "out", study_path=None, extra_tables=extra_tables)
    assert not (tmp_path / "out").exists()


def test_export_overwrites_only_an_earlier_export(external_file, study_path, tmp_path):
    normstudy.export(external_file, tmp_path / "out", study=study_path)
    normstudy.export(external_file, tmp_path / "out")
    assert not (tmp_path / "out" / "materials" / "study.toml").exists()
    (tmp_path / "dataset_description.json").write_text("{}")
    with pytest.raises(normstudy.NormstudyError, match="would be replaced"):
        normstudy.export(external_file, tmp_path)
