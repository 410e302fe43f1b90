"""Saving an answer in a lab of 100 studies, 10 of them live, against a study that is served alone.

Each side has two replicas on Postgres. The sides alternate, and only one runs at a time.
"""

import asyncio
import random
import time
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from statistics import median

import psycopg

from benchmarks import load
from benchmarks.measure import create_temporary_directory, time_call
from normstudy.server.management.actions import resume_study
from tests.support.lab_site import LabSite
from tests.support.postgres import Postgres
from tests.support.processes import start_lab, start_server

STUDY_COUNT, LIVE_COUNT = 100, 10
RATER_COUNT = 40
ROUND_COUNT = 5
COUNT_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'normstudy'"


def create_lab(directory, database_url, study_text):
    """Create the studies, and return the paths of the live ones. The others are open but idle."""
    with LabSite(directory, database_url) as site:
        studies = [site.create_study(site.owner, study_text) for _ in range(STUDY_COUNT)]
        for study in studies:
            resume_study(study.get_version().context)
        return [f"/s/{study.name}" for study in studies[:LIVE_COUNT]]


async def measure_saves(urls, roots):
    """Return the median milliseconds of one save at a time, and the saves per second of many."""
    async with load.create_session(urls[0]) as first, load.create_session(urls[1]) as second:
        replicas = cycle([first, second])

        async def start_raters():
            names = (f"rater{random.getrandbits(48)}" for _ in range(RATER_COUNT))
            return [
                await load.start_task(next(replicas), *each) for each in zip(names, cycle(roots))
            ]

        async def save_answer(path, item):
            start, answers = time.perf_counter(), [load.simulate_answer(item)]
            await load.fetch_text(
                random.choice([first, second]), "POST", f"{path}/answers", json=answers
            )
            return 1000 * (time.perf_counter() - start)

        async def save_all(path):
            for item in load.ITEMS:
                await save_answer(path, item)

        await asyncio.gather(*map(save_all, await start_raters()))  # fills the caches
        paths = await start_raters()
        latencies = [await save_answer(path, item) for item in load.ITEMS for path in paths]
        paths, start = await start_raters() + await start_raters(), time.perf_counter()
        await asyncio.gather(*map(save_all, paths))
        return median(latencies), len(paths) * len(load.ITEMS) / (time.perf_counter() - start)


def measure_side(start_replica, roots, database_url):
    """Return the latency, the throughput, and the number of Postgres connections afterwards."""
    with ExitStack() as stack:
        urls = [stack.enter_context(start_replica()).url for _ in range(2)]
        time.sleep(5)  # the background jobs import pandas
        speeds = asyncio.run(measure_saves(urls, roots))
        with psycopg.connect(database_url) as connection:
            return *speeds, connection.execute(COUNT_CONNECTIONS).fetchone()[0]


def time_pages(directory, database_url, name):
    """Print the median time of the researcher's pages, for the study `name` with its raters."""
    with LabSite(directory, database_url) as site:
        study_pages = ("", "edit", "participants", "results", "settings")
        for path in ("", "new", "audit", *(f"studies/{name}/{page}" for page in study_pages)):
            runs = [time_call(site.owner.get, f"/admin/{path}") for _ in range(5)]
            assert all(response.status_code == 200 for _, response in runs), path
            print(f"GET /admin/{path}: {1000 * median(seconds for seconds, _ in runs):.0f} ms")


def main():
    with Postgres() as postgres, create_temporary_directory() as directory:
        study_path = load.write_study(directory)
        study_url, lab_url = postgres.create_database(), postgres.create_database()
        seconds, roots = time_call(create_lab, directory / "lab", lab_url, study_path.read_text())
        print(f"Created {STUDY_COUNT} studies in {seconds:.0f} s")
        sides = {
            "serve": (partial(start_server, study_path, study_url), [""], study_url),
            "lab": (partial(start_lab, directory / "lab", lab_url), roots, lab_url),
        }
        runs = [
            {name: measure_side(*side) for name, side in sides.items()} for _ in range(ROUND_COUNT)
        ]
        time_pages(directory / "lab", lab_url, roots[0].removeprefix("/s/"))
    results = {}
    for name in sides:
        latencies, rates, connection_counts = zip(*(run[name] for run in runs), strict=True)
        results[name] = median(latencies), median(rates)
        print(
            f"{name}: {median(latencies):.2f} ms a save, {median(rates):,.0f} saves a second, "
            f"at most {max(connection_counts)} connections"
        )
    latency_ratio, rate_ratio = (lab / alone for alone, lab in zip(*results.values(), strict=True))
    print(f"lab / serve: latency {latency_ratio:.2f}, throughput {rate_ratio:.2f}")


if __name__ == "__main__":
    main()
