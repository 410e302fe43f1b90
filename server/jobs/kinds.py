"""What each kind of queued job does. Its function runs in a process of its own."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from normstudy.analysis.progress import Progress
lazy from normstudy.server.jobs import prediction, results
lazy from normstudy.server.jobs.transfer import ratings_files, studies
lazy from normstudy.server.lab.lab import LabLocation


@dataclass(frozen=True)
class JobInput:
    """The arguments of a job."""

    parameters: dict[str, Any]
    directory: Path  # temporary
    study_path: Path | None  # this and the next are None if the job belongs to no study
    database: str | None
    lab_location: LabLocation | None = None  # None for a study that is served alone

    @property
    def input_directory(self) -> Path:
        """Has the files that were submitted with the job."""
        return self.directory / "inputs"

    @property
    def output_directory(self) -> Path:
        """The files that the job leaves here are stored as its result."""
        return self.directory / "outputs"

    def remove_paths(self, message: str) -> str:
        """Return `message` without the server's directories, which mean nothing to a member."""
        study_directories = [self.study_path.parent] if self.study_path else []
        for directory in (self.input_directory, self.directory, *study_directories):
            message = message.replace(f"{directory}{os.sep}", "")
        return message


# The keys are stored. The lambdas keep pandas out of the server's processes.
JOB_KINDS: dict[str, Callable[[JobInput, Progress], None]] = {
    "results": lambda job, progress: results.write_study_results(job, progress),
    "pilot": lambda job, progress: results.run_pilot(job, progress),
    "preregistration": lambda job, _progress: results.write_preregistration(job),
    "prediction": lambda job, progress: prediction.write_predictions(job, progress),
    "backup": lambda job, progress: studies.write_backup(job, progress),
    "study upload": lambda job, progress: studies.create_uploaded_study(job, progress),
    "inspection": lambda job, progress: ratings_files.inspect_files(job, progress),
    "import": lambda job, progress: ratings_files.analyze_files(job, progress),
}
