"""Keep a SQLite file together with its write-ahead log (WAL).

SQLite finds the WAL by file name, so it silently ignores the WAL of a renamed file. While a file
is open, and therefore after a crash, its `user_version` header field holds a marker derived from
its inode and its WAL's path. The last process to close the file clears the marker.
"""

import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

from normstudy.errors import NormstudyError

_MARKER_PREFIX = 0x4E  # the top byte; it distinguishes a marker from another program's version


class MissingWalError(NormstudyError):
    """The file was moved or copied while open, or after a crash, without its WAL."""


def connect_sqlite(path: Path, parameters: str = "mode=rw") -> sqlite3.Connection:
    """Connect with the URI `parameters`, without creating `path` or waiting for a lock."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?{parameters}", uri=True, timeout=0)


def get_wal_path(path: Path) -> Path:
    """Return the path at which SQLite looks for the WAL of `path`."""
    return Path(f"{path.resolve()}-wal")


def is_wal_mode(path: Path) -> bool:
    """Return whether the header of `path` specifies WAL mode.

    This process must not have `path` open, because closing any descriptor releases its locks.
    """
    with path.open("rb") as file:
        return file.read(20).endswith(b"\x02\x02")


def compute_marker(path: Path, wal_path: Path | None = None) -> int:
    """Return the marker of `path` when it is open with `wal_path`, by default its own WAL."""
    identity = b"%d %b" % (path.stat().st_ino, bytes(wal_path or get_wal_path(path)))
    return _MARKER_PREFIX << 24 | zlib.crc32(identity) & 0xFFFFFF


def clear_marker(path: Path) -> None:
    """Checkpoint `path` and clear its marker, unless it is still open or the disk is full."""
    with suppress(sqlite3.Error), closing(connect_sqlite(path)) as connection:
        _lock_exclusively(connection)
        # A checkpoint writes the header first, so the marker is cleared by a separate one.
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            connection.execute("PRAGMA user_version = 0")


def has_open_connections(path: Path) -> bool:
    """Return whether any connection is open. In WAL mode, each holds a shared file lock."""
    try:
        with closing(connect_sqlite(path)) as connection:
            _lock_exclusively(connection)
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


def restore_wal_name(path: Path) -> None:
    """If `path` was renamed after a crash, rename its WAL to match.

    Raises
    ------
    MissingWalError
        If `path` needs a WAL that is not in its directory.
    NormstudyError
        If a process still has the file open under its previous name.
    """
    marker, wal_path = _read_marker(path), get_wal_path(path)
    if marker is None or marker == compute_marker(path) or _has_content(wal_path):
        return
    if not wal_path.exists() and has_open_connections(path):
        raise NormstudyError(
            f"{path} was renamed or moved while a normstudy process had it open. "
            "Stop that process, then retry."
        )
    for candidate in wal_path.parent.glob("*-wal"):
        previous_name = candidate.name.removesuffix("-wal")
        is_orphan = not candidate.with_name(previous_name).exists()
        if is_orphan and marker == compute_marker(path, candidate):
            candidate.replace(wal_path)
            candidate.with_name(f"{previous_name}-shm").unlink(missing_ok=True)
            return
    if not wal_path.exists():
        raise MissingWalError(
            f"{path} was moved or copied without its write-ahead log, which can contain recent "
            f"answers. Move the file ending in -wal from its previous location to {wal_path}. If "
            "that file is lost, rename this one and pass it to `normstudy restore`."
        )


def validate_no_orphan_wal(path: Path) -> None:
    """Raise NormstudyError if creating `path` would destroy the WAL of a previous file."""
    wal_path = get_wal_path(path)
    if _has_content(wal_path) and not path.exists():
        raise NormstudyError(
            f"{path} does not exist, but its write-ahead log {wal_path.name} does, and can contain "
            "answers. Move the database back. If you deleted it deliberately, delete the log too."
        )


def _read_marker(path: Path) -> int | None:
    """Return the main file's marker, or None if it has none or is not a SQLite file."""
    with suppress(sqlite3.Error), closing(connect_sqlite(path, "immutable=1")) as connection:
        # Without this, SQLite rejects a file whose last checkpoint was interrupted.
        connection.execute("PRAGMA writable_schema = ON")
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version >> 24 == _MARKER_PREFIX:
            return version
    return None


def _lock_exclusively(connection: sqlite3.Connection) -> None:
    connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")


def _has_content(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return path.stat().st_size > 0
    return False
