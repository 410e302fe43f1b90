"""The rules of Winter et al. (2024), on simulated raters, against a separate pandas script."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.methods import format_methods
from normstudy.server.db.models import Exclusion, Quota
from normstudy.workflows.collection.tables import collected_ratings
from normstudy.workflows.export import export
from normstudy.workflows.sources import load_source
from tests.support.studies import ITEMS, RATINGS, STUDY
from tests.support.survey import Survey

EXAMPLE = Path(__file__).parents[3] / "examples" / "published" / "iconicity.toml"
WORDS = [f"word{number:02}" for number in range(20)]
RATER_COUNT = 12


def simulate_trials():
    rng, truth = np.random.default_rng(0), np.linspace(1, 7, len(WORDS))
    ratings = rng.normal(truth, 1.2, (RATER_COUNT, len(WORDS))).round().clip(1, 7)
    times = rng.choice([300, 499, 500, 2000], ratings.shape, p=[0.05, 0.05, 0.1, 0.8])
    ratings[0] = ratings[0, ::-1]
    ratings[1], times[1] = [4] * 16 + [7] * 4, 2000  # exactly 80%, so kept
    ratings[2], times[2] = [4] * 16 + [7] * 4, [2000] * 18 + [300] * 2  # over, without 2 trials
    ratings[3] = 5
    times[4] = 300
    index = pd.MultiIndex.from_product(
        [[f"p{number}" for number in range(RATER_COUNT)], WORDS], names=["rater", "item"]
    )
    trials = pd.DataFrame({"rating": ratings.ravel(), "milliseconds": times.ravel()}, index)
    return trials.astype(int).reset_index().eval("failed_checks = rater == 'p5'")


def run_pandas_script(trials):
    """Return each rule's counts of raters and of ratings, and the remaining trials."""
    steps = {"start": trials, "attention_checks": (kept := trials[~trials["failed_checks"]])}
    steps["fast_trials"] = kept = kept[kept["milliseconds"] >= 500]
    steps["same_answer"] = kept = kept.groupby("rater").filter(
        lambda rows: rows["rating"].value_counts(normalize=True).max() <= 0.8
    )
    wide = kept.pivot(index="item", columns="rater", values="rating")
    r = {name: wide[name].corr(wide.drop(columns=name).mean(axis=1)) for name in wide}
    steps["min_agreement"] = kept = kept[kept["rater"].map(r) >= 0.1]
    sizes = pd.DataFrame({name: [t["rater"].nunique(), len(t)] for name, t in steps.items()}).T
    return (-sizes.diff()[1:]).astype(int).reset_index().to_numpy().tolist(), kept


TRIALS = simulate_trials()
EXPECTED_COUNTS, KEPT_TRIALS = run_pandas_script(TRIALS)


def assert_matches_script(analysis):
    counts = analysis.exclusion_counts[["reason_code", "n_raters", "n_ratings"]]
    assert counts.to_numpy().tolist() == EXPECTED_COUNTS
    assert "n_unknown" not in analysis.norms  # a dropped trial is not an unknown word
    expected_means = KEPT_TRIALS.groupby("item")["rating"].mean()
    assert analysis.norms["mean"].tolist() == pytest.approx(expected_means.tolist())


@pytest.fixture
def study_path(tmp_path):
    text = re.sub(r"items = .*", f"items = {json.dumps(WORDS)}", EXAMPLE.read_text())
    path = tmp_path / "study.toml"
    path.write_text(re.sub(r"repeats = .*", "", text).replace("raters = 10", "raters = 12"))
    return path


def test_live_cleaning_analysis_and_export_match_the_script(study_path, tmp_path):
    assert [row[1] for row in EXPECTED_COUNTS] == [1, 1, 2, 1]  # every rule excludes someone
    with Survey(study_path, None) as survey:
        for name, rows in TRIALS.groupby("rater"):
            rater = survey.start(name)
            checks = rater.task["checks"]
            rater.save(dict.fromkeys(checks, 4) if rows["failed_checks"].any() else checks)
            for milliseconds, group in rows.groupby("milliseconds"):
                rater.save(dict(group[["item", "rating"]].to_numpy()), milliseconds=milliseconds)
            rater.finish()
        survey.run_live_cleaning()
        live_counts = Counter(code for (code,) in survey.query(Exclusion.reason_code))
        assert live_counts == {code: rater_count for code, rater_count, _ in EXPECTED_COUNTS}
        assert survey.query(Quota.replacements) == [(5,)]

        analysis = analyze(collected_ratings(study_path), study=study_path)
        assert_matches_script(analysis)
        export(study_path, tmp_path / "shared")
        source = load_source(tmp_path / "shared")
        assert_matches_script(analyze(source.ratings, study=source.study_path))

        survey.restart(("min_agreement = 0.1", ""))
        survey.run_live_cleaning()
        assert survey.query(Quota.replacements) == [(4,)]
    assert (
        "We excluded raters who failed any attention check (n = 1). We removed ratings that took "
        f"under 500 ms (n = {EXPECTED_COUNTS[1][2]}, which left 1 rater with none). We excluded "
        "raters who gave one answer to more than 80% of the items that they rated (n = 2); or who "
        "correlated under .10 with the mean ratings of the other remaining raters (n = 1). In all, "
        "5 of 12 raters were excluded."
    ) in format_methods(analysis)


def test_imported_file_matches_the_script_and_needs_its_times(study_path, tmp_path, cli):
    path, trials = tmp_path / "trials.csv", TRIALS.astype({"failed_checks": int})
    trials.to_csv(path, index=False)
    assert_matches_script(analyze(load_source(path, study=study_path).ratings, study=study_path))
    arguments = "analyze", path, "--study", study_path, "--out", tmp_path / "results"
    assert re.search(
        rf"\(preset none\).*\n.*max_failed_checks = 0\) +1 +20\n"
        rf".*min_trial_ms = 500\) +1 +{EXPECTED_COUNTS[1][2]}\n",
        cli(*arguments),
    )
    trials.drop(columns="milliseconds").to_csv(path, index=False)
    assert 'exclusions.min_trial_ms needs the column "milliseconds"' in cli(*arguments, fails=True)


def test_replies_and_unknown_words_are_tested_live_and_in_the_export(tmp_path):
    study_path = tmp_path / "study.toml"
    study_path.write_text(
        STUDY.replace("raters = 2", "raters = 6\nscale.allow_unknown = true")
        + '[questions.native]\ntext = "Native?"\noptions = ["yes", "no"]\n'
        + '[exclusions]\nreplies.native = "yes"\nmax_unknown = 0.2\n'
    )
    with Survey(study_path, None) as survey:
        for number, (reply, unknown_count) in enumerate(
            [("yes", 0), ("yes", 1), ("yes", 2), ("yes", 5), ("no", 0)]
        ):
            rater = survey.start(f"p{number}")
            rater.save(RATINGS | dict.fromkeys(ITEMS[:unknown_count]))
            rater.finish(native=reply)
        survey.run_live_cleaning()
        live_codes = sorted(survey.query(Exclusion.reason_code))
    assert live_codes == [("all_unknown",), ("reply",), ("unknown_words",)]
    export(study_path, tmp_path / "shared")
    source = load_source(tmp_path / "shared")
    analysis = analyze(source.ratings, study=source.study_path)
    assert sorted(analysis.raters["reason_code"]) == ["", "", "reply", "unknown_words"]
    assert "We omitted 1 rater who knew none of their items." in analysis.provenance.procedure
