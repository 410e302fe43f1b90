"""Locate, open and migrate a study's database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from normstudy.defaults import get_sqlite_path
from normstudy.errors import NormstudyError
from normstudy.io.writer import PRIVATE_MODE
from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import STUDY_MIGRATIONS, Migrations, get_revision, upgrade_schema
from normstudy.server.db.sqlite_wal import restore_wal_name, validate_no_orphan_wal

_DRIVERS = {"sqlite": "sqlite", **dict.fromkeys(["postgres", "postgresql"], "postgresql+psycopg")}
_NO_DATA = "This study has no data yet: {}. Start `normstudy serve` first, or specify --database."


class EmptyDatabaseError(NormstudyError):
    """The database exists, but has no tables."""


def resolve_database_url(study_path: Path, database: str | None) -> URL:
    """Return the URL of a study's database.

    Parameters
    ----------
    study_path
        The study file.
    database
        The value of --database. The default is the SQLite file beside `study_path`.

    Returns
    -------
    URL
        With the SQLAlchemy driver set.

    Raises
    ------
    NormstudyError
        If `database` is not the URL of a Postgres database or a SQLite file.
    """
    if not database:
        return build_sqlite_url(get_sqlite_path(study_path))
    with suppress(ArgumentError, KeyError, ValueError):
        url = make_url(database)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
        if url.drivername != "sqlite" or url.database not in (None, "", ":memory:"):
            return url
    # The value is not quoted, since it can contain a password.
    raise NormstudyError(
        "--database must have the form postgresql://user:password@host/name or "
        "sqlite:///path/to/file. So must NORMSTUDY_DATABASE_URL."
    )


def build_sqlite_url(path: Path) -> URL:
    """Return the URL of the SQLite file at `path`."""
    return URL.create("sqlite", database=str(path.absolute()))


@contextmanager
def open_database(
    url: URL,
    *,
    create: bool = False,
    allow_other_clients: bool = False,
    migrations: Migrations = STUDY_MIGRATIONS,
    pool_owner: Database | None = None,
) -> Iterator[Database]:
    """Open a study's database, and migrate it to this release.

    Parameters
    ----------
    url
        From `resolve_database_url`.
    create
        Whether to create a missing SQLite file, and the tables of an empty database.
    allow_other_clients
        Whether to migrate while an older release is connected.
    migrations
        Those of a study's database, or of a lab's control database.
    pool_owner
        As for `Database`.

    Yields
    ------
    Database
        It is closed when the block exits.

    Raises
    ------
    EmptyDatabaseError
        If the database has no tables and `create` is false.
    NormstudyError
        If it is missing or unreachable, or belongs to another program. It is then unchanged.
    """
    if url.get_backend_name() == "sqlite":
        path = Path(str(url.database))
        validate_no_orphan_wal(path)
        if path.exists():
            restore_wal_name(path)
        elif create:
            path.touch(PRIVATE_MODE)
        else:
            raise NormstudyError(_NO_DATA.format(f"{path} does not exist"))
    with closing(Database(url, pool_owner=pool_owner)) as database:
        try:
            if get_revision(database, migrations) is None and not create:
                raise EmptyDatabaseError(_NO_DATA.format(f"{database} is empty"))
            with database.enable_wal():
                upgrade_schema(database, migrations, allow_other_clients=allow_other_clients)
                yield database
        except DBAPIError as error:
            cause = format_database_error(error)
            raise NormstudyError(f"Cannot use the database {database}: {cause}") from None


def format_database_error(error: DBAPIError) -> str:
    """Return the first line of the driver's message. Later lines can quote a participant id."""
    return str(error.orig).strip().splitlines()[0]
