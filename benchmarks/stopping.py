"""Savings from stopping by reliability on real ratings, against a fixed count of equal cost."""

import sys

import numpy as np
import pandas as pd

from benchmarks.real_data import load_data_sets
from benchmarks.simulated import clean_grid, run_rule, to_grid, to_matrix
from normstudy.analysis.report.savings import average_lowest_decile, describe_savings
from normstudy.analysis.stats.correlation import compute_pearson
from normstudy.analysis.stopping.replay import ORDERS, build_replay_rule, replay


def compare_on_holdout_raters(grids, rng):
    """Score both methods against the same held-out third of each pair's raters."""
    trials = []
    for pair, grid in list(enumerate(grids)) * ORDERS:
        holdout, pool = np.split(rng.permutation(grid, axis=1), [grid.shape[1] // 3], axis=1)
        stop = run_rule(to_matrix(pool), build_replay_rule(None), rng)
        trials.append((pair, pool, stop, clean_grid(holdout, rng).z.item_means))
    mean_count = np.mean([stop.used.sum() for _, _, stop, _ in trials])
    rows = []
    for pair, pool, stop, criterion in trials:
        results = stop.cleaned, clean_grid(pool[:, : int(mean_count + rng.random())], rng)
        rows.append([pair, *(float(compute_pearson(r.z.item_means, criterion)) for r in results)])
    by_pair = pd.DataFrame(rows, columns=["pair", "rule", "fixed"]).groupby("pair").mean()
    scores = (
        f"{method} {r.mean():.3f} (lowest decile {average_lowest_decile(r):.3f})"
        for method, r in by_pair.items()
    )
    return f"r with a held-out third of raters, at {mean_count:.1f} raters: {', '.join(scores)}."


if __name__ == "__main__":
    for name, pairs in load_data_sets(sys.argv[1:]):
        comparison = compare_on_holdout_raters(map(to_grid, pairs), np.random.default_rng(0))
        savings = describe_savings(replay(pd.concat(pairs)))
        print(f"{name}:", *savings, comparison, sep="\n  ", flush=True)
