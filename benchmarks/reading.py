"""CPU time of `read_ratings` on large files, against `pandas.read_csv`: the best of three runs."""

import time

import numpy as np
import pandas as pd

from benchmarks.measure import create_temporary_directory
from normstudy import read_ratings

ROW_COUNT = 1_000_000
LIST_LENGTH = 200
WORD_COUNT = 20_000


def build_long_table(rng, row_count):
    """One row for each answer, from raters who each rated one list."""
    rows = np.arange(row_count)
    return pd.DataFrame(
        {
            "participant": [f"p{number}" for number in rows // LIST_LENGTH],
            "word": [f"word{number}" for number in rows * 7 % WORD_COUNT],
            "rating": rng.integers(1, 8, row_count),
        }
    )


def build_wide_table(rng, row_count, rater_count):
    """One row for each item, and one column for each rater."""
    raters = [f"p{number}" for number in range(rater_count)]
    table = pd.DataFrame(rng.integers(1, 8, (row_count, rater_count)), columns=raters)
    table.insert(0, "word", [f"word{number}" for number in range(row_count)])
    return table


def build_survey_table(rng, row_count, item_count):
    """One row for each rater, and a slider's column for each item."""
    items = [f"word{number}" for number in range(item_count)]
    table = pd.DataFrame(rng.integers(0, 101, (row_count, item_count)), columns=items)
    table.insert(0, "participant", [f"p{number}" for number in range(row_count)])
    return table


def read_and_melt(path):
    """The least that pandas must do to give the same five columns, with no checks."""
    table = pd.read_csv(path)
    table = table if "rating" in table else table.melt(table.columns[0], value_name="rating")
    return table.assign(category="words", feature="size").astype({"rating": float})


def measure_cpu_seconds(function, path):
    start = time.process_time()
    function(path)
    return time.process_time() - start


def main():
    rng = np.random.default_rng(0)
    tables = {
        "warmup": build_long_table(rng, 100_000),
        "Long: 1,000,000 rows": build_long_table(rng, ROW_COUNT),
        "Wide: 1,000,000 rows by 5 raters": build_wide_table(rng, ROW_COUNT, 5),
        "Wide: 40,000 rows by 25 raters": build_wide_table(rng, 40_000, 25),
        "Wide: 2,000 raters by 500 items": build_survey_table(rng, 2000, 500),
    }
    print("| File | `pandas.read_csv` | `read_ratings` | Ratio | `read_csv` and `melt` |")
    print("|---|---|---|---|---|")
    with create_temporary_directory() as directory:
        path = directory / "words_size.csv"
        for name in list(tables):
            tables.pop(name).to_csv(path, index=False)
            functions = pd.read_csv, read_ratings, read_and_melt
            runs = [[measure_cpu_seconds(each, path) for each in functions] for _ in range(3)]
            baseline, seconds, melted = np.min(runs, axis=0)
            if name != "warmup":
                times = f"{baseline:.2f} s | {seconds:.2f} s"
                print(f"| {name} | {times} | {seconds / baseline:.1f} | {melted:.2f} s |")


if __name__ == "__main__":
    main()
