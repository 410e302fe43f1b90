import numpy as np
import pandas as pd
import pytest

import normstudy
from normstudy.analysis.models import default
from normstudy.analysis.models.huggingface.checkpoint import ModelUnavailableError
from normstudy.analysis.models.predictors import presets
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)
from tests.support.public_data import GRAND, needs_public_data
from tests.support.small_models import CHAT, ENTAILMENT, SENTENCE_ENCODER
from tests.support.studies import TWO_PAIRS, edit_study

WORDS = [f"word{number}" for number in range(60)]


@pytest.fixture
def true_means(tmp_path, monkeypatch):
    """Write a study and vectors that lack its last word. Return means linear in the vectors."""
    monkeypatch.chdir(tmp_path)
    vectors = np.random.default_rng(0).normal(size=(60, 2))
    lines = [f"{word} {x} {y}\n" for word, (x, y) in zip(WORDS[:-1], vectors, strict=False)]
    write_animal_vectors(tmp_path, "".join(lines))
    (tmp_path / "study.toml").write_text(
        'title = "Size"\n[features.size]\nlow = "small"\nhigh = "big"\n'
        f'[categories.animals]\nfeatures = "size"\nitems = {WORDS}'
    )
    return pd.Series(50 + vectors @ [8, -8], WORDS)


def run_project(cli, *options, fails=False):
    arguments = ["study.toml", "--model", "vectors.txt", "--out", "out.csv", *options]
    return cli("project", *arguments, fails=fails)


def write_ratings(means, **names):
    grid = means.to_numpy()[:, None] + np.random.default_rng(1).normal(0, 5, (len(means), 12))
    to_long_table(grid, items=list(means.index), **names).to_csv("ratings.csv", index=False)


def test_output_without_fit_has_projection_and_method(cli, true_means):
    output = run_project(cli)
    table = pd.read_csv("out.csv")
    assert list(table) == ["category", "feature", "item", "predicted", "method"]
    vector = np.random.default_rng(0).normal(size=2)
    assert table["predicted"][0] == pytest.approx(vector @ [2, 1], abs=1e-5)
    assert set(table["method"]) == {"semantic projection on vectors.txt"}
    assert list(table["item"][table["predicted"].isna()]) == ["word59"]
    assert "not predicted or scored: word59" in output


@pytest.mark.parametrize("means_only", [False, True])
def test_fit_predicts_unrated_items_in_scale_units(cli, true_means, means_only):
    write_ratings(true_means[:40])
    if means_only:
        means = pd.read_csv("ratings.csv").groupby("item")["rating"].mean()
        means.rename("mean").to_csv("ratings.csv")
    output = run_project(cli, "--fit", "ratings.csv")
    table = pd.read_csv("out.csv").set_index("item")
    unrated = table[40:59]
    assert np.abs(unrated["predicted"] - true_means[40:59]).mean() < 1.5
    assert true_means[40:59].between(unrated["low"], unrated["high"]).all()
    assert list(table["observed"].notna()) == [True] * 40 + [False] * 20
    assert table.loc["word59", "predicted":"rate_next"].isna().all()
    accuracy = pd.read_csv("out_accuracy.csv").iloc[0]
    assert accuracy["r"] == pytest.approx(table["predicted"].corr(table["observed"]), abs=0.02)
    assert accuracy["r"] > 0.95 > 0.6 > accuracy["r_without_ratings"]
    assert f"Rate next: {table['rate_next'].idxmin()}," in output


def test_fit_trains_on_unlisted_items_and_clips_to_scale(true_means):
    write_ratings(true_means[:40])
    ratings = pd.read_csv("ratings.csv")
    study = make_animal_study([*WORDS[40:59], "far"])
    with open("vectors.txt", "a") as vectors:  # noqa: PTH123
        vectors.write("far 20 -20\n")
    table = normstudy.project(study, model="vectors.txt", fit=ratings).predictions
    assert list(table["item"]) == [*WORDS[40:59], "far"]
    assert list(table["predicted"]) == pytest.approx([*true_means[40:59], 100], abs=4)


@pytest.mark.parametrize(
    ("rated_count", "names", "message"),
    [
        (5, {}, "needs nonconstant ratings of 6 items"),
        (40, {"category": "pets"}, "The ratings are of pets/size, but the study has animals/size"),
    ],
)
def test_insufficient_or_mismatched_ratings_are_rejected(
    cli, true_means, rated_count, names, message
):
    write_ratings(true_means[:rated_count], **names)
    assert message in run_project(cli, "--fit", "ratings.csv", fails=True)


def test_pair_with_low_agreement_is_not_fitted(cli, true_means):
    write_ratings(true_means[:40] * 0 + 50)
    assert "raters do not agree" in run_project(cli, "--fit", "ratings.csv", fails=True)


@pytest.mark.parametrize("name", ["ratings.csv", "study.toml", "vectors.txt"])
def test_out_never_overwrites_input_files(cli, true_means, tmp_path, name):
    write_ratings(true_means[:40])
    before = (tmp_path / name).read_bytes()
    assert "would overwrite" in run_project(cli, "--out", name, fails=True)
    assert (tmp_path / name).read_bytes() == before


