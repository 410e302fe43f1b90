import json

import pandas as pd
import pytest

from normstudy import NormstudyError, export, read_ratings
from normstudy.analysis.cleaning.thresholds import check_replies
from normstudy.study.schema import ExclusionRules
from normstudy.workflows.analyze import run_analysis
from tests.analysis.tables import simulate_grid, to_long_table


@pytest.fixture
def ratings_path(tmp_path):
    ratings = to_long_table(simulate_grid(12, 8))
    number = ratings["rater"].str[1:].astype(int)
    ratings = ratings.assign(Gender=number.mod(2).map({0: "=woman", 1: "man"}), Age=20 + number)
    ratings.to_csv(path := tmp_path / "ratings.csv", index=False)
    return path


def test_groups_and_demographics_survive_export_and_leave_no_stale_files(
    ratings_path, cli, tmp_path
):
    results, dataset, other = tmp_path / "results", tmp_path / "dataset", tmp_path / "other.csv"
    other.write_text("word,zipf\n" + "".join(f"ITEM{n:05},{n}\n" for n in range(9)))
    options = ("--by", "gender", "--participant-columns", "Age,Gender")
    output = cli("analyze", ratings_path, *options, "--compare", other, "--out", results)
    assert "8 participants in the norms" in output
    assert "Age: M = 23.5" in output
    assert '"zipf" (other.csv): r = .9' in output
    assert "Groups by gender differ in 0 of 12 item comparisons" in output
    names = ["norms_by_group.csv", "norms_wide.csv", "further/demographics.csv", "further/flow.csv"]
    expected = {name: pd.read_csv(results / name) for name in names}

    cli("export", ratings_path, *options, "--out", dataset)
    exported = pd.read_csv(dataset / "data/table-groupnorms_data.csv")
    pd.testing.assert_frame_equal(exported, expected["norms_by_group.csv"])
    codebook = json.loads((dataset / "dataset_description.json").read_text())["variableMeasured"]
    assert {"size_mean", "ceiling", "mean_low"} <= {column["name"] for column in codebook}
    run_analysis(dataset, results, by="gender")
    for name, table in expected.items():
        pd.testing.assert_frame_equal(pd.read_csv(results / name), table)
    assert not list(results.rglob("compar*"))

    run_analysis(ratings_path, results)
    assert not [*results.rglob("*group*"), *results.rglob("demographics*")]


@pytest.mark.parametrize("name", ["norms.csv", "raters.csv", "pairs.csv"])
def test_input_with_an_output_name_is_not_replaced(tmp_path, name):
    (path := tmp_path / name).write_text(text := "item,p1,p2\nant,1,2\ndog,4,5\nwhale,7,6\n")
    with pytest.raises(NormstudyError, match=f"{name} would be replaced"):
        run_analysis(path, tmp_path, model="none")
    assert path.read_text() == text


def test_results_and_second_downloads_in_a_directory_are_not_read_as_ratings(tmp_path):
    for name, dog in {"p1": 4, "p1 (1)": 4, "p1 (2)": 5, "p2": 4}.items():
        (tmp_path / f"{name}.csv").write_text(f"word,rating\nant,1\ndog,{dog}\nwhale,7\n")
    for _ in range(2):
        analysis = run_analysis(tmp_path, tmp_path, columns="rater=@file", model="none")
        assert set(analysis.raters["rater"]) == {"p1", "p1 (2)", "p2"}


def test_own_file_with_an_output_name_is_neither_removed_nor_replaced(ratings_path, tmp_path):
    text = "word,zipf\n" + "".join(f"item{n:05},{n}\n" for n in range(9))
    (own := tmp_path / "comparisons.csv").write_text(text)
    with pytest.raises(NormstudyError, match=r"comparisons\.csv would be replaced"):
        run_analysis(ratings_path, tmp_path, compare=own)
    assert not (tmp_path / "norms.csv").exists()
    run_analysis(ratings_path, tmp_path)
    assert own.read_text() == text


def write_numbered_files(directory, second_feature, second_items):
    """Write two files whose raters have the same ids, and opposite replies."""
    ratings = to_long_table(simulate_grid(12, 6)).drop(columns="category")
    is_even = ratings["rater"].str[1:].astype(int) % 2 == 0
    first = ratings.assign(native=is_even.map({True: "yes", False: "no"}))
    second = ratings.assign(native=is_even.map({True: "no", False: "yes"}), feature=second_feature)
    first.to_csv(directory / "a.csv", index=False)
    second.assign(item=second_items + second["item"]).to_csv(directory / "b.csv", index=False)
    return [directory / "a.csv", directory / "b.csv"]


def test_replies_of_a_reused_id_stay_with_their_pair_in_an_export(tmp_path):
    paths = write_numbered_files(tmp_path, "speed", "")
    expected = export(paths, tmp_path / "dataset", by="native")
    actual = run_analysis(tmp_path / "dataset", tmp_path / "results", by="native")
    pd.testing.assert_frame_equal(actual.norms_by_group, expected.norms_by_group)


def test_id_with_two_replies_in_one_pair_is_rejected(tmp_path):
    paths = write_numbered_files(tmp_path, "size", "other ")
    with pytest.raises(NormstudyError, match='"native" needs one value for each rater'):
        export(paths, tmp_path / "dataset", participant_columns="native")
    assert not (tmp_path / "dataset").exists()
    ratings = read_ratings(paths, participant_columns="native")
    with pytest.raises(NormstudyError, match=r"rater=COLUMN\+@file"):
        check_replies(ratings, ExclusionRules(replies={"native": ["yes"]}))


def test_known_counts_include_dropped_trials_and_survive_export(study_path, tmp_path):
    study_path.write_text(study_path.read_text() + "\n[exclusions]\nmin_trial_ms = 300\n")
    ratings = to_long_table(simulate_grid(12, 6)).assign(milliseconds=900)
    is_first_item = ratings["item"] == ratings["item"][0]
    ratings.loc[is_first_item & ratings["rater"].isin(["r00", "r01"]), "rating"] = -99
    ratings.loc[is_first_item & (ratings["rater"] == "r02"), "milliseconds"] = 100
    ratings.to_csv(path := tmp_path / "ratings.csv", index=False)
    dataset = tmp_path / "dataset"
    exported = export(path, dataset, study=study_path, unknown=["-99"], cleaning="none")
    for analysis in (exported, run_analysis(dataset, tmp_path / "results")):
        counts = analysis.norms[["n", "n_known", "n_unknown", "proportion_known"]][:2]
        assert counts.to_numpy().tolist() == [[3, 4, 2, 4 / 6], [6, 6, 0, 1]]
    assert "r00" not in (dataset / "data/table-unknown_data.csv").read_text()


@pytest.mark.parametrize("name", ["Email", "Subject"])
def test_column_that_identifies_raters_is_not_exported(ratings_path, tmp_path, name):
    ratings = pd.read_csv(ratings_path)
    ratings = ratings.assign(Subject=ratings["Age"] + 900, Email=ratings.pop("rater") + "@a.org")
    ratings.to_csv(ratings_path, index=False)
    options = {"columns": "rater=Subject", "participant_columns": name}
    with pytest.raises(NormstudyError, match=f'"{name}" could identify'):
        export(ratings_path, tmp_path / "dataset", **options)
    with pytest.raises(NormstudyError, match='almost each has their own "Email"'):
        run_analysis(ratings_path, tmp_path / "results", by="Email", columns="rater=Subject")
    assert list(tmp_path.iterdir()) == [ratings_path]
