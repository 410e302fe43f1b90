"""Heat maps: of a measure by category and feature, and of the correlations between features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.spec import Spec
from normstudy.formatting import format_coefficient

MIN_CELL_WIDTH, MAX_CELL_WIDTH, CELL_HEIGHT = 27, 64, 22
MAX_NAME_WIDTH = 110
DROPPED = "\u00d7"


class Measure(NamedTuple):
    """A column to show, and the white midpoint of its colour scale, which ends at 1."""

    column: str
    title: str
    midpoint: float = 0


def draw_pair_grids(pairs: pd.DataFrame, measures: Sequence[Measure], *, is_narrow: bool) -> Spec:
    """Draw a panel for each of `measures`, with a cell for each pair.

    Parameters
    ----------
    pairs
        The pairs table, with each pair's `link` and whether it `is_significant`.
    measures
        The columns to show.
    is_narrow
        Whether the panels go one under the other.
    """
    column, row = sorted(["category", "feature"], key=lambda name: pairs[name].nunique())
    rows, columns = sorted(set(pairs[row])), sorted(set(pairs[column]))
    cells = pairs.assign(row=pairs[row], column=pairs[column])
    cells["name"] = pairs["category"] + "/" + pairs["feature"]
    panels = []
    for measure in measures:
        values = pairs[measure.column].mask(pairs["dropped"])
        texts = values.map(format_coefficient) + np.where(pairs["is_significant"], "*", "")
        table = cells.assign(value=values, text=texts.mask(pairs["dropped"], DROPPED))
        panels.append(_draw_grid(table, rows, columns, measure))
    return spec.arrange_panels(panels, is_narrow=is_narrow)


def draw_correlations(correlations: pd.DataFrame) -> Spec:
    """Draw one category's rows of the correlations table as a lower triangle."""
    first, second = correlations["feature"], correlations["other_feature"]
    order = list(dict.fromkeys([*first, *second]))
    cells = pd.DataFrame({"column": first, "row": second, "value": correlations["pearson"]})
    cells = cells.assign(text=cells["value"].map(format_coefficient), name=first + ", " + second)
    rows, columns = ([name for name in order if name in set(names)] for names in (second, first))
    return _draw_grid(cells, rows, columns, Measure("pearson", "Pearson's r"), "bottom")


def _draw_grid(
    cells: pd.DataFrame, rows: list[str], columns: list[str], measure: Measure, side: str = "top"
) -> Spec:
    name_width = min(max(spec.estimate_text_width(name, 10) for name in rows), MAX_NAME_WIDTH)
    available = spec.PANEL_WIDTH + spec.AXIS_WIDTH - name_width
    cell_width = float(np.clip(available // len(columns), MIN_CELL_WIDTH, MAX_CELL_WIDTH))
    axis: Spec = {"title": None, "domain": False, "ticks": False, "labelLimit": MAX_NAME_WIDTH}
    axis |= {"labelColor": spec.TEXT_COLOUR, "labelPadding": 4}
    has_room = max(spec.estimate_text_width(name, 10) for name in columns) < cell_width
    x_axis = axis | {"orient": side, "labelAngle": 0 if has_room else -90}
    encoding = {
        "x": {"field": "column", "type": "nominal", "scale": {"domain": columns}, "axis": x_axis},
        "y": {"field": "row", "type": "nominal", "scale": {"domain": rows}, "axis": axis},
    }
    domain = [2 * measure.midpoint - 1, measure.midpoint, 1]
    scale = {"domain": domain, "range": [spec.ORANGE, "#fff", spec.BLUE], "interpolate": "rgb"}
    legend = {"title": measure.title, "values": domain, "format": "~g"}
    colour = {"field": "value", "type": "quantitative", "scale": scale, "legend": legend}
    is_dark = (cells["value"] - measure.midpoint).abs() > 0.78 * (1 - measure.midpoint)
    data: Spec = {name: cells[name] for name in ("row", "column", "link") if name in cells}
    data["tooltip"] = cells["name"] + ": " + cells["text"].replace(DROPPED, "dropped")
    cursor = {"cursor": "pointer"} if "link" in cells else {}
    box = {"type": "rect", "stroke": "#fff", **cursor}
    text = {"type": "text", "color": {"expr": "datum.is_dark ? '#fff' : '#000'"}, **cursor}
    return {
        "width": cell_width * len(columns),
        "height": CELL_HEIGHT * len(rows),
        "view": {"fill": "#f5f6f8" if side == "top" else None},
        "encoding": encoding,
        "layer": [
            spec.create_layer(box, {"color": colour}, value=cells["value"], **data),
            spec.create_layer(text, text=cells["text"], is_dark=is_dark, **data),
        ],
    }
