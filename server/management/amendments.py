"""Plan an edit of a running study, and apply it once the researcher has confirmed it."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from sqlalchemy import Connection, func, select

from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.context.amendments.comparison import (
    Comparison,
    Compatibility,
    UnconfirmedAmendmentError,
    compare_study,
)
from normstudy.server.context.launch_record import Launch, read_launch, write_launch
from normstudy.server.context.study_context import read_time_limit, store_study
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.engine import Database
from normstudy.server.db.models import IS_ACTIVE, Assignment, StoredTask
from normstudy.server.management.actions import PlanChangedError
from normstudy.server.management.status.summary import compute_study_status
from normstudy.server.recruiting.capacity import LOCK_TIMEOUT_SECONDS
from normstudy.server.recruiting.launch.frozen_keys import validate_frozen_keys
from normstudy.study.items.edits import Ambiguity, Change
from normstudy.study.recruit import MTURK_LARGE_HIT
from normstudy.study.schema import Study

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AmendmentPlan:
    """What serving an edited study would change."""

    comparison: Comparison
    corrections: Mapping[str, str]
    withdrawals: Collection[str]
    added_slots: int  # the usable raters that the added items need, at most
    restarted_count: int  # active raters without an answer, whose task would be replaced
    added_cost: Decimal = Decimal(0)  # of `added_slots`, with fees, if the study is launched
    budget_shortfall: Decimal = Decimal(0)  # for all open slots, with the added ones
    currency: str = ""

    @property
    def compatibility(self) -> Compatibility:
        return self.comparison.compatibility

    @property
    def changes(self) -> list[Change]:
        """What needs confirmation. `str` of each is a phrase for the researcher."""
        return self.comparison.changes

    @property
    def ambiguities(self) -> list[Ambiguity]:
        """The dropped items to name in `corrections` or `withdrawals` of another plan."""
        return self.comparison.ambiguities

    @property
    def conflicts(self) -> list[str]:
        """Why the edit is rejected, as sentences that name the keys."""
        return sorted(set(self.comparison.conflicts))

    @property
    def consequences(self) -> list[str]:
        """Sentences on the slots, cost and open pages that are affected."""
        lists = format_count(self.comparison.added_task_count, "new list")
        sentences = {
            f"The added items form {lists}, for {format_count(self.added_slots, 'more rater')}. "
            "The existing lists are not dealt again.": self.added_slots,
            f"That costs {self.added_cost:,} {self.currency} with fees, before any "
            "replacement.": self.added_cost,
            f"recruit.budget is {self.budget_shortfall:,} {self.currency} too small, so recruiting "
            "will stop short unless you raise it.": self.added_cost and self.budget_shortfall,
            f"{format_count(self.restarted_count, 'participant')} with an open page and no answer "
            "will have to start again.": self.restarted_count,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    @property
    def digest(self) -> str:
        """Identifies what the researcher confirms, for a form to carry between two requests."""
        return compute_digest(repr((self.changes, self.added_slots, self.added_cost)))


def plan_amendment(
    database: Database,
    study: Study,
    *,
    corrections: Mapping[str, str] | None = None,
    withdrawals: Collection[str] = (),
) -> AmendmentPlan:
    """Compare an edited study with its database. It writes nothing, and calls no provider.

    Parameters
    ----------
    database
        The study's database, which a server may be using.
    study
        The edited study.
    corrections
        The new id of each dropped item whose spelling was corrected, by its old id.
    withdrawals
        The ids of the dropped items that were not corrected. They are needed only if their
        category also gains items.

    Returns
    -------
    AmendmentPlan

    Raises
    ------
    NormstudyError
        If `corrections` or `withdrawals` names an edit that `study` does not make, or `study`
        changes a key that its launch has fixed.
    """
    with database.begin_snapshot() as connection:
        return _create_plan(connection, study, corrections or {}, withdrawals)


def validate_edits(database: Database, study: Study) -> None:
    """Raise NormstudyError, with the consequences, unless `study` suits its database."""
    try:
        with database.begin_snapshot() as connection:
            validate_frozen_keys(study, read_launch(connection))
            compare_study(connection, study).validate()
    except UnconfirmedAmendmentError as error:
        plan = plan_amendment(database, study)
        raise UnconfirmedAmendmentError("\n".join([str(error), *plan.consequences])) from None


def apply_amendment(database: Database, study: Study, plan: AmendmentPlan) -> None:
    """Store `study` and the confirmed changes of `plan` in one transaction.

    Running servers assign the amended tasks at once, and an open page keeps its own version. A
    launched study may add the slots for the new lists, within its budget.

    Raises
    ------
    NormstudyError
        If the plan is rejected or ambiguous, or PlanChangedError if it is out of date.
    """
    with begin_amendment(database, study, plan):
        pass


@contextmanager
def begin_amendment(database: Database, study: Study, plan: AmendmentPlan) -> Iterator[Connection]:
    """Do as `apply_amendment` does, and yield its transaction for the caller's own writes."""
    # The provider lock guards the launch record.
    lock = database.acquire_provider_lock(LOCK_TIMEOUT_SECONDS)
    with lock if plan.added_cost else nullcontext(), database.begin_exclusive() as connection:
        current = _create_plan(connection, study, plan.corrections, plan.withdrawals)
        current.comparison.validate(is_confirmed=True)
        if current.digest != plan.digest:
            raise PlanChangedError(
                "The amendment has changed since it was shown. Nothing was done. Review it again."
            )
        if current.added_cost and (launch := read_launch(connection)):
            write_launch(connection, _allow_added_slots(connection, study, launch, current))
        store_study(connection, study, current.comparison)
        yield connection
    if plan.changes:
        logger.info("Amended the study with %d change(s).", len(plan.changes))


