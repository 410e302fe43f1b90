"""The base of the response types that choose one integer of a range."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from normstudy.errors import format_list
from normstudy.study.fields import Name
from normstudy.study.responses.base import Response, Scale

MAX_ABS_POINT = 10_000
MAX_LABEL_LINES = 3
MAX_LABEL_WIDTH = 0.4  # as a proportion of the control's width


class PositionedLabel(NamedTuple):
    """A label, and the part of the control's width that it may fill, as proportions."""

    point: int
    text: str
    start: float
    width: float
    alignment: str


class PointScale(Scale):
    """Integer points, any of which may have a label."""

    minimum: int = Field(default=0, ge=-MAX_ABS_POINT)
    maximum: int = Field(default=100, le=MAX_ABS_POINT)
    labels: dict[int, Name] = Field(default={})

    def validate_response(self, response: Response) -> None:
        if type(response) is not int:
            raise ValueError("not a whole number")
        if not self.minimum <= response <= self.maximum:
            raise ValueError(f"outside {self}")

    def simulate_response(self, proportions: Sequence[float]) -> int:
        proportion = min(1, max(0, proportions[0]))
        return round(self.minimum + proportion * (self.maximum - self.minimum))

    def get_labels(self, *, swapped: bool) -> dict[int, str]:
        """Return the labels by displayed point, in ascending order. They move with the ends."""
        total = self.minimum + self.maximum
        labels = {total - point if swapped else point: text for point, text in self.labels.items()}
        return dict(sorted(labels.items()))

    def locate_point(self, point: int) -> float:
        """Return the position of `point`, as a proportion of the control's width."""
        return (point - self.minimum + 0.5) / (self.maximum - self.minimum + 1)

    def position_labels(self, *, swapped: bool) -> list[PositionedLabel]:
        """Give each label the space up to halfway to its neighbours, centred on its point."""
        labels = self.get_labels(swapped=swapped)
        centers = [self.locate_point(point) for point in labels]
        bounds = pairwise([0, *((left + right) / 2 for left, right in pairwise(centers)), 1])
        positioned = []
        for (point, text), center, (start, end) in zip(
            labels.items(), centers, bounds, strict=False
        ):
            width, alignment = min(2 * (center - start), 2 * (end - center)), "center"
            # An end with free space beside it extends into that space.
            if point in (self.minimum, self.maximum) and end - start > 1.2 * width:
                width, alignment = end - start, "start" if point == self.minimum else "end"
            width = min(width, MAX_LABEL_WIDTH)
            start = {"start": 0, "center": center - width / 2, "end": 1 - width}[alignment]
            positioned.append(PositionedLabel(point, text, start, width, alignment))
        return positioned

    def measure_labels(self) -> float:
        """Return the control's width, in characters, at which every label fits at its point."""
        widths = (
            (1 + max(len(label.text) / MAX_LABEL_LINES, *map(len, label.text.split())))
            / label.width
            for label in self.position_labels(swapped=False)
        )
        return max(widths, default=0)

    def _describe_points(self) -> str:
        labels = [f'{point} "{text}"' for point, text in self.get_labels(swapped=False).items()]
        suffix = f" and the labels {', '.join(labels)}" if labels else ""
        return f"from {self} with the anchor words at the ends{suffix}"

    @model_validator(mode="after")
    def _validate_labels(self) -> Self:
        if points := [point for point in self.labels if not self.minimum <= point <= self.maximum]:
            raise ValueError(f"labels has the point {format_list(points)}, outside {self}.")
        return self
