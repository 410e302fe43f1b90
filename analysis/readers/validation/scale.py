"""Check the ratings against their scale: for missing-value codes, unused points and offsets."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, FloatArray
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.readers.options import ReadOptions, format_values
from normstudy.analysis.readers.questions import (
    ImportChoice,
    QuestionError,
    build_choice,
    format_recoding,
)
from normstudy.analysis.readers.table import numbers
from normstudy.analysis.readers.table.column_names import NO_RATING
from normstudy.errors import NormstudyError, format_list
from normstudy.io.numbers import is_number

_CODE_MEANINGS = {"It means no answer": "missing", 'It means "I do not know this word"': "unknown"}
_MAX_CODES = 4
_MIN_RATINGS = 12  # with fewer, an interval without values is weak evidence
MAX_LIKERT_POINT = 11
_MIN_NEIGHBOUR_COUNT = 20  # of both values beside an unused point, for the gap not to be chance


def validate_scales(ratings: pd.DataFrame, options: ReadOptions) -> None:
    """Check each pair's ratings for values that cannot be ratings, and log the values found.

    Raises
    ------
    NormstudyError
        If a value is outside --scale or resembles a code, or a spreadsheet corrupted it.
    """
    problems, codes, descriptions = [], set[float](), []
    all_values = ratings["rating"].to_numpy()
    for pair, rows in _list_pair_rows(ratings):
        values, counts = np.unique(all_values[rows], return_counts=True)
        if options.scale:
            is_code = values != values.clip(*options.scale)
        else:
            _validate_uncorrupted(pair, values)
            if "block" in ratings:
                _validate_blocks(pair, ratings.iloc[rows])
            if (is_code := find_codes(values, int(counts.sum()))).any():
                is_code &= not _is_straight_lining(ratings.iloc[rows], values[is_code])
        if is_code.any():
            low, high = options.scale or values[~is_code][[0, -1]]
            examples = map("{:g} (n = {:,})".format, values[is_code], counts[is_code], strict=True)
            problems.append(
                f"{pair} range from {low:g} to {high:g}, apart from {format_list(examples)}"
            )
            codes.update(values[is_code].tolist())
        elif not (options.scale or options.is_provisional):
            _validate_unused_points(pair, values, counts)
        descriptions.append(_describe_values(values))
    if problems:
        raise _build_code_question(problems, sorted(codes), ratings["rating"], options)
    options.import_log.add_note(
        f"Values found: {'; '.join(list(dict.fromkeys(descriptions))[:3])}."
    )


def validate_labels(values: Mapping[str, float], *, has_scale: bool) -> None:
    """Raise QuestionError for a label such as "8 - I don't know" beside 1 to 7.

    Parameters
    ----------
    values
        The number in each distinct answer, with or without a label.
    has_scale
        Whether --scale says which numbers are points. Only the wording is then checked.
    """
    labels = {text: value for text, value in values.items() if not is_number(text)}
    ascending = sorted(set(values.values()))
    # A scale of familiarity can start at "1 - unknown", and any scale can centre on "not sure".
    for text in (text for text in labels if labels[text] != 1 and NO_RATING.search(text)):
        is_middle = labels[text] == (ascending[0] + ascending[-1]) / 2
        raise _build_label_question(text, values, is_code=not is_middle)
    if has_scale or len(ascending) < 3:
        return
    for end, *others in (ascending[::-1], ascending):
        text = next((text for text, value in labels.items() if value == end), "")
        if not text or 0 < end < others[0]:  # a lowest value of 1 is the scale's first point
            continue
        pattern = [value in labels.values() for value in others]
        is_full_scale = sorted(others) in ([*range(1, 6)], [*range(1, 8)])
        # Anchors label both ends of a scale, so a further label, or a lone one, is outside it.
        is_beyond_anchor = len(others) > 3 and pattern[0] and not any(pattern[1:-1])
        is_code = is_beyond_anchor or (is_full_scale and not any(pattern))
        if is_code or (is_full_scale and pattern == [True] * 7):  # few scales have eight points
            raise _build_label_question(text, values, is_code=is_code)


def _build_label_question(
    text: str, values: Mapping[str, float], *, is_code: bool
) -> QuestionError:
    meanings = {**_CODE_MEANINGS, "It is a rating": f"{values[text]:g}"}
    choices = [build_choice(d, recode=format_recoding([text], t)) for d, t in meanings.items()]
    others = [value for other, value in values.items() if other != text]
    question = f'Is "{text}" a point of the scale?'
    if others:
        question += f" The other answers range from {min(others):g} to {max(others):g}."
    return QuestionError(question, *(choices if is_code else choices[::-1]))


def is_far_outside(values: FloatArray, low: float, high: float) -> BoolArray:
    """Return the mask of the `values` that are outside `low` to `high` by more than that range."""
    # Ratings may cluster at one end, so the points of a Likert scale or slider are never outliers.
    maximum = 100 if high > MAX_LIKERT_POINT else 7
    is_on_scale = (values >= 0) & (values <= maximum) & (values != 99) & (low >= 0) & (high > 1)
    return np.asarray(((values < 2 * low - high) | (values > 2 * high - low)) & ~is_on_scale)


def _list_pair_rows(ratings: pd.DataFrame) -> list[tuple[str, slice | np.ndarray]]:
    """Return each pair's name and the positions of its rows."""
    if all(len(ratings[name].cat.categories) == 1 for name in PAIR_COLUMNS):
        return [("/".join(ratings[name].iloc[0] for name in PAIR_COLUMNS), slice(None))]
    groups = ratings.groupby(PAIR_COLUMNS).indices
    return [("/".join(cast("tuple[str, str]", pair)), np.asarray(groups[pair])) for pair in groups]


