"""Connections, transactions and locks, with the differences between SQLite and Postgres."""

import contextlib
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

import tenacity
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import OperationalError

from normstudy.errors import NormstudyError
from normstudy.server.db import sqlite_wal

POOL_SIZE = 8
MAX_OVERFLOW = 18  # so that a thread which holds a lock can get a second connection
BUSY_TIMEOUT_SECONDS = 30
SCHEMA_PARAMETER = "schema"  # in a Postgres URL, where one database has several studies
_STUDY_LOCK_ID = 0x6E6F726D  # arbitrary; unlikely to collide with another program's advisory lock

_SQLITE_SETTINGS = (
    "PRAGMA synchronous = FULL",
    "PRAGMA fullfsync = ON",  # without it, macOS leaves a commit in the drive's cache
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = ON",
)
# These override the server's defaults.
_POSTGRES_SETTINGS = (
    # At stricter levels, a transaction would not see what was written while it waited for a lock.
    "SET default_transaction_isolation = 'read committed'",
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'",
    # A lock must outlast a confirmation prompt, but be released soon after its host fails.
    "SET idle_in_transaction_session_timeout = 0",
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3",
)
_SQLITE_NO_SYNC, _POSTGRES_NO_SYNC = "PRAGMA synchronous = NORMAL", "SET synchronous_commit = off"
_POSTGRES_OPTIONS = {"application_name": "normstudy", "connect_timeout": 10, "keepalives_idle": 30}
_COUNT_OTHER_CLIENTS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'normstudy'
    AND pid <> pg_backend_pid()"""


class Database:
    """A connection pool for one study's database.

    Parameters
    ----------
    url
        A Postgres database or schema, or an existing SQLite file. `open_database` also migrates it.
    pool_owner
        Another schema of the same Postgres database, whose connections this one shares.
    """

    def __init__(self, url: URL, *, pool_owner: Database | None = None) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.schema = None if self.is_sqlite else str(url.query.get(SCHEMA_PARAMETER, "")) or None
        if self.is_sqlite:
            self.sqlite_path = Path(str(url.database)).resolve()
            self._inode = self.sqlite_path.stat().st_ino
            # With mode=rw, a new connection cannot replace a moved file by an empty one.
            url = url.set(database=self.sqlite_path.as_uri(), query={"mode": "rw", "uri": "true"})
        self._settings: tuple[str, ...] = _SQLITE_SETTINGS if self.is_sqlite else _POSTGRES_SETTINGS
        self._owns_pool = pool_owner is None
        self.engine: Engine = pool_owner.engine if pool_owner else self._create_engine(url)
        if self.schema:  # unlike a search_path, this needs no round trip and keeps prepared plans
            self.engine = self.engine.execution_options(schema_translate_map={None: self.schema})
        # Advisory locks are shared by all schemas.
        self._lock_id = _STUDY_LOCK_ID + (zlib.crc32((self.schema or "").encode()) << 31)
        # SQLite's busy handler polls at long intervals, so threads queue on this lock instead.
        self._write_lock = threading.Lock() if self.is_sqlite else contextlib.nullcontext()

    def __str__(self) -> str:
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    def read(self) -> contextlib.AbstractContextManager[Connection]:
        """Return a connection in autocommit mode."""
        return self.engine.connect()

    def begin_snapshot(self) -> contextlib.AbstractContextManager[Connection]:
        """Begin a transaction whose reads all see the same snapshot."""
        return self._begin("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")

    def write(self) -> contextlib.AbstractContextManager[Connection]:
        """Begin a write transaction, which is durable when the block exits."""
        return self._begin_write("BEGIN")

    def write_statement(self) -> contextlib.AbstractContextManager[Connection]:
        """Return a connection for one write statement, which Postgres commits in one round trip."""
        return self.write() if self.is_sqlite else self.read()

    def begin_exclusive(self) -> contextlib.AbstractContextManager[Connection]:
        """Begin a write transaction, serialized with the exclusive ones of every replica."""
        return self._begin_write(f"BEGIN; SELECT pg_advisory_xact_lock({self._lock_id})")

    @contextlib.contextmanager
    def begin_migration(self) -> Iterator[Connection]:
        """Begin an exclusive transaction for schema changes.

        Raises
        ------
        NormstudyError
            If the changes violate a foreign key on SQLite. They are then rolled back.
        """
        if not self.is_sqlite:
            with self.begin_exclusive() as connection:
                if self.schema:  # Alembic and plain SQL ignore schema_translate_map
                    name = self.engine.dialect.identifier_preparer.quote_identifier(self.schema)
                    connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {name}")
                    connection.exec_driver_sql(f"SET LOCAL search_path = {name}")
                yield connection
            return
        # SQLite alters a table by copying and dropping it, which its foreign keys would forbid.
        with self._begin("PRAGMA foreign_keys = OFF") as connection:
            connection.detach()  # so that it does not return to the pool
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise NormstudyError(f"Upgrading {self} would lose rows, so it was rolled back.")

    def has_other_clients(self) -> bool:
        """Return whether another normstudy process is connected.

        Call it before this process opens a second connection, which Postgres would count too.
        """
        if self.is_sqlite:
            self.close()
            return sqlite_wal.has_open_connections(self.sqlite_path)
        with self.read() as connection:
            return bool(connection.exec_driver_sql(_COUNT_OTHER_CLIENTS).scalar())

    @contextlib.contextmanager
    def acquire_provider_lock(self, timeout: float) -> Iterator[None]:
        """Hold the cross-process lock on the recruitment provider until the block exits.

        Parameters
        ----------
        timeout
            Seconds to wait for the lock. A killed process releases it immediately.

        Raises
        ------
        NormstudyError
            If `timeout` expires.
        """
        with contextlib.ExitStack() as stack:
            try:
                if self.is_sqlite:
                    lock = sqlite3.connect(f"{self.sqlite_path}.lock", timeout=timeout)
                    stack.enter_context(contextlib.closing(lock)).execute("BEGIN EXCLUSIVE")
                else:
                    begin = f"BEGIN; SET LOCAL lock_timeout = {round(timeout * 1000)}"
                    acquire = f"SELECT pg_advisory_xact_lock({self._lock_id + 1})"
                    stack.enter_context(self._begin(f"{begin}; {acquire}"))
            except sqlite3.OperationalError, OperationalError:
                raise NormstudyError(
                    f"Timed out after {timeout:g} s waiting for the provider lock. "
                    "Retry when the other normstudy command exits."
                ) from None
            yield

    def disable_commit_sync(self) -> None:
        """Stop waiting for the disk at this pool's commits. Other processes' stay durable.

        A power failure can then lose the last commits, but cannot corrupt the database.
        """
        self.close()
        self._settings += (_SQLITE_NO_SYNC if self.is_sqlite else _POSTGRES_NO_SYNC,)

    def truncate_wal(self) -> None:
        """Checkpoint and truncate SQLite's WAL, which can still contain deleted rows."""
        with self._write_lock:
            self.checkpoint_wal("TRUNCATE")

    def checkpoint_wal(self, mode: str = "PASSIVE") -> None:
        """Copy SQLite's committed pages to the main file. The default `mode` blocks no request."""
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})")

    @contextlib.contextmanager
    def enable_wal(self) -> Iterator[None]:
        """Put a SQLite file in WAL mode, and mark it as open until the block exits."""
        if not self.is_sqlite:
            yield
            return
        self._set_wal_mode()
        marker = sqlite_wal.compute_marker(self.sqlite_path)
        # On a full disk these writes fail, but a backup to another disk must still work.
        with self.read() as connection, contextlib.suppress(OperationalError):
            if connection.exec_driver_sql("PRAGMA user_version").scalar() != marker:
                connection.exec_driver_sql(f"PRAGMA user_version = {marker}")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(FULL)")
        try:
            yield
        finally:
            self.close()
            sqlite_wal.clear_marker(self.sqlite_path)

    def close(self) -> None:
        """Close the pooled connections, unless they are shared. The pool reconnects on next use."""
        if self._owns_pool:
            self.engine.dispose()

    def _create_engine(self, url: URL) -> Engine:
        engine = create_engine(
            url.difference_update_query([SCHEMA_PARAMETER]),
            # A single statement then costs one round trip. Transactions issue BEGIN explicitly.
            isolation_level="AUTOCOMMIT",
            pool_size=POOL_SIZE,
            max_overflow=MAX_OVERFLOW,
            pool_use_lifo=True,  # a few connections then have every prepared statement
            hide_parameters=True,
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS} if self.is_sqlite else _POSTGRES_OPTIONS,
        )
        event.listen(engine, "connect", self._configure_connection)
        return engine

    def _configure_connection(self, connection: DBAPIConnection, _record: object) -> None:
        with contextlib.closing(connection.cursor()) as cursor:
            for statement in self._settings:
                cursor.execute(statement)

    # SQLite does not apply its busy timeout when two processes change the mode at once.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_message(match=r".*database is locked"),
        stop=tenacity.stop_after_delay(BUSY_TIMEOUT_SECONDS),
        wait=tenacity.wait_random(max=0.1),
        reraise=True,
    )
    def _set_wal_mode(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextlib.contextmanager
    def _begin_write(self, postgres_statement: str) -> Iterator[Connection]:
        statement = "BEGIN IMMEDIATE" if self.is_sqlite else postgres_statement
        with self._write_lock, self._begin(statement) as connection:
            yield connection
        # A commit to a deleted or replaced file succeeds, but must not be acknowledged.
        if self.is_sqlite and not self._has_original_inode():
            raise NormstudyError(
                f"The database {self} was moved, replaced or deleted while in use. "
                "Move it back, or restart normstudy."
            )

    def _has_original_inode(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return self.sqlite_path.stat().st_ino == self._inode
        return False

    @contextlib.contextmanager
    def _begin(self, statement: str) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(statement)
            yield connection
