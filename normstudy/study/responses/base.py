"""The interface of a response type, and the choice of one by the key `kind`."""

import inspect
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, JsonValue, SerializeAsAny, model_validator

from normstudy.errors import suggest_choice
from normstudy.study.fields import Section, raise_key_errors

# One answer, as JSON. It is stored as the page sends it, apart from `reverse_response`.
type Response = JsonValue

DEFAULT_KIND = "slider"
SCALE_TYPES: dict[str, type[Scale]] = {}  # by kind
_SHARED_KEYS = ("swap_ends", "allow_unknown")


class Scale(Section):
    """A response type with its settings. Scores run from `minimum` to `maximum`.

    A subclass is registered under the default of its `kind`. Its template, script and style are
    the files beside its module with the same stem; docs/survey.md describes them.
    """

    # Grand et al. (2022) report about five minutes for a list of 50 items.
    seconds_per_response: ClassVar[float] = 4.8
    # The keys that this type adds to [wording], with their English texts. `<kind>_hint` follows the
    # instructions. `<kind>_question` and `<kind>_instructions` replace the general defaults.
    default_wording: ClassVar[dict[str, str]] = {}

    kind: str
    minimum: float
    maximum: float
    swap_ends: bool = False
    allow_unknown: bool = False

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            SCALE_TYPES[kind] = cls

    @classmethod
    def find_files(cls, suffix: str) -> list[Path]:
        """Return the files with `suffix` beside the modules of this class and then of its bases."""
        bases = (base for base in cls.__mro__ if issubclass(base, Scale))
        paths = (Path(inspect.getfile(base)).with_suffix(suffix) for base in bases)
        return [path for path in dict.fromkeys(paths) if path.is_file()]

    def __str__(self) -> str:
        return f"{self.minimum:.12g} to {self.maximum:.12g}"

    @property
    def items_per_trial(self) -> int:
        """The number of items that one response scores. Above 1, they are dealt into tuples."""
        return 1

    @property
    def trials_per_item(self) -> int:
        """The number of tuples that each item is dealt into."""
        return 1

    @abstractmethod
    def validate_response(self, response: Response) -> None:
        """Raise ValueError unless the control can produce `response`, which is never None."""

    @abstractmethod
    def simulate_response(self, proportions: Sequence[float]) -> Response:
        """Answer for items perceived at `proportions`, from 0 at the low end to 1 at the high."""

    @abstractmethod
    def describe(self) -> str:
        """Return the phrase that follows "using" in a methods paragraph."""

    def get_hint_key(self, layout: str) -> str:
        """Return the key of `default_wording` that says how to use the control in `layout`."""
        return f"{self.kind}_hint"

    def score_response(self, response: Any) -> Sequence[float]:
        """Return the rating of each item of the trial. An integer must be its own score."""
        return (response,)

    def reverse_response(self, response: Any) -> Response:
        """Convert `response` between the study's direction and a page with swapped ends."""
        reversed_response: Response = self.minimum + self.maximum - response
        return reversed_response

    def orient_response(self, response: Response, *, swapped: bool) -> Response:
        """Reverse `response` if this scale has `swap_ends` and the assignment is `swapped`."""
        is_reversed = swapped and self.swap_ends and response is not None
        return self.reverse_response(response) if is_reversed else response

    def get_check_response(self, index: int) -> Response:
        """Return the response that the attention check with `index` asks for."""
        return self.simulate_response([(1.0, 0.0)[index % 2]])

    def format_check_values(self, response: Any, start: str, end: str) -> Sequence[str]:
        """Say, for each item of an attention check, what to choose to give `response`.

        Parameters
        ----------
        response
            In the page's direction.
        start, end
            The anchor words, in the page's order.

        Returns
        -------
        sequence of str
            Empty for an item that needs no input.
        """
        return (f"{response:.12g}",)

    @model_validator(mode="after")
    def _validate_range(self) -> Self:
        if self.minimum >= self.maximum:
            raise ValueError(f"minimum should be less than maximum, got {self}.")
        return self


def parse_scale(keys: Any) -> Any:
    """Validate the section `keys` as the response type that its `kind` names."""
    if not isinstance(keys, dict):
        return keys
    kind = str(keys.get("kind", DEFAULT_KIND))
    if kind not in SCALE_TYPES:
        raise_key_errors({"kind": f'"{kind}" is not allowed. {suggest_choice(kind, SCALE_TYPES)}'})
    fields = SCALE_TYPES[kind].model_fields
    raise_key_errors(
        (key, f"unknown key for a {kind} scale. {suggest_choice(key, fields)}")
        for key in keys
        if key not in fields
    )
    return SCALE_TYPES[kind].model_validate(keys)


def inherit_scale_keys(keys: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Complete a feature's scale `keys` from the study's. Another kind shares only two keys."""
    default_kind = defaults.get("kind", DEFAULT_KIND)
    kind = keys.get("kind", default_kind)
    if kind == default_kind:
        return {**defaults, **keys}
    fields = SCALE_TYPES.get(str(kind), Scale).model_fields
    shared_keys = [key for key in _SHARED_KEYS if fields[key].annotation is bool]
    return {key: defaults[key] for key in shared_keys if key in defaults} | dict(keys)


AnyScale = Annotated[SerializeAsAny[Scale], BeforeValidator(parse_scale)]
