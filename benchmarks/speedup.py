"""Compare the times of `replay`, `analyze` and `simulate` with those at an earlier git revision.

Both sides run as commands in this environment, startup included, after a warmup that fills the
bytecode and figure caches. Apart from the paper's ratings, the inputs are simulated.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from importlib.metadata import distributions
from math import ceil

import numpy as np
import pandas as pd

from benchmarks import load
from benchmarks.measure import create_temporary_directory, run_command
from benchmarks.simulated import simulate_pair
from tests.support.public_data import GRAND, REPOSITORY

REPLAYED_PAIR_COUNT = 200
ANALYZED_PAIR_COUNT = 2000
SIMULATED_RATER_COUNT = 5000
ITEM_COUNTS = range(10, 21)  # of a category
RATER_COUNTS = range(8, 13)  # of a pair
FEATURES_PER_CATEGORY = 10
WARMUP_SCALE = 0.001


def write_small_pairs(path, pair_count, rng):
    """Write a ratings table whose pairs differ in size and in noise."""
    tables, item_counts = [], rng.choice(ITEM_COUNTS, pair_count)
    for index in range(pair_count):
        category, feature = divmod(index, FEATURES_PER_CATEGORY)
        shape = item_counts[category], rng.choice(RATER_COUNTS)
        _, grid = simulate_pair(*shape, rng.uniform(0.4, 1.2), rng)
        item, rater = np.indices(shape).reshape(2, -1)
        columns = {
            "category": f"c{category}",
            "feature": f"f{feature}",
            "rater": [f"p{index}r{number}" for number in rater],
            "item": [f"c{category}w{number}" for number in item],
            "rating": (50 + 13 * grid.ravel()).clip(0, 100).round().astype(int),
        }
        tables.append(pd.DataFrame(columns))
    pd.concat(tables).to_csv(path, index=False)


def write_inputs(directory, scale, seed):
    """Write the inputs at `scale` times their full size, and return each row's command line."""
    rng = np.random.default_rng(seed)
    (directory / "paper").mkdir(parents=True)
    paper_files = sorted(GRAND.glob("ratings/*.csv"))
    paper_files = paper_files[: ceil(scale * len(paper_files))]
    for path in paper_files:
        shutil.copy(path, directory / "paper")
    replayed, analyzed, raters = (
        ceil(scale * count)
        for count in (REPLAYED_PAIR_COUNT, ANALYZED_PAIR_COUNT, SIMULATED_RATER_COUNT)
    )
    write_small_pairs(directory / "replayed.csv", replayed, rng)
    write_small_pairs(directory / "analyzed.csv", analyzed, rng)
    load.write_study(directory)
    return {
        f"`replay`, {len(paper_files)} pairs of Grand et al. (2022)": "replay paper --out out",
        f"`replay`, {replayed:,} small pairs": "replay replayed.csv --out out",
        f"`analyze`, {analyzed:,} small pairs": "analyze analyzed.csv --model none --out out",
        f"`simulate`, {raters:,} raters": f"simulate study.toml --raters {raters} --seed {seed}",
    }


def extract_revision(revision, directory):
    """Write the files of the git `revision` to `directory`, with its dependencies that we lack."""
    archive = directory.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, revision], cwd=REPOSITORY, check=True)
    with tarfile.open(archive) as files:
        files.extractall(directory)
    project = tomllib.loads((directory / "pyproject.toml").read_text())["project"]
    names = (re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"])
    if missing := [name for name in names if not any(distributions(name=name))]:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", directory]
        subprocess.run([*install, *missing], check=True)


def time_command(line, checkout, inputs):
    """Return the `Usage` of the command `line` from `checkout`, on a fresh copy of `inputs`."""
    os.environ["PYTHONPATH"] = str(checkout)
    with create_temporary_directory() as directory:
        shutil.copytree(inputs, directory, dirs_exist_ok=True)
        return run_command(*line.split(), cwd=directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", help="the git revision to compare the working tree with")
    parser.add_argument("--scale", type=float, default=1, help="the proportion of each full size")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the simulated inputs")
    options = parser.parse_args()
    with create_temporary_directory() as root:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.pop("NORMSTUDY_DATABASE_URL", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(root / "bytecode"))
        extract_revision(options.revision, root / "revision")
        checkouts = root / "revision", REPOSITORY
        for line in write_inputs(root / "warmup", WARMUP_SCALE, options.seed).values():
            for checkout in checkouts:
                time_command(line, checkout, root / "warmup")
        print("| Command | CPU time before; now | Ratio | Wall time before; now | Ratio |")
        print("|---" * 5 + "|")
        for row, line in write_inputs(root / "inputs", options.scale, options.seed).items():
            old, new = (time_command(line, checkout, root / "inputs") for checkout in checkouts)
            times = (old.cpu_seconds, new.cpu_seconds), (old.seconds, new.seconds)
            cells = (f"{before:.1f}; {now:.1f} s | {before / now:.1f}" for before, now in times)
            print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
