"""Put the demo study and its report into a lab."""

from pathlib import Path

from normstudy.server.lab import accounts
from normstudy.server.lab.files import store_file
from normstudy.server.lab.jobs import JobState
from normstudy.server.lab.lab import Lab
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.management.actions import resume_study

STUDY_NAME = "demo"


def add_demo_study(lab: Lab, study_path: Path) -> None:
    """Add and open the study at `study_path`, with the results beside it as its pilot's.

    Nothing changes if `lab` has it from an earlier demo.
    """
    if lab.find_study(STUDY_NAME):
        return
    definition = Definition(study_path.read_text(encoding="utf-8"))
    study = lab.create_study(
        STUDY_NAME, accounts.ensure_owner(lab.control).id, lambda _: definition
    )
    resume_study(study.get_version().context)
    job = lab.jobs.submit(study.key, "pilot")
    outputs = {
        name: store_file(lab.control, job.id, study_path.with_name(name).read_bytes())
        for name in ("report.html", "norms.csv")
    }
    lab.jobs.end_job(job, JobState.DONE, outputs)
