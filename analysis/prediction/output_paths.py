"""Choose the output paths of `project`, which must never overwrite ratings."""

from pathlib import Path

from normstudy.analysis.data.export_layout import is_prediction_header
from normstudy.errors import NormstudyError
from normstudy.io.workbooks import SUFFIXES

METHODS_HEADING = "# How these ratings were predicted"


def resolve_output_paths(out: Path) -> tuple[Path, Path, Path]:
    """Return the paths of the predictions, their accuracy and their methods, given --out.

    Raises
    ------
    NormstudyError
        If `out` is a workbook, or one of the files exists and contains something else.
    """
    if out.suffix.lower() in SUFFIXES:
        raise NormstudyError(f"Predictions are written as CSV. Use --out {out.with_suffix('.csv')}")
    paths = out, out.with_name(f"{out.stem}_accuracy.csv"), out.with_name(f"{out.stem}_methods.md")
    for path in filter(Path.is_file, paths):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = file.readline(1000)
        names = header.strip().split(",")
        if header and names != [METHODS_HEADING] and not is_prediction_header(names):
            hint = "Choose another path."
            raise NormstudyError(f"--out would overwrite {path}, which has no predictions. {hint}")
    return paths
