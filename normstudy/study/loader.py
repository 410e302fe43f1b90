"""Read a TOML file into a pydantic model, and report each validation error with its key."""

import json
import re
import tomllib
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from normstudy.errors import NormstudyError, format_list, suggest_choice
from normstudy.io.text_file import read_text, warn_uncertain_encoding

MAX_BYTES = 20_000_000
MAX_ERRORS_SHOWN = 100
MAX_VALUE_LENGTH = 60

_ERROR_MESSAGES = {
    "missing": "this required key is missing.",
    **dict.fromkeys(["dict_type", "model_type"], "should be a section, named in square brackets."),
    "tuple_type": 'should be a list, such as ["one", "two"].',
    "string_type": "should be text in double quotes.",
    "string_too_short": "should not be empty.",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "should be a whole number."),
    **dict.fromkeys(
        ["decimal_parsing", "float_parsing"], "should be a plain number, such as 1.25."
    ),
    "bool_parsing": "should be true or false.",
    "too_long": "may have up to {max_length:,}.",
    "too_short": "needs at least {min_length}, but has {actual_length}.",
}
# The first pattern that matches the invalid line selects the hint.
_SYNTAX_HINTS = {
    "[\u201c\u201d\u201e\u2018\u2019]": 'Replace the curly quotes with straight ones (").',
    "\xa0": "Retype the spaces in this line: some are no-break spaces.",
    r"\\": "Write a path with forward slashes (/), and any other backslash twice.",
    r"(?i)=\s*(true|false|yes|no)\s*(#|$)": "Write true or false in lower case, and each key once.",
    r"=\s*[$£€]|\d\s*[$£€]\s*(#|$)": "Write money with no currency sign, such as 1.25.",
    r"=\s*\d+,\d+": "Write numbers with a decimal point and no comma, such as 1.25 or 1000.",
    "": "Put text in double quotes, separate a list with commas, and give each key once.",
}


class KeyMessage(NamedTuple):
    """A validation error. `key` is dotted, and empty for the whole file."""

    key: str
    message: str
    is_missing: bool = False


class InvalidKeysError(NormstudyError):
    """Keys of the file `source` are invalid. `errors` has the first `MAX_ERRORS_SHOWN`."""

    def __init__(self, source: object, errors: Sequence[KeyMessage]) -> None:
        self.errors = errors[:MAX_ERRORS_SHOWN]
        summary = f"{source} has {'an error' if len(errors) == 1 else f'{len(errors)} errors'}:"
        lines = (f"{key}: {message}" if key else message for key, message, _ in self.errors)
        super().__init__("\n  - ".join([summary, *lines]))


def read_toml[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    """Parse the TOML file at `path`, and validate it as `model`.

    Raises
    ------
    InvalidKeysError
        If a key is invalid.
    NormstudyError
        If the file is unreadable, or is not TOML.
    """
    try:
        return model.model_validate(_parse_toml(path), context={"directory": path.parent})
    except ValidationError as error:
        errors = _format_errors(_filter_root_causes(error.errors()), model)
        raise InvalidKeysError(path, errors) from None


def _parse_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NormstudyError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
        warn_uncertain_encoding(path)
        return tomllib.loads(read_text(path), parse_float=Decimal)
    except OSError as error:
        raise NormstudyError(f"Cannot read {path}: {error.strerror}.") from None
    except RecursionError:
        raise NormstudyError(f"{path} has brackets nested too deeply to read.") from None
    except tomllib.TOMLDecodeError as error:
        raise NormstudyError(f"{path} is not valid TOML: {error}.{_format_hint(error)}") from None
    except ValueError, InvalidOperation:
        raise NormstudyError(f"{path} has a number that is too large to read.") from None


def _format_hint(error: tomllib.TOMLDecodeError) -> str:
    if error.pos >= len(error.doc):
        return " Look for a quote or a bracket that is never closed."
    line = error.doc.split("\n")[error.lineno - 1].strip()
    hint = next(hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line))
    return f"\n    {line[:200]}\n{hint}"


def _filter_root_causes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Drop errors that are caused by others, such as a list that is short of valid entries."""
    parents = {error["loc"][:end] for error in errors for end in range(len(error["loc"]))}
    errors = [error for error in errors if error["type"] != "default_factory_not_called"]
    return [e for e in errors if not (e["type"] == "too_short" and e["loc"] in parents)]


def _format_errors(errors: list[ErrorDetails], model: type[BaseModel]) -> list[KeyMessage]:
    """Return each distinct error once. One that recurs in a list names the other values."""
    groups: dict[tuple[object, ...], list[ErrorDetails]] = {}
    for error in errors:
        path = [part for part in error["loc"] if not isinstance(part, int)]
        template = str(error.get("ctx", {}).get("error", "")).replace(str(error["input"]), "")
        groups.setdefault((*path, error["type"], template), []).append(error)
    messages = []
    for first, *others in groups.values():
        key, message = _format_key(first["loc"]), _format_message(first, model)
        if others:
            values = dict.fromkeys(filter(None, (_format_value(e["input"]) for e in others)))
            examples = f" ({format_list(values, limit=5)})" if values else ""
            message += f" The same applies to {len(others):,} more{examples}."
        messages.append(KeyMessage(key, message, first["type"] == "missing"))
    return messages


def _format_key(location: tuple[int | str, ...]) -> str:
    return "".join(
        f" (entry {part + 1})" if isinstance(part, int) else f".{part}"
        for part in location
        if part not in ("[key]", "id")
    )[1:]


def _format_message(error: ErrorDetails, model: type[BaseModel]) -> str:
    location, context = error["loc"], error.get("ctx", {})
    value = _format_value(error["input"])
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"unknown key. {_suggest_key(str(location[-1]), location[:-1], model)}"
    if error["type"] == "literal_error":
        choices = re.split(", | or ", context["expected"].replace("'", "").lower())
        return f"{value or 'this'} is not allowed. {suggest_choice(str(error['input']), choices)}"
    if error["type"] == "value_error":
        return str(context["error"])
    if error["type"] in _ERROR_MESSAGES:
        message = _ERROR_MESSAGES[error["type"]].format(**context)
    else:
        message = error["msg"].removeprefix("Input ") + "."
    return f"{message} It is {value}." if value else message


def _format_value(value: object) -> str:
    """Format a text, number or Boolean as in TOML. Other values give an empty string."""
    if isinstance(value, str):
        return json.dumps(value[:MAX_VALUE_LENGTH], ensure_ascii=False)
    return str(value).lower()[:MAX_VALUE_LENGTH] if isinstance(value, int | Decimal) else ""


def _suggest_key(key: str, section: tuple[int | str, ...], model: type[BaseModel]) -> str:
    # A top-level key that is appended to the file becomes part of the last section.
    if section and key in model.model_fields:
        return "It belongs at the top of the file, above the first [section]."
    return suggest_choice(key, _list_keys(model, section))


def _list_keys(annotation: Any, location: tuple[int | str, ...]) -> list[str]:
    """Return the valid keys of the section at `location`."""
    if get_origin(annotation) in (dict, tuple):
        entry = get_args(annotation)[1 if get_origin(annotation) is dict else 0]
        return _list_keys(entry, location[1:])
    if get_args(annotation):  # an optional or annotated section
        return _list_keys(get_args(annotation)[0], location)
    fields = {field.alias or name: field for name, field in annotation.__pydantic_fields__.items()}
    return _list_keys(fields[location[0]].annotation, location[1:]) if location else list(fields)
