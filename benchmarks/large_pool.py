"""`analyze` with a model on simulated pools of 4,000 and 40,000 items."""

import numpy as np
import pandas as pd

from benchmarks.measure import create_temporary_directory, run_command

RATINGS_PER_ITEM = 30
LIST_LENGTH = 200
DIMENSION_COUNT = 300

STUDY = """title = "Simulated pool"
features.size = { low = ["small"], high = ["large"] }
categories.words = { features = ["size"], items = ["word0", "word1", "word2"] }
"""


def write_pool(directory, item_count):
    rng = np.random.default_rng(item_count)
    words = np.array([f"word{index}" for index in range(item_count)])
    vectors = rng.normal(size=(item_count + 2, DIMENSION_COUNT))
    axis = vectors[-1] - vectors[-2]
    truth = 0.5 * vectors[:-2] @ axis / np.linalg.norm(axis) + rng.normal(0, 0.87, item_count)
    item = np.concatenate([rng.permutation(item_count) for _ in range(RATINGS_PER_ITEM)])
    rater = np.arange(len(item)) // LIST_LENGTH
    latent = truth[item] + rng.normal(0, 0.4, rater[-1] + 1)[rater] + rng.normal(0, 0.8, len(item))
    rating = (50 + 16 * latent).clip(0, 100).round().astype(int)
    ratings = pd.DataFrame({"rater": rater, "item": words[item], "rating": rating})
    ratings.to_csv(directory / "words_size.csv", index=False)
    table = pd.DataFrame(vectors, [*words, "small", "large"])
    table.to_csv(directory / "vectors.txt", sep=" ", header=False, float_format="%.4f")
    (directory / "study.toml").write_text(STUDY)


def time_analysis(item_count):
    command = "analyze words_size.csv --study study.toml --model vectors.txt --out out"
    with create_temporary_directory() as directory:
        write_pool(directory, item_count)
        seconds, _, megabytes = run_command(*command.split(), cwd=directory, run_count=3)
    rating_count = item_count * RATINGS_PER_ITEM
    print(f"{item_count:,} items, {rating_count:,} ratings: {seconds:.1f} s, {megabytes:.0f} MB")
    return seconds


if __name__ == "__main__":
    small_seconds, large_seconds = time_analysis(4_000), time_analysis(40_000)
    print(f"Ratio of the times: {large_seconds / small_seconds:.1f}")
