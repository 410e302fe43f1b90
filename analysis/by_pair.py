"""Compute a result for each category-feature pair, and join the results in one table."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pandas as pd

from normstudy.study.schema import Pair

MIN_MEAN_RATINGS = 50_000  # with fewer in a pair, threads mostly wait for the GIL
MAX_THREADS = 2  # each holds one pair's temporary arrays

# One pair's table. A DataFrame for each of many small pairs costs more than their statistics.
type Columns = dict[str, np.ndarray]


def map_pairs[T](
    function: Callable[[Pair], T], pairs: Collection[Pair], rating_count: int
) -> Iterator[T]:
    """Yield `function` of each pair, in order. Large pairs use threads, as numpy frees the GIL.

    Parameters
    ----------
    function
        It must share no mutable state, such as a random generator, between pairs.
    pairs
        The category-feature pairs.
    rating_count
        The number of ratings in all of `pairs`.
    """
    thread_count = min(MAX_THREADS, len(pairs), os.process_cpu_count() or 1)
    if thread_count < 2 or rating_count < MIN_MEAN_RATINGS * len(pairs):
        yield from map(function, pairs)
        return
    # The statistics import parts of it lazily, which two threads should not do at once.
    import_module("scipy.stats")
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, pairs)


def build_frame(columns: Columns) -> pd.DataFrame:
    """Return `columns` as a DataFrame, in which arrays of objects are text even if empty."""
    text_types = {name: "str" for name, values in columns.items() if values.dtype == object}
    return pd.DataFrame(columns).astype(text_types)


def concat_pairs(tables: Mapping[Pair, Columns]) -> pd.DataFrame:
    """Concatenate `tables`, which have the same columns, after their `category` and `feature`."""
    lengths = [len(next(iter(columns.values()))) for columns in tables.values()]
    keys = np.array(list(tables), object).repeat(lengths, axis=0).T
    joined = {
        name: np.concatenate([columns[name] for columns in tables.values()])
        for name in next(iter(tables.values()))
    }
    return build_frame(dict(zip(Pair._fields, keys, strict=True)) | joined)
