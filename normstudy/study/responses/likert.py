"""A Likert scale: one button for each point."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from normstudy.study.responses.points import MAX_ABS_POINT, PointScale

MAX_LIKERT_POINTS = 11


class Likert(PointScale):
    """The response is an integer from `minimum` to `maximum`."""

    default_wording: ClassVar[dict[str, str]] = {
        "likert_hint": "Choose one number in each row.",
        "likert_keys_hint": "Click or tap a number, or press its key.",
    }

    kind: str = "likert"
    minimum: int = Field(default=1, ge=-MAX_ABS_POINT)
    maximum: int = Field(default=7, le=MAX_ABS_POINT)

    @property
    def has_number_keys(self) -> bool:
        """Whether one key names every point. Typing 10 would answer two trials."""
        return self.minimum >= 0 and self.maximum <= 9

    @property
    def is_mostly_labelled(self) -> bool:
        return 2 * len(self.labels) > self.maximum - self.minimum

    def get_hint_key(self, layout: str) -> str:
        return "likert_keys_hint" if layout == "single" and self.has_number_keys else "likert_hint"

    def describe(self) -> str:
        return f"a Likert scale {self._describe_points()}"

    @model_validator(mode="after")
    def _validate_point_count(self) -> Self:
        if self.maximum - self.minimum >= MAX_LIKERT_POINTS:
            raise ValueError(
                f"a Likert scale has up to {MAX_LIKERT_POINTS} points, got {self}. Use a slider."
            )
        return self
