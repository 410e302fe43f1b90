"""One study of a lab: its current version, and how an edit replaces that."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from flask import Flask
from sqlalchemy import Connection, delete, select

from normstudy.errors import NormstudyError, format_list
from normstudy.server.app import create_app
from normstudy.server.context.amendments.comparison import format_lines
from normstudy.server.context.launch_record import read_launch
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.lab.models import Commitment, StudyVersion
from normstudy.server.lab.studies.definition import (
    STUDY_FILE_NAME,
    Definition,
    DefinitionCache,
    normalize_file_name,
)
from normstudy.server.lab.studies.restrictions import iter_launch_errors, read_rated_media
from normstudy.server.lab.studies.spending import authorize_budget, sum_commitments
from normstudy.server.lab.studies.versions import delete_expired_drafts, insert_version
from normstudy.server.management.amendments import AmendmentPlan, begin_amendment, plan_amendment
from normstudy.server.recruiting.capacity import LOCK_TIMEOUT_SECONDS
from normstudy.study.loader import InvalidKeysError
from normstudy.study.schema import Study, load_study

SURVEY_PREFIX = "/s/"


class EditConflictError(NormstudyError):
    """Someone else has saved the study since a request read it."""

    def __init__(self) -> None:
        super().__init__("The study has just been edited by someone else. Try again.")


class ConfirmationError(NormstudyError):
    """The edit is an amendment, whose `plan` the author has yet to clarify or confirm."""

    def __init__(self, plan: AmendmentPlan) -> None:
        super().__init__("The study file amends what participants have seen. Undo that edit.")
        self.plan = plan


@dataclass(frozen=True)
class Confirmation:
    """An author's replies to a `ConfirmationError`."""

    corrections: Mapping[str, str | None] = field(default_factory=dict)  # None is a withdrawal
    digest: str = ""  # of the plan that they confirmed


@dataclass(frozen=True, eq=False)
class Version:
    """A saved definition, ready to serve."""

    id: str
    definition: Definition
    context: StudyContext
    survey_url: str

    @cached_property
    def app(self) -> Flask:
        """The survey's application."""
        return create_app(self.context)


