"""Describe a study's tasks, for the methods section of a paper."""

from collections.abc import Collection, Iterator

from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.study.tasks import Task

_MEDIA_NAMES = {"picture": "images", "audio": "audio clips", "video": "video clips"}


def describe_design(tasks: Collection[Task]) -> Iterator[str]:
    """Yield the sentences that describe `tasks`, of which there is at least one."""
    groups: dict[tuple[str, str, str], list[Task]] = {}
    for task in tasks:
        unit = "tuples" if task.tuples else "items"
        groups.setdefault((unit, _describe_features(task), _describe_scales(task)), []).append(task)
    for (unit, features, scales), group in groups.items():
        sizes = sorted({sum(map(bool, task.tuples or task.items)) for task in group})
        size_range = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
        pairs = dict.fromkeys(pair for task in group for pair in task.pairs)
        subject = f"a task for {format_list(pairs)}" if len(groups) > 1 else "a task"
        yield (
            f"In {subject}, they rated {size_range} {unit} on {features}, in a random order, "
            f"using {scales}."
        )
    if any(task.in_turn for task in tasks):
        yield "The order of the features was random for each participant."
    yield from _describe_presentation(tasks)
    if any(task.list_name for task in tasks):
        yield "The items were divided into predefined lists."
    if any(task.practice for task in tasks):
        yield "Practice trials came first, and were not scored."
    if any(task.calibrators for task in tasks):
        yield "Calibrator items came first, in a fixed order."
    features_used = [feature for task in tasks for feature in task.features]
    if any(feature.controls for feature in features_used):
        yield "Control items with known values were mixed in."
    if count := max(len(task.repeated) for task in tasks):
        yield f"Each list showed up to {format_count(count, 'item')} a second time, near its end."
    if count := max(task.attention_checks for task in tasks):
        yield f"Each task had {format_count(count, 'attention check')}."
    if swappable := {feature.name for feature in features_used if feature.scale.swap_ends}:
        is_all = swappable == {feature.name for feature in features_used}
        subset = "" if is_all else f" for {format_list(sorted(swappable))}"
        yield f"About half saw the ends swapped{subset}, and their ratings were reversed."


def _describe_features(task: Task) -> str:
    if (count := len(task.features)) == 1:
        return "one feature"
    if task.in_turn:
        return f"each of {count} features in turn"
    return f"{count} features at once"


def _describe_scales(task: Task) -> str:
    names_by_phrase: dict[str, list[str]] = {}
    for feature in task.features:
        names_by_phrase.setdefault(feature.scale.describe(), []).append(feature.name)
    if len(names_by_phrase) == 1:
        return next(iter(names_by_phrase))
    return "; ".join(f"{phrase} ({', '.join(n)})" for phrase, n in names_by_phrase.items())


def _describe_presentation(tasks: Collection[Task]) -> Iterator[str]:
    if any(task.layout == "single" for task in tasks):
        yield "Trials were shown one at a time, and response times run from a trial's onset."
    parts = [item.parts for task in tasks for item in task.items]
    if any(len(item_parts) > 1 for item_parts in parts):
        yield "The two parts of an item were shown together."
    media = [
        name
        for key, name in _MEDIA_NAMES.items()
        if any(getattr(part, key) for item_parts in parts for part in item_parts)
    ]
    if media:
        condition = "" if media == ["images"] else ", and a clip had to be played before its rating"
        yield f"Items were presented as {' and '.join(media)}{condition}."
