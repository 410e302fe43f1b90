"""Correlate the norms with comparison files, and with the items file's own numeric columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from normstudy.analysis.evaluation.norms.correlations import correlate_columns
from normstudy.analysis.evaluation.norms.external.files import (
    ComparisonFile,
    build_keys,
    match_rows,
)
from normstudy.analysis.evaluation.norms.external.numbers import parse_number_column
from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.io.delimited import normalize_column_name
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import Study

ITEMS_FILE = "items file"
ABSENT, REPEATED = "not in the file", "repeated with different values"

_ITEM_KEYS = ["category", "item"]
_VALUE_KEYS = ["source", "variable", *_ITEM_KEYS]


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The correlations, the values behind them, the items without one, and messages."""

    correlations: pd.DataFrame
    values: pd.DataFrame
    unmatched: pd.DataFrame
    notes: list[str]


def compare_norms(
    norms: pd.DataFrame, files: Sequence[ComparisonFile], study: Study | None
) -> Comparisons:
    """Correlate each pair's item means with each numeric variable of each source.

    Parameters
    ----------
    norms
        The norms table.
    files
        The comparison files. One that shares no item gives a note, and no rows.
    study
        Supplies the items' texts, which match as their ids do, and their own columns.
    """
    if not (
        files or (study and any(e.columns for c in study.categories.values() for e in c.entries))
    ):
        return Comparisons(pd.DataFrame(), pd.DataFrame(), pd.DataFrame(), [])
    rated = norms.dropna(subset="mean")
    collector = _ValueCollector(rated[_ITEM_KEYS].drop_duplicates(), study)
    for file in files:
        collector.add_file(file)
    collector.add_item_columns()
    values = _concat_tables(collector.values)
    correlations = _concat_tables(list(_iter_correlations(rated, values)))
    return Comparisons(correlations, values, _concat_tables(collector.unmatched), collector.notes)


@dataclass(eq=False)
class _ValueCollector:
    """Accumulates each source's values for `items`, and what could not be used."""

    items: pd.DataFrame
    study: Study | None
    values: list[pd.DataFrame] = field(default_factory=list)
    unmatched: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_file(self, file: ComparisonFile) -> None:
        self.notes += file.notes
        spellings = self._list_spellings()
        sheets = [(grid, match_rows(grid, spellings)) for grid in file.grids]
        if not (matched := [(grid, rows) for grid, rows in sheets if len(rows.keys)]):
            first_row = format_list(filter(None, file.grids[0].get_row(0)), limit=4)
            self.notes.append(
                f"{file.name} shares no words with these norms, so it was not compared. Its first "
                f"row has {first_row}; the items are {format_list(self.items['item'], limit=3)}."
            )
        for grid, rows in matched:
            source = file.name + f" ({grid.origin.sheet})" * (len(matched) > 1)
            values = self._parse_columns(source, rows.keys, rows.columns).drop_duplicates()
            if values.empty:
                self.notes.append(f"{source} has no column of numbers, so it was not compared.")
                continue
            is_repeated = values.duplicated(_VALUE_KEYS, keep=False)
            self.values.append(values[~is_repeated])
            self._add_unmatched(
                source, self.items.merge(rows.keys[_ITEM_KEYS], "left_anti"), ABSENT
            )
            self._add_unmatched(source, values.loc[is_repeated, _ITEM_KEYS], REPEATED)
            if (
                values[~is_repeated]
                .groupby(["variable", "category"])
                .size()
                .le(MIN_ITEMS - 1)
                .all()
            ):
                self.notes.append(f"{source}: a correlation needs values for {MIN_ITEMS} items.")

    def add_item_columns(self) -> None:
        categories = self.study.categories.items() if self.study else ()
        cells = {(name, item.id): item.columns for name, c in categories for item in c.entries}
        table = pd.DataFrame([cells.get(key, {}) for key in map(tuple, self.items.to_numpy())])
        columns = {str(name): column for name, column in table.items()}
        self.values.append(self._parse_columns(ITEMS_FILE, self.items.assign(feature=""), columns))

    def _list_spellings(self) -> pd.DataFrame:
        texts = [
            (name, item.id, " / ".join(part.plain_text or "" for part in item.parts))
            for name, category in (self.study.categories.items() if self.study else ())
            for item in category.entries
            if item.text
        ]
        by_text = pd.DataFrame(texts, columns=[*_ITEM_KEYS, "word"], dtype=str).merge(self.items)
        spellings = pd.concat(
            [self.items.assign(word=self.items["item"]), by_text]
        ).drop_duplicates()
        return spellings.assign(key=build_keys(spellings["word"]).array)

    def _parse_columns(
        self, source: str, keys: pd.DataFrame, columns: Mapping[str, pd.Series]
    ) -> pd.DataFrame:
        """Return `_VALUE_KEYS` and `value`. A row's feature, if it has one, names its variable."""
        tables = []
        for name, texts in columns.items():
            values, problem = parse_number_column(texts)
            if problem:
                outcome = "was not compared" if values is None else "has missing values"
                self.notes.append(f'{source}: column "{name}" {outcome}, since {problem}.')
            if values is not None:
                features = keys["feature"] + f": {name}" * (len(columns) > 1)
                variables = features.where(keys["feature"] != "", name)
                table = keys.assign(source=source, variable=variables.array, value=values)
                tables.append(table[[*_VALUE_KEYS, "value"]].dropna())
        return _concat_tables(tables)

    def _add_unmatched(self, source: str, items: pd.DataFrame, problem: str) -> None:
        if len(items := items.drop_duplicates()):
            self.unmatched.append(
                items.assign(source=source, problem=problem)[["source", *_ITEM_KEYS, "problem"]]
            )
            self.notes.append(
                f"{source}: omitted {format_count(len(items), 'item')} of {len(self.items):,}, "
                f"{problem}: {format_list(items['item'])}."
            )


