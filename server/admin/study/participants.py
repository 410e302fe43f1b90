"""List a study's participants, and show, exclude, restore or erase one."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from normstudy.errors import NormstudyError
from normstudy.server.admin import downloads, forms
from normstudy.server.admin.access import MemberAccess, get_access
from normstudy.server.context import screenings
from normstudy.server.lab.audit import Action
from normstudy.server.management import decisions, participants
from normstudy.server.management.erasure import erase_test_run
from normstudy.server.survey.progress import iter_participant_rows
from normstudy.server.survey.withdrawal import erase_participant

pages = Blueprint("participants", __name__)


@pages.get("/participants")
def show_list() -> str:
    search = "".join(filter(str.isprintable, request.args.get("search", ""))).strip()
    page_index = forms.read_page_index()
    context = get_access().context
    with context.database.read() as connection:
        rows = participants.list_participants(connection, search, page_index)
    return render_template(
        "admin/study/participants.html",
        rows=rows,
        search=search,
        is_screened_out=screenings.is_screened_out(context, search),
        page_index=page_index,
        page_size=participants.PAGE_SIZE,
    )


@pages.get("/participants.csv")
def download_participants() -> Response:
    access = get_access()
    access.record(Action.DOWNLOAD_IDS, "participants.csv")
    with access.context.database.begin_snapshot() as connection:
        return downloads.send_rows(
            iter_participant_rows(access.context, connection), "participants.csv"
        )


@pages.get("/participants/<pseudonym>")
def show_participant(pseudonym: str) -> str:
    recruiter_id = _require_recruiter_id(pseudonym)
    participant = participants.read_participant(get_access().context, pseudonym, recruiter_id)
    return render_template("admin/study/participant.html", participant=participant)


@pages.post("/participants/<pseudonym>/<any(exclude, keep, undo):decision>")
def record_decision(pseudonym: str, decision: str) -> ResponseReturnValue:
    access, reason = get_access(), request.form.get("reason", "")
    _require_recruiter_id(pseudonym)
    if decision == "exclude":
        decisions.exclude_participant(access.context, pseudonym, reason)
        action, message = Action.EXCLUDE, "Excluded. Their data and their pay are unchanged."
    elif decision == "keep":
        decisions.keep_participant(access.context, pseudonym, reason)
        action, message = Action.RESTORE, "Their ratings count, whatever the rules say."
    else:
        decisions.undo_decision(access.context, pseudonym)
        action, message = Action.UNDO_DECISION, "The study's rules apply to them again."
    access.record(action, pseudonym)
    return forms.redirect_to_view(message, ".show_participant", pseudonym=pseudonym)


@pages.post("/participants/<pseudonym>/erase")
def erase_answers(pseudonym: str) -> ResponseReturnValue:
    access, recruiter_id = _require_member(), _require_recruiter_id(pseudonym)
    if "test_run" in request.form:
        erase_test_run(access.context, recruiter_id)
        access.jobs.delete_results(access.scope)
    else:
        erase_participant(access.context, recruiter_id)
    access.record(Action.ERASE, pseudonym + ", a test run" * ("test_run" in request.form))
    message = "Erased. Files that were downloaded earlier still have the answers, so replace them."
    return forms.redirect_to_view(message, ".show_list")


@pages.post("/screenings/erase")
def erase_screening() -> ResponseReturnValue:
    access = _require_member()
    with access.context.database.begin_exclusive() as connection:
        if not screenings.delete_screening(connection, access.context, request.form["id"]):
            raise NotFound("Nobody with this id is screened out.")
    access.record(Action.ERASE, "a screened-out participant")
    return forms.redirect_to_view("Erased. They can enter the study again.", ".show_list")


def _require_member() -> MemberAccess:
    if not isinstance(access := get_access(), MemberAccess):
        raise NormstudyError("The dashboard's link cannot erase data. Use `normstudy erase`.")
    return access


def _require_recruiter_id(pseudonym: str) -> str:
    if pseudonym.isprintable():
        with get_access().context.database.read() as connection:
            if (recruiter_id := participants.find_recruiter_id(connection, pseudonym)) is not None:
                return recruiter_id
    raise NotFound("There is no such participant. They may have withdrawn.")