def _build_code_question(
    problems: list[str], codes: list[float], ratings: pd.Series, options: ReadOptions
) -> QuestionError:
    text = format_values(f"{code:g}" for code in codes)
    choices = [
        build_choice("They mean no answer", missing=text),
        build_choice('They mean "I do not know this word"', unknown=text),
    ]
    widened = build_choice("They are ratings", scale=f"{ratings.min():g},{ratings.max():g}")
    # Values next to a given scale, or many different ones, suggest that the scale is wrong.
    low, high = options.scale or (np.inf, np.inf)
    is_adjacent = any(low - 1 <= code <= high + 1 for code in codes)
    choices.insert(0 if is_adjacent or len(codes) > _MAX_CODES else 2, widened)
    others = f" So do those of {len(problems) - 1:,} more pairs." if len(problems) > 1 else ""
    return QuestionError(f"The ratings of {problems[0]}.{others} What are these?", *choices)


def _validate_uncorrupted(pair: str, values: FloatArray) -> None:
    """Find date serials, and decimals that lost their point, beside values of at most 100."""
    large = np.abs(values[np.abs(values) > 100])
    # Round numbers may be intended, and 9999 is a missing-value code.
    corrupted = large[(large % 100 != 0) & (large % 1000 != 999)]
    if len(corrupted) and len(large) < len(values) and ((large >= 1000) & (large % 1 == 0)).all():
        raise NormstudyError(
            f"The ratings of {pair} are at most 100, apart from some such as {corrupted[0]:.0f}. A "
            f"spreadsheet may have read decimals as dates or thousands. {numbers.RECOVERY_HINT} "
            "For ratings, add --scale=LOW,HIGH; for codes, --missing=CODE."
        )


def _validate_blocks(pair: str, rows: pd.DataFrame) -> None:
    """Qualtrics numbers the choices of a copied question from where the original's end."""
    groups = rows[rows["block"] != ""].groupby("block")["rating"]
    ranges = groups.agg(["min", "max", "nunique"]).query("nunique > 2").sort_values("min")
    if (ranges["min"] <= ranges["max"].min()).all() or ranges["nunique"].max() > MAX_LIKERT_POINT:
        return
    recodings = [
        f"{block}:{','.join(f'{v:g}={v - values.min() + 1:g}' for v in np.unique(values))}"
        for block, values in groups
    ]
    described = (f"{name} ({low:g} to {high:g})" for name, low, high, _ in ranges.itertuples())
    raise QuestionError(
        f"In {pair}, blocks of columns share no value: {format_list(described)}. Same scale?",
        build_choice("Yes, and each block's lowest value is the first point", recode=recodings),
        _build_scale_choice(rows["rating"].to_numpy()),
    )


def _validate_unused_points(pair: str, values: FloatArray, counts: np.ndarray) -> None:
    """Qualtrics keeps a deleted choice's number unused, and gives a new choice the next one."""
    if _find_unused_points(values) and np.gcd.reduce(np.diff(values).astype(int)) == 1:
        neighbour_counts = np.minimum(counts[1:], counts[:-1])[np.diff(values) > 1]
        if neighbour_counts.max() >= _MIN_NEIGHBOUR_COUNT:
            recoding = ",".join(f"{value:g}={rank}" for rank, value in enumerate(values, 1))
            raise QuestionError(
                f"The values of {pair} are {_describe_values(values)}. Are they the scale's "
                "points, or the ids of its choices?",
                _build_scale_choice(values),
                build_choice("Ids; give each its point, as in", recode=recoding),
            )


