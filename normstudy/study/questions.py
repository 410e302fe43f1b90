"""The study file's [questions] section, and the rules for a reply to each question."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from enum import StrEnum
from operator import not_
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from normstudy.errors import suggest_choice
from normstudy.names import normalize_name
from normstudy.study.fields import Name, Section, Unique, raise_key_errors
from normstudy.study.items.media import AudioFile
from normstudy.study.selection import Bound, Range, Selection
from normstudy.study.wording import Wording, fill_placeholders

# With a decimal point or comma. "1,500" is ambiguous, so it is not read as a number.
_NUMBER_PATTERN = re.compile(r"-?\d{1,9}(\.\d{1,9}|,\d{1,2})?")
_OUTER_PUNCTUATION = " .,!?\"'\u00a1\u00bf"


class ReplyError(StrEnum):
    """Why a reply is invalid. Each value is the key of [wording] that says so."""

    MISSING = "reply_missing"
    NOT_NUMBER = "reply_not_number"
    TOO_SMALL = "reply_too_small"
    TOO_LARGE = "reply_too_large"


class ParsedReply(NamedTuple):
    """A reply in its stored form."""

    text: str
    is_free_text: bool  # could identify the participant, so never exported
    error: ReplyError | None = None


def _is_none(value: object) -> bool:
    return value is None


def _get_default_kind(keys: dict[str, Any]) -> Literal["text", "number"]:
    has_range = (keys.get("minimum"), keys.get("maximum")) != (None, None)
    return "number" if has_range or isinstance(keys.get("eligible"), Range) else "text"


def _get_default_required(keys: dict[str, Any]) -> bool:
    return bool(keys.get("eligible") or keys.get("audio"))


class Question(Section):
    """A question about the participant: before the task if it is required, otherwise after it."""

    # Unset keys are not serialized, so that they do not change the id of a stored wording.
    text: Name
    minimum: Bound | None = Field(default=None, exclude_if=_is_none)
    maximum: Bound | None = Field(default=None, exclude_if=_is_none)
    eligible: Selection | None = Field(default=None, exclude_if=_is_none)
    audio: AudioFile | None = Field(default=None, exclude_if=_is_none)
    kind: Literal["text", "number"] = Field(default_factory=_get_default_kind)
    options: Annotated[tuple[Name, ...], Unique] = ()
    required: bool = Field(default_factory=_get_default_required, exclude_if=not_)

    @property
    def has_range(self) -> bool:
        return self.minimum is not None or self.maximum is not None

    def parse_reply(self, text: str) -> ParsedReply:
        """Convert what a participant typed or chose. An invalid reply stays free text."""
        if (text := text.strip()) in self.options:
            return ParsedReply(text, False)
        if not text or (self.options and self.required):
            return ParsedReply(text, True, ReplyError.MISSING)
        if self.kind == "text":
            accepted = self.eligible if isinstance(self.eligible, tuple) else ()
            matches = [each for each in accepted if _normalize_text(each) == _normalize_text(text)]
            return ParsedReply(matches[0], False) if matches else ParsedReply(text, True)
        if (number := _parse_number(text)) is None:
            return ParsedReply(text, True, ReplyError.NOT_NUMBER)
        if _is_less(number, self.minimum):
            return ParsedReply(text, True, ReplyError.TOO_SMALL)
        if _is_less(self.maximum, number):
            return ParsedReply(text, True, ReplyError.TOO_LARGE)
        return ParsedReply(f"{number:f}", False)

    def is_eligible(self, reply: ParsedReply) -> bool:
        """Check whether a valid `reply` admits the participant."""
        if isinstance(bounds := self.eligible, Range):
            return not (
                _is_less(reply.text, bounds.minimum) or _is_less(bounds.maximum, reply.text)
            )
        if isinstance(self.eligible, tuple) and self.kind == "number" and not self.options:
            return Decimal(reply.text) in map(_parse_number, self.eligible)
        return self.eligible is None or reply.text in self.eligible

    def format_error(self, error: ReplyError, wording: Wording) -> str:
        """Return the participant's message for `error`."""
        text = getattr(wording, error)
        return fill_placeholders(text, minimum=self.minimum, maximum=self.maximum)

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        raise_key_errors(self._iter_key_errors())
        return self

    def _iter_key_errors(self) -> Iterator[tuple[str, str]]:
        if not self.required and (self.eligible or self.audio):
            yield "required", "should be true with eligible or audio, got false. Remove it."
        bounds = self.eligible if isinstance(self.eligible, Range) else None
        limits = [self.minimum, self.maximum, *([bounds.minimum, bounds.maximum] if bounds else [])]
        key = "eligible" if bounds else "maximum" if self.minimum is None else "minimum"
        if any(isinstance(limit, date) for limit in limits):
            yield key, "minimum and maximum should be numbers, got a date."
        elif (self.has_range or bounds) and (self.options or self.kind != "number"):
            yield key, 'a range is for a typed number. Remove it, or options and kind = "text".'
        elif _is_less(self.maximum, self.minimum):
            yield "minimum", f"should be at most maximum, {self.maximum}, got {self.minimum}."
        elif bounds:
            if _is_less(bounds.maximum, self.minimum) or _is_less(self.maximum, bounds.minimum):
                yield "eligible", f"{bounds} is outside minimum and maximum, so it admits nobody."
        elif isinstance(self.eligible, tuple):
            for value in self.eligible:
                if self.options and value not in self.options:
                    hint = suggest_choice(value, self.options)
                    yield "eligible", f'"{value}" is not among the options. {hint}'
                elif self.parse_reply(value).error:
                    yield "eligible", f'"{value}" should be a number within minimum and maximum.'


def _parse_number(text: str) -> Decimal | None:
    # Decimal reads the digits of any script.
    return Decimal(text.replace(",", ".")) if _NUMBER_PATTERN.fullmatch(text) else None


def _is_less(first: object, second: object) -> bool:
    """Compare two numbers as written, where None is an open end."""
    return None not in (first, second) and Decimal(str(first)) < Decimal(str(second))


def _normalize_text(text: str) -> str:
    return normalize_name(text).strip(_OUTER_PUNCTUATION) or text
