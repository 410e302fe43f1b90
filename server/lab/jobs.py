"""The queue of background jobs, which any replica's runner can take from."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import IO, Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from normstudy.errors import NormstudyError
from normstudy.server.db.engine import Database
from normstudy.server.db.models import get_utc_now
from normstudy.server.lab import models
from normstudy.server.lab.files import delete_files, store_file, validate_file_name
from normstudy.server.survey.progress import count_withdrawn_tasks

LEASE = timedelta(seconds=15)  # without a heartbeat for this long, a job's runner is taken for dead
MAX_ATTEMPTS = 3
MAX_PENDING_PER_SCOPE = 5
RETENTION = timedelta(days=30)


class JobState(StrEnum):
    """The state of a job."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


_IS_PENDING = models.Job.state.in_([JobState.QUEUED, JobState.RUNNING])
_KINDS_WITHOUT_ANSWERS = ["pilot", "preregistration"]


@dataclass(frozen=True)
class Job:
    """A row of `models.Job`."""

    id: str
    scope: str
    kind: str
    parameters: dict[str, Any]
    inputs: dict[str, str]
    outputs: dict[str, str]
    state: str
    attempt: int
    message: str
    percent: int
    withdrawal_count: int
    created_at: datetime
    updated_at: datetime

    @property
    def is_pending(self) -> bool:
        return self.state in (JobState.QUEUED, JobState.RUNNING)


