"""Alignment of the lines between anchor words, within and between features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, compute_nanmean, divide_or_nan
from normstudy.analysis.evaluation.measures import UnsuitableStudyError
from normstudy.analysis.models.interface import Space


def compute_alignment(spaces: Mapping[str, Space]) -> pd.DataFrame:
    """Compute mean cosines of each feature's lines, which run from a low anchor to a high one.

    Parameters
    ----------
    spaces
        The anchor vectors, by feature.

    Returns
    -------
    pandas.DataFrame
        One row per `feature`. As in Grand et al. (2022), `with_rest` compares each line with the
        mean of the feature's other lines, and `between` with each other feature's mean line.
        `between_absolute` ignores the sign, since the choice of high end is a convention. Lines
        that share a word align even for random vectors, so `within_unshared` compares the rest.
    """
    lines = {feature: _compute_lines(space) for feature, space in spaces.items()}
    if sum(map(len, lines.values())) < 2:
        raise UnsuitableStudyError("it needs two features, or two anchor words at one end")
    unit_axes = _normalize_rows(np.array([space.axis for space in spaces.values()]))
    rows = []
    for index, (feature, feature_lines) in enumerate(lines.items()):
        unit_lines = _normalize_rows(feature_lines)
        unit_rest = _normalize_rows(feature_lines.sum(axis=0) - feature_lines)
        high, low = np.divmod(np.arange(len(unit_lines)), len(spaces[feature].low))
        is_unshared = (high[:, None] != high) & (low[:, None] != low)
        between = unit_lines @ np.delete(unit_axes, index, axis=0).T
        rows.append(
            {
                "feature": feature,
                "n_lines": len(unit_lines),
                "within_unshared": compute_nanmean((unit_lines @ unit_lines.T)[is_unshared]),
                "with_rest": compute_nanmean((unit_lines * unit_rest).sum(axis=1)),
                "between": compute_nanmean(between),
                "between_absolute": compute_nanmean(np.abs(between)),
            }
        )
    return pd.DataFrame(rows)


def _compute_lines(space: Space) -> FloatArray:
    return np.asarray(space.high[:, None] - space.low).reshape(-1, space.low.shape[1])


def _normalize_rows(vectors: FloatArray) -> FloatArray:
    return divide_or_nan(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))
