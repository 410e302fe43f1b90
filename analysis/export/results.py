"""Write an analysis to files."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import get_args

import pandas as pd

from normstudy.analysis.data.export_layout import RESULT_HEADERS, is_result_table
from normstudy.analysis.evaluation.norms.tables import NormTables
from normstudy.analysis.evaluation.runner import STEPS
from normstudy.analysis.progress import Progress, ignore_progress, iter_with_progress
from normstudy.analysis.readers import saved_options
from normstudy.analysis.report.figures.catalogue import FIGURE_NAME_PATTERN, draw_figures
from normstudy.analysis.report.figures.charts.cost import draw_cost_figure
from normstudy.analysis.report.page.render import render_report
from normstudy.analysis.result import Analysis
from normstudy.defaults import FigureFormat
from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io.writer import write_csv, write_file

REPORT = "report.html"
FURTHER = "further"
FIGURES = "figures"
FIGURE_FORMATS = get_args(FigureFormat)


def write_analysis(
    analysis: Analysis,
    out: str | PathLike[str],
    *,
    figures: FigureFormat | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Write the tables and report.html, and remove stale output of a previous run.

    Parameters
    ----------
    analysis
        The result of `analyze`.
    out
        The output directory.
    figures
        "svg" or "pdf", to also save each figure as a file.
    progress
        Callback that receives a description, the completed count and the total count.

    Raises
    ------
    NormstudyError
        If `figures` is not a supported format.
    """
    if figures and figures not in FIGURE_FORMATS:
        hint = suggest_choice(str(figures), FIGURE_FORMATS)
        raise NormstudyError(f'figures must be a supported format, got "{figures}". {hint}')
    progress("Writing the tables and the report", 0, 1)
    _write_tables(analysis, Path(out))
    saved_options.save_options(analysis.provenance, Path(out, saved_options.FILE_NAME))
    report_path, report = Path(out, REPORT), render_report(analysis).encode()
    if not report_path.is_file() or report_path.read_bytes() != report:
        for path in Path(out, FIGURES).glob("*"):  # saved by a different analysis
            if path.suffix[1:] in FIGURE_FORMATS and FIGURE_NAME_PATTERN.fullmatch(path.stem):
                path.unlink()
    write_file(report_path, report)
    to_save = draw_figures(analysis) if figures else {}
    for name in iter_with_progress(to_save, "Saving the figures", progress):
        content = to_save[name].to_pdf() if figures == "pdf" else to_save[name].to_svg().encode()
        write_file(Path(out, FIGURES, f"{name}.{figures}"), content)


def write_replay(table: pd.DataFrame, others: list[pd.DataFrame], directory: Path) -> list[Path]:
    """Write replay.csv and, if any pair is kept, replay.svg.

    Parameters
    ----------
    table
        The replay table.
    others
        Replay tables for other reliability targets, which appear only in the plot.
    directory
        The output directory.

    Returns
    -------
    list
        The paths written.
    """
    table_path, plot_path = directory / "replay.csv", directory / "replay.svg"
    write_csv(table, table_path)
    if (plot := draw_cost_figure([table, *others])) is None:
        plot_path.unlink(missing_ok=True)  # stale output of a previous run
        return [table_path]
    write_file(plot_path, plot.to_svg().encode())
    return [table_path, plot_path]


def collect_tables(analysis: Analysis) -> dict[str, pd.DataFrame | None]:
    """Map the relative path of each table that a run can write to the table, or to None."""
    tables = {name: getattr(analysis, name) for name in ("norms", "raters", "pairs")}
    for name in (*(field.name for field in fields(NormTables)), "rater_equivalents", "prompts"):
        table = getattr(analysis, name)
        tables[name if name in RESULT_HEADERS else f"{FURTHER}/{name}"] = (
            table if len(table) else None
        )
    tables |= {f"{FURTHER}/{name}": analysis.further.get(name) for name in STEPS}
    return {f"{name}.csv": table for name, table in tables.items()}


def _write_tables(analysis: Analysis, directory: Path) -> None:
    tables = collect_tables(analysis)
    for path in (directory / f"{name}.csv" for name in RESULT_HEADERS):
        # A file that no analysis wrote is neither replaced nor removed.
        if path.is_file() and not is_result_table(path) and tables.pop(path.name) is not None:
            raise NormstudyError(f"{path} would be replaced. Move it, or choose another --out.")
    for name, table in tables.items():
        if table is None:
            (directory / name).unlink(missing_ok=True)  # stale output of a previous run
        else:
            write_csv(
                table.assign(simulated=True) if analysis.simulated else table, directory / name
            )
