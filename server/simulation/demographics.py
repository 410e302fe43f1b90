"""Simulate replies to a study's questions."""

import math
from collections.abc import Mapping

from numpy.random import Generator

from normstudy.study.questions import Question
from normstudy.study.selection import Range

# Most numeric questions ask for an age, so this replaces the open ends of a range.
DEFAULT_MINIMUM, DEFAULT_SPAN = 18, 47
PLACEHOLDER_TEXT = "simulated"  # stored as free text, so never exported


def simulate_replies(questions: Mapping[str, Question], rng: Generator) -> dict[str, str]:
    """Draw a valid and eligible reply to each question, uniformly and independently.

    Parameters
    ----------
    questions
        By name.
    rng
        The source of the replies.

    Returns
    -------
    dict
        The replies by name. An optional question that takes free text has none.
    """
    replies = {}
    for name, question in questions.items():
        choices = question.eligible if isinstance(question.eligible, tuple) else question.options
        if choices:
            replies[name] = choices[rng.integers(len(choices))]
        elif question.kind == "number":
            replies[name] = _draw_number(question, rng)
        elif question.required:
            replies[name] = PLACEHOLDER_TEXT
    return replies


def _draw_number(question: Question, rng: Generator) -> str:
    ranges: list[Question | Range] = [question]
    if isinstance(question.eligible, Range):
        ranges.append(question.eligible)
    minima = [each.minimum for each in ranges if isinstance(each.minimum, int | float)]
    maxima = [each.maximum for each in ranges if isinstance(each.maximum, int | float)]
    low = max(minima, default=min([DEFAULT_MINIMUM, *maxima]))
    high = min(maxima, default=low + DEFAULT_SPAN)
    if math.ceil(low) > math.floor(high):
        return f"{(low + high) / 2:.9f}"
    return str(rng.integers(math.ceil(low), math.floor(high), endpoint=True))
