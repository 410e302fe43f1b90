"""Name the category and feature of ratings whose file has no columns for them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from normstudy.analysis.data.pair_names import NameHints, UnresolvedPair
from normstudy.analysis.data.schema import ITEM_MEANS, PAIR_COLUMNS
from normstudy.analysis.readers.options import FILE, ReadOptions, format_values
from normstudy.analysis.readers.questions import QuestionError, build_choice
from normstudy.analysis.readers.sources import Source
from normstudy.analysis.readers.table import texts
from normstudy.analysis.readers.table.column_names import is_rater_id, split_crossed_names
from normstudy.analysis.readers.validation.swapped_ends import infer_features
from normstudy.errors import format_list

_Tables = dict[Source, pd.DataFrame]  # the answers of each source

_NAMING_COLUMNS = ["category", "feature", "question"]


def join_sources(tables: _Tables, options: ReadOptions) -> pd.DataFrame:
    """Concatenate the answers of all sources.

    Returns
    -------
    DataFrame
        Every row has a category and a feature, and in `source` the index of its table.

    Raises
    ------
    QuestionError
        If each of several files would be a pair with a single rater.
    """
    study, named_tables = options.study, []
    for index, (table, hints) in enumerate(_iter_hints(tables, options)):
        if hints.should_name_by_question(study):
            table = table.rename(columns={"question": "feature"})
        pair = hints.infer_pair(study)._asdict()
        defaults = {r: texts.repeat_text(n, table.index) for r, n in pair.items() if r not in table}
        source = np.min_scalar_type(len(tables)).type(index)
        named_tables.append(table.assign(**defaults, has_feature="feature" in table, source=source))
    ratings = _concat_tables(named_tables)
    if "labels" in ratings:
        inferred = infer_features(ratings["labels"], study)
        is_named = ratings["has_feature"] | inferred.isna()
        features = ratings["feature"].astype(object).where(is_named, inferred)
        ratings["feature"] = features.astype("category")
    elif not ratings["has_feature"].any():
        pairs = {(table["category"].iloc[0], table["feature"].iloc[0]) for table in named_tables}
        if len(pairs) > 1 and not (study and pairs <= set(study.pairs)):
            _validate_several_raters(ratings, len(pairs))
            note = f"The files were read as {len(pairs):,} category-feature pairs."
            options.import_log.add_note(f"{note} If they are parts of one, add --pool.")
    return ratings


def validate_uncrossed_files(tables: _Tables, item_source: str, options: ReadOptions) -> None:
    """Raise QuestionError for raters' files such as p1_size, p1_danger, p2_size and p2_danger."""
    stems = [source.grid.origin.path.stem for source in tables]
    if options.pool or options.extract or not (crossing := split_crossed_names(stems)):
        return
    raters = [texts.list_values(table["rater"]) for table in tables.values()]
    is_named = any({"feature", "question"} & set(table) for table in tables.values())
    if is_named or max(map(len, raters)) > 1 or all(each == raters[0] for each in raters):
        return
    separator, *sides = crossing
    choices = []
    for features in sorted(sides, key=len):
        if not any(map(is_rater_id, features)):
            groups = [
                f"(?P<{'feature' if side is features else 'rater'}>"
                f"{'|'.join(map(re.escape, sorted(side)))})"
                for side in sides
            ]
            choice = build_choice(
                f"The features are {format_list(sorted(features))}",
                columns=format_values([f"item={item_source}+{FILE}"]),
                extract=f"(?P<item>.+) {re.escape(separator).join(groups)}$",
                pool=True,
            )
            choices.append(choice)
    if choices:
        raise QuestionError(
            f"Do file names such as {format_list(stems[:3])} give both a rater and a feature?",
            *choices,
            build_choice("No, all files have one feature", pool=True),
        )


def iter_unresolved_pairs(tables: _Tables, options: ReadOptions) -> Iterator[UnresolvedPair]:
    """Yield what a study that is given later needs in order to name the pairs."""
    if options.study or all({"category", "feature"} <= set(table) for table in tables.values()):
        return
    for table, hints in _iter_hints(tables, options):
        names = table.filter(_NAMING_COLUMNS)
        distinct = (names.drop_duplicates() if len(names.columns) else names.head(1)).astype(object)
        for row in distinct.reindex(columns=_NAMING_COLUMNS, fill_value="").to_numpy():
            yield UnresolvedPair(hints, *row)


def _concat_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat` would decode categorical columns whose categories differ."""
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    names = {str(name) for table in tables for name in table.select_dtypes("category")}
    numeric = pd.concat(
        [t.drop(columns=list(names), errors="ignore") for t in tables], ignore_index=True
    )
    columns = {
        name: texts.concat_texts(
            t[name] if name in t else texts.repeat_text("", t.index) for t in tables
        )
        for name in names
    }
    return numeric.assign(**columns)


def _validate_several_raters(ratings: pd.DataFrame, pair_count: int) -> None:
    raters = ratings[[*PAIR_COLUMNS, "rater"]].drop_duplicates().astype(str)
    # Two files may well be two features, unless they are named after their raters.
    is_named = all(rater in (c, f, f"{c}_{f}") for c, f, rater in raters.to_numpy())
    # Numbered copies of one template can all have its rater id.
    is_numbered = len(raters[PAIR_COLUMNS].replace(r"\d+", "", regex=True).drop_duplicates()) == 1
    has_raters = raters["rater"].nunique() > 1 or (
        is_numbered and ITEM_MEANS not in set(raters["rater"])
    )
    if len(raters) == pair_count and has_raters and (pair_count > 2 or is_named):
        raise QuestionError(
            f"Each of the {pair_count:,} files has one rater. Did they rate the same feature?",
            build_choice("Yes", pool=True),
            build_choice("No, each file is a feature", columns=f"feature={FILE}"),
        )


def _iter_hints(tables: _Tables, options: ReadOptions) -> Iterator[tuple[pd.DataFrame, NameHints]]:
    groups, is_only_file = _merge_groups(tables), len(tables) == 1
    questions = {
        s: tuple(texts.list_values(t["question"])) for s, t in tables.items() if "question" in t
    }
    has_common_question = len(set().union(*questions.values())) == 1
    for source, table in tables.items():
        columns, origin = frozenset(table.columns), source.grid.origin
        # A workbook's only sheet of ratings usually has a default name such as Sheet1.
        has_default_name = is_only_file and origin.sheet[-1:].isdigit()
        title = stem = origin.path.stem if has_default_name else origin.stem
        if source.group not in (None, stem):
            title = "" if len(set(groups.values())) == 1 else groups[source.group] or stem
        wordings = () if "feature" in table else questions.get(source, ())
        hints = NameHints(columns, stem, title, is_only_file, wordings, has_common_question)
        yield table, NameHints(columns) if options.pool else hints


def _merge_groups(sources: Iterable[Source]) -> dict[str | None, str | None]:
    """Map a title that only appends a sentence to another, as a pilot's may, to that other."""
    groups = {source.group for source in sources}
    prefixes = sorted(group for group in groups if group and group.endswith("."))
    return {
        group: next((prefix for prefix in prefixes if group and group.startswith(prefix)), group)
        for group in groups
    }
