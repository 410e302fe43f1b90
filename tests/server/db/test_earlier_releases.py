"""Each release's database must migrate without loss. Never edit the fixtures to pass a test."""

import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import psycopg
import pytest
from sqlalchemy import MetaData, select, update

import normstudy
from normstudy.server.db.engine import Database
from normstudy.server.db.models import Assignment, Exclusion, Rater, Withdrawal
from normstudy.server.db.storage import resolve_database_url
from normstudy.server.survey.allocation import read_allocation_state
from normstudy.study.schema import load_study
from tests.support.next_release import NextRelease
from tests.support.release_database import RELEASES
from tests.support.studies import edit_study
from tests.support.survey import Survey

JOB_TABLES = {"jobs", "file_chunks"}  # a backup omits them; a lab's fixture has rows in them


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda directory: directory.name)
def release(request):
    return request.param


@pytest.fixture
def study_path(release, tmp_path):
    return tmp_path / shutil.copy(release / "study.toml", tmp_path)


def load_fixture(release, study_path, database):
    if database:
        with psycopg.connect(database) as connection:
            connection.execute((release / "postgres.sql").read_bytes())
    else:
        with closing(sqlite3.connect(study_path.with_suffix(".sqlite3"))) as connection:
            connection.executescript((release / "sqlite.sql").read_text(encoding="utf-8"))


def load_first_release(tmp_path, database):
    release = RELEASES / "0.1.0"
    study_path = tmp_path / shutil.copy(release / "study.toml", tmp_path)
    load_fixture(release, study_path, database)
    return study_path


def read_rows(study_path, database, tables=None):
    """Read every row without migrating. `tables` limits the result to its tables and columns."""
    with (
        closing(Database(resolve_database_url(study_path, database))) as db,
        db.read() as connection,
    ):
        if tables is None:
            metadata = MetaData()
            metadata.reflect(connection)
            tables = [table for table in metadata.sorted_tables if table.name != "alembic_version"]
        return {table: set(connection.execute(select(table))) for table in tables}


def test_migration_preserves_rows_and_open_assignment(release, study_path, database, tmp_path):
    load_fixture(release, study_path, database)
    expected_rows = read_rows(study_path, database)
    assert {table.name for table, rows in expected_rows.items() if not rows} <= JOB_TABLES

    normstudy.export(study_path, tmp_path / "export", database=database)
    assert read_rows(study_path, database, expected_rows) == expected_rows
    for name in ("ratings", "unfinished", "unknown", "questions"):
        relative_path = f"export/data/table-{name}_data.csv"
        expected = pd.read_csv(release / relative_path)
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / relative_path)[expected.columns], expected
        )

    with Survey(study_path, database) as survey:
        rater = survey.create_client("")
        rater.path, *order = (release / "open_page.txt").read_text(encoding="utf-8").splitlines()
        rater.reload()
        assert rater.items == order
        # The consent text of release 0.1.0 does not cover them.
        assert ('id="signals">null<' in rater.page) == (release.name == "0.1.0")
        rater.finish()
        assert "complete?cc=" in rater.page


def test_ids_of_release_0_1_0_match_without_case_and_stay_distinct(tmp_path, database):
    study_path = load_first_release(tmp_path, database)
    with (
        closing(Database(resolve_database_url(study_path, database))) as db,
        db.write() as connection,
    ):
        query = select(Rater.pseudonym).where(~Rater.simulated).order_by(Rater.consented_at)
        pseudonyms = dict(
            zip(["Ann", "ann", "Íñigo"], connection.scalars(query).all(), strict=False)
        )
        for name, pseudonym in pseudonyms.items():
            connection.execute(
                update(Rater).filter_by(pseudonym=pseudonym).values(recruiter_id=name)
            )

    with Survey(study_path, database) as survey:
        expected = pseudonyms | {"ANN": pseudonyms["Ann"], "íñigo": pseudonyms["Íñigo"]}
        actual = {name: read_allocation_state(survey.context, name).pseudonym for name in expected}
        assert actual == expected
        # Release 0.1.0 stored only `payee` for a participant who finished and withdrew.
        with survey.database.write() as connection:
            connection.execute(
                update(Withdrawal).values(payee=survey.context.tokens.hash_payee("leaver"))
            )
        assert "Te has retirado" in survey.create_browser().get("/?id=leaver").text


def test_exclusions_of_release_0_1_0_become_rows(tmp_path, database):
    study_path = load_first_release(tmp_path, database)
    with (
        closing(Database(resolve_database_url(study_path, database))) as db,
        db.write() as connection,
    ):
        connection.execute(update(Assignment).filter_by(code="9FENMJMJ").values(exclusion="slow"))

    with Survey(study_path, database) as survey:
        assert survey.query(Exclusion.feature, Exclusion.reason) == [("valencia", "slow")]


def test_list_column_that_release_0_1_0_ignored_keeps_the_rated_lists(tmp_path):
    study_path = load_first_release(tmp_path, None)
    expected = normstudy.collected_ratings(study_path)
    items = load_study(study_path).categories["palabras"].items
    rows = [f"{item},{'AB'[index % 2]}" for index, item in enumerate(items)]
    (tmp_path / "items.csv").write_text("\n".join(["item,list", *rows]), encoding="utf-8")
    edit_study(study_path, (f"items = {list(items)}", 'items_file = "items.csv"'))

    with Survey(study_path, None):
        pd.testing.assert_frame_equal(normstudy.collected_ratings(study_path), expected)


def test_sqlite_and_postgres_fixtures_have_equal_rows(release, study_path, postgres):
    rows_by_backend = []
    for database in (None, postgres.create_database()):
        load_fixture(release, study_path, database)
        rows_by_backend.append(
            {table.name: rows for table, rows in read_rows(study_path, database).items()}
        )
    assert rows_by_backend[0] == rows_by_backend[1]


def test_released_export_reproduces_its_norms(release):
    actual = normstudy.analyze(normstudy.read_ratings(release / "export"), model="none").norms
    expected = pd.read_csv(release / "export" / "data" / "table-norms_data.csv")
    assert dict(zip(actual["item"], actual["mean"], strict=True)) == pytest.approx(
        dict(zip(expected["item"], expected["mean"], strict=True))
    )


@pytest.mark.parametrize("release", [max(RELEASES.iterdir())], ids=["latest"])
def test_sqlite_migration_that_copies_a_table_preserves_rows(release, study_path, tmp_path, cli):
    load_fixture(release, study_path, None)
    with Survey(study_path, None):
        backup, expected_rows = tmp_path / "backup.sqlite3", read_rows(study_path, None)
        cli("backup", study_path, backup)
        next_release = NextRelease(tmp_path / "next")
        assert "older normstudy is still using" in next_release.run("check", study_path).stderr

    valid_migration = next_release.migration.read_text()
    next_release.migration.write_text(valid_migration + '    op.execute("DELETE FROM raters")')
    assert "rolled back" in next_release.run("check", study_path).stderr
    next_release.migration.write_text(valid_migration)
    assert next_release.run("check", study_path).stderr == ""
    assert read_rows(study_path, None, expected_rows) == expected_rows
    assert "newer normstudy" in cli("check", study_path, fails=True)

    backup_bytes, restored_url = backup.read_bytes(), f"sqlite:///{tmp_path}/restored.sqlite3"
    assert next_release.run("restore", study_path, backup, database=restored_url).stderr == ""
    assert read_rows(study_path, restored_url, expected_rows) == expected_rows
    assert backup.read_bytes() == backup_bytes
