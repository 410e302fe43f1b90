"""A member's uploads of another tool's files, and the jobs that read them.

An upload is a finished row of the job queue, so it expires as a job does. It owns the stored files,
and its jobs share its scope and refer to those files without copying them.
"""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

from werkzeug.exceptions import NotFound

from normstudy.errors import NormstudyError
from normstudy.server.lab import models
from normstudy.server.lab.files import iter_chunks, store_file, validate_file_name
from normstudy.server.lab.jobs import Job, JobQueue, JobState

MAX_UPLOADS = 20  # of one member
MAX_FILES = 2000  # of one upload


@dataclass(frozen=True)
class Upload:
    """An upload's own `row`, and its `jobs`, newest first."""

    queue: JobQueue
    row: Job
    jobs: list[Job]

    def list_jobs(self, kind: str) -> list[Job]:
        """Return the jobs of `kind`, newest first."""
        return [job for job in self.jobs if job.kind == kind]

    def read_inspection(self) -> tuple[Job | None, dict[str, Any]]:
        """Return the latest inspection that succeeded and its output, or None and no output."""
        for job in self.list_jobs("inspection"):
            if file_id := job.outputs.get("inspection.json"):
                return job, json.loads(b"".join(iter_chunks(self.queue.database, file_id)))
        return None, {}

    def store_files(self, files: Mapping[str, IO[bytes]]) -> dict[str, str]:
        """Store `files` until the upload is deleted, and return their ids by name."""
        return {
            validate_file_name(name): store_file(self.queue.database, self.row.id, content)
            for name, content in files.items()
        }

    def submit(self, kind: str, parameters: Mapping[str, Any], inputs: Mapping[str, str]) -> None:
        """Queue a job on the file ids in `inputs`, in place of any that has not succeeded."""
        is_unfinished = models.Job.state != JobState.DONE
        # Results must not be shown beside options other than their own.
        is_outdated = is_unfinished | (models.Job.kind == "import")
        is_replaced = is_outdated if kind == "inspection" else is_unfinished
        self.queue.delete_jobs(models.Job.scope == self.row.scope, is_replaced)
        self.queue.submit(self.row.scope, kind, parameters, inputs)
        self.queue.renew_scope(self.row.scope)

    def delete(self) -> None:
        """Delete the files, the previews and the results."""
        self.queue.delete_jobs(models.Job.scope == self.row.scope)


def list_uploads(queue: JobQueue, member_id: int) -> list[Job]:
    """Read the rows of a member's uploads, newest first."""
    is_own = models.Job.scope.startswith(_build_scope(member_id, ""))
    return queue.list_jobs(is_own, models.Job.kind == "upload")


def find_upload(queue: JobQueue, member_id: int, upload_id: str) -> Upload:
    """Return an upload of the member, or raise NotFound."""
    for row in list_uploads(queue, member_id):
        if row.id == upload_id:
            return Upload(queue, row, queue.list_jobs(models.Job.scope == row.scope))
    raise NotFound("There is no such upload. It may have been deleted, or have expired.")


def create_upload(queue: JobQueue, member_id: int, files: Mapping[str, IO[bytes]]) -> Upload:
    """Store `files`, and queue their first inspection.

    Raises
    ------
    NormstudyError
        If a file name is invalid, or `MAX_FILES` or `MAX_UPLOADS` is exceeded.
    """
    names = [validate_file_name(name).partition("/")[2] for name in files]
    if len(names) > MAX_FILES:
        raise NormstudyError(f"An upload can have {MAX_FILES:,} files, got {len(names):,}.")
    if len(list_uploads(queue, member_id)) >= MAX_UPLOADS:
        raise NormstudyError(f"You can keep {MAX_UPLOADS} uploads. Delete one first.")
    scope = _build_scope(member_id, secrets.token_hex(8))
    upload = Upload(queue, queue.insert_finished(scope, "upload", {"names": names}), [])
    upload.submit("inspection", {"options": {}, "history": []}, upload.store_files(files))
    return upload


def _build_scope(member_id: int, token: str) -> str:
    return f"ratings {member_id} {token}"
