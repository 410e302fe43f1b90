"""Parse CSV and TSV files, detecting the separator. It does not import pandas."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import unescape_formula
from normstudy.io.limits import MAX_CELLS
from normstudy.io.text_file import open_text

SAMPLE_ROWS = 50
_SEPARATORS = "\t;,|"  # the earlier one wins a tie, because commas also occur inside numbers
_SAMPLE_LINES = 1000  # one row of multi-line questions can span hundreds of lines
_SAMPLE_CHARACTERS = 1_000_000
_MAX_CELL_LENGTH = 100_000_000  # jsPsych can store whole images in a cell
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\xad"))
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c"  # significant only inside a cell
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
_LEADING_JSON = re.compile(r'^\{"[^{}\n]*\}(?=,)', re.MULTILINE)

type RowPredicate = Callable[[Sequence[str]], bool]


class _SeparatorScore(NamedTuple):
    """How a separator splits the sample. Only rows of the dominant width are counted."""

    separator_count: int
    row_count: int
    first_index: int  # of the first row with at least that width


def read_rows(
    path: Path,
    is_header: RowPredicate | None = None,
    *,
    encoding: str | None = None,
    separator: str | None = None,
) -> Iterator[list[str]]:
    """Yield the raw cells of each row, including empty rows.

    Parameters
    ----------
    path
        The file. A first line such as `sep=;` overrides separator detection.
    is_header
        Recognises the header. It takes precedence over counting separators, which fails when
        cells contain lists or sentences.
    encoding, separator
        Each overrides its detection.

    Raises
    ------
    NormstudyError
        If the file is not text, or its quoting is invalid.
    """
    with open_text(path, encoding) as file:
        sample = file.read(_SAMPLE_CHARACTERS)
        file.seek(0)
        if declaration := _SEPARATOR_LINE.match(sample):
            lines = chain([""], islice(file, 1, None))  # the empty line preserves row numbers
            yield from _parse_rows(lines, separator or declaration[1], path)
        elif separator:
            yield from _parse_rows(file, separator, path)
        elif _is_saved_unsplit(sample):
            yield from split_first_column(_create_reader(file, ";"), path)
        else:
            yield from _parse_rows(file, _choose_separator(sample, is_header), path)


def detect_separator(path: Path, encoding: str | None = None) -> str:
    """Return the separator that the file at `path` declares, or the one that splits it best."""
    with open_text(path, encoding) as file:
        sample = file.read(_SAMPLE_CHARACTERS)
    declaration = _SEPARATOR_LINE.match(sample)
    return declaration[1] if declaration else _infer_separator(sample)


def estimate_cell_count(path: Path, separator: str) -> int:
    """Return a fast lower bound on the cell count, or 0 if the file cannot exceed `MAX_CELLS`."""
    if path.stat().st_size <= MAX_CELLS:
        return 0
    cell_count = quote_parity = 0
    with path.open("rb") as file:
        while block := file.read(_SAMPLE_CHARACTERS):
            parts = block.split(b'"')
            unquoted = b"".join(parts[quote_parity::2])
            cell_count += unquoted.count(separator.encode()) + unquoted.count(b"\n")
            quote_parity = (quote_parity + len(parts) - 1) % 2
    return cell_count


def split_first_column(rows: Iterable[Sequence[str]], path: Path) -> Iterator[list[str]]:
    """Recover a comma-separated table that a spreadsheet split at semicolons only.

    Raises
    ------
    NormstudyError
        If a recovered row of `path` differs in width from the first.
    """
    width = 0
    lines = io.StringIO(_join_lines(rows), newline="")
    for number, row in enumerate(_parse_rows(lines, ",", path), 1):
        width = width or len(row)
        if row and len(row) != width:
            raise NormstudyError(
                f"{path}, row {number}: a spreadsheet put each line in one cell, and lost the "
                "quotes around a value. Use the file as it was before the spreadsheet opened it."
            )
        yield row


def is_unsplit(rows: Iterable[Sequence[str]]) -> bool:
    """Return whether the first `rows` each hold one line of a comma-separated table in one cell."""
    sample = list(filter(any, islice(rows, _SAMPLE_LINES)))
    if len(sample) < 2 or any(sample[0][1:]) or "," not in sample[0][0]:
        return False
    header_width, *widths = map(len, _parse_sample(_join_lines(sample), ","))
    unsplit_count = sum(not any(row[1:]) or row[0].count(",") > 1 for row in sample)
    matching_count = sum(max(1, header_width / 2) < width <= header_width for width in widths)
    return unsplit_count > len(sample) / 2 and matching_count > len(widths) / 2


def clean_cell(cell: str) -> str:
    """Remove surrounding whitespace, invisible characters and the formula guard from `cell`."""
    if not cell.isascii():
        cell = cell.translate(_INVISIBLE_CHARACTERS).strip().strip(_DIRECTION_MARKS)
    return unescape_formula(cell.strip())


def clean_cells(cells: Sequence[str]) -> list[str]:
    """Apply `clean_cell` to each of `cells`, with a fast path for plain ASCII."""
    text = "".join(cells)
    return list(map(str.strip if text.isascii() and "'" not in text else clean_cell, cells))


def normalize_column_name(cell: str) -> str:
    """Return the letters and digits of `cell`, case-folded."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def _parse_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[list[str]]:
    row_count = 0
    try:
        for row in _create_reader(lines, separator, strict=True):
            row_count += 1
            yield row
    except csv.Error:
        raise NormstudyError(
            f"{path}, row {row_count + 1}: there is an unclosed or stray quotation mark. Only a "
            "comma, a semicolon or a tab may separate quoted cells."
        ) from None


