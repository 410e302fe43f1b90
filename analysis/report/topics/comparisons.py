"""Sentences on the correlations between features, and with other sources."""

from collections.abc import Iterator

import pandas as pd

from normstudy.analysis.evaluation.norms.external.comparison import ITEMS_FILE
from normstudy.analysis.report.topics import sentences
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient, format_count


def build_finding(analysis: Analysis) -> sentences.Finding | None:
    """Return each pair's correlation with the closest variable of each source, if there is any."""
    table = analysis.comparisons
    if table.empty or (best := table[table["is_best"]]).empty:
        return None
    details = list(_describe_closest(analysis, best))
    if len(table) > len(details):
        details.append(f"comparisons.csv has all {len(table):,} correlations.")
    sources = [f"the {name}" if name == ITEMS_FILE else name for name in best["source"].unique()]
    return sentences.Finding(
        "Comparisons", f"Compared with {sentences.join_words(sources)}", details
    )


def describe_methods(analysis: Analysis) -> Iterator[str]:
    """Yield sentences on how the correlations and their intervals were computed."""
    targets = ["across features"] * bool(len(analysis.correlations))
    if len(table := analysis.comparisons):
        for source, rows in table.dropna(subset="pearson").groupby("source", sort=False):
            variables = format_count(rows["variable"].nunique(), "variable")
            counts = " to ".join(f"{n:,}" for n in sorted({*rows["n_items"].agg(["min", "max"])}))
            origin = "our materials" if source == ITEMS_FILE else str(source)
            targets.append(f"with {variables} from {origin} ({counts} shared items)")
    if targets:
        yield (
            f"Item means were correlated {sentences.join_words(targets)}, by Pearson's r and "
            "Spearman's rho, with 95% confidence intervals from Fisher's z (for rho, with the "
            "standard error of Bonett & Wright, 2000)."
        )
    if len(table) and len(best := table[table["is_best"]]) <= sentences.MAX_DETAILS:
        yield from _describe_closest(analysis, best)


def find_correlated_rows(comparisons: pd.DataFrame) -> pd.Series:
    """Return the mask of the rows whose interval for Pearson's r excludes 0."""
    return comparisons["pearson_low"] * comparisons["pearson_high"] > 0


def _describe_closest(analysis: Analysis, best: pd.DataFrame) -> Iterator[str]:
    for source, rows in best.groupby("source", sort=False):
        rows = rows.assign(is_correlated=find_correlated_rows(rows)).head(sentences.MAX_DETAILS)
        for row in rows.to_dict("records"):
            yield (
                f"On {sentences.format_pair_name(analysis, row['category'], row['feature'])}, the "
                f"norms {'correlated' if row['is_correlated'] else 'were not shown to correlate'} "
                f'with "{row["variable"]}" ({source}): r = {format_coefficient(row["pearson"])}'
                f"{sentences.format_interval(row['pearson_low'], row['pearson_high'])}, "
                f"Spearman's rho = {format_coefficient(row['spearman'])}, on "
                f"{format_count(row['n_items'], 'item')}."
            )
