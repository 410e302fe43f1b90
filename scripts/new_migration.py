"""Generate a migration from the models: python scripts/new_migration.py "Add payments" [--lab]."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from normstudy.server.db.migrator import LAB_MIGRATIONS, STUDY_MIGRATIONS
from normstudy.server.db.models import Base
from normstudy.server.db.storage import build_sqlite_url, open_database
from normstudy.server.lab.models import JobBase, LabBase

migrations, base = (LAB_MIGRATIONS, LabBase) if "--lab" in sys.argv else (STUDY_MIGRATIONS, Base)
config = migrations.build_config()
config.attributes["metadata"] = [base.metadata, JobBase.metadata]
revision = int(migrations.revisions[-1]) + 1
with (
    tempfile.TemporaryDirectory() as directory,
    open_database(
        build_sqlite_url(Path(directory, "empty")), create=True, migrations=migrations
    ) as database,
    database.write() as config.attributes["connection"],
):
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{revision:04}")
