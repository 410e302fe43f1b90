"""Turn a model's answers to one prompt into a rating."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from math import nan
from statistics import fmean
from typing import NamedTuple

from normstudy.analysis.models.hosted.numerals import Interval, list_completions, parse_rating
from normstudy.analysis.models.hosted.prompts import SAMPLE_COUNT, get_decimals
from normstudy.study.responses import Scale

_MIN_VALID_PROBABILITY = 0.05  # below it, the model has declined to give a rating
# These three are proportions of the probability that may belong to valid answers.
_MAX_UNFINISHED_PROPORTION = 0.05
_MAX_MARKUP_PROPORTION = 0.5
_MAX_UNLISTED_PROPORTION = 0.2  # its bias is then about the standard error of sampling
_MULTIDIGIT_TOKEN = re.compile(r"\s*\d\d+")


class Token(NamedTuple):
    """A sampled token, and the probabilities of the likeliest tokens at its position."""

    text: str
    alternatives: dict[str, float]


class Answer(NamedTuple):
    """One sampled answer. `tokens` is empty without log probabilities."""

    text: str
    tokens: list[Token]
    is_refusal: bool
    model_version: str  # as the server names it
    date: date


class Outcome(StrEnum):
    """How an item got its rating, or why it has none. The values appear in outputs."""

    EXPECTED = "expected rating"
    SAMPLED = "mean of sampled answers"
    REFUSAL = "refusal"
    UNREADABLE = "unreadable answer"
    NO_TEXT = "no text to send"


class Rating(NamedTuple):
    """An item's predicted rating, which is NaN unless `outcome` is a method."""

    outcome: Outcome
    value: float = nan


def estimate_rating(answers: Sequence[Answer], scale: Scale) -> Rating | None:
    """Estimate the mean of the model's valid answers to one prompt.

    Parameters
    ----------
    answers
        The answers so far, sampled at temperature 1.
    scale
        The response scale.

    Returns
    -------
    Rating or None
        None if it needs more answers, which is never so with `SAMPLE_COUNT` of them.
    """
    if not answers:
        return None
    if 2 * sum(answer.is_refusal for answer in answers) > len(answers):
        return Rating(Outcome.REFUSAL)
    distribution = _Distribution(answers, scale)
    if distribution.is_truncated or distribution.is_unfinished:
        if len(answers) < SAMPLE_COUNT:
            return None
        values = [v for answer in answers if (v := parse_rating(answer.text, scale)) is not None]
        if distribution.is_truncated and 2 * len(values) >= len(answers):
            return Rating(Outcome.SAMPLED, fmean(values))
    if not distribution.finished or distribution.valid_probability < _MIN_VALID_PROBABILITY:
        return Rating(Outcome.UNREADABLE)
    return Rating(Outcome.EXPECTED, distribution.compute_mean())


@dataclass
class _Distribution:
    """The probabilities of ratings, from the tree of tokens that `answers` sampled and listed.

    A server lists alternatives only along a sampled answer. So a rating of several tokens, such
    as -2, stays `unfinished` until an answer starts with "-".
    """

    answers: Sequence[Answer]
    scale: Scale
    finished: list[tuple[float, float]] = field(default_factory=list)  # probability, rating
    unfinished: list[tuple[float, list[Interval]]] = field(default_factory=list)
    unlisted_probability: float = 0  # an upper bound, for ratings outside `top_logprobs`

    def __post_init__(self) -> None:
        if answers := [answer for answer in self.answers if answer.tokens]:
            self._add_subtree([answer.tokens for answer in answers], "", 1)
        else:
            self.unlisted_probability = 1

    @property
    def valid_probability(self) -> float:
        return sum(p for p, _ in self.finished) + sum(p for p, _ in self.unfinished)

    @property
    def is_truncated(self) -> bool:
        total = self.valid_probability + self.unlisted_probability
        return self._is_excessive(self.unlisted_probability, _MAX_UNLISTED_PROPORTION, total)

    @property
    def is_unfinished(self) -> bool:
        # Markup such as "**" says nothing about the rating, so omitting it hardly biases the mean.
        whole_scale, total = [(self.scale.minimum, self.scale.maximum)], self.valid_probability
        markup = sum(p for p, intervals in self.unfinished if intervals == whole_scale)
        numerals = sum(p for p, _ in self.unfinished) - markup
        limits = (markup, _MAX_MARKUP_PROPORTION), (numerals, _MAX_UNFINISHED_PROPORTION)
        return any(self._is_excessive(probability, limit, total) for probability, limit in limits)

    def compute_mean(self) -> float:
        """Renormalize, giving each unfinished rating its completion nearest to the others' mean."""
        weights, values = map(list, zip(*self.finished, strict=True))
        mean = fmean(values, weights)
        for probability, intervals in self.unfinished:
            candidates = [min(max(mean, low), high) for low, high in intervals]
            weights.append(probability)
            values.append(min(candidates, key=lambda value: abs(value - mean)))
        return fmean(values, weights)

    @staticmethod
    def _is_excessive(probability: float, proportion: float, total: float) -> bool:
        return total >= _MIN_VALID_PROBABILITY and probability > proportion * total

    def _add_subtree(self, paths: list[list[Token]], prefix: str, probability: float) -> None:
        """Add the answers that start with `prefix`. `paths` are their sampled continuations."""
        alternatives = paths[0][0].alternatives
        merges_digits = any(map(_MULTIDIGIT_TOKEN.match, alternatives))
        for token, token_probability in alternatives.items():
            text, joint = prefix + token, probability * token_probability
            sampled = [path[1:] for path in paths if path[0].text == token]
            if continuations := list(filter(None, sampled)):
                self._add_subtree(continuations, text, joint)
            else:
                has_ended = bool(sampled) or not token  # llama.cpp's end token is empty
                self._add_leaf(text + ".\n" * has_ended, joint, merges_digits)
        remainder = max(1 - sum(alternatives.values()), 0)
        if any(map(str.isdecimal, prefix)):
            self._add_leaf(prefix, probability * remainder)
        elif list_completions(prefix, self.scale):
            scale = self.scale
            point_count = (scale.maximum - scale.minimum) * 10 ** get_decimals(scale) + 1
            listed = {parse_rating(prefix + token, scale) for token in alternatives} - {None}
            bound = max(point_count - len(listed), 0) * min(alternatives.values())
            self.unlisted_probability += probability * min(remainder, bound)

    def _add_leaf(self, text: str, probability: float, merges_digits: bool = False) -> None:
        intervals = list_completions(text, self.scale, merges_digits=merges_digits)
        if intervals and probability:
            if len(intervals) == 1 and intervals[0][0] == intervals[0][1]:
                self.finished.append((probability, intervals[0][0]))
            else:
                self.unfinished.append((probability, intervals))
