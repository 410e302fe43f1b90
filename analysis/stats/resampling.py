"""Seeded random generators, and resamples in blocks of bounded memory."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from normstudy.analysis.arrays import FloatArray

RESAMPLES = 10_000
BLOCK_CELLS = 250_000


def create_rng(seed: int, *purpose: str) -> np.random.Generator:
    """Create a generator whose stream does not depend on what else was computed.

    Parameters
    ----------
    seed
        The user's seed.
    *purpose
        Labels of the computation. Changing one changes the results for every seed.
    """
    return np.random.Generator(np.random.PCG64(_build_seed_sequence(seed, *purpose)))


@lru_cache  # a replay asks for one pair's generators many times
def _build_seed_sequence(seed: int, *purpose: str) -> np.random.SeedSequence:
    digest = hashlib.sha256(serialize_seed_v1(seed, *purpose).encode()).digest()
    return np.random.SeedSequence(int.from_bytes(digest))


def serialize_seed_v1(seed: int, *purpose: str) -> str:
    """Return the text that is hashed. Published results depend on it, so it must not change."""
    return repr((int(seed), *purpose))


def iter_block_sizes(resamples: int, cells_per_resample: int, min_size: int = 1) -> Iterator[int]:
    """Yield block sizes that sum to `resamples`: about `BLOCK_CELLS` cells, or `min_size`."""
    size = max(min_size, BLOCK_CELLS // cells_per_resample)
    for start in range(0, resamples, size):
        yield min(size, resamples - start)


def draw_shuffles[Number: np.generic](
    values: NDArray[Number], count: int, rng: np.random.Generator
) -> NDArray[Number]:
    """Return `count` stacked copies of `values`, each shuffled along its last axis."""
    copies = np.repeat(values[None], count, axis=0)
    return rng.permuted(copies, axis=-1, out=copies)


@dataclass(frozen=True)
class BootstrapSamples:
    counts: list[NDArray[np.float32]]  # in blocks; a row says how often each item was drawn
    distinct_pair_counts: (
        FloatArray  # for each sample, the ordered pairs that are not copies of one item
    )


# Drawing costs more than using the draws, so the pairs of one size share theirs.
@lru_cache(maxsize=2)
def draw_permutations(n: int, seed: int) -> list[NDArray[np.intp]]:
    """Return `RESAMPLES` permutations of `n` items, in blocks."""
    rng = create_rng(seed, "permutations")
    return [draw_shuffles(np.arange(n), size, rng) for size in iter_block_sizes(RESAMPLES, n)]


@lru_cache(maxsize=2)
def draw_bootstrap_samples(n: int, seed: int) -> BootstrapSamples:
    """Return `RESAMPLES` samples of `n` items, drawn with replacement."""
    rng = create_rng(seed, "bootstrap")
    counts = []
    for size in iter_block_sizes(RESAMPLES, n):
        draws = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        tally = np.bincount(draws.ravel(), minlength=size * n)
        counts.append(tally.reshape(size, n).astype(np.float32))
    copies = np.concatenate([(block**2).sum(axis=1, dtype=float) for block in counts])
    return BootstrapSamples(counts, n**2 - copies)


def compute_percentile_interval(samples: FloatArray) -> tuple[float, float]:
    """Return the 2.5th and 97.5th percentiles of the samples that are not NaN."""
    low, high = np.percentile(samples[~np.isnan(samples)], [2.5, 97.5])
    return float(low), float(high)
