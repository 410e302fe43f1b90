"""A study's whole status, from its database alone. Pages poll it, so it must not import pandas."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection, func, select

from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.server.context.launch_record import Launch, PausedBy, read_launch
from normstudy.server.context.screenings import count_screenings
from normstudy.server.context.slots import count_taken_slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import settings
from normstudy.server.db.models import Assignment, Payment, State, StoredTask
from normstudy.server.management.status.flags import FlaggedRater, read_flagged_raters
from normstudy.server.management.status.pairs import PairProgress, read_pair_progress
from normstudy.server.management.status.states import PairState, StudyState
from normstudy.server.recruiting.demand import count_missing_participants
from normstudy.server.survey.progress import compute_median_minutes, count_withdrawn_tasks
from normstudy.study.recruit import from_cents
from normstudy.study.schema import Study

_RESUME = "To continue, run `normstudy pause STUDY --resume`."
# For each state: what the study is waiting for, and the researcher's next step.
_TEXTS = {
    StudyState.NOT_LAUNCHED: ("Nobody is being recruited.", "Run `normstudy launch STUDY`."),
    StudyState.DRAFT: (
        "The posting is not published.",
        "To publish it, run `normstudy launch STUDY`.",
    ),
    StudyState.RECRUITING: ("Waiting for {missing} to finish, with {active} at work.", ""),
    StudyState.PAUSED: ("No new participant is admitted, with {missing} still needed.", _RESUME),
    StudyState.PAUSED_ON_PROVIDER: (
        "It was paused or stopped on the service's website, with {missing} still needed.",
        _RESUME,
    ),
    StudyState.BUDGET_EXHAUSTED: (
        "recruit.budget covers no further participant, with {missing} still needed.",
        "Raise recruit.budget to at least {required_budget}, restart the server, and run "
        "`normstudy launch STUDY`.",
    ),
    StudyState.SLOT_LIMIT_REACHED: (
        "The slots that were confirmed at launch are taken, with {missing} still needed.",
        "To open more, run `normstudy launch STUDY`.",
    ),
    StudyState.CLEANING: (
        "Every slot is finished, but the latest raters have not been checked, which can open more.",
        "Keep the server running, and restart it if you have edited the study file.",
    ),
    StudyState.REPLACEMENTS_USED_UP: (
        "More raters were excluded than replacements allows, which leaves {short_pairs} short.",
        "Raise replacements to at least {required_replacements:,} and restart the server, or "
        "analyze the ratings as they are.",
    ),
    StudyState.COMPLETE: ("No more raters are needed.", ""),
}


@dataclass(frozen=True)
class Spending:
    """A launched study's costs, including fees, as of the last contact with the provider."""

    currency: str
    budget: Decimal
    paid: Decimal  # through normstudy; approvals on the provider's website are not included
    committed: Decimal  # paid, due or owed, if everyone at work finishes
    projected: Decimal  # once the open slots are finished too


@dataclass(frozen=True)
class StudyStatus:
    """The state of a study's real participants. A rater is one participant's work on one list."""

    state: StudyState
    pairs: list[PairProgress]  # in the order of the study file
    participant_count: int  # the people who have finished a task
    rater_count: int  # the finished tasks
    active_count: int
    dropout_count: int
    withdrawn_count: int
    screened_count: int
    missing_participants: int  # the minimum number of further finishers, with those at work
    median_minutes: float | None
    spending: Spending | None  # None unless the study is launched on a paid service
    flagged_raters: list[FlaggedRater]  # the latest first

    @property
    def explanation(self) -> str:
        """What the study is waiting for, or why it has stopped."""
        return self._fill(_TEXTS[self.state][0])

    @property
    def fix(self) -> str:
        """The researcher's next step, or "" if none is needed."""
        return self._fill(_TEXTS[self.state][1])

    @property
    def summary(self) -> str:
        """The state's label and its explanation."""
        return f"{self.state.value}. {self.explanation}"

    @property
    def headcount(self) -> str:
        """A sentence that counts people, and their tasks separately."""
        participants = format_count(self.participant_count, "participant")
        return f"{participants} finished {format_count(self.rater_count, 'task')}."

    def _fill(self, text: str) -> str:
        short = [row for row in self.pairs if row.state is PairState.REPLACEMENTS_USED_UP]
        return text.format(
            missing=format_count(self.missing_participants, "participant"),
            active=f"{self.active_count:,}",
            short_pairs=format_list(row.pair for row in short),
            required_replacements=max((row.required_replacements for row in short), default=0),
            required_budget=self.spending and self.spending.projected,
        )


