"""An item: its id, the one or two parts that participants see, and the researcher's columns."""

import re
from dataclasses import field
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, field_validator
from pydantic.dataclasses import dataclass

from normstudy.study.fields import STRICT_CONFIG, Name, Names
from normstudy.study.items.media import AudioFile, PictureFile, VideoFile

CHECK_ID = "(attention check {})"
BOLD_PATTERN = re.compile(r"\*\*([^*\s](?:[^*]*[^*\s])?)\*\*")

_CHECK_ID_PATTERN = re.compile(r"\(attention check \d+\)")


class Part(NamedTuple):
    """One stimulus: a text, in which `**` marks bold, with or without media files."""

    text: str | None = None
    picture: str | None = None
    audio: str | None = None
    video: str | None = None

    @property
    def plain_text(self) -> str | None:
        return self.text and BOLD_PATTERN.sub(r"\1", self.text)

    @property
    def media_files(self) -> list[str]:
        return [name for name in self[1:] if name]


# The fields of `Item` that define each of its parts.
PART_KEYS = (Part._fields, tuple(f"{key}2" for key in Part._fields))


@dataclass(frozen=True, slots=True, config=STRICT_CONFIG)
class Item:
    """An item. Results use `id`; participants see `parts`."""

    id: Name
    text: Name | None = None
    picture: PictureFile | None = None
    audio: AudioFile | None = None
    video: VideoFile | None = None
    text2: Name | None = None
    picture2: PictureFile | None = None
    audio2: AudioFile | None = None
    video2: VideoFile | None = None
    # Neither is shown, so neither is stored with a task.
    list: Names | None = field(default=None, compare=False)  # None is every list
    columns: dict[str, str] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return self.id

    @property
    def parts(self) -> tuple[Part, ...]:
        """One or two stimuli. The first is `id` if it has neither text nor media."""
        first = Part(self.text, self.picture, self.audio, self.video)
        second = Part(self.text2, self.picture2, self.audio2, self.video2)
        first = first if any(first) else Part(self.id)
        return (first, second) if any(second) else (first,)

    @field_validator("id")
    @classmethod
    def _validate_id(cls, name: str) -> str:
        if _CHECK_ID_PATTERN.fullmatch(name):
            raise ValueError(f'"{name}" is reserved. Set attention_checks to add such checks.')
        return name


def derive_item_id(keys: dict[str, object]) -> str:
    """Name an item that has no id after its parts: their texts, or else their files' names."""
    parts = (Part(*(str(keys.get(key, "")) for key in part_keys)) for part_keys in PART_KEYS)
    return " / ".join(
        part.plain_text or PurePosixPath(part.media_files[0].replace("\\", "/")).stem
        for part in parts
        if any(part)
    )


def _expand_entry(entry: object) -> object:
    """Expand a word, a list of two texts, or a table without `id` to the fields of an item."""
    if isinstance(entry, list):
        if len(entry) != len(PART_KEYS):
            raise ValueError(f"a two-part item should list two texts, got {len(entry)}.")
        entry = {"text": entry[0], "text2": entry[1]}
    if isinstance(entry, dict) and "id" not in entry and (item_id := derive_item_id(entry)):
        return {"id": item_id, **entry}
    return entry if isinstance(entry, dict | Item) else {"id": entry}


AnyItem = Annotated[Item, BeforeValidator(_expand_entry)]
