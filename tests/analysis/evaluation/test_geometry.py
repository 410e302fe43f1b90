import numpy as np
import pytest

from normstudy.analysis.evaluation.supplementary.alignment import compute_alignment
from normstudy.analysis.evaluation.supplementary.components import (
    POINT_COLUMNS,
    PROJECTION_COLUMNS,
    compute_principal_components,
)
from normstudy.analysis.models.interface import Space


def test_orthogonal_anchors_align_only_through_shared_words():
    """Six orthogonal anchors: two lines have a cosine of .5 if they share a word, otherwise 0."""
    words = np.eye(6)
    spaces = {
        "one": Space([], {}, words[:3], words[3:]),
        "line": Space([], {}, words[3:4], words[:1]),
    }
    one, line = compute_alignment(spaces).itertuples()
    assert one.within_unshared == pytest.approx(0)
    assert one.with_rest == pytest.approx(4 / np.sqrt(2 * 44))
    assert (one.between, one.between_absolute) == pytest.approx((-1 / 3, 1 / 3))
    assert (line.between, line.between_absolute) == pytest.approx((-(3**-0.5), 3**-0.5))
    assert np.isnan([line.within_unshared, line.with_rest]).all()


def test_components_preserve_distances_and_predictions_of_rank_three_vectors():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(10, 3)) @ rng.normal(size=(3, 20))
    vectors = dict(zip("abcdefgh", points[2:], strict=True))
    space = Space([*vectors, "unknown"], vectors, points[:1], points[1:2])
    table = compute_principal_components(space).set_index("point")
    coordinates, projections = (
        table.loc[list(vectors), columns].to_numpy()
        for columns in (POINT_COLUMNS, PROJECTION_COLUMNS)
    )
    assert len(table) == 10
    assert np.linalg.norm(coordinates - coordinates[0], axis=1) == pytest.approx(
        np.linalg.norm(points[2:] - points[2], axis=1)
    )
    assert abs(np.corrcoef(projections[:, 0], points[2:] @ space.axis)[0, 1]) == pytest.approx(1)
    assert (coordinates - projections) @ (projections[0] - projections[1]) == pytest.approx(
        np.zeros(8), abs=1e-9
    )
