"""Compare the database with the provider: who is paid or owed, and how many slots are required."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import Enum
from statistics import median
from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from normstudy.server.context.launch_record import Launch
from normstudy.server.context.screenings import hash_screened_id
from normstudy.server.context.slots import count_taken_slots, release_slots
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db import models
from normstudy.server.db.models import Assignment, Payment, Rater, State, Withdrawal
from normstudy.server.recruiting.demand import count_missing_participants
from normstudy.server.recruiting.providers.interface import (
    Posting,
    PostingState,
    Submission,
    SubmissionState,
)
from normstudy.server.recruiting.providers.registry import require_paid_provider
from normstudy.server.recruiting.rejections import sync_rejections
from normstudy.study.recruit import from_cents, get_min_hourly_rate

WITHDRAWN_NAME = "(withdrawn)"
# Prolific approves asynchronously, and silently skips a submission that it cannot approve.
APPROVAL_TIMEOUT = timedelta(minutes=15)
# A finisher who has not submitted on the provider within this time is likely to time out.
SUBMISSION_TIMEOUT = timedelta(minutes=5)


class PaymentStatus(Enum):
    """The status of a reward. The values appear in the `state` column of the payments file."""

    PAID = "paid"
    APPROVING = "approved, being processed there"
    DUE = "to be paid"
    UNSUBMITTED = "finished here, not yet submitted there"
    OWED = "owed: finished here, but cannot be approved there"
    UNFINISHED = "submitted there without finishing here"
    PAID_UNFINISHED = "paid there without finishing here"
    UNKNOWN = "holding a place there without finishing here"
    SCREENED_OUT = "screened out here, and not returned there"


_STATUS_IF_FINISHED = {
    SubmissionState.PAID: PaymentStatus.PAID,
    SubmissionState.SUBMITTED: PaymentStatus.DUE,
    SubmissionState.ACTIVE: PaymentStatus.UNSUBMITTED,
}
_STATUS_IF_UNFINISHED = {
    SubmissionState.PAID: PaymentStatus.PAID_UNFINISHED,
    SubmissionState.SUBMITTED: PaymentStatus.UNFINISHED,
    SubmissionState.OTHER: PaymentStatus.UNKNOWN,
}


class Payable(NamedTuple):
    """One reward that counts against the budget."""

    payee: str  # the keyed hash of the participant's id, which outlasts an erasure
    name: str  # the participant's id, or WITHDRAWN_NAME
    status: PaymentStatus
    submission: Submission | None


class _Finisher(NamedTuple):
    name: str
    is_past_time_limit: bool
    is_overdue: bool = False  # finished more than SUBMISSION_TIMEOUT ago


@dataclass(frozen=True)
class Reconciliation:
    """A snapshot of the database and of the provider's records of one posting."""

    launch: Launch
    budget: Decimal
    min_hourly_rate: Decimal
    posting: Posting
    submissions: list[Submission]
    payables: list[Payable]  # one for each finisher, and for each other submission that has a cost
    payments: list[Payment]
    late_recruiter_ids: list[str]  # finished after the time limit, with the budget exhausted
    partial_recruiter_ids: list[str]  # finished some of a submission's tasks, and then left
    missing_participants: int  # the minimum number required in addition to the finishers
    active_raters: int  # active assignments of participants from the provider
    pending_raters: int  # active submissions that have no assignment yet
    taken_slots: int  # see `count_taken_slots`
    has_overdue_submission: bool  # the provider is likely to refill a finisher's slot
    rejected_slots: int  # of rejected submissions that still occupy one, as on MTurk

    def get_payables(self, *statuses: PaymentStatus) -> list[Payable]:
        """Return the payables that have one of `statuses`."""
        return [payable for payable in self.payables if payable.status in statuses]

    @property
    def completed_payables(self) -> list[Payable]:
        """Those of participants who finished the assignment and submitted on the provider."""
        return self.get_payables(PaymentStatus.PAID, PaymentStatus.APPROVING, PaymentStatus.DUE)

    @property
    def bonuses(self) -> list[Payment]:
        """The recorded bonuses, including those with an unknown outcome."""
        return [payment for payment in self.payments if payment.kind == "bonus"]

    @property
    def bonus_cost(self) -> Decimal:
        """The cost of `bonuses`, including fees."""
        return from_cents(sum(bonus.cost_cents for bonus in self.bonuses))

    @property
    def committed_cost(self) -> Decimal:
        """The amount that is spent, due or owed, assuming that all active raters finish."""
        return (len(self.payables) + self.active_raters) * self.launch.slot_cost + self.bonus_cost

    @property
    def free_slots(self) -> int:
        """The number of the posting's slots that no submission occupies."""
        occupied = sum(each.state is not SubmissionState.RELEASED for each in self.submissions)
        return self.posting.slot_count - occupied

    @property
    def refilled_slots(self) -> int:
        """The rewards without a slot on the provider, less the slots without a reward."""
        submissions = (payable.submission for payable in self.payables if payable.submission)
        released_count = sum(each.state is SubmissionState.RELEASED for each in submissions)
        return released_count - self.rejected_slots

    @property
    def required_slots(self) -> int:
        """The posting's slot count that would fill every quota."""
        return len(self.payables) - self.refilled_slots + self.missing_participants

    @property
    def affordable_rewards(self) -> int:
        """The number of rewards that the budget covers after `bonus_cost`."""
        return int((self.budget - self.bonus_cost) / self.launch.slot_cost)

    @property
    def affordable_slots(self) -> int:
        """The posting's maximum slot count under the budget."""
        return self.affordable_rewards - self.refilled_slots

    @property
    def allowed_slots(self) -> int:
        """The posting's maximum slot count under both the budget and `launch.max_slots`."""
        return min(self.affordable_slots, self.launch.max_slots - self.refilled_slots)

    @property
    def has_only_surplus_slots(self) -> bool:
        """Whether the posting has more slots than required, and current raters fill every quota."""
        is_covered = self.missing_participants <= self.active_raters + self.pending_raters
        return is_covered and self.posting.slot_count > self.required_slots

    @property
    def is_stopped(self) -> bool:
        """Whether the posting was closed manually, that is, before every slot was submitted."""
        is_active = any(each.state is SubmissionState.ACTIVE for each in self.submissions)
        return self.posting.state is PostingState.CLOSED and (self.free_slots > 0 or is_active)

    @property
    def median_minutes(self) -> float | None:
        """The median duration of the completed submissions, or None if there are none."""
        submissions = (payable.submission for payable in self.completed_payables)
        durations = [each.minutes for each in submissions if each and each.minutes]
        return median(durations) if durations else None

    def compute_max_assignments(self, additional_cost: Decimal = Decimal(0)) -> int:
        """Return the budget's limit on active and finished assignments, after `additional_cost`."""
        remaining_budget = self.budget - self.committed_cost - additional_cost
        return self.taken_slots + max(0, int(remaining_budget // self.launch.slot_cost))

    def sum_bonus_cents(self) -> Counter[str]:
        """Return the sum of `bonuses` for each payee, in cents."""
        cents = Counter[str]()
        for bonus in self.bonuses:
            cents[bonus.payee] += bonus.cents
        return cents


def reconcile_posting(context: StudyContext, launch: Launch) -> Reconciliation:
    """Compare the posting of `launch` with the database; record abandoned slots and rejections.

    It sends one request for the posting, and one for each page of submissions.
    """
    provider, posting_id = require_paid_provider(context), str(launch.posting_id)
    # Read the provider first, so that a concurrent finisher can only lower `required_slots`.
    posting, submissions = provider.fetch_posting(posting_id), provider.list_submissions(posting_id)
    release_abandoned_slots(context, submissions)
    rejected = sync_rejections(context.database, submissions)
    assignment_query = (
        select(Rater.recruiter_id, Assignment.state, Assignment.started_at, Assignment.finished_at)
        .join(Assignment)
        .where(~Rater.simulated, Rater.submission.is_not(None))
        .order_by(Assignment.nth_task)
    )
    withdrawal_query = select(Withdrawal).where(Withdrawal.payee.is_not(None))
    with context.database.begin_snapshot() as connection:
        all_rows = connection.execute(assignment_query).all()
        withdrawals = connection.execute(withdrawal_query).all()
        payments = read_payments(connection)
        screened_keys = set(connection.scalars(select(models.Screening.key)))
        missing_participants = count_missing_participants(connection, launch.tasks_per_submission)
        taken_slots = count_taken_slots(connection, launch.tasks_per_submission)
    # A participant's latest assignment has the state of their whole submission.
    rows = {row.recruiter_id: row for row in all_rows}.values()
    start_times = {row.recruiter_id: row.started_at for row in reversed(all_rows)}
    now = models.get_utc_now()
    cutoff = now - context.time_limit
    finishers = {w.payee: _Finisher(WITHDRAWN_NAME, w.day < cutoff.date()) for w in withdrawals}
    for recruiter_id, state, _, finished_at in rows:
        if state == State.FINISHED:
            is_overdue = finished_at is not None and finished_at < now - SUBMISSION_TIMEOUT
            finisher = _Finisher(recruiter_id, start_times[recruiter_id] < cutoff, is_overdue)
            finishers[context.tokens.hash_payee(recruiter_id)] = finisher
    payables = _match_payables(context, finishers, screened_keys, submissions, payments)
    rejected_payees = set(map(context.tokens.hash_payee, rejected))
    payables = [payable for payable in payables if payable.payee not in rejected_payees]
    assigned_ids = {row.recruiter_id for row in rows if row.state != State.EXPIRED}
    active_ids = [s.participant_id for s in submissions if s.state is SubmissionState.ACTIVE]
    unsubmitted = (each for each in payables if each.status is PaymentStatus.UNSUBMITTED)
    expired_rows = [row for row in rows if row.state == State.EXPIRED]
    # Those with a payable have submitted on the provider, and are listed under its status.
    partial_ids = {row.recruiter_id for row in all_rows if row.state == State.FINISHED}
    partial_ids &= {row.recruiter_id for row in expired_rows if not row.finished_at}
    partial_ids -= {payable.name for payable in payables} | rejected.keys()
    return Reconciliation(
        launch=launch,
        budget=provider.recruit.budget or Decimal(0),
        min_hourly_rate=get_min_hourly_rate(provider.recruit.service, launch.currency),
        posting=posting,
        submissions=submissions,
        payables=payables,
        payments=payments,
        late_recruiter_ids=[row.recruiter_id for row in expired_rows if row.finished_at],
        partial_recruiter_ids=sorted(partial_ids),
        missing_participants=missing_participants,
        active_raters=sum(row.state == State.ACTIVE for row in rows),
        pending_raters=sum(participant_id not in assigned_ids for participant_id in active_ids),
        taken_slots=taken_slots,
        has_overdue_submission=any(finishers[each.payee].is_overdue for each in unsubmitted),
        rejected_slots=sum(
            each.state is not SubmissionState.RELEASED for each in rejected.values()
        ),
    )


def release_abandoned_slots(context: StudyContext, submissions: list[Submission]) -> None:
    """Release assignments that are past the time limit or inactive in `submissions`."""
    # Intersect in Python, because a database limits the number of a query's parameters.
    active_query = select(Rater.submission).join(Assignment).where(models.IS_ACTIVE)
    with context.database.read() as connection:
        active_ids = set(connection.scalars(active_query))
    inactive_ids = {each.id for each in submissions if each.state is not SubmissionState.ACTIVE}
    is_past_time_limit = Assignment.started_at < models.get_utc_now() - context.time_limit
    release_slots(context, or_(Rater.submission.in_(active_ids & inactive_ids), is_past_time_limit))


def read_payments(connection: Connection) -> list[Payment]:
    """Return all recorded payments, oldest first."""
    rows = connection.execute(select(Payment).order_by(Payment.at, Payment.key))
    return [Payment(**row) for row in rows.mappings()]


def _match_payables(
    context: StudyContext,
    finishers: dict[str, _Finisher],
    screened_keys: set[str],
    submissions: list[Submission],
    payments: list[Payment],
) -> list[Payable]:
    """Match by participant, because MTurk reuses the id of an abandoned submission."""
    cutoff = models.get_utc_now() - APPROVAL_TIMEOUT
    rewards = (payment for payment in payments if payment.kind == "reward")
    approved = {reward.payee for reward in rewards if reward.is_confirmed and reward.at > cutoff}
    payables, unmatched = [], dict(finishers)
    for submission in sorted(submissions, key=lambda each: each.state.value):
        payee = context.tokens.hash_payee(submission.participant_id)
        name = finishers[payee].name if payee in finishers else submission.participant_id
        status = _STATUS_IF_UNFINISHED.get(submission.state)
        if status and hash_screened_id(context, submission.participant_id) in screened_keys:
            status = PaymentStatus.SCREENED_OUT
        if unmatched.pop(payee, None):
            status = _STATUS_IF_FINISHED.get(submission.state, PaymentStatus.OWED)
        if status is PaymentStatus.DUE and payee in approved:
            status = PaymentStatus.APPROVING
        if status:
            payables.append(Payable(payee, name, status, submission))
    for payee, finisher in unmatched.items():  # MTurk lists only submitted assignments
        status = PaymentStatus.OWED if finisher.is_past_time_limit else PaymentStatus.UNSUBMITTED
        payables.append(Payable(payee, finisher.name, status, None))
    return payables
