"""The routes that a participant's browser requests."""

from contextlib import suppress
from functools import partial

from flask import Blueprint, Response, current_app, request, send_file
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError
from werkzeug.exceptions import BadRequest, Forbidden, NotFound

from normstudy.server.context import screenings, slots
from normstudy.server.context.study_context import StudyContext, get_study_context
from normstudy.server.context.tokens import AssignmentToken, ConsentToken
from normstudy.server.db.models import State
from normstudy.server.recruiting import admission
from normstudy.server.recruiting.providers.interface import EntryParameters
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.survey import allocation, completion, final_pages, pages, visitors, withdrawal
from normstudy.server.survey.entry import required_questions
from normstudy.server.survey.entry.entry_limit import EntryLimiter
from normstudy.server.survey.rating_page import render_task
from normstudy.server.survey.responses import answers, replies, signals
from normstudy.study.schema import Pair, Study
from normstudy.study.wording import fill_placeholders

MEDIA_CACHE_SECONDS = 3600
MAX_ID_LENGTH = 128
RETRY_AFTER_SECONDS = 60
# A query parameter of an anonymous participant's task URL. With it, their cookie is required too.
PERSONAL_PARAMETER = "personal"

survey = Blueprint("survey", __name__)
_FORM_SCHEMA = TypeAdapter(dict[str, str])


@survey.record_once
def _create_entry_limiter(state: BlueprintSetupState) -> None:
    state.app.extensions["entry_limiter"] = EntryLimiter()


@survey.get("/")
def show_entry_page(resume_token: str | None = None) -> ResponseReturnValue:
    """Show the consent form, or redirect to the participant's current task.

    With `resume_token`, the page also links to that task, which another browser started.
    """
    context, browser_id = get_study_context(), visitors.ensure_browser_cookie()
    study, entry = context.study, visitors.parse_entry(context, browser_id)
    if entry is None:
        return pages.render_page("preview", study)
    if not (0 < len(entry.recruiter_id) <= MAX_ID_LENGTH and entry.recruiter_id.isprintable()):
        return pages.render_error(study, study.wording.no_id, resume_token=resume_token), 400
    state = allocation.read_allocation_state(context, entry.recruiter_id)
    if state.is_withdrawn_finisher and not state.assignments:
        return final_pages.render_withdrawn(context, withdrawal.find_codes_by_entry(context, entry))
    if not state.assignments and screenings.is_screened_out(context, entry.recruiter_id):
        return required_questions.render_screened_out(context)
    entry = entry._replace(recruiter_id=state.recruiter_id or entry.recruiter_id)
    visitor_id = context.tokens.compute_visitor_id(browser_id, entry.recruiter_id)
    submission = admission.verify_submission(context, entry, request.args, state.submission)
    if submission is None:
        if (launch := context.get_launch()) and launch.is_draft:  # the provider's own preview
            return pages.render_page("preview", study)
        text = fill_placeholders(study.wording.not_recruited, service=get_provider(context).name)
        return pages.render_error(study, text), 403
    if state.assignments:
        return _redirect_to_task(context, state.create_token(visitor_id))
    # A participant with a submission may replace one who returned theirs; /consent checks that.
    has_slot = state.has_free_slot or state.has_overdue_slot or submission
    is_paused = state.is_paused and not context.simulated
    if is_paused or not (has_slot or allocation.has_idle_slot(context)):
        reason = _find_exit_reason(context, entry.recruiter_id)
        return pages.render_page("exit", study, reason=reason, resume_token=resume_token)
    consent = ConsentToken(visitor_id, context.consent_digest, submission, entry.recruiter_id)
    return pages.render_consent(context, context.tokens.sign_consent(consent), resume_token)


