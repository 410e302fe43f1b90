"""Factor analysis of a category's features: parallel analysis and varimax rotation."""

from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.evaluation.structure.profiles import Profiles, normalize_signs
from normstudy.analysis.stats.resampling import create_rng, iter_block_sizes

CHANCE_PERCENTILE = 95
MAX_SIMULATIONS = 1000
MIN_SIMULATIONS = 100  # with many features, eigenvalues vary little and are slow to compute
MAX_CELLS = 1_000_000
MAX_SWEEPS = 200


def run_parallel_analysis(profiles: Profiles, *, seed: int) -> pd.DataFrame:
    """Select the number of factors by Horn's parallel analysis.

    Parameters
    ----------
    profiles
        One category's standardized norms.
    seed
        Seed of the simulated tables.

    Returns
    -------
    pandas.DataFrame
        One row per component. Components are `retained` until the first whose `eigenvalue` does not
        exceed its `chance` level.
    """
    item_count, feature_count = profiles.table.shape
    chance = simulate_chance_eigenvalues(item_count, feature_count, seed)
    return pd.DataFrame(
        {
            "component": np.arange(feature_count) + 1,
            "eigenvalue": profiles.eigenvalues,
            "chance": chance,
            "share": profiles.eigenvalues / feature_count,
            "retained": np.logical_and.accumulate(profiles.eigenvalues > chance),
            "n_items": item_count,
        }
    )


def compute_rotated_loadings(profiles: Profiles, factor_count: int) -> pd.DataFrame:
    """Compute the varimax-rotated loadings of the first principal components.

    Parameters
    ----------
    profiles
        One category's standardized norms.
    factor_count
        The number of components to rotate.

    Returns
    -------
    pandas.DataFrame
        One row per `feature`, with its `communality` and the factors in descending order of
        explained variance.
    """
    loadings = rotate_varimax(profiles.compute_loadings(factor_count))
    loadings = normalize_signs(loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")])
    columns = {"feature": profiles.table.columns, "communality": (loadings**2).sum(axis=1)}
    return pd.DataFrame(columns | {f"factor{n}": each for n, each in enumerate(loadings.T, 1)})


@lru_cache  # categories often have the same shape
def simulate_chance_eigenvalues(item_count: int, feature_count: int, seed: int) -> FloatArray:
    """Estimate the `CHANCE_PERCENTILE` of each eigenvalue for independent normal features.

    Bartlett's decomposition samples the correlation matrices directly, so the cost is independent
    of `item_count`.
    """
    rng = create_rng(seed, "factors")
    rank = min(item_count - 1, feature_count)
    diagonal, cell_count = np.arange(rank), feature_count * rank
    simulation_count = int(np.clip(MAX_CELLS // cell_count, MIN_SIMULATIONS, MAX_SIMULATIONS))
    eigenvalues = []
    for size in iter_block_sizes(simulation_count, cell_count):
        cholesky = np.tril(rng.standard_normal((size, feature_count, rank)))
        chi_squares = rng.chisquare(item_count - 1 - diagonal, (size, rank))
        cholesky[:, diagonal, diagonal] = np.sqrt(chi_squares)
        cholesky /= np.linalg.norm(cholesky, axis=2, keepdims=True)
        eigenvalues.append(np.linalg.eigvalsh(cholesky.mT @ cholesky)[:, ::-1])
    chance = np.percentile(np.concatenate(eigenvalues), CHANCE_PERCENTILE, axis=0)
    return np.pad(chance, (0, feature_count - rank))


def rotate_varimax(loadings: FloatArray) -> FloatArray:
    """Rotate `loadings` by varimax with Kaiser normalization, two factors at a time.

    Gradient methods stall when two equal clusters of features are symmetric about the first
    component.
    """
    row_norms = np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-9)
    rotated = loadings / row_norms
    for _ in range(MAX_SWEEPS):
        max_angle = 0.0
        for first, second in combinations(range(rotated.shape[1]), 2):
            plane = rotated[:, first] + 1j * rotated[:, second]
            angle = np.angle((plane**4).mean() - (plane**2).mean() ** 2) / 4
            plane *= np.exp(-1j * angle)
            rotated[:, first], rotated[:, second] = plane.real, plane.imag
            max_angle = max(max_angle, abs(angle))
        if max_angle < 1e-8:
            break
    return np.asarray(rotated * row_norms)
