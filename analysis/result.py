"""The result of an analysis."""

from dataclasses import dataclass

import pandas as pd

from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.evaluation.norms.tables import NormTables
from normstudy.defaults import Cleaning
from normstudy.formatting import format_table_sizes
from normstudy.study.schema import Pair, Study


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(NormTables):
    """The tables of one analysis, and how they were made. docs/analysis.md lists the columns."""

    norms: pd.DataFrame
    raters: pd.DataFrame
    pairs: pd.DataFrame
    exclusion_counts: pd.DataFrame  # each rule in order: reason_code, label, n_raters, n_ratings
    ratings: pd.DataFrame  # as validated, excluded raters included
    summary: pd.DataFrame  # across the kept pairs, indexed by measure
    rater_equivalents: pd.DataFrame  # each predictor's worth in raters, by pair
    prompts: pd.DataFrame  # each hosted model's version, dates and prompt, by pair
    further: dict[str, pd.DataFrame]  # the tables of the paper's further analyses, by name
    left_out: dict[str, str]  # the reason for each further analysis that was skipped
    provenance: Provenance  # the hashes of all inputs, and the readers' notes
    notes: tuple[str, ...]
    study: Study | None
    model_name: str | None  # the first model, which `norms` and `pairs` describe
    model_types: dict[str, type]  # the class of each model, by name
    group_column: str | None  # the fact about participants that defines the groups
    cleaning: Cleaning  # the preset that ran, beside the thresholds of `study.exclusions`
    seed: int
    simulated: bool
    list_pairs: tuple[Pair, ...]  # where raters saw different items
    incomplete_pairs: tuple[Pair, ...]  # where only some answers are missing
    best_worst_pairs: tuple[Pair, ...]  # whose norms are scores of choices
    cosine_pairs: tuple[Pair, ...]  # whose two-part items the first model predicts by a cosine
    missing_rating_count: int  # rows of the table that had no rating

    def __repr__(self) -> str:
        names = ("norms", "raters", "pairs", "ratings", "summary")
        tables = format_table_sizes(**{name: getattr(self, name) for name in names})
        return (
            f"<Analysis{' of simulated raters' * self.simulated}: {tables}; "
            f"further: {', '.join(self.further) or 'none'}; notes: {len(self.notes)}; "
            f"model: {self.model_name or 'none'}>"
        )
