"""The result type of every probe."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class ProbeResult:
    """The result of a probe.

    Attributes
    ----------
    model
        The model's name.
    table
        All values, as in the CSV file.
    summaries
        The main values, arranged for display.
    findings
        Summary statistics, as sentences.
    notes
        Messages about inputs that were skipped or adjusted.
    """

    model: str
    table: pd.DataFrame
    summaries: Sequence[pd.DataFrame]
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.table["model"] = self.model


def format_proportion(flags: pd.Series) -> str:
    """Format the proportion of true `flags`, as in "3 of 4 (75.0%)"."""
    return f"{flags.sum():,} of {len(flags):,} ({flags.mean():.1%})"
