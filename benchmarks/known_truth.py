"""Cleaning and stopping on simulated raters: the rate at which noise is kept, and accuracy."""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.simulated import clean_grid, run_rule, simulate_pair, to_matrix
from normstudy import defaults
from normstudy.analysis.report.savings import average_lowest_decile
from normstudy.analysis.stats.correlation import compute_pearson
from normstudy.study.schema import StoppingRule

ITEM_COUNTS = (10, 20, 50)
RATER_COUNTS = (6, 12, 25)
NOISE_TRIAL_COUNT = 400
PAIR_COUNT = 400
NOISE_RANGE = (0.3, 1.8)  # one rater's r with the true values ranges from .96 to .49


def run_default_rule(grid, rng):
    rule = StoppingRule(defaults.RELIABILITY, defaults.MIN_RATERS, grid.shape[1], replacements=0)
    return run_rule(to_matrix(grid), rule, rng)


def report_noise(item_count, rater_count, rng):
    grids = rng.random((NOISE_TRIAL_COUNT, item_count, rater_count))
    kept_rate = np.mean([not clean_grid(grid, rng).dropped for grid in grids])
    stops = [run_default_rule(grid, rng) for grid in grids]
    print(
        f"Noise, {rater_count} raters by {item_count} items: kept {kept_rate:.1%}; with stopping "
        f"{np.mean([not stop.cleaned.dropped for stop in stops]):.1%}, "
        f"after {np.mean([stop.used.sum() for stop in stops]):.1f} raters",
        flush=True,
    )


def format_correlations(correlations):
    lowest_decile = average_lowest_decile(pd.Series(correlations))
    return f"{np.mean(correlations):.3f}, lowest decile {lowest_decile:.3f}"


def report_accuracy(item_count, rng, rater_count=25):
    noises = np.geomspace(*NOISE_RANGE, PAIR_COUNT)
    pairs = [simulate_pair(item_count, rater_count, noise, rng) for noise in noises]
    stops = [run_default_rule(grid, rng) for _, grid in pairs]
    used_counts = np.array([stop.used.sum() for stop in stops])
    rule_rs, fixed_rs = [], []
    for (truth, grid), stop in zip(pairs, stops, strict=True):
        fixed = clean_grid(grid[:, : int(used_counts.mean() + rng.random())], rng)
        rule_rs.append(float(compute_pearson(stop.cleaned.z.item_means, truth)))
        fixed_rs.append(float(compute_pearson(fixed.z.item_means, truth)))
    bias = np.array([stop.reliability for stop in stops]) - np.square(rule_rs)
    print(
        f"Known values, {item_count} items, {used_counts.mean():.1f} raters: bias of reliability "
        f"{bias.mean():+.3f} ({bias[used_counts < rater_count].mean():+.3f} if stopped early); "
        f"r with true values {format_correlations(rule_rs)}, fixed {format_correlations(fixed_rs)}",
        flush=True,
    )


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    for count in ITEM_COUNTS:
        report_accuracy(count, generator)
    for shape in product(ITEM_COUNTS, RATER_COUNTS):
        report_noise(*shape, generator)