def _concat_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    tables = [table for table in tables if len(table)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _iter_correlations(norms: pd.DataFrame, values: pd.DataFrame) -> Iterator[pd.DataFrame]:
    norm_rows = norms.groupby("category").indices
    for category, rows in values.groupby("category") if len(values) else ():
        pair_rows = norms.take(np.asarray(norm_rows[category]))
        means = pair_rows.pivot(index="item", columns="feature", values="mean")
        variables = rows[["source", "variable"]].drop_duplicates()
        variable = rows.groupby(["source", "variable"], sort=False).ngroup()
        theirs = np.full((len(means), len(variables)), np.nan)
        theirs[means.index.get_indexer(pd.Index(rows["item"])), variable] = rows["value"]
        first, second = np.indices((means.shape[1], len(variables))).reshape(2, -1)
        scores = correlate_columns(np.c_[means, theirs], first, means.shape[1] + second)
        sources, names = variables.to_numpy()[second].T
        keys = {"category": category, "feature": means.columns[first], "variable": names}
        table = pd.DataFrame({**keys, **scores, "source": sources})
        table["coverage"] = table["n_items"] / means.count().to_numpy()[first]
        yield table.assign(is_best=_find_best_variables(table))


def _find_best_variables(table: pd.DataFrame) -> pd.Series:
    """Mark each source's variable with the feature's name, or else with the surest correlation."""
    feature, variable = (table[name].map(normalize_column_name) for name in ("feature", "variable"))
    is_namesake = (variable == feature) | (variable == feature + "mean")
    # The interval's end that is nearer 0, since few shared items can give any r.
    strength = table["pearson_low"].clip(lower=-table["pearson_high"]).fillna(-1)
    scores = (3 * is_namesake + strength)[table["pearson"].notna()]
    best = scores.groupby([table["source"], table["feature"]]).idxmax()
    return pd.Series(table.index.isin(best), table.index)
