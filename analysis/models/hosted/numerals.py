"""Read a rating from the start of an answer, which may be cut off after any token."""

import re

from normstudy.analysis.models.hosted.prompts import get_decimals
from normstudy.study.responses import Scale

type Interval = tuple[float, float]

_MARKUP = r"""[\s*_`"'\[(\u201c\u00ab]*"""
_NUMERAL = re.compile(
    rf"{_MARKUP}(?:[^\W\d]+[*]*:{_MARKUP})?"  # a label, as in "**Rating:** 5"
    r"(?P<sign>[-+\u2212\u2013]?)(?P<whole>\d*)(?:[.,\u066b](?P<fraction>\d*))?"
)
_THOUSANDS_COMMA = re.compile(r"(?<=[0-9]),(?=\d{3}(?!\d))")
_MAX_TOKEN_DIGITS = 3


def parse_rating(text: str, scale: Scale) -> float | None:
    """Return the number that starts the finished answer `text`, or None unless it is on `scale`."""
    intervals = list_completions(f"{text}.\n", scale)
    return intervals[0][0] if intervals else None


def list_completions(text: str, scale: Scale, *, merges_digits: bool = False) -> list[Interval]:
    """Return the ratings on `scale` that an answer which starts with `text` can still give.

    Parameters
    ----------
    text
        The first tokens of the answer.
    scale
        The response scale.
    merges_digits
        Whether the tokenizer has tokens of several digits, so that "7" does not start "75".

    Returns
    -------
    list
        Closed intervals. On a scale from 0 to 100, "1" gives 1, 10 to 19, and 100.
    """
    if max(scale.maximum, -scale.minimum) >= 1000:
        text = _THOUSANDS_COMMA.sub("", text)
    match = _NUMERAL.match(text)
    assert match  # every part is optional
    sign, whole, fraction = match["sign"], match["whole"], match["fraction"]
    step, is_finished = 10.0 ** -get_decimals(scale), match.end() < len(text)
    magnitude = float(f"0{whole}.{fraction or ''}")
    if is_finished:
        intervals = [(magnitude, magnitude)] if whole or fraction else []
    elif fraction is not None:
        width = max(10.0 ** -len(fraction) - step, 0)
        intervals = [(magnitude, magnitude + width)] if whole or fraction or width else []
    elif not whole:
        intervals = [(step, float("inf"))] if sign else [(scale.minimum, scale.maximum)]
    else:
        is_whole = not magnitude or (merges_digits and len(whole) < _MAX_TOKEN_DIGITS)
        factors = [1] if is_whole else [10**power for power in range(10)]
        intervals = [(magnitude * factor, (magnitude + 1) * factor - step) for factor in factors]
    if sign not in "+":
        intervals = [(-high, -low) for low, high in intervals]
    clipped = ((max(low, scale.minimum), min(high, scale.maximum)) for low, high in intervals)
    return [(low, high) for low, high in clipped if low <= high]
