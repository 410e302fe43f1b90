"""A lightweight load generator, which leaves most of the CPU to the server.

A journey is one participant's five requests: enter, consent, load the task, save, finish.
"""

import asyncio
import json
import random
import re
import time

import aiohttp

from normstudy.server.survey.responses.signals import SIGNAL_COLUMNS, SIGNALS_HEADER

ITEMS = [f"word{index:02}" for index in range(50)]
CONCURRENCY = 50

_CONSENT_TOKEN = re.compile(r'name="ticket" value="([^"]*)"')
_SIGNALS = {SIGNALS_HEADER: json.dumps(dict.fromkeys(SIGNAL_COLUMNS, 0))}


def write_study(directory, *, pair_count=1, settings=""):
    """Write a study that never fills, with the TOML lines `settings` first, and return its path."""
    names = [f"f{index}" for index in range(pair_count)]
    features = "".join(f'[features.{name}]\nlow = "small"\nhigh = "large"\n' for name in names)
    category = f"[categories.words]\nfeatures = {json.dumps(names)}\nitems = {json.dumps(ITEMS)}\n"
    path = directory / "study.toml"
    path.write_text(f'{settings}title = "Load test"\nraters = 1000000\n{features}{category}')
    return path


def simulate_answer(item, rng=random):
    """Return the JSON object of one noisy rating of `item`."""
    rating = min(100, max(0, round(rng.gauss(2 * ITEMS.index(item), 15))))
    return {"item": item, "rating": rating, "revision": 1, "milliseconds": 4000}


ANSWER_SETS = [[simulate_answer(i, rng) for i in ITEMS] for rng in map(random.Random, range(200))]


def create_session(base_url):
    """Return a cookieless client session that raises on any error status."""
    return aiohttp.ClientSession(
        base_url,
        cookie_jar=aiohttp.DummyCookieJar(),
        raise_for_status=True,
        timeout=aiohttp.ClientTimeout(60),
        headers={"Sec-Fetch-Site": "same-origin"},
    )


async def fetch_text(http, method, path, **request):
    """Send one request with the session `http`, and return the response body."""
    async with http.request(method, path, **request) as response:
        return await response.text()


async def start_task(http, participant_id, root=""):
    """Enter the study at the path `root`, consent and load the task, and return its URL path."""
    token = _CONSENT_TOKEN.search(await fetch_text(http, "GET", f"{root}/?id={participant_id}"))[1]
    async with http.post(f"{root}/consent", data={"ticket": token}) as response:
        assert 'role="slider"' in await response.text()
        return response.url.path


async def run_journey(http, participant_id):
    path = await start_task(http, participant_id)
    await fetch_text(http, "POST", f"{path}/answers", json=random.choice(ANSWER_SETS))
    page = await fetch_text(http, "POST", f"{path}/finish", json={}, headers=_SIGNALS)
    assert 'id="code"' in page


def measure_throughput(base_url, count, journey=run_journey):
    """Measure journeys per second, with `CONCURRENCY` in progress. A failed request raises.

    Parameters
    ----------
    base_url
        URL of the server.
    count
        Number of journeys, each with a new participant id.
    journey
        Coroutine function of a session and a participant id.
    """
    prefix = f"r{random.getrandbits(32):x}n"
    participant_ids = (f"{prefix}{index}" for index in range(count))

    async def run_worker():
        async with create_session(base_url) as http:
            for participant_id in participant_ids:
                await journey(http, participant_id)

    async def run_workers():
        start = time.perf_counter()
        await asyncio.gather(*(run_worker() for _ in range(CONCURRENCY)))
        return count / (time.perf_counter() - start)

    return asyncio.run(run_workers())
