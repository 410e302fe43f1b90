"""Field types and validators shared by the sections of a study file."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo
from pydantic_core import InitErrorDetails, ValidationError

from normstudy.errors import format_list
from normstudy.names import normalize_name

STRICT_CONFIG = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f]")


class Section(BaseModel):
    """An immutable section that rejects unknown keys."""

    model_config = ConfigDict(**STRICT_CONFIG, frozen=True)


def raise_key_errors(errors: Mapping[str, str] | Iterable[tuple[str, str]]) -> None:
    """From a validator, report each message of `errors`, if any, under its dotted key."""
    details = [
        InitErrorDetails(
            type="value_error",
            loc=(key,) if key else (),
            input=None,
            ctx={"error": ValueError(message)},
        )
        for key, message in (errors.items() if isinstance(errors, Mapping) else errors)
    ]
    if details:
        raise ValidationError.from_exception_data("study file", details)


def resolve_study_file(name: str, info: ValidationInfo) -> Path:
    """Resolve `name` against the study file's directory, which `info.context` holds.

    Raises
    ------
    ValueError
        If the file does not exist or is outside that directory, which must be self-contained.
    """
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or ":" in name:
        raise ValueError(f"{name} should be in the study file's directory or a subdirectory.")
    path = Path((info.context or {}).get("directory", "."), relative)
    if not path.is_file():
        raise ValueError(f"there is no file {path}.")
    return path


def _validate_single_line(text: str) -> str:
    if _CONTROL_CHARACTER.search(text):
        raise ValueError("should be one line, with no tabs or control characters.")
    return unicodedata.normalize("NFC", text)


def _validate_unique(values: Iterable[object]) -> Iterable[object]:
    seen, duplicates = set[str](), []
    for value in values:
        if (key := normalize_name(str(value))) in seen:
            duplicates.append(f'"{value}"')
        seen.add(key)
    if duplicates:
        raise ValueError(f"has {format_list(duplicates)} more than once. Remove the duplicates.")
    return values


def _wrap_string(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


Name = Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_validate_single_line)]
Unique = AfterValidator(_validate_unique)
Names = Annotated[tuple[Name, ...], Field(min_length=1), BeforeValidator(_wrap_string), Unique]
Money = Annotated[Decimal, Field(gt=0, decimal_places=2)]
FileName = Annotated[Name, AfterValidator(lambda name: name.replace("\\", "/"))]
