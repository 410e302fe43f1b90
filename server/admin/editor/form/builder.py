"""Derive the form of a study file from the schema and the file's own keys."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from normstudy.server.admin.editor.document import KeyPath, Keys, get_table, get_value
from normstudy.server.admin.editor.form import labels, widgets
from normstudy.server.admin.editor.form.widgets import Widget, format_scalar
from normstudy.study.recruit import PROVIDER_KEYS, Recruit
from normstudy.study.responses.base import DEFAULT_KIND, SCALE_TYPES, Scale, inherit_scale_keys
from normstudy.study.schema import Study
from normstudy.study.selection import Range
from normstudy.study.wording import Wording

MAX_LINE_LENGTH = 70  # a longer default text gets a text area
# Each decides which other keys its section can have, so the form is rebuilt when it changes.
SWITCH_KEYS = {"scale.kind", "recruit.service"}
# An upload sets the first, and the lab the second. The third leads to a command.
_HIDDEN_KEYS = {"categories.items_file", "recruit.url", "choose_pairs"}
_PAYMENT_KEYS = {"reward", "minutes", "budget", "description"}
_COMMON_RANKS = {topic: rank for rank, topic in enumerate(labels.COMMON)}


@dataclass(frozen=True)
class Node:
    """A part of the form. `topic` is `path` without the names that the researcher chose."""

    path: KeyPath
    topic: str

    @property
    def key(self) -> str:
        """The name under which the loader reports its errors."""
        return ".".join(self.path)

    @property
    def is_common(self) -> bool:
        return self.topic in labels.COMMON


@dataclass(frozen=True)
class Field(Node):
    """An input. It has `default` as its text if `shows_default`, or else as its placeholder."""

    label: str
    hint: str
    widget: Widget
    default: str = ""
    shows_default: bool = False
    subject_key: str = ""  # of a feature or question, whose current name follows the label

    @property
    def is_switch(self) -> bool:
        return self.topic in SWITCH_KEYS

    def format(self, keys: Keys) -> str:
        """Return the input's text for the study file `keys`."""
        if (value := get_value(keys, self.path)) is not None:
            return self.widget.format(value)
        return self.default if self.shows_default else ""

    def parse(self, text: str) -> Any:
        """Return the value for `text`, or None to leave the key unset."""
        if (text := text.strip("\r\n ")) == (self.default if self.shows_default else ""):
            return None
        return self.widget.parse(text) if text.strip() else ""


@dataclass(frozen=True)
class Group(Node):
    """A section, by key. If `is_collection`, the children are sections that can be renamed."""

    children: Mapping[str, Field | Group]
    is_collection: bool = False

    def iter_fields(self) -> Iterator[Field]:
        """Yield the inputs of this section and of those within it."""
        for child in self.children.values():
            yield from child.iter_fields() if isinstance(child, Group) else [child]


def build_form(keys: Keys) -> Group:
    """Return the form of the study file `keys`, which need not be valid."""
    return _build_section(Study, (), "", keys)


def _build_section(model: type[BaseModel], path: KeyPath, topic: str, keys: Keys) -> Group:
    fields = {info.alias or name: info for name, info in model.model_fields.items()}
    defaults: Mapping[str, Any] = {}
    if model is Scale:
        topic, (fields, defaults) = "scale", _find_scale_fields(path, keys)
    elif model is Recruit:
        fields = {name: fields[name] for name in _list_recruit_keys(get_table(keys, path))}
    elif model is Wording:
        defaults = _get_default_wording(get_table(keys, path))
    children = {}
    for name, info in fields.items():
        if (child_topic := f"{topic}.{name}".lstrip(".")) not in _HIDDEN_KEYS:
            default = defaults.get(name, None if info.is_required() else info.default)
            default = default if isinstance(default, str | int | float) else None
            children[name] = _build_child(info, default, (*path, name), child_topic, keys)
    ranks = {name: _COMMON_RANKS.get(n.topic, len(_COMMON_RANKS)) for name, n in children.items()}
    return Group(
        path, topic, {name: children[name] for name in sorted(ranks, key=ranks.__getitem__)}
    )


