"""The default cleaning on many designs: false exclusions, shared sources and list linking.

Usage: python -m benchmarks.cleaning_designs [--development] [honest] [sources] [linking] [real]

The rules were set on the development settings. The default settings are for reporting only.
"""

import sys
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from benchmarks import simulated_designs as designs
from benchmarks.real_data import REAL_DATA_SETS, load_data_sets
from benchmarks.simulated import clean_grid, run_rule, to_grid, to_matrix
from benchmarks.simulated_designs import SHAPES, SLIDER, RaterPopulation, build_disjoint_mask
from normstudy.analysis.cleaning.reasons import ReasonCode
from normstudy.analysis.stats.correlation import compute_pearson
from normstudy.analysis.stats.reliability import compute_split_half
from normstudy.analysis.stats.zscores import compute_z_scores
from normstudy.study.schema import StoppingRule

RATER_COUNT = 25
STOPPING_RULE = StoppingRule(reliability=0.9, min_raters=6, raters=RATER_COUNT, replacements=10)


@dataclass(frozen=True)
class Settings:
    seed: int
    trial_count: int
    list_lengths: tuple
    point_counts: tuple
    noises: tuple
    source_list_lengths: tuple
    source_noises: tuple
    linking_designs: tuple  # list count, list length, raters of an item, calibrator count
    offset_sds: tuple
    real_data_sets: tuple


DEVELOPMENT = Settings(
    seed=1,
    trial_count=20,
    list_lengths=(3, 5, 10, 20, 50, 150),
    point_counts=(5, 7, SLIDER),
    noises=(0.4, 1.0, 2.0),
    source_list_lengths=(20, 50),
    source_noises=(0.6, 2.6),
    linking_designs=((10, 100, 10, 0), (10, 50, 5, 8), (4, 25, 12, 0), (40, 6, 15, 0)),
    offset_sds=(0, 1.0),
    real_data_sets=("development",),
)
HOLDOUT = Settings(
    seed=3,
    trial_count=40,
    list_lengths=(3, 4, 7, 11, 16, 35, 80, 200),
    point_counts=(5, 7, 9, SLIDER),
    noises=(0.35, 0.8, 1.4),
    source_list_lengths=(16, 35, 55, 100),
    source_noises=(0.8, 1.4, 2.4),
    linking_designs=((3, 80, 9, 0), (6, 40, 6, 0), (12, 70, 12, 0), (8, 30, 7, 5), (30, 4, 18, 0)),
    offset_sds=(0.1, 0.45, 0.8),
    real_data_sets=REAL_DATA_SETS,
)


def get_exclusion_mask(result, code=None):
    exclusions = result.screening.exclusions
    names = [name for name, reason in exclusions.items() if code in (None, reason.code)]
    return result.everyone.raters.isin(names)


def measure_mean_shift(result):
    """Return how far cleaning moved the item means on average, in the ratings' units."""
    before, after = (m.by_item.mean(m.rating) for m in (result.everyone, result.kept))
    return np.nanmean(np.abs(after - before))


def add_straight_liners(grid, values, rng):
    """Append a rater for each value, who has the items of some existing rater."""
    is_unrated = np.isnan(grid[:, rng.integers(grid.shape[1], size=len(values))])
    return np.hstack([grid, np.where(is_unrated, np.nan, values)])


