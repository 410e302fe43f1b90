"""Write a study as one ZIP file, and find a study's parts among uploaded files."""

import shutil
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit
from sqlalchemy import URL

from normstudy.defaults import get_sqlite_path
from normstudy.errors import NormstudyError, format_list
from normstudy.io.text_file import read_text
from normstudy.io.writer import PRIVATE_MODE, write_atomically
from normstudy.server.context.quotas import list_media_names, read_task_versions
from normstudy.server.db import settings
from normstudy.server.db.backup import create_backup
from normstudy.server.db.engine import Database
from normstudy.server.db.storage import build_sqlite_url
from normstudy.server.lab.files import validate_file_name
from normstudy.server.lab.studies.definition import STUDY_FILE_NAME
from normstudy.server.recruiting.launch.relocation import DESTINATION
from normstudy.study.items.media import MEDIA_SUFFIXES
from normstudy.study.schema import load_study

MAX_FILES = 20_000
MAX_EXPANDED_MEGABYTES = 2000
_ALL_MEDIA_SUFFIXES = {suffix for suffixes in MEDIA_SUFFIXES.values() for suffix in suffixes}
_SQLITE_HEADER = b"SQLite format 3\0"


def write_archive(study_path: Path, url: URL, path: Path) -> None:
    """Write a ZIP file with study.toml, the files that it names, and study.sqlite3.

    Parameters
    ----------
    study_path
        The study file. If the study has moved, recruit.url in the copy is its new address.
    url
        Its database, which may be in use.
    path
        The ZIP file. It is created only if it is complete.
    """
    with (
        TemporaryDirectory() as directory,
        write_atomically(path, mode=PRIVATE_MODE) as temporary_path,
        zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as file,
    ):
        database_path = get_sqlite_path(Path(directory, STUDY_FILE_NAME))
        create_backup(url, database_path)
        with closing(Database(build_sqlite_url(database_path))) as copy:
            file.writestr(STUDY_FILE_NAME, _apply_new_address(read_text(study_path), copy))
            names = list_file_names(study_path, copy)
        file.write(database_path, database_path.name)
        for name in names:
            file.write(study_path.parent / name, name)


def list_file_names(study_path: Path, database: Database) -> list[str]:
    """Return the relative paths of a study's files, with the media of its withdrawn items.

    Raises
    ------
    NormstudyError
        If a stored task names a file that the survey must not send, as it would on request.
    """
    names = {name.replace("\\", "/") for name in load_study(study_path).files}
    for name in _read_stored_media(database):
        if Path(validate_file_name(name)).suffix.lower() not in _ALL_MEDIA_SUFFIXES:
            raise NormstudyError(f"The database has an item whose file, {name}, is not media.")
        if (study_path.parent / name).is_file():
            names.add(name)
    return sorted({Path(name).as_posix() for name in names})


def extract_archives(directory: Path) -> None:
    """Replace the ZIP files in `directory` by their contents, as regular files.

    Raises
    ------
    NormstudyError
        If one is corrupt or has an invalid or repeated path, or together they exceed a limit.
    """
    file_count = byte_count = 0
    for path in sorted(directory.glob("*.zip", case_sensitive=False)):
        try:
            with zipfile.ZipFile(path) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                file_count += len(entries)
                # zipfile reads no more than the size that an entry declares.
                byte_count += sum(entry.file_size for entry in entries)
                if file_count > MAX_FILES or byte_count > MAX_EXPANDED_MEGABYTES * 10**6:
                    raise NormstudyError(
                        f"{path.name} expands to {file_count:,} files and {byte_count // 10**6:,} "
                        f"MB. The limits are {MAX_FILES:,} files and {MAX_EXPANDED_MEGABYTES:,} MB."
                    )
                for entry in entries:
                    _extract_entry(archive, entry, directory)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise NormstudyError(f"{path.name} cannot be read as a ZIP file: {error}.") from None
        path.unlink()


def find_study_file(directory: Path) -> Path:
    """Return the study file at the least depth in `directory`, or raise NormstudyError."""
    paths = [path for path in _list_files(directory) if path.suffix.lower() == ".toml"]
    paths = [path for path in paths if len(path.parts) == len(paths[0].parts)]
    paths = [path for path in paths if get_sqlite_path(path).exists()] or paths
    if len(paths) != 1:
        names = format_list(path.name for path in paths) or "none"
        raise NormstudyError(f"The upload needs one study file, ending in .toml. It has {names}.")
    return paths[0]


def find_database(directory: Path, study_path: Path) -> Path | None:
    """Return the study's default database, or else the only SQLite file in `directory`, if any.

    Raises
    ------
    NormstudyError
        If several files could be the database.
    """
    if (default_path := get_sqlite_path(study_path)).is_file():
        return default_path
    # A damaged file must be reported, or the study would arrive without its answers.
    suffixes = (default_path.suffix, ".sqlite", ".db")
    paths = [p for p in _list_files(directory) if p.suffix in suffixes or _has_sqlite_header(p)]
    if len(paths) > 1:
        names = format_list(path.name for path in paths)
        raise NormstudyError(f"The upload has several databases: {names}. Keep the newest one.")
    return paths[0] if paths else None


def _read_stored_media(database: Database) -> set[str]:
    with database.read() as connection:
        names = list_media_names(read_task_versions(connection).values())
    return {name.replace("\\", "/") for name in names}


def _apply_new_address(text: str, copy: Database) -> str:
    """Return the study file `text`, after making it and `copy` run where the study has moved."""
    with copy.begin_exclusive() as connection:
        if not (url := settings.read_setting(connection, settings.MOVED_TO)):
            return text
        if "recruit" in (document := tomlkit.parse(text)):
            document["recruit"]["url"] = url
        else:
            settings.write_setting(connection, settings.MOVED_TO, None)
            settings.write_setting(connection, DESTINATION, url)
    return tomlkit.dumps(document)


def _extract_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, directory: Path) -> None:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # unbounded memory
        raise ValueError("it must be compressed with the usual method, Deflate")
    if entry.header_offset < 0:  # zipfile would raise OSError, as for a disk failure
        raise ValueError("it has a negative offset")
    path = directory / validate_file_name(entry.filename.replace("\\", "/"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entry) as source, path.open("xb") as target:
            shutil.copyfileobj(source, target)
    except FileExistsError, NotADirectoryError:
        raise NormstudyError(f"The upload has {entry.filename} twice. Keep one.") from None


def _list_files(directory: Path) -> list[Path]:
    """Return the files by depth, without the ._ files that macOS adds to an archive."""
    paths = (p for p in directory.rglob("*") if p.is_file() and not p.name.startswith("._"))
    return sorted(paths, key=lambda path: (len(path.parts), path))


def _has_sqlite_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
