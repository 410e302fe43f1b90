"""The server with 100,000 stored raters, against the same study with none."""

from statistics import median

import psutil
import psycopg

from benchmarks import load
from benchmarks.measure import create_temporary_directory, time_call
from normstudy.server.admin.dashboard import get_dashboard_path
from normstudy.server.db.storage import open_database, resolve_database_url
from tests.support.postgres import Postgres
from tests.support.processes import start_server

STORED_RATER_COUNT = 100_000
PAIR_COUNT = 56
ROUND_COUNT = 3
JOURNEY_COUNT = 1500

# Finished raters with 50 random answers each, distributed over the pairs and the past month.
FILL_SQL = f"""
INSERT INTO raters (pseudonym, recruiter_id, simulated, owner, consent_digest, consented_at)
    SELECT 'rater-' || md5(n::text), 'earlier' || n, false, n,
    (SELECT min(digest) FROM consents), now() FROM generate_series(1, {STORED_RATER_COUNT}) n;
INSERT INTO assignments
    (id, rater, task_id, nth_task, swapped, state, code, started_at, finished_at)
    SELECT abs(hashtextextended(pseudonym, 0)), pseudonym, task_id, 1, false, 'finished', 'CODE',
        started, started + interval '5 minutes'
    FROM raters JOIN quotas ON number = owner % {PAIR_COUNT},
        LATERAL (SELECT now() - interval '1 day' - owner * interval '20 seconds') AS t(started);
INSERT INTO answers SELECT id, 'word' || to_char(n, 'FM00'),
        least(100, greatest(0, 2 * n + 50 * (random() - 0.5))), n + 1, 4000, 1, 1, finished_at
    FROM assignments, generate_series(0, {len(load.ITEMS) - 1}) n ORDER BY started_at;
UPDATE quotas SET taken = (SELECT count(*) FROM assignments a WHERE a.task_id = quotas.task_id)
"""


def fill_database(study_path, database_url):
    with start_server(study_path, database_url):  # creates the schema and the quotas
        pass
    with psycopg.connect(database_url, autocommit=True) as connection:
        for statement in [*FILL_SQL.split(";"), "VACUUM ANALYZE", "CHECKPOINT"]:
            connection.execute(statement)


def measure_server(study_path, database_url):
    """Return journeys per second, dashboard seconds, and worker and main process megabytes."""
    with start_server(study_path, database_url) as server, server.create_client() as http:
        with open_database(resolve_database_url(study_path, database_url)) as database:
            http.get(get_dashboard_path(database))
        load.measure_throughput(server.url, 200)
        rate = load.measure_throughput(server.url, JOURNEY_COUNT)
        seconds, _ = time_call(lambda: http.get("/dashboard").raise_for_status())
        http.get("/dashboard/participants.csv").raise_for_status()
        parent = psutil.Process(server.process.pid)
        sizes = [process.memory_info().rss / 2**20 for process in (parent, *parent.children())]
    return rate, seconds, max(sizes[1:]), sizes[0]


def report_rounds(name, rounds):
    """Print the median throughput and the maxima of the other measures. Return the former."""
    rates, seconds, worker_sizes, main_sizes = zip(*rounds, strict=True)
    print(
        f"{name}: {median(rates):.0f} journeys per second, dashboard {max(seconds):.2f} s, "
        f"largest worker {max(worker_sizes):.0f} MB, main process {max(main_sizes):.0f} MB"
    )
    return median(rates)


def main():
    empty, filled = [], []
    with Postgres() as postgres, create_temporary_directory() as directory:
        study_path = load.write_study(directory, pair_count=PAIR_COUNT)
        filled_url = postgres.create_database()
        fill_database(study_path, filled_url)
        for _ in range(ROUND_COUNT):
            empty.append(measure_server(study_path, postgres.create_database()))
            filled.append(measure_server(study_path, filled_url))
    empty_rate = report_rounds("Empty", empty)
    filled_rate = report_rounds(f"{STORED_RATER_COUNT:,} raters", filled)
    print(f"Change in throughput: {filled_rate / empty_rate - 1:+.1%}")


if __name__ == "__main__":
    main()
