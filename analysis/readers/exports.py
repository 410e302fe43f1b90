"""Read back a data set that `normstudy export` wrote."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from normstudy.analysis.data import export_layout
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import (
    DESIGN_COLUMNS,
    NAME_COLUMNS,
    SHOWING_COLUMNS,
    TRIAL_COLUMNS,
)
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.table.column_names import is_true
from normstudy.analysis.readers.table.texts import match_texts
from normstudy.errors import NormstudyError

_RATINGS_PATH = Path(export_layout.TABLE_PATH_TEMPLATE.format("ratings"))
_LIST_NUMBER = r"(0|[1-9]\d{0,8})(\.0)?|"


def resolve_ratings_path(path: Path) -> Path:
    """Return the ratings file of the export at `path`, or `path` itself if it is not an export.

    Raises
    ------
    NormstudyError
        If `path` is an export's data directory, which has other tables and lacks the record.
    """
    parent = path.resolve().parent
    if path.resolve() == parent / _RATINGS_PATH.parent and export_layout.is_export(parent):
        raise NormstudyError(f"{path} is part of an export. Name the whole directory: {parent}")
    return path / _RATINGS_PATH if export_layout.is_export(path) else path


def add_design_roles(layout: Layout) -> Layout:
    """Return `layout` with a role for each design column of an export."""
    return layout.assign(**{c.name: (c,) for c in layout.grid.columns if c.name in DESIGN_COLUMNS})


def restore_dtypes(answers: pd.DataFrame) -> pd.DataFrame:
    """Return the answers of an export with the dtypes of the database."""
    answers = answers.astype(dict.fromkeys(answers.columns.intersection(DESIGN_COLUMNS), str))
    numeric = [*TRIAL_COLUMNS, *SHOWING_COLUMNS, "wording_version"]
    if "list" in answers and answers["list"].dropna().str.fullmatch(_LIST_NUMBER).all():
        numeric.append("list")  # otherwise the lists have the researcher's own names
    for name in answers.columns.intersection(numeric):
        numbers = pd.to_numeric(answers[name])
        answers[name] = numbers.astype(int) if (numbers % 1 == 0).all() else numbers
    if "swapped" in answers:
        answers["swapped"] = match_texts(answers["swapped"], is_true)
    if "list" in answers and "participant" not in answers:  # as exported by version 0.1.0
        answers["participant"] = (
            answers["rater"].astype(str).str.replace(r"-list\d+$", "", regex=True)
        )
    return answers


def merge_records(provenance: Provenance, paths: list[Path]) -> Provenance:
    """Add what the exports recorded to the provenance of an import.

    Parameters
    ----------
    provenance
        The provenance derived from the ratings files.
    paths
        All paths of the import. The procedure is restored only if they are a single export.

    Returns
    -------
    Provenance
        `provenance`, extended by the record of each export in `paths`.
    """
    for record in map(export_layout.read_record, filter(export_layout.is_export, paths)):
        provenance = replace(
            provenance,
            notes=provenance.notes + record.high_ends,
            procedure=record.procedure if len(paths) == 1 else "",
            unrated_items=provenance.unrated_items + record.unrated_items,
            high_ends=provenance.high_ends + record.high_ends,
            reused_ids=provenance.reused_ids or record.reused_ids,
        )
        if len(paths) == 1:  # otherwise one pseudonym can be several raters
            table = export_layout.read_table(paths[0], "unknown")
            unknown = () if table is None else tuple(map(tuple, table[NAME_COLUMNS].to_numpy()))
            provenance = replace(provenance, attrition=record.attrition, unknown_answers=unknown)
    return provenance
