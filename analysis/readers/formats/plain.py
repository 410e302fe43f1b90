"""Tables that no known tool wrote."""

from normstudy.analysis.readers.formats.base import Format
from normstudy.analysis.readers.options import ReadOptions
from normstudy.analysis.readers.table.column_names import ROLE_NAMES
from normstudy.analysis.readers.table.grid import Grid
from normstudy.analysis.readers.table.numbers import extract_numeral
from normstudy.errors import NormstudyError, format_list
from normstudy.io.numbers import is_number


def _prepare_header(grid: Grid, options: ReadOptions) -> Grid:
    """Reject a table without a header, whose first row of ratings would otherwise be lost."""
    named = [column for column in grid.columns if not is_number(column.name)]
    if (
        0 < len(named) < len(grid.columns)
        and not any(map(grid.find_columns, ROLE_NAMES.values()))
        and all(column.name in column.values for column in named)
    ):
        raise NormstudyError(
            f"{grid.origin} has no header: its first row ({format_list(grid.header)}) has values "
            "of the rows below it. Insert a row of column names, such as rater,item,rating."
        )
    return _split_label_row(grid, options)


def _split_label_row(grid: Grid, options: ReadOptions) -> Grid:
    """Take a first row of distinct texts above columns of numbers as the questions' wording."""
    if grid.row_count < 3 or any(is_number(column[0]) for column in grid.columns):
        return grid
    body = grid.split_label_row()
    labels = [column.label for column in body.columns if column.is_numeric]
    texts = {text for text in labels if len(text) > 4 and not extract_numeral(text)}
    if len(texts) <= max(1, len(labels) / 2) or any(c.label in c.values for c in body.columns):
        return grid
    options.import_log.add_note("The row below the header was read as the questions' wording.")
    return body


FORMAT = Format(name="a table", prepare=_prepare_header)
