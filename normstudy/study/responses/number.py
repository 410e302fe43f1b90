"""A typed number within a range."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from normstudy.study.responses.base import Response, Scale

MAX_ABS_NUMBER = 10**9


class Number(Scale):
    """The response is a number from `minimum` to `maximum`, with up to `decimals` decimals."""

    default_wording: ClassVar[dict[str, str]] = {
        "number_instructions": (
            "Give each one a number from {minimum} (\u201c{low}\u201d) to {maximum} "
            "(\u201c{high}\u201d)."
        ),
        "number_hint": "Type a number, then press Enter.",
        "number_range": "From {minimum} ({low}) to {maximum} ({high})",
        "number_invalid": "Type a number from {minimum} to {maximum}.",
        "number_not_whole": "Type a whole number from {minimum} to {maximum}.",
        "number_too_precise": "Too many decimals: the limit is {decimals}.",
        "number_ambiguous": "Do you mean {whole} or {decimal}? Type it that way.",
    }

    kind: str = "number"
    minimum: float = Field(ge=-MAX_ABS_NUMBER)
    maximum: float = Field(le=MAX_ABS_NUMBER)
    swap_ends: Literal[False] = False
    decimals: int = Field(default=2, ge=0, le=6)

    def validate_response(self, response: Response) -> None:
        if isinstance(response, bool) or not isinstance(response, int | float):
            raise ValueError("not a number")
        if not self.minimum <= response <= self.maximum:
            raise ValueError(f"outside {self}")
        if round(response, self.decimals) != response:
            raise ValueError(f"with more than {self.decimals} decimals")

    def simulate_response(self, proportions: Sequence[float]) -> float:
        proportion = min(1, max(0, proportions[0]))
        number = round(self.minimum + proportion * (self.maximum - self.minimum), self.decimals)
        return int(number) if number.is_integer() else number  # as JavaScript serializes it

    def describe(self) -> str:
        return f"a typed {'number' if self.decimals else 'whole number'} from {self}"

    @model_validator(mode="after")
    def _validate_decimals(self) -> Self:
        if any(round(end, self.decimals) != end for end in (self.minimum, self.maximum)):
            raise ValueError(f"the range {self} cannot be typed with decimals = {self.decimals}.")
        return self
