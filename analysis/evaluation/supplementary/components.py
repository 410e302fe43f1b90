"""One pair's semantic projection, reduced to three principal components for plotting."""

import numpy as np
import pandas as pd

from normstudy.analysis.evaluation.measures import UnsuitableStudyError
from normstudy.analysis.models.interface import Space

MAX_ITEMS = 80
POINT_COLUMNS = ["pc1", "pc2", "pc3"]
PROJECTION_COLUMNS = ["foot1", "foot2", "foot3"]
VARIANCE_COLUMNS = ["share1", "share2", "share3"]


def compute_principal_components(space: Space) -> pd.DataFrame:
    """Reduce the axis and up to `MAX_ITEMS` evenly sampled items to three components.

    Parameters
    ----------
    space
        One pair's item and anchor vectors.

    Returns
    -------
    pandas.DataFrame
        One row per `point`: the two ends, then the items. It has the point's coordinates, those of
        its projection on the axis, and each component's proportion of variance. Projections are
        computed in the full space, so they preserve the spacing of the predictions.

    Raises
    ------
    UnsuitableStudyError
        If the vectors span fewer than three dimensions.
    """
    vectors = space.get_item_vectors()
    predicted = vectors @ space.axis
    ranked = np.argsort(predicted)[: np.count_nonzero(~np.isnan(predicted))]
    sampled = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), MAX_ITEMS)).astype(int)]
    low = space.low.mean(axis=0)
    points = np.vstack([low, low + space.axis, vectors[sampled]])
    projections = low + np.outer(
        (points - low) @ space.axis / (space.axis @ space.axis), space.axis
    )

    # The two ends get the same total weight as the items, so that the components span the axis.
    weighted = np.repeat(points, [len(sampled)] * 2 + [2] * len(sampled), axis=0)
    center = weighted.mean(axis=0)
    _, singular_values, directions = np.linalg.svd(weighted - center, full_matrices=False)
    if np.count_nonzero(singular_values > 1e-9 * singular_values[0]) < len(POINT_COLUMNS):
        raise UnsuitableStudyError("it needs vectors that span three dimensions")
    basis = directions[: len(POINT_COLUMNS)].T
    coordinates = np.hstack([(points - center) @ basis, (projections - center) @ basis])
    table = pd.DataFrame(coordinates, columns=[*POINT_COLUMNS, *PROJECTION_COLUMNS])
    table.insert(0, "point", ["(low end)", "(high end)", *(space.items[i] for i in sampled)])
    proportions = singular_values**2 / (singular_values**2).sum()
    return table.assign(**dict(zip(VARIANCE_COLUMNS, proportions, strict=False)))
