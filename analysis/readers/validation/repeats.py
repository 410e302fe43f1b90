"""Find repeated ratings and repeated participants, and settle them by --repeats."""

import re

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray
from normstudy.analysis.data.schema import NAME_COLUMNS, PAIR_COLUMNS, SHOWING_COLUMNS
from normstudy.analysis.readers.options import FILE, ROW, ReadOptions
from normstudy.analysis.readers.questions import ImportChoice, QuestionError, build_choice, shorten
from normstudy.analysis.readers.table import texts
from normstudy.analysis.readers.validation.unread_columns import UnreadColumns
from normstudy.errors import format_list

_MAX_FEATURES = 30
_MAX_SEPARATING_COLUMNS = 3
_MIN_SPLIT_RATIO = 1.9  # a column that halves each group of repeats gives 2
_ORDER_COLUMN = re.compile(
    r"(trial|order|position|index|this\w*n)[\W_]*(n[a-z]*|id)?$", re.IGNORECASE
)
_REPEATS_CHOICES = (
    build_choice("Average the repeats", repeats="mean"),
    build_choice("Only the first counts", repeats="first"),
    build_choice("Only the last counts", repeats="last"),
)


def resolve_participants(
    ratings: pd.DataFrame, unread: UnreadColumns, options: ReadOptions
) -> pd.DataFrame:
    """Make one rater of the responses that have one participant id and rate the same items.

    Raises
    ------
    QuestionError
        If there are such responses, and --repeats is not given.
    """
    if "participant" not in ratings:
        return ratings
    rows = ratings[ratings["participant"] != ""].drop_duplicates([*NAME_COLUMNS, "participant"])
    is_repeated = _find_repeats([rows[name] for name in (*PAIR_COLUMNS, "participant", "item")])
    # A value that most responses share is a placeholder, not an id.
    rater_counts = rows[is_repeated].groupby("participant")["rater"].nunique()
    ids = rater_counts.index[rater_counts <= max(3, ratings["rater"].nunique() / 4)].tolist()
    if not ids:
        return ratings
    if not options.repeats:
        # That question comes first, since --repeats would also merge one rater's different items.
        resolve_repeats(ratings, unread, options)
        raise QuestionError(
            f'These values of "{unread.get_source("participant")}" have several responses to the '
            f"same items ({len(ids):,}): {format_list(ids)}. Is each one participant?",
            *_REPEATS_CHOICES,
            build_choice(
                "They are different people", columns=f"rater={unread.get_source('rater')}"
            ),
        )
    is_merged = ratings["participant"].isin(ids)
    first_raters = ratings.groupby("participant")["rater"].transform("first")
    return ratings.assign(rater=ratings["rater"].mask(is_merged, first_raters))


def resolve_repeats(
    ratings: pd.DataFrame, unread: UnreadColumns, options: ReadOptions
) -> pd.DataFrame:
    """Leave one rating for each rater, item and pair.

    Raises
    ------
    QuestionError
        If there are several, and --repeats is not given.
    """
    slow, fast = ("rater", "item") if unread.has_rater_rows else ("item", "rater")
    keys = [ratings[name] for name in (*PAIR_COLUMNS, slow, fast)]
    keys += [ratings[name].fillna(0) for name in SHOWING_COLUMNS if name in ratings]
    if not (is_repeated := _find_repeats(keys)).any():
        return ratings
    if not options.repeats:
        raise _build_question(ratings, keys, is_repeated, unread)
    codes = pd.Series(texts.combine_codes(keys), ratings.index)
    is_dropped = codes.duplicated("last" if options.repeats == "last" else "first")
    if options.repeats == "mean" and "tuple" not in ratings:
        ratings = ratings.assign(rating=ratings["rating"].groupby(codes).transform("mean"))
    action = "averaged with another" if options.repeats == "mean" else "skipped"
    options.import_log.add_count(
        f"Repeated ratings {action} (--repeats {options.repeats})",
        int(is_dropped.sum()),
        methods_label=f"repeated ratings, of which we took the {options.repeats}",
    )
    return ratings[~is_dropped]


def _find_repeats(keys: list[pd.Series]) -> BoolArray:
    codes = texts.combine_codes(keys)
    if (codes[1:] > codes[:-1]).all():  # as in most wide tables
        return np.zeros(len(codes), bool)
    ordered = np.sort(codes)
    return np.isin(codes, ordered[1:][ordered[1:] == ordered[:-1]])


def _list_split_choices(
    ratings: pd.DataFrame, keys: list[pd.Series], is_repeated: BoolArray, unread: UnreadColumns
) -> tuple[list[ImportChoice], bool]:
    """Return the choices that tell repeats apart, and whether raters share that split."""
    repeated_keys = [key[is_repeated] for key in keys]
    items, key_count = ratings["item"][is_repeated], texts.count_combinations(repeated_keys)
    ranked = []
    for name, column in unread.iter_columns(ratings):
        values, repeated = texts.list_values(column), column[is_repeated]
        split_count = texts.count_combinations([*repeated_keys, repeated])
        if split_count < _MIN_SPLIT_RATIO * key_count:
            continue
        is_order = bool(_ORDER_COLUMN.search(name))
        cell_count = texts.count_combinations([items, repeated])
        is_shared = cell_count <= split_count / 2 and not is_order
        has_digits = any(value[:1].isdigit() for value in values[:_MAX_FEATURES])
        is_partial = split_count < 0.95 * len(repeated)  # another column must split them further
        # Numbers with many values, such as response times, would tell any repeats apart.
        if not is_shared and (is_partial or (has_digits and len(values) > _MAX_FEATURES)):
            continue
        feature, item = unread.build_split_choices(name, values)
        is_crossed = is_repeated.mean() > 0.5 and cell_count > items.nunique() * len(values) / 2
        choices = [feature, item] if is_crossed else [item, feature]
        rank = (not is_shared, is_partial, has_digits, len(values))
        ranked.append((rank, choices if len(values) <= _MAX_FEATURES else [item]))
    ranked = sorted(ranked, key=lambda entry: entry[0])[:_MAX_SEPARATING_COLUMNS]
    is_designed = any(not rank[0] for rank, _ in ranked)
    return [choice for _, choices in ranked for choice in choices], is_designed


def _build_question(
    ratings: pd.DataFrame, keys: list[pd.Series], is_repeated: BoolArray, unread: UnreadColumns
) -> QuestionError:
    """Suggest a column that tells the repeats apart, unless they seem to be accidents."""
    repeated, is_systematic = ratings[is_repeated], is_repeated.mean() > 0.5
    choices, is_designed = _list_split_choices(ratings, keys, is_repeated, unread)
    raters = unread.get_source("rater")
    if ratings["source"].nunique() > 1 and not _find_repeats([*keys, ratings["source"]]).any():
        choices.insert(
            0, build_choice("The files have different raters", columns=f"rater={raters}+{FILE}")
        )
    elif unread.has_rater_rows and not _find_repeats([*keys, ratings["row"]]).any():
        choices.append(build_choice("Each row is a different rater", columns=f"rater={ROW}"))
    position = len(choices) if is_systematic or is_designed else 0
    choices[position:position] = _REPEATS_CHOICES
    items, rater_names = (texts.list_values(repeated[role]) for role in ("item", "rater"))
    return QuestionError(
        f"A rater rated an item more than once ({len(repeated):,} of {len(ratings):,} ratings).\n"
        f"Items ({len(items):,}): {format_list(map(shorten, items), limit=30)}.\n"
        f"Raters ({len(rater_names):,}): {format_list(rater_names, limit=5)}.",
        *choices,
    )
