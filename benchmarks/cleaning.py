"""Exclusion rates of random and real raters, and the detection rate of subgroups."""

import sys

import numpy as np

from benchmarks.real_data import load_data_sets
from benchmarks.simulated import clean_grid, simulate_pair, to_grid

RANDOM_RATER_COUNTS = (1, 3, 5, 10)
LIST_LENGTHS = (5, 10, 20)
REPEAT_COUNT = 20


def add_random_raters(grid, count, rng):
    """Append `count` raters who rate a real rater's items uniformly over the observed range."""
    answers = rng.uniform(np.nanmin(grid), np.nanmax(grid), (len(grid), count))
    is_unrated = np.isnan(grid[:, rng.integers(grid.shape[1], size=count)])
    return np.hstack([grid, np.where(is_unrated, np.nan, answers)])


def sample_items(grid, list_length, rng):
    """Keep a random subset of the items, sized so that the mean list has `list_length` items."""
    item_count = round(list_length / np.mean(~np.isnan(grid)))
    sample = grid[rng.permutation(len(grid))[:item_count]]
    return sample[:, ~np.isnan(sample).all(axis=0)]


def measure_exclusion_rates(grids, random_count, rng, method="standard"):
    """Return the proportions of the added random raters and of the real ones that are excluded."""
    random, real = [], []
    for grid in grids:
        result = clean_grid(add_random_raters(grid, random_count, rng), rng, method)
        is_excluded = result.everyone.raters.isin(result.screening.exclusions)
        real.extend(is_excluded[: grid.shape[1]])
        random.extend(is_excluded[grid.shape[1] :])
    return np.mean(random) if random_count else np.nan, np.mean(real)


def report_real_data(name, pairs):
    rng = np.random.default_rng(0)
    grids = [to_grid(rows) for rows in pairs] * REPEAT_COUNT
    print(f"{name}: {len(pairs)} category-feature pairs; proportions of raters excluded")
    for count in RANDOM_RATER_COUNTS:
        random, real = measure_exclusion_rates(grids, count, rng)
        by_paper, _ = measure_exclusion_rates(grids, count, rng, "grand2022")
        print(f"  {count} added: random {random:.1%} (grand2022 {by_paper:.1%}), real {real:.1%}")
    for length in LIST_LENGTHS:
        samples = [sample_items(grid, length, rng) for grid in grids]
        _, baseline = measure_exclusion_rates(samples, 0, rng)
        random, real = measure_exclusion_rates(samples, 5, rng)
        print(f"  lists of {length}: real {baseline:.1%}; 5 added: {real:.1%}, random {random:.1%}")


def report_subgroups(trial_count=100):
    rng = np.random.default_rng(0)
    for rater_count, item_count in ((6, 10), (10, 20), (24, 50)):
        detected_count = 0
        for _ in range(trial_count):
            _, grid = simulate_pair(item_count, rater_count, 0.4, rng, careless=0)
            grid[:, ::2] *= -1
            detected_count += bool(clean_grid(grid, rng).subgroups)
        rate = detected_count / trial_count
        print(f"simulated, {rater_count} by {item_count}, half reversed: subgroups in {rate:.0%}")


if __name__ == "__main__":
    for data_set in load_data_sets(sys.argv[1:]):
        report_real_data(*data_set)
    report_subgroups()
