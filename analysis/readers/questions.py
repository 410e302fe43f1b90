"""The questions that an ambiguous file raises, and the message that shows them."""

import shlex
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from normstudy.analysis.data.schema import COLUMNS, PAIR_COLUMNS
from normstudy.analysis.readers.options import convert_options, format_values
from normstudy.errors import NormstudyError, format_list
from normstudy.formatting import format_count

PLACEHOLDER = "?"  # in --recode, for a number that only the user knows

_PREVIEW_COLUMNS = 30
_CELL_WIDTH = 30


class ImportChoice(NamedTuple):
    """One answer to a question, and the keywords of `read_ratings` that give it."""

    description: str
    options: Mapping[str, Any]


class ImportQuestion(NamedTuple):
    """An ambiguity. The first choice is suggested. With none, the file must be corrected."""

    text: str
    choices: tuple[ImportChoice, ...]


class TableInspection(NamedTuple):
    """One file or sheet.

    Attributes
    ----------
    name, format, row_count
        The file's name, a description of its format, and its number of data rows.
    preview
        A sample of rows, as text, without the tool's extra header rows.
    candidates
        For each role, values for `columns` from the most to the least plausible. Under
        "rating_columns", the patterns for that option.
    """

    name: str
    format: str
    row_count: int
    preview: pd.DataFrame
    candidates: dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Inspection:
    """What `inspect_ratings` found.

    Attributes
    ----------
    tables
        The files and sheets that can hold ratings.
    questions
        Every open question, given the first choice of those before it.
    options
        The given keywords of `read_ratings`, with the first choice of each question added.
    ratings
        The result of `options`, or None if they do not suffice. Where `recode` has a "?", the
        ratings are arbitrary.
    """

    tables: tuple[TableInspection, ...]
    questions: tuple[ImportQuestion, ...]
    options: dict[str, Any]
    ratings: pd.DataFrame | None

    def format_message(self, command: str) -> str:
        """Return the preview and the questions, followed by `command`, which has `options`."""
        count = format_count(len(self.questions), "open question")
        sections = [f"Nothing was written, since the import has {count}.", self._format_table()]
        for number, question in enumerate(self.questions, 1):
            lines = [f"{number}. {textwrap.indent(question.text, '   ').lstrip()}"]
            for choice in question.choices:
                lines.append(f"   - {choice.description}: {format_options(choice.options)}")
            sections.append("\n".join(lines))
        if self.ratings is not None:
            sections.append(self._format_result(self.ratings))
        advice = "This has the first answer to each question. Replace any that does not fit"
        if has_placeholders(self.options):
            advice += f", and each {PLACEHOLDER} with a number"
        return "\n\n".join([*sections, f"{advice}:\n  {command}"])

    def _format_table(self) -> str:
        table, *others = self.tables
        suffix = f" (and {format_count(len(others), 'other table')})" if others else ""
        lines = [
            f"{table.name}{suffix} is {table.format}, with {format_count(table.row_count, 'row')}:"
        ]
        for number, (name, values) in enumerate(table.preview.items(), 1):
            if examples := [shorten(value) for value in dict.fromkeys(values) if value]:
                lines.append(
                    f"  {number:>3}  {shorten(str(name)):{_CELL_WIDTH}}  {' | '.join(examples[:3])}"
                )
        if len(lines) > _PREVIEW_COLUMNS + 2:
            half = _PREVIEW_COLUMNS // 2
            lines[half + 1 : -half] = [f"       ({len(lines) - 2 * half - 1:,} more columns)"]
        return "\n".join(lines)

    def _format_result(self, ratings: pd.DataFrame) -> str:
        pairs = ratings[PAIR_COLUMNS].drop_duplicates()
        counts = [format_count(ratings[role].nunique(), role) for role in ("item", "rater")]
        columns = COLUMNS[:-1] if has_placeholders(self.options) else COLUMNS
        rows = ratings[columns].head(3).map(lambda value: shorten(str(value)))
        return (
            f"The first answers give {format_count(len(ratings), 'rating')} of "
            f"{' by '.join(counts)}, on {format_list(map(shorten, pairs['feature']), limit=5)}:\n"
            + textwrap.indent(rows.to_string(index=False), "  ")
        )


class QuestionError(NormstudyError):
    """Ends one pass over the files. The inspection takes the first choice, and starts another."""

    def __init__(self, text: str, *choices: ImportChoice) -> None:
        super().__init__(text)
        self.question = ImportQuestion(text, choices)


class AmbiguousImportError(NormstudyError):
    """The files have open questions, which are in `inspection`."""

    def __init__(self, message: str, inspection: Inspection | None = None) -> None:
        super().__init__(message)
        self.inspection = inspection


def has_placeholders(options: Mapping[str, Any]) -> bool:
    """Return whether `recode` in `options` leaves a number to the user."""
    return f"={PLACEHOLDER}" in str(options.get("recode"))


def format_recoding(answers: Iterable[str], target: str = PLACEHOLDER) -> str:
    """Return a value of --recode that maps each of `answers` to `target`."""
    template = format_values(f"{answer}={target}" for answer in answers)
    return f"*:{template}" if ":" in template else template


def build_choice(description: str, **options: Any) -> ImportChoice:
    """Return the choice that sets the keywords `options` of `read_ratings`."""
    return ImportChoice(description, options)


def list_arguments(options: Mapping[str, Any]) -> list[str]:
    """Return keywords of `read_ratings` as command-line arguments."""
    arguments = []
    for name, texts in convert_options(options).items():
        flag = f"--{name.replace('_', '-')}"
        for text in texts:
            is_joined = text.startswith("-")
            arguments += (
                [flag] if name == "pool" else [f"{flag}={text}"] if is_joined else [flag, text]
            )
    return arguments


def format_options(options: Mapping[str, Any]) -> str:
    """Return keywords of `read_ratings` as they are typed in a shell."""
    return shlex.join(list_arguments(options))


def format_call(paths: Sequence[object], options: Mapping[str, Any]) -> str:
    """Return the Python expression that reads `paths` with `options`."""
    source = str(paths[0]) if len(paths) == 1 else list(map(str, paths))
    keywords = (f"{name}={value!r}" for name, value in options.items())
    return f"read_ratings({', '.join([repr(source), *keywords])})"


def shorten(text: str, width: int = _CELL_WIDTH) -> str:
    """Return `text` on one line of at most `width` characters, omitting its middle."""
    text, half = " ".join(text.split()), width // 2
    return text if len(text) <= width else f"{text[:half]}…{text[1 - half :]}"
