"""Read a database's schema revision, and upgrade it to this release's."""

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sqlalchemy import Column, MetaData, Table, Text, inspect, select
lazy from alembic import command
lazy from alembic.config import Config

from normstudy import migrations as migrations_package
from normstudy.errors import NormstudyError, format_list
from normstudy.server.db.engine import Database

_VERSION_TABLE = Table("alembic_version", MetaData(), Column("version_num", Text))
_SELECT_REVISION = select(_VERSION_TABLE)
_alembic_lock = threading.Lock()  # Alembic keeps the running migration in module globals


@dataclass(frozen=True)
class Migrations:
    """The revisions of one kind of database."""

    directory_name: str  # within migrations/
    core_tables: frozenset[str]  # other programs use Alembic too, with the same revision numbers

    @cached_property
    def revisions(self) -> list[str]:
        """Parsed from file names, so that opening a current database needs no Alembic or lock."""
        directory = Path(migrations_package.__file__).with_name(self.directory_name)
        return sorted(path.name[:4] for path in directory.glob("[0-9]*.py"))

    def build_config(self) -> Config:
        """Return the Alembic configuration."""
        config = Config()
        config.set_main_option("script_location", "normstudy.migrations:.")
        config.set_main_option("path_separator", "newline")
        config.set_main_option("version_locations", f"normstudy.migrations:{self.directory_name}")
        return config


STUDY_MIGRATIONS = Migrations(
    "versions", frozenset({"answers", "assignments", "quotas", "raters", "settings", "tasks"})
)
LAB_MIGRATIONS = Migrations("lab_versions", frozenset({"members", "studies", "study_versions"}))


def get_revision(database: Database, migrations: Migrations = STUDY_MIGRATIONS) -> str | None:
    """Return the database's revision of `migrations`, or None if it is empty. Writes nothing.

    Raises
    ------
    NormstudyError
        If the database belongs to another program or to a newer release.
    """
    with database.read() as connection:
        tables = set(inspect(connection).get_table_names(database.schema))
        revision = connection.scalar(_SELECT_REVISION) if _VERSION_TABLE.name in tables else None
    if not revision and tables <= {_VERSION_TABLE.name}:
        return None
    if not (revision and tables >= migrations.core_tables):
        raise NormstudyError(
            f"{database} is not a normstudy database: it has tables {format_list(sorted(tables))}. "
            "It was not modified. Pass the study's own database, or an empty one, to --database."
        )
    if revision not in migrations.revisions:
        raise NormstudyError(
            f"The database {database} was written by a newer normstudy (revision {revision}). "
            "Upgrade normstudy, or specify another --database."
        )
    return str(revision)


def is_schema_current(database: Database, migrations: Migrations = STUDY_MIGRATIONS) -> bool:
    """Return False if a newer release has migrated `database` since it was opened."""
    with database.read() as connection:
        return bool(connection.scalar(_SELECT_REVISION) == migrations.revisions[-1])


def upgrade_schema(
    database: Database,
    migrations: Migrations = STUDY_MIGRATIONS,
    *,
    allow_other_clients: bool = False,
) -> None:
    """Apply the pending migrations in one transaction.

    Parameters
    ----------
    database
        An empty database, or one from this release or an earlier one.
    migrations
        Those of a study's database, or of a lab's control database.
    allow_other_clients
        Whether to migrate while an older release is connected.

    Raises
    ------
    NormstudyError
        If an older release is connected and `allow_other_clients` is false.
    """
    revision = get_revision(database, migrations)
    if revision == migrations.revisions[-1]:
        return
    # Running servers would stop their background jobs, with no newer server to replace them.
    if revision and not allow_other_clients and database.has_other_clients():
        raise NormstudyError(
            f"An older normstudy is still using the database {database}. Restart "
            "`normstudy serve` with this version first, which upgrades it."
        )
    config = migrations.build_config()
    with _alembic_lock, database.begin_migration() as config.attributes["connection"]:
        command.upgrade(config, "head")
