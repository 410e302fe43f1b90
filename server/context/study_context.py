"""The state that the routes of one study share, and the database setup that it requires."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from functools import cached_property, lru_cache
from pathlib import Path

from flask import current_app
from sqlalchemy import Connection, insert, select
from werkzeug.exceptions import NotFound

from normstudy.errors import NormstudyError
from normstudy.server.context.amendments.comparison import (
    Comparison,
    compare_study,
    validate_rated_tasks,
)
from normstudy.server.context.amendments.history import store_changes
from normstudy.server.context.launch_record import Launch, read_launch
from normstudy.server.context.quotas import list_media_names, select_task_versions, sync_quotas
from normstudy.server.context.tokens import TokenSigner, compute_digest
from normstudy.server.context.wording_versions import WordingVersion, read_wording, store_wording
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.db.models import Consent, StoredTask
from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.study.cost import compute_time_limit
from normstudy.study.schema import Study, load_study
from normstudy.study.tasks import Task, build_tasks

TASK_CACHE_SIZE = 128
ITEM_ORDER_CACHE_SIZE = 512  # one entry for each active assignment
_TIME_LIMIT_SETTINGS = {False: "time limit", True: "simulated time limit"}
_VERSIONS = select_task_versions()
_NEVER_SERVED_MESSAGE = "This study has never been served. Start `normstudy serve` first."


class StudyContext:
    """A served study. It is immutable, so any number of workers and replicas can serve one study.

    Parameters
    ----------
    study_path
        The study file, against which media paths are resolved.
    study
        The parsed study file.
    database
        A migrated database that has been prepared for `study`.
    simulated
        Whether all raters are simulated. No request can change it.
    """

    def __init__(
        self, study_path: Path, study: Study, database: Database, *, simulated: bool = False
    ) -> None:
        self.study_path = study_path.absolute()
        self.study = study
        self.database = database
        self.simulated = simulated
        self.consent_digest = compute_digest(study.consent_text)
        with database.read() as connection:
            self.time_limit = read_time_limit(connection, study, simulated=simulated)
            self.tokens = TokenSigner(read_secret(connection, settings.SIGNING_KEY))
        self.get_task = lru_cache(TASK_CACHE_SIZE)(self._load_task)
        self.get_positions = lru_cache(ITEM_ORDER_CACHE_SIZE)(self._compute_positions)
        self._index_stored_media = lru_cache(1)(self._read_stored_media)
        self.wording = WordingVersion.from_study(study)
        self._wordings = {None: self.wording, self.wording.id: self.wording}

    def find_media_path(self, digest: str) -> Path | None:
        """Return the file whose name has `digest`. The name itself could bias a rating."""
        name = self._media_names.get(digest)
        if name is None:  # an amendment may have added or withdrawn its item
            with self.database.read() as connection:
                version_ids = frozenset(connection.scalars(select(_VERSIONS.c.id)))
            name = self._index_stored_media(version_ids).get(digest)
        # A stored task is not validated as the study file is, and may come from an upload.
        path = Path(name or "..")
        return None if path.anchor or ".." in path.parts else self.study_path.parent / path

    @cached_property
    def _media_names(self) -> dict[str, str]:
        return {compute_digest(name): name for name in self.study.media_files}

    def _read_stored_media(self, version_ids: frozenset[int]) -> dict[str, str]:
        names = list_media_names(map(self._load_task, version_ids))
        return {compute_digest(name): name for name in names}

    @cached_property
    def chains_tasks(self) -> bool:
        """Whether a paid submission can have several tasks.

        Finishing a task then assigns the next one in the same transaction, so a participant has
        earned the reward if and only if their latest assignment is finished.
        """
        recruit = self.study.recruit
        is_paid = recruit is not None and recruit.is_paid and not self.simulated
        return is_paid and max(self.study.tasks_per_rater, self.get_max_tasks()) > 1

    def get_max_tasks(self, connection: Connection | None = None) -> int:
        """Return the number of tasks of a submission, which is fixed once it is published."""
        launch = self.get_launch(connection)
        is_fixed = launch and not launch.is_draft
        return launch.tasks_per_submission if launch and is_fixed else self.study.tasks_per_rater

    def get_wording(
        self, wording_id: int | None, connection: Connection | None = None
    ) -> WordingVersion:
        """Return an assignment's wording, or the current one if `wording_id` is None."""
        if wording_id is not None and wording_id not in self._wordings:
            with nullcontext(connection) if connection else self.database.read() as open_connection:
                self._wordings[wording_id] = read_wording(open_connection, wording_id)
        return self._wordings[wording_id]

    def get_launch(self, connection: Connection | None = None) -> Launch | None:
        """Return the launch record, or None unless the study is launched on a paid service."""
        recruit = self.study.recruit
        if self.simulated or recruit is None or recruit.service == "link":
            return None
        with nullcontext(connection) if connection else self.database.read() as open_connection:
            return read_launch(open_connection)

    def _compute_positions(self, task_id: int, order_seed: int) -> Mapping[str, int]:
        return self.get_task(task_id).get_positions(order_seed)

    def _load_task(self, task_id: int) -> Task:
        # Read from the database, which may have pairs and amendments that `study` lacks.
        with self.database.read() as connection:
            definition = connection.scalar(select(_VERSIONS.c.definition).filter_by(id=task_id))
        if definition is None:
            raise NotFound
        return Task.deserialize(definition)


