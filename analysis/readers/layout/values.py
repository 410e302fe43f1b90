"""Convert cells to numbers: ratings by --missing, --unknown and --recode, and trials' measures."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, FloatArray
from normstudy.analysis.data.schema import MAX_ABS_RATING
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import COLUMN, match_wildcard, parse_values
from normstudy.analysis.readers.questions import PLACEHOLDER
from normstudy.analysis.readers.table import numbers
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.validation.scale import validate_labels
from normstudy.errors import NormstudyError
from normstudy.io import numbers as notation
from normstudy.names import normalize_name

# These stand for two kinds of answer in a matrix of ratings, where NaN is no answer.
UNKNOWN, UNREADABLE = -math.inf, math.inf
_TARGETS = {"missing": math.nan, "unknown": UNKNOWN}
_CHECK_RESULTS = {
    **dict.fromkeys(("true", "yes", "wahr", "fail", "failed"), "1"),
    **dict.fromkeys(("false", "no", "falsch", "pass", "passed"), "0"),
}
_MIN_MEDIAN_MILLISECONDS = 100  # of a whole file, below which its times must be seconds


class _Recoding(NamedTuple):
    """One --recode option. `values` has the number for each normalized answer."""

    text: str
    pattern: str
    values: Mapping[str | float, float]


def read_values(layout: Layout) -> FloatArray:
    """Parse the rating columns.

    Returns
    -------
    FloatArray
        One column for each of `layout.rating_columns`, which may have `UNKNOWN` and `UNREADABLE`.

    Raises
    ------
    NormstudyError
        If a spreadsheet corrupted a number, or a decimal separator or a label is ambiguous.
    """
    options, columns = layout.options, layout.rating_columns
    if "rating" in layout.format.derived_roles:
        return np.column_stack([column.numbers for column in columns])
    recodings, codes = list(_parse_recodings(layout)), list_codes(layout)
    numerals, skipped_counts = dict[str, str](), Counter[tuple[str, str]]()

    @cache
    def convert_text(text: str, active: tuple[int, ...]) -> tuple[float, tuple[str, str] | None]:
        """Return the value of `text` under the `active` recodings, and any reason to skip it."""
        key = numbers.normalize_code(text)
        for recoding in (recodings[index] for index in reversed(active)):
            if (
                value := recoding.values.get(normalize_name(text), recoding.values.get(key))
            ) is None:
                continue
            options.matched.add(recoding.text)
            kind = "unknown" if value == UNKNOWN else "missing"
            return value, None if math.isfinite(value) else (kind, text)
        if key in codes:
            return _TARGETS[codes[key][0]], codes[key]
        if numbers.is_missing(text):
            return math.nan, None
        numerals[text] = numbers.extract_numeral(text, is_rating=True)
        value = notation.parse_number(numerals[text])
        return (value if abs(value) <= MAX_ABS_RATING else UNREADABLE), None

    matrix = np.empty((layout.grid.row_count, len(columns)))
    for index, column in enumerate(columns):
        active = tuple(
            i for i, r in enumerate(recodings) if match_wildcard(r.pattern, [column.name])
        )
        values, reasons = zip(
            *(convert_text(text, active) for text in column.distinct), strict=True
        )
        matrix[:, index] = np.array(values)[column.codes]
        for reason, count in zip(reasons, column.counts, strict=True):
            if reason:
                skipped_counts[reason] += count
    _validate_numerals(layout, numerals)
    for (kind, code), count in skipped_counts.items():
        label = f"Answers skipped as {kind} ({code.strip('()')})"
        options.import_log.add_count(label, count, methods_label=f"answers coded as {kind}")
    if labels := [t for t, numeral in numerals.items() if numeral and not notation.is_number(t)]:
        labels.sort(key=numerals.__getitem__)
        options.import_log.add_names("Labels read as their numbers", labels)
        parsed = {text: notation.parse_number(n) for text, n in numerals.items() if n}
        validate_labels(parsed, has_scale=bool(options.scale))
    return matrix


def list_codes(layout: Layout) -> dict[str | float, tuple[str, str]]:
    """Return the kind and the text of each normalized code for a missing or unknown answer."""
    missing = (numbers.DECLARED_MISSING, *layout.format.missing_codes, *layout.options.missing)
    return {
        numbers.normalize_code(code): (kind, code)
        for kind, codes in {"missing": missing, "unknown": layout.options.unknown}.items()
        for code in codes
    }


def read_measure(layout: Layout, role: str, is_answer: BoolArray) -> FloatArray:
    """Return the value of a numeric `role`, such as "milliseconds", for each answer.

    Parameters
    ----------
    is_answer
        The mask of the cells of the rating columns that have an answer.

    Raises
    ------
    NormstudyError
        If --columns names a source that does not fit `role`.
    """
    columns, given = layout.get_columns(role), layout.options.columns.get(role)
    is_time = role in ("milliseconds", "seconds")
    if is_time and len(columns) not in (1, is_answer.shape[1]):
        raise NormstudyError(
            f"--columns {role}={given} must name one column, or one for each of the "
            f"{is_answer.shape[1]:,} rating columns. It names {len(columns):,}."
        )
    matrix = np.column_stack([_parse_measure(layout, role, column) for column in columns])
    if not is_time and len(columns) > 1:
        matrix = np.nansum(matrix, axis=1, keepdims=True)
    elif is_time and len(columns) == 1 and COLUMN in layout.roles["item"]:  # a task's duration
        matrix = matrix / is_answer.sum(axis=1, keepdims=True).clip(1)
    values = np.broadcast_to(matrix, is_answer.shape)[is_answer]
    median = pd.Series(values).median() if given and role == "milliseconds" else math.inf
    if median < _MIN_MEDIAN_MILLISECONDS:
        raise NormstudyError(
            f"--columns {role}={given} gives a median of {median:.3g} ms for an answer in "
            f"{layout.grid.origin.name}. If they are seconds, use --columns seconds={given}."
        )
    return values * 1000 if role == "seconds" else values


def _parse_measure(layout: Layout, role: str, column: Column) -> FloatArray:
    if role not in layout.options.columns:  # a defect in a column that nobody named is no error
        return column.numbers
    codes, results = list_codes(layout), _CHECK_RESULTS if role == "failed_checks" else {}
    column = column.map(lambda t: "" if numbers.normalize_code(t) in codes else t)
    column = column.map(lambda text: results.get(text.lower(), text))
    for text in (text for text in column.answers if not numbers.extract_numeral(text)):
        message = f'{role} must be a number, got "{text}" in column "{column.name}".'
        raise layout.grid.build_error(column.match(text.__eq__).argmax(), message)
    return column.numbers


def _parse_recodings(layout: Layout) -> Iterator[_Recoding]:
    for text in layout.options.recode:
        pattern, _, entries = text.partition(":")
        # A label can also contain a colon.
        if not (entries and ("*" in pattern or match_wildcard(pattern, layout.grid.header))):
            pattern, entries = "*", text
        values: dict[str | float, float] = {}
        for number, entry in enumerate(parse_values(entries), 1):
            answer, separator, target = (part.strip() for part in entry.rpartition("="))
            if target == PLACEHOLDER and layout.options.is_provisional:
                target = str(number)
            if not (separator and (notation.is_number(target) or target.lower() in _TARGETS)):
                raise NormstudyError(
                    f'--recode needs ANSWER=NUMBER, or =missing or =unknown, got "{entry}".'
                )
            normalize = notation.parse_number if notation.is_number(answer) else normalize_name
            values[normalize(answer)] = _TARGETS.get(target.lower(), notation.parse_number(target))
        yield _Recoding(text, pattern, values)


def _validate_numerals(layout: Layout, numerals: Mapping[str, str]) -> None:
    grid = layout.grid

    def build_error(text: str, message: str) -> NormstudyError:
        column = next(column for column in layout.rating_columns if text in column.distinct)
        row = column.match(text.__eq__).argmax()
        return grid.build_error(row, f'"{text}" in column "{column.name}" {message}')

    for text in (text for text, numeral in numerals.items() if not numeral):
        if description := numbers.describe_corruption(text):
            raise build_error(text, f"{description}. {numbers.RECOVERY_HINT}")
    decimals = {text: num for text, num in numerals.items() if "," in num or "." in num}
    if notation.find_inconsistent_comma(decimals.values()):
        text = next(text for text, numeral in decimals.items() if "," in numeral)
        raise build_error(text, "has a comma, but other ratings have a point. Use only points.")
    if decimals and all(map(notation.GROUPED_NUMBER.fullmatch, decimals.values())):
        text, numeral = next(iter(decimals.items()))
        # Semicolon-separated files use decimal commas. Beside 950, 1.200 may mean 1200.
        limit = max(*map(notation.parse_number, decimals.values()), 100)
        has_larger = any(notation.parse_number(each) > limit for each in numerals.values())
        if grid.separator != ";" if "," in numeral else grid.separator != "," and has_larger:
            hint = "Use a decimal point, and no thousands separator."
            raise build_error(text, f"could be a decimal or thousands. {hint}")
