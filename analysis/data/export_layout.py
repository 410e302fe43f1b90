"""The files that normstudy writes and may read again: exports, results and predictions."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ValidationError

from normstudy import defaults
from normstudy.analysis.data.provenance import Attrition
from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import unescape_formula
from normstudy.io.text_file import read_text

DESCRIPTION_PATH = "dataset_description.json"
STUDY_PATH = "materials/study.toml"
RECORD_PATH = "materials/analysis.json"
EXCEL_NORMS_PATH = (
    "materials/norms_for_excel.csv"  # outside data/, so it may have a byte-order mark
)
TABLE_PATH_TEMPLATE = "data/table-{}_data.csv"
# No analysis can rebuild these.
SURVEY_TABLES = (
    *("unfinished", "practice", "unknown", "questions", "wording"),
    *("amendments", "withdrawn"),
)

# The main tables of an analysis, with the first columns by which each is recognized.
RESULT_HEADERS = {
    "norms": "category,feature,item,n,",
    "raters": "category,feature,rater,isc,",
    "pairs": "category,feature,n_items,",
    "norms_wide": "category,item,",
    "comparisons": "category,feature,variable,n_items,",
    "norms_by_group": "category,feature,item,group,n,",
}
_PREDICTION_COLUMNS = (
    {"category", "feature", "predicted", "method"},
    {"n_rated", "r_without_ratings"},
)


class ExportRecord(BaseModel):
    """The settings and provenance of an export's analysis. The field names are stored as JSON."""

    cleaning: defaults.Cleaning
    seed: int
    simulated: bool
    high_ends: tuple[str, ...] = ()
    reused_ids: bool = False
    procedure: str = ""
    attrition: Attrition | None = None
    unrated_items: tuple[tuple[str, str, str], ...] = ()


def is_export(directory: Path) -> bool:
    """Return whether `directory` was written by `normstudy export`."""
    return (directory / RECORD_PATH).is_file()


def read_record(directory: Path) -> ExportRecord:
    """Read the record of the export in `directory`.

    Raises
    ------
    NormstudyError
        If the record is unreadable or invalid.
    """
    try:
        return ExportRecord.model_validate_json(read_text(directory / RECORD_PATH))
    except ValidationError, NormstudyError:
        raise NormstudyError(
            f"{directory / RECORD_PATH} is damaged. Export the data again."
        ) from None


def read_table(directory: Path, name: str) -> pd.DataFrame | None:
    """Read the table `name` of the export in `directory` as text, if it has one."""
    if not (path := directory / TABLE_PATH_TEMPLATE.format(name)).is_file():
        return None
    return pd.read_csv(path, dtype=str, keep_default_na=False).map(unescape_formula)


def is_result_table(path: Path) -> bool:
    """Return whether `path` has the name and header of a table that `analyze` writes."""
    if path.suffix != ".csv" or path.stem not in RESULT_HEADERS:
        return False
    with path.open("rb") as file:  # a spreadsheet may have saved it again, with semicolons
        start = file.read(100).removeprefix(BOM_UTF8).replace(b";", b",").replace(b'"', b"")
    return start.startswith(RESULT_HEADERS[path.stem].encode())


def is_prediction_header(header: Sequence[str]) -> bool:
    """Return whether `header` is that of a table written by `normstudy project`."""
    return any(columns <= set(header) for columns in _PREDICTION_COLUMNS)
