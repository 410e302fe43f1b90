"""Scatter plots of items."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.labels import MAX_LABELS, LabelLayout
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec

MAX_POINTS = 3000  # more items are counted in the cells of a grid
MAX_DARK_POINTS = 200
CELL_SIZE = 7  # in pixels
FEW_LABELS = 12

type Line = Literal["fit", "identity"]


def draw_scatter(
    items: Sequence[str], points: FloatArray, x_title: str, y_title: str, line: Line | None = None
) -> Spec:
    """Draw every item, and label first those that are farthest from the line.

    Parameters
    ----------
    items, points
        The items' names, and their rows of x and y, with no missing values.
    x_title, y_title
        The axis titles.
    line
        The least-squares line, or that of equal values. Without a line, only the items with the
        highest y are labelled.
    """
    x, y = points.T
    x_values, y_values = (points, points) if line == "identity" else (x, y)
    panel = Panel(Axis.from_values(x_title, x_values), Axis.from_values(y_title, y_values))
    layers, priority = [draw_points(panel, items, points)], y
    if line and np.ptp(x) > 0:
        slope, intercept = np.polyfit(x, y, 1) if line == "fit" else (1, 0)
        ends = np.array([(value, intercept + slope * value) for value in (x.min(), x.max())])
        layers.append(
            spec.draw_segments(ends[0], ends[1], spec.PALE_ORANGE, strokeWidth=1.5, clip=True)
        )
        if len(items) <= MAX_LABELS:
            layers.reverse()
        priority = np.abs(y - intercept - slope * x)
    label_count = MAX_LABELS if line and len(items) <= MAX_LABELS else FEW_LABELS
    order = np.argsort(-priority, kind="stable")[:label_count]
    names = [items[index] for index in order]
    if len(items) > MAX_DARK_POINTS:  # so that the labelled items stand out
        layers.append(draw_points(panel, names, points[order]))
    return panel.draw(*layers, *LabelLayout(panel, points).draw_labels(points[order], names))


def draw_points(panel: Panel, items: Sequence[str], points: FloatArray) -> Spec:
    """Create a layer with a point for each item or, above `MAX_POINTS`, with counts on a grid."""
    if len(items) > MAX_POINTS:
        return _draw_counts(panel, points)
    size, opacity = (22, 0.9) if len(items) <= MAX_DARK_POINTS else (10, 0.4)
    mark = {"type": "circle", "color": spec.BLUE, "size": size, "opacity": opacity}
    tooltip = {"tooltip": {"field": "item", "type": "nominal"}}
    return spec.create_layer(mark, tooltip, x=points[:, 0], y=points[:, 1], item=items)


def _draw_counts(panel: Panel, points: FloatArray) -> Spec:
    indices = (panel.to_pixels(points) // CELL_SIZE).astype(int).T
    counts = np.zeros(indices.max(axis=1) + 1, int)
    np.add.at(counts, tuple(indices), 1)
    cells = np.argwhere(counts)
    (x, y), (x2, y2) = (panel.from_pixels(np.add(cells, side) * CELL_SIZE).T for side in (0.0, 1.0))
    scale = {"type": "log", "range": [spec.PALE_BLUE, "#0b2f59"]}
    colour = {"field": "count", "type": "quantitative", "scale": scale, "title": "Items in a cell"}
    columns = {"x": x, "y": y, "x2": x2, "y2": y2, "count": counts[*cells.T]}
    return spec.create_layer({"type": "rect"}, {"color": colour}, **columns)
