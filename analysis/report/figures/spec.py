"""The theme and the building blocks of Vega-Lite specifications.

Specifications are dictionaries. Altair's classes would take longer to build a large study's
figures than the whole report may take, so only `Figure.to_altair` and the tests use them.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from normstudy.analysis.arrays import FloatArray

type Spec = dict[str, Any]

# With its axes, a panel is about as wide as a phone's screen and a journal's column.
PANEL_WIDTH, WIDE_PANEL_WIDTH = 284, 636
AXIS_WIDTH = 44
TITLE_SIZE, FONT_SIZE, LABEL_SIZE = 13, 11, 9.5

BLUE, PALE_BLUE = "#1f5fa8", "#a9c6e6"
ORANGE, PALE_ORANGE = "#b4530a", "#efbd8e"
TEXT_COLOUR, MUTED_COLOUR, AXIS_COLOUR, GRID_COLOUR = "#1c2430", "#566070", "#8b94a1", "#e6e9ee"

THEME: Spec = {
    "font": "Arial, Helvetica, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 4,
    "aria": False,  # a figure is one image, and its numbers are in the tables
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": TEXT_COLOUR,
        "fontSize": TITLE_SIZE,
        "offset": 10,
        "subtitleColor": MUTED_COLOUR,
        "subtitleFontSize": FONT_SIZE,
        "subtitlePadding": 4,
    },
    "axis": {
        "domainColor": AXIS_COLOUR,
        "grid": False,
        "labelColor": MUTED_COLOUR,
        "labelFlush": False,
        "tickColor": AXIS_COLOUR,
        "tickCount": 6,
        "tickSize": 4,
        "titleColor": TEXT_COLOUR,
        "titleFontWeight": "normal",
    },
    "legend": {
        "gradientLength": 130,
        "gradientThickness": 8,
        "labelColor": TEXT_COLOUR,
        "labelLimit": PANEL_WIDTH,
        "offset": 8,
        "orient": "bottom",
        "symbolOpacity": 1,
        "titleFontSize": 10,
        "titleFontWeight": "normal",
    },
    "text": {"color": TEXT_COLOUR, "fontSize": LABEL_SIZE},
}


class Axis(NamedTuple):
    """A linear axis with a fixed domain, so that pixel positions are known before drawing."""

    title: str
    low: float
    high: float
    is_integer: bool = False

    @classmethod
    def from_values(cls, title: str, values: ArrayLike, margin: float = 0.07) -> Self:
        """Create an axis that spans `values` plus `margin` times their range on each side."""
        array = np.asarray(values, float)
        low, high = float(np.nanmin(array)), float(np.nanmax(array))
        padding = (high - low) * margin or 0.5
        return cls(title, low - padding, high + padding)

    def encode(self, field: str) -> Spec:
        """Return the encoding of `field` on this axis."""
        axis: Spec = {"title": wrap_text(self.title, PANEL_WIDTH, FONT_SIZE) or None}
        if self.is_integer:
            axis |= {"format": ",d", "tickMinStep": 1}
        scale = {"domain": [float(self.low), float(self.high)], "nice": False, "zero": False}
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}


class Panel(NamedTuple):
    """A plotting area. Its layers' data have the fields `x` and `y`."""

    x: Axis
    y: Axis
    height: float = 250
    width: float = PANEL_WIDTH

    def to_pixels(self, points: FloatArray) -> FloatArray:
        """Convert rows of x and y to pixels from the lower left corner."""
        return (points - [self.x.low, self.y.low]) * self._get_pixels_per_unit()

    def from_pixels(self, pixels: FloatArray) -> FloatArray:
        """Invert `to_pixels`."""
        return pixels / self._get_pixels_per_unit() + [self.x.low, self.y.low]

    def draw(self, *layers: Spec) -> Spec:
        """Return the specification of the panel with `layers`, from back to front."""
        encoding = {"x": self.x.encode("x"), "y": self.y.encode("y")}
        return {
            "width": self.width,
            "height": self.height,
            "encoding": encoding,
            "layer": [*layers],
        }

    def _get_pixels_per_unit(self) -> FloatArray:
        spans = [self.x.high - self.x.low, self.y.high - self.y.low]
        return np.asarray(np.array([self.width, self.height]) / spans)


def create_layer(mark: Spec, encoding: Spec | None = None, **columns: ArrayLike) -> Spec:
    """Create a layer that draws one `mark` for each row of `columns`.

    A column named `x2`, `y2`, `text` or `tooltip` is encoded on that channel. In the report, a
    click on a mark looks up its `item` or opens its `link`.
    """
    channels = {name: {"field": name} for name in columns if name in ("x2", "y2")}
    for name in ("text", "tooltip"):
        if name in columns:
            channels[name] = {"field": name, "type": "nominal"}
    rows = zip(*map(_to_list, columns.values()), strict=True)
    values = [dict(zip(columns, row, strict=True)) for row in rows]
    return {"data": {"values": values}, "mark": mark, "encoding": channels | (encoding or {})}


def draw_segments(starts: ArrayLike, ends: ArrayLike, colour: str, **style: object) -> Spec:
    """Create a layer of straight lines between rows of x and y."""
    (x, y), (x2, y2) = (np.reshape(points, (-1, 2)).T for points in (starts, ends))
    return create_layer({"type": "rule", "color": colour, **style}, x=x, y=y, x2=x2, y2=y2)


def encode_series(colours: Mapping[str, str], **legend: object) -> Spec:
    """Return a colour encoding of the field `series`, with a key of the names in `colours`."""
    scale = {"domain": list(colours), "range": list(colours.values())}
    legend = {"title": None, "direction": "vertical", **legend}
    return {"color": {"field": "series", "type": "nominal", "scale": scale, "legend": legend}}


def arrange_panels(panels: Sequence[Spec], *, is_narrow: bool) -> Spec:
    """Arrange `panels`, each with its own key, in two columns, or in one if `is_narrow`."""
    resolve = {"scale": {"color": "independent"}}
    return {"concat": list(panels), "columns": 1 if is_narrow else 2, "resolve": resolve}


@lru_cache(maxsize=4096)
def estimate_text_width(text: str, font_size: float = LABEL_SIZE) -> float:
    """Estimate the width of `text` in pixels, in the widest of the usual sans-serif fonts."""
    return font_size * sum(map(_estimate_character_width, text))


def shorten_text(text: str, width: float, font_size: float = LABEL_SIZE) -> str:
    """Return `text` on one line, ending in an ellipsis if it would be wider than `width`."""
    text = " ".join(text.split())
    if estimate_text_width(text, font_size) <= width:
        return text
    ends = font_size * np.cumsum([_estimate_character_width(each) for each in f"…{text}"])
    return f"{text[: np.count_nonzero(ends[1:] <= width)]}…"


def wrap_text(text: str, width: float, font_size: float) -> list[str]:
    """Break `text` at spaces into lines of at most `width` pixels."""
    lines: list[str] = []
    line_width = math.inf
    for word in text.split():
        word_width = estimate_text_width(f" {word}", font_size)
        if (line_width := line_width + word_width) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(shorten_text(word, width, font_size))
            line_width = word_width
    return lines


@cache
def _estimate_character_width(character: str) -> float:
    if character in " fijlrtI.,:;'!/()[]-":
        return 0.36
    if character in "mwMW%@…" or character >= "\u1100":  # East Asian scripts and symbols
        return 1.0
    return 0.73 if character.isupper() else 0.62


def _to_list(column: ArrayLike) -> list[object]:
    array = np.asarray(column)
    if array.dtype.kind != "f":
        return list(array.tolist())
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in array.tolist()]
