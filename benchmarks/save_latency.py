"""Latency of a save while 500 raters each send an answer every two seconds."""

import asyncio
import random
import time
from statistics import quantiles

from benchmarks import load
from benchmarks.measure import create_temporary_directory
from tests.support.postgres import Postgres
from tests.support.processes import start_server

RATER_COUNT = 500
INTERVAL_SECONDS = 2
ANSWERS_PER_RATER = 15


async def run_rater(base_url, rater_index, barrier, latencies):
    async with load.create_session(base_url) as http:
        await asyncio.sleep(rater_index / 100)
        path = await load.start_task(http, f"rater{rater_index}")
        await barrier.wait()
        start = time.perf_counter() + random.uniform(0, INTERVAL_SECONDS)
        for index, item in enumerate(load.ITEMS[:ANSWERS_PER_RATER]):
            # Latency counts from the scheduled time, which avoids coordinated omission.
            scheduled = start + index * INTERVAL_SECONDS
            await asyncio.sleep(scheduled - time.perf_counter())
            answers = [load.simulate_answer(item)]
            await load.fetch_text(http, "POST", f"{path}/answers", json=answers)
            latencies.append(1000 * (time.perf_counter() - scheduled))


async def measure_latencies(base_url):
    """Return the latency of every save, in milliseconds."""
    barrier, latencies = asyncio.Barrier(RATER_COUNT), []
    await asyncio.gather(*(run_rater(base_url, i, barrier, latencies) for i in range(RATER_COUNT)))
    return latencies


def main():
    with Postgres() as postgres, create_temporary_directory() as directory:
        for name, database_url in (("Postgres", postgres.create_database()), ("SQLite", None)):
            with start_server(load.write_study(directory), database_url) as server:
                latencies = asyncio.run(measure_latencies(server.url))
            percentiles = quantiles(latencies, n=100)
            print(
                f"{name}, {len(latencies):,} saves: median {percentiles[49]:.1f} ms, "
                f"95th percentile {percentiles[94]:.1f} ms, maximum {max(latencies):.0f} ms"
            )


if __name__ == "__main__":
    main()