def print_table(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def report_honest_raters(settings, rng):
    rows = []
    cells = product(SHAPES, settings.list_lengths, settings.point_counts, settings.noises)
    for (shape, length, points, noise), trial in product(cells, range(settings.trial_count)):
        # Trials alternate between one list and a pool three times its length.
        if trial % 2:
            mask = designs.build_overlapping_mask(3, length, 12, rng)
        else:
            mask = build_disjoint_mask(1, length, RATER_COUNT)
        grid = designs.simulate_shape(shape, *mask.shape, points, RaterPopulation(noise), rng)
        grid[~mask] = np.nan
        result = clean_grid(grid, rng)
        row = {"shape": shape, "length": length, "points": points, "noise": noise}
        row["excluded"] = get_exclusion_mask(result).mean()
        row["shift"] = measure_mean_shift(result) / (points - 1)
        if shape == "spread":
            mixed = clean_grid(add_straight_liners(grid, rng.integers(points, size=3), rng), rng)
            row["straight_liners"] = get_exclusion_mask(mixed)[-3:].mean()
        rows.append(row)
    cells = pd.DataFrame(rows).groupby(["shape", "length", "points", "noise"]).mean()
    for column, title in (("excluded", "Honest raters excluded"), ("shift", "Shift of item means")):
        worst = cells[column].groupby(["shape", "length"]).max().unstack()
        print_table(f"{title}, in the worst cell of each shape and list length", worst)
    detection_rates = cells.loc["spread", "straight_liners"].groupby(["points", "length"]).mean()
    print_table(
        "Straight-liners excluded, by scale points and list length", detection_rates.unstack()
    )


def simulate_shared_source(length, points, noise, copy_count, rng):
    """Copy a source that is either as accurate as one honest rater, or unrelated to the truth."""
    raters, truth = RaterPopulation(noise), rng.normal(size=length)
    source = raters.simulate(truth if rng.random() < 0.5 else rng.permutation(truth), 1, rng)[:, 0]
    copies = designs.copy_source(source, copy_count, rng.uniform(0.03, 0.2), rng)
    honest = raters.simulate(truth, RATER_COUNT - copy_count, rng)
    return truth, raters.discretize(np.hstack([honest, copies]), points)


def report_shared_sources(settings, rng):
    rows = []
    copy_counts = (2, 4, 7, 10)
    cells = product(settings.source_list_lengths, (7, SLIDER), settings.source_noises, copy_counts)
    for (length, points, noise, copy_count), _ in product(cells, range(settings.trial_count)):
        truth, grid = simulate_shared_source(length, points, noise, copy_count, rng)
        result, baseline = clean_grid(grid, rng), clean_grid(grid[:, :-copy_count], rng)
        stop = run_rule(to_matrix(grid), STOPPING_RULE, rng)
        reliability = compute_split_half(result.z, rng=rng, with_ocp=False).reliability
        row = {"length": length, "points": points, "noise": noise, "copies": copy_count}
        row["copies_excluded"] = get_exclusion_mask(result)[-copy_count:].mean()
        row["honest_excluded"] = get_exclusion_mask(result)[:-copy_count].mean()
        row["without_copies"] = get_exclusion_mask(baseline).mean()
        row["reliability_error"] = reliability - compute_pearson(result.z.item_means, truth) ** 2
        stopped_r = compute_pearson(stop.cleaned.z.item_means, truth)
        rows.append(row | {"with_stopping": stop.reliability - stopped_r**2})
    cells = pd.DataFrame(rows).groupby(["length", "points", "noise", "copies"]).mean()
    for key in cells.index.names:
        print_table(f"Shared sources, by {key}", cells.groupby(key).mean())
    print_table("Minimum over cells", cells.groupby("length").min())
    print_table("Maximum over cells", cells.groupby("length").max())


def measure_linking(mask, truth, raters, rng):
    """Return squared r with `truth` of linked, raw and plain means, and interval coverage."""
    grid = np.where(mask, raters.simulate(truth, mask.shape[1], rng), np.nan)
    matrix = to_matrix(grid)
    linked, plain = (compute_z_scores(matrix, link_lists=link) for link in (True, False))
    # z-scores have their own origin and unit, so the true values are mapped to them.
    expected = np.polyval(np.polyfit(truth, linked.item_means, 1), truth)
    is_covered = np.abs(linked.item_means - expected) < 1.96 * linked.estimate_standard_errors()
    norms = {"linked": linked.item_means, "raw": np.nanmean(grid, 1), "plain": plain.item_means}
    fits = {name: float(compute_pearson(values, truth)) ** 2 for name, values in norms.items()}
    return {**fits, "coverage": is_covered.mean()}


def report_linking(settings, rng):
    rows = []
    # The proportion of the true variance that lies between lists; None means overlapping lists.
    cells = product(settings.linking_designs, (0, 0.15, 0.6, None), settings.offset_sds, (0.6, 1.2))
    for (design, between, offset_sd, noise), _ in product(cells, range(3 * settings.trial_count)):
        list_count, length, _, calibrator_count = design
        if between is None:
            mask = designs.build_overlapping_mask(*design[:3], rng)
        else:
            mask = build_disjoint_mask(*design)
        list_means = np.repeat(rng.normal(0, np.sqrt(between or 0), list_count), length)
        truth = np.append(
            rng.normal(list_means, np.sqrt(1 - (between or 0))),
            np.linspace(-2, 2, calibrator_count),
        )
        measures = measure_linking(mask, truth[: len(mask)], RaterPopulation(noise, offset_sd), rng)
        cell = {"design": design, "between": str(between), "offset": offset_sd, "noise": noise}
        rows.append(cell | measures)
    cells = pd.DataFrame(rows).groupby(["design", "between", "offset", "noise"]).mean()
    cells["gain"] = cells["linked"] - cells[["raw", "plain"]].max(axis=1)
    summary = cells.groupby("design")[["gain", "coverage"]].agg(["min", "max"])
    print_table(f"Linking, {len(cells)} cells: squared r over the better baseline", summary)


def measure_real_pair(grid, rng):
    result, value_range = clean_grid(grid, rng), np.nanmax(grid) - np.nanmin(grid)
    constants = rng.choice(grid[~np.isnan(grid)], 2)
    mixed = clean_grid(add_straight_liners(grid, constants, rng), rng)
    row = {
        "excluded": get_exclusion_mask(result).mean(),
        "as_shared_source": get_exclusion_mask(result, ReasonCode.SHARED_SOURCE).mean(),
        "shift": measure_mean_shift(result) / value_range,
        "straight_liners": get_exclusion_mask(mixed)[-2:].mean(),
    }
    # One real rater becomes the source, and copies replace up to a third of the raters.
    sample = rng.permutation(grid, axis=1)
    copy_count = rng.integers(2, min(10, grid.shape[1] // 3) + 1) if grid.shape[1] > 5 else 0
    if copy_count:
        relative_noise = rng.uniform(0.03, 0.2)
        sample[:, :copy_count] = designs.copy_source(sample[:, 0], copy_count, relative_noise, rng)
        row["copies_excluded"] = get_exclusion_mask(clean_grid(sample, rng))[:copy_count].mean()
    return row


def report_real_data(settings, rng):
    rows = {}
    for name, pairs in load_data_sets(settings.real_data_sets):
        grids = [to_grid(table) for table in pairs]
        trials = grids * max(5, settings.trial_count // len(grids))
        rows[name] = pd.DataFrame([measure_real_pair(grid, rng) for grid in trials]).mean()
    print_table("Real raters, and simulated ones added to them", pd.DataFrame(rows).T)


REPORTS = {
    "honest": report_honest_raters,
    "sources": report_shared_sources,
    "linking": report_linking,
    "real": report_real_data,
}

if __name__ == "__main__":
    selected = DEVELOPMENT if "--development" in sys.argv else HOLDOUT
    for report in [name for name in REPORTS if name in sys.argv] or REPORTS:
        REPORTS[report](selected, np.random.default_rng(selected.seed))
