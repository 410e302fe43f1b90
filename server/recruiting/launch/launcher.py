"""Publish or extend a study's posting. Every step can be repeated after a failure."""

import logging
from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import Enum, auto
from math import ceil
from typing import NamedTuple

from sqlalchemy import func, select

from normstudy.errors import NormstudyError, format_list
from normstudy.server.context.launch_record import Launch, delete_launch, save_launch
from normstudy.server.context.slots import count_taken_slots, generate_completion_code
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import Rater, StoredTask
from normstudy.server.recruiting import capacity
from normstudy.server.recruiting.demand import count_missing_participants
from normstudy.server.recruiting.launch import duplicates, readiness
from normstudy.server.recruiting.launch.frozen_keys import (
    OPTIONAL_FROZEN_KEYS,
    serialize_frozen_keys,
    validate_frozen_keys,
)
from normstudy.server.recruiting.providers.errors import RejectedError, call_with_retries
from normstudy.server.recruiting.providers.interface import DraftProvider, RecruitmentProvider
from normstudy.server.recruiting.providers.registry import get_provider, require_paid_provider
from normstudy.server.recruiting.reconciliation import reconcile_posting
from normstudy.study.cost import estimate_study
from normstudy.study.recruit import MTURK_LARGE_HIT, round_up_to_cents, validate_pay

logger = logging.getLogger(__name__)


class DraftState(Enum):
    """What has happened since `launch --draft`."""

    CURRENT = auto()
    OUTDATED = auto()  # the study file or the slot count has changed
    DELETED = auto()


class Quote(NamedTuple):
    """The slots and costs that the researcher confirms before a launch."""

    launch: Launch
    total_slots: int  # the posting's slot count after this launch
    new_slots: int
    price: Decimal  # of `new_slots`, including fees
    unaffordable_slots: int  # required by the quotas, but not covered by the budget
    existing_recruiter_ids: Sequence[str] = ()  # entered by plain link, and count as real raters
    draft_state: DraftState | None = None


type Confirm = Callable[[Quote], None]


def launch_study(
    context: StudyContext, *, pilot: int | None, confirm: Confirm, draft: bool = False
) -> tuple[Launch | None, capacity.CapacityChange]:
    """Validate the study, then publish its posting or extend the published one.

    Parameters
    ----------
    pilot
        The maximum slot count until the next launch, or None for no such limit.
    confirm
        Called before anything is bought. It raises to cancel the launch.
    draft
        Whether to leave the posting unpublished, for a later launch to publish.

    Returns
    -------
    Launch or None
        The launch record, or None if `recruit.service` is "link".
    CapacityChange
        What was opened on the provider.

    Raises
    ------
    NormstudyError
        If the study is not ready, is a duplicate, cannot be paid for, or the provider rejects it.
    """
    if draft:
        _require_draft_provider(context)
    readiness.validate_readiness(context)
    if not isinstance(get_provider(context), RecruitmentProvider):
        if pilot:
            raise NormstudyError("--pilot requires Prolific or MTurk. Set the slots in your pool.")
        capacity.write_paused_setting(context, paused=False)
        logger.info("Launched with entry by link.")
        return None, capacity.CapacityChange()
    with capacity.lock_launch(context) as launch:
        if not (launch and launch.is_published):
            launch, change = _create_posting(context, launch, pilot, confirm, draft)
        elif draft:
            raise NormstudyError(f"--draft: the study is already published as {launch.posting_id}.")
        else:
            launch, change = _extend_posting(context, launch, pilot, confirm)
    if change.added_slots:
        message = "Launched posting %s with a reward of %s %s and at most %d slot(s)."
        logger.info(message, launch.posting_id, launch.reward, launch.currency, launch.max_slots)
    return launch, change


def serialize_draft_terms(
    title: str, provider: RecruitmentProvider, required_slots: int, pilot: int | None
) -> str:
    """Return the inputs of a draft in the stored format of `Launch.draft_terms`."""
    unset_keys = {key for key in OPTIONAL_FROZEN_KEYS if getattr(provider.recruit, key) is None}
    recruit_json = provider.recruit.model_dump_json(exclude=unset_keys)
    return repr((title, provider.description, recruit_json, required_slots, pilot))


