"""Two-dimensional map of a category's items, with an arrow for each feature."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.evaluation.structure.item_map import DIMENSION_COLUMNS
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.charts.scatter import draw_points
from normstudy.analysis.report.figures.labels import MAX_LABELS, LabelLayout
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec
from normstudy.formatting import format_percent

MAX_ARROWS = 12
MIN_ARROW_LENGTH = 0.2  # as a correlation; a shorter arrow's direction is unreliable
MARGIN = 0.1  # of the panel on each side, for the outermost labels


def select_arrows(directions: pd.DataFrame) -> pd.DataFrame:
    """Return the `MAX_ARROWS` longest rows of `directions`, if long enough to be reliable."""
    lengths = (directions**2).sum(axis=1) ** 0.5
    return directions.loc[lengths[lengths >= MIN_ARROW_LENGTH].nlargest(MAX_ARROWS).index]


def draw_item_map(
    coordinates: pd.DataFrame,
    directions: pd.DataFrame,
    labels: Mapping[str, str],
    *,
    is_narrow: bool,
) -> Spec:
    """Draw every item, and the arrows of `select_arrows`.

    Parameters
    ----------
    coordinates
        The table of `compute_item_coordinates`.
    directions
        Each feature's correlations with the dimensions, indexed by its name.
    labels
        Longer labels for some features, which a narrow map has no room for.
    is_narrow
        Whether to fit one column.
    """
    items, points = coordinates["item"].tolist(), coordinates[DIMENSION_COLUMNS].to_numpy()
    arrows, distances = select_arrows(directions), np.hypot(*points.T)
    tips = arrows.to_numpy() * np.percentile(distances, 90)
    size = (spec.PANEL_WIDTH, 320) if is_narrow else (spec.WIDE_PANEL_WIDTH, 440)
    panel = _create_equal_aspect_panel(np.vstack([points, tips]), (directions**2).mean(), size)
    layout = LabelLayout(panel, np.vstack([points, tips]))
    layout.reserve_lines(0 * tips, tips)
    names = [name if is_narrow else labels.get(name, name) for name in arrows.index]
    order = np.argsort(-distances)[: MAX_LABELS if len(items) <= MAX_LABELS else MAX_LABELS // 3]
    head = {"type": "point", "shape": "triangle-up", "filled": True, "color": spec.ORANGE}
    angle = {"angle": {"field": "angle", "type": "quantitative", "scale": None}}
    x, y = tips.T
    return panel.draw(
        draw_points(panel, items, points),
        spec.draw_segments(0 * tips, tips, spec.ORANGE, opacity=0.6),
        spec.create_layer(head, angle, x=x, y=y, angle=np.degrees(np.arctan2(x, y))),
        *layout.draw_labels(tips, names, offset_count=4, is_required=True, color=spec.ORANGE),
        *layout.draw_labels(points[order], [items[index] for index in order], offset_count=3),
    )


def _create_equal_aspect_panel(
    points: FloatArray, proportions: pd.Series, size: tuple[int, int]
) -> Panel:
    """Create a panel with the same unit length on both axes, which preserves distances."""
    unit = (np.ptp(points, axis=0) / size).max() / (1 - 2 * MARGIN)
    center, radius = (points.min(axis=0) + points.max(axis=0)) / 2, np.array(size) * unit / 2
    titles = [f"Dimension {i + 1} ({format_percent(value)})" for i, value in enumerate(proportions)]
    x, y = map(Axis, titles, center - radius, center + radius, strict=True)
    return Panel(x, y, height=size[1], width=size[0])