class LabStudy:
    """A study's database and versions.

    The study's own database names the current version. So an edit, the amendment that it needs and
    the check for a concurrent edit all commit in one transaction.

    Parameters
    ----------
    control
        The lab's control database.
    key, name
        As in `models.HostedStudy`.
    database
        The study's migrated database.
    cache_directory
        For copies of its definitions.
    """

    def __init__(
        self, control: Database, key: str, name: str, database: Database, cache_directory: Path
    ) -> None:
        self.control, self.key, self.name, self.database = control, key, name, database
        self.definitions = DefinitionCache(control, cache_directory)
        self._version: Version | None = None
        self._checked_at = 0.0

    def get_version(self, max_age: float = 0) -> Version:
        """Return the version that was current at most `max_age` seconds ago."""
        version, now = self._version, time.monotonic()
        if version and now - self._checked_at < max_age:
            return version
        with self.database.read() as connection:
            version_id = str(settings.read_setting(connection, settings.VERSION))
        with self.control.read() as connection:
            lab_url = settings.read_setting(connection, settings.LAB_URL)
        survey_url = f"{lab_url}{SURVEY_PREFIX}{self.name}"
        if not (version and (version.id, version.survey_url) == (version_id, survey_url)):
            self._version = version = self._load_version(version_id, survey_url)
        self._checked_at = now
        return version

    def save(
        self,
        definition: Definition,
        base_id: str | None,
        member_id: int,
        *,
        confirmed: Confirmation | None = None,
    ) -> Version:
        """Make `definition` the current version, on every replica within about a second.

        Parameters
        ----------
        definition
            The edited study.
        base_id
            The id of the version that was edited, or None for the study's first.
        member_id
            The author. Raising a launched study's budget is charged to them.
        confirmed
            The author's replies to an earlier `ConfirmationError`.

        Returns
        -------
        Version

        Raises
        ------
        EditConflictError
            If `base_id` is not the current version.
        ConfirmationError
            If participants have seen what the edit changes, and `confirmed` does not cover it.
        NormstudyError
            If `definition` is invalid, or the amendment or the budget is refused. Nothing changes.
        """
        study, base = self.definitions.load_study(definition), self._get_base(base_id)
        replaced_names = self._list_replaced_files(base.definition, definition) if base else set()
        with self.database.read() as connection:
            is_launched = bool(read_launch(connection))
        self._charge_increase(member_id, study, is_launched=is_launched, dry_run=True)
        plan = self._plan_amendment(study, confirmed or Confirmation())
        with begin_amendment(self.database, study, plan) as connection:
            if base:
                validate_current_version(connection, base.id)
                _validate_launch_terms(connection, base.context.study, study)
                definition = _preserve_rated_media(
                    connection, base.definition, definition, replaced_names
                )
            version_id = insert_version(self.control, self.key, definition, member_id)
            # Checked again under the lock, since a launch may have begun in the meantime.
            self._charge_increase(member_id, study, is_launched=is_launched)
            settings.write_setting(connection, settings.VERSION, version_id)
        return self.get_version()

    def store_draft(self, definition: Definition, member_id: int) -> str:
        """Keep an unsaved edit for `versions.DRAFT_LIFETIME`, and return its id."""
        draft_id = insert_version(self.control, self.key, definition, member_id, is_draft=True)
        for file_id in delete_expired_drafts(self.control, self.key):
            (self.definitions.directory / file_id).unlink(missing_ok=True)
        return draft_id

    def authorize_budget(self, member_id: int, study: Study, *, dry_run: bool = False) -> None:
        """Apply `spending.authorize_budget` to `study`, unless it recruits without paying."""
        if study.recruit and study.recruit.is_paid:
            budget = study.recruit.budget or Decimal(0)
            authorize_budget(self.control, member_id, self.key, budget, dry_run=dry_run)

    def release_unlaunched_budget(self) -> None:
        """Return the study's budget to the members, unless it has a launch record."""
        with self.database.acquire_provider_lock(LOCK_TIMEOUT_SECONDS):  # awaits another launch
            with self.database.read() as connection:
                if read_launch(connection):
                    return
            with self.control.begin_exclusive() as connection:
                connection.execute(delete(Commitment).filter_by(study_key=self.key))

    def _get_base(self, base_id: str | None) -> Version | None:
        base = self.get_version() if base_id else None
        if base and base.id != base_id:
            raise EditConflictError
        return base

    def _list_replaced_files(self, old: Definition, new: Definition) -> set[str]:
        """Return the names whose content differs between two definitions."""
        return {
            name
            for name, file_id in new.files.items()
            if not self.definitions.has_same_content(old.files.get(name, file_id), file_id)
        }

    def _plan_amendment(self, study: Study, confirmed: Confirmation) -> AmendmentPlan:
        corrections = {old: new for old, new in confirmed.corrections.items() if new}
        withdrawals = confirmed.corrections.keys() - corrections.keys()
        plan = plan_amendment(
            self.database, study, corrections=corrections, withdrawals=withdrawals
        )
        if plan.conflicts:
            raise NormstudyError(
                "This edit would change the meaning of ratings that are already stored:\n"
                f"{format_lines(plan.conflicts)}\nUndo it, or make a copy of the study under New "
                "study. You can always add features, categories and raters."
            )
        is_harmless = not (plan.changes or plan.restarted_count)
        if plan.ambiguities or not (is_harmless or plan.digest == confirmed.digest):
            raise ConfirmationError(plan)
        return plan

    def _charge_increase(
        self, member_id: int, study: Study, *, is_launched: bool, dry_run: bool = False
    ) -> None:
        """Authorize the budget if recruiting could spend more than members have authorized."""
        with self.control.read() as connection:
            committed = sum_commitments(connection, Commitment.study_key == self.key)
        if (committed or is_launched) and study.recruit and (study.recruit.budget or 0) > committed:
            self.authorize_budget(member_id, study, dry_run=dry_run)

    def _load_version(self, version_id: str, survey_url: str) -> Version:
        with self.control.read() as connection:
            row = connection.execute(select(StudyVersion).filter_by(id=version_id)).one()
        definition = Definition(row.text, row.files)
        path = self.definitions.get_study_path(version_id, definition)
        study = load_study(path)
        if study.recruit:
            # The server requests this URL, so a member must not be able to choose it.
            recruit = study.recruit.model_copy(update={"url": survey_url})
            study = study.model_copy(update={"recruit": recruit})
        return Version(version_id, definition, StudyContext(path, study, self.database), survey_url)


def validate_current_version(connection: Connection, version_id: str) -> None:
    """Raise EditConflictError unless `version_id` is current. Call it in `begin_exclusive`."""
    if version_id != settings.read_setting(connection, settings.VERSION):
        raise EditConflictError


def _validate_launch_terms(connection: Connection, old: Study, new: Study) -> None:
    if read_launch(connection) and (errors := [*iter_launch_errors(old, new)]):
        raise InvalidKeysError(STUDY_FILE_NAME, errors)


def _preserve_rated_media(
    connection: Connection, old: Definition, new: Definition, replaced_names: set[str]
) -> Definition:
    """Return `new` with the rated media of withdrawn items, which open pages still load."""
    if not (replaced_names or old.files.keys() - new.files.keys()):
        return new
    rated_names = set(map(normalize_file_name, read_rated_media(connection)))
    if names := sorted(replaced_names & rated_names):
        raise NormstudyError(
            f"Participants have rated {format_list(names)}, so another file cannot take that name. "
            "Upload the original again. To use the new file, give it a new name and a new item."
        )
    kept_files = {name: file_id for name, file_id in old.files.items() if name in rated_names}
    return Definition(new.text, kept_files | dict(new.files))