@survey.post("/consent")
def submit_consent() -> ResponseReturnValue:
    """Ask any required questions, which post here too. Then assign a task and redirect to it."""
    context, signed_token = get_study_context(), request.form["ticket"]
    consent = context.tokens.verify_consent(signed_token)
    pair = None
    if context.simulated and "category" in request.form:  # a replayed rater keeps their pair
        pair = Pair(request.form["category"], request.form["feature"])
    if (launch := context.get_launch()) and not (launch.is_draft or consent.submission):
        raise Forbidden  # the form was opened before the launch
    form = required_questions.parse_form(context.study, request.form)
    if context.study.required_questions and (page := _screen_participant(context, consent, form)):
        return page
    limiter: EntryLimiter = current_app.extensions["entry_limiter"]
    is_verified = consent.submission and get_provider(context).recruit.service == "prolific"
    browser_id = visitors.get_browser_id()
    limits = {} if context.simulated or is_verified else limiter.get_limits(request, browser_id)
    is_limited = limiter.is_exhausted(limits, context.database)
    if (
        is_limited
        and not allocation.read_allocation_state(context, consent.recruiter_id).assignments
    ):
        page = _render_wait(context.study, signed_token, form)
        return page, 429, {"Retry-After": str(RETRY_AFTER_SECONDS)}
    assign_task = partial(allocation.assign_task, context, consent, replies=form and form.replies)
    token = assign_task(pair=pair)
    if token is None and admission.release_returned_slots(context):
        # This participant has a paid slot on the service, so a full quota must not reject them.
        token = assign_task() or assign_task(over_quota=True)
    if token is None:
        entry = EntryParameters(consent.recruiter_id, consent.submission)
        if (earned := withdrawal.find_codes_by_entry(context, entry)).codes:
            return final_pages.render_withdrawn(context, earned)
        return show_exit_page(_find_exit_reason(context, consent.recruiter_id))
    limiter.record_entry(limits, token.assignment_id)
    return _redirect_to_task(context, token)


@survey.get("/<any(declined, returned):reason>")
def show_exit_page(reason: pages.ExitReason) -> str:
    """Show why there is no task, with a link to the study's `return_url`."""
    return pages.render_page("exit", get_study_context().study, reason=reason)


@survey.get("/task/<token>")
def show_task(token: str) -> ResponseReturnValue:
    """Show the rating page, or the completion codes if the task is finished or withdrawn."""
    context, claims = _verify_token(token)
    is_own = visitors.is_own_anonymous_token(context, claims)
    if PERSONAL_PARAMETER in request.args and not is_own:
        return show_entry_page(resume_token=token)
    if is_own and PERSONAL_PARAMETER not in request.args:
        return _redirect_to_task(context, claims)
    try:
        if (state := answers.load_saved_state(context, claims)) is None:
            return final_pages.render_done(context, token, completion.read_record(context, claims))
    except NotFound:
        return _render_withdrawn(context, claims)
    return render_task(context, claims.task_id, swapped=bool(claims.swapped), token=token, **state)


@survey.post("/task/<token>/answers", endpoint="answers")
def save_answers(token: str) -> ResponseReturnValue:
    """Store a batch of answers."""
    context, claims = _verify_token(token)
    batch = _parse_json(answers.ANSWERS_SCHEMA, request.get_data())
    answers.save_answers(context, claims, batch, _parse_signals())
    return "", 204


@survey.post("/task/<token>/replies")
def save_replies(token: str) -> ResponseReturnValue:
    """Store a draft of the replies to the optional questions."""
    replies.save_draft(*_verify_token(token), _parse_json(replies.DRAFT_SCHEMA, request.get_data()))
    return "", 204


@survey.post("/task/<token>/finish", endpoint="finish")
def finish_task(token: str) -> str:
    """Finish the task and return the page with the completion codes."""
    context, claims = _verify_token(token)
    form = _parse_json(_FORM_SCHEMA, request.get_data())
    optional_replies = replies.merge_replies(context, claims, form)
    record = completion.finish_assignment(context, claims, optional_replies, _parse_signals())
    if record.state != State.FINISHED:
        return final_pages.render_stopped(context, token, record, "too_late")
    notices = list(optional_replies.iter_notices(context.study.wording)) if optional_replies else []
    return final_pages.render_done(context, token, record, notices)


@survey.post("/task/<token>/next")
def start_next_task(token: str) -> ResponseReturnValue:
    """Assign a further task and redirect to it."""
    context, claims = _verify_token(token)
    try:
        record = completion.read_record(context, claims)
    except NotFound:
        return _render_withdrawn(context, claims)
    consent = ConsentToken(claims.visitor_id, context.consent_digest, "", record.recruiter_id)
    # A chained task was assigned when the previous one was finished, so it is only looked up.
    previous_id = None if context.chains_tasks else claims.assignment_id
    if next_token := allocation.assign_task(context, consent, previous_id=previous_id):
        return _redirect_to_task(context, next_token)
    may_continue = previous_id and record.nth_task < context.study.tasks_per_rater
    is_paused = may_continue and _find_exit_reason(context, record.recruiter_id) == "paused"
    return final_pages.render_stopped(context, token, record, "paused" if is_paused else "no_more")


