"""Classical multidimensional scaling of the distances between item profiles.

For Euclidean distances it equals principal component analysis, so the distance matrix, which is
quadratic in the item count, is never built.
"""

import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.evaluation.structure.profiles import Profiles

DIMENSION_COLUMNS = ["dimension1", "dimension2"]


def compute_item_coordinates(profiles: Profiles) -> pd.DataFrame:
    """Return each `item` with its coordinates on the first two dimensions."""
    scores = profiles.compute_scores(len(DIMENSION_COLUMNS))
    return _build_table({"item": profiles.table.index}, scores)


def compute_feature_directions(profiles: Profiles) -> pd.DataFrame:
    """Return each `feature` with its correlation with each dimension.

    The mean square of a dimension's column is the proportion of variance that it explains.
    """
    r = profiles.compute_loadings(len(DIMENSION_COLUMNS))
    return _build_table({"feature": profiles.table.columns}, r)


def _build_table(names: dict[str, pd.Index], points: FloatArray) -> pd.DataFrame:
    return pd.DataFrame({**names, **dict(zip(DIMENSION_COLUMNS, points.T, strict=True))})
