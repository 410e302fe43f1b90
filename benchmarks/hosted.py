"""The speed of a hosted model's requests, against a fake on loopback with 200 ms of latency.

Run: python -m benchmarks.hosted [ITEM_COUNT]
"""

import os
import sys
import time
from tempfile import TemporaryDirectory
from unittest.mock import patch

import normstudy
from normstudy.analysis.models import HostedModel
from normstudy.analysis.models.hosted import sending
from tests.fakes.chat_server import FakeChatServer

LATENCY_SECONDS = 0.2
SEQUENTIAL_ITEM_COUNT = 50
ANSWERS = {(str(rating),): 1 / 7 for rating in range(1, 8)}


def time_projection(model_name, item_count):
    """Return the seconds that `project` takes for `item_count` items."""
    items = [f"word {index}" for index in range(item_count)]
    study = normstudy.Study.model_validate(
        {
            "title": "Benchmark",
            "scale": {"kind": "likert"},
            "features": {"size": {"low": "small", "high": "large"}},
            "categories": {"words": {"features": ["size"], "items": items}},
        }
    )
    start = time.perf_counter()
    result = normstudy.project(study, model=HostedModel(model_name, lambda quote: True))
    assert result.predictions["predicted"].count() == item_count
    return time.perf_counter() - start


def main(item_count=10_000):
    item_count = int(item_count)
    server = FakeChatServer(lambda prompt: ANSWERS, LATENCY_SECONDS)
    with server, TemporaryDirectory() as directory:
        os.environ.update(server.environment, NORMSTUDY_CACHE=directory)
        time_projection("imports", 3)
        with patch.object(sending, "MAX_CONCURRENCY", 1):
            sample_seconds = time_projection("sequential", SEQUENTIAL_ITEM_COUNT)
        server.requests.clear()
        seconds, cached_seconds = (time_projection("concurrent", item_count) for _ in range(2))
    sequential_seconds = sample_seconds * item_count / SEQUENTIAL_ITEM_COUNT
    print(
        f"{item_count:,} items: {seconds:.0f} s and {len(server.requests):,} requests; "
        f"{cached_seconds:.1f} s from the cache.\n"
        f"One request at a time: {sequential_seconds:,.0f} s, extrapolated from "
        f"{SEQUENTIAL_ITEM_COUNT} items, or {sequential_seconds / seconds:.1f} times as long."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
