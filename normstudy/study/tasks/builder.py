"""Split a study into tasks."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from math import ceil
from typing import NamedTuple

from normstudy.study.items.category import Category
from normstudy.study.responses import Scale
from normstudy.study.schema import Study
from normstudy.study.tasks.shuffling import deal_tuples, shuffle_names
from normstudy.study.tasks.task import Task
from normstudy.study.tasks.trials import TaskFeature

type _OwnLists = Mapping[str, Sequence[str]]  # item ids by list name


class ItemList(NamedTuple):
    """The items of one list, with the researcher's name for it and any tuples."""

    item_ids: Sequence[str]
    name: str | None = None
    tuples: Sequence[tuple[str, ...]] = ()


def build_tasks(study: Study) -> list[Task]:
    """Build one task for each list of each category and group of features."""
    return [
        task
        for name, category in study.categories.items()
        for features in category.feature_groups
        for task in build_group_tasks(study, name, features, category.own_lists)
    ]


def build_group_tasks(
    study: Study, name: str, feature_names: Sequence[str], own_lists: _OwnLists
) -> list[Task]:
    """Build the tasks of the category `name` on `feature_names`, from `own_lists` if it has any."""
    category, scale = study.categories[name], study.get_scale(feature_names[0])
    shared_ids = category.get_shared_ids(feature_names)
    lists = _split_items(category, own_lists, shared_ids, scale, str(study.seed))
    return [
        create_task(study, name, feature_names, item_list, number if len(lists) > 1 else 0)
        for number, item_list in enumerate(lists, 1)
    ]


def create_task(
    study: Study, name: str, feature_names: Sequence[str], item_list: ItemList, number: int
) -> Task:
    """Create the task of list `number` of the category `name`, which is 0 for its only list."""
    category = study.categories[name]
    features = tuple(
        TaskFeature(
            name=feature,
            low=study.features[feature].low,
            high=study.features[feature].high,
            scale=study.get_scale(feature),
            controls=dict(sorted(category.controls.get(feature, {}).items())),
        )
        for feature in feature_names
    )
    shared_ids, by_id = category.get_shared_ids(feature_names), category.items_by_id
    own_ids = sorted(set(item_list.item_ids) - shared_ids)
    candidates = shuffle_names(own_ids, f"{study.seed} repeats") if category.repeats else []
    return Task(
        category=name,
        features=features,
        list_number=number,
        list_name=item_list.name if number else None,
        items=tuple(by_id[item_id] for item_id in sorted([*own_ids, *shared_ids])),
        calibrators=category.calibrators,
        attention_checks=study.attention_checks,
        layout=study.layout,
        in_turn=category.features_together == "in_turn" and len(features) > 1,
        tuples=tuple(item_list.tuples),
        repeated=tuple(sorted(candidates[: category.repeats])),
        practice=category.practice,
    )


def deal_trials(item_ids: Sequence[str], scale: Scale, seed: str) -> list[tuple[str, ...]]:
    """Deal `item_ids` into the tuples of `scale`, or none if its trials have one item."""
    size, rounds = scale.items_per_trial, scale.trials_per_item
    return deal_tuples(sorted(item_ids), size, rounds, seed) if size > 1 else []


def _split_items(
    category: Category, own_lists: _OwnLists, shared_ids: set[str], scale: Scale, seed: str
) -> list[ItemList]:
    """Return the researcher's lists, or else lists of nearly equal length."""
    if own_lists:
        return [
            ItemList(ids, name, deal_trials(ids, scale, seed)) for name, ids in own_lists.items()
        ]
    # Tuples are dealt from the whole category, so that every score is on one scale.
    if tuples := deal_trials(category.items, scale, seed):
        count = ceil(len(tuples) / category.list_size)
        bounds = pairwise(len(tuples) * index // count for index in range(count + 1))
        slices = (tuples[start:end] for start, end in bounds)
        return [ItemList(list(chain.from_iterable(part)), None, part) for part in slices]
    pool = shuffle_names(sorted(set(category.items) - shared_ids), seed)
    count = max(1, ceil(len(pool) / category.list_size))
    return [ItemList(pool[index::count]) for index in range(count)]
