"""Render the rating page."""

from fnmatch import fnmatch
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from markupsafe import Markup
from pydantic_core import to_json

from normstudy.server.context.study_context import TASK_CACHE_SIZE, StudyContext
from normstudy.server.rendering import PrerenderedPage, create_placeholders
from normstudy.server.static_files import STATIC_FILES
from normstudy.server.survey.pages import get_url_root, render_page
from normstudy.server.survey.rating_page.blocks import Block
from normstudy.server.survey.rating_page.rows import RowRenderer
from normstudy.server.survey.responses.replies import MAX_REPLY_LENGTH, Draft

MAX_CACHED_CHARACTERS = 32_000_000  # in each worker; 6,000 nine-point scales take about 8 million
_MODULE_PATHS = [path for path in STATIC_FILES if fnmatch(path, "*/*.js")]  # task.js imports them
# The keys of [wording] that task.js displays.
_SCRIPT_WORDING = {"progress", "saving", "saved", "offline", "save_refused", "unanswered"}


def render_task(
    context: StudyContext,
    task_id: int,
    rows: list[dict[str, Any]],
    *,
    swapped: bool,
    first_task: bool = True,
    token: str | None,
    signals: dict[str, int] | None = None,
    draft: Draft | None = None,
    wording_id: int | None = None,
) -> str:
    """Render the rating page.

    Parameters
    ----------
    context
        The study being served.
    task_id
        The task to show.
    rows, first_task, signals, draft, wording_id
        As in `answers.SavedState`.
    swapped
        Whether the high end of the scale comes first.
    token
        The signed assignment token, or None for a preview, which sends no requests.

    Returns
    -------
    str
    """
    is_partial = len(rows) < context.get_task(task_id).size
    page, row_renderer, html_by_key = _build_task_page(
        context, get_url_root(), task_id, wording_id, swapped, first_task, is_partial, token is None
    )
    keys = [row["item"] for row in rows]
    if is_partial:  # a trial may lack some of its prompts
        html_by_key = row_renderer.render_rows(keys)
    return page.fill(
        token=token or "",
        rows=Markup("".join([html_by_key[key] for key in keys])),
        row_data=_dump_json(rows),
        signal_data=_dump_json(signals),
        draft_data=_dump_json(draft),
    )


class _TaskPage(NamedTuple):
    page: PrerenderedPage  # without its rows
    row_renderer: RowRenderer
    html_by_key: dict[str, str]

    def get_cache_weight(self) -> int:
        """Return the length, clipped so that the cache has from 1 to `TASK_CACHE_SIZE` pages."""
        length = len(self.page) + sum(map(len, self.html_by_key.values()))
        return min(max(length, MAX_CACHED_CHARACTERS // TASK_CACHE_SIZE), MAX_CACHED_CHARACTERS)


@cached(LRUCache(MAX_CACHED_CHARACTERS, _TaskPage.get_cache_weight), lock=Lock())
def _build_task_page(
    context: StudyContext,
    _url_root: str,
    task_id: int,
    wording_id: int | None,
    swapped: bool,
    first_task: bool,
    is_partial: bool,
    is_preview: bool,
) -> _TaskPage:
    task, version = context.get_task(task_id), context.get_wording(wording_id)
    wording = context.study.wording.model_copy(update=version.texts)
    blocks = [
        Block(task, index, version, wording, swapped=swapped) for index in range(len(task.blocks))
    ]
    is_one_screen = task.layout == "list" and not (
        task.in_turn or task.practice or blocks[0].pages[1:]
    )
    row_renderer = RowRenderer(task, blocks, is_hidden=not is_one_screen)
    first = blocks[0].features[0]
    script_data = {
        **task.pairs[0]._asdict(),
        "total": task.size,
        "layout": task.layout,
        "checks": row_renderer.check_responses,
        "mirrored_ends": [first.scale.minimum, first.scale.maximum] if first.is_swapped else None,
        "preview": is_preview,
        "words": wording.model_dump(include=_SCRIPT_WORDING),
    }
    html = render_page(
        "task",
        context.study,
        wording=wording,
        task=task,
        module_paths=_MODULE_PATHS,
        blocks=blocks,
        is_one_screen=is_one_screen,
        is_partial=is_partial,
        questions=version.get_questions(first_task=first_task),
        max_reply_length=MAX_REPLY_LENGTH,
        script_data=script_data,
        **create_placeholders("token", "rows", "row_data", "signal_data", "draft_data"),
    )
    html_by_key = {} if is_partial else row_renderer.render_rows(task.prompts)
    return _TaskPage(PrerenderedPage(html), row_renderer, html_by_key)


def _dump_json(value: object) -> Markup:
    """Serialize for a <script> element, several times faster than the json module."""
    return Markup(to_json(value, ensure_ascii=True).replace(b"<", rb"\u003c").decode())
