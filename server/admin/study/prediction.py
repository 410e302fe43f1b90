"""Ask a hosted model to rate a study's items, after showing the cost."""

from dataclasses import asdict

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from normstudy.analysis.models.hosted.endpoint import MODEL_PREFIX, Endpoint
from normstudy.analysis.models.hosted.prompts import Quote, build_study_quote
from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.admin import forms
from normstudy.server.admin.access import get_member_access
from normstudy.server.admin.study.results import list_study_jobs
from normstudy.server.context.tokens import compute_digest
from normstudy.server.lab.audit import Action
from normstudy.server.management.status.summary import read_study_status

JOB_KIND = "prediction"
_MAX_NAME_LENGTH = 200

pages = Blueprint("prediction", __name__)


@pages.get("/model")
def show_quote() -> str:
    name, endpoint, quote, problem = request.args.get("model", ""), None, None, None
    try:
        endpoint = _authorize_endpoint()
        quote = _build_quote(name, endpoint) if name else None
    except NormstudyError as error:
        problem = str(error)
    return render_template(
        "admin/study/prediction.html",
        jobs=[job for job in list_study_jobs() if job.kind == JOB_KIND],
        endpoint=endpoint,
        quote=quote,
        digest=compute_digest(repr(quote)),
        problem=problem,
    )


@pages.post("/model")
def start_prediction() -> ResponseReturnValue:
    access = get_member_access()
    quote = _build_quote(request.form.get("model", ""), _authorize_endpoint())
    if request.form.get("digest") != compute_digest(repr(quote)):
        raise NormstudyError("The study has changed since the cost was shown. Reload this page.")
    if any(job.kind == JOB_KIND and job.is_pending for job in list_study_jobs()):
        raise NormstudyError("A model is already rating this study. Wait until it has finished.")
    cost = f"{format_count(quote.request_count, 'request')}, about {quote.token_count:,} tokens"
    access.record(Action.ASK_MODEL, f"{quote.model} at {quote.host}, {cost}")
    has_ratings = bool(read_study_status(access.context).participant_count)
    access.jobs.submit(access.scope, JOB_KIND, {"quote": asdict(quote), "analyze": has_ratings})
    return forms.redirect_to_view(None, ".show_quote")


def _authorize_endpoint() -> Endpoint:
    """Return the installation's model server, if it has one and the member may spend."""
    if not (endpoint := Endpoint.from_environment()).is_configured:
        raise NormstudyError(
            "This lab has no model server. Ask whoever runs it to set OPENAI_API_KEY and, for a "
            "server other than OpenAI's, OPENAI_BASE_URL."
        )
    if not get_member_access().account.can_spend:
        raise NormstudyError("A model can cost money. Ask the lab's owner for the right to spend.")
    return endpoint


def _build_quote(name: str, endpoint: Endpoint) -> Quote:
    name = name.strip().removeprefix(MODEL_PREFIX).strip()
    if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
        raise NormstudyError(f"The model must be a name such as gpt-4o, got {name[:30]!r}.")
    quote = build_study_quote(get_member_access().context.study, name, endpoint.host)
    if not quote.request_count:
        raise NormstudyError("A model reads only text, and no item of this study has any.")
    return quote
