"""Each response type, and several features, from a request to the ratings table."""

import json

import httpx
import numpy as np
import pytest

from normstudy.errors import NormstudyError
from normstudy.server.db.models import Exclusion, Quota
from normstudy.server.management.status.summary import read_study_status
from normstudy.server.survey.withdrawal import erase_participant
from normstudy.study.tasks import build_tasks
from normstudy.workflows.collection.tables import collected_ratings, read_collected_tables
from tests.support.studies import ITEMS, RATINGS

NUMBER = '[scale]\nkind = "number"\nminimum = 0\nmaximum = 9\ndecimals = 1\nallow_unknown = true'
BEST_WORST = '[scale]\nkind = "best_worst"\nrounds = 4\nswap_ends = true'
TOGETHER = ('features = ["size"]', 'features = ["size", "danger"]\nfeatures_together = true')
WORDS = [f"word{number:02}" for number in range(30)]
MANY_ITEMS = (json.dumps(ITEMS), json.dumps(WORDS))


def read_ratings(survey):
    return collected_ratings(survey.study_path, database=survey.database_url)


def read_shown_responses(rater):
    rater.reload()
    return {row["item"]: row["rating"] for row in rater.task["rows"] if "rating" in row}


def complete_together(survey, name, **ratings_by_feature):
    rater = survey.start(name)
    for feature, ratings in ratings_by_feature.items():
        rater.save({f"{word}\n{feature}": int(r) for word, r in zip(WORDS, ratings, strict=True)})
    rater.finish()


def draw_ratings(rng, noise_sd):
    return rng.normal(np.linspace(15, 85, len(WORDS)), noise_sd).clip(0, 100)


def test_typed_numbers_are_stored_exactly(survey):
    survey.restart(append=NUMBER)
    rater, expected = survey.start("ann"), dict(zip(ITEMS, [0.1, 3, None, 9, 8.7], strict=True))
    rater.save(dict(zip(ITEMS, [4, 2.5, 0.3, None, 8.7], strict=True)))
    rater.save(expected)
    assert read_shown_responses(rater) == expected

    rater.finish()
    ratings = read_ratings(survey).set_index("item")["rating"]
    assert ratings.replace(np.nan, None).to_dict() == expected


@pytest.mark.parametrize(
    ("scale", "response"),
    [
        *((NUMBER, value) for value in (9.1, 0.25, "3,5", True, [1])),
        *((BEST_WORST, value) for value in ([1, 1], [0, 4], [-1, 0], [0], [0, True], 1, None)),
    ],
)
def test_invalid_response_is_rejected(sqlite_survey, scale, response):
    sqlite_survey.restart(append=scale)
    rater = sqlite_survey.start("ann")
    with pytest.raises(httpx.HTTPStatusError, match="400"):
        rater.save({rater.items[0]: response})
    assert read_shown_responses(rater) == {}


def test_best_worst_choices_become_scores_in_either_direction(survey):
    survey.restart(("raters = 2", "raters = 2\nattention_checks = 2"), append=BEST_WORST)
    (task,) = build_tasks(survey.context.study)
    for name, is_swapped, passes_checks in (("ann", False, True), ("bob", True, False)):
        rater, responses = survey.start(name), {}
        for key in rater.items:
            sizes = [RATINGS[item.id] for item in task.prompts[key].trial.items]
            responses[key] = [sizes.index(min(sizes)), sizes.index(max(sizes))]
            responses[key] = responses[key][:: -1 if is_swapped else 1]
        checks = {k: v if passes_checks else v[::-1] for k, v in rater.task["checks"].items()}
        rater.save(responses | checks)
        assert read_shown_responses(rater) == responses | checks
        rater.finish()

    ratings = read_ratings(survey)
    assert ratings.groupby("swapped")["failed_checks"].max().to_dict() == {False: 0, True: 2}
    assert (ratings.groupby(["rater", "tuple"]).size() == 4).all()
    means = ratings.groupby("item")["rating"].mean()
    assert (means["ant"], means["dog"], means["whale"]) == (-1, 0, 1)


