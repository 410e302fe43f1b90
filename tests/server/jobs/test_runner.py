import time
from datetime import timedelta
from tempfile import TemporaryDirectory
from threading import Event

import pytest
from sqlalchemy import select, update

from normstudy.errors import NormstudyError
from normstudy.server.db.migrator import LAB_MIGRATIONS
from normstudy.server.db.models import get_utc_now
from normstudy.server.jobs import runner, scheduler
from normstudy.server.jobs.upkeep import list_lab_jobs
from normstudy.server.lab import jobs, models
from normstudy.server.lab.files import iter_chunks, store_file
from normstudy.server.lab.lab import open_lab


@pytest.fixture
def queue(tmp_path, database):
    with open_lab(tmp_path, database) as lab:
        yield lab.jobs


def age_jobs(queue, age):
    with queue.database.write() as connection:
        connection.execute(update(models.Job).values(updated_at=get_utc_now() - age))


def test_abandoned_job_is_retried_and_its_first_runner_is_ignored(queue):
    queue.submit("study", "results")
    first = queue.claim_job()
    assert queue.claim_job() is None
    for attempt in range(2, jobs.MAX_ATTEMPTS + 1):
        age_jobs(queue, jobs.LEASE)
        assert queue.claim_job().attempt == attempt
        assert not queue.update_job(first, state="done")
    age_jobs(queue, jobs.LEASE)
    assert queue.claim_job() is None
    assert "each of 3 attempts" in queue.list_jobs()[0].message


def test_files_round_trip_and_expire_with_their_job(queue):
    for content in (b"", bytes(range(256)) * 9000):
        assert (
            b"".join(iter_chunks(queue.database, store_file(queue.database, "x", content)))
            == content
        )
    with pytest.raises(NormstudyError, match="relative path"):
        queue.submit("study", "results", inputs={"../a.csv": b"1"})
    queue.update_job(queue.submit("study", "results", inputs={"a.csv": b"1"}), state="done")
    age_jobs(queue, jobs.RETENTION + timedelta(seconds=1))
    queue.delete_expired()
    with queue.database.read() as connection:
        assert set(connection.scalars(select(models.FileChunk.owner))) == {"x"}


def test_job_is_requeued_by_a_shutdown_and_says_why_it_failed(site, monkeypatch):
    queue, stop = site.lab.jobs, Event()
    study = site.create_study(site.owner)
    assert "run a pilot" in site.owner.submit("/admin/studies/test/results").json()["error"]
    queue.submit(study.key, "results")
    stop.set()
    site.runner.run_job(queue.claim_job(), stop)
    assert [(job.state, job.attempt) for job in queue.list_jobs()] == [("queued", 0)]
    with monkeypatch.context() as patch:
        patch.setattr(runner, "TIMEOUT_SECONDS", 0.01)
        site.run_jobs()
    assert "timeout of 0.01 s" in site.owner.get("/admin/studies/test/results").text
    queue.submit(study.key, "results")
    site.run_jobs()
    assert "No rater has finished" in site.owner.get("/admin/studies/test/results").text


def read_file_ids(queue):
    with queue.database.read() as connection:
        return set(connection.scalars(select(models.FileChunk.file_id)))


def test_ended_or_deleted_job_leaves_no_file_that_an_erasure_would_miss(queue):
    queue.submit("study", "results", inputs={"study.sqlite3": b"answers"})
    job = queue.claim_job()
    store_file(queue.database, job.id, b"from an interrupted attempt")
    outputs = {"norms.csv": store_file(queue.database, job.id, b"norms")}
    assert queue.end_job(job, jobs.JobState.DONE, outputs)
    assert read_file_ids(queue) == {outputs["norms.csv"]}

    queue.submit("study", "results")
    job = queue.claim_job()
    queue.delete_jobs(models.Job.scope == "study")
    outputs = {"norms.csv": store_file(queue.database, job.id, b"norms")}
    assert not queue.end_job(job, jobs.JobState.DONE, outputs)
    assert read_file_ids(queue) == set()


def test_internal_error_is_named_and_leaves_no_input(site, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    job = site.lab.jobs.submit("study", "unknown kind", inputs={"study.sqlite3": b"answers"})
    with TemporaryDirectory(prefix=f"normstudy-job-{job.id}-"):  # of a killed attempt
        site.run_jobs()
        assert not list(tmp_path.glob("normstudy-job-*"))
    assert "internal error (KeyError)" in site.lab.jobs.list_jobs()[0].message
    assert read_file_ids(site.lab.jobs) == set()


def test_repeated_failure_is_logged_once(caplog):
    for error in (KeyError("a"), KeyError("a"), NormstudyError("b"), NormstudyError("b")):
        with scheduler.log_failures("A repeating job"):
            raise error
    assert [bool(record.exc_info) for record in caplog.records] == [True, False]


def test_step_that_waits_for_a_service_does_not_delay_the_next(site, monkeypatch):
    monkeypatch.setattr(scheduler, "INTERVAL_SECONDS", 0)
    stop, times = Event(), []

    def wait_for_service():
        yield  # the first step is never throttled
        time.sleep(0.5)
        times.append(time.monotonic())
        yield
        times.append(time.monotonic())
        stop.set()

    scheduler.run_periodically(site.lab.control, wait_for_service, stop, LAB_MIGRATIONS)
    assert times[1] - times[0] < 0.25 / scheduler.DUTY_CYCLE


def test_unreadable_study_affects_no_other(site):
    broken, _ = (site.create_study(site.owner, title=title) for title in ("broken", "test"))
    with broken.database.write() as connection:
        connection.exec_driver_sql("DROP TABLE settings")
    site.owner.submit("/admin/studies/test/launch").raise_for_status()
    site.complete_task("test", "ann")
    assert {"broken", "test"} <= set(list_lab_jobs(site.lab)[0]())
    assert "Unavailable" in site.owner.get("/admin/").text
    assert site.create_browser().get("/s/broken/").status_code == 503
