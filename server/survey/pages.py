"""Render the survey's pages. The frequent ones are prerendered, and filled in for each request."""

from functools import lru_cache
from typing import Literal
from urllib.parse import quote

from flask import has_request_context, request
from werkzeug.local import LocalProxy

from normstudy.server.context.study_context import StudyContext
from normstudy.server.rendering import PrerenderedPage, create_placeholders, templates
from normstudy.server.static_files import STATIC_VERSION
from normstudy.study.schema import Study

PAGE_CACHE_SIZE = 64  # one process can serve several studies

type ExitReason = Literal["full", "paused", "closed", "declined", "returned"]


def get_url_root() -> str:
    """Return the path at which the study is mounted, or "". Every cached page is keyed by it."""
    return quote(request.script_root) if has_request_context() else ""


templates.globals["root"] = LocalProxy(get_url_root)  # a global, so that macros can use it


def render_page(name: str, study: Study, **variables: object) -> str:
    """Render templates/survey/`name`.html with `study`, its wording and `variables`."""
    defaults = {"study": study, "wording": study.wording, "resume_token": None}
    variables["static"] = f"{get_url_root()}/static-{STATIC_VERSION}"
    return templates.get_template(f"survey/{name}.html").render(defaults | variables)


def render_consent(context: StudyContext, token: str, resume_token: str | None) -> str:
    """Render the consent form.

    Parameters
    ----------
    context
        The study being served.
    token
        The signed consent token that the form submits.
    resume_token
        The signed token of a task that another browser started, to link to.

    Returns
    -------
    str
    """
    if resume_token:
        return render_page("consent", context.study, token=token, resume_token=resume_token)
    return _build_consent_page(context, get_url_root()).fill(token=token)


def render_error(study: Study, text: str, *, resume_token: str | None = None) -> str:
    """Render an error page with `text` and, given `resume_token`, a link to that task."""
    return render_page("error", study, text=text, resume_token=resume_token)


@lru_cache(PAGE_CACHE_SIZE)
def _build_consent_page(context: StudyContext, _url_root: str) -> PrerenderedPage:
    return PrerenderedPage(render_page("consent", context.study, **create_placeholders("token")))
