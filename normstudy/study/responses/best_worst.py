"""Best-worst scaling: from a tuple of items, choose the one nearest to each end."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from normstudy.study.responses.base import Response, Scale


class BestWorst(Scale):
    """The response is the indices of two items: the one at the low end, and the one at the high."""

    seconds_per_response: ClassVar[float] = 8
    default_wording: ClassVar[dict[str, str]] = {
        "best_worst_question": "Which {noun} is nearest to each end?",
        "best_worst_instructions": (
            "In each group, choose the one that is nearest to \u201c{start}\u201d, and the one "
            "that is nearest to \u201c{end}\u201d."
        ),
        "best_worst_hint": "Choose one in each column. The two must differ.",
        "best_worst_same_item": "Choose two different ones.",
    }

    kind: str = "best_worst"
    minimum: Literal[-1] = -1
    maximum: Literal[1] = 1
    allow_unknown: Literal[False] = False  # it would not say which item is unknown
    tuple_size: int = Field(default=4, ge=3, le=8)
    rounds: int = Field(default=8, ge=1, le=200)  # Mohammad (2018) put each item in eight tuples

    @property
    def items_per_trial(self) -> int:
        return self.tuple_size

    @property
    def trials_per_item(self) -> int:
        return self.rounds

    def validate_response(self, response: Response) -> None:
        match response:
            case [int(worst), int(best)] if worst != best and all(
                type(index) is int and 0 <= index < self.tuple_size for index in (worst, best)
            ):
                return
        raise ValueError(f"not two different indices below {self.tuple_size}")

    def simulate_response(self, proportions: Sequence[float]) -> Response:
        order = sorted(range(self.tuple_size), key=proportions.__getitem__)
        return [order[0], order[-1]]

    def describe(self) -> str:
        return (
            f"best-worst scaling: from {self.tuple_size} items, they chose the one nearest to each "
            f"anchor, and every item was in {self.rounds} tuples"
        )

    def score_response(self, response: Sequence[int]) -> Sequence[float]:
        return score_choice(self.tuple_size, worst=response[0], best=response[1])

    def reverse_response(self, response: Sequence[int]) -> Response:
        return [response[1], response[0]]

    def get_check_response(self, index: int) -> Response:
        return [(index + 2) % self.tuple_size, (index + 1) % self.tuple_size]

    def format_check_values(self, response: Sequence[int], start: str, end: str) -> Sequence[str]:
        anchors = dict(zip(response, (f"\u201c{start}\u201d", f"\u201c{end}\u201d"), strict=True))
        return [anchors.get(index, "") for index in range(self.tuple_size)]


def score_choice(item_count: int, *, worst: int, best: int) -> list[int]:
    """Score one trial: 1 at index `best`, -1 at index `worst`, and 0 for the other items."""
    return [(index == best) - (index == worst) for index in range(item_count)]
