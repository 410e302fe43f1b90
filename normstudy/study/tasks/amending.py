"""Apply edits of a category's items to its stored lists, without dealing those lists again."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from math import ceil
from typing import NamedTuple

from normstudy.errors import format_list
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.items.edits import Change, ChangeKind, ItemHistory
from normstudy.study.schema import Study
from normstudy.study.tasks.builder import ItemList, create_task, deal_trials
from normstudy.study.tasks.changes import list_setting_changes
from normstudy.study.tasks.shuffling import shuffle_names
from normstudy.study.tasks.task import Task


class AmendedTasks(NamedTuple):
    """The tasks of one category and group of features after an amendment."""

    kept: dict[int, Task]  # by the id of the stored task that each one continues
    added: list[Task]
    conflicts: list[str]  # why the amendment is rejected


def amend_tasks(
    study: Study,
    stored: Mapping[int, Task],
    changes: Sequence[Change],
    *,
    own_lists: Mapping[str, Sequence[str]],
    assigned_ids: Collection[int],
) -> AmendedTasks:
    """Correct and withdraw items in place, and put added items in new lists.

    Parameters
    ----------
    study
        The edited study file.
    stored
        The current tasks of one category and group of features, by id, in order of their lists.
    changes
        The edits of that category's items. Without any, this validates the other settings.
    own_lists
        The researcher's lists in the edited file, if there are any.
    assigned_ids
        The tasks that participants have been given. Other lists of `own_lists` may change freely.

    Returns
    -------
    AmendedTasks
    """
    first, edits = next(iter(stored.values())), ItemHistory(changes)
    name, features, key = first.category, first.feature_names, f"categories.{first.category}"
    category, scale = study.categories[name], study.get_scale(features[0])
    shared_ids = category.get_shared_ids(features)
    lists: dict[int, ItemList] = {}
    conflicts = []
    for task_id, task in stored.items():
        item_list = _apply_edits(task, edits)
        if own_lists or task.list_name:
            list_name = task.list_name or _find_list_name(item_list, own_lists, shared_ids)
            own_ids = own_lists.get(list_name, ())
            if {*own_ids, *shared_ids} == {*item_list.item_ids, *shared_ids}:
                item_list = item_list._replace(name=list_name)
            elif task_id in assigned_ids:
                conflicts.append(
                    f"{key}.items: raters have had {task}, and the file now gives that list other "
                    "items. Put added items in a list with a new name."
                )
            elif own_ids:
                tuples = deal_trials(own_ids, scale, str(study.seed))
                item_list = ItemList(own_ids, list_name, tuples)
            else:
                continue
        lists[task_id] = item_list
    if own_lists:
        names = {item_list.name for item_list in lists.values()}
        new_lists = [
            ItemList(ids, list_name, deal_trials(ids, scale, str(study.seed)))
            for list_name, ids in own_lists.items()
            if list_name not in names
        ]
    else:
        added_ids = [change.new_item for change in changes if change.kind is ChangeKind.ADDED]
        new_lists = _deal_new_lists(study, first, list(lists.values()), added_ids)
    kept = {}
    for task_id, item_list in lists.items():
        task = stored[task_id]
        number = task.list_number or int(bool(new_lists))
        edited = create_task(study, name, features, item_list, number)
        conflicts += _list_conflicts(study, task, edited, edits)
        kept[task_id] = _keep_repeats(task, edited, edits)
    last_number = max(1, *(task.list_number for task in stored.values()))
    added = [
        create_task(study, name, features, item_list, number)
        for number, item_list in enumerate(new_lists, last_number + 1)
    ]
    tuples = [members for task in (*kept.values(), *added) for members in task.tuples]
    if tuples and (lost_ids := set(category.items).difference(*tuples)):
        conflicts.append(
            f"{key}.items: no tuple would be left for {format_list(sorted(lost_ids))}."
        )
    return AmendedTasks(kept, added, conflicts)


def _apply_edits(task: Task, edits: ItemHistory) -> ItemList:
    """A tuple with a withdrawn item becomes empty, so that the others keep their numbers."""
    tuples = [
        () if any(map(edits.is_withdrawn, members)) else _edit_ids(members, edits)
        for members in task.tuples
    ]
    return ItemList(_edit_ids([item.id for item in task.items], edits), task.list_name, tuples)


def _edit_ids(item_ids: Collection[str], edits: ItemHistory) -> tuple[str, ...]:
    return tuple(edits.get_current_id(each) for each in item_ids if not edits.is_withdrawn(each))


def _find_list_name(
    item_list: ItemList, own_lists: Mapping[str, Sequence[str]], shared_ids: set[str]
) -> str:
    """A category's only list is stored without its name."""
    item_ids = {*item_list.item_ids, *shared_ids}
    return next((name for name, ids in own_lists.items() if {*ids, *shared_ids} == item_ids), "")


