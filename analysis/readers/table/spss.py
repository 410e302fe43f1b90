"""SPSS system files, with their variable labels, value labels and missing-value codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
lazy import pyreadstat

from normstudy.analysis.readers.table.grid import Grid, Origin, build_grid
from normstudy.analysis.readers.table.numbers import DECLARED_MISSING, extract_numeral
from normstudy.errors import NormstudyError
from normstudy.io.limits import validate_cell_count

SUFFIXES = (".sav", ".zsav")


def read_grid(path: Path, encoding: str | None) -> Grid:
    """Read `path`. A labelled value becomes text such as "7 (Huge)".

    Raises
    ------
    NormstudyError
        If the file is unreadable or too large.
    """
    try:
        _, meta = pyreadstat.read_sav(path, metadataonly=True, encoding=encoding)
        validate_cell_count(path, (meta.number_rows or 0) * (meta.number_columns or 0))
        data, meta = pyreadstat.read_sav(
            path, user_missing=True, encoding=encoding, output_format="dict"
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise NormstudyError(f"{path} cannot be read as an SPSS file ({error}).") from None
    columns = []
    for name, values in data.items():
        labels, ranges = meta.variable_value_labels.get(name, {}), meta.missing_ranges.get(name, [])
        texts = {value: _format_value(value, labels, ranges) for value in set(values)}
        columns.append([name, *(texts.get(value, "") for value in values)])
    grid = build_grid(Origin(path), zip(*columns, strict=True), any)
    labelled = zip(grid.columns, meta.column_labels, strict=True)
    return grid.set_columns(replace(c, label=" ".join((t or "").split())) for c, t in labelled)


def _format_value(value: Any, labels: Mapping[Any, str], ranges: Sequence[Any]) -> str:
    if pd.isna(value):
        return ""
    if any(bounds["lo"] <= value <= bounds["hi"] for bounds in ranges):
        return DECLARED_MISSING
    if not isinstance(value, float):
        return str(value)
    text, label = str(int(value) if value.is_integer() else value), labels.get(value, "").strip()
    # If every label has a number, those are the scale's points, and the values are only their ids.
    if label and all(map(extract_numeral, labels.values())):
        return label
    return f"{text} ({label})" if label and label != text else text
