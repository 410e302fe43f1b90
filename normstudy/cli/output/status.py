"""Format a study's status, the plans to confirm and their outcomes for the terminal."""

from collections.abc import Iterator, Sequence

from normstudy.errors import format_list
from normstudy.server.management.actions import ActionResult, Outcome
from normstudy.server.management.payment_notes import Remedy, list_payment_notes
from normstudy.server.management.status.pairs import PairProgress
from normstudy.server.management.status.states import PairState
from normstudy.server.management.status.summary import StudyStatus
from normstudy.server.recruiting.launch.launcher import DraftState, Quote
from normstudy.server.recruiting.payments import Bill
from normstudy.server.recruiting.reconciliation import PaymentStatus, Reconciliation
from normstudy.study.schema import Study

_PAIR_COLUMN = "Category-feature pair"
MAX_LISTED_FLAGS = 10
_DRAFT_NOTES = {
    DraftState.CURRENT: "the study file is unchanged since the draft was saved",
    DraftState.OUTDATED: "will be updated, because the study file or the slot count has changed",
    DraftState.DELETED: "was deleted on the service, and will be created again",
}
_REMEDIES = {
    Remedy.RESUME: "To continue: normstudy pause STUDY --resume",
    Remedy.RESEND: "Run `normstudy pay` later. If the service's website never lists them, add "
    "--resend and --bonus.",
    Remedy.RAISE_BUDGET: "To continue, raise recruit.budget, restart the server, and run "
    "`normstudy launch` again.",
    Remedy.LAUNCH: "To continue, run `normstudy launch` again.",
    Remedy.AWAIT_SLOTS: "If they do not appear, `normstudy launch` adds them or reports why it "
    "cannot.",
    Remedy.PAY_BONUS: "Pay the difference: normstudy pay STUDY --bonus {bonus}",
}


def format_status(status: StudyStatus, study: Study) -> Iterator[str]:
    """Yield the table of pairs, the latest flags, and the study's state with its fix."""
    yield from _format_progress(status.pairs, study.target_reliability)
    yield f"\n{status.headcount}"
    if status.screened_count or study.screening_questions:
        yield f"Screened out by the questions: {status.screened_count:,}"
    if status.flagged_raters:
        yield "\nLatest flagged raters"
    for flag in status.flagged_raters[:MAX_LISTED_FLAGS]:
        decision = "excluded" if flag.is_excluded else "kept"
        yield f"  {flag.recruiter_id} on {flag.pair}, {decision}: {flag.reason}"
    yield f"\n{status.summary} {status.fix}".rstrip()


def format_quote(quote: Quote, *, draft: bool) -> Iterator[str]:
    """Yield the slots, costs and filters that a launch, or with `draft` its draft, would have."""
    record, currency = quote.launch, quote.launch.currency
    reward = f"{record.reward} {currency}"
    if record.tasks_per_submission > 1:
        reward += f" for up to {record.tasks_per_submission:,} tasks"
    yield f"Slots to open    {quote.new_slots:,}, at a reward of {reward}"
    label = "Cost at launch" if draft else "Cost now"
    yield f"{label:17}{quote.price:,} {currency}, with fees"
    if record.max_slots > quote.total_slots:
        yield (
            f"At most          {record.max_slots * record.slot_cost:,} {currency} for "
            f"{record.max_slots:,} slots in total, if more raters are needed"
        )
    for description in record.filter_descriptions.values():
        yield f"Filter           {description}"
    if quote.draft_state:
        yield f"Draft            {_DRAFT_NOTES[quote.draft_state]}"
    if recruiter_ids := quote.existing_recruiter_ids:
        yield (
            f"Already entered, and counting as real raters: {format_list(recruiter_ids)}. "
            "Remove a test run with: normstudy erase STUDY ID --test-run"
        )
    if quote.unaffordable_slots:
        yield (
            f"recruit.budget is too small: {quote.unaffordable_slots:,} more slots are needed, "
            f"which would cost {quote.unaffordable_slots * record.slot_cost:,} {currency}."
        )


def format_bill(bill: Bill) -> Iterator[str]:
    """Yield the rewards and bonuses of `bill`, and their total."""
    currency = bill.launch.currency
    yield f"Rewards   {len(bill.rewards):,} of {bill.launch.reward} {currency}"
    if bill.bonuses:
        total = sum(bill.bonuses.values())
        yield f"Bonuses   {len(bill.bonuses):,}, {total:,} {currency} in total"
    yield f"Total     at most {bill.total_cost:,} {currency}, with fees"


def format_action(result: ActionResult) -> Iterator[str]:
    """Yield what a launch, pause or resumption did, and the study's state after it."""
    yield result.message
    if result.outcome is Outcome.LINK_READY and result.url.endswith("="):
        yield (
            "Append the pool's placeholder for the participant's id, such as %SURVEY_CODE% on "
            "SONA, or each participant's own id."
        )
    yield f"{result.status.summary} {result.status.fix}".rstrip()
    if result.outcome is Outcome.SLOTS_OPENED:
        yield "Monitor it with `normstudy status`, and pay with `normstudy pay`."


def _format_progress(pairs: Sequence[PairProgress], target_reliability: float) -> Iterator[str]:
    """Yield a table with one line for each pair, and its forecast for `target_reliability`."""
    width = max(len(_PAIR_COLUMN), *(len(str(row.pair)) for row in pairs))
    forecast_column = f"More for {target_reliability:g}"
    columns = f"{'Usable':>13}  Working  Excluded  Reliability  {forecast_column}"
    yield f"{_PAIR_COLUMN:{width}}  {columns}"
    for row in pairs:
        reliability = "" if row.reliability is None else f"{row.reliability:.2f}"
        additional_raters = "" if row.more_raters is None else f"{row.more_raters:,}"
        usable = f"{row.usable_count:,} of {row.target_count:,}"
        counts = f"{usable:>13}  {row.active_count:7,}  {row.excluded_count:8,}"
        description = "" if row.description == PairState.RECRUITING.value else row.description
        forecast = f"{additional_raters:>{len(forecast_column)}}  {description}"
        yield f"{row.pair!s:{width}}  {counts}  {reliability:>11}  {forecast}".rstrip()


def format_reconciliation(snapshot: Reconciliation) -> Iterator[str]:
    """Yield the totals of `snapshot`, then a section for each problem that needs attention."""
    launch, posting = snapshot.launch, snapshot.posting
    yield f"Slots       {posting.slot_count:,} on the service ({posting.state.name.lower()})"
    yield f"Paid        {len(snapshot.get_payables(PaymentStatus.PAID)):,}"
    if approving := snapshot.get_payables(PaymentStatus.APPROVING):
        yield f"Approved    {len(approving):,}, which the service is still processing"
    yield f"To be paid  {len(snapshot.get_payables(PaymentStatus.DUE)):,}"
    committed = f"{snapshot.committed_cost:,} of {snapshot.budget:,} {launch.currency}"
    yield f"Committed   {committed}, including fees and amounts owed"
    for note in list_payment_notes(snapshot):
        remedy = _REMEDIES[note.remedy].format(bonus=note.bonus) if note.remedy else ""
        yield f"\n{note.text} {remedy}".rstrip()
        yield from (f"  {line}" for line in note.lines)
