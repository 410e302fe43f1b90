"""Find the number in a text cell, or how a spreadsheet has corrupted it irreversibly."""

import math
import re
from functools import lru_cache

from normstudy.io.numbers import MISSING_VALUES, NUMBER, normalize_punctuation, to_float_literal
from normstudy.names import normalize_name

DECLARED_MISSING = "(declared missing)"  # replaces a value that the file defines as missing
RECOVERY_HINT = (
    "Use the file as it was first downloaded, or import it into the spreadsheet with every column "
    "as text."
)

_MAX_ABS_ANSWER = 1e24
# "7", "7 - Huge" or "7 (Huge)"; and "(Huge) 7", "Huge (7)" or "Huge - 7".
_LEADING_NUMBER = re.compile(
    rf"({NUMBER.pattern})(\s*[-\u2013=(:\n]\s*[^\W\d].*|\s+[^\W\d]\D*|\s\(.*\))?",
    re.IGNORECASE | re.DOTALL,
)
_TRAILING_NUMBER = re.compile(r"\D+(\) ?| ?\(| [-\u2013=] |\n)-?\d+\)?")
_DASH_BEFORE_NUMBER = re.compile(r"(?<!\w)[\u2010-\u2014]\d")  # a minus sign, or punctuation
_ANY_NUMBER = re.compile(r"((?<!\w)[+-])?\d+([.,]\d+)?")
_JSON_OR_ERROR = re.compile(r"\[?\{|#.*!|(err|fehler):\d", re.IGNORECASE)  # "#DIV/0!" is not 0
_FRACTION = re.compile(r"\d ?[\xbc-\xbe\u2150-\u215e]")  # "2½" is not 2
_MONTH = (
    "(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|ene|abr|ago|dic|févr|avr"
    r"|juin|juil|août|déc|gen|mag|giu|lug|set|ott|mrt|mei)[svt]?\.?"
)
# German Excel converts 1.5 to "01. Mai", and 3.25 to "Mrz 25".
SHORT_DATE = re.compile(rf"\d\d?(\. ?|[- ]){_MONTH}|{_MONTH}[- ]\d\d", re.IGNORECASE)
_FULL_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})( 00:00(:00)?)?")
_MULTIPLE_POINTS = re.compile(r"-?\d{1,3}(\.\d{3}){2,}")


@lru_cache(maxsize=10_000)
def extract_numeral(text: str, *, is_rating: bool = False) -> str:
    """Return the number in `text`, or an empty string.

    If `text` is known to be a rating, a single number anywhere in it counts. Otherwise it must be
    set apart as in a scale's label, since "p7" is an id.
    """
    text = normalize_punctuation(text)
    if SHORT_DATE.fullmatch(text) or _JSON_OR_ERROR.match(text) or _FRACTION.search(text):
        return ""
    if match := _LEADING_NUMBER.fullmatch(text):
        return match[1]
    if _DASH_BEFORE_NUMBER.search(text) or not (is_rating or _TRAILING_NUMBER.fullmatch(text)):
        return ""
    matches = list(_ANY_NUMBER.finditer(text))
    return matches[0][0] if len(matches) == 1 else ""


@lru_cache(maxsize=10_000)
def parse_answer(text: str) -> float:
    """Return the number that `extract_numeral` finds, clipped to keep sums finite, or NaN."""
    if not (numeral := extract_numeral(text)):
        return math.nan
    return max(-_MAX_ABS_ANSWER, min(float(to_float_literal(numeral)), _MAX_ABS_ANSWER))


def normalize_code(text: str) -> str | float:
    """Map -99, -99.0 and "-99 (skipped)" to one key, and other text to its normalized form."""
    return parse_answer(text) if extract_numeral(text) else normalize_name(text)


def is_missing(text: str) -> bool:
    """Return whether `text` is empty, or a usual marker of a missing value."""
    return text.lower() in MISSING_VALUES or text == DECLARED_MISSING


def describe_corruption(text: str) -> str:
    """Describe how a spreadsheet corrupted the number in `text`, or return an empty string."""
    if SHORT_DATE.fullmatch(text) or _FULL_DATE.fullmatch(text):
        return "is a date; a spreadsheet can convert a number such as 1.5 to one"
    if _MULTIPLE_POINTS.fullmatch(text):
        return "has several points, as when a spreadsheet reads a decimal point as thousands"
    return ""