def _build_scale_choice(values: FloatArray) -> ImportChoice:
    return build_choice(
        "The values are right as they are", scale=f"{values.min():g},{values.max():g}"
    )


def _find_unused_points(values: FloatArray) -> list[int]:
    if not 2 < len(values) <= MAX_LIKERT_POINT or (values % 1).any() or np.ptp(values) > 30:
        return []
    return [point for point in range(int(values[0]), int(values[-1])) if point not in values]


def _describe_values(values: FloatArray) -> str:
    if unused := _find_unused_points(values):
        return f"{', '.join(f'{value:g}' for value in values)} ({format_list(unused)} unused)"
    return f"{values[0]:g} to {values[-1]:g}"


def _is_straight_lining(rows: pd.DataFrame, values: FloatArray) -> bool:
    """Return whether only straight-liners gave `values`. Cleaning excludes and reports them."""
    rows = rows[rows["rater"].isin(rows.loc[rows["rating"].isin(values), "rater"])]
    counts = rows.groupby("rater")["rating"].agg(["nunique", "size"])
    is_constant = ((counts["nunique"] == 1) & (counts["size"] >= 3)).all()
    return bool(is_constant and np.isin(values, (0, 50, 100)).all())


def find_codes(values: FloatArray, rating_count: int) -> BoolArray:
    """Return the mask of the codes among sorted distinct `values`. Codes are a few integers."""
    is_code = np.zeros(len(values), dtype=bool)
    rules = (
        [_find_outliers, _find_isolated_maximum]
        if rating_count >= _MIN_RATINGS
        else [_find_common_codes]
    )
    for rule in [_find_negative_codes, *rules]:
        mask = rule(remaining := values[~is_code])
        if mask.sum() <= _MAX_CODES and (~mask).sum() >= 3 and not (remaining[mask] % 1).any():
            is_code[~is_code] = mask
    return is_code


def _find_negative_codes(values: FloatArray) -> BoolArray:
    """Find values such as -1 or -99 below a scale that has no negative half."""
    is_negative, nonnegative = values < 0, values[values >= 0]
    # One end of -3 to 3 may be unused, while -9 and -99 mirror 9 and 99 only by chance.
    tolerance = 1 if values[0] >= -5 else 0
    is_symmetric = abs(values[0] + values[-1]) <= tolerance and values[0] not in (-9, -99)
    if len(nonnegative) < 3 or not is_negative.any() or is_symmetric:
        return np.zeros_like(is_negative)
    is_isolated = nonnegative[0] - values[is_negative][-1] > np.diff(nonnegative).max()
    return is_negative & (is_isolated or len(nonnegative) > 10)


def _find_outliers(values: FloatArray) -> BoolArray:
    """Expand the range from the middle third of `values` until no further value is near it."""
    third = len(values) // 3
    inliers = values[max(third - 1, 0) : len(values) - third]
    while len(expanded := values[~is_far_outside(values, inliers[0], inliers[-1])]) > len(inliers):
        inliers = expanded
    is_outlier = ~np.isin(values, inliers)
    # Ratings may cluster at both ends of a slider, so 100 is an outlier only beside Likert points.
    is_likert = is_outlier.sum() == 1 and len(inliers) >= 5 and (np.diff(inliers) == 1).all()
    return is_outlier & bool(values[0] < 0 or values[-1] != 100 or is_likert)


def _find_common_codes(values: FloatArray) -> BoolArray:
    """Find the codes that are detectable even among few ratings."""
    is_code = np.isin(values, (99, 999, 9999))
    maximum = values[~is_code].max(initial=0)
    return np.asarray(is_code & np.where(values == 99, maximum <= 7, maximum <= 100))


def _find_isolated_maximum(values: FloatArray) -> BoolArray:
    """Find a code such as 9, or a typing error such as 12, above a scale of 1 to 5 or 1 to 7."""
    is_likert = len(values) > 5 and values[-2] in (5, 7) and (np.diff(values[:-1]) == 1).all()
    return np.asarray(((values == 9) | (values > 10)) & (values == values[-1]) & is_likert)