def test_only_the_features_that_swap_are_reversed(sqlite_survey):
    own_scale = ('["dangerous"]', '["dangerous"]\nscale.swap_ends = true')
    sqlite_survey.restart(TOGETHER, own_scale)
    for name in ("ann", "bob"):
        rater = sqlite_survey.start(name)
        rater.save(dict.fromkeys(rater.items, 10))
        rater.finish()

    rows = read_ratings(sqlite_survey)[["feature", "swapped", "rating"]].drop_duplicates()
    expected = {("size", False, 10), ("danger", False, 10), ("danger", True, 90)}
    assert set(rows.itertuples(index=False)) == expected


def test_practice_and_retests_are_kept_apart_from_first_ratings(sqlite_survey):
    sqlite_survey.restart(("noun", 'practice = ["cat"]\nrepeats = 1\nnoun'))
    rater = sqlite_survey.start("ann")
    (retest,) = (key for key in rater.items if key.startswith("retest"))
    rater.save(RATINGS | {"practice\tcat": 1, retest: 2})
    rater.finish()

    tables = read_collected_tables(sqlite_survey.study_path)
    first, second = (
        dict(t[["item", "rating"]].values) for _, t in tables["ratings"].groupby("repetition")
    )
    assert (first, second) == (RATINGS, {retest.split()[1]: 2})
    assert tables["practice"][["item", "rating"]].values.tolist() == [["cat", 1]]


def test_exclusions_and_replacements_apply_to_each_feature(survey):
    survey.restart(TOGETHER, MANY_ITEMS, ("raters = 2", "raters = 7"))
    rng, constant = np.random.default_rng(0), [50] * len(WORDS)
    for name in "abcd":
        complete_together(survey, name, size=draw_ratings(rng, 9), danger=draw_ratings(rng, 9))
    for name in "ef":
        complete_together(survey, name, size=constant, danger=draw_ratings(rng, 9))
    complete_together(survey, "g", size=draw_ratings(rng, 9), danger=constant)
    assert len(survey.run_live_cleaning()) == 2

    progress = read_study_status(survey.context).pairs
    assert [(row.pair.feature, row.usable_count) for row in progress] == [
        ("size", 5),
        ("danger", 6),
    ]
    assert survey.query(Quota.replacements) == [(2,)]
    participants = survey.open_dashboard().get("/dashboard/participants.csv").text
    assert (participants.count("size+danger"), participants.count("danger: ")) == (7, 1)

    erase_participant(survey.context, "g")
    assert survey.query(Exclusion.feature) == [("size",), ("size",)]


@pytest.mark.parametrize(("noise_sd", "is_stopped"), [(3, True), (20, False)])
def test_study_stops_only_when_every_feature_is_reliable(sqlite_survey, noise_sd, is_stopped):
    rule = ("raters = 2", "raters = 20\nmin_raters = 5\nreliability = 0.9")
    sqlite_survey.restart(TOGETHER, MANY_ITEMS, rule)
    rng = np.random.default_rng(0)
    for name in "abcde":
        ratings = {"size": draw_ratings(rng, 3), "danger": draw_ratings(rng, noise_sd)}
        complete_together(sqlite_survey, name, **ratings)
    sqlite_survey.run_live_cleaning()

    assert sqlite_survey.create_client("next").start() != is_stopped


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("together = true", 'together = "in_turn"'), "features_together: raters had true"),
        (("together = true", "together = false"), "the features rated together have changed"),
        (("raters = 2", 'raters = 2\nlayout = "single"'), "layout: raters had list, not single"),
        (('["safe"]', '["safe"]\nscale.labels.50 = "half"'), "danger.scale.labels: raters had"),
        (("noun", "repeats = 1\nnoun"), "different tuples or repeated items"),
        (('["safe"]', '["safe"]\nquestion = "How risky?"'), 'ask "How risky'),
    ],
)
def test_edit_that_changes_the_design_is_rejected(sqlite_survey, edit, message):
    sqlite_survey.restart(TOGETHER)
    sqlite_survey.start("ann").save({"ant\nsize": 1})
    with pytest.raises(NormstudyError, match=message):
        sqlite_survey.restart(edit)