def _create_posting(
    context: StudyContext, previous: Launch | None, pilot: int | None, confirm: Confirm, draft: bool
) -> tuple[Launch, capacity.CapacityChange]:
    """`previous` is the record of a draft or an interrupted launch, whose posting is reused."""
    provider, study = require_paid_provider(context), context.study
    quote = _quote_first_launch(context, previous, pilot)
    launch = quote.launch
    if not draft:
        _validate_balance(provider, quote)
        _validate_draft_unedited(provider, previous)
    confirm(quote)
    # Validate again: a duplicate may have been launched while the prompt was open.
    duplicates.validate_not_launched(study, provider, launch.reference)
    previous = previous and capacity.recover_launch(context, previous)
    if previous and previous.is_published:
        raise NormstudyError(f"The draft was just published on {provider.name}. Launch again.")

    launch = save_launch(context.database, launch, posting_id=previous and previous.posting_id)
    try:
        if launch.posting_id and isinstance(provider, DraftProvider):
            provider.update_draft(launch, study.title, quote.total_slots, _get_max_minutes(context))
        posting_id = launch.posting_id or _ensure_posting(context, launch, quote.total_slots)
        launch = save_launch(context.database, launch, posting_id=posting_id)
        if draft:
            return _save_draft(context, launch), capacity.CapacityChange()
        capacity.write_paused_setting(context, paused=False)
        capacity.ensure_open(provider, posting_id)
    except RejectedError as error:
        launch = capacity.recover_launch(context, launch)
        if not launch.is_published:
            if previous and previous.is_draft and launch.posting_id:
                _save_draft(context, launch)
            else:
                _delete_draft(context, launch)
            raise NormstudyError(f"{error} Nothing was launched.") from None
    change = capacity.CapacityChange(quote.new_slots, is_open=True)
    return save_launch(context.database, launch, is_published=True), change


def _quote_first_launch(context: StudyContext, previous: Launch | None, pilot: int | None) -> Quote:
    provider, study = require_paid_provider(context), context.study
    recruit, account = provider.recruit, provider.fetch_account()
    reward, budget = recruit.reward or Decimal(0), recruit.budget or Decimal(0)
    validate_pay(recruit.service, reward, recruit.minutes or 0, account.currency)
    with context.database.read() as connection:
        required_slots = count_missing_participants(connection, study.tasks_per_rater)
        taken_slots = count_taken_slots(connection, study.tasks_per_rater)
        recruiter_ids = connection.scalars(select(Rater.recruiter_id).where(~Rater.simulated)).all()
    if not required_slots:
        raise NormstudyError("Every quota is already met, so there is nothing to launch.")
    max_slots = _estimate_max_slots(context)
    slot_cost = round_up_to_cents(provider.get_price(reward, max_slots) / max_slots)
    if not (affordable_slots := int(budget / slot_cost)):
        raise NormstudyError(f"recruit.budget: {budget} does not cover one slot at {slot_cost}.")
    launch = Launch(
        api_url=provider.get_api_url(),
        reference=duplicates.create_reference(study, previous.reference if previous else None),
        draft_terms=serialize_draft_terms(study.title, provider, required_slots, pilot),
        frozen_keys=serialize_frozen_keys(recruit),
        completion_code=previous.completion_code if previous else generate_completion_code(),
        currency=account.currency,
        reward=reward,
        slot_cost=slot_cost,
        max_slots=min(max_slots, affordable_slots, pilot or max_slots),
        max_assignments=taken_slots + affordable_slots,
        reward_offset=-taken_slots,
        filter_descriptions=provider.describe_filters(),
        tasks_per_submission=study.tasks_per_rater,
    )
    duplicates.validate_not_launched(study, provider, launch.reference)
    quote = _create_quote(provider, launch, 0, required_slots, affordable_slots)
    slot_count = quote.total_slots
    full_count = estimate_study(study).participants
    if recruit.service == "mturk" and slot_count < MTURK_LARGE_HIT <= full_count:
        raise NormstudyError(
            f"MTurk cannot extend a HIT of {slot_count} slots to {MTURK_LARGE_HIT} or more. Raise "
            f"--pilot, min_raters or recruit.budget, so that it opens with {MTURK_LARGE_HIT}."
        )
    draft_state = None
    if previous and previous.is_draft:
        is_current = previous.draft_terms == launch.draft_terms
        draft_state = DraftState.CURRENT if is_current else DraftState.OUTDATED
        draft_state = draft_state if previous.posting_id else DraftState.DELETED
    return quote._replace(existing_recruiter_ids=recruiter_ids, draft_state=draft_state)