@contextmanager
def open_study_context(study_path: Path, database: str | None) -> Iterator[StudyContext]:
    """Open the context of a study for a command that runs outside the server.

    Parameters
    ----------
    study_path
        The study file.
    database
        The value of --database, or None for the default.

    Raises
    ------
    NormstudyError
        If the study has never been served from that database.
    """
    study = load_study(study_path)
    with open_database(resolve_database_url(study_path, database)) as study_database:
        with study_database.read() as connection:
            if connection.scalar(select(StoredTask.id).where(~StoredTask.simulated)) is None:
                raise NormstudyError(_NEVER_SERVED_MESSAGE)
        yield StudyContext(study_path, study, study_database)


def get_study_context() -> StudyContext:
    """Return the context of the current Flask application."""
    context: StudyContext = current_app.extensions["study_context"]
    return context


def prepare_database(study: Study, database: Database, *, simulated: bool = False) -> None:
    """Store `study` in `database`; raise NormstudyError unless its edits are harmless."""
    with database.begin_exclusive() as connection:
        if simulated:
            comparison = validate_rated_tasks(connection, study, simulated=True)
        else:
            (comparison := compare_study(connection, study)).validate()
        store_study(connection, study, comparison, simulated=simulated)


def store_study(
    connection: Connection, study: Study, comparison: Comparison, *, simulated: bool = False
) -> None:
    """Store the tasks, quotas, amendments, wording, secret keys and consent text of `study`.

    Parameters
    ----------
    connection
        In the `Database.begin_exclusive` transaction in which `comparison` was validated.
    study
        The study about to be served.
    comparison
        Of `study` with the database. Its changes are recorded as confirmed.
    simulated
        Whether its tasks are the simulated ones.
    """
    sync_quotas(connection, study, comparison.tasks, simulated=simulated)
    store_changes(connection, comparison.changes)
    store_wording(connection, study, simulated=simulated)
    minutes = compute_time_limit(study, [served.task for served in comparison.tasks])
    settings.write_setting(connection, _TIME_LIMIT_SETTINGS[simulated], str(minutes))
    for name in (settings.SIGNING_KEY, settings.DASHBOARD_KEY):
        if settings.read_setting(connection, name) is None:
            settings.write_setting(connection, name, secrets.token_urlsafe())
    text = study.consent_text
    if compute_digest(text) not in set(connection.scalars(select(Consent.digest))):
        consent = insert(Consent).values(digest=compute_digest(text), text=text)
        connection.execute(consent.values(covers_signals=study.records_signals))


def read_time_limit(connection: Connection, study: Study, *, simulated: bool = False) -> timedelta:
    """Return the served time limit. It is stored, so that no worker has to build every task."""
    minutes = settings.read_setting(connection, _TIME_LIMIT_SETTINGS[simulated])
    return timedelta(minutes=float(minutes or compute_time_limit(study, build_tasks(study))))


def read_secret(connection: Connection, name: str) -> str:
    """Return the secret key in the setting `name`, or raise NormstudyError if it is missing."""
    if (value := settings.read_setting(connection, name)) is None:
        raise NormstudyError(_NEVER_SERVED_MESSAGE)
    return value
