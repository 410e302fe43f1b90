"""A copy of the package that simulates a later release."""

import os
import shutil
import subprocess
from pathlib import Path

import normstudy
from normstudy.server.db.migrator import STUDY_MIGRATIONS
from tests.support.processes import build_command

# SQLite can make the second change only by copying a table that has foreign keys referring to it.
MIGRATION = f"""
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{STUDY_MIGRATIONS.revisions[-1]}"

def upgrade():
    with op.batch_alter_table("assignments") as table:
        table.add_column(sa.Column("device", sa.Text))
        table.alter_column("code", nullable=True)
"""


class PackageCopy:
    """A copy of the package in `directory`, which subprocesses run."""

    def __init__(self, directory):
        self.package = shutil.copytree(Path(normstudy.__file__).parent, directory / "normstudy")
        self.directory = directory

    @property
    def popen_options(self):
        return {"cwd": self.directory, "env": {**os.environ, "PYTHONPATH": str(self.directory)}}

    def run(self, *arguments, database=None):
        command = build_command(*arguments, *(["--database", database] if database else []))
        return subprocess.run(command, capture_output=True, text=True, **self.popen_options)


class NextRelease(PackageCopy):
    """The package with one extra migration and a modified style sheet."""

    def __init__(self, directory):
        super().__init__(directory)
        self.migration = self.package / "migrations" / "versions" / "9000_next.py"
        self.migration.write_text(MIGRATION)
        with (self.package / "server" / "static" / "base.css").open("a") as stylesheet:
            stylesheet.write("\n")
