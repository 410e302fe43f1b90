"""A titled chart, and its conversion to SVG, PDF and Altair."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

lazy import altair as alt
lazy import vl_convert

from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.spec import Spec
from normstudy.study.schema import Pair

COLUMN_WIDTHS_MM = (89, 120, 183)  # of a journal's one, one and a half, and two columns
MM_PER_PIXEL = 25.4 / 96
MAX_ZOOM_OUT = 0.8  # a figure that would shrink more keeps its own width

_SVG_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)"')
_INVALID_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Figure:
    """One figure. A notebook displays it as SVG.

    Attributes
    ----------
    kind
        The start of the figure's name, such as "scatter".
    title, subtitle
        The text inside the figure. The subtitle has the statistics, and says what is omitted.
    caption
        A longer explanation, which the report prints under the figure.
    draw
        Returns the chart. If `is_wide`, it takes `is_narrow`, to lay the chart out for a phone.
    is_wide
        Whether the figure spans two columns.
    subject
        The pair or category shown, or None if the figure describes the whole study.
    """

    kind: str
    title: str
    subtitle: str
    draw: Callable[..., Spec] = field(repr=False)
    caption: str = ""
    is_wide: bool = False
    subject: Pair | str | None = None

    def to_spec(self, *, is_narrow: bool = False) -> Spec:
        """Return the Vega-Lite specification, with its data; for one column if `is_narrow`."""
        chart = self.draw(is_narrow=is_narrow) if self.is_wide else self.draw()
        width = spec.WIDE_PANEL_WIDTH if self.is_wide and not is_narrow else spec.PANEL_WIDTH
        width += spec.AXIS_WIDTH
        title = {
            "text": spec.wrap_text(self.title, width / 1.15, spec.TITLE_SIZE),  # bold
            "subtitle": spec.wrap_text(self.subtitle, width, spec.FONT_SIZE),
        }
        return {**chart, "title": title, "config": spec.THEME}

    def to_altair(self) -> alt.TopLevelMixin:
        """Return the figure as an Altair chart, to restyle it or combine it with others."""
        return cast(
            "alt.TopLevelMixin", alt.Chart.from_dict(_replace_invalid_characters(self.to_spec()))
        )

    def to_svg(self) -> str:
        """Return the figure as SVG, at the nearest of a journal's column widths."""
        return self._render_svg("mm", 1)

    def to_pdf(self) -> bytes:
        """Return the figure as PDF, at the same size as `to_svg`, with its fonts embedded."""
        return vl_convert.svg_to_pdf(self._render_svg("", 72 / 25.4))  # a pixel becomes a point

    def _render_svg(self, unit: str, units_per_mm: float) -> str:
        svg = vl_convert.vegalite_to_svg(
            _replace_invalid_characters(self.to_spec()), allowed_base_urls=[]
        )

        def format_size(match: re.Match[str]) -> str:
            width, height = (float(pixels) * MM_PER_PIXEL for pixels in match.groups())
            zoom = min((mm / width for mm in COLUMN_WIDTHS_MM), key=lambda zoom: abs(zoom - 1))
            zoom = (zoom if zoom >= MAX_ZOOM_OUT else 1) * units_per_mm
            return f'width="{width * zoom:.5g}{unit}" height="{height * zoom:.5g}{unit}"'

        return _SVG_SIZE.sub(format_size, svg, count=1)

    def _repr_svg_(self) -> str:
        return self.to_svg()


def _replace_invalid_characters(value: Any) -> Any:
    """Replace the characters that XML forbids, on which vl-convert aborts the process."""
    match value:
        case str():
            return _INVALID_IN_XML.sub("\ufffd", value)
        case dict():
            return {key: _replace_invalid_characters(each) for key, each in value.items()}
        case list():
            return list(map(_replace_invalid_characters, value))
    return value
