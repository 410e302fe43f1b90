"""Read ratings files into the ratings table, or list what is ambiguous about them."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from normstudy.analysis.data import export_layout, fingerprints
from normstudy.analysis.data.provenance import attach_provenance
from normstudy.analysis.data.schema import COLUMNS, DESIGN_COLUMNS
from normstudy.analysis.readers import exports, options, questions, sources
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.layout.candidates import list_candidates
from normstudy.analysis.readers.options import (
    FilterOption,
    OptionTexts,
    ReadOptions,
    RecodeOption,
    StrPath,
    ValuesOption,
)
from normstudy.analysis.readers.pipeline import build_ratings
from normstudy.analysis.readers.questions import ImportQuestion, Inspection, QuestionError
from normstudy.analysis.readers.saved_options import load_options
from normstudy.analysis.readers.validation import items
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study, load_study

_MAX_QUESTIONS = 20
_PREVIEW_ROWS = 20
_RESERVED_NAMES = {*COLUMNS, *DESIGN_COLUMNS} - {"list", "participant"}


def read_ratings(
    paths: StrPath | Iterable[StrPath],
    *,
    study: Study | StrPath | None = None,
    columns: str | Iterable[str] | Mapping[str, str] | None = None,
    rating_columns: ValuesOption = None,
    sheet: ValuesOption = None,
    names: StrPath | None = None,
    extract: str | None = None,
    keep: FilterOption = None,
    drop: FilterOption = None,
    missing: ValuesOption = None,
    unknown: ValuesOption = None,
    scale: ValuesOption = None,
    reverse: FilterOption = None,
    pool: bool = False,
    recode: RecodeOption = None,
    repeats: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    import_options: StrPath | None = None,
    participant_columns: str | Iterable[str] = (),
) -> pd.DataFrame:
    """Read ratings files into one table, detecting the format of each.

    Each option takes the text of its command-line equivalent, or Python values, as in
    `columns={"rater": "id"}, drop={"rater": ["p1", "p2"]}, missing=-99, scale=(1, 7)`.
    docs/importing.md has the details.

    Parameters
    ----------
    paths
        Files, directories of files, or exports.
    study
        A study or its file, which names the category-feature pairs and resolves some ambiguities.
    columns
        The source of each role, such as the rater or the item: a column, several joined by "+",
        "@row", "@column", "@file" or "@sheet".
    rating_columns
        Patterns for the columns of ratings, where a row has several.
    sheet
        The sheets to read from a workbook.
    names
        A table of item codes and their words, applied after `extract`.
    extract
        A regular expression that captures the item, and optionally its pair, from a code.
    keep, drop, reverse
        The rows to read, to skip and to reverse-code, by the values of a column.
    missing, unknown
        The codes for no answer, and for "I do not know this word".
    scale
        The minimum and maximum possible rating.
    pool
        Whether to read all files and questions as one pair.
    recode
        The number for each answer, as in `{"Tiny": 1}` or, for some columns, `"Q4_*:3=1,4=2"`.
    repeats
        "first", "last" or "mean", for a repeated rating or a repeated participant.
    encoding, separator
        Each overrides its detection.
    import_options
        The file of options that an earlier run saved. The other keywords add to it.
    participant_columns
        Columns that describe the raters, such as "gender". Each is returned as text under the given
        name, missing where it is empty, and is never read as an item or a rating.

    Returns
    -------
    DataFrame
        The columns `category`, `feature`, `rater`, `item` and `rating`, and any optional ones that
        the files have. `get_provenance(table).notes` lists what was skipped.

    Raises
    ------
    NormstudyError
        If a file or option is invalid, or a file is ambiguous. The message then has every open
        question, and a call to copy. `inspect_ratings` returns the same as data.
    """
    keywords = {name: value for name, value in locals().items() if name in options.OPTION_NAMES}
    files = _Files(paths, study, import_options, participant_columns, keywords)
    try:
        return files.read(files.texts)
    except QuestionError as error:
        inspection = files.inspect(error.question)
    context: dict[str, Any] = {"study": str(study)} if isinstance(study, str | PathLike) else {}
    if files.participant_columns:
        context["participant_columns"] = list(files.participant_columns)
    call = questions.format_call(files.paths, context | inspection.options)
    raise questions.AmbiguousImportError(inspection.format_message(call), inspection)


def inspect_ratings(
    paths: StrPath | Iterable[StrPath],
    *,
    study: Study | StrPath | None = None,
    import_options: StrPath | None = None,
    participant_columns: str | Iterable[str] = (),
    **read_options: Any,
) -> Inspection:
    """Find what ratings files hold, and every question that `read_ratings` would ask about them.

    Parameters
    ----------
    paths, study, import_options, participant_columns, **read_options
        As for `read_ratings`.

    Returns
    -------
    Inspection
        Each table's preview and candidates for each role, the questions, and the options and
        ratings that the first choice of each question gives. A table that cannot be read with any
        option is reported as a question without choices.

    Raises
    ------
    NormstudyError
        If a file cannot be parsed, or has no table.
    """
    return _Files(paths, study, import_options, participant_columns, read_options).inspect()


class _Files:
    """Parsed files, which can be read under several sets of options."""

    def __init__(
        self,
        paths: StrPath | Iterable[StrPath],
        study: Study | StrPath | None,
        options_path: StrPath | None,
        participant_columns: str | Iterable[str],
        keywords: Mapping[str, Any],
    ) -> None:
        names = (
            [participant_columns] if isinstance(participant_columns, str) else participant_columns
        )
        self.participant_columns = tuple(dict.fromkeys(names))
        for name in set(map(str.lower, self.participant_columns)) & _RESERVED_NAMES:
            raise NormstudyError(f'"{name}" is reserved, and cannot be a participant column.')
        texts = options.convert_options(keywords)
        self.texts = texts = load_options(Path(options_path), texts) if options_path else texts
        self.paths, self._log = options.parse_paths(paths), ImportLog()
        self._study = load_study(study) if isinstance(study, str | PathLike) else study
        self._names_path = Path(texts["names"][-1]) if "names" in texts else None
        self._names = _load_names(self._names_path, self._log) if self._names_path else {}
        self._parse_options(texts)  # an invalid option is reported before any large file is read
        sheets = options.parse_values(options.get_option(texts, "sheet"))
        overrides = {
            "encoding": options.get_option(texts, "encoding"),
            "separator": options.parse_separator(options.get_option(texts, "separator")),
        }
        self._grids = [
            (
                path,
                [
                    grid
                    for file in sources.list_files(path, self._names_path, self._log)
                    for grid in sources.read_grids(file, sheets, self._log, None, **overrides)
                ],
            )
            for path in map(exports.resolve_ratings_path, self.paths)
        ]

    def read(self, texts: OptionTexts, *, is_provisional: bool = False) -> pd.DataFrame:
        """Return the ratings under the options `texts`, or raise the first open question."""
        read_options = replace(self._parse_options(texts), is_provisional=is_provisional)
        is_export = all(map(export_layout.is_export, self.paths))
        ratings, provenance = build_ratings(
            self._select_sources(read_options), read_options, is_export=is_export
        )
        if path := self._names_path:
            texts = {**texts, "names": (str(path.resolve()),)}
            provenance = replace(
                provenance, files=(*provenance.files, fingerprints.hash_file(path))
            )
        if texts or not is_export:
            provenance = replace(provenance, import_options=tuple(texts.items()))
        return attach_provenance(ratings, exports.merge_records(provenance, self.paths))

    def inspect(self, question: ImportQuestion | None = None) -> Inspection:
        """Take the first choice of each question, starting with `question`, until none is open."""
        texts, asked, ratings = self.texts, list[ImportQuestion](), None
        while ratings is None and len(asked) < _MAX_QUESTIONS:
            if question:
                if question in asked:
                    break
                asked.append(question)
                if not question.choices:
                    break
                answer = options.convert_options(question.choices[0].options)
                texts = options.merge_options(texts, answer)
            try:
                ratings = self.read(texts, is_provisional=questions.has_placeholders(texts))
            except QuestionError as error:
                question = error.question
            except NormstudyError as error:
                question = ImportQuestion(str(error), ())
        read_options = self._parse_options(self.texts)
        tables = [_inspect_table(each, read_options) for each in self._select_sources(read_options)]
        return Inspection(tuple(tables), tuple(asked), options.to_keywords(texts), ratings)

    def _parse_options(self, texts: OptionTexts) -> ReadOptions:
        parsed = options.parse_options(texts, self._study, self._names, deepcopy(self._log))
        return replace(parsed, participant_columns=self.participant_columns)

    def _select_sources(self, read_options: ReadOptions) -> list[sources.Source]:
        groups = (sources.select_sources(path, grids, read_options) for path, grids in self._grids)
        return [source for group in groups for source in group]


def _inspect_table(source: sources.Source, read_options: ReadOptions) -> questions.TableInspection:
    grid = source.grid
    rows = range(grid.row_count)[:: max(1, grid.row_count // _PREVIEW_ROWS)][:_PREVIEW_ROWS]
    return questions.TableInspection(
        name=grid.origin.name,
        format=source.format.name,
        row_count=grid.row_count,
        preview=pd.DataFrame(map(grid.get_row, rows), grid.row_numbers[rows], list(grid.header)),
        candidates=list_candidates(Layout(grid, source.format, read_options)),
    )


def _load_names(path: Path, import_log: ImportLog) -> dict[str, items.ItemNames]:
    if not path.is_file():
        raise NormstudyError(f"--names {path} is not a file.")
    grids = sources.read_grids(path, (), import_log)
    if not any(grid.header for grid in grids):
        raise NormstudyError(f"--names {path} is empty. It needs the columns code and word.")
    return dict(entry for grid in grids for entry in items.read_names(grid, import_log).items())
