"""What a reconciliation shows that needs the researcher's attention."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from normstudy.formatting import format_count
from normstudy.server.context.launch_record import PausedBy
from normstudy.server.recruiting.reconciliation import PaymentStatus, Reconciliation
from normstudy.study.recruit import compute_hourly_rate, compute_min_reward, from_cents

_HINTS = {
    PaymentStatus.UNSUBMITTED: "They can open their link again to submit.",
    PaymentStatus.OWED: "Approve or pay them manually on the service.",
    PaymentStatus.UNFINISHED: "Ask them to return it; otherwise it is approved automatically.",
    PaymentStatus.PAID_UNFINISHED: "They count against the budget.",
    PaymentStatus.UNKNOWN: "They count against the budget, in case they were paid.",
    PaymentStatus.SCREENED_OUT: "They are owed nothing, but count against the budget until they "
    "return it, because the service approves a submission automatically.",
}


class Remedy(Enum):
    """A step that the terminal and the web pages each offer in their own way."""

    RESUME = auto()
    RESEND = auto()
    RAISE_BUDGET = auto()
    LAUNCH = auto()
    AWAIT_SLOTS = auto()
    PAY_BONUS = auto()


class PaymentNote(NamedTuple):
    """One finding. It is private, since `lines` have participants' ids."""

    text: str
    lines: Sequence[str] = ()
    remedy: Remedy | None = None
    bonus: Decimal | None = None  # for PAY_BONUS


def list_payment_notes(snapshot: Reconciliation) -> Iterator[PaymentNote]:
    """Yield a note for each problem of `snapshot`."""
    launch = snapshot.launch
    for status, hint in _HINTS.items():
        if lines := [
            f"{name}  {submission.raw_status}, submission {submission.id}" if submission else name
            for _, name, _, submission in snapshot.get_payables(status)
        ]:
            yield PaymentNote(f"{status.value.capitalize()} ({len(lines):,}). {hint}", lines)
    if late_ids := snapshot.late_recruiter_ids:
        text = (
            "Answered every item after the time limit, with the budget exhausted "
            f"({len(late_ids):,}). They got no code, and can finish if you raise it."
        )
        yield PaymentNote(text, late_ids)
    if partial_ids := snapshot.partial_recruiter_ids:
        text = (
            f"Left before their last task ({len(partial_ids):,}). They got no code and no pay, "
            "and their finished tasks count. You can pay them on the service, or erase them."
        )
        yield PaymentNote(text, partial_ids)
    if snapshot.is_stopped or launch.paused_by in (PausedBy.RESEARCHER, PausedBy.PROVIDER_WEBSITE):
        yield PaymentNote("Recruiting is paused or stopped.", remedy=Remedy.RESUME)
    if launch.edited_fields:
        yield PaymentNote(
            "The draft was edited and published on the service's website: "
            f"{', '.join(launch.edited_fields)}. The budget counts the published reward, but the "
            "methods paragraph has the study file's filters."
        )
    notes = _check_bonuses(snapshot), _check_slots(snapshot), _check_hourly_rate(snapshot)
    yield from filter(None, notes)


def _check_bonuses(snapshot: Reconciliation) -> PaymentNote | None:
    names = {payable.payee: payable.name for payable in snapshot.payables}
    bonuses = (bonus for bonus in snapshot.bonuses if not bonus.is_confirmed)
    if not (lines := [f"{names.get(each.payee)}  {from_cents(each.cents)}" for each in bonuses]):
        return None
    text = f"Bonuses that were sent but are not confirmed ({len(lines):,}). That can take minutes."
    return PaymentNote(text, lines, Remedy.RESEND)


def _check_slots(snapshot: Reconciliation) -> PaymentNote | None:
    launch, required_slots = snapshot.launch, snapshot.required_slots
    shortfall = min(snapshot.missing_participants, required_slots - snapshot.allowed_slots)
    if shortfall > 0:
        is_affordable = required_slots <= snapshot.affordable_slots
        return PaymentNote(
            f"Recruiting stops {format_count(shortfall, 'slot')} short, which would cost "
            f"{shortfall * launch.slot_cost:,} {launch.currency}.",
            remedy=Remedy.LAUNCH if is_affordable else Remedy.RAISE_BUDGET,
        )
    if (pending_count := required_slots - snapshot.posting.slot_count) > 0:
        return PaymentNote(
            f"Slots still to be added: {pending_count:,}.", remedy=Remedy.AWAIT_SLOTS
        )
    return None


def _check_hourly_rate(snapshot: Reconciliation) -> PaymentNote | None:
    if not (minutes := snapshot.median_minutes):
        return None
    reward, paid_cents = snapshot.launch.reward, snapshot.sum_bonus_cents()
    bonus = compute_min_reward(snapshot.min_hourly_rate, minutes) - reward
    if all(paid_cents[payable.payee] >= bonus * 100 for payable in snapshot.completed_payables):
        return None
    text = (
        f"The median time is {minutes:.1f} minutes, so the reward is "
        f"{compute_hourly_rate(reward, minutes):.2f} an hour, under the minimum of "
        f"{snapshot.min_hourly_rate}."
    )
    return PaymentNote(text, remedy=Remedy.PAY_BONUS, bonus=bonus)
