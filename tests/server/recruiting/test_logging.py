"""Launches, capacity changes and payments are logged without personal data or credentials."""

import logging
import os
import re
from logging.handlers import BufferingHandler

import pytest

from normstudy.server.db import settings
from normstudy.server.db.models import Setting
from tests.support.studies import ITEMS


@pytest.fixture
def records(caplog):
    handler, logger = BufferingHandler(10_000), logging.getLogger("normstudy.server.recruiting")
    caplog.set_level(logging.INFO, logger.name)
    logger.addHandler(handler)
    yield handler.buffer
    logger.removeHandler(handler)


def run_study(lab):
    """Trigger each kind of record, and return the raters."""
    lab.launch()
    raters = [lab.complete_assignment(), lab.complete_assignment(dict.fromkeys(ITEMS, 50))]
    lab.run_background_jobs()
    lab.run("pause")
    lab.fake.inject_fault("429", "/pay/|SendBonus")
    lab.pay("--bonus", "0.30", fails=True)
    lab.fake.inject_fault("lost", "/pay/|SendBonus")
    lab.pay("--bonus", "0.30")
    return raters


def test_launch_capacity_changes_and_payments_are_logged_at_info(lab, records):
    run_study(lab)

    assert {record.levelno for record in records} == {logging.INFO}
    text = "\n".join(record.getMessage() for record in records)
    for pattern in (
        r"Creating a posting on \w+ with 2 slot\(s\)",
        r"Launched posting \w+ with a reward of 1\.50 USD and at most 3 slot\(s\)",
        r"Raising the slot count of posting \w+ to 3",
        r"Pausing posting \w+",
        r"Approving 2 reward\(s\) of 1\.50 USD",
        r"Sending (1 bonus\(es\), in total 0\.30|2 bonus\(es\), in total 0\.60) USD",
        r"rejected \d bonus\(es\)",
        r"The outcome of \d bonus\(es\) is unknown",
    ):
        assert re.search(pattern, text), text


def test_records_contain_no_participant_id_payee_token_or_credential(lab, records):
    raters = run_study(lab)

    credential_names = ("PROLIFIC_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    private_values = [os.environ[name] for name in credential_names if os.environ.get(name)]
    stored = dict(lab.query(Setting.name, Setting.value))
    private_values += [stored[settings.SIGNING_KEY], stored[settings.DASHBOARD_KEY]]
    for rater in raters:
        payee, token = (
            lab.context.tokens.hash_payee(rater.recruiter_id),
            rater.path.rpartition("/")[2],
        )
        private_values += [rater.recruiter_id, rater.submission.id, rater.code, payee, token]
    text = "\n".join(f"{record.getMessage()} {vars(record)}" for record in records)
    assert "Approving" in text
    assert [value for value in private_values if value in text] == []


def test_pause_and_resume_of_link_entry_are_logged(sqlite_survey, cli, records):
    cli("pause", sqlite_survey.study_path)
    cli("pause", sqlite_survey.study_path, "--resume")
    messages = [record.getMessage() for record in records]
    assert messages == ["Paused entry by link.", "Resumed entry by link."]
