"""Simulated ratings, studies and vector files."""

import numpy as np
import pandas as pd

from normstudy.study.schema import Study

ANIMALS = ["ant", "mouse", "cat", "dog", "horse", "whale"]


def to_long_table(grid, *, items=None, category="animals", feature="size"):
    """The ratings table of an items-by-raters array, in which NaN is no answer."""
    grid = np.asarray(grid, dtype=float)
    item, rater = np.nonzero(~np.isnan(grid))
    names = np.array(items or [f"item{number:05}" for number in range(len(grid))])
    return pd.DataFrame(
        {
            "category": category,
            "feature": feature,
            "rater": [f"r{number:02}" for number in rater],
            "item": names[item],
            "rating": grid[item, rater],
        }
    )


def simulate_grid(n_items=20, n_raters=12, *, noise=0.5, seed=0):
    """Raters who see the same evenly spaced true values, with an SD of 1, through noise."""
    truth = np.linspace(-1, 1, n_items)
    errors = np.random.default_rng(seed).normal(0, noise, (n_items, n_raters))
    return (truth / truth.std())[:, None] + errors


def make_animal_study(items=ANIMALS, *, high=("big", "huge"), category="animals", feature="size"):
    return Study(
        title="Animal size",
        features={feature: {"low": ["small", "tiny"], "high": high}},
        categories={category: {"features": [feature], "items": items}},
    )


def write_animal_vectors(directory, extra=""):
    """The size axis is (4, 0), so an animal's prediction is 4 times its index in ANIMALS."""
    lines = ["small -1 1", "tiny -3 -1", "big 1 2", "huge 3 -2"]
    lines += [f"{animal} {index} {index % 2 + 1}" for index, animal in enumerate(ANIMALS)]
    path = directory / "vectors.txt"
    path.write_text("\n".join(lines) + "\n" + extra, encoding="utf-8")
    return path


def simulate_factored_norms(n_items, clusters, *, noise=0.5):
    """Items by features. The features of a cluster measure one factor, through noise."""
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(n_items, len(clusters))), clusters, axis=1)
    return pd.DataFrame(
        values + rng.normal(0, noise, values.shape),
        [f"item{number:05}" for number in range(n_items)],
        [f"scale{number:02}" for number in range(sum(clusters))],
    )
