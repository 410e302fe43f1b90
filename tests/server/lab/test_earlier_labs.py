"""Each release's lab must migrate without loss. Never edit the fixtures to pass a test."""

import re
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import MetaData, create_engine, select

from normstudy.server.db.storage import resolve_database_url
from normstudy.server.lab.lab import CONTROL_SCHEMA, open_lab
from tests.support.lab_site import PASSWORD, LabSite
from tests.support.release_database import RELEASES

PATH = "/admin/studies/test"


def load_fixture(fixture, directory, database):
    if database:
        with psycopg.connect(database) as connection:
            connection.execute((fixture / "postgres.sql").read_bytes())
        return
    (directory / "studies").mkdir()
    for dump in (fixture / "lab.sql", *fixture.glob("studies/*.sql")):
        path = directory / dump.relative_to(fixture).with_suffix(".sqlite3")
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(dump.read_text(encoding="utf-8"))


def read_control_rows(directory, database, tables=None):
    """Read every row without migrating. `tables` limits the result to its tables and columns."""
    engine = create_engine(resolve_database_url(directory / "lab", database))
    with engine.connect() as connection:
        if tables is None:
            metadata = MetaData(schema=database and CONTROL_SCHEMA)
            metadata.reflect(connection)
            tables = [table for table in metadata.sorted_tables if table.name != "alembic_version"]
        rows = {table: sorted(connection.execute(select(table)), key=repr) for table in tables}
    engine.dispose()
    return rows


@pytest.mark.parametrize("fixture", sorted(RELEASES.glob("*/lab")), ids=lambda p: p.parent.name)
def test_migration_preserves_members_studies_and_results(fixture, tmp_path, database):
    load_fixture(fixture, tmp_path, database)
    expected_rows = read_control_rows(tmp_path, database)
    assert all(expected_rows.values())
    with open_lab(tmp_path, database):
        assert read_control_rows(tmp_path, database, expected_rows) == expected_rows

    with LabSite(tmp_path, database) as site:
        member, form = site.create_browser(), {"email": "ann@lab.test", "password": PASSWORD}
        member.submit("/admin/sign-in", form).raise_for_status()
        assert "whale" in member.get(f"{PATH}/edit").text
        site.complete_task("test", "cy")
        assert "2 participants finished" in member.get(f"{PATH}/").text
        (job,) = site.lab.jobs.list_jobs()
        output = member.get(f"{PATH}/results/{job.id}/preregistration.txt").text
        assert output.startswith("Participants will rate")
        assert re.search(r"Launch\b.*test", site.owner.get("/admin/audit").text, re.DOTALL)
