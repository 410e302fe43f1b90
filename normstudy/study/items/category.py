"""The study file's [categories] section."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from normstudy.errors import format_list, suggest_choice
from normstudy.names import normalize_name
from normstudy.study.fields import (
    FileName,
    Name,
    Names,
    Section,
    Unique,
    raise_key_errors,
    resolve_study_file,
)
from normstudy.study.items.item import AnyItem, Item
from normstudy.study.items.item_file import read_item_file
from normstudy.study.responses import Scale

MIN_ITEMS = 3  # a correlation between raters needs three points
MAX_ITEMS = 200_000
MIN_LIST_SIZE = 2 * MIN_ITEMS
MAX_LIST_SIZE = 1000
DEFAULT_LIST_RESPONSES = 500
MAX_LIST_RESPONSES = 6000  # all of them fit in one request, after a long loss of connection
MAX_SHOWINGS = 2_000_000  # of items in tuples


def _get_default_list_size(keys: dict[str, Any]) -> int:
    feature_count = len(keys.get("features", "_")) if keys.get("features_together") else 1
    return max(MIN_LIST_SIZE, DEFAULT_LIST_RESPONSES // feature_count)


class Category(Section):
    """A set of items, the features that they are rated on, and how they are split into lists."""

    noun: Name = "item"
    features: Names
    features_together: Literal[False, True, "in_turn"] = False
    entries: Annotated[
        tuple[AnyItem, ...],
        Field(alias="items", min_length=MIN_ITEMS, max_length=MAX_ITEMS),
        Unique,
    ]
    items_file: FileName | None = None
    list_size: int = Field(
        default_factory=_get_default_list_size, ge=MIN_LIST_SIZE, le=MAX_LIST_SIZE
    )
    calibrators: Annotated[tuple[Name, ...], Field(max_length=100), Unique] = ()
    controls: dict[Name, Annotated[dict[Name, float], Field(max_length=100)]] = Field(default={})
    practice: Annotated[tuple[AnyItem, ...], Field(max_length=100), Unique] = ()
    repeats: int = Field(default=0, ge=0, le=MAX_LIST_SIZE)

    @cached_property
    def items(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.entries)

    @cached_property
    def items_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.entries}

    def get_shared_ids(self, features: Iterable[str]) -> set[str]:
        """Return the calibrators and controls, which every list on `features` has."""
        return set(self.calibrators).union(*(self.controls.get(name, ()) for name in features))

    @property
    def feature_groups(self) -> list[tuple[str, ...]]:
        """The features that one task covers, for each task of a list."""
        return [self.features] if self.features_together else [(name,) for name in self.features]

    @cached_property
    def own_lists(self) -> dict[str, list[str]]:
        """The item ids of each list that the researcher named, in natural order of the names."""
        names: dict[str, str] = {}
        lists: dict[str, list[str]] = {}
        for item in self.entries:
            for name in item.list or ():
                lists.setdefault(names.setdefault(normalize_name(name), name), []).append(item.id)
        shared_ids = [item.id for item in self.entries if not item.list]
        return {name: lists[name] + shared_ids for name in sorted(lists, key=_get_sort_key)}

    def iter_scale_errors(self, scales: Mapping[str, Scale]) -> Iterator[tuple[str, str]]:
        """Yield each key that does not suit `scales`, which are by feature, with a message."""
        for feature, scale in scales.items():
            if scale.items_per_trial > 1:
                yield from self._iter_tuple_errors(feature, scale)
                continue
            for item, value in self.controls.get(feature, {}).items():
                if not scale.minimum <= value <= scale.maximum:
                    yield f"controls.{feature}.{item}", f"{value:g} is outside {scale}."
        dealings = {(scale.items_per_trial, scale.trials_per_item) for scale in scales.values()}
        if self.features_together and len(dealings) > 1:
            kinds = format_list(f"{feature} ({scale.kind})" for feature, scale in scales.items())
            yield "features_together", f"needs the same trials for all of {kinds}."
        response_count = max(map(self._count_list_trials, scales.values()))
        response_count *= len(self.feature_groups[0])
        if response_count > MAX_LIST_RESPONSES:
            message = f"a list needs {response_count:,} answers, over {MAX_LIST_RESPONSES:,}."
            yield "items", f"{message} Make the lists shorter."

    def _count_list_trials(self, scale: Scale) -> int:
        item_count = max(map(len, self.own_lists.values()), default=len(self.entries))
        trial_count = item_count * scale.trials_per_item // scale.items_per_trial
        return (trial_count if self.own_lists else min(trial_count, self.list_size)) + self.repeats

    def _iter_tuple_errors(self, feature: str, scale: Scale) -> Iterator[tuple[str, str]]:
        size, subject = scale.items_per_trial, f'the {scale.kind} scale of "{feature}"'
        unsupported = {
            "calibrators": self.calibrators,
            f"controls.{feature}": self.controls.get(feature),
            "repeats": self.repeats,
        }
        for key in filter(unsupported.get, unsupported):
            yield key, f"has no meaning with {subject}. Remove it."
        if (count := min(map(len, self.own_lists.values()), default=len(self.entries))) <= size:
            yield "items", f"{subject} needs more than {size} items in a list, got {count}."
        if len(self.practice) % size:
            yield "practice", f"{subject} needs a multiple of {size}, got {len(self.practice)}."
        if (count := len(self.entries) * scale.trials_per_item) > MAX_SHOWINGS:
            yield "items", f"{subject} deals {count:,} items, over the limit of {MAX_SHOWINGS:,}."

    @model_validator(mode="before")
    @classmethod
    def _read_items_file(cls, keys: Any, info: ValidationInfo) -> Any:
        if not (isinstance(keys, dict) and isinstance(keys.get("items_file"), str)):
            return keys
        if "items" in keys:
            raise ValueError("has both items and items_file. Keep one.")
        return {**keys, "items": read_item_file(resolve_study_file(keys["items_file"], info))}

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        raise_key_errors(self._iter_reference_errors())
        return self

    def _iter_reference_errors(self) -> Iterator[tuple[str, str]]:
        for feature in sorted(self.controls.keys() - set(self.features)):
            hint = suggest_choice(feature, self.features)
            yield "controls", f'names "{feature}", which is not in features. {hint}'
        references = {f"controls.{feature}": ids for feature, ids in self.controls.items()}
        for key, ids in {"calibrators": self.calibrators, **references}.items():
            for name in (name for name in ids if name not in self.items_by_id):
                yield key, f'"{name}" is not among the items. {suggest_choice(name, self.items)}'
        if short := [name for name, ids in self.own_lists.items() if len(ids) < MIN_ITEMS]:
            yield "items", f"list {format_list(short)} has fewer than {MIN_ITEMS} items."


def _get_sort_key(name: str) -> list[str]:
    """Sort "list 2" before "list 10"."""
    return [f"{part:0>20}" if part.isdigit() else part for part in re.split(r"(\d+)", name)]
