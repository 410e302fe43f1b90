"""Merge the variant spellings of a name."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import pandas as pd

from normstudy.analysis.data.schema import NAME_COLUMNS, PAIR_COLUMNS
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.table import texts
from normstudy.names import normalize_name

_VariantGroups = list[list[str]]  # the spellings of each name, by descending frequency

_MIN_DENSITY = 0.8  # the proportion of a pair's possible ratings, below which it has lists
_ASCII_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013", "''\"\"---")
_MERGED_LABEL = "Spellings merged"


def merge_spellings(ratings: pd.DataFrame, import_log: ImportLog) -> pd.DataFrame:
    """Replace each variant of a name with its most frequent spelling, and log the changes.

    Letter case can distinguish items or raters, as in Turkey and turkey, but never pairs.
    """
    if all(_are_plainly_distinct(ratings[column]) for column in NAME_COLUMNS):
        return ratings
    compose = partial(unicodedata.normalize, "NFC")
    ratings = ratings.assign(**{c: texts.map_texts(ratings[c], compose) for c in NAME_COLUMNS})
    keys = dict.fromkeys(PAIR_COLUMNS, _normalize_loosely) | {"item": _normalize_typography}
    for column, key in keys.items():
        groups = _group_variants(ratings[column], key)
        import_log.add_names(_MERGED_LABEL, map(" = ".join, groups))
        ratings = _replace_variants(ratings, column, groups)
    for column in ("item", "rater"):
        if groups := _group_variants(ratings[column], _normalize_loosely):
            typos = _find_typos(ratings, column, groups)
            import_log.add_names(_MERGED_LABEL, map(" = ".join, typos))
            ratings = _replace_variants(ratings, column, typos)
            distinct = (" / ".join(names) for names in groups if names not in typos)
            import_log.add_names(
                f"Names of {column}s kept separate, though nearly the same", distinct
            )
    return ratings


def _are_plainly_distinct(names: pd.Series) -> bool:
    """A fast test for ASCII names, which ignores more than any key below."""
    values = texts.split_codes(names)[1]
    if not (text := "\0".join(values)).isascii():
        return False
    keys = "".join(text.lower().replace(".", "").split())
    return keys == text or len(set(keys.split("\0"))) == len(values)


def _replace_variants(ratings: pd.DataFrame, column: str, groups: _VariantGroups) -> pd.DataFrame:
    if not groups:
        return ratings
    replacements = {name: names[0] for names in groups for name in names[1:]}
    return ratings.assign(
        **{column: texts.map_texts(ratings[column], lambda name: replacements.get(name, name))}
    )


def _find_typos(ratings: pd.DataFrame, column: str, groups: _VariantGroups) -> _VariantGroups:
    """Select the groups that merge without duplicates, in pairs where nearly every cell is rated.

    In a design with lists, the variants may be different words, such as German Essen and essen.
    """
    merged = _replace_variants(ratings[NAME_COLUMNS], column, groups)
    by_pair = merged.groupby(PAIR_COLUMNS)
    cell_count = by_pair["rater"].transform("nunique") * by_pair["item"].transform("nunique")
    has_lists = by_pair["item"].transform("size") < _MIN_DENSITY * cell_count
    is_distinct = has_lists | merged.duplicated()
    if column == "item":  # Turkey among the countries, and turkey among the animals
        is_distinct |= merged.groupby("item")["category"].transform("nunique") > 1
    distinct_names = set(merged.loc[is_distinct, column])
    return [names for names in groups if names[0] not in distinct_names]


def _group_variants(names: pd.Series, key: Callable[[str], str]) -> _VariantGroups:
    spellings, counts = defaultdict(list), texts.count_values(names)
    for name in counts:
        spellings[key(name)].append(name)
    groups = [group for group in spellings.values() if len(group) > 1]
    return [sorted(group, key=lambda name: (-counts[name], name)) for group in groups]


def _normalize_typography(name: str) -> str:
    """Normalize the apostrophes, dashes and spaces that word processors and web pages change."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).translate(_ASCII_PUNCTUATION)
    return " ".join(name.split())


def _normalize_loosely(name: str) -> str:
    """Also normalize letter case, full-width letters and a final full stop."""
    name = name if name.isascii() else unicodedata.normalize("NFKC", _normalize_typography(name))
    return normalize_name(name).removesuffix(".")
