"""A list of choices or a range, with which a filter or a question selects participants."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, TypeAdapter, model_validator

from normstudy.study.fields import STRICT_CONFIG, Names, Section

_NAMES_SCHEMA = TypeAdapter[tuple[str, ...]](Names, config=STRICT_CONFIG)


def _parse_bound(value: object) -> object:
    if isinstance(value, Decimal | float) and Decimal(value).is_finite():
        return int(value) if value == int(value) else float(value)
    if type(value) not in (int, date):
        raise ValueError(f"should be a number or a date, without quotes, got {value}.")
    return value


Bound = Annotated[int | float | date, BeforeValidator(_parse_bound)]


class Range(Section):
    """An inclusive range of numbers or dates, which may be open at one end."""

    minimum: Bound | None = None
    maximum: Bound | None = None

    def __str__(self) -> str:
        if self.minimum is None:
            return f"up to {self.maximum}"
        end = "or more" if self.maximum is None else f"to {self.maximum}"
        return f"{self.minimum} {end}"

    @model_validator(mode="before")
    @classmethod
    def _validate_table(cls, keys: object) -> object:
        if not (isinstance(keys, dict) and keys):
            raise ValueError("should be a range, such as { minimum = 18, maximum = 35 }.")
        return keys

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        bounds = list(self.model_dump(exclude_none=True).values())
        if len({isinstance(bound, date) for bound in bounds}) > 1 or bounds != sorted(bounds):
            raise ValueError(f"minimum should be at most maximum, got {self}.")
        return self


def _parse_selection(value: object) -> object:
    """Select the union's member by type, so that an error is reported once."""
    if isinstance(value, dict | Range):
        return Range.model_validate(value)
    return _NAMES_SCHEMA.validate_python(value if isinstance(value, list | tuple) else [value])


Selection = Annotated[Range | Names, BeforeValidator(_parse_selection)]
