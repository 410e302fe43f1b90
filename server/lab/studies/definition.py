"""A study file with the files that it names, and its copy on a replica's disk."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from unicodedata import normalize

from normstudy.errors import NormstudyError
from normstudy.io.writer import write_file
from normstudy.server.db.engine import Database
from normstudy.server.lab.files import copy_files, iter_chunks, validate_file_name
from normstudy.study.loader import InvalidKeysError
from normstudy.study.schema import Study, load_study

STUDY_FILE_NAME = "study.toml"


@dataclass(frozen=True)
class Definition:
    """The text of a study file, and the ids of stored files by the name that the text uses."""

    text: str
    files: Mapping[str, str] = field(default_factory=dict)


def normalize_file_name(name: str) -> str:
    """Return the key of `Definition.files` for a file that a study file or an upload names."""
    return PurePosixPath(normalize("NFC", name.strip()).replace("\\", "/")).as_posix()


class DefinitionCache:
    """Copies of one study's definitions, which the loader and the survey read as ordinary files.

    Parameters
    ----------
    control
        The database that stores the files.
    directory
        Holds the copies. It can be deleted whenever the lab is stopped.
    """

    def __init__(self, control: Database, directory: Path) -> None:
        self._control, self.directory = control, directory

    def create_temporary_directory(self) -> TemporaryDirectory[str]:
        """Return a directory for `write`, which needs one on the cache's file system."""
        self.directory.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(dir=self.directory)

    def write(self, definition: Definition, directory: Path) -> Path:
        """Write `definition` to the empty `directory`, and return the path of its study file."""
        missing_ids = [i for i in definition.files.values() if not (self.directory / i).exists()]
        copy_files(self._control, dict(zip(missing_ids, missing_ids, strict=True)), self.directory)
        for name, file_id in definition.files.items():
            path = directory / validate_file_name(name)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.hardlink_to(self.directory / file_id)
            except FileExistsError, NotADirectoryError:
                raise NormstudyError(f'The file "{name}" clashes with another name.') from None
        write_file(directory / STUDY_FILE_NAME, definition.text.encode())
        return directory / STUDY_FILE_NAME

    @contextmanager
    def open_copy(self, definition: Definition) -> Iterator[Path]:
        """Yield the study file of a temporary copy. An error loses the copy's directory name."""
        with self.create_temporary_directory() as directory:
            prefix = directory + os.sep
            try:
                yield self.write(definition, Path(directory))
            except NormstudyError as error:
                error.args = (str(error).replace(prefix, ""),)
                if isinstance(error, InvalidKeysError):
                    error.errors = [
                        each._replace(message=each.message.replace(prefix, ""))
                        for each in error.errors
                    ]
                raise

    def load_study(
        self, definition: Definition, contents: Mapping[str, bytes] | None = None
    ) -> Study:
        """Validate `definition` as `check` does, with the `contents` of files not yet stored."""
        with self.open_copy(definition) as path:
            for name, content in (contents or {}).items():
                write_file(path.parent / name, content)
            return load_study(path)

    def has_same_content(self, first_id: str, second_id: str) -> bool:
        """Check whether two stored files are equal."""
        if first_id == second_id:
            return True
        chunks = zip_longest(*(iter_chunks(self._control, i) for i in (first_id, second_id)))
        return all(first == second for first, second in chunks)

    def get_study_path(self, version_id: str, definition: Definition) -> Path:
        """Return the study file of a saved version, which is written on the first call."""
        target = self.directory / f"version-{version_id}"
        if not target.exists():
            with self.create_temporary_directory() as directory:
                self.write(definition, Path(directory, target.name))
                with suppress(OSError):  # another process has just written it
                    Path(directory, target.name).rename(target)
        return target / STUDY_FILE_NAME
