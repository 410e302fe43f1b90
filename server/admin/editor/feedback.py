"""What the editor says about a draft: errors, warnings, clashes, and amendments to confirm."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import Any

from flask import render_template

from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.admin.editor.document import Clash, format_value
from normstudy.server.admin.editor.draft import Draft
from normstudy.server.lab.studies.lab_study import Confirmation
from normstudy.server.management.amendments import AmendmentPlan
from normstudy.study.cost import Estimate, estimate_study
from normstudy.study.items.edits import ChangeKind
from normstudy.study.loader import InvalidKeysError, KeyMessage
from normstudy.study.recruit import Recruit, validate_completion_url, validate_pay
from normstudy.study.schema import Study

LONG_TASK_MINUTES = 30
MAX_CLASH_LENGTH = 2000
MAX_LISTED_CHANGES = 50

type Note = dict[str, str]  # a key of the form, and a message to show beside its input


def describe_error(draft: Draft, error: NormstudyError) -> dict[str, list[Note]]:
    """Return the reply for a `draft` that is invalid."""
    errors = error.errors if isinstance(error, InvalidKeysError) else [KeyMessage("", str(error))]
    messages = ((e.key, "This is required." if e.is_missing else e.message) for e in errors)
    return {"errors": _build_notes(draft, messages)}


def describe_study(draft: Draft, study: Study) -> dict[str, Any]:
    """Return the reply for a `draft` that is valid: its size, time, cost and warnings."""
    estimate = estimate_study(study)
    return {
        "errors": [],
        "warnings": _build_notes(draft, _iter_warnings(study, estimate)),
        "summaries": _build_notes(draft, _iter_item_summaries(study)),
        "estimate": render_template("admin/editor/estimate.html", estimate=estimate),
    }


def describe_clash(clash: Clash) -> Note:
    """Return the note for a key that someone else has changed too."""
    message = "Someone else has removed this."
    if clash.their_value is not None:
        value = format_value(clash.their_value)[:MAX_CLASH_LENGTH]
        message = f"Someone else has saved {'this as' if clash.path else 'the comments'}: {value}"
    return {"key": ".".join(clash.path), "message": message}


def render_confirmation(plan: AmendmentPlan, confirmed: Confirmation) -> str:
    """Render the dialog that asks about the ambiguities of `plan`, or else to confirm it."""
    added_items = defaultdict[str, list[str]](list)
    for change in plan.changes:
        if change.kind is ChangeKind.ADDED:
            added_items[change.category].append(change.new_item)
    # The dialog asks about the first ambiguities, and says that the others are withdrawn.
    withdrawals = dict.fromkeys(ambiguity.item for ambiguity in plan.ambiguities)
    return render_template(
        "admin/editor/confirmation.html",
        plan=plan,
        ambiguities=sorted(plan.ambiguities, key=lambda ambiguity: not ambiguity.suggestion),
        added_items=added_items,
        corrections={**confirmed.corrections, **withdrawals},
        max_listed=MAX_LISTED_CHANGES,
    )


def _build_notes(draft: Draft, messages: Iterator[tuple[str, str]]) -> list[Note]:
    return [{"key": draft.get_form_key(key), "message": message} for key, message in messages]


def _iter_item_summaries(study: Study) -> Iterator[tuple[str, str]]:
    """Name the first item, which shows whether a first line was read as the column's name."""
    for name, category in () if study.choose_pairs else study.categories.items():
        items = category.items
        summary = f'{format_count(len(items), "item")}, from "{items[0]}" to "{items[-1]}".'
        yield f"categories.{name}.items", summary


def _iter_warnings(study: Study, estimate: Estimate) -> Iterator[tuple[str, str]]:
    for name in sorted(study.features.keys() - {pair.feature for pair in study.pairs}):
        yield f"features.{name}", 'Nothing is rated on it yet. Check it under "Rate them on".'
    if not study.choose_pairs and estimate.minutes_by_length > LONG_TASK_MINUTES:
        name = max(study.categories, key=lambda name: len(study.categories[name].entries))
        message = 'This is long for one participant. Lower "Items in a list", under Advanced.'
        yield f"categories.{name}.items", message
    if study.recruit:
        yield from _iter_launch_warnings(study.recruit, estimate)


def _iter_launch_warnings(recruit: Recruit, estimate: Estimate) -> Iterator[tuple[str, str]]:
    """Yield what would stop a launch, but need not stop a save."""
    checks = {"recruit.completion_url": partial(validate_completion_url, recruit)}
    if reward := recruit.reward:
        checks["recruit.reward"] = partial(validate_pay, recruit.service, reward, estimate.minutes)
    for key, check in checks.items():
        try:
            check()
        except NormstudyError as error:
            yield key, str(error).removeprefix(f"{key}: ")
    if not recruit.is_paid:
        return
    if not recruit.reward:
        yield "recruit.reward", "A launch needs it."
    if not recruit.minutes:
        yield "recruit.minutes", f"A launch needs it. We estimate {ceil(estimate.minutes)}."
    if (cost := estimate.cost) and (recruit.budget or 0) < cost.min_budget:
        minimum = f"All raters need at least {cost.min_budget:,}"
        yield "recruit.budget", f"{minimum}, or {cost.max_budget:,} with every replacement."
