"""Each key of [exclusions], and decisions, under every preset."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from normstudy.analysis.cleaning import clean
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.readers import read_ratings
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.methods_cleaning import format_rules
from normstudy.analysis.report.page.render import render_report
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study, load_study
from normstudy.workflows.export import export
from normstudy.workflows.sources import load_source
from tests.analysis.tables import simulate_grid, to_long_table
from tests.support.studies import edit_study

PRESETS = ["standard", "grand2022", "none"]
ITEMS = [f"i{number:02}" for number in range(20)]
RATINGS = to_long_table(simulate_grid(20, 6, noise=0.3), items=ITEMS, category="c", feature="f")
RATINGS = RATINGS.assign(milliseconds=2000, failed_checks=0, n_unknown=0, age="30", native="yes")
_MEANS = RATINGS.groupby("item")["rating"].mean().sort_values()
CONTROLS = dict(zip(_MEANS.index[[0, 10, 19]], [10, 50, 90], strict=True))
STUDY = f"""
title = "t"
attention_checks = 2
scale = {{ allow_unknown = true }}
features.f = {{ low = "a", high = "b" }}
questions.age = {{ text = "Age?", kind = "number" }}
questions.native = {{ text = "Native?", options = ["yes", "no"] }}

[categories.c]
features = ["f"]
items = {ITEMS}
controls.f = {{ {", ".join(f"{item} = {value}" for item, value in CONTROLS.items())} }}

