"""The inputs of the form. Each shows a value of the study file as text, and reads it back.

Text that is not of the right type stays a string, so that the schema reports it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin

from normstudy.errors import NormstudyError
from normstudy.server.admin.editor.document import format_value, parse_keys
from normstudy.server.admin.editor.form.items import format_items, parse_items
from normstudy.study.items import Item
from normstudy.study.selection import Range

_NUMBER = re.compile(r"[-+]?([0-9]{1,18}(\.[0-9]{0,18})?|\.[0-9]{1,18})")
_BOUND = r"(-?[0-9][0-9.]*|[0-9]{4}-[0-9]{2}-[0-9]{2})"
_RANGES = [
    re.compile(f"{_BOUND} to {_BOUND}"),
    re.compile(f"{_BOUND} or more()"),
    re.compile(f"()up to {_BOUND}"),
]


@dataclass(frozen=True)
class Widget:
    """A kind of input. `control` names its markup in templates/admin/editor/fields.html."""

    control: Literal["line", "number", "lines", "prose", "items", "select", "checkbox", "choices"]
    format: Callable[[Any], str]
    parse: Callable[[str], Any]  # never gets an empty text
    options: dict[str, str] = field(default_factory=dict)  # labels, by text


def format_scalar(value: Any) -> str:
    """Return a string as it is, and any other value as in TOML."""
    return value if isinstance(value, str) else format_value(value)


def _parse_number(text: str) -> Any:
    if not _NUMBER.fullmatch(text):
        return text
    return Decimal(text) if "." in text.rstrip(".") else int(text.rstrip("."))


def _format_lines(value: Any) -> str:
    return "\n".join(map(format_scalar, value if isinstance(value, list) else [value]))


def _parse_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _format_selection(value: Any) -> str:
    return str(Range.model_construct(**value)) if isinstance(value, dict) else _format_lines(value)


def _parse_selection(text: str) -> Any:
    for match in filter(None, (pattern.fullmatch(text) for pattern in _RANGES)):
        bounds = zip(Range.model_fields, match.groups(), strict=True)
        return {key: _parse_bound(bound) for key, bound in bounds if bound}
    return _parse_lines(text)


def _parse_bound(text: str) -> Any:
    with suppress(ValueError):
        return date.strptime(text, "%Y-%m-%d")
    return _parse_number(text)


def _format_mapping(value: Any) -> str:
    if not isinstance(value, dict):
        return format_scalar(value)
    return "\n".join(f"{key} = {format_scalar(each)}" for key, each in value.items())


def _parse_mapping(text: str, *, is_numeric: bool) -> dict[str, Any]:
    mapping = {}
    for line in _parse_lines(text):
        key, _, value = map(str.strip, line.rpartition("=") if is_numeric else line.partition("="))
        if not (key and value):
            raise NormstudyError(f'Each line needs "=" between its two parts, got "{line[:60]}".')
        if key in mapping:
            raise NormstudyError(f'"{key}" is on more than one line. Keep one.')
        mapping[key] = _parse_number(value) if is_numeric else value
    return mapping


def _parse_toml_value(text: str) -> Any:
    if (keys := parse_keys(f"value = {text}")) is None or len(keys) > 1:
        raise NormstudyError('Write it as in a study file, such as { name = ["one", "two"] }.')
    return keys["value"]


def _format_entries(value: Any) -> str:
    return format_items(value) if isinstance(value, list) else format_scalar(value)


LINE = Widget("line", format_scalar, str)
PROSE = Widget("prose", format_scalar, str)
NUMBER = Widget("number", format_scalar, _parse_number)
LINES = Widget("lines", _format_lines, _parse_lines)
SELECTION = Widget("lines", _format_selection, _parse_selection)
ITEMS = Widget("items", _format_entries, parse_items)
CHECKBOX = Widget("checkbox", format_scalar, lambda text: text == "true")
TEXT_MAPPING = Widget("lines", _format_mapping, lambda t: _parse_mapping(t, is_numeric=False))
NUMBER_MAPPING = Widget("lines", _format_mapping, lambda t: _parse_mapping(t, is_numeric=True))
TOML_VALUE = Widget("lines", format_value, _parse_toml_value)


def create_select(labels: dict[Any, str]) -> Widget:
    """Return a drop-down list of the values that are the keys of `labels`."""
    values = {format_scalar(value): value for value in labels}
    options = dict(zip(values, labels.values(), strict=True))
    return Widget("select", format_scalar, lambda text: values.get(text, text), options)


def create_choices(names: list[str]) -> Widget:
    """Return a checkbox for each of `names`. Its text is the checked names, one on each line."""
    return Widget("choices", _format_lines, _parse_lines, dict(zip(names, names, strict=True)))


def iter_types(annotation: Any) -> Iterator[Any]:
    """Yield the alternatives of a field's type other than None, without aliases and metadata."""
    if isinstance(annotation, TypeAliasType):
        yield from iter_types(annotation.__value__)
    elif get_origin(annotation) is Annotated:
        yield from iter_types(get_args(annotation)[0])
    elif get_origin(annotation) is UnionType:
        for alternative in get_args(annotation):
            yield from iter_types(alternative)
    elif annotation is not NoneType:
        yield annotation


def select_widget(annotation: Any, option_labels: dict[Any, str]) -> Widget:
    """Return the input for a field's type. A type that has none is edited as TOML."""
    first, *_ = iter_types(annotation)
    origin, arguments = get_origin(first), get_args(first)
    if origin is Literal:
        return create_select({each: option_labels.get(each, str(each)) for each in arguments})
    if origin is tuple:
        return ITEMS if Item in iter_types(arguments[0]) else LINES
    if origin is dict:
        value_type = next(iter_types(arguments[1]))
        return {str: TEXT_MAPPING, float: NUMBER_MAPPING}.get(value_type, TOML_VALUE)
    if first in (int, float, Decimal):
        return NUMBER
    return {bool: CHECKBOX, str: LINE, Range: SELECTION}.get(first, TOML_VALUE)
