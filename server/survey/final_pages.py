"""Render the pages after a task, which show the participant's completion codes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from normstudy.server.context.study_context import StudyContext
from normstudy.server.recruiting.providers.interface import CompletionRedirect
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.rendering import PrerenderedPage, create_placeholders
from normstudy.server.survey import completion
from normstudy.server.survey.pages import PAGE_CACHE_SIZE, get_url_root, render_page

type StopReason = Literal["no_more", "paused", "too_late"]

_NO_REDIRECT = CompletionRedirect("")


def render_done(
    context: StudyContext,
    token: str,
    record: completion.CompletionRecord,
    notices: Sequence[str] = (),
) -> str:
    """Render the page after a finished task, with every code that the participant has earned.

    Before the last task of a paid submission, the page leads to the next task instead.

    Parameters
    ----------
    context
        The study being served.
    token
        The signed assignment token, for the page's links.
    record
        Of the same assignment.
    notices
        Messages about replies that will not be used.

    Returns
    -------
    str
    """
    variables = _build_code_variables(context, completion.find_earned_codes(context, record))
    variables["notices"] = notices
    is_chained = context.chains_tasks
    if is_chained and not variables["codes"]:
        counts = {"finished": record.nth_task, "total": context.get_max_tasks()}
        return render_page("next_task", context.study, token=token, counts=counts, **variables)
    can_continue = record.nth_task < context.study.tasks_per_rater and not is_chained
    if notices or variables["redirect"].url or len(variables["codes"]) != 1:
        return render_page(
            "done", context.study, can_continue=can_continue, token=token, **variables
        )
    page = _build_done_page(context, get_url_root(), can_continue)
    return page.fill(token=token, code=variables["codes"][0])


def render_stopped(
    context: StudyContext, token: str, record: completion.CompletionRecord, reason: StopReason
) -> str:
    """Render the page of a participant who cannot continue, with their earned codes.

    Parameters
    ----------
    context
        The study being served.
    token
        The signed assignment token, for the withdrawal link.
    record
        Of the same assignment.
    reason
        The key of [wording] to show.

    Returns
    -------
    str
    """
    variables = _build_code_variables(context, completion.find_earned_codes(context, record))
    return render_page("stopped", context.study, reason=reason, token=token, **variables)


def render_withdrawn(context: StudyContext, earned: completion.EarnedCodes) -> str:
    """Render the page after a withdrawal, with the `earned` codes, which remain valid."""
    return render_page("withdrawn", context.study, **_build_code_variables(context, earned))


def _build_code_variables(context: StudyContext, earned: completion.EarnedCodes) -> dict[str, Any]:
    """Return the distinct `codes` that the provider accepts, and the `redirect` for the first."""
    provider, launch = get_provider(context), context.get_launch()
    redirects = [
        provider.build_completion_redirect(earned.entry, code, launch) for code in earned.codes
    ]
    codes = list(dict.fromkeys(redirect.code for redirect in redirects))
    is_usable = redirects and completion.ERASED not in f"{redirects[0].url} {redirects[0].form}"
    return {"codes": codes, "redirect": redirects[0] if is_usable else _NO_REDIRECT}


@lru_cache(PAGE_CACHE_SIZE)
def _build_done_page(context: StudyContext, _url_root: str, can_continue: bool) -> PrerenderedPage:
    variables = {
        "codes": [create_placeholders("code")["code"]],
        "redirect": _NO_REDIRECT,
        "notices": (),
        **create_placeholders("token"),
    }
    return PrerenderedPage(
        render_page("done", context.study, can_continue=can_continue, **variables)
    )
