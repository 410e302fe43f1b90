"""Whether the planned number of raters reaches its target, as `analyze` reports it.

Usage: python -m benchmarks.planning [simulated] [development] [held-out]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.real_data import GRAND_SPLITS, load_grand_pairs
from normstudy.analysis.cleaning import clean
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.stopping.assumptions import estimate_assumptions
from normstudy.analysis.stopping.plan import plan_study
from normstudy.study.schema import Pair, Study
from normstudy.study.tasks import build_tasks

REPEAT_COUNT = 8
PILOT_RATERS = 8
TARGETS = (("reliability", 0.8), ("reliability", 0.9), ("standard_error", 0.2))
PAIR = Pair("words", "size")
# The number of items, the length of a list, and the mean proportion of unknown answers.
DESIGNS = {"one list": (50, 50, 0), "four lists": (120, 30, 0), "unknown answers": (50, 50, 0.15)}


def build_study(items, list_size=1000, pair=PAIR):
    category = {"features": [pair.feature], "items": list(items), "list_size": list_size}
    return Study.model_validate(
        {
            "title": "Plan",
            "scale": {"allow_unknown": True},
            "features": {pair.feature: {"low": "low", "high": "high"}},
            "categories": {pair.category: category},
        }
    )


def simulate_ratings(study, truth, icc, raters, unknown_rates, rng):
    """Return `raters` raters of each list, whose precision varies around that of `icc`."""
    tables = []
    for task in build_tasks(study):
        items = [item.id for item in task.items]
        loadings = np.sqrt(icc) + rng.uniform(-0.15, 0.15, raters)
        errors = rng.normal(size=(len(items), raters)) * np.sqrt(1 - loadings**2)
        grid = np.outer(truth[items], loadings) + errors + rng.normal(0, 0.3, raters)
        grid[rng.random(grid.shape) < unknown_rates[items].to_numpy()[:, None]] = np.nan
        names = [f"{task.list_number}-{index}" for index in range(raters)]
        table = pd.DataFrame(grid, pd.Index(items, name="item"), names).reset_index()
        tables.append(table.melt("item", var_name="rater", value_name="rating"))
    return pd.concat(tables, ignore_index=True).assign(**PAIR._asdict())


def measure_precision(ratings):
    analysis = analyze(ratings, model="none")
    return {
        "reliability": analysis.pairs["reliability"].item(),
        "standard_error": np.sqrt((analysis.norms["z_se"] ** 2).mean()),
    }


def run_simulated_trial(design, basis, icc, measure, target, rng):
    """Plan from `icc` or from a pilot, run the plan on new raters, and return the outcome."""
    item_count, list_size, unknown_rate = DESIGNS[design]
    items = [f"word{index}" for index in range(item_count)]
    study = build_study(items, list_size)
    values = rng.normal(size=item_count)
    truth = pd.Series((values - values.mean()) / values.std(), items)
    rates = pd.Series(float(unknown_rate), items)
    if basis == "pilot":
        rates *= rng.exponential(size=item_count).clip(max=5)  # some words are much rarer
        pilot = simulate_ratings(study, truth, icc, PILOT_RATERS, rates, rng)
        plan = plan_study(study, estimate_assumptions(pilot, study), **{measure: target})
    else:
        plan = plan_study(study, icc, unknown_rate=unknown_rate, **{measure: target})
    low, high = plan.pairs[PAIR].assumptions.icc_interval or (np.nan, np.nan)
    ratings = simulate_ratings(study, truth, icc, plan.raters, rates, rng)
    return {
        "raters": plan.raters,
        "error": measure_precision(ratings)[measure] - target,
        "coverage": float(low <= icc <= high) if basis == "pilot" else np.nan,
    }


def run_simulations(rng):
    rows = []
    for design, basis, (measure, target) in product(DESIGNS, ("icc", "pilot"), TARGETS):
        for icc in (0.2, 0.3, 0.45) * REPEAT_COUNT:
            outcome = run_simulated_trial(design, basis, icc, measure, target, rng)
            keys = {"design": design, "basis": basis, "measure": measure, "target": target}
            rows.append(keys | outcome)
    return pd.DataFrame(rows).groupby(list(keys)).mean()


def select_usable_raters(ratings, raters, usable_count):
    """Add `raters` in order, replacing the excluded. Return their rows, or None if they run out."""
    count = usable_count
    while count <= len(raters):
        sample = ratings[ratings["rater"].isin(raters[:count])]
        (cleaned,) = clean(sample).values()
        if len(cleaned.kept.raters) >= usable_count:
            return sample
        count += usable_count - len(cleaned.kept.raters)
    return None


def run_subsamples(pairs, rng, repeat_count=REPEAT_COUNT):
    """Plan on `PILOT_RATERS` raters, and add other raters until the planned number are usable.

    A plan that needs more raters than remain cannot be verified, and counts only in `plans`.
    """
    rows = []
    for ratings in pairs * repeat_count:
        pair = Pair(*ratings[["category", "feature"]].iloc[0])
        study = build_study(ratings["item"].unique(), pair=pair)
        pilot, others = np.split(rng.permutation(ratings["rater"].unique()), [PILOT_RATERS])
        assumptions = estimate_assumptions(ratings[ratings["rater"].isin(pilot)], study)
        for measure, target in TARGETS:
            plan = plan_study(study, assumptions, **{measure: target})
            raters = plan.raters
            sample = select_usable_raters(ratings, others, raters or np.inf)
            error = np.nan if sample is None else measure_precision(sample)[measure] - target
            ratio = (plan.raters_interval[1] or np.inf) / raters if raters else np.nan
            rows.append({"measure": measure, "target": target, "error": error, "ratio": ratio})
    groups = pd.DataFrame(rows).groupby(["measure", "target"])
    table = groups["error"].agg(plans="size", verified="count", error="mean", sd="std")
    return table.assign(upper_bound_over_estimate=groups["ratio"].median())


if __name__ == "__main__":
    for name in sys.argv[1:] or ["simulated", "held-out"]:
        generator = np.random.default_rng(0)
        if name == "simulated":
            table = run_simulations(generator)
        else:
            table = run_subsamples(load_grand_pairs(GRAND_SPLITS[name]), generator)
        print(f"{name}: the measure less its target", table.round(3).to_string(), sep="\n")
