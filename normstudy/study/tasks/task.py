"""A task, its prompts and their order, and its stored format."""

from collections.abc import Iterator
from functools import cached_property
from itertools import batched
from typing import Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json, to_json

from normstudy.study.items import CHECK_ID, Item
from normstudy.study.items.item import PART_KEYS
from normstudy.study.schema import Layout, Pair
from normstudy.study.tasks.shuffling import shuffle_names
from normstudy.study.tasks.trials import Prompt, Role, TaskFeature, Trial

# Changing `Task.serialize`, `Task.id_key`, `Task.order_key`, prompt keys or their order needs a
# migration: task ids and answers depend on every byte. These keys are stored only if they are set.
_OPTIONAL_KEYS = {"list_name", "layout", "in_turn", "tuples", "repeated"}
_ITEM_KEYS = ("id", *PART_KEYS[0], *PART_KEYS[1])
_NULLABLE_ITEM_KEYS = ("text", "picture")


class Task(BaseModel):
    """One list of items on one or more features, which a participant rates in one assignment."""

    model_config = ConfigDict(frozen=True)

    category: str
    features: tuple[TaskFeature, ...]
    list_number: int  # 0 if the category is not split into lists
    items: tuple[Item, ...]
    calibrators: tuple[str, ...] = ()
    attention_checks: int = 0
    list_name: str | None = None  # the researcher's own
    layout: Layout = "list"
    in_turn: bool = False  # each feature has its own pass through the list
    tuples: tuple[tuple[str, ...], ...] = ()  # of item ids; if there are any, they are the trials
    repeated: tuple[str, ...] = ()  # the ids of the items that are shown twice
    practice: tuple[Item, ...] = ()

    def __str__(self) -> str:
        name = f"{self.category}/{'+'.join(self.feature_names)}"
        return f"{name}, list {self.list_name or self.list_number}" if self.list_number else name

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def pairs(self) -> list[Pair]:
        return [Pair(self.category, name) for name in self.feature_names]

    @property
    def blocks(self) -> list[tuple[TaskFeature, ...]]:
        """The features that share each pass through the list."""
        return [(feature,) for feature in self.features] if self.in_turn else [self.features]

    @cached_property
    def trials(self) -> list[Trial]:
        """The trials of each block, without the attention checks."""
        # No name contains a tab, so these ids cannot collide with an item's.
        by_id = {item.id: item for item in self.items}
        practice = batched(self.practice, self.features[0].scale.items_per_trial, strict=True)
        trials = [Trial(f"practice\t{items[0].id}", Role.PRACTICE, items) for items in practice]
        trials += [
            Trial(f"tuple\t{number}", Role.RATING, tuple(by_id[name] for name in names), number)
            for number, names in enumerate(self.tuples, 1)
            if names  # an amendment empties the tuples of a withdrawn item
        ] or [Trial(item.id, Role.RATING, (item,)) for item in self.items]
        return trials + [Trial(f"retest\t{i}", Role.RETEST, (by_id[i],)) for i in self.repeated]

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        """Every prompt, by key."""
        prompts = (p for block in self._block_prompts for group in block.values() for p in group)
        return {prompt.key: prompt for prompt in prompts}

    @property
    def size(self) -> int:
        """The number of responses that finish the task."""
        return len(self.prompts)

    def get_positions(self, seed: int) -> dict[str, int]:
        """Return each prompt's key, in display order, with its trial's position from 1.

        In a block, practice trials and calibrators come first. `seed` fixes the order of the other
        trials, and of the blocks.
        """
        blocks, order_seed = self._block_prompts, f"{seed} {self.order_key}"
        seeds = {f"{order_seed} {index}": block for index, block in enumerate(blocks)}
        seeds = seeds if self.in_turn else {order_seed: blocks[0]}
        groups = [
            seeds[block_seed][trial_id]
            for block_seed in shuffle_names(list(seeds), order_seed)
            for trial_id in self._order_trials(seeds[block_seed], block_seed)
        ]
        return {prompt.key: index for index, group in enumerate(groups, 1) for prompt in group}

    @cached_property
    def _block_prompts(self) -> list[dict[str, list[Prompt]]]:
        """For each block, the prompts by trial id."""

        def create_prompt(trial: Trial, feature: TaskFeature) -> Prompt:
            suffix = f"\n{feature.name}" if len(self.features) > 1 else ""
            return Prompt(trial.id + suffix, trial, feature)

        blocks = [
            {
                trial.id: [create_prompt(trial, feature) for feature in block]
                for trial in self.trials
            }
            for block in self.blocks
        ]
        # A check names the answer, so it asks about one feature. The features take turns.
        for index in range(self.attention_checks):
            feature = self.features[index % len(self.features)]
            expected = feature.scale.get_check_response(index)
            trial = Trial(CHECK_ID.format(index + 1), Role.CHECK, expected=expected)
            blocks[index % len(blocks)][trial.id] = [create_prompt(trial, feature)]
        return blocks

    @cached_property
    def _leading_ids(self) -> dict[str, None]:
        practice_ids = [trial.id for trial in self.trials if trial.role is Role.PRACTICE]
        return dict.fromkeys([*practice_ids, *self.calibrators])

    def _order_trials(self, block: dict[str, list[Prompt]], seed: str) -> list[str]:
        order = shuffle_names([name for name in block if name not in self._leading_ids], seed)
        if self.repeated:
            # The first showings go in the first third of the other trials, and retests in the last.
            retests = [trial.id for trial in self.trials if trial.role is Role.RETEST]
            shown_twice = {*self.repeated, *retests}
            others = [name for name in order if name not in shown_twice]
            start, end = len(others) // 3, len(others) - len(others) // 3
            first = shuffle_names([*others[:start], *self.repeated], seed)
            last = shuffle_names([*others[end:], *retests], f"{seed} retest")
            if start == end and last[0] == f"retest\t{first[-1]}":
                last.reverse()
            order = [*first, *others[start:end], *last]
        return [*self._leading_ids, *order]

    def serialize(self, *, keep_nulls: bool = False) -> str:
        """Return the stored JSON definition. `keep_nulls` keeps an unset `text` or `picture`."""
        kept_keys = _NULLABLE_ITEM_KEYS if keep_nulls else ()
        features = [_serialize_feature(feature) for feature in self.features]
        definition = {
            "category": self.category,
            "feature": features[0]["name"],
            "list_number": self.list_number,
            **{key: features[0][key] for key in ("low", "high", "scale")},
            "items": list(_serialize_items(self.items, kept_keys)),
            "calibrators": self.calibrators,
            "controls": features[0]["controls"],
            "attention_checks": self.attention_checks,
            **self.model_dump(include=_OPTIONAL_KEYS, exclude_defaults=True),
        }
        lists = {"practice": list(_serialize_items(self.practice)), "more_features": features[1:]}
        return to_json(definition | {key: rows for key, rows in lists.items() if rows}).decode()

    @classmethod
    def deserialize(cls, definition: str) -> Self:
        """Invert `serialize`."""
        keys = from_json(definition)
        first = {key: keys[key] for key in ("low", "high", "scale", "controls")}
        features = [{"name": keys["feature"], **first}, *keys.get("more_features", ())]
        return cls.model_validate(keys | {"features": features})

    @property
    def id_key(self) -> str:
        """The text that is hashed into the task's id."""
        return self.serialize(keep_nulls=True)

    @property
    def order_key(self) -> str:
        """The text that seeds trial orders. Unlike `str(task)`, it must not be reworded."""
        suffix = f", list {self.list_number}" if self.list_number else ""
        return f"{self.category}/{self.features[0].name}{suffix}"


def _serialize_feature(feature: TaskFeature) -> dict[str, Any]:
    keys = feature.model_dump()
    return keys | {"scale": {key: value for key, value in keys["scale"].items() if value != {}}}


def _serialize_items(
    items: tuple[Item, ...], kept_keys: tuple[str, ...] = ()
) -> Iterator[dict[str, str | None]]:
    for item in items:
        yield {
            key: value for key in _ITEM_KEYS if (value := getattr(item, key)) or key in kept_keys
        }
