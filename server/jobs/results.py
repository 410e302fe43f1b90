"""The jobs that write a report, the norms, the data set and a preregistration."""

import shutil
from pathlib import Path
from typing import Any

from normstudy.analysis.evaluation.norms.participants import list_column_names
from normstudy.analysis.export.dataset import write_dataset
from normstudy.analysis.export.results import write_analysis
from normstudy.analysis.progress import Progress, iter_with_progress
from normstudy.server.jobs.kinds import JobInput
from normstudy.study.schema import load_study
from normstudy.workflows.analyze import run_analysis
from normstudy.workflows.export import export
from normstudy.workflows.planning.preregistration import format_preregistration
from normstudy.workflows.planning.simulation import simulate
from normstudy.workflows.sources import load_source


def write_study_results(job: JobInput, progress: Progress, *, simulated: bool = False) -> None:
    """Write the outputs of `_collect_outputs` for the job's study.

    It is read once, so that the report and the data set agree even while participants finish.
    """
    progress("Reading the ratings", 0, 1)
    options = _get_analysis_options(job)
    loaded = load_source(
        str(job.study_path),
        database=job.database,
        simulated=simulated,
        participant_columns=list_column_names((), options["by"]),
    )
    analysis = loaded.analyze(progress=progress, **options)
    write_analysis(analysis, job.directory / "results", progress=progress)
    progress("Writing the data set", 0, 1)
    write_dataset(
        analysis,
        job.directory / "dataset",
        study_path=loaded.study_path,
        extra_tables=loaded.survey_tables,
    )
    _collect_outputs(job)


def run_pilot(job: JobInput, progress: Progress) -> None:
    """Replace the study's simulated raters, and analyze them."""
    simulate(
        str(job.study_path),
        database=job.database,
        progress=lambda raters: iter_with_progress(raters, "Simulating raters", progress),
    )
    write_study_results(job, progress, simulated=True)


def write_preregistration(job: JobInput) -> None:
    """Write preregistration.txt, with the paragraph of `check --preregistration`."""
    paragraph = format_preregistration(load_study(Path(str(job.study_path))))
    (job.output_directory / "preregistration.txt").write_text(paragraph, encoding="utf-8")


def write_file_results(
    job: JobInput, progress: Progress, source: Path, **read_options: Any
) -> None:
    """Write the outputs of `_collect_outputs` for the ratings files at `source`.

    They are analyzed twice, since the report has the files' own ids and the data set pseudonyms.
    """
    options = _get_analysis_options(job)
    run_analysis(source, job.directory / "results", progress=progress, **options, **read_options)
    progress("Writing the data set", 0, 1)
    export(source, job.directory / "dataset", by=options["by"], **read_options)
    _collect_outputs(job)


def _get_analysis_options(job: JobInput) -> dict[str, Any]:
    """Return keywords of `analyze`, from the job's parameters and input files in compare/."""
    return {
        # Only ever a hosted one, since a local one would compete with the surveys for the CPU.
        "model": job.parameters.get("model", "none"),
        "compare": sorted(job.input_directory.glob("compare/*")),
        "by": job.parameters.get("by"),
    }


def _collect_outputs(job: JobInput) -> None:
    """Write report.html, norms.csv, results.zip and dataset.zip as the job's output."""
    for name in ("report.html", "norms.csv"):
        shutil.copy(job.directory / "results" / name, job.output_directory)
    for name in ("results", "dataset"):
        shutil.make_archive(str(job.output_directory / name), "zip", job.directory / name)
