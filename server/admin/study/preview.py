"""Show the pages that a participant will see. Nothing is stored.

The survey's templates link to paths below the request's root. Here that root is /preview, whose
routes mirror the survey's, so a preview never reaches the real survey.
"""

from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote, urlencode

from flask import Blueprint, Response, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from normstudy.server.admin import forms
from normstudy.server.admin.access import get_access
from normstudy.server.app import send_static_file
from normstudy.server.context.quotas import select_pair_tasks
from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import StoredTask
from normstudy.server.recruiting.providers.interface import CompletionRedirect
from normstudy.server.survey.entry import required_questions
from normstudy.server.survey.pages import render_page
from normstudy.server.survey.rating_page import render_task

EXAMPLE_CODE = "EXAMPLE"
_TOKEN = "example"
_SELECTION_PARAMETERS = ("pair", "list", "swapped")
_PAGE_LABELS = {
    "consent": "Consent",
    "questions": "Required questions",
    "task": "Instructions and ratings",
    "next_task": "Between two tasks",
    "done": "Last page",
    "screened_out": "Screened out",
    "declined": "Consent declined",
    "withdraw": "Withdrawing",
    "returned": "Withdrawn",
    "too_late": "Out of time",
    "no_more": "No more tasks",
    "full": "Study full",
    "paused": "Study paused",
    "closed": "Study closed",
}

pages = Blueprint("preview", __name__)
forms.csrf.exempt(pages)  # the survey's own forms post here, and nothing is stored


@pages.get("/pages")
def show_pages() -> str:
    context = get_access().context
    study = context.study
    is_shown = {
        "questions": study.required_questions,
        "screened_out": study.screening_questions,
        "next_task": context.chains_tasks,
        "no_more": study.tasks_per_rater > 1,
    }
    list_count = len(_read_task_ids(context))
    # Another pair may have fewer lists.
    list_number = min(max(request.args.get("list", 1, type=int), 1), list_count)
    selection = _get_selection() | {"list": str(list_number)}
    options = [
        (name, label, _build_page_url(name, selection))
        for name, label in _PAGE_LABELS.items()
        if is_shown.get(name, True)
    ]
    return render_template(
        "admin/study/preview.html",
        study=study,
        options=options,
        selected=next((o for o in options if o[0] == request.args.get("page")), options[0]),
        list_number=list_number,
        list_count=list_count,
    )


@pages.get("/preview")
def show_preview() -> str:
    context = get_access().context
    task_id = _select_by_parameter("list", _read_task_ids(context))
    rows = [{"item": key} for key in context.get_positions(task_id, 0)]
    _set_survey_root()
    return render_task(context, task_id, rows, swapped="swapped" in request.args, token=None)


@pages.route("/questions", methods=["GET", "POST"])
@pages.post("/preview/consent", endpoint="accept_consent")
def preview_questions() -> ResponseReturnValue:
    """Show what follows the consent page or, on a POST of replies, what follows those."""
    context, selection = get_access().context, _get_selection()
    has_questions = bool(context.study.required_questions)
    if not has_questions and request.method == "GET":
        raise NotFound("This study has no required questions.")
    form = required_questions.parse_form(context.study, request.form)
    if not has_questions or (form and form.is_valid and form.is_eligible(context.study)):
        return redirect(_build_page_url("task", selection), 303)
    if form is None and request.method == "POST":
        return redirect(_build_page_url("questions", selection), 303)
    _set_survey_root()
    if form is None or not form.is_valid:
        return required_questions.render_questions(context.study, urlencode(selection), form)
    return required_questions.render_screened_out(context)


@pages.get("/preview/page/<page>")
@pages.get("/preview/declined", defaults={"page": "declined"})
def show_page(page: str) -> str:
    context = get_access().context
    study, recruit = context.study, context.study.recruit
    # The real button would complete a submission on the service.
    has_redirect = recruit and (recruit.is_paid or recruit.completion_url)
    url = url_for(".show_pages", page="done") if has_redirect else None
    variables = {"token": _TOKEN, "notices": (), "redirect": CompletionRedirect(EXAMPLE_CODE, url)}
    _set_survey_root()
    match page:
        case "consent":
            return render_page(page, study, token=urlencode(_get_selection()))
        case "screened_out":
            return required_questions.render_screened_out(context)
        case "next_task":
            counts = {"finished": 1, "total": context.get_max_tasks()}
            return render_page(page, study, counts=counts, **variables)
        case "done":
            can_continue = study.tasks_per_rater > 1 and not context.chains_tasks
            codes = [EXAMPLE_CODE]
            return render_page(page, study, codes=codes, can_continue=can_continue, **variables)
        case "withdraw":
            entry = {"recruiter_id": "", "submission": ""}
            return render_page(page, study, entry=entry, **variables)
        case "too_late" | "no_more":
            codes = [EXAMPLE_CODE] if page == "no_more" else []
            return render_page("stopped", study, reason=page, codes=codes, **variables)
        case "declined" | "returned" | "full" | "paused" | "closed":
            return render_page("exit", study, reason=page)
    raise NotFound


@pages.get(f"/preview/task/{_TOKEN}")
@pages.post(f"/preview/task/{_TOKEN}/next")
def continue_task() -> ResponseReturnValue:
    return redirect(url_for(".show_preview"), 303)


@pages.get(f"/preview/task/{_TOKEN}/withdraw")
@pages.post("/preview/page/withdraw")
def preview_withdrawal() -> ResponseReturnValue:
    page = "withdraw" if request.method == "GET" else "returned"
    return redirect(url_for(".show_page", page=page), 303)


@pages.get("/preview/media/<name>")
def send_media(name: str) -> Response:
    path = get_access().context.find_media_path(name)
    if path is None or not path.is_file():
        raise NotFound
    response = send_file(path, download_name=name + path.suffix)
    # An SVG file can contain scripts, which must not run beside the researcher's pages.
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return response


@pages.get("/preview/static-<version>/<path:name>")
def send_survey_file(version: str, name: str) -> Response:
    return send_static_file(version, name)


def _set_survey_root() -> None:
    """Make the survey's templates link to these routes. `url_for` is unaffected."""
    request.root_path = unquote(url_for(".show_preview"))


def _get_selection() -> dict[str, str]:
    """Return the choice of a task, from the query or from the `ticket` of the survey's form."""
    values = dict(parse_qsl(request.form.get("ticket", ""))) | request.args.to_dict()
    return {name: values[name] for name in _SELECTION_PARAMETERS if name in values}


def _build_page_url(page: str, selection: dict[str, str]) -> str:
    endpoint = {"task": ".show_preview", "questions": ".preview_questions"}.get(page)
    url = url_for(endpoint) if endpoint else url_for(".show_page", page=page)
    return f"{url}?{urlencode(selection)}".removesuffix("?")


def _read_task_ids(context: StudyContext) -> Sequence[int]:
    """Return the tasks of the pair that the query selects, in the order of their lists."""
    pair = _select_by_parameter("pair", context.study.pairs)
    query = select_pair_tasks(context.study, pair).filter_by(simulated=False)
    with context.database.read() as connection:
        return connection.scalars(query.order_by(StoredTask.list_number)).all()


def _select_by_parameter[T](name: str, choices: Sequence[T]) -> T:
    """Return the choice whose number, counting from 1, is the query parameter `name`."""
    number = request.args.get(name, 1, type=int)
    if not 1 <= number <= len(choices):
        raise NotFound(f"{name} must be between 1 and {len(choices)}, got {number}.")
    return choices[number - 1]
