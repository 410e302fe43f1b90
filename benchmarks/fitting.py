"""Accuracy of `project --fit` on held-out items of Grand et al. Usage: [MODEL [PLOT.svg]]"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.rated_pairs import load_grand2022, predict_pairs
from normstudy.analysis.models import load_model
from normstudy.analysis.prediction.fitting import fit_pair
from normstudy.analysis.prediction.gaussian_process import GaussianProcess, ItemFeatures
from normstudy.analysis.report.figures.charts.curves import draw_named_curves
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.figures.spec import BLUE, ORANGE, Axis, Panel
from normstudy.analysis.stats.correlation import compute_ocp

FOLD_COUNT, REPEAT_COUNT, BATCH_SIZE = 5, 3, 10
R_COLUMNS = ["r", "r without ratings"]


def compute_order_accuracy(predicted, observed, test):
    """Return Erk & Apidianaki's order accuracy of the `test` items against all other items."""
    agrees = (predicted[test, None] > predicted) == (observed[test, None] > observed)
    return (agrees.sum() - len(test)) / (agrees.size - len(test))


def score_fit(features, observed, train, rng):
    indices = np.arange(len(observed))
    test = np.setdiff1d(indices, train)
    predicted, margin = GaussianProcess(features, train, observed[train], rng).predict(indices)
    return {
        "r": np.corrcoef(predicted[test], observed[test])[0, 1],
        "r without ratings": np.corrcoef(features.prior[test], observed[test])[0, 1],
        "coverage": np.mean(np.abs(predicted - observed)[test] <= margin[test]),
        "OCp, test items": float(compute_ocp(predicted[test], observed[test])),
        "order accuracy": compute_order_accuracy(predicted, observed, test),
    }


def score_folds(features, observed, rng):
    """Yield the scores of fits that train on one to four of the five folds."""
    for _ in range(REPEAT_COUNT):
        folds = np.array_split(rng.permutation(len(observed)), FOLD_COUNT)
        for start, count in product(range(FOLD_COUNT), range(1, FOLD_COUNT)):
            train = np.concatenate((folds * 2)[start : start + count])
            yield {"rated": 100 * count // FOLD_COUNT, **score_fit(features, observed, train, rng)}


def score_item_selection(features, observed, rng):
    """Yield the RMSE on eight test items after a random batch and a second, selected batch."""
    for _ in range(3 * REPEAT_COUNT):
        first, test, rest = np.split(rng.permutation(len(observed)), [BATCH_SIZE, BATCH_SIZE + 8])
        fit = GaussianProcess(features, first, observed[first], rng)
        batches = {
            "random": rest[:BATCH_SIZE],
            "suggested": fit.select_informative_items(rest, BATCH_SIZE),
        }
        errors = {}
        for strategy, batch in batches.items():
            train = np.r_[first, batch]
            predicted, _ = GaussianProcess(features, train, observed[train], rng).predict(test)
            errors[strategy] = np.sqrt(np.mean((predicted - observed[test]) ** 2)) / observed.std()
        yield errors


def plot_medians(medians):
    x_axis, y_axis = Axis("Items rated (%)", 10, 90), Axis("Median r on unseen items", 0.6, 0.9)
    colours = {"With the ratings": BLUE, "Without": ORANGE}
    chart = Panel(x_axis, y_axis).draw(
        draw_named_curves(medians.set_axis(colours, axis=1), colours)
    )
    return Figure("fitting", "Accuracy on unseen items", "", lambda: chart).to_svg()


def main(model_name="accurate", plot_path=None):
    rated_pairs, rng = load_grand2022(), np.random.default_rng(0)
    fits, errors, pooled_rs = [], [], []
    predictions = predict_pairs(load_model(model_name), rated_pairs)
    for rated in rated_pairs:
        values = predictions.values[rated.query.pair]
        known = np.flatnonzero(~np.isnan(values))
        features = ItemFeatures.from_predictions(values, predictions.views(rated.query.pair), known)
        inputs = (features, rated.observed[known], rng)
        means = pd.DataFrame(score_folds(*inputs)).groupby("rated", as_index=False).mean()
        fits.append(means.assign(is_holdout=rated.is_holdout))
        errors += score_item_selection(*inputs)
        pooled_rs.append(fit_pair(*inputs).accuracy["r"])
    table = pd.concat(fits)
    statistics = {name: "median" if name in R_COLUMNS else "mean" for name in table.columns[1:-1]}
    for title, rows in {"All": table, "Held-out": table[table["is_holdout"]]}.items():
        summary = rows.groupby("rated").agg(statistics).round(3).to_string()
        print(f"{title} categories (median r, other means)\n{summary}\n")
    print(f"RMSE in SDs after ten more items\n{pd.DataFrame(errors).mean().round(3).to_string()}")
    print(f"\nMedian r with the folds pooled, as `project` reports it: {np.median(pooled_rs):.3f}")
    if plot_path:
        Path(plot_path).write_text(plot_medians(table.groupby("rated")[R_COLUMNS].median()))


if __name__ == "__main__":
    main(*sys.argv[1:])