def _validate_draft_unedited(provider: RecruitmentProvider, launch: Launch | None) -> None:
    """Publishing an edit could exceed the budget, and discarding it could recruit other people."""
    if not (launch and launch.is_draft and launch.posting_id):
        return
    if isinstance(provider, DraftProvider) and (
        fields := provider.fetch_terms(launch.posting_id).list_edited_fields(launch)
    ):
        raise NormstudyError(
            f"The draft was edited on {provider.name}'s website: {format_list(fields)}. Nothing "
            "was launched. Make the edits that you want to keep in the study file, and run "
            "`normstudy launch --draft` again, which overwrites the draft."
        )


def _save_draft(context: StudyContext, launch: Launch) -> Launch:
    """Store digests of the provider's copy, since it may normalize what was sent."""
    terms = _require_draft_provider(context).fetch_terms(str(launch.posting_id))
    logger.info("Saved posting %s as a draft.", launch.posting_id)
    return save_launch(context.database, launch, draft_digests=terms.digests)


def _require_draft_provider(context: StudyContext) -> DraftProvider:
    if isinstance(provider := get_provider(context), DraftProvider):
        return provider
    raise NormstudyError(f'--draft requires Prolific, but service is "{provider.recruit.service}".')


def _extend_posting(
    context: StudyContext, launch: Launch, pilot: int | None, confirm: Confirm
) -> tuple[Launch, capacity.CapacityChange]:
    """Continue after a pilot or a pause, or with a higher budget or higher quotas."""
    provider = require_paid_provider(context)
    validate_frozen_keys(context.study, launch)
    snapshot = reconcile_posting(context, launch)
    slot_count, required_slots = snapshot.posting.slot_count, snapshot.required_slots
    # Withdrawals and submissions without a finished assignment have consumed slots too.
    max_slots = max(_estimate_max_slots(context), required_slots + snapshot.refilled_slots)
    if provider.recruit.service == "mturk" and slot_count < MTURK_LARGE_HIT:
        max_slots = min(max_slots, MTURK_LARGE_HIT - 1)
    max_slots = max(slot_count, min(max_slots, pilot or max_slots))
    max_slots = min(max_slots, snapshot.affordable_rewards)
    launch = launch.model_copy(update={"max_slots": max_slots, "paused_by": None})
    quote = _create_quote(provider, launch, slot_count, required_slots, snapshot.affordable_slots)
    _validate_balance(provider, quote)
    confirm(quote)
    launch = save_launch(context.database, launch)
    return launch, capacity.sync_capacity(context, provider, launch, resume=True)


def _estimate_max_slots(context: StudyContext) -> int:
    estimate, service = estimate_study(context.study), get_provider(context).recruit.service
    is_small_hit = service == "mturk" and estimate.participants < MTURK_LARGE_HIT
    with context.database.read() as connection:
        task_count = connection.scalar(select(func.count()).where(~StoredTask.simulated)) or 0
    # Added items have their own lists, so there can be more than the study file would deal.
    max_slots = ceil(estimate.max_participants * max(1, task_count / estimate.task_count))
    return min(max_slots, MTURK_LARGE_HIT - 1) if is_small_hit else max_slots


def _create_quote(
    provider: RecruitmentProvider, launch: Launch, current: int, required: int, affordable: int
) -> Quote:
    """`current`, `required` and `affordable` are slot counts."""
    total = max(current, min(required, affordable, launch.max_slots))
    if current:
        price = (total - current) * launch.slot_cost
    else:
        price = round_up_to_cents(provider.get_price(launch.reward, total))
    return Quote(launch, total, total - current, price, max(0, required - affordable))


def _validate_balance(provider: RecruitmentProvider, quote: Quote) -> None:
    if quote.price > (balance := provider.fetch_account().available_balance):
        raise NormstudyError(
            f"The slots cost {quote.price} {quote.launch.currency}, but only {balance} is "
            f"available on {provider.name}. Add funds there, or open fewer slots with --pilot."
        )


@call_with_retries
def _ensure_posting(context: StudyContext, launch: Launch, slot_count: int) -> str:
    provider, study = require_paid_provider(context), context.study
    if posting_id := provider.find_posting_id(launch.reference):
        return posting_id
    logger.info("Creating a posting on %s with %d slot(s).", provider.name, slot_count)
    return provider.create_posting(launch, study.title, slot_count, _get_max_minutes(context))


def _get_max_minutes(context: StudyContext) -> float:
    return context.time_limit.total_seconds() / 60


def _delete_draft(context: StudyContext, launch: Launch) -> None:
    # Delete the record first: an orphaned draft is harmless, but a stale record blocks a launch.
    delete_launch(context.database)
    if launch.posting_id and isinstance(provider := get_provider(context), DraftProvider):
        call_with_retries(provider.delete_draft)(launch.posting_id)