class JobQueue:
    """The jobs in `database`, which is a lab's control database or a served study's."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def submit(
        self,
        scope: str,
        kind: str,
        parameters: Mapping[str, Any] | None = None,
        inputs: Mapping[str, IO[bytes] | bytes | str] | None = None,
    ) -> Job:
        """Queue a job, unless an equal one is pending.

        Parameters
        ----------
        scope
            Who may see the job, such as a study's key.
        kind
            A key of `jobs.kinds.JOB_KINDS`.
        parameters
            JSON values for its function.
        inputs
            Its input files by name: the content, which is deleted when the job ends, or the id of
            a file that is stored for another owner.

        Returns
        -------
        Job
            The new job, or the equal one.

        Raises
        ------
        NormstudyError
            If a file name is invalid, or `scope` has `MAX_PENDING_PER_SCOPE` pending jobs.
        """
        job = _build_job(scope, kind, JobState.QUEUED, parameters or {})
        contents = {validate_file_name(name): content for name, content in (inputs or {}).items()}
        for name, content in contents.items():
            job.inputs[name] = (
                content if isinstance(content, str) else store_file(self.database, job.id, content)
            )
        with self.database.begin_exclusive() as connection:
            pending = _read_jobs(connection, models.Job.scope == scope, _IS_PENDING)
            for other in pending:
                if _get_request(other) == _get_request(job):
                    return other
            if len(pending) < MAX_PENDING_PER_SCOPE:
                connection.execute(insert(models.Job), vars(job))
                return job
            delete_files(connection, job.id)
        raise NormstudyError(
            f"{len(pending)} jobs are already waiting. Try again when one is done."
        )

    def insert_finished(self, scope: str, kind: str, parameters: Mapping[str, Any]) -> Job:
        """Insert a job that is never run. It can own files, which then expire with it."""
        job = _build_job(scope, kind, JobState.DONE, parameters)
        with self.database.write_statement() as connection:
            connection.execute(insert(models.Job), vars(job))
        return job

    def list_jobs(self, *conditions: ColumnElement[bool]) -> list[Job]:
        """Read the jobs that match `conditions` on `models.Job`, newest first."""
        with self.database.read() as connection:
            return _read_jobs(connection, *conditions)

    def find_job(self, scope: str, job_id: str) -> Job | None:
        """Return the job with `job_id` if it belongs to `scope`, or else None."""
        jobs = self.list_jobs(models.Job.scope == scope)
        return next((job for job in jobs if job.id == job_id), None)

    def claim_job(self) -> Job | None:
        """Take the oldest job that is queued or whose runner has died, or return None."""
        is_abandoned = models.Job.updated_at < get_utc_now() - LEASE
        is_available = _IS_PENDING & ((models.Job.state == JobState.QUEUED) | is_abandoned)
        for job in reversed(self.list_jobs(is_available)):
            if job.attempt >= MAX_ATTEMPTS:
                message = f"The server stopped during each of {MAX_ATTEMPTS} attempts at this job."
                self.end_job(job, JobState.FAILED, message=message)
            elif self.update_job(job, state=JobState.RUNNING, attempt=job.attempt + 1):
                return replace(job, state=JobState.RUNNING, attempt=job.attempt + 1)
        return None

    def update_job(self, job: Job, **values: object) -> bool:
        """Set columns and renew the lease. Return False if `job` was deleted or claimed again."""
        with self.database.write_statement() as connection:
            return _update_job(connection, job, values)

    def end_job(
        self, job: Job, state: JobState, outputs: Mapping[str, str] | None = None, **values: object
    ) -> bool:
        """Do as `update_job` does, and delete the job's files except `outputs`.

        Inputs and the outputs of earlier attempts can have answers, which no erasure would reach.
        For the same reason `outputs` are deleted if False is returned.
        """
        outputs = dict(outputs or {})
        values |= {"state": state, "outputs": outputs}
        with self.database.write() as connection:
            if is_own := _update_job(connection, job, values):
                delete_files(connection, job.id, outputs.values())
            else:
                is_output = models.FileChunk.file_id.in_(outputs.values())
                connection.execute(delete(models.FileChunk).where(is_output))
        self.database.truncate_wal()
        return is_own

    def renew_scope(self, scope: str) -> None:
        """Restart `RETENTION` for the jobs of `scope`."""
        with self.database.write_statement() as connection:
            statement = update(models.Job).filter_by(scope=scope)
            connection.execute(statement.values(updated_at=get_utc_now()))

    def delete_jobs(self, *conditions: ColumnElement[bool]) -> None:
        """Delete the jobs that match `conditions`, with their files. A running one then stops."""
        if self.list_jobs(*conditions):
            with self.database.write() as connection:
                _delete_jobs(connection, *conditions)
            self.database.truncate_wal()

    def delete_expired(self) -> None:
        """Delete the jobs that ended over `RETENTION` ago."""
        self.delete_jobs(~_IS_PENDING, models.Job.updated_at < get_utc_now() - RETENTION)

    def delete_outdated(self, scope: str, study_database: Database) -> None:
        """Delete the results of `scope` that can contain answers which have since been erased."""
        with study_database.read() as connection:
            withdrawal_count = count_withdrawn_tasks(connection)
        self.delete_results(scope, models.Job.withdrawal_count != withdrawal_count)

    def delete_results(self, scope: str, *conditions: ColumnElement[bool]) -> None:
        """Delete the finished jobs of `scope` that match `conditions` and can contain answers."""
        is_result = (models.Job.scope == scope) & (models.Job.state == JobState.DONE)
        self.delete_jobs(is_result, models.Job.kind.not_in(_KINDS_WITHOUT_ANSWERS), *conditions)


def delete_scope(connection: Connection, scope: str) -> None:
    """Delete all jobs of `scope`, with their files, in the caller's transaction."""
    _delete_jobs(connection, models.Job.scope == scope)


def _build_job(scope: str, kind: str, state: JobState, parameters: Mapping[str, Any]) -> Job:
    job_id, now = secrets.token_hex(8), get_utc_now()
    return Job(job_id, scope, kind, dict(parameters), {}, {}, state, 0, "", 0, 0, now, now)


def _get_request(job: Job) -> tuple[object, ...]:
    return job.kind, job.parameters, job.inputs


def _update_job(connection: Connection, job: Job, values: Mapping[str, object]) -> bool:
    statement = update(models.Job).filter_by(id=job.id, attempt=job.attempt).where(_IS_PENDING)
    return bool(connection.execute(statement.values(updated_at=get_utc_now(), **values)).rowcount)


def _read_jobs(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    query = select(models.Job).where(*conditions).order_by(models.Job.created_at.desc())
    return [Job(**row) for row in connection.execute(query).mappings()]


def _delete_jobs(connection: Connection, *conditions: ColumnElement[bool]) -> None:
    for job_id in connection.scalars(
        delete(models.Job).where(*conditions).returning(models.Job.id)
    ).all():
        delete_files(connection, job_id)
