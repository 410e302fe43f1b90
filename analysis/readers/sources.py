"""Read the files at a path into grids, and detect the format of each."""

import filecmp
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from normstudy.analysis.data.export_layout import is_prediction_header, is_result_table
from normstudy.analysis.readers.formats import (
    best_worst,
    ibex,
    jspsych,
    mturk,
    plain,
    qualtrics,
    tools,
)
from normstudy.analysis.readers.formats.base import Format
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.layout.candidates import find_label_columns, find_named_columns
from normstudy.analysis.readers.layout.orientation import find_mean_columns
from normstudy.analysis.readers.options import FILE, ReadOptions
from normstudy.analysis.readers.table import spss
from normstudy.analysis.readers.table.grid import Grid, Origin, build_grid
from normstudy.analysis.readers.table.text_files import read_delimited, read_json
from normstudy.errors import NormstudyError, format_list
from normstudy.io import limits, workbooks
from normstudy.io.delimited import RowPredicate
from normstudy.io.text_file import detect_encoding

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", *workbooks.SUFFIXES, *spss.SUFFIXES)

_SKIPPED_FILES_NOTE = "Files skipped as unlike the ratings beside them; to read one, name it"
_COPY_STEM = re.compile(r"(.+?)( ?\(\d+\)| (- )?(copy|kopie|copia|copie)\b.*)", re.IGNORECASE)
# In the order of detection.
_TOOL_FORMATS = (
    *(ibex.FORMAT, tools.LIMESURVEY, tools.SOSCI, qualtrics.FORMAT, mturk.FORMAT, tools.GORILLA),
    *(jspsych.FORMAT, tools.PSYCHOPY, tools.GOOGLE_FORMS, tools.GORILLA_SHORT_FORM),
)
_FORMATS = (*_TOOL_FORMATS, best_worst.FORMAT, tools.SPSS, plain.FORMAT)


@dataclass(frozen=True, eq=False)
class Source:
    """A grid and its format. Sources with the same `group` form one data set."""

    grid: Grid
    format: Format
    group: str | None = None


def list_files(path: Path, skip: Path | None, import_log: ImportLog) -> list[Path]:
    """Return `path`, or the data files other than `skip` in that directory.

    Excel's "Unicode Text" ends in .txt, but beside other tables a .txt is usually a note.
    """
    if not path.is_dir():
        return [path]
    # Hidden files start with "." and Excel's lock files with "~$".
    paths = sorted(p for p in path.iterdir() if not p.name.startswith((".", "~$")))
    paths = [each for each in paths if each.is_file() and not (skip and each.samefile(skip))]
    table_files = [each for each in paths if each.suffix.lower() in SUFFIXES]
    text_files = [each for each in paths if each.suffix.lower() == ".txt"]
    if not (table_files or text_files):
        raise NormstudyError(f"{path} has no files ending in {format_list(SUFFIXES, limit=10)}.")
    import_log.add_names(_SKIPPED_FILES_NOTE, (each.name for each in text_files if table_files))
    files = table_files or text_files
    skipped = [p for p in files if len(files) > 1 and (is_result_table(p) or _is_copy(p))]
    import_log.add_names("Files skipped as results or copies", (each.name for each in skipped))
    return [each for each in files if each not in skipped]


def _is_copy(path: Path) -> bool:
    """Return whether `path` is a second download, such as "p1 (1).csv", that equals the first."""
    match = _COPY_STEM.fullmatch(path.stem)
    original = path.with_name(f"{match[1]}{path.suffix}") if match else path
    return original != path and original.is_file() and filecmp.cmp(original, path, shallow=False)


