"""Decode users' text files."""

import logging
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import chardet

from normstudy.errors import NormstudyError, format_list
from normstudy.io.limits import MAX_MEGABYTES

# These read some ASCII bytes as other characters, so they could be chosen for valid UTF-8.
_EXCLUDED_ENCODINGS = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "shift_jis_2004")
# A few accented words fit several encodings almost equally, and this is the most common one.
_PRIORS = {"Windows-1252": 1.75}
_NON_ASCII_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]*+[^\0-\xa0][^\0-@\[-`{-\xa0]*")
_UNDECODABLE = 'is not UTF-8 or other text. Save it in UTF-8 (in Excel: Save As, "CSV UTF-8").'

logger = logging.getLogger(__name__)


class Encoding(NamedTuple):
    """A file's encoding and, unless it is Unicode, the first words that depend on it."""

    name: str
    uncertain_words: tuple[str, ...] = ()

    @property
    def warning(self) -> str:
        return f"Text that is not Unicode was read as {self.name}; check its accented words"


def detect_encoding(path: Path, override: str | None = None) -> Encoding:
    """Detect the encoding of the file at `path`, or validate `override` against it.

    Raises
    ------
    NormstudyError
        If the file is not text in the detected encoding.
    """
    if override:
        try:
            override.encode("ascii")  # looking up any other name is deprecated
            path.read_bytes().decode(override)
        except (LookupError, ValueError) as error:
            raise NormstudyError(f'--encoding "{override}" cannot read {path}: {error}.') from None
        return Encoding(override)
    if path.stat().st_size > MAX_MEGABYTES * 1_000_000:  # a vector table, too large to load whole
        return Encoding("utf-8-sig")
    data = path.read_bytes()
    if data.isascii() and b"\0" not in data and b"\x1b" not in data:  # ISO 2022 has escapes
        return Encoding("utf-8")
    candidates = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_EXCLUDED_ENCODINGS,
        max_bytes=len(data) + 1,
    )
    best = max(candidates, key=lambda c: c["confidence"] * _PRIORS.get(str(c["encoding"]), 1))
    name = best["encoding"] or "utf-8"  # chardet names none for ASCII with control characters
    try:
        text = data.decode(name)
    except UnicodeError:
        raise NormstudyError(f"{path} {_UNDECODABLE}") from None
    if "\0" in text:
        raise NormstudyError(f"{path} {_UNDECODABLE}")
    is_certain = name.lower().startswith(("utf", "ascii"))
    matches = () if is_certain else islice(_NON_ASCII_WORD.finditer(text), 10_000)
    return Encoding(name, tuple(dict.fromkeys(match[0] for match in matches)))


def warn_uncertain_encoding(path: Path) -> None:
    """Log a warning if the file at `path` has words whose decoding is a statistical guess."""
    encoding = detect_encoding(path)
    if words := encoding.uncertain_words:
        logger.warning("%s: %s: %s. Save it in UTF-8.", path, encoding.warning, format_list(words))


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    """Open `path` in `encoding` or else its detected one, without translating line endings."""
    return path.open(encoding=encoding or detect_encoding(path).name, errors="replace", newline="")


def read_text(path: Path) -> str:
    """Read `path` in its detected encoding, translating each line ending to a line feed."""
    return path.read_text(detect_encoding(path).name)