def read_study_status(context: StudyContext) -> StudyStatus:
    """Read the status of the study of `context` from one snapshot, without calling a provider."""
    with context.database.begin_snapshot() as connection:
        return compute_study_status(connection, context.study, context.time_limit)


def compute_study_status(
    connection: Connection, study: Study, time_limit: timedelta
) -> StudyStatus:
    """Compute a study's status within the caller's snapshot.

    Parameters
    ----------
    connection
        To the study's database.
    study
        The current study file.
    time_limit
        An unfinished assignment older than this counts as a dropout.

    Returns
    -------
    StudyStatus
    """
    pairs = read_pair_progress(connection, study, time_limit)
    # The pairs that are rated together share their tasks.
    tasks = {task.task_id: task for row in pairs for task in row.tasks}.values()
    active_count = sum(task.active_count for task in tasks)
    is_paid = bool(study.recruit and study.recruit.is_paid)
    launch = read_launch(connection) if is_paid else None
    tasks_per_submission = launch.tasks_per_submission if launch else 1
    missing_count = count_missing_participants(connection, tasks_per_submission)
    pause = settings.read_setting(connection, settings.PAUSED)
    spending = None
    if launch and launch.is_published:
        # A dropout's slot is released by the next synchronization, and costs nothing.
        overdue_count = sum(task.overdue_count for task in tasks)
        taken_slots = count_taken_slots(connection, tasks_per_submission) - overdue_count
        reward_count = taken_slots + launch.reward_offset
        unfilled_count = max(0, missing_count - active_count)
        spending = _read_spending(connection, study, launch, reward_count, unfilled_count)
        state = _get_posting_state(launch, spending, reward_count)
    elif pause not in (None, settings.NEVER_OPENED):
        state = StudyState.PAUSED
    elif is_paid or pause:
        state = StudyState.DRAFT if launch and launch.is_draft else StudyState.NOT_LAUNCHED
    else:
        state = StudyState.RECRUITING
    finishers = select(func.count(Assignment.rater.distinct())).filter_by(state=State.FINISHED)
    finishers = finishers.select_from(Assignment).join(StoredTask).where(~StoredTask.simulated)
    return StudyStatus(
        state=_get_final_state({row.state for row in pairs}) or state,
        pairs=pairs,
        participant_count=connection.scalar(finishers) or 0,
        rater_count=sum(task.finished_count for task in tasks),
        active_count=active_count,
        dropout_count=sum(task.dropout_count for task in tasks),
        withdrawn_count=count_withdrawn_tasks(connection),
        screened_count=count_screenings(connection),
        missing_participants=missing_count,
        median_minutes=compute_median_minutes(connection),
        spending=spending,
        flagged_raters=read_flagged_raters(connection),
    )


def _get_final_state(pair_states: set[PairState]) -> StudyState | None:
    """Return the state of a study that has no open slot, or None if it has one."""
    if PairState.RECRUITING in pair_states:
        return None
    if PairState.CLEANING in pair_states:
        return StudyState.CLEANING
    is_short = PairState.REPLACEMENTS_USED_UP in pair_states
    return StudyState.REPLACEMENTS_USED_UP if is_short else StudyState.COMPLETE


def _get_posting_state(launch: Launch, spending: Spending, reward_count: int) -> StudyState:
    if launch.paused_by is PausedBy.RESEARCHER:
        return StudyState.PAUSED
    if launch.paused_by is PausedBy.PROVIDER_WEBSITE:
        return StudyState.PAUSED_ON_PROVIDER
    if spending.projected > spending.committed:
        if spending.committed + launch.slot_cost > spending.budget:
            return StudyState.BUDGET_EXHAUSTED
        if reward_count >= launch.max_slots:
            return StudyState.SLOT_LIMIT_REACHED
    return StudyState.RECRUITING


def _read_spending(
    connection: Connection, study: Study, launch: Launch, reward_count: int, unfilled_count: int
) -> Spending:
    costs = select(func.coalesce(func.sum(Payment.cost_cents), 0))
    bonus_cents = connection.execute(costs.filter_by(kind="bonus")).scalar_one()
    paid_cents = connection.execute(costs.where(Payment.is_confirmed)).scalar_one()
    committed = reward_count * launch.slot_cost + from_cents(bonus_cents)
    return Spending(
        currency=launch.currency,
        budget=(study.recruit and study.recruit.budget) or Decimal(0),
        paid=from_cents(paid_cents),
        committed=committed,
        projected=committed + unfilled_count * launch.slot_cost,
    )
