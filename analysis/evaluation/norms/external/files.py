"""Read other people's values for the study's items: published norms, frequencies or estimates."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path

import pandas as pd

from normstudy.analysis.data.fingerprints import Fingerprint, hash_files
from normstudy.analysis.probes.inputs.items import load_grids
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.grid import Grid
from normstudy.errors import NormstudyError
from normstudy.io.numbers import is_number
from normstudy.io.table import WORD_COLUMNS
from normstudy.names import normalize_name

type ComparisonSource = str | PathLike[str] | pd.DataFrame

_ITEM_COLUMNS = (*WORD_COLUMNS, "id")
# In a table with a row for each item and feature, the first of these holds the feature's values.
_VALUE_COLUMNS = ("mean", "predicted", "rating", "value", "score")


@dataclass(frozen=True, eq=False)
class ComparisonFile:
    """The sheets of one comparison file."""

    name: str
    grids: list[Grid]
    fingerprints: list[Fingerprint]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class MatchedRows:
    """The rows of one sheet that name the study's items.

    Attributes
    ----------
    keys
        `category` and `item` as in the study, and the row's `feature`, or "" if it names none.
    columns
        The text of each other column, by name. It and `keys` are indexed by row number.
    """

    keys: pd.DataFrame
    columns: dict[str, pd.Series]


def read_comparison_files(
    sources: ComparisonSource | Iterable[ComparisonSource],
) -> list[ComparisonFile]:
    """Read each file or DataFrame, and give it a distinct name that includes no full path.

    Raises
    ------
    NormstudyError
        If a file is missing, unreadable or has no table.
    """
    if isinstance(sources, str | PathLike | pd.DataFrame):
        sources = [sources]
    files, counts = [], Counter[str]()
    for source in sources:
        import_log, paths = ImportLog(), [] if isinstance(source, pd.DataFrame) else [Path(source)]
        name = paths[0].name if paths else "table"
        grids = [
            _restore_first_row(grid) for grid in load_grids(_reset_word_index(source), import_log)
        ]
        if not (grids := [grid for grid in grids if len(grid.header) > 1 and grid.row_count]):
            raise NormstudyError(
                f"--compare {name} needs a column of words and a column of numbers, separated by "
                "commas, semicolons or tabs."
            )
        counts[name] += 1
        name += f" ({counts[name]})" * (counts[name] > 1)
        notes = [f"{name}: {note}" for note in import_log.format_notes()]
        files.append(ComparisonFile(name, grids, hash_files(paths), notes))
    return files


def match_rows(grid: Grid, spellings: pd.DataFrame) -> MatchedRows:
    """Find the column of `grid` that names the most items, and each item's rows.

    Letter case, spacing and Unicode form are ignored. If that gives an item several rows, those of
    its own category are preferred, and then those with its exact spelling.

    Parameters
    ----------
    grid
        One sheet of a comparison file.
    spellings
        `category, item, word, key`: a row for each item's id, and another for its text.
    """
    keys = set(spellings["key"])
    candidates = [
        (used, words, build_keys(words))
        for used, words in _iter_word_columns(grid, any(" / " in key for key in keys))
    ]
    used, words, word_keys = max(candidates, key=lambda each: len(keys.intersection(each[2])))
    labels = {
        name: column.cells.astype(str)
        for name in ("category", "feature")
        if (column := grid.find(name)) and not column.is_numeric
    }
    rows = pd.DataFrame({"spelling": words, "key": word_keys, "feature": labels.get("feature", "")})
    rows["their_category"] = build_keys(labels["category"]) if "category" in labels else ""
    rows = spellings.merge(rows.rename_axis("row").reset_index(), on="key")
    own_categories = build_keys(rows["category"])
    is_own = rows["their_category"] == own_categories
    rows["preference"] = 2 * is_own + (rows["spelling"] == rows["word"])
    rows = rows[is_own | ~rows["their_category"].isin(build_keys(spellings["category"]).unique())]
    names = ["category", "item", "feature"]
    rows = rows[rows["preference"] == rows.groupby(names)["preference"].transform("max")]
    rows = rows.drop_duplicates([*names, "row"]).set_index("row")[names]
    values = list(filter(None, map(grid.find, _VALUE_COLUMNS))) if "feature" in labels else []
    row_numbers = pd.Index(grid.row_numbers[rows.index], name="row")
    columns: dict[str, pd.Series] = {}
    for column in values[:1] or grid.columns:
        # An unnamed column has the row numbers that R and pandas write.
        if (name := " ".join(column.name.split())) and column not in used:
            name += f" (column {column.index + 1})" * (name in columns)
            columns[name] = column.cells.loc[rows.index].set_axis(row_numbers)
    return MatchedRows(rows.set_axis(row_numbers), columns)


def build_keys(words: pd.Series) -> pd.Series:
    """Return each word's key for matching, which ignores case, spacing and Unicode form."""
    codes, distinct = pd.factorize(words)
    keys = [normalize_name(unicodedata.normalize("NFKC", word)) for word in distinct.tolist()]
    return pd.Series(pd.array(keys, "str").take(codes), words.index)


def _reset_word_index(source: ComparisonSource) -> ComparisonSource:
    if isinstance(source, pd.DataFrame) and not pd.api.types.is_integer_dtype(source.index):
        return source.reset_index(allow_duplicates=True)
    return source


def _iter_word_columns(grid: Grid, has_two_parts: bool) -> Iterator[tuple[list[Column], pd.Series]]:
    """Yield the columns that may name the items, the likeliest first."""
    named = [column for name in _ITEM_COLUMNS for column in grid.find_columns(name)[:1]]
    texts = [column for column in grid.columns if not column.is_numeric]
    for column in dict.fromkeys([*named, *texts]) or grid.columns[:1]:
        yield [column], column.cells.astype(str)
    for first, second in pairwise(texts if has_two_parts else ()):
        yield [first, second], first.cells.astype(str) + " / " + second.cells.astype(str)


def _restore_first_row(grid: Grid) -> Grid:
    """Move the header into the body if it is data, as in many frequency lists."""
    is_numeric = [column.is_numeric for column in grid.columns]
    is_named = any(column.key in _ITEM_COLUMNS for column in grid.columns)
    if is_named or not any(is_numeric) or list(map(is_number, grid.header)) != is_numeric:
        return grid
    return grid.demote_header(f"column {column.index + 1}" for column in grid.columns)
