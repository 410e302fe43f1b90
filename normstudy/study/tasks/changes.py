"""Describe how an edit to the study file changes the meaning of a stored task."""

from collections.abc import Iterator

from normstudy.errors import format_list
from normstudy.study.schema import Study
from normstudy.study.tasks.task import Task


def list_changes(stored: Task, edited: Task, study: Study) -> Iterator[str]:
    """Yield each change of meaning, prefixed with its study-file key.

    Parameters
    ----------
    stored, edited
        Two versions of a task, with the same category, features and list.
    study
        The study that `edited` was built from.

    Yields
    ------
    str
    """
    yield from list_setting_changes(stored, edited, study)
    category = f"categories.{stored.category}"
    old, new = ({item.id: item for item in task.items} for task in (stored, edited))
    if stored.list_number and old.keys() != new.keys():
        yield f"{category}: its items, list_size or the seed now give different lists."
        return
    if stored.list_number != edited.list_number:
        yield f"{category}: the number of lists has changed."
    if old.keys() == new.keys() and (stored.tuples, stored.repeated) != (
        edited.tuples,
        edited.repeated,
    ):
        yield f"{category}: its settings or the seed now give different tuples or repeated items."
    for verb, items in (
        ("drops", old.keys() - new.keys()),
        ("adds", new.keys() - old.keys()),
        ("changes what is shown for", {i for i in old.keys() & new.keys() if old[i] != new[i]}),
    ):
        if items:
            yield f"{category}.items: the file now {verb} {format_list(sorted(items))}."


def list_setting_changes(stored: Task, edited: Task, study: Study) -> Iterator[str]:
    """Yield those of `list_changes` that do not concern which items the list has."""
    before, after = _get_settings(stored, study), _get_settings(edited, study)
    for key, value in before.items():
        if key in after and value != after[key]:
            yield f"{key}: raters had {_format_value(value)}, not {_format_value(after[key])}."
    if stored.practice != edited.practice:
        practice = _format_value(stored.practice)
        yield f"categories.{stored.category}.practice: raters had {practice}, which differs."


def _get_settings(task: Task, study: Study) -> dict[str, object]:
    category = f"categories.{task.category}"
    settings: dict[str, object] = {
        "attention_checks": task.attention_checks,
        "layout": task.layout,
        f"{category}.calibrators": task.calibrators,
        f"{category}.features_together": "in_turn" if task.in_turn else len(task.features) > 1,
    }
    for feature in task.features:
        key = f"features.{feature.name}"
        scale_key = f"{key}.scale" if study.features[feature.name].scale else "scale"
        settings |= {f"{key}.low": feature.low, f"{key}.high": feature.high}
        settings |= {f"{scale_key}.{name}": value for name, value in feature.scale}
        settings[f"{category}.controls.{feature.name}"] = feature.controls
    return settings


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        value = tuple(f"{name} = {_format_value(entry)}" for name, entry in value.items())
    if isinstance(value, tuple):
        return f"[{format_list(value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
