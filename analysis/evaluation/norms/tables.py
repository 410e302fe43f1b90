"""Build the tables that a norming paper reports beside the norms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.evaluation.norms import descriptives, participants
from normstudy.analysis.evaluation.norms.external.comparison import compare_norms
from normstudy.analysis.evaluation.norms.external.files import ComparisonFile
from normstudy.analysis.evaluation.norms.groups import GroupResults, analyze_groups
from normstudy.analysis.item_columns import build_wide_norms
from normstudy.analysis.progress import Progress
from normstudy.study.schema import Pair, Study


@dataclass(frozen=True, eq=False, repr=False)
class NormTables:
    """Tables that are named as their files are. One that does not apply is empty."""

    norms_wide: pd.DataFrame
    flow: pd.DataFrame
    demographics: pd.DataFrame
    descriptives: pd.DataFrame
    correlations: pd.DataFrame
    disputed_items: pd.DataFrame
    mispredicted_items: pd.DataFrame
    comparisons: pd.DataFrame
    comparison_values: pd.DataFrame
    comparison_unmatched: pd.DataFrame
    norms_by_group: pd.DataFrame
    groups: pd.DataFrame
    group_correlations: pd.DataFrame
    group_differences: pd.DataFrame


def build_norm_tables(
    norms: pd.DataFrame,
    cleaned: Mapping[Pair, CleanedPair],
    raters: participants.RaterFacts,
    *,
    study: Study | None,
    provenance: Provenance,
    files: Sequence[ComparisonFile],
    seed: int,
    progress: Progress,
) -> tuple[NormTables, list[str]]:
    """Describe the norms and the participants, and run any comparisons.

    Parameters
    ----------
    norms
        The finished norms table.
    cleaned
        The cleaned pairs.
    raters
        The person behind each rater, with any group.
    study, provenance
        Those of the ratings.
    files
        The comparison files.
    seed
        The seed of the groups' split halves.
    progress
        Progress callback.

    Returns
    -------
    tuple
        The tables, and notes on what could not be computed.
    """
    progress("Describing the norms", 0, 1)
    correlations, notes = descriptives.correlate_features(norms)
    comparisons = compare_norms(norms, files, study)
    groups = GroupResults()
    if raters.group_column:
        groups = analyze_groups(
            cleaned, raters.table, raters.group_column, seed=seed, progress=progress
        )
    tables = NormTables(
        norms_wide=build_wide_norms(norms, study),
        flow=participants.count_flow(raters, provenance),
        demographics=participants.describe_facts(raters),
        descriptives=descriptives.describe_pairs(norms),
        correlations=correlations,
        disputed_items=descriptives.find_disputed_items(norms),
        mispredicted_items=descriptives.find_mispredicted_items(norms),
        comparisons=comparisons.correlations,
        comparison_values=comparisons.values,
        comparison_unmatched=comparisons.unmatched,
        norms_by_group=groups.norms,
        groups=groups.groups,
        group_correlations=groups.correlations,
        group_differences=groups.differences,
    )
    return tables, [*notes, *comparisons.notes, *groups.notes]
