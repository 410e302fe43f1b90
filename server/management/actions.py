"""Launch, pause and resume, each with a report of what happened.

A terminal confirms a plan through a callback, while the provider lock is held. A web page shows
the result of `plan_launch` or `plan_payment`, and later passes `require_plan` of its digest as
that callback, so that nothing is bought or paid other than what was shown.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.management.status.states import StudyState
from normstudy.server.management.status.summary import StudyStatus, read_study_status
from normstudy.server.recruiting.capacity import CapacityChange
from normstudy.server.recruiting.launch.launcher import Confirm, Quote, launch_study
from normstudy.server.recruiting.pausing import set_entry_paused
from normstudy.server.recruiting.payments import Bill
from normstudy.server.recruiting.providers.interface import DraftProvider
from normstudy.server.recruiting.providers.registry import get_provider


class PlanChangedError(NormstudyError):
    """The plan differs from the one that the researcher confirmed."""


class Outcome(Enum):
    """What a launch, pause or resumption did."""

    DRAFT_SAVED = auto()
    SLOTS_OPENED = auto()
    LINK_READY = auto()
    RESUMED = auto()
    ALREADY_OPEN = auto()
    NOTHING_OPENED = auto()
    PAUSED = auto()


_MESSAGES = {
    Outcome.DRAFT_SAVED: "Saved as a draft, and nothing was spent. Look at it here: {url}",
    Outcome.SLOTS_OPENED: "Launched {slots} on posting {posting_id}. Keep the server running.",
    Outcome.LINK_READY: "The study is ready. Give your pool this link: {url}",
    Outcome.RESUMED: "Resumed.",
    Outcome.ALREADY_OPEN: "The study was already open, and no slot was added.",
    Outcome.NOTHING_OPENED: "No slot was opened.",
    Outcome.PAUSED: "Those who have started can finish.",
}


@dataclass(frozen=True)
class ActionResult:
    """The outcome of an action, and the study's status after it."""

    outcome: Outcome
    status: StudyStatus
    added_slots: int = 0
    posting_id: str | None = None
    url: str = ""  # of a draft on the provider, or the entry URL for a pool

    @property
    def message(self) -> str:
        """The outcome as a sentence."""
        slots = format_count(self.added_slots, "slot")
        return _MESSAGES[self.outcome].format(slots=slots, posting_id=self.posting_id, url=self.url)


class _QuoteReady(Exception):  # noqa: N818
    def __init__(self, quote: Quote) -> None:
        self.quote = quote


def plan_launch(context: StudyContext, *, pilot: int | None = None) -> Quote | None:
    """Validate a launch and return its quote, without buying or opening anything.

    The parameters and errors are those of `launch_study`. A study with entry by link has no quote.
    """
    if not (context.study.recruit and context.study.recruit.is_paid):
        return None

    def cancel_launch(quote: Quote) -> None:
        raise _QuoteReady(quote)

    try:  # so that the quote comes from the code that acts on it
        launch_study(context, pilot=pilot, confirm=cancel_launch)
    except _QuoteReady as ready:
        return ready.quote
    return None


def compute_plan_digest(plan: Quote | Bill) -> str:
    """Return a digest of everything in `plan` that costs money or selects participants."""
    launch = plan.launch
    terms: list[object] = [launch.currency, launch.reward, launch.slot_cost]
    if isinstance(plan, Bill):
        terms += [sorted(payable.payee for payable in plan.rewards)]
        terms += [sorted((payable.payee, amount) for payable, amount in plan.bonuses.items())]
    else:
        terms += [plan.new_slots, plan.price, launch.max_slots, launch.draft_terms]
    return compute_digest(repr(terms))


def require_plan(digest: str) -> Callable[[Quote | Bill], None]:
    """Return a `confirm` callback that raises PlanChangedError unless the plan has `digest`."""

    def validate_plan(plan: Quote | Bill) -> None:
        if compute_plan_digest(plan) != digest:
            raise PlanChangedError(
                "The slots or payments have changed since they were shown. Nothing was done. "
                "Review them again."
            )

    return validate_plan


def run_launch(
    context: StudyContext, *, confirm: Confirm, pilot: int | None = None, draft: bool = False
) -> ActionResult:
    """Launch the study as `launch_study` does, and report what was opened."""
    launch, change = launch_study(context, pilot=pilot, confirm=confirm, draft=draft)
    status, provider = read_study_status(context), get_provider(context)
    if launch is None:
        outcome = Outcome.LINK_READY if _has_free_slot(status) else Outcome.NOTHING_OPENED
        return ActionResult(outcome, status, url=provider.get_entry_url())
    if launch.is_draft and isinstance(provider, DraftProvider):
        url = provider.get_posting_url(str(launch.posting_id))
        return ActionResult(Outcome.DRAFT_SAVED, status, url=url)
    return ActionResult(_get_outcome(change), status, change.added_slots, launch.posting_id)


def pause_study(context: StudyContext) -> ActionResult:
    """Stop admitting new participants."""
    set_entry_paused(context, paused=True)
    return ActionResult(Outcome.PAUSED, read_study_status(context))


def resume_study(context: StudyContext) -> ActionResult:
    """End a pause, and report whether a new participant can now enter."""
    was_open = _has_free_slot(read_study_status(context))
    change = set_entry_paused(context, paused=False)
    status, launch = read_study_status(context), context.get_launch()
    change = change or CapacityChange(was_open=was_open, is_open=_has_free_slot(status))
    outcome = _get_outcome(change)
    return ActionResult(outcome, status, change.added_slots, launch.posting_id if launch else None)


def _has_free_slot(status: StudyStatus) -> bool:
    is_recruiting = status.state is StudyState.RECRUITING
    return is_recruiting and status.missing_participants > status.active_count


def _get_outcome(change: CapacityChange) -> Outcome:
    if change.added_slots:
        return Outcome.SLOTS_OPENED
    if not change.is_open:
        return Outcome.NOTHING_OPENED
    return Outcome.ALREADY_OPEN if change.was_open else Outcome.RESUMED