def _create_plan(
    connection: Connection,
    study: Study,
    corrections: Mapping[str, str],
    withdrawals: Collection[str],
) -> AmendmentPlan:
    launch = read_launch(connection)
    validate_frozen_keys(study, launch, ignored_keys=["recruit.url"])  # a lab sets its own URL
    comparison = compare_study(
        connection, study, corrections=corrections, withdrawals=withdrawals, keep_open_pages=True
    )
    _validate_declarations(comparison, corrections, withdrawals)
    added_slots = comparison.added_task_count * study.raters
    kept_ids = {served.task_id for served in comparison.tasks}
    active = select(Assignment.task_id).join(StoredTask).where(IS_ACTIVE, ~StoredTask.simulated)
    is_complete = comparison.compatibility in (
        Compatibility.HARMLESS,
        Compatibility.NEEDS_CONFIRMATION,
    )
    restarted_count = is_complete * sum(i not in kept_ids for i in connection.scalars(active))
    arguments = comparison, corrections, withdrawals, added_slots, restarted_count
    time_limit = read_time_limit(connection, study)
    if not (
        added_slots
        and launch
        and (spending := compute_study_status(connection, study, time_limit).spending)
    ):
        return AmendmentPlan(*arguments)
    cost = _count_participants(launch, comparison, study.raters) * launch.slot_cost
    shortfall = max(Decimal(0), spending.projected + cost - spending.budget)
    return AmendmentPlan(*arguments, cost, shortfall, launch.currency)


def _validate_declarations(
    comparison: Comparison, corrections: Mapping[str, str], withdrawals: Collection[str]
) -> None:
    edits = {(change.old_item, change.new_item) for change in comparison.changes}
    for old_id, new_id in [*corrections.items(), *((item_id, "") for item_id in withdrawals)]:
        if not old_id or (old_id, new_id) not in edits:
            edit = f'replace "{old_id}" with "{new_id}"' if new_id else f'drop "{old_id}"'
            raise NormstudyError(
                f"The study file does not {edit} in a category that raters have seen. Edit the "
                "file first, and give each item's id exactly."
            )


def _count_participants(launch: Launch, comparison: Comparison, raters: int) -> int:
    """Nobody rates a list twice, so even one new list needs `raters` participants."""
    return max(raters, ceil(comparison.added_task_count * raters / launch.tasks_per_submission))


def _allow_added_slots(
    connection: Connection, study: Study, launch: Launch, plan: AmendmentPlan
) -> Launch:
    """Raise the confirmed limit on slots, unless a pilot or the budget has kept it low."""
    task_count = connection.execute(select(func.count()).where(~StoredTask.simulated)).scalar_one()
    if launch.max_slots * launch.tasks_per_submission < task_count * study.raters:
        return launch
    max_raters = study.raters + study.replacements
    max_slots = launch.max_slots + _count_participants(launch, plan.comparison, max_raters)
    if study.recruit and study.recruit.service == "mturk" and launch.max_slots < MTURK_LARGE_HIT:
        max_slots = min(max_slots, MTURK_LARGE_HIT - 1)
    return launch.model_copy(update={"max_slots": max_slots})
