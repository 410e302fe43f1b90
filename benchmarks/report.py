"""Measure a large simulated pool's report: its size, and Chromium's time to open and search it."""

import argparse
import time

import numpy as np
import pandas as pd

import normstudy
from benchmarks.measure import create_temporary_directory
from normstudy.analysis.report.page.render import render_report
from tests.support.chromium import DESKTOP, launch_chromium

LIST_SIZE, RATER_COUNT, MAX_RATING = 50, 20, 5
UNKNOWN_PROPORTION = 0.02
RUN_COUNT = 3
QUERIES = ["e", "st", "ing", "no such word", ""]
ROW = "#explorer tbody tr"

_SEARCH = """query => {
    const input = document.querySelector("[name=search]");
    input.value = query;
    input.dispatchEvent(new Event("input", { bubbles: true }));
}"""
_WAIT_FOR_FRAME = "new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))"


def simulate_ratings(item_count, feature_count, rng):
    """Each simulated rater rates one list of random words on every feature, skipping a few."""
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (item_count, 9))
    words = pd.Index(["".join(word) for word in letters])
    item = np.arange(item_count).repeat(RATER_COUNT)
    rater = item // LIST_SIZE * RATER_COUNT + np.tile(np.arange(RATER_COUNT), item_count)
    is_known = rng.random(len(item)) > UNKNOWN_PROPORTION
    item, rater = item[is_known], rater[is_known]
    names = {"category": "words", "item": words[item], "rater": pd.Index(rater).astype(str)}
    tables = []
    for index in range(feature_count):
        values = MAX_RATING * rng.beta(2, 2, item_count)[item] + rng.normal(0, 0.9, len(item))
        ratings = values.clip(0, MAX_RATING).round()
        tables.append(pd.DataFrame({**names, "feature": f"feature{index}", "rating": ratings}))
    return pd.concat(tables, ignore_index=True)


def time_page(browser, path):
    """Return each action's wall time until its result is rendered, and the page's CPU time."""
    page, rows = browser.new_page(**DESKTOP), []
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def read_cpu_seconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    def time_action(label, selector, action, *arguments):
        cpu_start, start = 0 if label == "open" else read_cpu_seconds(), time.perf_counter()
        action(*arguments)
        page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
        page.evaluate(_WAIT_FOR_FRAME)
        rows.append((label, time.perf_counter() - start, read_cpu_seconds() - cpu_start))

    time_action("open", ROW, page.goto, path.as_uri())
    page.locator("#explorer").scroll_into_view_if_needed()
    page.wait_for_timeout(2000)  # for the figures near the table
    for query in QUERIES:
        time_action("slowest search", "#explorer", page.evaluate, _SEARCH, query)
    time_action("sort", ROW, page.dispatch_event, "[data-column=sd] button", "click")
    time_action("answers", ".answers dl", page.dispatch_event, f"{ROW} button", "click")
    page.close()
    return pd.DataFrame(rows, columns=["action", "wall", "CPU"]).groupby("action", sort=False).max()


def print_page_times(path):
    with launch_chromium() as browser:
        runs = pd.concat(time_page(browser, path) for _ in range(RUN_COUNT))
    print(runs.groupby("action", sort=False).median().round(2).to_string())


def measure_report(item_count, feature_count, path):
    ratings = simulate_ratings(item_count, feature_count, np.random.default_rng(0))
    print(f"{item_count:,} items, {feature_count} features, {len(ratings):,} simulated ratings")
    analysis = normstudy.analyze(ratings, model="none", simulated=True)
    del ratings
    start = time.process_time()
    path.write_text(render_report(analysis), encoding="utf-8")
    print(f"{path.stat().st_size / 1e6:.1f} MB, written in {time.process_time() - start:.1f} s CPU")
    del analysis
    print_page_times(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=40_000)
    parser.add_argument("--features", type=int, nargs="+", default=[1, 11])
    arguments = parser.parse_args()
    with create_temporary_directory() as directory:
        for count in arguments.features:
            measure_report(arguments.items, count, directory / "report.html")