def read_grids(
    path: Path,
    sheets: Sequence[str],
    import_log: ImportLog,
    is_header: RowPredicate | None = None,
    *,
    encoding: str | None = None,
    separator: str | None = None,
) -> list[Grid]:
    """Read a file into one grid, or a workbook into a grid for each sheet.

    Parameters
    ----------
    path
        The file.
    sheets
        The workbook sheets to read, or empty for all visible sheets.
    import_log
        Receives the hidden sheets, and the words whose decoding is uncertain.
    is_header
        Recognises the header, if its column names are known.
    encoding, separator
        Each overrides its detection.

    Raises
    ------
    NormstudyError
        If the file is unreadable, too large or malformed.
    """
    suffix = path.suffix.lower()
    if suffix == ".toml":
        raise NormstudyError(f"{path} is a study file, not ratings. Give it with --study.")
    try:
        if workbooks.is_workbook(path):
            rows_by_sheet, hidden_names = workbooks.open_workbook(path, sheets)
            import_log.add_names("Hidden sheets skipped", hidden_names)
            is_named = bool(sheets) or len(rows_by_sheet) > 1
            return [
                build_grid(Origin(path, name if is_named else ""), rows, is_header)
                for name, rows in rows_by_sheet.items()
            ]
        limits.validate_file_size(path, limits.MAX_MEGABYTES)
        if suffix in spss.SUFFIXES:
            return [spss.read_grid(path, encoding)]
        detected = detect_encoding(path, encoding)
        import_log.add_names(detected.warning, detected.uncertain_words)
        if suffix.startswith(".json"):
            return [read_json(path, detected.name)]
        if ibex_separator := ibex.find_separator(path, detected.name):
            return [ibex.read_grid(path, detected.name, ibex_separator)]
        return [read_delimited(path, detected.name, separator, is_header)]
    except OSError as error:
        raise NormstudyError(f"Cannot read {path}: {error.strerror or error}.") from None


def select_sources(path: Path, grids: list[Grid], options: ReadOptions) -> list[Source]:
    """Find the tables of ratings among the `grids` at `path`, skipping notes and summaries.

    Raises
    ------
    NormstudyError
        If there is none.
    """
    if len(grids) == 1 and is_prediction_header(grids[0].header):
        raise NormstudyError(f"{path} holds a model's predictions, not participants' ratings.")
    tables = [grid for grid in grids if grid.row_count and not is_prediction_header(grid.header)]
    sources = [_detect_format(grid, options) for grid in tables]
    sources = [each for each in sources if each.format in _TOOL_FORMATS] or [
        each
        for each in sources
        if len(each.grid.header) > 1 and (len(grids) == 1 or _can_contain_ratings(each))
    ]
    if len(sources) > 1 and "mean" not in options.columns:
        sources = [each for each in sources if not _has_only_means(each, options)] or sources
    if not sources:
        raise NormstudyError(
            f"{path} has no table of ratings. It needs a header row and rows of numbers, with "
            "cells separated by commas, semicolons or tabs. For another, add --separator."
        )
    used = {source.grid.origin for source in sources}
    skipped = (grid.origin.name for grid in grids if grid.origin not in used)
    options.import_log.add_names(_SKIPPED_FILES_NOTE, skipped)
    return sources


def _detect_format(grid: Grid, options: ReadOptions) -> Source:
    signed = (each for each in _FORMATS if all(map(grid.find_columns, each.signature)))
    format = next(each for each in signed if each.is_match(grid, options))
    grid = format.move_replies(format.prepare(grid, options), options.participant_columns)
    if FILE in options.columns.get("rater", "").lower():
        return Source(grid, format, grid.origin.sheet or grid.origin.path.resolve().parent.name)
    return Source(grid, format, format.get_group(grid) if format.get_group else None)


def _can_contain_ratings(source: Source) -> bool:
    """Whether the grid has choices, numbers or labels, and is not Prolific's demographic export."""
    columns = source.grid.columns
    if source.grid.find("Submission id") and source.grid.find("Time taken"):
        return False
    return (
        source.format is best_worst.FORMAT
        or any(column.is_numeric for column in columns)
        or bool(find_named_columns("rating", columns) or find_label_columns(columns))
    )


def _has_only_means(source: Source, options: ReadOptions) -> bool:
    if source.format is not plain.FORMAT or options.rating_columns:
        return False
    has_answers = any(find_named_columns(role, source.grid.columns) for role in ("rater", "rating"))
    return not has_answers and bool(find_mean_columns(Layout(source.grid, source.format, options)))
