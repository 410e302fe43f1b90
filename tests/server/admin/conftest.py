import pytest

from normstudy.errors import NormstudyError
from normstudy.server.jobs import runner
from normstudy.server.jobs.kinds import JOB_KINDS


@pytest.fixture(autouse=True)
def _run_jobs_in_process(monkeypatch):
    """Skip each job's own process, which takes seconds to start."""

    def run_function(_queue, job, job_input, _is_stopped):
        try:
            JOB_KINDS[job.kind](job_input, lambda *_: None)
        except NormstudyError as error:
            raise NormstudyError(job_input.remove_paths(str(error))) from None

    monkeypatch.setattr(runner, "_run_process", run_function)
