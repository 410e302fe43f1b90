"""Line charts: scores as extreme items are removed, and agreement as raters are added."""

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.measures import MEASURE_NAMES, MEASURES, transform_measure
from normstudy.analysis.report.figures import spec
from normstudy.analysis.report.figures.spec import Axis, Panel, Spec

MAX_NAMED_CURVES = 6
_COLOURS = (spec.BLUE, spec.ORANGE, "#009e73", "#cc79a7", "#56b4e9", spec.TEXT_COLOUR)


def draw_extremes(curves: pd.DataFrame, *, is_narrow: bool) -> Spec:
    """Draw each pair's scores and ceilings in the extremes table `curves`, and their means."""
    removed, names = curves["removed"], _format_pair_names(curves)
    x_axis = Axis("Extreme items removed", 0, removed.max(), is_integer=True)
    key = {"Model": spec.BLUE, "Ceiling (split-half)": spec.ORANGE}
    panels = []
    for measure, title in MEASURE_NAMES.items():
        values = transform_measure(measure, curves[list(MEASURES[measure])])
        layers = [
            _draw_thin_curves(removed, y, names, colour)
            for y, colour in zip(values.T, (spec.PALE_BLUE, spec.PALE_ORANGE), strict=True)
        ]
        means = pd.DataFrame(values, columns=list(key)).groupby(removed.to_numpy()).mean()
        means = means.dropna(axis=1, how="all")
        layers.append(draw_named_curves(means, {name: key[name] for name in means.columns}))
        panels.append(Panel(x_axis, Axis.from_values(title, values), 200).draw(*layers))
    return spec.arrange_panels(panels, is_narrow=is_narrow)


def draw_sample_size(curves: pd.DataFrame) -> Spec:
    """Draw each pair's ISC by subset size, from the sample-size table `curves`.

    Of more than `MAX_NAMED_CURVES` curves, the key names only the highest and the lowest.
    """
    others, isc, names = curves["others"], curves["isc"], _format_pair_names(curves)
    ranked = isc.groupby(names).last().sort_values(ascending=False).index
    named = ranked if len(ranked) <= MAX_NAMED_CURVES else ranked[[0, -1]]
    table = curves.assign(name=names).pivot_table("isc", "others", "name")[named]
    layers = [draw_named_curves(table, dict(zip(named, _COLOURS, strict=False)), has_points=False)]
    if len(named) < len(ranked):
        layers.insert(0, _draw_thin_curves(others, isc.to_numpy(), names, spec.PALE_BLUE))
    x_axis = Axis("Other raters in the subset", 0, others.max(), is_integer=True)
    return Panel(x_axis, Axis.from_values("Mean ISC", isc), 200).draw(*layers)


def draw_named_curves(
    table: pd.DataFrame, colours: dict[str, str], *, has_points: bool = True
) -> Spec:
    """Create a layer with a line for each column of `table` over its index, and a key."""
    rows = table.rename_axis(index="x", columns=None).melt(ignore_index=False).dropna()
    mark = {"type": "line", "strokeWidth": 2, "point": has_points}
    encoding = spec.encode_series(colours)
    return spec.create_layer(mark, encoding, x=rows.index, y=rows["value"], series=rows["variable"])


def _draw_thin_curves(x: pd.Series, y: np.ndarray, names: pd.Series, colour: str) -> Spec:
    mark = {"type": "line", "color": colour, "strokeWidth": 0.7}
    detail = {"detail": {"field": "tooltip", "type": "nominal"}}
    return spec.create_layer(mark, detail, x=x, y=y, tooltip=names)


def _format_pair_names(table: pd.DataFrame) -> pd.Series:
    category, feature = PAIR_COLUMNS
    return table[category] + "/" + table[feature]
