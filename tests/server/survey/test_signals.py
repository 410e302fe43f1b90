import html
import json
import re

import pytest

from normstudy.server.db.models import Assignment, Consent
from normstudy.workflows.collection.tables import read_collected_tables
from tests.support.studies import RATINGS

ZEROS = {"webdriver": 0, "untrusted_events": 0, "away_seconds": 0, "copy_events": 0}
COLUMNS = list(ZEROS)


def set_signals(rater, **totals):
    rater.http.headers["Normstudy-Signals"] = json.dumps(ZEROS | totals)


def get_page_signals(rater):
    rater.reload()
    return json.loads(re.search(r'id="signals">(.*?)</script>', rater.page)[1])


def read_tables(survey):
    return read_collected_tables(survey.study_path, database=survey.database_url)


def test_signals_keep_their_maximum_and_repeat_on_each_row(survey):
    rater = survey.start("ann")
    assert get_page_signals(rater) == ZEROS
    set_signals(rater, webdriver=1, away_seconds=40, copy_events=1)
    rater.save(RATINGS)
    assert get_page_signals(rater) == ZEROS | {"webdriver": 1, "away_seconds": 40, "copy_events": 1}
    set_signals(rater, untrusted_events=7, away_seconds=30, copy_events=2)
    rater.finish()
    set_signals(rater, copy_events=99)
    rater.finish()

    assert read_tables(survey)["ratings"][COLUMNS].to_numpy().tolist() == [[1, 7, 40, 2]] * 5


def test_signal_columns_are_absent_or_missing_if_never_reported(survey):
    survey.complete("ann", RATINGS)
    rater = survey.start("bob")
    set_signals(rater, copy_events=3)
    rater.save(RATINGS)
    tables = read_tables(survey)
    assert set(COLUMNS).isdisjoint(tables["ratings"])
    assert tables["unfinished"]["copy_events"].tolist() == [3] * 5

    del rater.http.headers["Normstudy-Signals"]
    rater.finish()
    assert sorted(read_tables(survey)["ratings"]["copy_events"].fillna(-1)) == [-1] * 5 + [3] * 5


def test_withdrawal_deletes_signals(survey):
    rater = survey.start("ann")
    set_signals(rater, copy_events=3)
    rater.save(RATINGS)
    assert survey.query(Assignment.copy_events) == [(3,)]
    rater.http.post(f"{rater.path}/withdraw")
    assert survey.query(Assignment.copy_events) == []


@pytest.mark.parametrize("totals", [{"webdriver": 2}, {"copy_events": -1}, {"away_seconds": 2**31}])
def test_invalid_signals_are_rejected(sqlite_survey, totals):
    rater = sqlite_survey.start("ann")
    set_signals(rater, **totals)
    response = rater.http.post(f"{rater.path}/finish", json={})
    assert response.status_code == 400
    assert next(iter(totals)) in response.text


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("", "how long you are away"),
        ('consent = "Approved text."', "how long you are away"),
        ('language = "es"\nconsent = "Texto aprobado."', "cuánto tiempo pasas fuera"),
    ],
)
def test_consent_page_and_stored_text_disclose_signals(sqlite_survey, wording, expected):
    survey = sqlite_survey
    survey.restart(append=f"[wording]\n{wording}")
    assert expected in html.unescape(survey.create_browser().get("/?id=ann").text)
    stored_text = dict(survey.query(Consent.digest, Consent.text))[survey.context.consent_digest]
    assert stored_text.startswith(survey.context.study.wording.consent)
    assert expected in stored_text


def test_page_records_signals_only_after_consent_to_them(sqlite_survey):
    sqlite_survey.restart(append='[wording]\nsignals_notice = ""')
    without_notice = sqlite_survey.start("ann")
    sqlite_survey.restart(('signals_notice = ""', ""))
    without_notice.http = sqlite_survey.create_browser()
    assert get_page_signals(without_notice) is None
    assert get_page_signals(sqlite_survey.start("bob")) == ZEROS
