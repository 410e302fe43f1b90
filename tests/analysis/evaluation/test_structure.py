import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from statsmodels.multivariate.factor_rotation import rotate_factors
from statsmodels.multivariate.pca import PCA

from normstudy.analysis.evaluation.structure.factors import (
    compute_rotated_loadings,
    rotate_varimax,
    run_parallel_analysis,
    simulate_chance_eigenvalues,
)
from normstudy.analysis.evaluation.structure.item_map import (
    DIMENSION_COLUMNS,
    compute_feature_directions,
    compute_item_coordinates,
)
from normstudy.analysis.evaluation.structure.profiles import build_category_profiles
from normstudy.study.schema import Pair
from tests.analysis.tables import simulate_factored_norms


def build_profiles(table):
    norms = {Pair("things", name): table[name].dropna() for name in table}
    return build_category_profiles(norms).get("things")


def count_retained_factors(table):
    return run_parallel_analysis(build_profiles(table), seed=0)["retained"].sum()


def test_eigenvalues_and_rotated_loadings_match_statsmodels():
    norms = simulate_factored_norms(80, [4, 3, 2])
    components = PCA(norms, ncomp=9, method="eig")
    unrotated = np.corrcoef(norms.T, components.factors.iloc[:, :3].T)[:9, 9:]
    lengths = np.linalg.norm(unrotated, axis=1, keepdims=True)
    expected = rotate_factors(unrotated / lengths, "varimax", tol=1e-7)[0] * lengths
    expected = expected[:, np.argsort(-(expected**2).sum(axis=0))]
    expected *= np.sign(expected[np.abs(expected).argmax(axis=0), range(3)])

    factors = run_parallel_analysis(build_profiles(norms), seed=0)
    actual = compute_rotated_loadings(build_profiles(norms), 3)
    assert list(factors["eigenvalue"]) == pytest.approx(list(components.eigenvals / 80))
    assert list(factors["retained"]) == [True] * 3 + [False] * 6
    assert actual.filter(like="factor").to_numpy() == pytest.approx(expected, abs=1e-5)
    assert actual["communality"].mean() == pytest.approx(components.rsquare[3])


def test_varimax_converges_from_a_stationary_point():
    rotated = rotate_varimax(np.array([[0.6, 0.6], [0.6, 0.6], [0.6, -0.6], [0.6, -0.6], [0, 0]]))
    assert np.sort(np.abs(rotated[:4])) == pytest.approx(np.tile([0, 0.72**0.5], (4, 1)))


@pytest.mark.parametrize(("item_count", "feature_count"), [(30, 5), (10, 14)])
def test_chance_eigenvalues_match_direct_simulation(item_count, feature_count):
    rng = np.random.default_rng(1)
    tables = rng.normal(size=(2000, feature_count, item_count))
    expected = np.percentile([np.linalg.eigvalsh(np.corrcoef(t))[::-1] for t in tables], 95, axis=0)
    assert simulate_chance_eigenvalues(item_count, feature_count, 1) == pytest.approx(
        expected, rel=0.03, abs=1e-9
    )


def test_independent_features_rarely_retain_a_factor():
    rng = np.random.default_rng(2)
    noise = (pd.DataFrame(rng.normal(size=(20, 4)), columns=list("abcd")) for _ in range(60))
    assert sum(count_retained_factors(table) > 0 for table in noise) <= 7


def test_singular_correlation_matrices_are_factored():
    # More features than items.
    assert count_retained_factors(simulate_factored_norms(12, [10, 10], noise=0.2)) == 2
    copies = pd.DataFrame({"a": range(10), "b": range(10), "c": range(0, -20, -2)})
    assert list(compute_rotated_loadings(build_profiles(copies), 1)["factor1"]) == pytest.approx(
        [1, 1, -1]
    )
    assert not compute_item_coordinates(build_profiles(copies))["dimension2"].any()


def test_item_map_matches_classical_scaling_and_its_explained_variance():
    profiles = build_profiles(simulate_factored_norms(25, [3, 2, 1]))
    squared, centring = pdist(profiles.table, "sqeuclidean"), np.eye(25) - 1 / 25
    values, vectors = np.linalg.eigh(-centring @ squareform(squared) @ centring / 2)
    coordinates = compute_item_coordinates(profiles)[DIMENSION_COLUMNS]
    directions = compute_feature_directions(profiles)[DIMENSION_COLUMNS].to_numpy()
    assert pdist(coordinates) == pytest.approx(pdist(vectors[:, -2:] * np.sqrt(values[-2:])))
    assert directions == pytest.approx(np.corrcoef(profiles.table.T, coordinates.T)[:6, 6:])
    assert (directions**2).sum() / 6 == pytest.approx(
        (pdist(coordinates) ** 2).sum() / squared.sum()
    )


def test_items_are_aligned_by_name_and_missing_norms_are_not_imputed():
    norms = simulate_factored_norms(40, [3, 2])
    shuffled = {Pair("things", name): norms[name].sample(frac=1) for name in norms}
    assert build_category_profiles(shuffled)["things"].table.equals(build_profiles(norms).table)
    norms.iloc[:3, 0] = np.nan
    assert build_profiles(norms).table.shape == (37, 5)
    norms.iloc[12:, 4] = np.nan  # a sparse feature is dropped, instead of its missing items
    assert build_profiles(norms).table.shape == (37, 4)
    assert build_profiles(norms.assign(scale01=0.1)).table.shape == (37, 3)
    assert build_profiles(norms.iloc[:, :2]) is None
    assert build_profiles(norms.iloc[3:12]) is None
