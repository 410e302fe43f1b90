"""Prevent `serve` from restarting a study whose data are in a sibling SQLite file."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import URL, select

from normstudy.defaults import get_sqlite_path
from normstudy.errors import NormstudyError
from normstudy.server.db import settings, sqlite_wal
from normstudy.server.db.models import Rater
from normstudy.server.db.storage import EmptyDatabaseError, open_database
from normstudy.study.schema import Study

_PAIRS_IN_USE = """
    SELECT category, feature FROM tasks WHERE NOT simulated AND (
        EXISTS (SELECT 1 FROM settings WHERE name = :launch)
        OR :include_raters AND EXISTS (SELECT 1 FROM raters WHERE NOT simulated))"""


def validate_no_orphan_database(study_path: Path, study: Study, url: URL) -> None:
    """Check that serving from `url` would not abandon the study's data in another file.

    Parameters
    ----------
    study_path
        The study file, whose directory is searched.
    study
        Its contents.
    url
        The database to be served.

    Raises
    ------
    NormstudyError
        If `url` is unused and another file shares a category-feature pair with `study`. That file
        is either the study's default file and has a launch, or it has real raters or a launch but
        no study file of the same name.
    """
    current_path = Path(str(url.database)).resolve() if url.drivername == "sqlite" else None
    default_path = get_sqlite_path(study_path)
    study_paths = study_path.parent.glob("*.toml", case_sensitive=False)
    claimed_paths = set(map(get_sqlite_path, study_paths))
    for path in sorted(study_path.parent.glob(f"*{default_path.suffix}")):
        is_default = path == default_path
        if path.resolve() == current_path or (path in claimed_paths and not is_default):
            continue
        if _read_pairs_in_use(path, include_raters=not is_default).isdisjoint(study.pairs):
            continue
        if (current_path is None or current_path.exists()) and _is_in_use(url):
            return
        hint = (
            "drop --database and NORMSTUDY_DATABASE_URL, or move its data with `normstudy restore`"
            if is_default
            else f"rename it to {default_path.name}"
        )
        raise NormstudyError(
            f"{path} contains this study's raters or launch, but the study would restart in an "
            f"unused database. To continue it, {hint}. To start a separate study, move that "
            "file to another directory."
        )


def _read_pairs_in_use(path: Path, *, include_raters: bool) -> set[tuple[str, str]]:
    # Neither mode creates a WAL. Backups are not in WAL mode.
    parameters = "mode=ro" if sqlite_wal.get_wal_path(path).exists() else "immutable=1"
    with suppress(OSError, sqlite3.Error):
        if sqlite_wal.is_wal_mode(path):
            with closing(sqlite_wal.connect_sqlite(path, parameters)) as connection:
                values = {"launch": settings.LAUNCH, "include_raters": include_raters}
                return set(connection.execute(_PAIRS_IN_USE, values))
    return set()


def _is_in_use(url: URL) -> bool:
    with (
        suppress(EmptyDatabaseError),
        open_database(url, allow_other_clients=True) as database,
        database.read() as connection,
    ):
        has_raters = connection.scalar(select(select(Rater).where(~Rater.simulated).exists()))
        return has_raters or settings.read_setting(connection, settings.LAUNCH) is not None
    return False
