"""Title and caption the figures of each category-feature pair."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.report.figures.charts.histograms import draw_distribution
from normstudy.analysis.report.figures.charts.scatter import Line, draw_scatter
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient, format_count, format_decimal, format_percent
from normstudy.study.schema import Pair

MAX_GROUP_PLOTS = 3  # for one pair; the number of two-group combinations is quadratic

type Row = dict[Any, Any]


def iter_pair_figures(analysis: Analysis, pairs: pd.DataFrame) -> Iterator[Figure]:
    """Yield the figures of the norms, fit, comparisons and groups of each of `pairs`."""
    norms = _group_by_pair(select_pairs(analysis.norms, pairs))
    for row in pairs.to_dict("records"):
        pair = _get_pair(row)
        yield from _iter_norm_figures(analysis, norms[pair], row)
        if pd.notna(row["r"]):
            yield _create_model_figure(analysis, norms[pair], row)

    if len(comparisons := select_pairs(analysis.comparisons, pairs)):
        values = analysis.comparison_values.groupby(["source", "variable", "category"])
        for row in comparisons.query("is_best and pearson.notna()").to_dict("records"):
            matched = values.get_group((row["source"], row["variable"], row["category"]))
            table = norms[_get_pair(row)][["item", "mean"]].merge(matched[["item", "value"]])
            yield _create_comparison_figure(analysis, table, row)

    if len(correlations := select_pairs(analysis.group_correlations, pairs)):
        group_norms = _group_by_pair(select_pairs(analysis.norms_by_group, pairs))
        rows = correlations.dropna(subset="r").groupby(PAIR_COLUMNS)
        for row in rows.head(MAX_GROUP_PLOTS).to_dict("records"):
            yield _create_group_figure(analysis, group_norms[_get_pair(row)], row)


def select_pairs(table: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table`, which may have no columns, that belong to one of `pairs`."""
    return table.merge(pairs[PAIR_COLUMNS]) if len(table) else table


def _iter_norm_figures(analysis: Analysis, norms: pd.DataFrame, row: Row) -> Iterator[Figure]:
    pair, means = _get_pair(row), norms["mean"].to_numpy()
    if not len(means := means[~np.isnan(means)]):
        return
    axis_title = _format_axis_title(analysis, pair)
    facts = [_describe_shown(len(means), len(norms), "no rating")]
    if len(means) > 1:
        facts.append(
            f"M = {format_decimal(means.mean())}, SD = {format_decimal(means.std(ddof=1))}"
        )
    if pd.notna(row["reliability"]):
        facts.append(f"reliability {format_coefficient(row['reliability'])}")
    status = " Dropped pair." if row["dropped"] else ""
    draw = partial(draw_distribution, means, axis_title)
    subtitle = f"{'; '.join(facts)}.{status}"
    yield Figure("distribution", f"{pair}: distribution", subtitle, draw, subject=pair)
    if pair not in analysis.best_worst_pairs and norms["sd"].count():
        draw, shown = _prepare_scatter(
            norms, {"mean": axis_title, "sd": "SD of the ratings"}, None, "under two ratings"
        )
        subtitle = f"{shown}. Raters disagree most on those at the top.{status}"
        yield Figure("sd", f"{pair}: SD against mean", subtitle, draw, subject=pair)


def _create_model_figure(analysis: Analysis, norms: pd.DataFrame, row: Row) -> Figure:
    pair = _get_pair(row)
    titles = {
        "predicted": f"Model's prediction{_format_direction(analysis, pair)}",
        "z_mean": _format_axis_title(analysis, pair, "Mean rating, z"),
    }
    draw, shown = _prepare_scatter(norms, titles, "fit", "no prediction or no norm")
    subtitle = (
        f"{_format_r(row, 'r')}; OCp = {format_percent(row['ocp'])}. {shown}. "
        f"Model: {analysis.model_name}. Line: least squares.{' Dropped pair.' * row['dropped']}"
    )
    return Figure("scatter", f"{pair}: raters and model", subtitle, draw, subject=pair)


def _create_comparison_figure(analysis: Analysis, table: pd.DataFrame, row: Row) -> Figure:
    pair = _get_pair(row)
    titles = {
        "value": f"{row['variable']} ({row['source']})",
        "mean": _format_axis_title(analysis, pair),
    }
    draw, _ = _prepare_scatter(table, titles, "fit", "")
    subtitle = (
        f"{_format_r(row, 'pearson')}; Spearman {format_coefficient(row['spearman'])}. "
        f"{format_count(row['n_items'], 'shared item')}, {format_percent(row['coverage'])} of "
        "those rated. Line: least squares."
    )
    return Figure("comparison", f"{pair} and {row['variable']}", subtitle, draw, subject=pair)


def _create_group_figure(analysis: Analysis, norms: pd.DataFrame, row: Row) -> Figure:
    pair, groups = _get_pair(row), (row["group"], row["other_group"])
    x, y = (norms[norms["group"] == group].set_index("item")["mean"] for group in groups)
    measure = "Best-worst score" if pair in analysis.best_worst_pairs else "Mean rating"
    titles = {axis: f"{measure}: {group}" for axis, group in zip("xy", groups, strict=True)}
    table = pd.DataFrame({"x": x, "y": y}).reset_index()
    draw, shown = _prepare_scatter(table, titles, "identity", "no rating in one group")
    subtitle = (
        f"For mean z, {_format_r(row, 'r')}; the reliabilities allow "
        f"{format_coefficient(row['ceiling'])}. {shown}. Line: equal means."
    )
    return Figure("groups", f"{pair} by {analysis.group_column}", subtitle, draw, subject=pair)


def _prepare_scatter(
    table: pd.DataFrame, titles: dict[str, str], line: Line | None, omission_reason: str
) -> tuple[partial[Row], str]:
    """Return the function that plots the x and y columns in `titles`, and a count of its items."""
    points = np.column_stack([table[column].to_numpy(float) for column in titles])
    is_complete = ~np.isnan(points).any(axis=1)
    items = table["item"].to_numpy()[is_complete].tolist()
    x_title, y_title = titles.values()
    draw = partial(draw_scatter, items, points[is_complete], x_title, y_title, line)
    return draw, _describe_shown(len(items), len(table), omission_reason)


def _describe_shown(shown_count: int, item_count: int, omission_reason: str) -> str:
    text = format_count(item_count, "item")
    if shown_count == item_count:
        return text
    return f"{shown_count:,} of {text} ({item_count - shown_count:,} with {omission_reason})"


def _format_r(row: Row, column: str) -> str:
    r, low, high = (row[column + suffix] for suffix in ("", "_low", "_high"))
    interval = f" [{format_coefficient(low)}, {format_coefficient(high)}]"
    return f"r = {format_coefficient(r)}{interval if pd.notna(low) else ''}"


def _format_axis_title(analysis: Analysis, pair: Pair, measure: str = "Mean rating") -> str:
    measure = "Best-worst score" if pair in analysis.best_worst_pairs else measure
    return measure + _format_direction(analysis, pair)


def _format_direction(analysis: Analysis, pair: Pair) -> str:
    feature = analysis.study.features.get(pair.feature) if analysis.study else None
    return f" ({feature.low[0]} → {feature.high[0]})" if feature else ""


def _group_by_pair(table: pd.DataFrame) -> dict[Pair, pd.DataFrame]:
    return {Pair(*map(str, key)): rows for key, rows in table.groupby(PAIR_COLUMNS)}


def _get_pair(row: Row) -> Pair:
    return Pair(row["category"], row["feature"])
