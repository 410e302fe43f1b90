"""The measures and the precondition error that the further analyses share."""

import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.stats.correlation import to_fisher_z
from normstudy.errors import NormstudyError

MIN_PAIRS = 5  # for a test whose observations are pairs

# The score and ceiling columns of each measure. Grand et al. (2022) test r as Fisher's z.
MEASURES = {"r_fisher": ("r", "split_half_r"), "ocp": ("ocp", "split_half_ocp")}
MEASURE_NAMES = {"r_fisher": "Fisher's z of r", "ocp": "OCp"}


class UnsuitableStudyError(NormstudyError):
    """The data do not meet an analysis's precondition, which the message states."""


def transform_measure(measure: str, values: pd.Series | pd.DataFrame) -> FloatArray:
    """Return `values` in the units of `measure`, a key of `MEASURES`."""
    array = values.to_numpy(float)
    return to_fisher_z(array) if measure == "r_fisher" else array


def validate_pair_count(pair_count: int, description: str) -> None:
    """Raise `UnsuitableStudyError`, naming the pairs by `description`, if there are too few."""
    if pair_count < MIN_PAIRS:
        requirement = f"it needs {MIN_PAIRS} {description}"
        raise UnsuitableStudyError(f"{requirement}, and the study has {pair_count}")
