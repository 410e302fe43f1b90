"""Real servers on loopback, under concurrent load, SIGKILL and a full disk."""

import itertools
import random
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest

from normstudy.server.db.models import Answer, Assignment, Quota, Rater
from normstudy.server.simulation.client import SurveyClient
from tests.support.postgres import Postgres
from tests.support.processes import call_with_retries, kill_process_tree, start_server, wait_until
from tests.support.size import FULL
from tests.support.studies import ITEMS, edit_study
from tests.support.survey import Survey

KILL_ROUNDS = 20 if FULL else 4


def test_concurrent_assignments_on_two_replicas_fill_quota_exactly(study_path, database):
    edit_study(study_path, ("raters = 2", "raters = 25"))
    consent_barrier = threading.Barrier(200, timeout=120)

    def start_participant(number):
        with replicas[number % 2].create_client() as http:
            http.event_hooks["request"] = [
                lambda request: request.method == "POST" and consent_barrier.wait()
            ]
            return SurveyClient(http, f"rater{number}").start()

    with ExitStack() as stack, ThreadPoolExecutor(200) as pool:
        replicas = [stack.enter_context(start_server(study_path, database)) for _ in range(2)]
        assert Counter(pool.map(start_participant, range(200))) == {True: 25, False: 175}
    with Survey(study_path, database) as survey:
        assert (len(survey.query(Assignment.id)), survey.query(Quota.taken)) == (25, [(25,)])


def read_stored_answers(study_path, database):
    with Survey(study_path, database) as survey:
        names = dict(survey.query(Rater.pseudonym, Rater.recruiter_id))
        recruiter_ids = {
            key: names[rater] for key, rater in survey.query(Assignment.id, Assignment.rater)
        }
        rows = survey.query(Answer.assignment_id, Answer.item, Answer.rating)
        assert survey.query(Quota.taken) == [(len(recruiter_ids),)] == [(len(names),)]
        codes = {
            recruiter_ids[key]: code for key, code in survey.query(Assignment.id, Assignment.code)
        }
        return sorted((recruiter_ids[key], item, rating) for key, item, rating in rows), codes


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_sigkill_under_load_loses_and_duplicates_no_answer(study_path, backend):
    edit_study(study_path, ("raters = 2", "raters = 100000"))
    stop, acknowledged, codes = threading.Event(), [], {}

    def submit_ratings(thread_index):
        rng = random.Random(thread_index)
        with server.create_client() as http:
            for number in itertools.takewhile(lambda _: not stop.is_set(), range(5000)):
                rater = SurveyClient(http, f"rater-{thread_index}-{number}")
                call_with_retries(rater.start)
                for item in ITEMS:
                    rating = rng.randrange(101)
                    call_with_retries(rater.save, {item: rating})
                    acknowledged.append((rater.recruiter_id, item, rating))
                call_with_retries(rater.finish)
                codes[rater.recruiter_id] = rater.code

    with ExitStack() as stack:
        cluster = stack.enter_context(Postgres()) if backend == "postgres" else None
        database = cluster and cluster.create_database()
        server = stack.enter_context(
            start_server(study_path, database, "--workers", 1, stderr=subprocess.DEVNULL)
        )
        pool = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(stop.set)
        futures = [pool.submit(submit_ratings, thread_index) for thread_index in range(8)]
        for _, service in itertools.product(range(KILL_ROUNDS), filter(None, [server, cluster])):
            target_count = len(acknowledged) + 30
            wait_until(lambda target_count=target_count: len(acknowledged) > target_count)
            kill_process_tree(service.process)
            service.start()
        stop.set()
        for future in futures:
            future.result()

        assert read_stored_answers(study_path, database) == (sorted(acknowledged), codes)


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_full_disk_returns_503_and_never_acknowledges_unsaved_answer(study_path, backend):
    def set_file_size_limit(size):
        parent = psutil.Process((cluster or server).process.pid)
        for process in (parent, *parent.children()):
            command = ["prlimit", f"--pid={process.pid}", f"--fsize={size}:"]
            subprocess.run(command, user=cluster and cluster.user)

    with ExitStack() as stack:
        cluster = stack.enter_context(Postgres()) if backend == "postgres" else None
        database = cluster and cluster.create_database()
        server = stack.enter_context(
            start_server(study_path, database, "--workers", 1, stderr=subprocess.DEVNULL)
        )
        rater = SurveyClient(stack.enter_context(server.create_client()), "ann")
        rater.start()
        rater.save({"ant": 1})

        set_file_size_limit(1)
        with pytest.raises(httpx.HTTPStatusError, match="503"):
            rater.save({"cat": 2})
        assert rater.http.get("/healthz").status_code == 503

        if cluster:  # Postgres stops when it cannot write its WAL
            kill_process_tree(cluster.process)
            cluster.start()
        else:
            set_file_size_limit("unlimited")
        call_with_retries(rater.save, {"dog": 3})
        wait_until(lambda: rater.http.get("/healthz").status_code == 200)
        assert read_stored_answers(study_path, database)[0] == [
            ("ann", "ant", 1),
            ("ann", "dog", 3),
        ]
