"""The data that the report's scripts read: every norm, every answer and every figure.

They are packed in compressed blocks, so that the file is small and a script unpacks only the
blocks that are viewed. `templates/report/scripts/blocks.js` reads them.
"""

import base64
import json
import math
import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, IndexArray
from normstudy.analysis.cleaning.rules import find_dropped_trials, resolve_rules
from normstudy.analysis.data.schema import PAIR_COLUMNS, find_retest_rows
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.page.runtime import load_vega_runtime
from normstudy.analysis.result import Analysis

NORM_COLUMNS = [
    *["mean", "mean_low", "mean_high", "sd", "n", "median", "proportion_known", "z_mean"],
    *["fitted", "residual"],
]
TEXT_COLUMNS = ["text", "text2"]
DECIMALS = 2

type Block = dict[str, str]


def build_payload(analysis: Analysis, figures: Mapping[str, Figure]) -> dict[str, object]:
    """Pack the norms, the answers, `figures` and the runtime that draws them."""
    specs = {
        name: [figure.to_spec(), *([figure.to_spec(is_narrow=True)] if figure.is_wide else [])]
        for name, figure in figures.items()
    }
    return {
        **_pack_norms_and_answers(analysis),
        "figures": _pack_json(specs),
        "runtime": _pack_bytes(load_vega_runtime(), "text"),
    }


def _pack_norms_and_answers(analysis: Analysis) -> dict[str, object]:
    norms, ratings = analysis.norms, analysis.ratings
    raters = analysis.raters.drop_duplicates("rater").sort_values("pseudonym")
    pairs = pd.MultiIndex.from_frame(analysis.pairs[PAIR_COLUMNS])
    norm_pair = _find_rows(pairs, norms)
    norm_item, items = pd.factorize(norms["item"])

    answer_rater = _find_rows(pd.MultiIndex.from_frame(raters[["rater"]]), ratings)
    is_dropped = find_dropped_trials(ratings, resolve_rules(analysis.study, analysis.cleaning))
    # Item means have no rater.
    is_answer = (answer_rater >= 0) & ~find_retest_rows(ratings) & ~is_dropped
    norm_keys = pd.MultiIndex.from_frame(norms[[*PAIR_COLUMNS, "item"]])
    answer_norm = _find_rows(norm_keys, ratings)[is_answer]
    answer_rater, answer_value = (
        answer_rater[is_answer],
        ratings["rating"].to_numpy(float)[is_answer],
    )

    # Items of one list become neighbours, so that their repeated raters compress well.
    first_rater = np.full(len(items), len(raters))
    np.minimum.at(first_rater, norm_item[answer_norm], answer_rater)
    item_order = np.argsort(first_rater, kind="stable")
    norm_item = np.argsort(item_order)[norm_item]
    norm_order = np.lexsort([norm_item, norm_pair])
    answer_norm = np.argsort(norm_order)[answer_norm]
    answer_order = np.argsort(answer_norm * len(raters) + answer_rater, kind="stable")

    table = norms.iloc[norm_order]
    answer_counts = np.bincount(answer_norm, minlength=len(norms))
    pair_ends = np.bincount(norm_pair[norm_order], answer_counts).cumsum().astype(int)
    excluded = analysis.raters[analysis.raters["excluded"]].groupby(PAIR_COLUMNS)["pseudonym"]
    excluded_names = {pair: names.tolist() for pair, names in excluded}
    columns = table.filter(NORM_COLUMNS).astype(float)
    columns = columns.loc[:, columns.notna().any() | (columns.columns == "mean")]
    return {
        "pairs": [
            {
                "category": pair[0],
                "feature": pair[1],
                "isBestWorst": pair in analysis.best_worst_pairs,
                "isDropped": is_dropped,
                "excluded": excluded_names.get(pair, []),
                "raters": _pack_integers(answer_rater[answers]),
                "answers": _pack_values(answer_value[answers]),
            }
            for pair, is_dropped, answers in zip(
                pairs,
                analysis.pairs["dropped"],
                np.split(answer_order, pair_ends[:-1]),
                strict=True,
            )
        ],
        "items": _pack_json(items[item_order].tolist()),
        "raters": _pack_json(raters["pseudonym"].tolist()),
        "texts": _pack_json(_list_texts(table)),
        "pairIndices": _pack_integers(norm_pair[norm_order]),
        "itemSteps": _pack_json(np.diff(norm_item[norm_order], prepend=0).tolist()),
        "answerCounts": _pack_integers(answer_counts),
        "columns": {name: _pack_values(column.to_numpy()) for name, column in columns.items()},
    }


def _find_rows(index: pd.MultiIndex, table: pd.DataFrame) -> IndexArray:
    """Return each row's position in `index`, by the columns that are its levels, or -1."""
    codes = []
    for level in index.levels:  # each distinct name is looked up once
        row_codes, names = pd.factorize(table[level.name])
        codes.append(level.get_indexer(names)[row_codes])
    shape = [len(level) + 1 for level in index.levels]
    keys = np.ravel_multi_index([np.asarray(each) for each in index.codes], shape)
    return pd.Index(keys).get_indexer(pd.Index(np.ravel_multi_index(codes, shape, mode="wrap")))


def _list_texts(norms: pd.DataFrame) -> list[str]:
    """List what raters saw for each row, or nothing if the items' ids are their texts."""
    texts = norms.filter(TEXT_COLUMNS).fillna("")
    return [" / ".join(filter(None, parts)) for parts in zip(*texts.to_numpy().T, strict=True)]


def _pack_values(values: FloatArray) -> dict[str, Block]:
    """Pack numbers, rounded as they are shown, as indices into their distinct values."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    rounded = distinct.round(DECIMALS)
    # NumPy rounds a near tie to even, where formatting, as in the other tables, is exact.
    is_tie = np.isclose(np.abs(rounded - distinct), 0.5 / 10**DECIMALS)
    rounded[is_tie] = [round(value, DECIMALS) for value in distinct[is_tie].tolist()]
    levels, indices = np.unique(rounded, return_inverse=True)
    levels_json = [None if math.isnan(level) else level for level in levels.tolist()]
    return {"levels": _pack_json(levels_json), "indices": _pack_integers(indices[codes])}


def _pack_integers(values: IndexArray) -> Block:
    dtype = np.min_scalar_type(values.max(initial=0))
    return _pack_bytes(values.astype(dtype.newbyteorder("<")).tobytes(), dtype.name)


def _pack_json(value: object) -> Block:
    return _pack_bytes(json.dumps(value, separators=(",", ":"), allow_nan=False).encode(), "json")


def _pack_bytes(content: bytes, type_name: str) -> Block:
    return {"type": type_name, "base64": base64.b64encode(zlib.compress(content)).decode()}