def test_prediction_files_are_not_imported_as_ratings(cli, true_means, tmp_path):
    write_ratings(true_means[:40])
    run_project(cli, "--fit", ".")
    first = (tmp_path / "out.csv").read_bytes()
    run_project(cli, "--fit", ".")
    assert (tmp_path / "out.csv").read_bytes() == first
    assert "holds a model's predictions" in run_project(cli, "--fit", "out.csv", fails=True)
    run_project(cli)
    assert not (tmp_path / "out_accuracy.csv").exists()


def test_notes_report_unlisted_items_and_reversed_scale(cli, true_means):
    write_ratings(100 - true_means[:40].rename({"word0": "unlisted"}))
    output = run_project(cli, "--fit", "ratings.csv")
    assert "correct any misspelt ones: unlisted." in output
    assert "correlate negatively with the model's predictions (animals/size)" in output


def test_likert_ratings_match_item_texts_and_bound_predictions(true_means):
    grid = np.clip(
        (true_means[:40].to_numpy()[:, None] - 50) / 4 + np.linspace(3.5, 4.5, 6), 1, 7
    ).round()
    ratings = to_long_table(grid, items=WORDS[:40])
    study = make_animal_study([{"id": f"id{n}", "text": word} for n, word in enumerate(WORDS)])
    table = normstudy.project(study, model="vectors.txt", fit=ratings).predictions
    assert table["observed"].count() == 40
    assert (table["low"].min(), table["high"].max()) == (1, 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "vectors.txt:framed"], "cannot embed sentences"),
        (["--model", "vectors.txt:corpus=vectors.txt"], "cannot embed sentences"),
        (["--model", "vectors.txt:layer=2"], "have no layers"),
        (["--scale", "1,7"], "--scale is for ratings"),
        (["--out", "out.xlsx"], "Use --out out.csv"),
    ],
)
def test_inapplicable_options_are_rejected(cli, true_means, options, message):
    assert message in run_project(cli, *options, fails=True)


def test_model_receives_item_text_instead_of_id(tmp_path):
    study = make_animal_study([{"id": "w1", "text": "whale (the mammal)"}, "ant", "cat"])
    table = normstudy.project(study, model=write_animal_vectors(tmp_path)).predictions
    assert dict(zip(table["item"], table["predicted"], strict=True))["w1"] == 20


@needs_public_data
def test_pair_without_ratings_has_missing_predictions(cli, tmp_path):
    ratings_path, out = GRAND / "ratings" / "animals_size.csv", tmp_path / "out.csv"
    options = ["--model", GRAND / "vectors.txt", "--fit", ratings_path, "--out", out]
    assert "Not predicted" in cli("project", GRAND / "study.toml", *options)
    table = pd.read_csv(out).dropna(subset="predicted")
    assert set(table["category"] + table["feature"]) == {"animalssize"}
    assert table["predicted"].corr(table["observed"]) > 0.6


@pytest.fixture
def small_presets(monkeypatch):
    monkeypatch.delenv("NORMSTUDY_MODEL")
    models = {"_ENCODER": SENTENCE_ENCODER, "_ENTAILMENT_MODEL": ENTAILMENT, "_CHAT_MODEL": CHAT}
    for name, model in {**models, "_SMALL_CHAT_MODEL": CHAT}.items():
        monkeypatch.setattr(presets, name, model)


@pytest.mark.usefixtures("small_presets")
@pytest.mark.parametrize(("name", "options"), [("fast", []), ("accurate", ["--model", "accurate"])])
def test_presets_rank_animals_by_size_and_danger(cli, study_path, name, options):
    items = ('"ant", "cat", "dog", "horse", "whale"', '"mouse", "cobra", "elephant"')
    out = edit_study(study_path, TWO_PAIRS, items).with_suffix(".csv")
    assert f"the {name} blend of" in cli("project", study_path, "--out", out, *options)
    table = pd.read_csv(out).pivot(index="item", columns="feature", values="predicted")
    assert table["size"]["elephant"] > table["size"]["mouse"]
    assert table["danger"]["cobra"] > table["danger"]["mouse"]


@pytest.mark.usefixtures("small_presets")
def test_default_model_is_skipped_for_simulated_raters():
    ratings = to_long_table(simulate_grid(6), items=ANIMALS)
    analysis = normstudy.analyze(ratings, study=make_animal_study())
    assert analysis.model_name.startswith("the fast blend of")
    assert analysis.pairs["n_scored"][0] == 6
    assert CHAT in dict(analysis.provenance.files)
    assert normstudy.analyze(ratings, study=make_animal_study(), simulated=True).model_name is None


def test_norms_are_computed_when_default_model_is_unavailable(monkeypatch):
    def raise_unavailable(*_):
        raise ModelUnavailableError("No connection.")

    monkeypatch.delenv("NORMSTUDY_MODEL")
    monkeypatch.setattr(default, "load_models", raise_unavailable)
    analysis = normstudy.analyze(
        to_long_table(simulate_grid(6), items=ANIMALS), study=make_animal_study()
    )
    assert analysis.norms["mean"].count() == 6
    assert analysis.notes == ("The default model was not scored. No connection.",)


def test_non_english_study_defaults_to_multilingual_model(monkeypatch, study_path):
    monkeypatch.delenv("NORMSTUDY_MODEL")
    study = normstudy.load_study(edit_study(study_path, append='[wording]\nlanguage = "es-MX"'))
    assert "multilingual" in default.get_default_model(study)
