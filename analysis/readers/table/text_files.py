"""Read delimited text and JSON into grids."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from normstudy.analysis.readers.table.grid import (
    EncodedCells,
    Grid,
    Origin,
    build_grid,
    clean_encoded_cells,
    encode_rows,
)
from normstudy.errors import NormstudyError
from normstudy.io import delimited
from normstudy.io.limits import validate_cell_count

_WHITESPACE = re.compile(r"\s*")
_MIN_BULK_BYTES = 500_000
_MAX_SEPARATE_COLUMNS = 60
_ROW_END = "\1"


def read_delimited(
    path: Path, encoding: str, separator: str | None, is_header: delimited.RowPredicate | None
) -> Grid:
    """Read a CSV or TSV file. `is_header` recognises its header, if the names are known."""
    detected = separator or delimited.detect_separator(path, encoding)
    validate_cell_count(path, delimited.estimate_cell_count(path, detected))
    rows = delimited.read_rows(path, is_header, encoding=encoding, separator=separator)
    sample = list(islice(rows, delimited.SAMPLE_ROWS))
    cells = _parse_in_bulk(path, encoding, detected, sample) or chain(sample, rows)
    return replace(build_grid(Origin(path), cells, is_header), separator=detected)


def read_json(path: Path, encoding: str) -> Grid:
    """Read a list of records, or one such list on each line as JATOS saves them."""
    values = _read_json_values(path, encoding)
    return build_record_grid(path, [record for value in values for record in _get_records(value)])


def build_record_grid(path: Path, records: Sequence[Mapping[str, object]]) -> Grid:
    """Build a grid with a row for each of `records`, and a column for each of their keys."""
    header = list(dict.fromkeys(key for record in records for key in record))
    validate_cell_count(path, len(records) * len(header))
    rows = ([format_json_cell(record.get(key)) for key in header] for record in records)
    return build_grid(Origin(path), chain([list(map(format_json_cell, header))], rows), any)


def format_json_cell(value: object) -> str:
    """Format `value` as jsPsych would in a CSV cell."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JavaScript can emit lone surrogates


def parse_json_cell(text: str) -> object:
    """Return the JSON array or object in `text`, or `text` itself if it has none."""
    try:
        return json.loads(text) if text.startswith(("[", "{")) else text
    except ValueError, RecursionError:
        return text


def _parse_in_bulk(
    path: Path, encoding: str, separator: str, sample: list[list[str]]
) -> EncodedCells | None:
    """Parse a large file with pandas, which is fast but lenient, if each line is one row.

    `sample` is the first rows from the strict parser, with which the result must agree.
    """
    if path.stat().st_size < _MIN_BULK_BYTES or not separator.isascii():
        return None
    head, data = encode_rows(path, sample), path.read_text(encoding).encode()
    data += b"" if data.endswith(b"\n") else b"\n"
    shape = data.count(b"\n"), head.codes.shape[1]
    try:
        if shape[1] > _MAX_SEPARATE_COLUMNS:
            codes, texts = _parse_as_one_column(data, separator, shape)
        else:
            has_row_names = len(set(head.codes[:, 0])) > len(sample) / 2
            codes, texts = _parse_columns(data, separator, shape, has_row_names=has_row_names)
    except ValueError:
        return None
    cells = clean_encoded_cells(codes, texts)
    is_consistent = np.array_equal(cells.texts[cells.codes[: len(sample)]], head.texts[head.codes])
    return cells if is_consistent else None


def _parse_columns(
    data: bytes, separator: str, shape: tuple[int, int], *, has_row_names: bool
) -> tuple[np.ndarray, list[str]]:
    # pandas sorts a column's categories, which is slow if each row has its own.
    dtypes = {i: "object" if has_row_names and not i else "category" for i in range(shape[1])}
    table = _read_csv(data, dtypes, sep=separator)
    codes, texts = np.empty(shape, np.int32, order="F"), [""]
    for index, (_, column) in enumerate(table.items()):
        is_encoded = column.dtype == "category"
        codes[:, index] = column.cat.codes if is_encoded else np.arange(len(table))
        codes[:, index] += len(texts)
        texts += (column.cat.categories if is_encoded else column).tolist()
    return codes, texts


def _parse_as_one_column(
    data: bytes, separator: str, shape: tuple[int, int]
) -> tuple[np.ndarray, list[str]]:
    """Parse each cell as a line, since pandas spends as long on a column as on 10,000 cells."""
    lines = data.replace(b"\n", f"{separator}{_ROW_END}{separator}".encode())
    cells = _read_csv(lines, {0: "category"}, sep="\2", lineterminator=separator)[0]
    codes = cells.cat.codes.to_numpy(np.int32).reshape(shape[0], shape[1] + 1)
    if (cells.cat.categories[codes[:, -1]] != _ROW_END).any():
        raise ValueError("The rows differ in length.")
    return codes[:, :-1] + 1, ["", *cells.cat.categories.tolist()]


def _read_csv(data: bytes, dtypes: dict[int, str], **options: Any) -> pd.DataFrame:
    options |= {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    table: pd.DataFrame = pd.read_csv(
        io.BytesIO(data), names=list(dtypes), dtype=dtypes, low_memory=False, **options
    )
    return table


def _read_json_values(path: Path, encoding: str) -> Iterator[object]:
    text, decoder, start = path.read_text(encoding).strip(), json.JSONDecoder(), 0
    try:
        while start < len(text):
            value, end = decoder.raw_decode(text, start)
            start = match.end() if (match := _WHITESPACE.match(text, end)) else end
            yield value
    except (ValueError, RecursionError) as error:
        raise NormstudyError(f"{path} is not valid JSON: {error}. Save it again.") from None


def _get_records(value: object) -> list[dict[str, Any]]:
    if isinstance(value, dict):
        value = value.get("trials", [value])
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
