"""The bias and coverage of a model's worth in raters, on simulated raters with a known truth.

Run: python -m benchmarks.rater_equivalents [RUN_COUNT]
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.evaluation.rater_equivalents import estimate_rater_equivalent
from normstudy.analysis.stats.zscores import compute_z_scores

POPULATION_SHAPE = (2000, 1000)  # lists, and the items of each


class Design(NamedTuple):
    """Each list of `list_size` items has `rater_count` raters. Mixed lists differ for each."""

    item_count: int
    rater_count: int
    list_size: int
    has_mixed_lists: bool = False
    is_likert: bool = False  # rounded and clipped to 1 to 7, by raters of unequal error


DESIGNS = {
    "50 items, 25 raters": Design(50, 25, 50),
    "20 items, 10 raters": Design(20, 10, 20),
    "200 items, 3 raters": Design(200, 3, 200),
    "100 items, 20 unequal Likert raters": Design(100, 20, 100, is_likert=True),
    "600 items, separate lists of 30, 8 ratings each": Design(600, 8, 30),
    "600 items, mixed lists of 20, 4 ratings each": Design(600, 4, 20, has_mixed_lists=True),
}


def simulate_ratings(design, truth, error_scales, rng):
    ratings = truth + error_scales * rng.standard_normal(len(truth))
    return np.clip(np.round(4 + 1.5 * ratings), 1, 7) if design.is_likert else ratings


def draw_error_scales(design, count, rng):
    return np.exp(0.3 * design.is_likert * rng.standard_normal(count))


def compute_true_worth(design, model_noise, rng):
    """Return the worth of truth + noise, from two raters of each of many items."""
    if not design.is_likert:
        return 1 / model_noise**2 if model_noise else np.inf
    truth, columns = rng.standard_normal(POPULATION_SHAPE), []
    for _ in range(2):  # each row has its own rater
        scales = np.repeat(draw_error_scales(design, len(truth), rng), truth.shape[1])
        ratings = simulate_ratings(design, truth.ravel(), scales, rng).reshape(truth.shape)
        columns.append(((ratings - 4) / ratings.std(axis=1, keepdims=True)).ravel())
    single = np.corrcoef(*columns)[0, 1]
    explained = np.prod(np.corrcoef([truth.ravel(), *columns])[0, 1:]) / (1 + model_noise**2)
    return (1 - single) / single * explained / (single - explained)


def simulate_estimate(design, model_noise, rng):
    """Simulate a study and a model that adds `model_noise` to the truth, and estimate its worth."""
    truth, order = rng.standard_normal(design.item_count), np.arange(design.item_count)
    rounds = range(design.rater_count)
    items = np.concatenate(
        [rng.permutation(order) if design.has_mixed_lists else order for _ in rounds]
    )
    raters = np.arange(len(items)) // design.list_size
    scales = draw_error_scales(design, raters[-1] + 1, rng)[raters]
    ratings = simulate_ratings(design, truth[items], scales, rng)
    ratings += rng.standard_normal(raters[-1] + 1)[raters]  # each rater's offset
    matrix = RatingMatrix.from_table(
        pd.DataFrame({"item": items, "rater": raters, "rating": ratings})
    )
    predicted = truth + model_noise * rng.standard_normal(len(truth))
    return estimate_rater_equivalent(compute_z_scores(matrix, link_lists=True), predicted, rng)


def measure_estimates(design, model_noise, run_count, seed=0):
    """Return the true worth, the median estimate, and the proportion of intervals that cover."""
    rng = np.random.default_rng(seed)
    expected = compute_true_worth(design, model_noise, rng)
    runs = pd.DataFrame(simulate_estimate(design, model_noise, rng) for _ in range(run_count))
    is_covered = (runs["raters_low"] <= expected) & (expected <= runs["raters_high"])
    return expected, np.percentile(runs["raters"].dropna(), 50, method="nearest"), is_covered.mean()


def main(run_count=400):
    print("| Design | True worth | Median estimate | Coverage |\n|---|---|---|---|")
    for name, design in DESIGNS.items():
        for model_noise in (2, 0.7, 0.3, 0):
            expected, median, coverage = measure_estimates(design, model_noise, int(run_count))
            print(f"| {name} | {expected:.3g} | {median:.3g} | {coverage:.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