def _deal_new_lists(
    study: Study, first: Task, old_lists: Sequence[ItemList], added_ids: Sequence[str]
) -> list[ItemList]:
    """Fill each new list up to the old ones' length with old items, which link their scales."""
    if not added_ids:
        return []
    category, added = study.categories[first.category], set(added_ids)
    shared_ids = category.get_shared_ids(first.feature_names)
    seed, item_ids = f"{study.seed} {min(added)}", sorted(set(category.items) - shared_ids)
    # An added item meets partners from the whole category, as the old ones did.
    tuples = deal_trials(item_ids, study.get_scale(first.feature_names[0]), seed)
    trials = tuples or [(item_id,) for item_id in shuffle_names(item_ids, seed)]
    new_trials = [trial for trial in trials if added.intersection(trial)]
    old_trials = [trial for trial in trials if added.isdisjoint(trial)]
    lengths = [len(each.tuples or set(each.item_ids) - shared_ids) for each in old_lists]
    # One reward pays for a list, so a new one is no longer than a category's only list.
    max_length = category.list_size if first.list_number else max(lengths[0], MIN_ITEMS)
    count, lists, offset = ceil(len(new_trials) / max_length), [], 0
    for index in range(count):
        own = new_trials[index::count]
        fill_count = min(max(0, min(lengths) - len(own)), len(old_trials))
        own += [old_trials[(offset + step) % len(old_trials)] for step in range(fill_count)]
        offset += fill_count
        lists.append(ItemList(list(chain.from_iterable(own)), None, own if tuples else ()))
    return lists


def _list_conflicts(study: Study, stored: Task, edited: Task, edits: ItemHistory) -> Iterator[str]:
    features = tuple(
        feature.model_copy(update={"controls": _edit_controls(feature.controls, edits)})
        for feature in stored.features
    )
    changes = {"calibrators": _edit_ids(stored.calibrators, edits), "features": features}
    yield from list_setting_changes(stored.model_copy(update=changes), edited, study)
    key, repeats = f"categories.{stored.category}", study.categories[stored.category].repeats
    shared_ids = set(stored.calibrators).union(*(each.controls for each in stored.features))
    if len(stored.repeated) != min(repeats, len(stored.items) - len(shared_ids)):
        yield f"{key}.repeats: raters had {len(stored.repeated)}, not {repeats}."
    count = len([*filter(None, edited.tuples)] if edited.tuples else edited.items)
    if count < min(MIN_ITEMS, len(stored.tuples or stored.items)):
        yield f"{key}.items: {stored} would be left with fewer than {MIN_ITEMS} trials."


def _edit_controls(controls: Mapping[str, float], edits: ItemHistory) -> dict[str, float]:
    return {new: value for old, value in controls.items() for new in _edit_ids([old], edits)}


def _keep_repeats(stored: Task, edited: Task, edits: ItemHistory) -> Task:
    """Repeat the same items as before, and a new one in place of each that has gone."""
    item_ids = {item.id for item in edited.items}
    kept_ids = [each for each in _edit_ids(stored.repeated, edits) if each in item_ids]
    candidates = list(dict.fromkeys([*kept_ids, *edited.repeated]))
    return edited.model_copy(update={"repeated": tuple(sorted(candidates[: len(edited.repeated)]))})
