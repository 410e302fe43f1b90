"""Size limits for users' tables."""

from pathlib import Path

from normstudy.errors import NormstudyError

MAX_MEGABYTES = 500
MAX_WORKBOOK_MEGABYTES = 100  # lower because workbooks are compressed
MAX_CELLS = 50_000_000
_HINT = "Split it, or remove unused columns."


def validate_file_size(path: Path, max_megabytes: int) -> None:
    """Raise NormstudyError if the file at `path` is larger than `max_megabytes`."""
    if path.stat().st_size > max_megabytes * 1_000_000:
        raise NormstudyError(f"{path} is over {max_megabytes} MB. {_HINT}")


def validate_cell_count(source: object, cell_count: int) -> None:
    """Raise NormstudyError, naming `source`, if `cell_count` exceeds `MAX_CELLS`."""
    if cell_count > MAX_CELLS:
        raise NormstudyError(f"{source} has over {MAX_CELLS:,} cells. {_HINT}")
