"""3D plot of the items, the axis and their projections on it, in three principal components."""

from itertools import product

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.evaluation.supplementary import components
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.labels import LabelLayout
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec
from normstudy.formatting import format_percent
from normstudy.study.schema import Feature

ELEVATION = np.radians(22)
AZIMUTHS = np.radians([side + angle for side in range(0, 360, 90) for angle in (20, 45, 70)])
MARGIN, TITLE_WIDTH = 22, 60  # in pixels, for the components' titles
ITEM, PROJECTION = "An item's vector", "Its projection on the axis: the prediction"


def draw_projection(table: pd.DataFrame, anchors: Feature, *, is_narrow: bool) -> Spec:
    """Draw the semantic projection of one pair.

    Parameters
    ----------
    table
        The table of `compute_principal_components`.
    anchors
        The feature, whose anchor words label the ends of the axis.
    is_narrow
        Whether to fit one column.
    """
    points = table[components.POINT_COLUMNS].to_numpy()
    stacked = np.vstack([points, table[components.PROJECTION_COLUMNS].to_numpy()])
    box = np.array(list(product(*zip(stacked.min(0), stacked.max(0), strict=True))))
    width = (spec.PANEL_WIDTH if is_narrow else spec.WIDE_PANEL_WIDTH) + spec.AXIS_WIDTH
    panel = Panel(Axis("", 0, width), Axis("", 0, 420), 420, width)  # in pixels
    flat = np.vstack([box, stacked]) @ _choose_view(points)
    size = np.array([panel.width, panel.height]) - 2 * MARGIN
    pixels = MARGIN + (flat - flat.min(axis=0)) / np.ptp(flat, axis=0) * size
    corners, (points, feet) = pixels[: len(box)], np.split(pixels[len(box) :], 2)

    items, ends = table["point"].iloc[2:].tolist(), [anchors.low[0], anchors.high[0]]
    layout = LabelLayout(panel, np.vstack([points, feet]))
    axis = feet[np.argsort(feet[:, 0])[[0, -1]]]
    layout.reserve_lines(*axis)
    x, y = np.vstack([feet[2:], points[2:]]).T
    series = np.repeat([PROJECTION, ITEM], len(items))
    key = spec.encode_series({ITEM: spec.BLUE, PROJECTION: spec.ORANGE})
    dot = {"type": "circle", "size": 22, "opacity": 1}
    end_dot = dot | {"size": 50, "color": spec.ORANGE}
    chart = panel.draw(
        *_draw_box(layout, corners, table[components.VARIANCE_COLUMNS].to_numpy()[0]),
        spec.draw_segments(points[2:], feet[2:], spec.PALE_BLUE, strokeWidth=0.5, opacity=0.7),
        spec.draw_segments(axis[0], axis[1], spec.ORANGE, strokeWidth=1.5),
        spec.create_layer(dot, key, x=x, y=y, series=series, item=items * 2, tooltip=items * 2),
        spec.create_layer(end_dot, x=points[:2, 0], y=points[:2, 1]),
        *layout.draw_labels(points[:2], ends, offset_count=4, is_required=True, color=spec.ORANGE),
        *layout.draw_labels(points[2:], items, offset_count=4),
    )
    for encoding in chart["encoding"].values():
        encoding["axis"] = None
    return chart


def _choose_view(points: FloatArray) -> FloatArray:
    """Choose the 3D-to-2D matrix that points the axis right and separates it from the items."""
    axis, to_items = points[1] - points[0], points[2:].mean(axis=0) - points[0]
    rise, tilt = np.cos(ELEVATION), np.sin(ELEVATION)
    views = [
        np.array([[cos, -sin * tilt], [-sin, -cos * tilt], [0, rise]])
        for cos, sin in zip(np.cos(AZIMUTHS), np.sin(AZIMUTHS), strict=True)
    ]
    scores = [axis @ view[:, 0] * abs(np.linalg.det([axis, to_items] @ view)) for view in views]
    return views[int(np.argmax(scores))]


def _draw_box(layout: LabelLayout, corners: FloatArray, proportions: FloatArray) -> list[Spec]:
    """Draw the bounding box. A corner's index has one bit per component; an edge flips one bit."""
    layers = []
    for component, bit in enumerate((4, 2, 1)):
        edges = corners[[[corner, corner | bit] for corner in range(8) if not corner & bit]]
        outwards = np.array([-1, 0] if bit == 1 else [0, -1])
        start, end = edges[np.argmax(edges.mean(axis=1) @ outwards)]
        dx, dy = end - start
        angle = -round(np.degrees(np.arctan(dy / dx))) if dx else -90
        x, y = center = (start + end) / 2 + 12 * outwards
        reach = (end - start) / np.hypot(dx, dy) * TITLE_WIDTH / 2
        for offset in (-6 * outwards, 6 * outwards):  # along the title's top and bottom
            layout.reserve_lines(center + offset - reach, center + offset + reach)
        mark = {"type": "text", "angle": angle % 360, "color": spec.MUTED_COLOUR}
        title = f"PC {component + 1} ({format_percent(proportions[component])})"
        layers += [
            spec.draw_segments(edges[:, 0], edges[:, 1], spec.GRID_COLOUR),
            spec.draw_segments(start, end, spec.AXIS_COLOUR),
            spec.create_layer(mark, x=[x], y=[y], text=[title]),
        ]
    return layers
