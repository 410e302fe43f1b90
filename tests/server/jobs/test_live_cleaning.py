import json
from itertools import chain

import numpy as np
import pytest

from normstudy.analysis.cleaning.quality_checks import QualityChecks
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.stopping.arrivals import ArrivalOrder, RaterPool
from normstudy.server.db.models import Assignment, Exclusion, PairStatus, Quota
from normstudy.server.management.status.states import PairState
from normstudy.server.management.status.summary import read_study_status
from normstudy.server.simulation.client import SurveyClient
from normstudy.server.survey.withdrawal import erase_participant
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.processes import start_server, wait_until
from tests.support.studies import ITEMS, RATINGS, edit_study

CONSTANT = dict.fromkeys(ITEMS, 50)
WORDS = [f"word{number:02}" for number in range(30)]
MANY_ITEMS = (json.dumps(ITEMS), json.dumps(WORDS))
RULE = ("raters = 2", "raters = 20\nmin_raters = 4\nreliability = 0.9")


def generate_noisy_ratings(noise):
    rng = np.random.default_rng(0)
    while True:
        ratings = rng.normal(np.linspace(15, 85, len(WORDS)), noise).clip(0, 100)
        yield dict(zip(WORDS, map(int, ratings), strict=True))


def generate_zero_signal_ratings(count):
    """Yield ratings in which each block of four raters gives every item a mean of 50."""
    noise = np.random.default_rng(0).uniform(-30, 30, (count // 4, 4, len(WORDS)))
    for ratings in np.vstack(50 + noise - noise.mean(axis=1, keepdims=True)):
        yield dict(zip(WORDS, map(round, ratings), strict=True))


def fill_slots(survey, raters):
    """Fill slots until the live cleaning opens no more, and return the number of raters."""
    finished_count = 0
    while finished_count < (slot_count := sum(read_slot_counts(survey))):
        for number in range(finished_count, slot_count):
            survey.complete(f"r{number}", next(raters))
        finished_count = slot_count
        survey.run_live_cleaning()
    assert not survey.create_client("surplus").start()
    return finished_count


def read_slot_counts(survey):
    return [number for (number,) in survey.query(Quota.wanted + Quota.replacements)]


def read_progress(survey):
    (progress,) = read_study_status(survey.context).pairs
    return progress


def test_excluded_raters_are_replaced_up_to_limit(survey):
    survey.restart(("raters = 2", "raters = 4\nreplacements = 2"))
    for name in "abc":
        survey.complete(name, RATINGS)
    for name in "def":
        survey.complete(name, CONSTANT)
        assert not survey.create_client("early").start()
        survey.run_live_cleaning()
    assert not survey.create_client("over the limit").start()

    survey.restart(("replacements = 2", "replacements = 3"))
    survey.run_live_cleaning()
    survey.complete("g", RATINGS)
    survey.run_live_cleaning()
    assert not survey.create_client("surplus").start()
    assert 'id="filled">4 of 4<' in survey.open_dashboard().get("/dashboard").text


def test_live_results_match_analyze_and_are_cached(survey):
    survey.restart(("raters = 2", "raters = 9"))
    rng = np.random.default_rng(0)
    for name in "abcdef":
        survey.complete(name, {i: int(r * 0.6 + rng.integers(40)) for i, r in RATINGS.items()})
    survey.complete("g", CONSTANT)
    survey.start("unfinished").save(CONSTANT)
    assert (len(survey.run_live_cleaning()), len(survey.run_live_cleaning())) == (1, 0)

    offline = analyze(collected_ratings(survey.study_path, database=survey.database_url))
    excluded = offline.raters.query("excluded")
    raters = dict(survey.query(Assignment.id, Assignment.rater))
    rows = survey.query(Exclusion.assignment_id, Exclusion.reason)
    live = {(raters[assignment_id], reason) for assignment_id, reason in rows}
    assert live == set(zip(excluded["rater"], excluded["reason"], strict=True)) != set()
    assert survey.query(PairStatus.reliability) == [
        (pytest.approx(offline.pairs["reliability"][0]),)
    ]


@pytest.mark.parametrize(("rater_count", "is_replaced"), [(4, True), (8, False)])
def test_pair_without_signal_gets_no_replacements(sqlite_survey, rater_count, is_replaced):
    sqlite_survey.restart(("raters = 2", f"raters = {rater_count + 1}"), MANY_ITEMS)
    for number, ratings in enumerate(generate_zero_signal_ratings(rater_count)):
        sqlite_survey.complete(f"r{number}", ratings)
    sqlite_survey.complete("constant", dict.fromkeys(WORDS, 50))
    sqlite_survey.run_live_cleaning()
    assert bool(sqlite_survey.create_client("late").start()) == is_replaced


def test_pair_stops_at_target_reliability_as_in_replay(survey):
    survey.restart(RULE, MANY_ITEMS)
    rater_count = fill_slots(survey, generate_noisy_ratings(20))
    assert 4 < rater_count < 20

    progress = read_progress(survey)
    assert (progress.remark, progress.more_raters) == ("stopped: reliability reached 0.9", 0)
    assert progress.filled_count == progress.target_count == rater_count
    assert "stopped: reliability reached" in survey.open_dashboard().get("/dashboard").text

    table = collected_ratings(survey.study_path, database=survey.database_url)
    matrix = RatingMatrix.from_table(table)
    start_times = dict(survey.query(Assignment.rater, Assignment.started_at))
    arrival_ranks = np.argsort(np.argsort([start_times[name] for name in matrix.raters]))
    study, lists = survey.context.study, np.zeros_like(arrival_ranks)
    pool = RaterPool(matrix, QualityChecks(), lists, *study.pairs)
    outcome = ArrivalOrder(pool, lists, arrival_ranks).run_rule(study.stopping_rule)
    assert outcome.used.all()
    assert outcome.estimate.reliability == pytest.approx(progress.reliability)


def test_slots_open_only_after_all_finish_and_persist_across_restart(survey):
    survey.restart(RULE, MANY_ITEMS)
    raters = generate_noisy_ratings(30)
    for name in "abc":
        survey.complete(name, next(raters))
    survey.run_live_cleaning()
    assert read_slot_counts(survey) == [4]
    survey.complete("d", next(raters))
    survey.run_live_cleaning()
    assert read_slot_counts(survey) == [6]
    assert read_progress(survey).more_raters > 2

    for edits, expected in [
        ([], 6),
        ([("raters = 20", "raters = 5")], 5),
        ([("0.9", "0.3")], 4),
        ([("raters = 5", "raters = 20"), ("min_raters = 4", "min_raters = 7")], 7),
        ([("reliability = 0.3", "")], 20),
        ([("min_raters = 7", "min_raters = 4\nreliability = 0.9")], 6),
    ]:
        survey.restart(*edits)
        survey.run_live_cleaning()
        assert read_slot_counts(survey) == [expected], edits


def test_pair_without_signal_stops_early(sqlite_survey):
    sqlite_survey.restart(RULE, MANY_ITEMS)
    assert fill_slots(sqlite_survey, generate_zero_signal_ratings(20)) < 12
    progress = read_progress(sqlite_survey)
    assert progress.remark.startswith("given up")
    assert progress.state is PairState.NO_AGREEMENT
    assert progress.more_raters is None


def test_pair_continues_after_initial_raters_are_all_excluded(sqlite_survey):
    sqlite_survey.restart(RULE, MANY_ITEMS)
    fill_slots(sqlite_survey, chain([dict.fromkeys(WORDS, 50)] * 4, generate_noisy_ratings(3)))
    progress = read_progress(sqlite_survey)
    assert (progress.usable_count, progress.excluded_count, progress.more_raters) == (4, 4, 0)


def test_lists_of_a_pair_get_equal_slot_counts(sqlite_survey):
    sqlite_survey.restart(RULE, MANY_ITEMS, append="list_size = 15")
    rater_count = fill_slots(sqlite_survey, generate_noisy_ratings(20))
    assert read_slot_counts(sqlite_survey) == [rater_count / 2] * 2
    assert 8 < rater_count < 40


def test_rater_with_only_unknown_answers_is_replaced_and_can_be_erased(survey):
    survey.restart(("raters = 2", "raters = 1"), append="[scale]\nallow_unknown = true")
    survey.complete("ann", dict.fromkeys(ITEMS))
    survey.run_live_cleaning()
    survey.start("bob")

    erase_participant(survey.context, "ann")
    survey.run_live_cleaning()
    assert not survey.create_client("cyd").start()


def test_running_server_opens_replacement_slot_in_background(study_path):
    with (
        start_server(edit_study(study_path, ("raters = 2", "raters = 3"))) as server,
        server.create_client() as http,
    ):
        for name, ratings in {"ann": RATINGS, "cyd": RATINGS, "dan": CONSTANT}.items():
            client = SurveyClient(http, name)
            assert client.start()
            client.save(ratings)
            if ratings is CONSTANT:
                assert not SurveyClient(http, "bob").start()
            client.finish()
        assert wait_until(SurveyClient(http, "bob").start)
