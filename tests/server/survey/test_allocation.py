from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

from normstudy.server.db.models import Assignment, Quota, Rater
from normstudy.study.schema import Pair
from tests.support.studies import RATINGS, TWO_PAIRS


def test_new_participant_is_assigned_the_least_filled_pair(survey):
    survey.start("early")
    survey.restart(TWO_PAIRS)
    assert [survey.start(name).pair.feature for name in "abc"] == ["danger", "size", "danger"]


def test_real_participant_cannot_choose_a_pair(sqlite_survey):
    sqlite_survey.restart(TWO_PAIRS)
    rater = sqlite_survey.create_client("ann")
    rater.start(Pair("animals", "danger"))
    assert rater.pair.feature == "size"


def test_entry_beyond_the_quota_gets_the_study_full_page(survey):
    survey.start("ann")
    survey.start("bob")
    third = survey.create_client("cyd")
    assert not third.start()
    assert "This study is full" in third.page
    assert "return the study" in third.page
    assert len(survey.query(Rater.pseudonym)) == 2


def test_expired_slot_is_reassigned_and_a_late_finish_still_counts(survey):
    survey.complete("ann", RATINGS)
    late_rater = survey.start("bob")
    assert not survey.create_client("cyd").start()

    survey.set_assignments_overdue()
    survey.complete("cyd", RATINGS)
    assert not survey.create_client("dee").start()

    late_rater.save(RATINGS)
    late_rater.finish()
    late_rater.finish()
    assert survey.query(Assignment.state) == [("finished",)] * 3
    assert survey.query(Quota.taken) == [(3,)]


def test_concurrent_assignments_fill_quotas_exactly(survey):
    survey.restart(TWO_PAIRS, ("raters = 2", "raters = 7"))
    raters = [survey.create_client(f"rater{index}") for index in range(40)]
    with ThreadPoolExecutor(20) as pool:
        admitted = list(pool.map(lambda rater: rater.start(), raters))
    features = Counter(rater.pair.feature for rater in compress(raters, admitted))
    assert features == {"size": 7, "danger": 7}


def test_concurrent_consents_of_one_participant_take_one_slot(survey):
    tabs = [survey.create_client("ann") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda tab: tab.start(), tabs))
    assert survey.query(Quota.taken) == [(1,)]
