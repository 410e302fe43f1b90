"""Time and memory of `project`, with a cold and a warm cache, and with --fit on large pools.

Each model predicts the study of Grand et al. (2022), or some of its categories.
"""

import argparse
import os
import sys
import tomllib

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.measure import create_temporary_directory, run_command, run_program
from benchmarks.speedup import REPOSITORY, extract_revision
from tests.support.public_data import GRAND

DIMENSION_COUNT = 300
STUDY = """title = "Pool"
features.size = { low = ["small"], high = ["large"] }
categories.words = { features = ["size"], items_file = "items.csv" }
"""


def write_pool(directory, rated_count, unrated_count):
    rng = np.random.default_rng(0)
    words = pd.Index([f"word{index}" for index in range(rated_count + unrated_count)], name="item")
    vectors = rng.normal(size=(len(words) + 2, DIMENSION_COUNT))
    table = pd.DataFrame(vectors, [*words, "small", "large"])
    table.to_csv(directory / "vectors.txt", sep=" ", header=False, float_format="%.4f")
    truth = 50 + vectors[:rated_count] @ rng.normal(0, 0.6, DIMENSION_COUNT)
    means = truth + rng.normal(0, 5, rated_count)
    pd.Series(means, words[:rated_count], name="mean").to_csv(directory / "means.csv")
    words.to_series().to_csv(directory / "items.csv", index=False)
    (directory / "study.toml").write_text(STUDY)


def time_model(model, checkout, study_path):
    """Return the `Usage` of `project` from `checkout`, with an empty and then a filled cache."""
    with create_temporary_directory() as directory:
        os.environ.update(PYTHONPATH=str(checkout), NORMSTUDY_CACHE=str(directory))
        download = f"from normstudy.analysis.models import load_model; load_model({model!r})"
        run_program(sys.executable, "-c", download, cwd=directory)
        arguments = "project", study_path, "--model", model, "--out", "out.csv"
        return [run_command(*arguments, cwd=directory) for _ in range(2)]


def time_fitting(directory):
    command = "project study.toml --model vectors.txt --fit means.csv --out out.csv"
    os.environ["NORMSTUDY_CACHE"] = str(directory)
    for rated_count, unrated_count in ((500, 4000), (5000, 40_000)):
        write_pool(directory, rated_count, unrated_count)
        seconds, _, megabytes = run_command(*command.split(), cwd=directory)
        size = f"{rated_count:,} rated and {unrated_count:,} unrated"
        print(f"--fit, {size}: {seconds:.1f} s, {megabytes:,.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["fast", "accurate"])
    parser.add_argument("--against", metavar="REVISION", help="also time this git revision")
    parser.add_argument("--categories", nargs="+", help="predict only these")
    options = parser.parse_args()
    study = tomllib.loads((GRAND / "study.toml").read_text())
    if options.categories:
        study["categories"] = {name: study["categories"][name] for name in options.categories}
    with create_temporary_directory() as directory:
        (directory / "grand.toml").write_text(tomlkit.dumps(study))
        checkouts = {"now": REPOSITORY}
        if options.against:
            extract_revision(options.against, directory / "revision")
            checkouts = {options.against: directory / "revision", **checkouts}
        for model in options.models:
            for label, checkout in checkouts.items():
                cold, warm = time_model(model, checkout, directory / "grand.toml")
                print(
                    f"{model}, {label}: {cold.seconds:.1f} s ({cold.cpu_seconds:.1f} s of CPU) and "
                    f"{cold.megabytes:,.0f} MB, then {warm.seconds:.1f} s",
                    flush=True,
                )
        time_fitting(directory)


if __name__ == "__main__":
    main()
