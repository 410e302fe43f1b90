"""Sentences on the groups of participants."""

from collections.abc import Iterator

import pandas as pd

from normstudy.analysis.report.topics import sentences
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient, format_count


def build_finding(analysis: Analysis) -> sentences.Finding | None:
    """Return how closely each two groups agree, if the analysis has groups."""
    contrasts, column = analysis.group_correlations, analysis.group_column
    if analysis.groups.empty:
        return None
    if analysis.group_differences.empty:
        details = [
            "A comparison needs items that two participants of each group rated. "
            "norms_by_group.csv has each group's norms."
        ]
        return sentences.Finding("Groups", f"No two groups by {column} could be compared", details)
    details = []
    shown = contrasts[contrasts["n_tested"] > 0].sort_values(
        "n_different", ascending=False, kind="stable"
    )
    for row in shown.head(sentences.MAX_DETAILS).to_dict("records"):
        ceiling = f", where their reliabilities allow {format_coefficient(row['ceiling'])}"
        ceiling += ", which is above that interval" * bool(row["r_high"] < row["ceiling"])
        details.append(
            f'"{row["group"]}" and "{row["other_group"]}" on '
            f"{sentences.format_pair_name(analysis, row['category'], row['feature'])}: "
            f"r = {format_coefficient(row['r'])}"
            f"{sentences.format_interval(row['r_low'], row['r_high'])}"
            f"{ceiling if pd.notna(row['ceiling']) else ''}; items that differ: "
            f"{row['n_different']:,} of {row['n_tested']:,}."
        )
    if len(contrasts) > len(details):
        details.append(f"further/group_correlations.csv has all {len(contrasts):,} comparisons.")
    details.append(
        f"An item differs if {sentences.SIGNIFICANCE_CRITERION}, corrected for the false discovery "
        "rate. With few raters in a group, real differences can go undetected."
    )
    return sentences.Finding(
        "Groups", f"Groups by {column} differ in {_count_tests(analysis)}", details
    )


def describe_methods(analysis: Analysis) -> Iterator[str]:
    """Yield sentences on how the groups were formed and compared."""
    if analysis.groups.empty:
        return
    groups = format_count(analysis.groups["group"].nunique(), "group")
    yield (
        f"After cleaning all raters together, we also computed norms by {analysis.group_column} "
        f"({groups})."
    )
    if len(tests := analysis.group_differences):
        yield (
            "The correlation between two groups' norms was compared with the square root of the "
            "product of their reliabilities, which is the value expected if they share one view "
            "(Spearman, 1904)."
        )
        exact = " (or by a permutation test, if neither group's answers varied)"
        yield (
            "Each item that at least two participants in each of two groups had rated was compared "
            "between them by Welch's (1947) t-test, taking the larger p of those with separate and "
            "with pooled variances"
            f"{exact if tests['t'].hasnans else ''}, two-sided and {sentences.FDR_CORRECTION} "
            f"across all tests; the groups differed at {sentences.SIGNIFICANCE_CRITERION} in "
            f"{_count_tests(analysis)}."
        )


def _count_tests(analysis: Analysis) -> str:
    different, tested = analysis.group_correlations[["n_different", "n_tested"]].sum()
    return f"{different:,} of {format_count(tested, 'item comparison')}"
