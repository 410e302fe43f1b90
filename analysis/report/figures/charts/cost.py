"""Accuracy against cost, for the stopping rule and for a fixed number of raters."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.charts.curves import draw_named_curves
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.figures.labels import LabelLayout
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec
from normstudy.analysis.report.savings import average_lowest_decile

METHODS = {
    "r_with_all": "Stopping at the reliability shown",
    "fixed_r_with_all": "A fixed number of raters",
}


def draw_cost_figure(replays: Sequence[pd.DataFrame]) -> Figure | None:
    """Plot one point per reliability target.

    Parameters
    ----------
    replays
        The replay table of each target.

    Returns
    -------
    Figure or None
        None if no pair is kept.
    """
    table = pd.concat(replays)
    kept = table[~table["dropped"]].dropna(subset=list(METHODS))
    if kept.empty:
        return None
    totals = table.groupby("target")[["raters_used", "raters_available"]].sum()
    cost = 100 * totals["raters_used"] / totals["raters_available"]
    by_target = kept.groupby("target")[list(METHODS)]
    accuracies = {"Mean r with the full norms": by_target.mean()}
    if by_target.size().max() > 1:
        accuracies["The same, in the worst tenth of pairs"] = by_target.agg(average_lowest_decile)
    panels = [_draw_panel(title, cost, accuracy) for title, accuracy in accuracies.items()]
    return Figure(
        "replay",
        "Accuracy against the cost of raters",
        "Each point is one reliability target, replayed on the collected ratings.",
        partial(spec.arrange_panels, panels, is_narrow=False),
        is_wide=len(panels) > 1,
    )


def _draw_panel(title: str, cost: pd.Series, accuracy: pd.DataFrame) -> Spec:
    x = cost[accuracy.index].to_numpy()
    panel = Panel(Axis("Raters used and paid, % of all", 0, 105), Axis.from_values(title, accuracy))
    colours = dict(zip(METHODS.values(), (spec.BLUE, spec.ORANGE), strict=True))
    curves = draw_named_curves(accuracy.rename(columns=METHODS).set_axis(pd.Index(x)), colours)
    stopping, fixed = (np.column_stack([x, accuracy[column]]) for column in METHODS)
    names = [f"{target:g}" for target in accuracy.index]
    layout = LabelLayout(panel, np.vstack([stopping, fixed]))
    for points in (stopping, fixed):
        layout.reserve_lines(points[:-1], points[1:])
    return panel.draw(curves, *layout.draw_labels(stopping, names, offset_count=4, color=spec.BLUE))
