"""The job that asks a hosted model to rate a study's items."""

from dataclasses import replace

from normstudy.analysis.models import HostedModel
from normstudy.analysis.models.hosted.prompts import Quote
from normstudy.analysis.prediction.projection import project
from normstudy.analysis.progress import Progress
from normstudy.analysis.report.methods_hosted import format_methods_file
from normstudy.errors import NormstudyError
from normstudy.io.writer import write_csv, write_file
from normstudy.server.jobs.kinds import JobInput
from normstudy.server.jobs.results import write_study_results


def write_predictions(job: JobInput, progress: Progress) -> None:
    """Write predicted.csv and predicted_methods.md and, if `analyze` is set, score the model.

    Parameters
    ----------
    job
        Its parameter `quote` has the fields of the `Quote` that a member confirmed.
    progress
        Called with a description, the finished count and the total count.
    """
    confirmed = Quote(**job.parameters["quote"])

    def validate_quote(quote: Quote) -> bool:
        if not quote.is_within(confirmed):
            raise NormstudyError(
                "The study or the model server changed after the cost was confirmed, so nothing "
                "more was sent. Start again."
            )
        return True

    assert job.study_path
    model = HostedModel(confirmed.model, validate_quote, progress)
    result = project(job.study_path, model=model, progress=progress)
    write_csv(result.predictions, job.output_directory / "predicted.csv")
    methods = format_methods_file(result.prompts).encode()
    write_file(job.output_directory / "predicted_methods.md", methods)
    if job.parameters["analyze"]:
        # Given by name, the model uses only its cached answers.
        write_study_results(replace(job, parameters={"model": model.name}), progress)