@survey.route("/task/<token>/withdraw", methods=["GET", "POST"])
def withdraw_participant(token: str) -> ResponseReturnValue:
    """Show the confirmation form, or on POST erase the participant. Only the owner may do so."""
    context, claims = _verify_token(token)
    # The form repeats the id and the submission, since a repeated request finds them erased.
    entry = EntryParameters(*(request.form.get(key, "") for key in ("recruiter_id", "submission")))
    with suppress(NotFound):
        entry = completion.read_record(context, claims).entry
        if not claims.is_owner:
            return pages.render_page("withdraw", context.study, token=token, entry=None), 403
        if request.method != "POST":
            return pages.render_page("withdraw", context.study, token=token, entry=entry)
        withdrawal.erase_participant(context, entry.recruiter_id, withdrew=True)
    return _render_withdrawn(context, claims, entry)


@survey.get("/picture/<name>", endpoint="media")  # the URL in pages that release 0.1.0 served
@survey.get("/media/<name>", endpoint="media")
def send_media(name: str) -> Response:
    """Send the image or clip whose file name has the digest `name`."""
    path = get_study_context().find_media_path(name)
    if path is None or not path.is_file():
        raise NotFound
    return send_file(path, download_name=name + path.suffix, max_age=MEDIA_CACHE_SECONDS)


def _screen_participant(
    context: StudyContext, consent: ConsentToken, form: required_questions.QuestionForm | None
) -> ResponseReturnValue | None:
    """Return the page to show instead of a task, or None if the participant may go on."""
    state = allocation.read_allocation_state(context, consent.recruiter_id)
    if state.assignments or state.is_withdrawn_finisher:
        return None
    if not screenings.is_screened_out(context, consent.recruiter_id):
        # Eligibility is evaluated only for a valid form, so an error page reveals nothing of it.
        if form is None or not form.is_valid:
            page = required_questions.render_questions(context.study, request.form["ticket"], form)
            return page, 422 if form else 200
        if form.is_eligible(context.study):
            return None
        screenings.record_screening(context, consent.recruiter_id)
    return required_questions.render_screened_out(context)


def _find_exit_reason(context: StudyContext, recruiter_id: str) -> pages.ExitReason:
    """Return why no task is assigned. A full study is full, whether or not it is paused."""
    state = allocation.read_allocation_state(context, recruiter_id)
    if not (state.has_free_slot or state.has_overdue_slot or allocation.has_idle_slot(context)):
        return "full"
    if state.is_paused and not context.simulated:
        return "paused"
    with context.database.read() as connection:
        return "full" if slots.has_budget(connection, context) else "closed"


def _render_wait(study: Study, token: str, form: required_questions.QuestionForm | None) -> str:
    if form is None:
        return pages.render_page("wait", study, token=token)
    notice = f"{study.wording.wait_heading}. {study.wording.wait}"
    return required_questions.render_questions(study, token, form, notice=notice)


def _verify_token(signed_token: str) -> tuple[StudyContext, AssignmentToken]:
    context = get_study_context()
    return context, context.tokens.verify_assignment(signed_token)


def _parse_signals() -> signals.Signals | None:
    header = request.headers.get(signals.SIGNALS_HEADER)
    return _parse_json(signals.SIGNALS_SCHEMA, header) if header else None


def _parse_json[Value](schema: TypeAdapter[Value], data: str | bytes) -> Value:
    try:
        return schema.validate_json(data)
    except ValidationError as error:
        details = error.errors()[0]
        raise BadRequest(f"Invalid JSON value at {details['loc']}: {details['msg']}.") from None


def _redirect_to_task(context: StudyContext, token: AssignmentToken) -> ResponseReturnValue:
    query = f"?{PERSONAL_PARAMETER}" if visitors.is_own_anonymous_token(context, token) else ""
    path = f"{pages.get_url_root()}/task/{context.tokens.sign_assignment(token)}"
    return "", 303, {"Location": path + query}


def _render_withdrawn(
    context: StudyContext, token: AssignmentToken, entry: EntryParameters | None = None
) -> str:
    entry = entry or EntryParameters("")
    earned = withdrawal.find_codes_by_assignment(context, token.assignment_id, entry)
    return final_pages.render_withdrawn(context, earned)
