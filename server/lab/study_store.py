"""Open, close and delete the databases and caches of a lab's studies."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import URL, Connection, delete, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.schema import DropSchema

from normstudy.errors import NormstudyError
from normstudy.server.db import settings
from normstudy.server.db.engine import SCHEMA_PARAMETER, Database
from normstudy.server.db.models import Setting, get_utc_now
from normstudy.server.db.storage import build_sqlite_url, open_database
from normstudy.server.lab.files import delete_files
from normstudy.server.lab.jobs import delete_scope
from normstudy.server.lab.models import Commitment, HostedStudy, StudyVersion
from normstudy.server.lab.studies.lab_study import LabStudy
from normstudy.server.threads import run_threads

CLEANUP_INTERVAL_SECONDS = 30
MAX_CREATION_TIME = timedelta(hours=2)  # longer than a job's timeout
# The prefix of a setting for each study that has data but is not listed, while it is being created
# or deleted. The value is the time after which those data are the leftovers of a crash.
_UNLISTED = "unlisted "
_DELETED = datetime.min

logger = logging.getLogger(__name__)


class StudyStore:
    """The studies that this process has open. `directory` and `control` are those of its `Lab`."""

    def __init__(self, directory: Path, control: Database) -> None:
        self._directory, self._control = directory, control
        self._studies: dict[str, tuple[LabStudy, ExitStack]] = {}  # by key
        self._lock = threading.Lock()

    def open_study(self, key: str, name: str, *, create: bool = False) -> LabStudy:
        """Return a study, whose database is opened and migrated on the first call."""
        with self._lock:
            if key not in self._studies:
                stack, url = ExitStack(), self._build_url(key)
                pool_owner = None if self._control.is_sqlite else self._control
                database = stack.enter_context(
                    open_database(
                        url, create=create, allow_other_clients=True, pool_owner=pool_owner
                    )
                )
                cache_directory = self._directory / "cache" / key
                study = LabStudy(self._control, key, name, database, cache_directory)
                self._studies[key] = study, stack
            return self._studies[key][0]

    def delete_data(self, key: str, *, keep_commitments: bool = False) -> None:
        """Delete what is stored for a study that is not listed. It can be repeated."""
        self._close_study(key)
        for path in (self._directory / "studies").glob(f"{key}.sqlite3*"):
            path.unlink(missing_ok=True)
        with self._control.begin_exclusive() as connection:
            connection.execute(delete(StudyVersion).filter_by(study_key=key))
            if not keep_commitments:  # a study that was never listed has spent nothing
                connection.execute(delete(Commitment).filter_by(study_key=key))
            delete_files(connection, key)
            delete_scope(connection, key)
            if schema := self._build_url(key).query.get(SCHEMA_PARAMETER):
                connection.execute(DropSchema(str(schema), cascade=True, if_exists=True))
            clear_mark(connection, key)
        self._control.truncate_wal()

    def clean_up(self) -> None:
        """Close the studies that another process deleted, and delete the leftovers of crashes."""
        with self._lock:
            open_keys = set(self._studies)
        # In this order, since a study that is being created is first unlisted and then listed.
        with self._control.read() as connection:
            query = select(Setting.name, Setting.value).where(Setting.name.startswith(_UNLISTED))
            rows = connection.execute(query)
            deadlines = {name.removeprefix(_UNLISTED): value for name, value in rows}
            listed_keys = set(connection.scalars(select(HostedStudy.key)))
        for key in open_keys - deadlines.keys() - listed_keys:
            self._close_study(key)
        for key in deadlines.keys() - listed_keys:
            if (deadline := datetime.fromisoformat(deadlines[key])) <= get_utc_now():
                self.delete_data(key, keep_commitments=deadline == _DELETED)

    @contextmanager
    def keep_open(self) -> Iterator[None]:
        """Run `clean_up` periodically, as even web workers must, and close the studies on exit."""
        try:
            with run_threads(self._clean_up_until):
                yield
        finally:
            while self._studies:
                self._studies.popitem()[1][1].close()

    def _clean_up_until(self, stop: threading.Event) -> None:
        while not stop.wait(CLEANUP_INTERVAL_SECONDS):
            try:
                self.clean_up()
            except (SQLAlchemyError, NormstudyError, OSError) as error:
                logger.error("Removing deleted studies failed; retrying: %s", type(error).__name__)

    def _close_study(self, key: str) -> None:
        with self._lock:
            if entry := self._studies.pop(key, None):
                entry[1].close()
        shutil.rmtree(self._directory / "cache" / key, ignore_errors=True)

    def _build_url(self, key: str) -> URL:
        if self._control.is_sqlite:
            return build_sqlite_url(self._directory / "studies" / f"{key}.sqlite3")
        return self._control.url.update_query_dict({SCHEMA_PARAMETER: f"study_{key}"})


def mark_creating(connection: Connection, key: str) -> None:
    """Have `clean_up` delete a study's data, unless it is listed within `MAX_CREATION_TIME`."""
    deadline = get_utc_now() + MAX_CREATION_TIME
    settings.write_setting(connection, _UNLISTED + key, deadline.isoformat())


def mark_deleted(connection: Connection, key: str) -> None:
    """Have `clean_up` delete a study's data, in case this process dies before it does so."""
    settings.write_setting(connection, _UNLISTED + key, _DELETED.isoformat())


def clear_mark(connection: Connection, key: str) -> None:
    """Undo `mark_creating` or `mark_deleted`."""
    settings.write_setting(connection, _UNLISTED + key, None)
