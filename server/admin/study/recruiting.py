"""Launch a lab's study and pay its participants, each after showing the cost."""

from contextlib import ExitStack
from typing import Any

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.admin import downloads, forms
from normstudy.server.admin.access import get_member_access
from normstudy.server.admin.provider_limit import limit_provider_requests
from normstudy.server.lab.audit import Action
from normstudy.server.lab.studies.lab_study import validate_current_version
from normstudy.server.management import actions
from normstudy.server.management.payment_notes import list_payment_notes
from normstudy.server.recruiting.capacity import reconcile_if_launched
from normstudy.server.recruiting.launch.launcher import Quote
from normstudy.server.recruiting.payments import (
    Bill,
    iter_payment_rows,
    pay_participants,
    plan_payment,
)
from normstudy.study.recruit import validate_completion_url

_OVERVIEW = "study.overview.show_overview"

launch_pages = Blueprint("launch", __name__)
payment_pages = Blueprint("payments", __name__)


@launch_pages.get("/launch")
@limit_provider_requests
def show_quote() -> str:
    access, quote, problem = get_member_access(), None, None
    try:
        access.authorize_recruiting(dry_run=True)
        quote = actions.plan_launch(access.context, pilot=_read_pilot())
    except NormstudyError as error:
        problem = str(error)
    digest = quote and actions.compute_plan_digest(quote)
    return render_template("admin/study/launch.html", quote=quote, digest=digest, problem=problem)


@launch_pages.post("/launch")
@limit_provider_requests
def launch_study() -> ResponseReturnValue:
    access = get_member_access()
    access.authorize_recruiting(dry_run=True)
    recruit = access.context.study.recruit
    if not (recruit and recruit.is_paid):
        if recruit:
            validate_completion_url(recruit)
        access.record(Action.LAUNCH, "by link")
        actions.resume_study(access.context)
        return forms.redirect_to_view("The study is open.", _OVERVIEW)

    def confirm_quote(quote: Quote) -> None:
        actions.require_plan(request.form["digest"])(quote)
        access.authorize_recruiting()
        cleanup.callback(access.lab_study.release_unlaunched_budget)
        # An edit that commits after this is charged for its own budget.
        with access.context.database.begin_exclusive() as connection:
            validate_current_version(connection, access.version.id)
        cost = f"{quote.price} {quote.launch.currency}"
        access.record(Action.LAUNCH, f"{format_count(quote.new_slots, 'slot')} for {cost}")

    with ExitStack() as cleanup:
        result = actions.run_launch(access.context, confirm=confirm_quote, pilot=_read_pilot())
    return forms.redirect_to_view(result.message, _OVERVIEW)


@payment_pages.get("/payments")
@limit_provider_requests
def show_payments() -> str:
    context, bill, problem = get_member_access().context, None, None
    try:
        if context.get_launch() and (bill := plan_payment(context, **_read_bonus())):
            bill.validate_budget()
    except NormstudyError as error:
        problem = str(error)
    return render_template(
        "admin/study/payments.html",
        snapshot=bill and bill.snapshot,
        notes=list_payment_notes(bill.snapshot) if bill else [],
        bill=bill,
        digest=bill and actions.compute_plan_digest(bill),
        problem=problem,
    )


@payment_pages.post("/payments")
@limit_provider_requests
def send_payments() -> ResponseReturnValue:
    access, bills = get_member_access(), list[Bill]()
    access.authorize_spending(dry_run=True)

    def confirm_bill(bill: Bill) -> None:
        actions.require_plan(request.form["digest"])(bill)
        access.authorize_spending()
        access.record(Action.PAY, _describe_bill(bill))
        bills.append(bill)

    pay_participants(access.context, confirm=confirm_bill, **_read_bonus())
    message = f"Sent {_describe_bill(bills[0])}." if bills else "Nothing was due."
    return forms.redirect_to_view(message, ".show_payments")


@payment_pages.get("/payments.csv")
@limit_provider_requests
def download_payments() -> Response:
    access = get_member_access()
    if (snapshot := reconcile_if_launched(access.context)) is None:
        raise NormstudyError("This study is not launched on Prolific or MTurk.")
    access.record(Action.DOWNLOAD_IDS, "payments.csv")
    return downloads.send_rows(iter_payment_rows(snapshot), "payments.csv")


def _read_pilot() -> int | None:
    if not (text := request.values.get("pilot", "").strip()):
        return None
    if (pilot := request.values.get("pilot", 0, type=int)) < 1:
        raise NormstudyError(f"The number of slots must be 1 or more, got {text[:30]!r}.")
    return pilot


def _read_bonus() -> dict[str, Any]:
    return {
        "bonus": forms.read_amount("bonus") or None,
        "resend": bool(request.values.get("resend")),
    }


def _describe_bill(bill: Bill) -> str:
    bonuses = f"{len(bill.bonuses):,} {'bonus' if len(bill.bonuses) == 1 else 'bonuses'}"
    counts = f"{format_count(len(bill.rewards), 'reward')} and {bonuses}"
    return f"{counts}, for at most {bill.total_cost:,} {bill.launch.currency}"
