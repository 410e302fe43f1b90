"""Analyze a study's database, an export or other tools' files, and write the results."""

from collections.abc import Iterable, Sequence
from typing import Any

from normstudy.analysis.evaluation.norms.external.files import ComparisonSource
from normstudy.analysis.evaluation.norms.participants import list_column_names
from normstudy.analysis.export.results import write_analysis
from normstudy.analysis.models import ModelSource
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.readers.options import StrPath
from normstudy.analysis.result import Analysis
from normstudy.defaults import FigureFormat
from normstudy.workflows.sources import load_source


def run_analysis(
    source: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    model: ModelSource | Sequence[ModelSource] | None = None,
    compare: ComparisonSource | Iterable[ComparisonSource] = (),
    by: str | None = None,
    participant_columns: str | Iterable[str] = (),
    figures: FigureFormat | None = None,
    progress: Progress = ignore_progress,
    **source_options: Any,
) -> Analysis:
    """Do what the `analyze` command does, without printing.

    Parameters
    ----------
    source
        A study file, for its database; an export; or ratings files and directories.
    out
        The output directory. An earlier analysis in it is replaced.
    model, compare, by
        As for `analyze`.
    participant_columns
        Columns of ratings files that describe the participants, such as age and gender.
    figures
        "svg" or "pdf", to also save each figure as a file.
    progress
        Called with a description, the finished count and the total count.
    **source_options
        The keywords of `load_source`, such as `database`, `cleaning`, `seed` and `simulated`.

    Returns
    -------
    Analysis
        The analysis that was written.

    Raises
    ------
    NormstudyError
        If an input is invalid, in which case nothing is written, or `out` cannot be written.
    """
    progress("Reading the ratings", 0, 1)
    loaded = load_source(
        source, participant_columns=list_column_names(participant_columns, by), **source_options
    )
    analysis = loaded.analyze(model=model, compare=compare, by=by, progress=progress)
    write_analysis(analysis, out, figures=figures, progress=progress)
    return analysis
