"""Read a spaCy package's vectors from its files, without running its code."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from itertools import batched
from pathlib import Path

import msgpack  # type: ignore[import-untyped]
import numpy as np

from normstudy.analysis.arrays import Float32Array, FloatArray
from normstudy.analysis.models.vectors import interface, spacy_keys, values
from normstudy.errors import NormstudyError

_OFFICIAL_NAME = re.compile(r"[a-z]{2,3}_(core|dep|ent|vectors)_[a-z]+_(sm|md|lg|trf)")


@dataclass(frozen=True)
class SpacyVectors:
    """The word vectors in a spaCy pipeline's `vocab_directory`."""

    vocab_directory: Path

    def __post_init__(self) -> None:
        with self._wrap_errors("vectors.cfg") as path:
            mode = json.loads(path.read_bytes()).get("mode") if path.exists() else None
        if mode == "floret":
            raise NormstudyError(
                f"{self.name} has floret (subword) vectors, which are not supported. Use spaCy to "
                "save the vectors of your items and anchors as a CSV table, and pass that."
            )
        if not self._row_by_key:
            raise NormstudyError(f"{self.name} has no word vectors. Use a package named *_lg.")

    @property
    def name(self) -> str:
        """The pipeline directory's name, which includes the package's version."""
        return self.vocab_directory.parent.name

    @property
    def files(self) -> Sequence[Path]:
        return [self.vocab_directory / "vectors", self.vocab_directory / "key2row"]

    def read(self, tokens: Iterable[str]) -> dict[str, FloatArray]:
        row_by_word = self._find_rows(list(tokens))
        rows = self._read_rows(list(row_by_word.values()))
        words, vectors = values.build_block(list(row_by_word), rows, self.name)
        return dict(zip(words, vectors.astype(float), strict=True))

    def iter_blocks(self) -> Iterator[interface.Block]:
        with self._wrap_errors("strings.json") as path:
            strings = json.loads(path.read_bytes())
        row_by_word = self._find_rows([*strings, *spacy_keys.SYMBOL_KEYS])
        in_file_order = sorted(row_by_word, key=lambda word: row_by_word[word])
        for words in batched(in_file_order, values.BLOCK_ROWS, strict=False):
            rows = self._read_rows([row_by_word[word] for word in words])
            yield values.build_block(words, rows, self.name)

    @cached_property
    def _row_by_key(self) -> dict[int, int]:
        with self._wrap_errors("key2row") as path:
            return dict(msgpack.unpackb(path.read_bytes(), strict_map_key=False))

    def _find_rows(self, words: list[str]) -> dict[str, int]:
        keys = zip(words, spacy_keys.compute_keys(words), strict=True)
        return {word: self._row_by_key[key] for word, key in keys if key in self._row_by_key}

    def _read_rows(self, indices: list[int]) -> Float32Array:
        """Memory-map the file on each call, so that pages read earlier are released."""
        with self._wrap_errors("vectors") as path:
            return np.array(np.lib.format.open_memmap(path, mode="r")[indices], np.float32)

    @contextmanager
    def _wrap_errors(self, file_name: str) -> Iterator[Path]:
        path = self.vocab_directory / file_name
        try:
            yield path
        except OSError, ValueError, TypeError, IndexError:
            raise NormstudyError(
                f"{path} is missing or corrupted. Reinstall its package."
            ) from None


def open_directory(directory: Path) -> SpacyVectors | None:
    """Open the spaCy vectors in a package, pipeline or vocab `directory`.

    Returns
    -------
    SpacyVectors or None
        None if `directory` is none of these.

    Raises
    ------
    NormstudyError
        If it has several pipelines, or no usable word vectors.
    """
    nested = sorted(directory.glob("*/vocab")) if (directory / "meta.json").is_file() else []
    paths = [p for p in (directory, directory / "vocab", *nested) if (p / "key2row").is_file()]
    if len(paths) > 1:
        raise NormstudyError(f"{directory} has several pipelines. Pass one, as {paths[-1].parent}")
    return SpacyVectors(paths[0].resolve()) if paths else None


def open_package(name: str) -> SpacyVectors | None:
    """Open the vectors of the installed spaCy package `name`, without importing it.

    Returns
    -------
    SpacyVectors or None
        None if `name` is not a spaCy package.

    Raises
    ------
    NormstudyError
        If `name` has the form of an official package, but is not installed.
    """
    package = name.replace("-", "_")
    spec = PathFinder.find_spec(package) if package.isidentifier() else None
    for directory in (spec and spec.submodule_search_locations) or ():
        if vectors := open_directory(Path(directory)):
            return vectors
    if _OFFICIAL_NAME.fullmatch(package):
        raise NormstudyError(
            f"The spaCy package {package} is not installed. Pass its directory, or run: "
            f"pip install spacy && python -m spacy download {package}"
        )
    return None
