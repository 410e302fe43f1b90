"""Copy a study's data between databases, each of which may be SQLite or Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import URL, insert, select
from sqlalchemy.exc import DBAPIError, StatementError

from normstudy.errors import NormstudyError
from normstudy.io.writer import PRIVATE_MODE, write_atomically
from normstudy.server.db import sqlite_wal
from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import upgrade_schema
from normstudy.server.db.models import Answer, Base
from normstudy.server.db.storage import build_sqlite_url, format_database_error, open_database

BATCH_SIZE = 10_000
_SELECT_COMPUTED_COLUMNS = """
    SELECT 1 FROM pragma_table_list AS t, pragma_table_xinfo(t.name) AS c
    WHERE t.type <> 'table' OR c.hidden"""


class RestoreResult(NamedTuple):
    """The outcome of `restore_backup`."""

    answer_count: int
    is_wal_missing: bool  # the source was copied while open, so it may lack its last commits


def create_backup(url: URL, path: Path) -> int:
    """Write a snapshot of a database to a new SQLite file.

    Parameters
    ----------
    url
        The database, which may be in use.
    path
        The backup. It is created only if the copy is complete, verified and synced to disk.

    Returns
    -------
    int
        The number of answers written.

    Raises
    ------
    NormstudyError
        If `path` exists, or the copy fails.
    """
    if path.exists():
        raise NormstudyError(f"The backup file {path} already exists. Specify a new file.")
    sqlite_wal.validate_no_orphan_wal(path)
    with open_database(url) as source, write_atomically(path, mode=PRIVATE_MODE) as temporary_path:
        try:
            # Not in WAL mode, where a commit succeeds even if the main file cannot grow.
            with closing(Database(build_sqlite_url(temporary_path))) as target:
                upgrade_schema(target)
                answer_count = copy_tables(source, target)
            _validate_integrity(temporary_path)
        except (DBAPIError, sqlite3.DatabaseError) as error:
            cause = format_database_error(error) if isinstance(error, DBAPIError) else error
            raise NormstudyError(
                f"Cannot back up {source} to {path}: {cause}. No backup was written."
            ) from None
        finally:
            Path(f"{temporary_path}-journal").unlink(missing_ok=True)
    return answer_count


def restore_backup(path: Path, url: URL) -> RestoreResult:
    """Verify a backup's integrity, and copy it into an empty database.

    Parameters
    ----------
    path
        A backup from this release or an earlier one. It is not modified.
    url
        The target database.

    Returns
    -------
    RestoreResult

    Raises
    ------
    NormstudyError
        If `path` is corrupt or not a backup, or the target is not empty.
    """
    is_wal_missing = has_missing_wal(path)
    with open_backup(path) as source, open_database(url, create=True) as target:
        return RestoreResult(copy_tables(source, target), is_wal_missing)


def has_missing_wal(path: Path) -> bool:
    """Return whether the SQLite file at `path` was copied while open, without its WAL."""
    try:
        sqlite_wal.restore_wal_name(path)
    except sqlite_wal.MissingWalError:
        return True
    return False


@contextmanager
def open_backup(path: Path) -> Iterator[Database]:
    """Open a verified and migrated temporary copy of a backup, which need not be trusted.

    Raises
    ------
    NormstudyError
        If `path` is corrupt or not a backup, or a value in it does not fit its column.
    """
    with TemporaryDirectory() as directory:
        copy_path = Path(directory, path.name)  # opening the backup itself could migrate it
        _copy_backup_file(path, copy_path)
        try:
            with open_database(build_sqlite_url(copy_path)) as database:
                yield database
        except NormstudyError as error:
            error.args = (str(error).replace(str(copy_path), str(path)),)
            raise
        except StatementError, TypeError, ValueError:  # their messages can quote a participant id
            raise NormstudyError(f"{path} has a value that does not fit its column.") from None


def copy_tables(source: Database, target: Database) -> int:
    """Copy every row to the empty `target` in one transaction, and return the number of answers."""
    tables, answer_count = Base.metadata.sorted_tables, 0
    with source.begin_snapshot() as reader, target.begin_exclusive() as writer:
        if any(writer.scalar(select(select(table).exists())) for table in tables):
            raise NormstudyError(f"{target} is not empty. Move it, or specify an empty --database.")
        for table in tables:
            for rows in reader.execute(select(table)).mappings().partitions(BATCH_SIZE):
                writer.execute(insert(table), [dict(row) for row in rows])
                answer_count += len(rows) if table is Answer.__table__ else 0
    return answer_count


def _copy_backup_file(path: Path, copy_path: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy_path)) as copy:
            source.backup(copy)
        _remove_stored_code(copy_path)
        with closing(sqlite_wal.connect_sqlite(copy_path)) as copy:
            copy.execute(f"SELECT 1 FROM {Answer.__tablename__}, alembic_version LIMIT 0")
        sqlite_wal.clear_marker(copy_path)
        _validate_integrity(copy_path)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            raise NormstudyError(
                f"Cannot write a temporary copy of {path} in {copy_path.parent.parent}: {error}. "
                "Free some space there, or set TMPDIR to another directory."
            ) from None
        raise NormstudyError(
            f"{path} cannot be read as a backup ({error}). Use a file from `normstudy backup`."
        ) from None


def _remove_stored_code(path: Path) -> None:
    """Delete the views, triggers and virtual tables, which reading or migrating would run."""
    with closing(sqlite_wal.connect_sqlite(path)) as connection, connection:
        connection.execute("SELECT 1 FROM sqlite_schema")  # verifies each `type` against its SQL
        connection.execute("PRAGMA writable_schema = ON")
        connection.execute(
            "DELETE FROM sqlite_schema WHERE lower(type) IN ('view', 'trigger') OR rootpage = 0"
        )
    with closing(sqlite_wal.connect_sqlite(path)) as connection:
        if connection.execute(_SELECT_COMPUTED_COLUMNS).fetchone():
            raise sqlite3.DatabaseError("it has a generated column or a virtual table")


def _validate_integrity(path: Path) -> None:
    with closing(sqlite_wal.connect_sqlite(path)) as connection:
        (result,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if result != "ok":
        raise sqlite3.DatabaseError(f"integrity check failed: {result.splitlines()[-1]}")
