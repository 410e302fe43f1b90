"""A real lab on loopback, killed during saves, edits and a job."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
from sqlalchemy import select, update

from normstudy.server.db.models import Answer, Assignment, Quota, Rater
from normstudy.server.lab import models
from normstudy.server.lab.jobs import LEASE
from normstudy.server.simulation.client import SurveyClient
from tests.support.lab_site import LabSite
from tests.support.processes import call_with_retries, kill_process_tree, start_lab, wait_until
from tests.support.studies import RATINGS, STUDY

FIRST_QUOTA = 1000
PATH = "/admin/studies/test"


def test_sigkill_during_saves_edits_and_a_job_loses_nothing(tmp_path, database):
    stop, saved_answers, saved_quotas = threading.Event(), [], []

    def save_answers():
        with server.create_client() as http:
            for number in itertools.takewhile(lambda _: not stop.wait(0.02), range(FIRST_QUOTA)):
                rater = SurveyClient(http, f"rater{number}", f"/s/test/?id=rater{number}")
                call_with_retries(rater.start)
                for item, rating in RATINGS.items():
                    call_with_retries(rater.save, {item: rating})
                    saved_answers.append((rater.recruiter_id, item, rating))

    def save_edit(http, quota):
        base_id = study.get_version().id
        form = {"base": base_id, "draft": base_id, "changes": json.dumps({"raters": str(quota)})}
        response = http.post(f"{PATH}/edit", data=form | {"csrf_token": csrf_token})
        if response.status_code != 303:
            response.raise_for_status()

    def save_edits():
        with httpx.Client(
            base_url=server.url, cookies=cookies, trust_env=False, timeout=60
        ) as http:
            for quota in itertools.takewhile(
                lambda _: not stop.is_set(), itertools.count(FIRST_QUOTA + 1)
            ):
                call_with_retries(save_edit, http, quota)
                saved_quotas.append(quota)

    def assert_version_matches_quota():
        with study.database.read() as connection:
            quota = connection.scalar(select(Quota.wanted))
        assert study.get_version().context.study.raters == quota >= saved_quotas[-1]

    with LabSite(tmp_path, database) as site:
        study = site.create_study(
            site.owner, STUDY.replace("raters = 2", f"raters = {FIRST_QUOTA}")
        )
        site.owner.submit(f"{PATH}/launch").raise_for_status()
        site.complete_task("test", "finisher")
        csrf_token, cookies = site.owner.read_csrf_token(), dict(site.owner.cookies)
        server = start_lab(tmp_path, database, "--workers", 1, stderr=subprocess.DEVNULL)
        with server, ThreadPoolExecutor(2) as pool:
            futures = [pool.submit(save_answers), pool.submit(save_edits)]
            try:
                wait_until(lambda: len(saved_quotas) > 2 and saved_answers)
                site.owner.submit(f"{PATH}/results").raise_for_status()
                wait_until(lambda: site.lab.jobs.list_jobs()[0].state == "running")
                kill_process_tree(server.process)
                assert_version_matches_quota()
                with site.lab.control.write() as connection:  # instead of waiting for the lease
                    expired = site.lab.jobs.list_jobs()[0].updated_at - LEASE - timedelta(seconds=1)
                    connection.execute(update(models.Job).values(updated_at=expired))
                server.start()
                edit_count = len(saved_quotas)
                wait_until(lambda: len(saved_quotas) > edit_count)
            finally:
                stop.set()
            for future in futures:
                future.result()
            wait_until(lambda: not site.lab.jobs.list_jobs()[0].is_pending, timeout=120)

        (job,) = site.lab.jobs.list_jobs()
        assert (job.state, job.attempt) == ("done", 2)
        assert "whale" in site.owner.get(f"{PATH}/results/{job.id}/norms.csv").text
        assert_version_matches_quota()
        query = select(Rater.recruiter_id, Answer.item, Answer.rating).select_from(Answer)
        query = query.join(Assignment).join(Rater).where(Rater.recruiter_id != "finisher")
        with study.database.read() as connection:
            assert sorted(connection.execute(query)) == sorted(saved_answers)