def _build_child(
    info: FieldInfo, default: Any, path: KeyPath, topic: str, keys: Keys
) -> Field | Group:
    first, *_ = widgets.iter_types(info.annotation)
    if _is_section(first):
        return _build_section(first, path, topic, keys)
    entry_type = get_args(first)[1] if get_origin(first) is dict else None
    if entry_type and _is_section(entry_type):
        names = get_table(keys, path)
        entries = {name: _build_section(entry_type, (*path, name), topic, keys) for name in names}
        return Group(path, topic, entries, is_collection=True)
    label, hint = (labels.COMMON | labels.ADVANCED).get(
        topic, (path[-1].replace("_", " ").capitalize(), "")
    )
    hint = hint or info.description or ""
    if topic in ("exclusions.replies", "categories.controls"):  # one input for each name
        source = "questions" if topic == "exclusions.replies" else "features"
        widget = widgets.select_widget(entry_type, {})
        inputs = {
            name: Field((*path, name), topic, label, hint, widget, subject_key=f"{source}.{name}")
            for name in get_table(keys, (source,)) | get_table(keys, path)
        }
        return Group(path, topic, inputs)
    widget = _select_widget(info, default, path, topic, keys)
    shows_default = default is not None and (
        widget.control == "checkbox" or path[0] == "wording" or widget.control == "select"
    )
    if path[0] == "features" and topic.startswith("scale."):  # unset keys follow the study's scale
        shows_default = False
    if widget.control == "select" and not shows_default:
        empty_label = labels.OPTIONS.get(topic, {}).get(None, "Automatic")
        if default is not None:
            empty_label = f"Default: {widget.options.get(format_scalar(default), default)}"
        widget = replace(widget, options={"": empty_label} | widget.options)
    text = "" if default is None else format_scalar(default)
    return Field(path, topic, label, hint, widget, text, shows_default)


def _select_widget(info: FieldInfo, default: Any, path: KeyPath, topic: str, keys: Keys) -> Widget:
    option_labels = labels.OPTIONS.get(topic, {})
    if topic == "scale.kind":
        return widgets.create_select({kind: option_labels.get(kind, kind) for kind in SCALE_TYPES})
    if topic == "categories.features":  # in the category's order, which is that of the survey
        chosen = widgets.LINES.format(get_value(keys, path) or []).splitlines()
        return widgets.create_choices([*chosen, *get_table(keys, ("features",))])
    widget = widgets.select_widget(info.annotation, option_labels)
    if widget is widgets.CHECKBOX and (default is None or path[0] == "features"):
        return widgets.create_select({True: "Yes", False: "No"})
    texts = [text for text in (default, get_value(keys, path)) if isinstance(text, str)]
    is_long = len(str(default)) > MAX_LINE_LENGTH or any("\n" in text for text in texts)
    if widget is widgets.LINE and (is_long or topic in labels.PROSE_KEYS):
        return widgets.PROSE
    return widget


def _is_section(annotation: Any) -> bool:
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return is_model and annotation is not Range


def _find_scale_fields(path: KeyPath, keys: Keys) -> tuple[dict[str, FieldInfo], Keys]:
    """Return the fields of the scale at `path` that can vary, and the values that it inherits."""
    study_scale = {} if path == ("scale",) else get_table(keys, ("scale",))
    default_kind = study_scale.get("kind", DEFAULT_KIND)
    kind = get_table(keys, path).get("kind", default_kind)
    inherited = inherit_scale_keys({"kind": kind}, study_scale) | {"kind": default_kind}
    fields = SCALE_TYPES.get(str(kind), SCALE_TYPES[DEFAULT_KIND]).model_fields
    return {name: info for name, info in fields.items() if not _is_constant(info)}, inherited


def _is_constant(info: FieldInfo) -> bool:
    return get_origin(info.annotation) is Literal and len(get_args(info.annotation)) == 1


def _list_recruit_keys(recruit: Keys) -> list[str]:
    if not (service := str(recruit.get("service", ""))):
        return ["service"]
    unsupported = set().union(*PROVIDER_KEYS.values()) - PROVIDER_KEYS.get(service, set())
    if service == "link":
        unsupported |= _PAYMENT_KEYS - recruit.keys()
    return [name for name in Recruit.model_fields if name not in unsupported]


def _get_default_wording(wording: Keys) -> Keys:
    """Return the texts in the study's language."""
    try:
        translated = Wording(language=wording.get("language", "en"))
    except ValidationError:
        return {}
    return translated.model_dump(exclude={"language", "direction"})
