"""A slider, which has no value until it is answered."""

from typing import ClassVar

from normstudy.study.responses.points import PointScale

_TRACK_INSET = 0.03  # approximately, as a proportion of the control's width


class Slider(PointScale):
    """The response is an integer from `minimum` to `maximum`."""

    default_wording: ClassVar[dict[str, str]] = {
        "slider_hint": "Click, tap or drag on a line, or use Tab and the arrow keys."
    }

    kind: str = "slider"

    def locate_point(self, point: int) -> float:
        proportion = (point - self.minimum) / (self.maximum - self.minimum)
        return _TRACK_INSET + proportion * (1 - 2 * _TRACK_INSET)

    def describe(self) -> str:
        return f"sliders {self._describe_points()}"