def _create_reader(lines: Iterable[str], sep: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(_MAX_CELL_LENGTH)
    return csv.reader(lines, delimiter=sep, skipinitialspace=strict, strict=strict)


def _parse_sample(text: str, separator: str, row_count: int = SAMPLE_ROWS) -> list[list[str]]:
    return list(islice(_create_reader(io.StringIO(text, newline=""), separator), row_count))


def _is_saved_unsplit(sample: str) -> bool:
    """Saving unsplit lines as CSV quotes some of them, or pads them with semicolons."""
    if not ('"' in sample or ";" in sample):
        return False
    rows = _parse_sample(sample, ";", _SAMPLE_LINES)
    if not is_unsplit(rows):
        return False
    comma_rows = _parse_sample(sample, ",", len(rows))
    quoted = [row[0] for row in comma_rows if len(row) == 1 and "," in row[0]]
    is_padded = len(next(filter(any, rows))) > 1
    return is_padded or any(',"' in line for line in quoted) or len(quoted) > len(comma_rows) / 2


def _join_lines(rows: Iterable[Sequence[str]]) -> str:
    """Rejoin rows, and restore the quotes that a leading Qualtrics JSON value has lost."""
    text = "\n".join(";".join(row).rstrip(";") for row in rows)
    return _LEADING_JSON.sub(lambda match: '"' + match[0].replace('"', '""') + '"', text)


def _choose_separator(sample: str, is_header: RowPredicate | None) -> str:
    separator = _infer_separator(sample)
    for candidate in separator + _SEPARATORS if is_header else "":
        header = next(filter(is_header, _parse_sample(sample, candidate)), [])
        if len(header) > 1:
            return candidate
        if header:  # a single column, whose cells may contain unquoted commas or semicolons
            separator = "\t"
    return separator


def _infer_separator(sample: str) -> str:
    scores = {separator: _score_separator(sample, separator) for separator in _SEPARATORS}
    dominant = max(scores, key=lambda separator: scores[separator].separator_count)
    best = scores[dominant]
    # Decimal commas can outnumber the separators, but they do not split the header.
    for separator, score in scores.items():
        if score.row_count > best.row_count and score.first_index < best.first_index:
            return separator
    return dominant


def _score_separator(sample: str, separator: str) -> _SeparatorScore:
    widths = list(map(len, _parse_sample(sample, separator))) if separator in sample else []
    row_counts = Counter(width for width in widths if width > 1)
    if not row_counts:
        return _SeparatorScore(0, 0, 0)
    dominant = max(row_counts, key=lambda width: (width - 1) * row_counts[width])
    first_index = next(index for index, width in enumerate(widths) if width >= dominant)
    return _SeparatorScore((dominant - 1) * row_counts[dominant], row_counts[dominant], first_index)
