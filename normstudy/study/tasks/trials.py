"""The units of a task: features, trials, and the prompts that each ask for one response."""

from enum import Enum, auto
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from normstudy.study.items import Item
from normstudy.study.responses import AnyScale, Response


class TaskFeature(BaseModel):
    """A feature, with every setting that affects the meaning of its ratings."""

    model_config = ConfigDict(frozen=True)

    name: str
    low: tuple[str, ...]
    high: tuple[str, ...]
    scale: AnyScale
    controls: dict[str, float]


class Role(Enum):
    """What a trial's responses are used for."""

    PRACTICE = auto()
    RATING = auto()
    RETEST = auto()  # an item's second showing
    CHECK = auto()


class Trial(NamedTuple):
    """One item, one tuple of items, or an attention check, which has no items."""

    id: str
    role: Role
    items: tuple[Item, ...] = ()
    tuple_number: int | None = None  # from 1 within the task
    expected: Response = None  # the response that an attention check asks for


class Prompt(NamedTuple):
    """One trial on one feature. Its response is stored under `key`."""

    key: str
    trial: Trial
    feature: TaskFeature
