"""Validate the image, audio and video files that a study file names."""

from functools import partial
from pathlib import Path
from typing import Annotated

import filetype
from pydantic import AfterValidator, ValidationInfo

from normstudy.errors import format_list
from normstudy.study.fields import FileName, resolve_study_file

# The formats that current browsers decode, by key of the study file.
MEDIA_SUFFIXES = {
    "picture": (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"),
    "audio": (".mp3", ".wav", ".m4a", ".ogg", ".opus", ".flac"),
    "video": (".mp4", ".webm"),
}
MAX_CLIP_MEGABYTES = 100  # a page loads a whole clip before playing it
_SVG_HEADER_BYTES = 100_000


def _validate_media_file(key: str, name: str, info: ValidationInfo) -> str:
    if info.context is None:  # a stored task, whose files are not checked again
        return name
    path = resolve_study_file(name, info)
    if path.suffix.lower() not in MEDIA_SUFFIXES[key]:
        raise ValueError(f"{name} should end in one of {format_list(MEDIA_SUFFIXES[key])}.")
    if not _has_media_header(path, is_image=key == "picture"):
        raise ValueError(f"{name} is empty, damaged or not a {key} file. Save it again.")
    if key != "picture" and path.stat().st_size > MAX_CLIP_MEGABYTES * 10**6:
        raise ValueError(f"{name} is over the limit of {MAX_CLIP_MEGABYTES} MB. Compress it.")
    return name


def _has_media_header(path: Path, *, is_image: bool) -> bool:
    if path.suffix.lower() == ".svg":
        with path.open("rb") as file:
            return b"svg" in file.read(_SVG_HEADER_BYTES)
    # Audio and video share their container formats.
    return str(filetype.guess_mime(path)).startswith("image" if is_image else ("audio", "video"))


PictureFile = Annotated[FileName, AfterValidator(partial(_validate_media_file, "picture"))]
AudioFile = Annotated[FileName, AfterValidator(partial(_validate_media_file, "audio"))]
VideoFile = Annotated[FileName, AfterValidator(partial(_validate_media_file, "video"))]
