"""Who is making a researcher's request, and which study they may work on."""

import logging
from dataclasses import dataclass

from flask import current_app, g
from werkzeug.exceptions import Forbidden

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.lab.accounts import Account
from normstudy.server.lab.audit import Action, record_action
from normstudy.server.lab.jobs import JobQueue
from normstudy.server.lab.lab import Lab
from normstudy.server.lab.studies.lab_study import LabStudy, Version

ADMIN_PATH = "/admin"
DASHBOARD_PATH = "/dashboard"
DASHBOARD_SCOPE = "dashboard"  # of the jobs in a served study's own database

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StudyAccess:
    """A study, as the holder of its dashboard key may use it."""

    context: StudyContext
    survey_url: str
    jobs: JobQueue
    scope: str  # of its jobs

    def record(self, action: Action, detail: str = "") -> None:
        """Record an action. `detail` must not contain a participant's recruiter id."""
        logger.info("On the dashboard: %s.", action)

    def authorize_spending(self, *, dry_run: bool = False) -> None:
        """Raise NormstudyError unless the study is unpaid, or its budget may be spent."""
        if (recruit := self.context.study.recruit) and recruit.is_paid:
            raise NormstudyError(
                "The dashboard's link cannot spend money. Use `normstudy launch`, `pause --resume` "
                "or `pay`."
            )

    def authorize_recruiting(self, *, dry_run: bool = False) -> None:
        """Raise NormstudyError unless the study may be opened to new participants."""
        self.authorize_spending(dry_run=dry_run)


@dataclass(frozen=True)
class MemberAccess(StudyAccess):
    """A study of a lab, as a member who may see it can use it."""

    account: Account
    lab_study: LabStudy
    version: Version
    is_archived: bool
    owner_id: int

    @property
    def can_manage(self) -> bool:
        """Whether the member may share, archive and delete the study."""
        return self.account.is_owner or self.account.id == self.owner_id

    def require_manager(self) -> None:
        """Raise Forbidden unless `can_manage` is true."""
        if not self.can_manage:
            raise Forbidden("Only the study's owner or the lab's owner can do this.")

    def record(self, action: Action, detail: str = "") -> None:
        record_action(self.lab_study.control, self.account.id, action, self.lab_study.name, detail)

    def authorize_spending(self, *, dry_run: bool = False) -> None:
        self.lab_study.authorize_budget(self.account.id, self.context.study, dry_run=dry_run)

    def authorize_recruiting(self, *, dry_run: bool = False) -> None:
        if self.is_archived:
            raise NormstudyError("This study is archived. Unarchive it under Settings first.")
        self.authorize_spending(dry_run=dry_run)


def get_access() -> StudyAccess:
    """Return the study of the current request, in a view of the blueprint `study`."""
    access: StudyAccess = g.access
    return access


def get_member_access() -> MemberAccess:
    """Like `get_access`, in a view that only a lab has."""
    access: MemberAccess = g.access
    return access


def get_lab() -> Lab:
    """Return the lab of the current application."""
    lab: Lab = current_app.extensions["lab"]
    return lab


def get_account() -> Account:
    """Return the signed-in member."""
    account: Account = g.account
    return account


def record_lab_action(action: Action, detail: str = "", study_name: str | None = None) -> None:
    """Record an action of the signed-in member, outside the pages of a study."""
    record_action(get_lab().control, get_account().id, action, study_name, detail)