[exclusions]
"""


def build_study(rules):
    return Study.model_validate(tomllib.loads(STUDY + rules))


def edit_first_rater(**columns):
    is_first = RATINGS["rater"] == "r00"
    return RATINGS.assign(**{n: RATINGS[n].mask(is_first, value) for n, value in columns.items()})


def read_codes(ratings, rules, preset, column="reason_code"):
    (cleaned,) = clean(ratings, study=build_study(rules), method=preset).values()
    return dict(cleaned.raters.loc[cleaned.raters[column] != "", ["rater", column]].to_numpy())


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("rules", "failing", "passing", "code"),
    [
        ("replies.age.minimum = 18", {"age": "17,5"}, {"age": "18"}, "reply"),
        ("replies.age = [30, 31]", {"age": "32"}, {"age": "31.0"}, "reply"),
        ('replies.native = "yes"', {"native": "no"}, {"native": "YES"}, "reply"),
        ("max_unknown = 0.2", {"n_unknown": 6}, {"n_unknown": 5}, "unknown_words"),
        ("min_median_ms = 100", {"milliseconds": 99}, {"milliseconds": 100}, "median_time"),
        ("max_failed_checks = 1", {"failed_checks": 2}, {"failed_checks": 1}, "attention_checks"),
        ("max_trial_ms = 5000", {"milliseconds": 5001}, {"milliseconds": 5000}, "slow_trials"),
        ("max_same_answer = 0.9", {"rating": 1}, {}, "same_answer"),
        ("min_control_r = 0.5", {"rating": -RATINGS["rating"]}, {}, "control_items"),
        ("min_agreement = 0.1", {"rating": -RATINGS["rating"]}, {}, "min_agreement"),
    ],
)
def test_threshold_replaces_the_presets_rule_and_yields_to_keep(
    preset, rules, failing, passing, code
):
    assert read_codes(edit_first_rater(**passing), rules, preset) == {}
    ratings = edit_first_rater(**failing)
    assert read_codes(ratings, rules, preset) == {"r00": code}
    assert read_codes(ratings.assign(decision="kept"), rules, preset) == {}


@pytest.mark.parametrize("preset", ["standard", "grand2022"])
def test_keep_overrides_the_preset(preset):
    ratings = edit_first_rater(rating=1)
    assert read_codes(ratings, "", preset) == {"r00": "straight_lining"}
    assert read_codes(ratings.assign(decision="kept"), "", preset, "flag_code") == {"r00": "kept"}


@pytest.mark.parametrize(
    ("rules", "columns"),
    [
        ("replies.age.minimum = 18", {"age": "twenty"}),
        ('replies.native = "yes"', {"native": None}),
        ("min_trial_ms = 500", {"milliseconds": -1}),
        ("max_failed_checks = 0", {"failed_checks": np.nan}),
        ("min_agreement = 0.1", {"rating": 1}),
    ],
)
def test_rater_whom_a_threshold_cannot_test_is_flagged(rules, columns):
    flags = read_codes(edit_first_rater(**columns), rules, "none", "flag_code")
    assert flags == {"r00": "unchecked"}


def test_item_whose_trials_are_all_dropped_stays_in_the_norms():
    ratings = RATINGS.assign(milliseconds=np.where(RATINGS["item"] == "i00", 300, 2000))
    analysis = analyze(ratings, study=build_study("min_trial_ms = 500"))
    assert analysis.norms["n"].tolist() == [0] + [6] * 19
    assert "ratings that took under 500 ms (n = 6)." in format_methods(analysis)


@pytest.mark.parametrize("preset", PRESETS)
def test_excluding_every_rater_is_reported(preset):
    analysis = analyze(RATINGS, study=build_study('replies.native = "no"'), cleaning=preset)
    assert analysis.norms["n"].sum() == 0
    assert "In all, 6 of 6 raters were excluded." in render_report(analysis)


def test_replies_in_an_imported_file_apply_again_to_its_export(cli, tmp_path):
    study_path, path = tmp_path / "study.toml", tmp_path / "ratings.csv"
    study_path.write_text(f'{STUDY}replies.native = "yes"')
    edit_first_rater(native="no").drop(columns=["age", "n_unknown"]).to_csv(path, index=False)
    exported = export(path, tmp_path / "shared", study=study_path)
    source = load_source(tmp_path / "shared")
    repeated = analyze(source.ratings, study=source.study_path)
    assert repeated.raters["reason_code"].value_counts()["reply"] == 1
    pd.testing.assert_frame_equal(repeated.exclusion_counts, exported.exclusion_counts)
    output = cli("analyze", tmp_path / "shared", "--model", "none", "--out", tmp_path / "results")
    assert "ineligible reply (native)" in output
    assert "apart from the study's own rules" in output


@pytest.mark.parametrize("rules", ["max_unknown = 0.5", "min_median_ms = 9", "replies.age = 30"])
def test_threshold_without_its_column_is_an_error(rules):
    with pytest.raises(NormstudyError, match=r"exclusions\.\w+ needs the column"):
        clean(RATINGS[["rater", "item", "rating"]], study=build_study(rules))


def test_planned_rules_are_described_in_order():
    study = build_study(
        'preset = "none"\nmin_agreement = 0.125\nmax_failed_checks = 1\nreplies.native = "yes"'
    )
    assert format_rules(study).endswith(
        'We will exclude raters whose reply to "Native?" was not "yes"; who failed more than 1 '
        "attention check; or who correlated under .125 with the mean ratings of the other "
        "remaining raters."
    )


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('replies.nativ = "yes"', r"exclusions.replies.nativ.*no \[questions.nativ\].*native"),
        ('replies.native = "yse"', r'"yse" is not a possible reply'),
        ("replies.native.minimum = 1", "a range needs numbers"),
        ('replies.job = "cook"', "cannot test free text"),
        ("max_same_answer = 80", r"exclusions.max_same_answer.*80"),
        ("min_agreement = nan", "exclusions.min_agreement"),
        ("max_failed_checks = 0", "needs attention_checks"),
        ("max_unknown = 0.5", "needs a scale with allow_unknown"),
        ("min_control_r = 0.2", "3 or more controls"),
        ("min_trial_ms = 500\nmax_trial_ms = 400", "should be under max_trial_ms, 400, got 500"),
    ],
)
def test_invalid_rule_is_named(study_path, rules, message):
    questions = '[questions]\nnative = { text = "?", options = ["yes", "no"] }\njob.text = "?"'
    with pytest.raises(NormstudyError, match=message):
        load_study(edit_study(study_path, append=f"{questions}\n[exclusions]\n{rules}"))


def test_unknown_words_are_counted_in_an_imported_file(tmp_path):
    study, path = build_study("max_unknown = 0.2"), tmp_path / "ratings.csv"
    ratings = edit_first_rater(rating=RATINGS["rating"].mask(RATINGS["item"] < "i05", -99))
    ratings[["rater", "item", "rating"]].to_csv(path, index=False)
    raters = analyze(read_ratings(path, study=study, unknown=-99), study=study).raters
    assert raters["reason_code"].tolist() == ["unknown_words", *[""] * 5]


def test_best_worst_trial_is_counted_once():
    rows = [
        (rater, trial, ITEMS[trial + index], rating, 100 if trial < 2 else 900)
        for rater in "abc"
        for trial in range(5)
        for index, rating in enumerate([1, 0, 0, -1])
    ]
    ratings = pd.DataFrame(rows, columns=["rater", "tuple", "item", "rating", "milliseconds"])
    ratings["decision"] = ratings["rater"].map({"a": "excluded"})
    study = build_study("min_trial_ms = 500")
    counts = analyze(ratings, study=study, cleaning="none").exclusion_counts
    assert counts["n_ratings"].tolist() == [5, 4]
