import shutil
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import STUDY_MIGRATIONS
from normstudy.server.db.models import Base, Setting
from normstudy.server.db.storage import resolve_database_url
from normstudy.server.jobs import scheduler
from normstudy.server.lab.models import JobBase
from normstudy.server.simulation.client import SurveyClient
from tests.support.processes import find_free_port, start_server
from tests.support.studies import RATINGS
from tests.support.survey import Survey


def test_migrations_match_models_and_downgrade_to_empty(survey):
    config = STUDY_MIGRATIONS.build_config()
    assert ScriptDirectory.from_config(config).get_current_head() == STUDY_MIGRATIONS.revisions[-1]
    with survey.database.begin_migration() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection), [Base.metadata, JobBase.metadata]
            )
            == []
        )
        config.attributes["connection"] = connection
        command.downgrade(config, "base")
        assert inspect(connection).get_table_names() == ["alembic_version"]


def test_replicas_start_concurrently_on_empty_database(study_path, database):
    def is_healthy(_):
        with (
            start_server(study_path, database, "--workers", 1) as server,
            server.create_client() as http,
        ):
            return http.get("/healthz").text == "ok"

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(is_healthy, range(2)))


def test_database_from_newer_release_is_rejected(survey, cli):
    with survey.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    output = cli("check", survey.study_path, database=survey.database_url, fails=True)
    assert "written by a newer normstudy" in output


@pytest.mark.parametrize("url", ["data.db", "mysql://me:hunter2@127.0.0.1/x", "sqlite://"])
def test_invalid_database_url_error_omits_password(study_path, cli, url):
    output = cli("check", study_path, database=url, fails=True)
    assert "postgresql://user:password@host/name" in output
    assert "hunter2" not in output


def test_unreachable_database_error_masks_password(study_path, cli):
    url = f"postgres://me:hunter2@127.0.0.1:{find_free_port()}/norms"
    output = cli("check", study_path, database=url, fails=True)
    assert "Cannot use the database postgresql://me:***@127.0.0.1" in output
    assert "hunter2" not in output


def test_non_database_file_is_rejected_unchanged(study_path, cli):
    path = study_path.with_suffix(".sqlite3")
    path.write_text("my notes " * 200)
    assert "file is not a database" in cli("check", study_path, fails=True)
    assert path.read_text() == "my notes " * 200


def test_busy_port_is_rejected_and_released_by_killed_server(study_path, cli):
    with start_server(study_path) as server:
        assert "--port" in cli("serve", study_path, "--port", server.port, fails=True)
        server.process.kill()
        server.process.wait()
        server.start()


@pytest.mark.parametrize("command", ["status", "launch", "pause", "pay"])
def test_commands_reject_unserved_study_even_after_pilot(study_path, cli, command):
    assert "`normstudy serve` first" in cli(command, study_path, fails=True)
    cli("simulate", study_path)
    assert "`normstudy serve` first" in cli(command, study_path, fails=True)


def test_status_does_not_wait_for_allocation_lock(survey, cli):
    with ThreadPoolExecutor(1) as pool, survey.database.begin_exclusive():
        status = pool.submit(cli, "status", survey.study_path, database=survey.database_url)
        assert "0 of 2" in status.result(timeout=20)


def test_periodic_job_exits_after_newer_release_migrates(sqlite_survey, monkeypatch):
    def upgrade_schema():
        runs.append("done")
        with sqlite_survey.database.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        if len(runs) > 1:
            pytest.fail("The job ran again after the upgrade.")
        yield

    runs = []
    monkeypatch.setattr(scheduler, "INTERVAL_SECONDS", 0)
    scheduler.run_periodically(sqlite_survey.database, upgrade_schema, threading.Event())
    assert runs == ["done"]


def test_postgres_session_settings_override_database_defaults(study_path, postgres):
    url = postgres.create_database()
    default_and_expected = {
        "synchronous_commit": ("off", "on"),
        "default_transaction_isolation": ("repeatable read", "read committed"),
        "idle_in_transaction_session_timeout": ("1min", "0"),
        "tcp_keepalives_idle": ("7200", "30"),
    }
    with psycopg.connect(url) as admin:
        for name, (default, _) in default_and_expected.items():
            admin.execute(f"ALTER DATABASE {admin.info.dbname} SET {name} = '{default}'")
    with Survey(study_path, url) as survey, survey.database.begin_exclusive() as connection:
        for name, (_, expected) in default_and_expected.items():
            assert connection.exec_driver_sql(f"SHOW {name}").scalar() == expected


def test_sqlite_enforces_foreign_keys_after_migration(sqlite_survey):
    with sqlite_survey.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl+C", "systemd"])
def test_sqlite_file_is_self_contained_after_clean_shutdown(study_path, tmp_path, stop_signal):
    with start_server(study_path) as server, server.create_client() as http:
        rater = SurveyClient(http, "ann")
        rater.start()
        rater.save(RATINGS)
        server.process.send_signal(stop_signal)
        server.process.wait()
    for suffix in (".toml", ".sqlite3"):
        shutil.copy(study_path.with_suffix(suffix), tmp_path / f"moved{suffix}")
    with Survey(tmp_path / "moved.toml", None) as moved:
        assert dict(moved.read_answers()) == RATINGS


def list_tables(url):
    with closing(Database(url)) as database, database.read() as connection:
        return sorted(inspect(connection).get_table_names())


@pytest.mark.parametrize("uses_alembic", [False, True])
@pytest.mark.parametrize("command", ["check", "status", "simulate", "dashboard"])
def test_foreign_database_is_rejected_unchanged(study_path, database, cli, command, uses_alembic):
    script = "CREATE TABLE notes (text TEXT);"
    if uses_alembic:
        script += "CREATE TABLE alembic_version AS SELECT '0001' AS version_num;"
    path = study_path.with_name("notes.db")
    if database:
        with psycopg.connect(database) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    content = database or path.read_bytes()
    url = database or f"sqlite:///{path}"

    assert "is not a normstudy database" in cli(command, study_path, database=url, fails=True)
    tables = list_tables(resolve_database_url(study_path, url))
    assert set(tables) <= {"notes", "alembic_version"}
    assert (database or path.read_bytes()) == content


def test_read_only_commands_create_no_tables_in_empty_database(study_path, database, cli):
    study_path.with_suffix(".sqlite3").touch()
    cli("check", study_path, database=database)
    assert "no data yet" in cli("status", study_path, database=database, fails=True)
    assert list_tables(resolve_database_url(study_path, database)) == []


def test_healthz_fails_while_postgres_is_read_only(study_path, postgres):
    def set_read_only(value):
        with psycopg.connect(postgres.build_url("postgres"), autocommit=True) as admin:
            name = url.rpartition("/")[2]
            admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
        survey.database.close()

    url = postgres.create_database()
    with Survey(study_path, url) as survey:
        settings_before = survey.query(Setting.name)
        set_read_only("on")
        assert survey.create_browser().get("/healthz").status_code == 503
        set_read_only("off")
        assert survey.create_browser().get("/healthz").text == "ok"
        assert survey.query(Setting.name) == settings_before
