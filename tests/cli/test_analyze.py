import pandas as pd
import pytest
from click.testing import CliRunner

from normstudy.cli import main
from normstudy.io.writer import write_csv
from tests.analysis.tables import ANIMALS, simulate_grid, to_long_table, write_animal_vectors
from tests.support.public_data import DATA, GRAND, needs_public_data

PAIR_COLUMNS = ["category", "feature"]
EXPECTED_COLUMNS = {
    "norms": "item n mean sd z_mean z_se predicted",
    "raters": "rater isc excluded reason",
    "pairs": "n_items n_raters mean_isc split_half_r split_half_ocp reliability dropped r r_low "
    "r_high r_p r_adjusted r_disattenuated ocp ocp_low ocp_high ocp_p ocp_adjusted",
}


def run_analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def list_pair_names(table):
    return list(table["category"] + "_" + table["feature"])


@pytest.fixture
def ratings_file(tmp_path):
    write_csv(to_long_table(simulate_grid()), tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"


@needs_public_data
def test_grand2022_results_match_independent_values(tmp_path):
    """The expected values were computed independently from the same public files."""
    options = ["--study", GRAND / "study.toml", "--model", GRAND / "vectors.txt"]
    result = run_analyze(GRAND / "ratings", *options, "--cleaning", "grand2022", "--out", tmp_path)
    assert result.exit_code == 0
    pairs, raters = pd.read_csv(tmp_path / "pairs.csv"), pd.read_csv(tmp_path / "raters.csv")
    kept = pairs[~pairs["dropped"]]
    assert list_pair_names(pairs[pairs["dropped"]]) == [
        *["cities_temperature", "cities_wealth", "clothing_arousal", "clothing_size"]
    ]
    assert len(raters) == 1376
    assert list_pair_names(raters[raters["excluded"]]) == [
        *["cities_danger", "clothing_gender", "clothing_wealth", "myth_gender", "myth_valence"],
        *["states_cost", "states_political"],
    ]
    assert kept["split_half_r"].median() == pytest.approx(0.945, abs=0.003)
    assert kept["split_half_ocp"].median() == pytest.approx(0.881, abs=0.003)
    assert kept["r"].median() == pytest.approx(0.445, abs=0.001)
    assert kept["ocp"].median() == pytest.approx(0.639, abs=0.001)
    assert (kept["r"] > 0.5).sum() == 25
    merged = kept.merge(pd.read_csv(GRAND / "table1.csv"), on=PAIR_COLUMNS, suffixes=("", "_paper"))
    assert merged["r"].corr(merged["r_paper"]) == pytest.approx(0.89, abs=0.005)


@needs_public_data
def test_sparse_study_matches_published_means(tmp_path):
    directory = DATA / "exports" / "long_sparse"
    ratings = pd.read_csv(directory / "ratings.csv", keep_default_na=False)
    dropped_by_authors = ["P117", "P151", "P152", "P209", "P227", "P230"]
    write_csv(ratings[~ratings["subj_id"].isin(dropped_by_authors)], tmp_path / "gender.csv")
    options = ["--columns", "rater=subj_id,item=word", "--cleaning", "none", "--out", tmp_path]
    assert run_analyze(tmp_path / "gender.csv", *options).exit_code == 0
    actual = pd.read_csv(tmp_path / "norms.csv", index_col="item", keep_default_na=False)
    published = pd.read_csv(directory / "published_means.csv", index_col=0, keep_default_na=False)
    columns = ["mean", "n"]
    assert actual.loc[published.index, columns].to_numpy() == pytest.approx(
        published[columns].to_numpy()
    )


@pytest.mark.parametrize("options", [[], ["--model", "none"]])
def test_run_without_model_writes_norms_and_suggests_the_model_option(ratings_file, options):
    output_directory = ratings_file.parent / "new" / "results"
    result = run_analyze(ratings_file, *options, "--out", output_directory)
    assert "240 ratings" in result.output
    assert "--model" in result.output
    assert (output_directory / "report.html").is_file()
    for name, columns in EXPECTED_COLUMNS.items():
        expected = [*PAIR_COLUMNS, *columns.split()]
        assert list(pd.read_csv(output_directory / f"{name}.csv"))[: len(expected)] == expected


def test_seed_determines_the_output(ratings_file, tmp_path):
    # With 14 raters, the splits are sampled instead of enumerated.
    write_csv(to_long_table(simulate_grid(n_raters=14)), ratings_file)

    def get_pairs_csv(seed):
        run_analyze(ratings_file, "--seed", seed, "--out", tmp_path / "out")
        return (tmp_path / "out" / "pairs.csv").read_bytes()

    assert get_pairs_csv(1) == get_pairs_csv(1) != get_pairs_csv(2)


def test_simulated_results_are_labelled(ratings_file, tmp_path):
    result = run_analyze(ratings_file, "--simulated", "--out", tmp_path / "out")
    assert "simulated raters" in result.output
    assert pd.read_csv(tmp_path / "out" / "norms.csv")["simulated"].all()


def test_invalid_model_prints_one_error_and_writes_nothing(ratings_file, tmp_path):
    result = run_analyze(ratings_file, "--model", "glove.txt", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert result.output.startswith("Error: There is no model at glove.txt.")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("suffix", "signature"), [("pdf", b"%PDF"), ("svg", b"<svg")])
def test_figures_are_saved_and_rerun_removes_stale_tables(tmp_path, suffix, signature):
    write_csv(to_long_table(simulate_grid(6, 8), items=ANIMALS), tmp_path / "ratings.csv")
    (tmp_path / "study.toml").write_text(
        'title = "Size"\n[features.size]\nlow = "small"\nhigh = "big"\n'
        f'[categories.animals]\nfeatures = "size"\nitems = {ANIMALS}'
    )
    output_directory, model = tmp_path / "out", ["--model", write_animal_vectors(tmp_path)]
    source = [
        tmp_path / "ratings.csv",
        "--study",
        tmp_path / "study.toml",
        "--out",
        output_directory,
    ]
    assert run_analyze(*source, *model, *model, "--figures", suffix).stderr == ""
    assert (
        (output_directory / "figures" / f"scatter-01-animals-size.{suffix}")
        .read_bytes()
        .startswith(signature)
    )
    assert (output_directory / "further" / "model_scores.csv").exists()
    run_analyze(*source)
    names = {path.stem for path in (output_directory / "further").iterdir()}
    assert names == {"sample_size", "flow", "descriptives", "disputed_items"}
