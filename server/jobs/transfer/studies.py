"""The jobs that back up a study of a lab, and that create one from uploaded files."""

import re
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from sqlalchemy import func, or_, select

from normstudy.analysis.progress import Progress, iter_with_progress
from normstudy.errors import NormstudyError
from normstudy.io.text_file import read_text
from normstudy.server.db import backup, settings
from normstudy.server.db.engine import Database
from normstudy.server.db.models import Base
from normstudy.server.db.sqlite_wal import get_wal_path
from normstudy.server.db.storage import resolve_database_url
from normstudy.server.jobs.kinds import JobInput
from normstudy.server.jobs.transfer import archive
from normstudy.server.lab.audit import Action, record_action
from normstudy.server.lab.files import store_file
from normstudy.server.lab.lab import MAX_NAME_LENGTH, Lab, open_lab
from normstudy.server.lab.studies import takeover
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.lab.studies.lab_study import SURVEY_PREFIX, ConfirmationError, LabStudy
from normstudy.server.recruiting.launch import relocation
from normstudy.study.schema import load_study

MAX_ADDRESS_NAME_LENGTH = MAX_NAME_LENGTH + 8  # a derived name can end in a number
_SQLITE_TYPES = {int: "integer", bool: "integer", float: "real", str: "text"}


def write_backup(job: JobInput, progress: Progress) -> None:
    """Write the job's study as one ZIP file, whose name is the parameter `file_name`."""
    progress("Copying the study", 0, 1)
    if job.parameters.get("is_move"):
        time.sleep(relocation.SETTLING_SECONDS)
    study_path = Path(str(job.study_path))
    url = resolve_database_url(study_path, job.database)
    archive.write_archive(study_path, url, job.output_directory / job.parameters["file_name"])


def create_uploaded_study(job: JobInput, progress: Progress) -> None:
    """Create a study for the parameter `member_id` from the job's inputs.

    The output is one empty file, whose name is the study's key.
    """
    assert job.lab_location
    with open_lab(*job.lab_location) as lab:
        try:
            study = _create_study(lab, job, progress)
        except ConfirmationError:
            raise NormstudyError(
                "The study file differs from what the participants in the database saw. Upload "
                "the version that was last served. You can edit it in the lab afterwards."
            ) from None
        record_action(lab.control, job.parameters["member_id"], Action.CREATE, study.name, "upload")
    (job.output_directory / study.key).touch()


def _create_study(lab: Lab, job: JobInput, progress: Progress) -> LabStudy:
    progress("Checking the files", 0, 1)
    archive.extract_archives(job.input_directory)
    study_path = archive.find_study_file(job.input_directory)
    study, member_id = load_study(study_path), job.parameters["member_id"]
    with _open_uploaded_database(job, study_path) as source:
        url = takeover.read_address(source) if source else None
        own_name = _find_own_name(lab, source, url) if source and url else None

        def build_definition(lab_study: LabStudy) -> Definition:
            if source:
                progress("Copying the answers", 0, 1)
                _validate_column_types(source)
                backup.copy_tables(source, lab_study.database)
            # Checks read the copy, since column types in `source` could hide a row from a query.
            if takeover.read_address(lab_study.database) != url:
                raise NormstudyError("The database's settings are corrupt. Upload a new backup.")
            if url and own_name:
                takeover.take_over(lab, lab_study, study, member_id, url)
            elif url:
                takeover.authorize_launch(lab_study, study, member_id)
                relocation.write_address(lab_study.database, url)
            file_ids, names = {}, archive.list_file_names(study_path, lab_study.database)
            for name in iter_with_progress(names, "Storing the files", progress):
                with (study_path.parent / name).open("rb") as file:
                    file_ids[name] = store_file(lab.control, lab_study.key, file)
            return Definition(read_text(study_path), file_ids)

        token = job.parameters["token"]
        created = lab.create_study(
            study.title, member_id, build_definition, name=own_name, token=token
        )
    lab.set_archived(created, archived=bool(url and not own_name))
    return created


def _find_own_name(lab: Lab, source: Database, url: str) -> str | None:
    """Return the name that `url` gives the study in this lab, or None if it is only a copy."""
    prefix = f"{lab.read_setting(settings.LAB_URL)}{SURVEY_PREFIX}"
    if not url.startswith(prefix):
        return None
    name = url.removeprefix(prefix)
    if len(name) > MAX_ADDRESS_NAME_LENGTH or not re.fullmatch("[a-z0-9-]+", name):
        raise NormstudyError(
            f"The study was moved to {url}, but a name can only have up to "
            f"{MAX_ADDRESS_NAME_LENGTH} lower-case letters, digits and hyphens. Move it again."
        )
    with source.read() as connection:
        is_moved = settings.read_setting(connection, settings.MOVED_TO)
    return name if is_moved or not lab.find_study(name) else None


def _open_uploaded_database(
    job: JobInput, study_path: Path
) -> AbstractContextManager[Database | None]:
    if not (path := archive.find_database(job.input_directory, study_path)):
        return nullcontext()
    # SQLite would replay this journal, which can name any other file for it to delete.
    Path(f"{path}-journal").unlink(missing_ok=True)
    if backup.has_missing_wal(path):
        raise NormstudyError(
            f"{path.name} was copied while its study was being served, so it may lack the latest "
            f"answers. Upload a backup instead, or add the file {get_wal_path(path).name}."
        )
    return backup.open_backup(path)


def _validate_column_types(source: Database) -> None:
    """SQLite keeps a value of any type in any column, so copying does not detect one."""
    with source.read() as connection:
        for table in Base.metadata.sorted_tables:
            mismatches = (
                func.typeof(column).not_in([_SQLITE_TYPES[column.type.python_type], "null"])
                for column in table.columns
                if column.type.python_type in _SQLITE_TYPES
            )
            if connection.scalar(select(select(table).where(or_(*mismatches)).exists())):
                raise NormstudyError(
                    f"The database's table {table.name} has a value that does not fit its column."
                )
