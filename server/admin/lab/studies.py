"""The list of a member's studies, and the check that guards each study's pages."""

from typing import Any

from flask import Blueprint, g, render_template, request
from werkzeug.exceptions import NotFound

from normstudy.server.admin import forms
from normstudy.server.admin.access import MemberAccess, get_account, get_lab
from normstudy.server.jobs.scheduler import log_failures
from normstudy.server.lab.models import HostedStudy
from normstudy.server.lab.studies.sharing import list_visible_studies
from normstudy.server.management.status.summary import StudyStatus, read_study_status

PAGE_SIZE = 25

pages = Blueprint("studies", __name__)


def require_membership(study_pages: Blueprint) -> None:
    """Make every view of `study_pages` open the study in its URL, if the member may see it."""

    @study_pages.url_value_preprocessor
    def pop_study_name(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.study_name = (values or {}).pop("study_name")

    @study_pages.url_defaults
    def add_study_name(_endpoint: str, values: dict[str, Any]) -> None:
        values.setdefault("study_name", g.get("study_name"))

    @study_pages.before_request
    def set_access() -> None:
        g.access = find_member_access(g.study_name)


def find_member_access(name: str) -> MemberAccess:
    """Open the study `name` for the signed-in member, or raise NotFound if they may not see it."""
    lab, account = get_lab(), get_account()
    rows = (
        list_visible_studies(lab.control, account, HostedStudy.name == name)
        if name.isprintable()
        else []
    )
    if not rows:
        raise NotFound("There is no such study, or you have not been added to it.")
    lab_study = lab.open_study(rows[0].key, name)
    version = lab_study.get_version()
    return MemberAccess(
        version.context,
        version.survey_url,
        lab.jobs,
        lab_study.key,
        account,
        lab_study,
        version,
        is_archived=rows[0].is_archived,
        owner_id=rows[0].owner_id,
    )


@pages.get("/")
def show_list() -> str:
    archived, page_index = "archived" in request.args, forms.read_page_index()
    is_listed = HostedStudy.is_archived == archived
    rows = list_visible_studies(get_lab().control, get_account(), is_listed)
    rows = rows[page_index * PAGE_SIZE :]
    return render_template(
        "admin/lab/studies.html",
        studies=[(row, *_read_summary(row.key, row.name)) for row in rows[:PAGE_SIZE]],
        archived=archived,
        page_index=page_index,
        has_next_page=len(rows) > PAGE_SIZE,
    )


def _read_summary(key: str, name: str) -> tuple[str, StudyStatus | None]:
    """One study that cannot be opened must not hide the others."""
    with log_failures(f"Opening {name}"):
        context = get_lab().open_study(key, name).get_version().context
        return context.study.title, read_study_status(context)
    return name, None
