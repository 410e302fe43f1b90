"""Render a study's instructions from Markdown, and split them into pages."""

import re
from collections.abc import Mapping
from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from normstudy.study.wording import fill_placeholders

_PAGE_BREAK = re.compile(r"^[ \t]*-{3,}[ \t]*\r?$", re.MULTILINE)
# Indentation in a TOML string is layout, so it does not start a code block.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(["image", "code"])


def render_instructions(text: str, placeholders: Mapping[str, str]) -> tuple[Markup, ...]:
    """Render the pages of the Markdown `text`, which a line of `---` separates.

    Parameters
    ----------
    text
        HTML in it is shown as text.
    placeholders
        Their values are inserted as text, never as Markdown.

    Returns
    -------
    tuple of Markup
        The pages that are not empty.
    """
    values = {name: escape(value) for name, value in placeholders.items()}
    return tuple(Markup(fill_placeholders(page, **values)) for page in _render_pages(text))


@lru_cache(256)
def _render_pages(text: str) -> list[str]:
    return [_render_page(page) for page in _PAGE_BREAK.split(text) if page.strip()]


def _render_page(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    # The page has its own h1, and screen readers expect no level to be skipped.
    headings = [token for token in tokens if token.type.startswith("heading_")]
    levels = sorted({token.tag for token in headings})
    for token in headings:
        token.tag = f"h{min(6, 2 + levels.index(token.tag))}"
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "link_open":
            child.attrs.update(target="_blank", rel="noopener noreferrer")
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
