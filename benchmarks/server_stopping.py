"""Journeys per second on Postgres, with and without stopping by reliability."""

from math import ceil
from statistics import median

from benchmarks.server import WARMUP_COUNT, count_rows, measure_normstudy
from tests.support.postgres import Postgres

ROUND_COUNT = 5
PAIR_COUNT = 56
RATER_COUNT = 1400
# This `min_raters` gives every journey a slot, and is reached as the run ends.
RULE = f"reliability = 0.9\nmin_raters = {ceil((WARMUP_COUNT + RATER_COUNT) / PAIR_COUNT)}\n"


def measure_rule(database_url, rule):
    rate = measure_normstudy(database_url, RATER_COUNT, pair_count=PAIR_COUNT, settings=rule)
    assert count_rows(database_url, "verdicts"), "live cleaning stored no status during the run"
    return rate


if __name__ == "__main__":
    rates = {"": [], RULE: []}
    with Postgres() as cluster:
        for settings in [*rates] * ROUND_COUNT:
            rates[settings].append(measure_rule(cluster.create_database(), settings))
    for settings, results in rates.items():
        print("Rule on: " if settings else "Rule off:", *(f"{rate:.0f}" for rate in results))
    off, on = map(median, rates.values())
    print(f"Journeys per second: rule off {off:.0f}, rule on {on:.0f}, ratio {on / off:.2f}")
