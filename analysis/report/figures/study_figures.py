"""Title and caption the figures that span several category-feature pairs."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.measures import MIN_PAIRS
from normstudy.analysis.evaluation.structure.item_map import DIMENSION_COLUMNS
from normstudy.analysis.evaluation.summary import is_significant
from normstudy.analysis.report.figures.charts import curves, heat_map, item_map
from normstudy.analysis.report.figures.charts.histograms import draw_scores
from normstudy.analysis.report.figures.charts.projection import draw_projection
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.topics.sentences import SIGNIFICANCE_CRITERION
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient, format_count, format_percent
from normstudy.study.schema import Pair


def iter_study_figures(analysis: Analysis, pairs: pd.DataFrame) -> Iterator[Figure]:
    """Yield the figures of the whole study, and of each category of its leading rows `pairs`."""
    yield from _iter_heat_map(analysis, len(pairs))
    yield from _iter_model_figures(analysis)
    if (table := analysis.further.get("sample_size")) is not None:
        subtitle = "A rater's r with the mean of a random subset of the others."
        if (pair_count := table.groupby(PAIR_COLUMNS).ngroups) > curves.MAX_NAMED_CURVES:
            subtitle += f" Of {pair_count} pairs, the key names the highest and the lowest."
        draw = partial(curves.draw_sample_size, table)
        yield Figure("sample-size", "Agreement by number of raters", subtitle, draw)
    categories = pairs[["category"]].drop_duplicates()
    if len(analysis.correlations):
        yield from _iter_correlations(analysis.correlations.merge(categories))
    if "map_items" in analysis.further:
        yield from _iter_maps(analysis, analysis.further["map_items"].merge(categories))


def _iter_heat_map(analysis: Analysis, panel_count: int) -> Iterator[Figure]:
    pairs = analysis.pairs
    if "r" in analysis.summary.index:
        title = f"The fit of {analysis.model_name}"
        measures = [heat_map.Measure("r", "Pearson's r"), heat_map.Measure("ocp", "OCp", 0.5)]
        subtitle = f"* {SIGNIFICANCE_CRITERION} for both r and OCp, corrected. Chance OCp is .50."
    else:
        title, measures = "Reliability", [heat_map.Measure("reliability", "Reliability")]
        subtitle = "Split-half r of the item means, after Spearman-Brown."
    if pairs[measures[0].column].count() < 2:
        return
    if pairs["dropped"].any():
        subtitle += f" {heat_map.DROPPED} is a dropped pair."
    if len(pairs) < pairs["category"].nunique() * pairs["feature"].nunique():
        subtitle += " Empty cells were not rated."
    links = [f"#pair-{i + 1}" if i < panel_count else "#norms" for i in range(len(pairs))]
    cells = pairs.assign(link=links, is_significant=is_significant(pairs))
    is_wide = len(measures) > 1
    draw = partial(heat_map.draw_pair_grids, cells, measures, is_narrow=not is_wide)
    caption = "Each cell is a link to its category-feature pair."
    yield Figure("heat-map", title, subtitle, draw, caption, is_wide)


def _iter_model_figures(analysis: Analysis) -> Iterator[Figure]:
    kept = analysis.pairs[~analysis.pairs["dropped"]]
    if kept["r"].count() >= MIN_PAIRS:
        subtitle = f"{format_count(kept['r'].count(), 'kept pair')}. Dashed lines are medians."
        if kept["r_adjusted"].count():
            subtitle += " Adjusted scores are divided by split-half agreement, which inflates them."
        title = f"The scores of {analysis.model_name}"
        yield Figure("histograms", title, subtitle, partial(draw_scores, kept), is_wide=True)

    if (table := analysis.further.get("components")) is not None and analysis.study:
        pair = Pair(*table[PAIR_COLUMNS].iloc[0])
        r, ocp, item_count = kept.set_index(PAIR_COLUMNS).T[pair][["r", "ocp", "n_scored"]]
        shown = format_count(item_count, "item")
        if len(table) - 2 < item_count:
            shown = f"An even sample of {len(table) - 2} of the {shown} is drawn"
        subtitle = f"r = {format_coefficient(r)}; OCp = {format_percent(ocp)}. {shown}."
        qualifier = ", the pair that the model fits best" if kept["r"].count() > 1 else ""
        caption = (
            f"Semantic projection for {pair}{qualifier}. The vectors are drawn in their first "
            "three principal components, with the two ends weighted as much as the items. Right "
            "angles are not preserved."
        )
        draw = partial(draw_projection, table, analysis.study.features[pair.feature])
        yield Figure("projection", f"{pair}: semantic projection", subtitle, draw, caption, True)

    if (table := analysis.further.get("extremes")) is not None:
        subtitle = "The highest- and lowest-rated items are removed, two at a time."
        if table["removed"].duplicated().any():
            subtitle += " Thin lines are category-feature pairs; thick ones are means."
        draw = partial(curves.draw_extremes, table)
        yield Figure("extremes", "Fit without the extreme items", subtitle, draw, is_wide=True)


def _iter_correlations(correlations: pd.DataFrame) -> Iterator[Figure]:
    for category, rows in correlations.groupby("category"):
        if len(rows) > 1 and rows["pearson"].count():
            counts = " to ".join(f"{n:,}" for n in sorted({*rows["n_items"].agg(["min", "max"])}))
            yield Figure(
                "correlations",
                f"{category}: correlations of features",
                f"Between the means of {counts} items.",
                partial(heat_map.draw_correlations, rows),
                subject=str(category),
            )


def _iter_maps(analysis: Analysis, map_items: pd.DataFrame) -> Iterator[Figure]:
    features = analysis.study.features if analysis.study else {}
    labels = {name: f"{name} ({feature.high[0]})" for name, feature in features.items()}
    map_features = analysis.further["map_scales"].set_index("feature").groupby("category")
    item_counts = analysis.norms.groupby("category")["item"].nunique().to_dict()
    for category, items in map_items.groupby("category"):
        directions = map_features.get_group(category)[DIMENSION_COLUMNS]
        shown = format_count(item_counts[category], "item")
        if len(items) < item_counts[category]:
            shown = f"The {len(items):,} of {shown} that have every norm"
        subtitle = (
            f"{shown}. The map explains {format_percent((directions**2).mean().sum())} of the "
            "variance between them. Arrows point to the features' high ends"
        )
        if (arrow_count := len(item_map.select_arrows(directions))) < len(directions):
            subtitle += f"; the longest {arrow_count} of {len(directions)} are drawn"
        caption = (
            "Classical multidimensional scaling: items with similar ratings lie close together. An "
            "arrow is longer the better the map shows its feature. The dimensions are not rotated, "
            "so they can differ from the factors."
        )
        draw = partial(item_map.draw_item_map, items, directions, labels)
        title = f"{category}: map of the items"
        yield Figure("map", title, f"{subtitle}.", draw, caption, True, str(category))
