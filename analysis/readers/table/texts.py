"""Operations on categorical columns of text, which handle each distinct value only once."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray

type _Values = Sequence[str] | np.ndarray | pd.Index

_MAX_UNINDEXED_VALUES = 200  # for so few, creating an index takes longer than a set


def split_codes(texts: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into a list of distinct values, some of which may be unused."""
    array = texts.array
    if isinstance(array, pd.Categorical):
        return array.codes, array.categories.tolist()
    codes, values = pd.factorize(texts.fillna(""))
    return codes, values.tolist()


def merge_duplicates(
    codes: np.ndarray, values: _Values
) -> tuple[np.ndarray, np.ndarray | pd.Index]:
    """Return codes and distinct values that give the same column as `values[codes]`."""
    if len(values) <= _MAX_UNINDEXED_VALUES and len(set(values)) == len(values):
        return codes, np.asarray(values, dtype=object)
    if (index := _build_index(values)).is_unique:  # the index caches this, so it hashes only once
        return codes, index
    recoding, distinct = index.factorize()
    return recoding[codes], _build_index(np.asarray(distinct))


def build_texts(codes: np.ndarray, values: _Values, index: pd.Index | None = None) -> pd.Series:
    """Return the column `values[codes]`. `values` may have duplicates."""
    codes, categories = merge_duplicates(codes, values)
    dtype = pd.CategoricalDtype(_build_index(categories))
    array = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    return pd.Series(array, index, copy=False)


def repeat_text(text: str, index: pd.Index) -> pd.Series:
    """Return a column that has `text` in every row."""
    return build_texts(np.zeros(len(index), np.int8), [text], index)


def list_values(texts: pd.Series) -> list[str]:
    """Return the distinct non-empty values, in order of appearance."""
    codes, values = split_codes(texts)
    return list(filter(None, map(values.__getitem__, pd.unique(codes).tolist())))


def count_values(texts: pd.Series) -> dict[str, int]:
    """Return the number of rows that have each value."""
    codes, values = split_codes(texts)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    return dict(zip(map(values.__getitem__, used.tolist()), counts[used].tolist(), strict=True))


def map_texts(texts: pd.Series, function: Callable[[str], str]) -> pd.Series:
    """Apply `function` to each value."""
    codes, values = split_codes(texts)
    mapped = list(map(function, values))
    return texts if mapped == values else build_texts(codes, mapped, texts.index)


def match_texts(texts: pd.Series, predicate: Callable[[str], object]) -> BoolArray:
    """Return the mask of the rows whose value satisfies `predicate`."""
    codes, values = split_codes(texts)
    return np.fromiter(map(bool, map(predicate, values)), bool, len(values)).take(codes)


def contains_any(texts: pd.Series, *fragments: str) -> bool:
    """Return whether a value may contain one of the lower-case `fragments`.

    This is much faster than a predicate on each value, which it can spare for a million items.
    """
    joined = "\n".join(split_codes(texts)[1]).lower()
    return any(fragment in joined for fragment in fragments)


def join_texts(columns: Sequence[pd.Series]) -> pd.Series:
    """Join each row's non-empty values with spaces."""
    if len(columns) == 1:
        return columns[0]
    _, rows, codes = np.unique(combine_codes(columns), return_index=True, return_inverse=True)
    parts = zip(*(column.iloc[rows].tolist() for column in columns), strict=True)
    return build_texts(codes, [" ".join(filter(None, each)) for each in parts], columns[0].index)


def concat_texts(columns: Iterable[pd.Series]) -> pd.Series:
    """Concatenate columns, with a new index."""
    all_codes, all_values = [], list[str]()
    for codes, values in map(split_codes, columns):
        all_codes.append(codes.astype(np.int32) + len(all_values))
        all_values += values
    return build_texts(np.concatenate(all_codes), all_values)


def combine_codes(columns: Iterable[pd.Series]) -> np.ndarray:
    """Return an integer for each row, which is equal where all `columns` are."""
    keys, key_count = None, 1
    for column in (each.astype("category").cat for each in columns):
        size = len(column.categories)
        if keys is None:
            keys = column.codes.to_numpy(np.int64, copy=True)
        elif size > 1:
            if key_count * size >= 2**62:
                keys, key_count = pd.factorize(keys)[0], len(keys)
            keys *= size
            keys += column.codes.to_numpy()
        key_count *= size
    return np.asarray(keys)


def count_combinations(columns: Iterable[pd.Series]) -> int:
    """Return the number of distinct rows in `columns`."""
    return len(pd.unique(combine_codes(columns)))


def decode_texts(texts: pd.Series) -> pd.Series:
    """Return `texts` with the dtype `str`."""
    categories, codes = texts.cat.categories.astype(str).array, texts.cat.codes.to_numpy()
    decoded = categories.repeat(len(codes)) if len(categories) == 1 else categories.take(codes)
    return pd.Series(decoded, texts.index, copy=False)


def _build_index(values: _Values) -> pd.Index:
    if isinstance(values, pd.Index):
        return values
    index: pd.Index = pd.Index(np.asarray(values, dtype=object), dtype=object, copy=False)
    return index
