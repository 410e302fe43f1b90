"""Histograms with their medians: of one pair's norms, and of the pairs' scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec
from normstudy.formatting import format_coefficient, format_decimal

SCORE_BIN_COUNT = 20
_BIN_WIDTHS = np.array([1, 2, 2.5, 5, 10])
_BAR_COLOURS = (spec.PALE_BLUE, spec.PALE_ORANGE)
_MEDIAN_COLOURS = (spec.BLUE, spec.ORANGE)


def draw_distribution(values: FloatArray, title: str) -> Spec:
    """Draw the histogram of the item means `values`, over an axis named `title`."""
    target = (np.ptp(values) or 1) / np.clip(2 * np.sqrt(len(values)), 6, 40)
    widths = _BIN_WIDTHS * 10 ** np.floor(np.log10(target))
    width = widths[np.searchsorted(widths[:-1], target)]
    first = np.floor(values.min() / width)
    edges = np.arange(first, max(np.ceil(values.max() / width), first + 1) + 1) * width
    series = {f"Median, {format_decimal(np.median(values))}": values}
    return _draw_histogram(series, edges, title, "Items", 200)


def draw_scores(kept: pd.DataFrame, *, is_narrow: bool) -> Spec:
    """Draw the raw and adjusted r and OCp of the `kept` rows of the pairs table."""
    panels = []
    for measure, title, low in (("r", "Model r", -1), ("ocp", "OCp", 0)):
        series = {
            f"{name} (median {format_coefficient(values.median())})": values.dropna().to_numpy()
            for name, values in (("Raw", kept[measure]), ("Adjusted", kept[f"{measure}_adjusted"]))
            if values.notna().any()
        }
        edges = np.linspace(low, 1, SCORE_BIN_COUNT + 1)
        panels.append(_draw_histogram(series, edges, title, "Category-feature pairs", 170))
    return spec.arrange_panels(panels, is_narrow=is_narrow)


def _draw_histogram(
    series: Mapping[str, FloatArray], edges: FloatArray, x_title: str, y_title: str, height: int
) -> Spec:
    """Draw `series` side by side in each bin, with a dashed line at each one's median."""
    step = edges[1] - edges[0]
    # Rounding puts a value that equals an edge in the bin above it, despite floating-point error.
    indices = [np.floor(((values - edges[0]) / step).round(6)) for values in series.values()]
    last = len(edges) - 2
    counts = [np.bincount(each.astype(int).clip(0, last), minlength=last + 1) for each in indices]
    top, width = np.max(counts) * 1.08, 0.9 * step / len(series)
    layers = []
    for index, (heights, colour) in enumerate(zip(counts, _BAR_COLOURS, strict=False)):
        left, y = edges[:-1][heights > 0] + 0.05 * step + index * width, heights[heights > 0]
        mark = {"type": "rect", "color": colour}
        layers.append(spec.create_layer(mark, x=left, x2=left + width, y=y, y2=0 * y, tooltip=y))
    medians = [np.median(values) for values in series.values()]
    key = spec.encode_series(dict(zip(series, _MEDIAN_COLOURS, strict=False)))
    lines: Spec = {
        "x": medians,
        "y": [0] * len(series),
        "y2": [top] * len(series),
        "series": [*series],
    }
    rule = {"type": "rule", "strokeWidth": 1.5, "strokeDash": [4, 2]}
    panel = Panel(Axis(x_title, edges[0], edges[-1]), Axis(y_title, 0, top, True), height)
    return panel.draw(*layers, spec.create_layer(rule, key, **lines))
