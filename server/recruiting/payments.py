"""Pay each finisher exactly once. Every payment is recorded before it is sent.

Payment does not depend on whether the ratings are usable, and no submission is ever rejected.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import batched

import tenacity
from sqlalchemy import Delete, Update, bindparam, delete, insert, update

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import Launch, save_launch
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.db.models import Payment, get_utc_now
from normstudy.server.recruiting import capacity, reconciliation
from normstudy.server.recruiting.providers import errors, interface
from normstudy.server.recruiting.providers.registry import require_paid_provider
from normstudy.server.recruiting.reconciliation import Payable, PaymentStatus, Reconciliation
from normstudy.study.recruit import from_cents, round_up_to_cents

_CONFIRM_PAYMENT = update(Payment).values(is_confirmed=True)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bill:
    """The rewards and bonuses that the researcher confirms before they are paid."""

    snapshot: Reconciliation
    rewards: list[Payable]
    bonuses: dict[Payable, Decimal]
    cost_by_amount: dict[Decimal, Decimal]  # of each distinct bonus, including fees
    resent_keys: list[str]  # of the unconfirmed records that `bonuses` replace

    @property
    def launch(self) -> Launch:
        """The launch record."""
        return self.snapshot.launch

    @property
    def is_empty(self) -> bool:
        """Whether nothing is due."""
        return not (self.rewards or self.bonuses)

    @property
    def retained(self) -> Reconciliation:
        """`snapshot` without the records in `resent_keys`."""
        payments = [each for each in self.snapshot.payments if each.key not in self.resent_keys]
        return replace(self.snapshot, payments=payments)

    @property
    def bonus_cost(self) -> Decimal:
        """The cost of `bonuses`, including fees."""
        return sum((self.cost_by_amount[amount] for amount in self.bonuses.values()), Decimal(0))

    @property
    def total_cost(self) -> Decimal:
        """The cost of `rewards` and `bonuses`, including fees."""
        return len(self.rewards) * self.launch.slot_cost + self.bonus_cost

    def validate_budget(self) -> None:
        """Raise NormstudyError unless recruit.budget covers this bill."""
        snapshot, slot_cost = self.retained, self.launch.slot_cost
        # A reward was counted against the budget when it was earned. A bonus is a new cost, and
        # must leave enough for everyone who is owed, is active, or could take an open slot.
        if self.bonuses:
            is_open = snapshot.posting.state is interface.PostingState.OPEN
            reserved_slots = snapshot.pending_raters + is_open * max(0, snapshot.free_slots)
            total = snapshot.committed_cost + reserved_slots * slot_cost + self.bonus_cost
        else:
            statuses = PaymentStatus.PAID_UNFINISHED, PaymentStatus.SCREENED_OUT
            states = [p.submission.state for p in snapshot.get_payables(*statuses) if p.submission]
            paid_count = states.count(interface.SubmissionState.PAID)
            reward_count = len(snapshot.completed_payables) + paid_count
            total = reward_count * slot_cost + snapshot.bonus_cost
        if self.total_cost and total > snapshot.budget:
            raise NormstudyError(
                f"The total cost would be {total} {self.launch.currency}, with fees and reserved "
                f"slots. recruit.budget is {snapshot.budget}, so raise it by "
                f"{total - snapshot.budget}."
            )


def plan_payment(
    context: StudyContext, *, bonus: Decimal | None = None, resend: bool = False
) -> Bill | None:
    """Return what `pay_participants` would pay, or None without a published posting."""
    with capacity.lock_launch(context) as launch:
        if launch and launch.is_published:
            return _create_bill(context, launch, bonus, resend=resend)
    return None


def pay_participants(
    context: StudyContext, *, bonus: Decimal | None, resend: bool, confirm: Callable[[Bill], None]
) -> Reconciliation:
    """Approve the submissions that are due, and pay bonuses.

    Parameters
    ----------
    bonus
        The total bonus that each finisher should have. Only the difference is paid.
    resend
        Whether to send again the recorded bonuses that the provider does not list.
    confirm
        Called before anything is paid. It raises to cancel the payment.

    Returns
    -------
    Reconciliation
        The state after the payments.

    Raises
    ------
    NormstudyError
        If the study has no published posting, the budget is too small, or a payment is rejected.
    """
    require_paid_provider(context)
    with capacity.lock_launch(context) as launch:
        if launch is None or not launch.is_published:
            raise NormstudyError("This study is not launched. Run `normstudy launch` first.")
        bill = _create_bill(context, launch, bonus, resend=resend)
        if bill.is_empty:
            return bill.snapshot
        bill.validate_budget()
        confirm(bill)
        _execute_for_keys(context, delete(Payment), bill.resent_keys)
        snapshot = bill.retained
        max_assignments = snapshot.compute_max_assignments(bill.bonus_cost)
        save_launch(context.database, launch, max_assignments=max_assignments)
        _pay_rewards(context, snapshot, bill)
        _pay_bonuses(context, snapshot, bill)
        return _confirm_payments(context, _wait_for_approvals(context, launch))


def iter_payment_rows(snapshot: Reconciliation) -> Iterator[Sequence[object]]:
    """Yield the column names of the payments file, then one row for each reward and bonus."""
    launch = snapshot.launch
    names = {payable.payee: payable.name for payable in snapshot.payables}
    sent_at = {each.payee: each.at for each in snapshot.payments if each.kind == "reward"}
    yield ["participant", "kind", "amount", "with_fees", "currency", "state", "sent_at_utc"]
    for payee, name, status, _ in snapshot.payables:
        amounts = launch.reward, launch.slot_cost
        yield [name, "reward", *amounts, launch.currency, status.value, sent_at.get(payee)]
    for bonus in snapshot.bonuses:
        amounts = from_cents(bonus.cents), from_cents(bonus.cost_cents)
        state = "paid" if bonus.is_confirmed else "sent, not confirmed"
        yield [names.get(bonus.payee), "bonus", *amounts, launch.currency, state, bonus.at]


def _create_bill(
    context: StudyContext, launch: Launch, bonus: Decimal | None, *, resend: bool
) -> Bill:
    """The caller must hold `capacity.lock_launch`."""
    if resend and not bonus:
        raise NormstudyError("--resend needs --bonus, with the amount that was sent before.")
    provider, bonus = require_paid_provider(context), bonus or Decimal(0)
    snapshot = _confirm_payments(context, reconciliation.reconcile_posting(context, launch))
    snapshot = _import_bonuses(context, snapshot, bonus)
    completed = snapshot.completed_payables
    payees = {payable.payee for payable in completed} if resend else set()
    resent_keys = [b.key for b in snapshot.bonuses if b.payee in payees and not b.is_confirmed]
    bill = Bill(snapshot, snapshot.get_payables(PaymentStatus.DUE), {}, {}, resent_keys)
    paid_cents = bill.retained.sum_bonus_cents()
    differences = {payable: bonus - from_cents(paid_cents[payable.payee]) for payable in completed}
    bonuses = {payable: amount for payable, amount in differences.items() if amount > 0}
    costs = {each: round_up_to_cents(provider.get_price(each, 1)) for each in set(bonuses.values())}
    return replace(bill, bonuses=bonuses, cost_by_amount=costs)


def _pay_rewards(context: StudyContext, snapshot: Reconciliation, bill: Bill) -> None:
    provider, launch = require_paid_provider(context), bill.launch
    recorded_keys = {payment.key for payment in snapshot.payments}
    rows = [_build_row("reward", each, launch.reward, launch.slot_cost) for each in bill.rewards]
    _insert_payments(context, [row for row in rows if row["key"] not in recorded_keys])
    if submissions := [payable.submission for payable in bill.rewards if payable.submission]:
        logger.info("Approving %d reward(s) of %s %s.", len(rows), launch.reward, launch.currency)
        try:
            provider.approve_submissions(submissions)
        except errors.UnknownOutcomeError, errors.RateLimitError:
            _approve_remaining(context, launch, submissions)
    keys = [str(row["key"]) for row in rows]
    _execute_for_keys(context, _CONFIRM_PAYMENT.values(at=get_utc_now()), keys)


@errors.call_with_retries
def _approve_remaining(
    context: StudyContext, launch: Launch, submissions: list[interface.Submission]
) -> None:
    provider = require_paid_provider(context)
    listed = provider.list_submissions(str(launch.posting_id))
    unpaid_ids = {each.id for each in listed if each.state is interface.SubmissionState.SUBMITTED}
    provider.approve_submissions([each for each in submissions if each.id in unpaid_ids])


@tenacity.retry(
    retry=tenacity.retry_if_result(
        lambda result: bool(result.get_payables(PaymentStatus.APPROVING))
    ),
    stop=tenacity.stop_after_attempt(4),
    wait=tenacity.wait_exponential(),
    retry_error_callback=lambda state: state.outcome and state.outcome.result(),
)
def _wait_for_approvals(context: StudyContext, launch: Launch) -> Reconciliation:
    """Poll for up to 7 seconds while the provider processes approvals asynchronously."""
    return reconciliation.reconcile_posting(context, launch)


def _pay_bonuses(context: StudyContext, snapshot: Reconciliation, bill: Bill) -> None:
    provider, launch = require_paid_provider(context), bill.launch
    paid_cents = snapshot.sum_bonus_cents()
    for batch in batched(bill.bonuses.items(), provider.bonus_batch_size, strict=False):
        rows = [
            _build_row("bonus", each, amount, bill.cost_by_amount[amount], paid_cents[each.payee])
            for each, amount in batch
        ]
        keys = [str(row["key"]) for row in rows]
        amounts = {payable.submission: amount for payable, amount in batch if payable.submission}
        idempotency_key = compute_digest(" ".join(keys))
        send_bonuses = provider.prepare_bonuses(str(launch.posting_id), amounts, idempotency_key)
        _insert_payments(context, rows)
        total = sum(amounts.values())
        logger.info("Sending %d bonus(es), in total %s %s.", len(rows), total, launch.currency)
        try:
            send_bonuses()
        except errors.RejectedError as error:  # not logged, since its message may have an id
            _execute_for_keys(context, delete(Payment), keys)
            logger.info("%s rejected %d bonus(es).", provider.name, len(rows))
            raise NormstudyError(f"{error} The remaining bonuses were not sent.") from None
        except errors.UnknownOutcomeError:  # never retried; _confirm_payments looks them up
            logger.info("The outcome of %d bonus(es) is unknown.", len(rows))
        else:
            _execute_for_keys(context, _CONFIRM_PAYMENT, keys)


def _confirm_payments(context: StudyContext, snapshot: Reconciliation) -> Reconciliation:
    """Mark as confirmed the recorded payments that the provider lists as paid."""
    provider, paid_cents = require_paid_provider(context), snapshot.sum_bonus_cents()
    payables = {payable.payee: payable for payable in reversed(snapshot.payables)}
    keys = []
    for payment in snapshot.payments:
        payable = payables.get(payment.payee)
        if payment.is_confirmed or payable is None or payable.submission is None:
            continue
        if payment.kind == "reward":
            is_paid = payable.status is PaymentStatus.PAID
        else:
            is_paid = (
                provider.fetch_bonus_total(payable.submission) * 100 >= paid_cents[payment.payee]
            )
        if is_paid:
            keys.append(payment.key)
    _execute_for_keys(context, _CONFIRM_PAYMENT, keys)
    return _reload_payments(context, snapshot)


def _import_bonuses(
    context: StudyContext, snapshot: Reconciliation, bonus: Decimal
) -> Reconciliation:
    """Record bonuses that only the provider lists: paid on its website, or lost in a restore."""
    provider, paid_cents = require_paid_provider(context), snapshot.sum_bonus_cents()
    rows, get_price = [], cache(provider.get_price)
    for payable in snapshot.completed_payables:
        recorded = from_cents(paid_cents[payable.payee])
        if recorded >= bonus or payable.submission is None:
            continue
        if (amount := provider.fetch_bonus_total(payable.submission) - recorded) > 0:
            cost = round_up_to_cents(get_price(amount, 1))
            row = _build_row("bonus", payable, amount, cost, paid_cents[payable.payee])
            rows.append(row | {"is_confirmed": True})
    _insert_payments(context, rows)
    return _reload_payments(context, snapshot)


def _reload_payments(context: StudyContext, snapshot: Reconciliation) -> Reconciliation:
    with context.database.read() as connection:
        return replace(snapshot, payments=reconciliation.read_payments(connection))


def _build_row(
    kind: str, payable: Payable, amount: Decimal, cost: Decimal, previous_cents: int = 0
) -> dict[str, object]:
    """The primary key is deterministic, so a duplicate payment violates it. Keep its format."""
    key = f"{kind} {payable.payee} {previous_cents}"
    cents = {"cents": int(amount * 100), "cost_cents": int(cost * 100)}
    return {"key": key, "kind": kind, "payee": payable.payee, **cents, "is_confirmed": False}


def _insert_payments(context: StudyContext, rows: list[dict[str, object]]) -> None:
    if rows:
        with context.database.write() as connection:
            connection.execute(insert(Payment).values(at=get_utc_now()), rows)


def _execute_for_keys(context: StudyContext, statement: Update | Delete, keys: list[str]) -> None:
    if parameters := [{"payment_key": key} for key in keys]:
        with context.database.write() as connection:
            connection.execute(statement.where(Payment.key == bindparam("payment_key")), parameters)
