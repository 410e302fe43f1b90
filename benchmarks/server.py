"""Journeys per second on Postgres, against psiTurk."""

import time
from statistics import median

import psutil
import psycopg

from benchmarks import load, psiturk_peer
from benchmarks.measure import create_temporary_directory
from tests.support.postgres import Postgres
from tests.support.processes import start_server, wait_until

ROUND_COUNT = 3
WARMUP_COUNT = 100
IDLE_SECONDS = 2.5  # longer than the interval of normstudy's background jobs
MAX_IDLE_LOAD = 0.1  # of a core
# psiTurk slows down with each stored rater. The larger count is that of Grand et al. (2022).
RATER_COUNTS = (400, 1400)


def count_rows(database_url, table, column="*"):
    """Return the number of rows in `table` whose `column` is not NULL."""
    with psycopg.connect(database_url) as connection:
        return connection.execute(f"SELECT count({column}) FROM {table}").fetchone()[0]


def warm_up(server, journey=load.run_journey):
    """Send some journeys, and wait until the server has finished importing its modules."""
    load.measure_throughput(server.url, WARMUP_COUNT, journey)
    parent = psutil.Process(server.process.pid)

    def measure_cpu_seconds():
        return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(recursive=True)))

    def is_idle():
        start = measure_cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return measure_cpu_seconds() - start < MAX_IDLE_LOAD * IDLE_SECONDS

    wait_until(is_idle)


def measure_normstudy(database_url, rater_count, **study_options):
    """Return journeys per second after a warmup. `study_options` go to `load.write_study`."""
    with (
        create_temporary_directory() as directory,
        start_server(load.write_study(directory, **study_options), database_url) as server,
    ):
        warm_up(server)
        rate = load.measure_throughput(server.url, rater_count)
    assert count_rows(database_url, "answers") == (WARMUP_COUNT + rater_count) * len(load.ITEMS)
    return rate


def measure_psiturk(database_url, rater_count):
    with (
        create_temporary_directory() as directory,
        psiturk_peer.create_server(directory / "psiturk", database_url) as server,
    ):
        warm_up(server, psiturk_peer.run_journey)
        with psycopg.connect(database_url) as connection:
            connection.execute("TRUNCATE assignments")
        rate = load.measure_throughput(server.url, rater_count, psiturk_peer.run_journey)
    assert count_rows(database_url, "assignments", "datastring") == rater_count
    return rate


def compare_servers(postgres, rater_count):
    rates, peer_rates = [], []
    for _ in range(ROUND_COUNT):
        rates.append(measure_normstudy(postgres.create_database(), rater_count))
        peer_rates.append(measure_psiturk(postgres.create_database(), rater_count))
    print(
        f"A study of {rater_count:,} raters, journeys per second: normstudy {median(rates):.0f}, "
        f"psiTurk {median(peer_rates):.0f}, ratio {median(rates) / median(peer_rates):.2f}",
        flush=True,
    )


if __name__ == "__main__":
    with Postgres() as cluster:
        for count in RATER_COUNTS:
            compare_servers(cluster, count)
