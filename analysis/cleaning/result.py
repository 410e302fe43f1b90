"""The result of cleaning one pair."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.by_pair import Columns, build_frame
from normstudy.analysis.cleaning.reasons import (
    Reason,
    ReasonCode,
    Screening,
    format_reason,
    get_code,
)
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.designs.dispatch import standardize_matrix
from normstudy.analysis.stats.agreement import compute_isc
from normstudy.analysis.stats.correlation import average_correlations
from normstudy.analysis.stats.zscores import ZScores
from normstudy.formatting import format_table_sizes


@dataclass(frozen=True, eq=False, repr=False)
class CleanedPair:
    """One pair's ratings and the decisions about them. `isc` precedes any exclusion."""

    everyone: RatingMatrix
    screening: Screening = field(default_factory=Screening)
    dropped: bool = False
    reason: Reason | None = None  # why the pair is dropped, or is kept with a caveat
    subgroups: Reason | None = None
    signal_p: float = np.nan  # NaN unless the preset tests for signal
    link_lists: bool = True
    dropped_trial_counts: dict[ReasonCode, int] = field(default_factory=dict)  # not in `everyone`

    def __repr__(self) -> str:
        status = f"dropped: {self.drop_reason}" if self.dropped else "kept"
        return f"<CleanedPair: {format_table_sizes(raters=self.raters)}; {status}>"

    @property
    def drop_reason(self) -> str:
        return format_reason(self.reason) if self.dropped else ""

    @property
    def is_untested(self) -> bool:
        """Whether the pair is too small to support any estimate of reliability."""
        return self.reason is not None and self.reason.code is ReasonCode.UNTESTED

    @cached_property
    def kept(self) -> RatingMatrix:
        return self.everyone.exclude_raters(self.screening.exclusions)

    @cached_property
    def z(self) -> ZScores:
        """The z-scores of the kept raters."""
        if not self.screening.exclusions:
            return self.z_before
        return standardize_matrix(self.kept, link_lists=self.link_lists)

    @cached_property
    def z_before(self) -> ZScores:
        return standardize_matrix(self.everyone, link_lists=self.link_lists)

    @cached_property
    def isc(self) -> FloatArray:
        if self.z_before.matrix is self.everyone:
            return compute_isc(self.z_before)
        isc = np.full(len(self.everyone.raters), np.nan)
        scored = self.everyone.raters.get_indexer(self.z_before.matrix.raters)
        isc[scored] = compute_isc(self.z_before)
        return isc

    @property
    def mean_isc(self) -> float:
        return average_correlations(self.isc)

    @cached_property
    def raters(self) -> pd.DataFrame:
        return build_frame(self.describe_raters())

    def describe_raters(self) -> Columns:
        """Return the columns of `raters`, which are sorted by name. Item means have no row."""
        all_names = self.everyone.raters.to_numpy(object)
        order = all_names.argsort()[: 0 if self.everyone.is_means else None]
        names = all_names[order]
        exclusions = list(map(self.screening.exclusions.get, names))
        flags = [
            None if exclusion else self.screening.flags.get(name)
            for name, exclusion in zip(names, exclusions, strict=True)
        ]
        return {
            "rater": names,
            "isc": self.isc[order],
            "excluded": np.fromiter(map(bool, exclusions), bool),
            "reason": np.fromiter(map(format_reason, exclusions), object),
            "n_ratings": self.everyone.answers.by_rater.count[order],
            "flag": np.fromiter(map(format_reason, flags), object),
            "reason_code": np.fromiter(map(get_code, exclusions), object),
            "flag_code": np.fromiter(map(get_code, flags), object),
        }
