"""Parse a column of numbers whose notation is unknown, without guessing where it is ambiguous."""

import re
from statistics import median

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, FloatArray, IndexArray
from normstudy.analysis.readers.table.numbers import describe_corruption, is_missing
from normstudy.analysis.readers.validation.scale import MAX_LIKERT_POINT
from normstudy.errors import format_list
from normstudy.io import numbers

_GROUP_SPACE = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_ACCOUNTING_NEGATIVE = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
# Only thousands separators can explain these: 1,234,567 and 1,234.5.
_CERTAIN_GROUPING = re.compile(
    r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[.,]\d+)"
)
# Such as -1, -9, 77, 98, -99, 888, 997 and 999.99.
_MISSING_CODE = re.compile(r"-[1789]|-?(([6-9])\2+|9+[78])(\.9+)?")
_MIN_OTHER_VALUES = 3
_SPIKE_RATIO = 3  # of a code's count to that of the most frequent other value
_MAX_ABS_VALUE = 1e100  # keeps sums of squares finite


def parse_number_column(texts: pd.Series) -> tuple[FloatArray | None, str]:
    """Parse numbers with a decimal point or comma, thousands separators or a percent sign.

    Parameters
    ----------
    texts
        The cells. An empty one, a marker such as NA, or an outlying code such as -99 gives NaN.

    Returns
    -------
    tuple
        The values, or None if most cells are not numbers or some cannot be trusted; and a clause
        that names the first cell that was not read, unless the column is simply text.
    """
    codes, distinct = pd.factorize(texts)
    cells = [numbers.normalize_punctuation(text) for text in distinct.tolist()]
    numerals = _remove_grouping_marks(list(map(_normalize_numeral, cells)))
    values = np.array([*map(numbers.parse_number, numerals), np.nan])
    values[np.abs(values) > _MAX_ABS_VALUE] = np.nan
    is_unread = np.isnan(values) & [*(not is_missing(cell) for cell in cells), False]
    unread = [cells[index] for index in np.flatnonzero(is_unread)]
    number_count, unread_count = (~np.isnan(values[codes])).sum(), is_unread[codes].sum()
    corrupted = next(filter(describe_corruption, unread), None)
    if not number_count or (number_count < unread_count and not corrupted):
        return None, ""
    if corrupted:
        return None, f'"{corrupted}" {describe_corruption(corrupted)}'
    if ambiguous := _find_ambiguous_numeral(list(filter(numbers.is_number, numerals))):
        return None, f'"{ambiguous}" could be a decimal or thousands; remove thousands separators'
    problems = [f'"{unread[0]}" is not a number (such cells: {unread_count:,})'] if unread else []
    if (is_code := _find_missing_codes(values, codes)).any():
        problems.append(
            f"{format_list(f'{code:g}' for code in np.unique(values[is_code]))} is unlike the "
            f"other values, and was read as a code for none (such cells: {is_code[codes].sum():,})"
        )
    return np.where(is_code, np.nan, values)[codes], "; ".join(problems)


def _find_missing_codes(values: FloatArray, codes: IndexArray) -> BoolArray:
    """Return the mask of the distinct `values` that are usual codes, and unlike all the others.

    `codes` has each cell's index into `values`, or -1.
    """
    is_usual = np.array([bool(_MISSING_CODE.fullmatch(f"{value:.15g}")) for value in values])
    others = values[is_other := ~is_usual & ~np.isnan(values)]
    if len(others) < _MIN_OTHER_VALUES:  # such as the 0 and 1 beside -1 of a contrast
        is_usual &= np.abs(values) > 1
    if not len(others):
        return np.zeros(len(values), bool)
    low, high = others.min(), others.max()
    # A count or a rating is never negative, but -1 can be the point below 0 on a short scale.
    is_negative = (
        (values < 0) & (low >= 0) & ((values < -1) | (low > 0) | (high > MAX_LIKERT_POINT))
    )
    is_far = (values < 2 * low - high) | (values > 2 * high - low)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    is_spike = (len(others) > MAX_LIKERT_POINT) & (counts > _SPIKE_RATIO * counts[is_other].max())
    # A column can pile up at its own end, as percentiles do at 99.
    is_inside = (low < values) & (values < high)
    return np.asarray(is_usual & (is_far | is_negative | (is_spike & is_inside)))


def _normalize_numeral(cell: str) -> str:
    return _ACCOUNTING_NEGATIVE.sub(r"-\1\2", _GROUP_SPACE.sub("", cell).removesuffix("%").strip())


def _remove_grouping_marks(numerals: list[str]) -> list[str]:
    """Remove the thousands separator, if some numeral proves it and none contradicts it."""
    marks = {match[1] for match in map(_CERTAIN_GROUPING.fullmatch, numerals) if match}
    if len(marks) != 1:
        return numerals
    mark = marks.pop()
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(?![{mark}\d]).*")
    # Beside 0.25, a spreadsheet that misread the decimal points made 3.546.667.
    if any(mark in numeral and not grouped.fullmatch(numeral) for numeral in numerals):
        return numerals
    return [numeral.replace(mark, "") for numeral in numerals]


def _find_ambiguous_numeral(numerals: list[str]) -> str | None:
    punctuated = [numeral for numeral in numerals if "." in numeral or "," in numeral]
    if not punctuated or not all(map(numbers.GROUPED_NUMBER.fullmatch, punctuated)):
        return numbers.find_inconsistent_comma(punctuated)
    # 3.546 is a decimal beside 4, but probably thousands beside 950.
    typical = median(abs(numbers.parse_number(numeral)) for numeral in punctuated)
    integers = set(numerals) - set(punctuated)
    if any(abs(numbers.parse_number(numeral)) > 10 * typical for numeral in integers):
        return punctuated[0]
    return numbers.find_inconsistent_comma(punctuated)
