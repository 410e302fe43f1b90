"""Open a lab's databases, and create, find and delete its studies."""

import re
import secrets
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import settings
from normstudy.server.db.engine import SCHEMA_PARAMETER, Database
from normstudy.server.db.migrator import LAB_MIGRATIONS
from normstudy.server.db.models import get_utc_now
from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.server.lab import study_store
from normstudy.server.lab.jobs import JobQueue
from normstudy.server.lab.models import HostedStudy
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.lab.studies.lab_study import LabStudy

CONTROL_SCHEMA = "normstudy_lab"
MAX_NAME_LENGTH = 32
_PRIVATE_DIRECTORY_MODE = 0o700


class LabLocation(NamedTuple):
    """The arguments of `open_lab`, with which another process can open the same lab."""

    directory: Path
    database: str | None


class Lab:
    """A lab's control database and studies. `open_lab` creates one for each process.

    Parameters
    ----------
    location
        Its directory holds the SQLite files and a cache, or with Postgres only the cache.
    control
        The migrated control database. On Postgres, all studies share its connections.
    """

    def __init__(self, location: LabLocation, control: Database) -> None:
        self.location, self.directory = location, location.directory
        self.control, self.jobs = control, JobQueue(control)
        self.store = study_store.StudyStore(self.directory, control)

    def find_study(self, name: str) -> LabStudy | None:
        """Return the study that has `name` now, or None."""
        if not re.fullmatch(r"[a-z0-9-]+", name):
            return None
        with self.control.read() as connection:
            key = connection.scalar(select(HostedStudy.key).filter_by(name=name))
        return self.open_study(key, name) if key else None

    def find_context(self, key: str) -> StudyContext | None:
        """Return the current context of the study with `key`, or None if there is no such study."""
        with self.control.read() as connection:
            name = connection.scalar(select(HostedStudy.name).filter_by(key=key))
        return self.open_study(key, name).get_version().context if name else None

    def list_studies(self, *, archived: bool = False) -> list[tuple[str, str]]:
        """Return the key and the name of each study, including the archived ones if `archived`."""
        query = select(HostedStudy.key, HostedStudy.name)
        with self.control.read() as connection:
            rows = connection.execute(query if archived else query.filter_by(is_archived=False))
            return [(key, name) for key, name in rows]

    def open_study(self, key: str, name: str) -> LabStudy:
        """Return a study of `list_studies`."""
        return self.store.open_study(key, name)

    def create_study(
        self,
        title: str,
        member_id: int,
        define: Callable[[LabStudy], Definition],
        *,
        name: str | None = None,
        token: str | None = None,
    ) -> LabStudy:
        """Create a study that admits nobody until it is launched.

        Parameters
        ----------
        title
            The study's name in URLs is derived from it.
        member_id
            The study's owner.
        define
            Returns the first definition. It can store files with the study's key as their owner,
            and restore a backup into the study's empty database.
        name
            The exact name in URLs, instead of an unused one that is derived from `title`.
        token
            Hexadecimal digits that identify the request. If it is repeated after a crash, it
            creates no second study.

        Returns
        -------
        LabStudy

        Raises
        ------
        NormstudyError
            If `name` is in use, or from `define` or `LabStudy.save`. Nothing is then kept.
        """
        stem = name or _build_name_stem(title)
        key = f"{stem.replace('-', '_')}_{token or secrets.token_hex(4)}"
        if token and (listed_name := dict(self.list_studies(archived=True)).get(key)):
            return self.open_study(key, listed_name)
        if token:
            self.store.delete_data(key)
        if name and self.find_study(name):
            raise NormstudyError(f'The lab already has a study named "{name}".')
        with self.control.begin_exclusive() as connection:
            study_store.mark_creating(connection, key)
        try:
            study = self.store.open_study(key, stem, create=True)
            definition = define(study)
            with study.database.begin_exclusive() as connection:
                if settings.read_setting(connection, settings.SIGNING_KEY) is None:  # not restored
                    settings.write_setting(connection, settings.PAUSED, settings.NEVER_OPENED)
            study.save(definition, None, member_id)
            # Listed last, so that a crash leaves no study without a version.
            with self.control.begin_exclusive() as connection:
                study.name = name or _find_unused_name(connection, stem)
                row = {"key": key, "name": study.name, "owner_id": member_id, "is_archived": False}
                connection.execute(insert(HostedStudy).values(created_at=get_utc_now(), **row))
                study_store.clear_mark(connection, key)
        except BaseException:
            if key not in dict(self.list_studies(archived=True)):  # the commit may have succeeded
                self.store.delete_data(key)
            raise
        return study

    def set_archived(self, study: LabStudy, *, archived: bool) -> None:
        """Set whether `study` is archived, which stops its live cleaning and recruiting."""
        with self.control.write_statement() as connection:
            connection.execute(
                update(HostedStudy).filter_by(key=study.key), {"is_archived": archived}
            )

    def delete_study(self, study: LabStudy) -> None:
        """Permanently delete the answers, versions, files and jobs of `study`."""
        with self.control.begin_exclusive() as connection:
            connection.execute(delete(HostedStudy).filter_by(key=study.key))
            study_store.mark_deleted(connection, study.key)
        self.store.delete_data(study.key, keep_commitments=True)

    def write_url(self, url: str) -> None:
        """Store the lab's public URL, from which the surveys' links are built."""
        with self.control.begin_exclusive() as connection:
            settings.write_setting(connection, settings.LAB_URL, url.rstrip("/"))

    def read_setting(self, name: str) -> str | None:
        """Return a setting of the control database, or None if it is unset."""
        with self.control.read() as connection:
            return settings.read_setting(connection, name)


@contextmanager
def open_lab(directory: Path, database: str | None) -> Iterator[Lab]:
    """Open a lab, creating or migrating its control database.

    Parameters
    ----------
    directory
        It is created if necessary.
    database
        The URL of a Postgres database, or None for SQLite files in `directory`.

    Raises
    ------
    NormstudyError
        If the database is unreachable, or belongs to another program or a newer release.
    """
    directory = directory.absolute()
    directory.mkdir(_PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
    url = resolve_database_url(directory / "lab", database)
    if url.get_backend_name() == "sqlite":
        (directory / "studies").mkdir(exist_ok=True)
    else:
        url = url.update_query_dict({SCHEMA_PARAMETER: CONTROL_SCHEMA})
    with open_database(
        url, create=True, allow_other_clients=True, migrations=LAB_MIGRATIONS
    ) as control:
        with control.begin_exclusive() as connection:
            if settings.read_setting(connection, settings.SIGNING_KEY) is None:
                settings.write_setting(connection, settings.SIGNING_KEY, secrets.token_urlsafe())
        lab = Lab(LabLocation(directory, database), control)
        with lab.store.keep_open():
            yield lab


def _build_name_stem(title: str) -> str:
    ascii_title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return (
        "-".join(re.findall("[a-z0-9]+", ascii_title.lower()))[:MAX_NAME_LENGTH].strip("-")
        or "study"
    )


def _find_unused_name(connection: Connection, stem: str) -> str:
    names = set(connection.scalars(select(HostedStudy.name)))
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if name not in names)
