"""Parse numbers in table cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Collection

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")  # may have thousands separators
MISSING_VALUES = {"", ".", "na", "n/a", "#n/a", "#nv", "#null!", "#div/0!", "nan", "null", "none"}

_ASCII_PUNCTUATION = str.maketrans("\uff0e\uff0c\uff0d\u2212", ".,--")


def normalize_punctuation(text: str) -> str:
    """Replace full-width points, commas and hyphens, and the minus sign, with ASCII ones."""
    return text if text.isascii() else text.translate(_ASCII_PUNCTUATION)


def to_float_literal(text: str) -> str:
    """Rewrite a number in the notation that `float` accepts."""
    return normalize_punctuation(text).replace(",", ".")


def is_number(text: str) -> bool:
    """Return whether `text` is a decimal number, possibly with an exponent."""
    return bool(NUMBER.fullmatch(normalize_punctuation(text)))


def parse_number(text: str) -> float:
    """Return the value of `text`, or NaN if it is not a number."""
    return float(to_float_literal(text)) if is_number(text) else math.nan


def find_inconsistent_comma(numerals: Collection[str]) -> str | None:
    """Return the first of `numerals` that has a comma, if any of them has a point."""
    has_point = any("." in numeral for numeral in numerals)
    return next((numeral for numeral in numerals if has_point and "," in numeral), None)
