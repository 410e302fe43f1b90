"""The Jinja environment of the server's pages, with autoescaping."""

import re
import secrets
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from normstudy.server.context.tokens import compute_digest
from normstudy.server.static_files import STATIC_VERSION, read_scale_files
from normstudy.study.items.item import BOLD_PATTERN
from normstudy.study.wording import fill_placeholders


def _render_bold(text: str) -> Markup:
    return Markup(BOLD_PATTERN.sub(r"<strong>\1</strong>", escape(text)))


templates = Environment(
    loader=ChoiceLoader(
        [PackageLoader("normstudy.templates", "."), DictLoader(read_scale_files(".html"))]
    ),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["static"] = f"/static-{STATIC_VERSION}"
templates.filters["fill"] = fill_placeholders
templates.filters["paragraphs"] = re.compile(r"\s*\n\s*\n\s*").split
templates.filters["digest"] = compute_digest
templates.filters["bold"] = _render_bold

_DELIMITER = secrets.token_hex(16)  # random, so that no study's text contains it


class PrerenderedPage:
    """A page that is rendered once, with placeholders for the values of each request."""

    def __init__(self, html: str) -> None:
        self._parts = str(html).split(_DELIMITER)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def fill(self, **values: str) -> str:
        """Return the page with each placeholder replaced by its escaped value."""
        parts = self._parts.copy()
        parts[1::2] = [escape(values[name]) for name in parts[1::2]]
        return "".join(parts)


@cache
def get_macros(name: str) -> Any:
    """Return the template `name` as an object whose attributes are its macros."""
    return templates.get_template(name).module


def create_placeholders(*names: str) -> dict[str, str]:
    """Return a placeholder for each of `names`, to pass as template variables."""
    return {name: f"{_DELIMITER}{name}{_DELIMITER}" for name in names}
