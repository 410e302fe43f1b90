"""Real exports of other tools, against the results that the studies' authors published."""

import pandas as pd
import pytest

from normstudy import inspect_ratings
from normstudy.analysis.readers.questions import list_arguments
from tests.support.public_data import DATA, needs_public_data

pytestmark = needs_public_data
EXPORTS = DATA / "exports"


def read_table(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


@pytest.fixture
def analyze(cli, tmp_path):
    """Run `analyze`, and return its output, the norms indexed by item, and the pairs table."""

    def run_analysis(source, *options):
        output = cli("analyze", source, *options, "--cleaning", "none", "--out", tmp_path)
        norms = read_table(tmp_path / "norms.csv").set_index("item")
        return output, norms, read_table(tmp_path / "pairs.csv")

    return run_analysis


@pytest.mark.parametrize(
    ("directory", "hint"),
    [
        ("mturk", "--columns item=Input.code"),
        ("qualtrics_sliders", "--rating-columns '*_1'"),
        ("qualtrics_words", "--missing=-123,-99"),
    ],
)
def test_ambiguous_export_fails_with_hint(cli, tmp_path, directory, hint):
    assert hint in cli("analyze", EXPORTS / directory, "--out", tmp_path, fails=True)


def test_mturk_means_match_published(analyze):
    output, norms, pairs = analyze(
        EXPORTS / "mturk",
        *["--columns", "item=Input.code", "--extract", r"exp_(\w+_\d+)_"],
        *["--keep", "Answer.English=yes", "--keep", "Answer.country=USA"],
        *["--drop", "item=*_41,*_42"],
        *["--drop", "WorkerId=AWORKER00003,AWORKER00087"],
    )
    expected = read_table(EXPORTS / "mturk" / "published_means.csv")
    items = expected["Plausibility"] + "_" + expected["Item"].astype(str)
    assert norms["mean"].to_dict() == pytest.approx(expected.set_index(items)["m"].to_dict())
    assert (list(pairs["n_raters"]), norms["n"].sum()) == ([97], 3862)
    assert "item=*_41,*_42: 193" in output


def test_qualtrics_slider_means_match_published(analyze):
    _, norms, _ = analyze(EXPORTS / "qualtrics_sliders", "--rating-columns", "*_1")
    assert len(norms) == 12
    means = norms.loc[["Competence_1", "Intelligence_1"], "mean"]
    assert list(means) == pytest.approx([81.539823, 84.070796], abs=1e-6)


def test_qualtrics_word_means_and_reliability_match_published(analyze):
    directory = EXPORTS / "qualtrics_words"
    options = ["--missing=-99", "--unknown=-123", "--keep", "Progress=100"]
    _, norms, pairs = analyze(directory, "--names", directory / "words.csv", *options)
    expected = read_table(directory / "published_means.csv")
    means = expected.set_index(expected["Word"].str.strip())["Mean"]
    assert norms["mean"].to_dict() == pytest.approx(means.to_dict())
    (statistics,) = pairs[["n_raters", "reliability", "icc2_1", "icc2_k"]].to_numpy()
    assert statistics == pytest.approx([36, 0.97, 0.40, 0.96], abs=0.005)


@pytest.mark.parametrize("source", ["", "published_trials.csv"])
def test_jspsych_means_match_published_trials(analyze, source):
    inspection = inspect_ratings(EXPORTS / "jspsych" / source)
    assert list(inspection.ratings["rater"].value_counts()) == [372] * 4
    output, norms, _ = analyze(EXPORTS / "jspsych" / source, *list_arguments(inspection.options))
    for _, trials in read_table(EXPORTS / "jspsych" / "published_trials.csv").groupby("scale"):
        labels = trials["high_end_label"]
        ((feature, high),) = {
            (feature, label)
            for feature in norms["feature"].unique()
            for label in labels.unique()
            if f'The high end of {feature} is "{label}".' in output
        }
        pooled = trials["response"].where(labels == high, -trials["response"])
        means = pooled.groupby(trials["image_path"]).mean().to_dict()
        assert norms.loc[norms["feature"] == feature, "mean"].to_dict() == pytest.approx(means)


def test_long_sparse_means_match_published(analyze):
    dropped = "subj_id=P117,P151,P152,P209,P227,P230"
    _, norms, _ = analyze(EXPORTS / "long_sparse" / "ratings.csv", "--drop", dropped)
    expected = read_table(EXPORTS / "long_sparse" / "published_means.csv").set_index("word")
    for column in ("mean", "n"):
        assert norms.loc[expected.index, column].to_numpy() == pytest.approx(expected[column])


def test_item_means_are_read_without_reliability(analyze):
    _, norms, pairs = analyze(DATA / "norms/means.csv", "--study", DATA / "norms/study.toml")
    assert sorted(norms["mean"]) == pytest.approx(
        sorted(read_table(DATA / "norms/means.csv")["mean"])
    )
    assert len(pairs) == 31
    assert pairs["reliability"].isna().all()
