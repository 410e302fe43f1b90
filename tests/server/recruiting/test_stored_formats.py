"""Golden tests: formats that are stored in databases or on a provider match release 0.1.0."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import PausedBy, read_launch, save_launch
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db import settings
from normstudy.server.db.models import Payment
from normstudy.server.recruiting.launch import frozen_keys, launcher
from normstudy.server.recruiting.launch.duplicates import create_reference
from normstudy.server.recruiting.providers.registry import create_provider
from normstudy.study.schema import load_study

RELEASE_DIRECTORY = Path(__file__).parents[1] / "releases" / "0.1.0"


@pytest.fixture(scope="module")
def released_json():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript((RELEASE_DIRECTORY / "sqlite.sql").read_text(encoding="utf-8"))
        return connection.execute("SELECT value FROM settings WHERE name = 'launch'").fetchone()[0]


def parse_launch_json(database, text):
    with database.begin_exclusive() as connection:
        settings.write_setting(connection, settings.LAUNCH, text)
        return read_launch(connection)


def serialize_launch(database, launch, **changes):
    save_launch(database, launch, **changes)
    with database.read() as connection:
        return settings.read_setting(connection, settings.LAUNCH)


def test_released_launch_record_round_trips_unchanged(sqlite_survey, released_json):
    launch = parse_launch_json(sqlite_survey.database, released_json)
    assert (launch.reward, launch.slot_cost) == (Decimal("1.50"), Decimal("2.00"))
    assert (launch.max_slots, launch.max_assignments) == (10, 48)
    assert serialize_launch(sqlite_survey.database, launch) == released_json


@pytest.mark.parametrize(
    ("paused_by", "stored_value"),
    [
        (PausedBy.RESEARCHER, "researcher"),
        (PausedBy.PROVIDER_WEBSITE, "site"),
        (PausedBy.CAPACITY_SYNC, "normstudy"),
    ],
)
def test_paused_by_keeps_released_values(sqlite_survey, released_json, paused_by, stored_value):
    database = sqlite_survey.database
    launch = parse_launch_json(database, released_json)
    text = serialize_launch(database, launch, paused_by=paused_by)
    assert json.loads(text)["paused_by"] == stored_value
    assert parse_launch_json(database, text).paused_by is paused_by


def test_launch_record_of_later_version_is_rejected(sqlite_survey, released_json):
    text = json.dumps(json.loads(released_json) | {"version": 2})
    with pytest.raises(NormstudyError, match="has version 2, not 1"):
        parse_launch_json(sqlite_survey.database, text)


def test_draft_terms_and_frozen_keys_match_release(released_json):
    study, record = load_study(RELEASE_DIRECTORY / "study.toml"), json.loads(released_json)
    provider = create_provider(study)
    assert launcher.serialize_draft_terms(study.title, provider, 6, None) == record["terms"]
    assert frozen_keys.serialize_frozen_keys(provider.recruit) == record["frozen"]


def test_posting_reference_keeps_format_and_pair_digest(monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda byte_count: "ab" * byte_count)
    reference = create_reference(load_study(RELEASE_DIRECTORY / "study.toml"))
    assert reference == "normstudy-abababababababab-18dd1a747e0b5daa"


def test_payment_keys_and_request_tokens_keep_released_format(mturk):
    mturk.launch()
    payee = mturk.context.tokens.hash_payee(mturk.complete_assignment().recruiter_id)
    mturk.pay("--bonus", "0.25")
    mturk.pay("--bonus", "0.40")

    bonus_keys = [f"bonus {payee} 0", f"bonus {payee} 25"]
    assert sorted(key for (key,) in mturk.query(Payment.key)) == [*bonus_keys, f"reward {payee} 0"]
    assert list(mturk.fake.state.tokens["SendBonus"]) == list(map(compute_digest, bonus_keys))
    assert compute_digest("bonus p 0") == "6475d70f69179b07"
