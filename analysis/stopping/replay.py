"""Replay the stopping rule on finished data, to measure what it would have saved."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from statistics import fmean

import numpy as np
import pandas as pd

from normstudy import defaults
from normstudy.analysis.arrays import BoolArray, IndexArray, compute_nanmean
from normstudy.analysis.cleaning.presets import check_rows, map_pair_rows, prepare_ratings
from normstudy.analysis.cleaning.rules import resolve_rules
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.progress import Progress, ignore_progress, iter_with_progress
from normstudy.analysis.stats.correlation import compute_pearson
from normstudy.analysis.stats.resampling import create_rng
from normstudy.analysis.stopping.arrivals import ArrivalOrder, RaterPool
from normstudy.errors import NormstudyError
from normstudy.study.schema import ExclusionRules, Pair, StoppingRule, Study, load_study

ORDERS = 20
MIN_ORDERS = 3
MAX_CELLS = 200_000  # orders of a large pair differ little, so fewer of them are needed
CURVE_TARGETS = (0.7, 0.8, 0.9, 0.95)
CURVE_ORDERS = 5


def replay(
    ratings: pd.DataFrame,
    *,
    study: Study | str | PathLike[str] | None = None,
    reliability: float | None = None,
    min_raters: int | None = None,
    orders: int = ORDERS,
    seed: int = defaults.SEED,
    progress: Progress = ignore_progress,
) -> pd.DataFrame:
    """Let each pair's raters arrive in random orders, and stop as a live study would.

    Parameters
    ----------
    ratings
        One row for each answer, with the columns `rater`, `item` and `rating`.
    study
        The study, or the path of its file. Its [exclusions] apply.
    reliability, min_raters
        The target and each list's minimum; by default the study's.
    orders
        The number of random orders. A large pair gets fewer.
    seed
        The seed of those orders.
    progress
        Called with a description, the finished count and the total count.

    Returns
    -------
    DataFrame
        A row of means for each pair. The `fixed_` columns are for the same number of raters on
        every list, at the same total cost.

    Raises
    ------
    NormstudyError
        If a setting is out of range, or a pair has only item means.
    """
    study = load_study(study) if isinstance(study, str | PathLike) else study
    rule = build_replay_rule(study, reliability, min_raters)
    if orders < 1:
        raise NormstudyError(f"orders must be at least 1, got {orders}.")
    return _replay_rules(ratings, study, {rule: orders}, seed, progress)[0]


def replay_curve(
    ratings: pd.DataFrame,
    *,
    study: Study | None,
    reliability: float | None,
    min_raters: int | None,
    seed: int,
    progress: Progress,
) -> list[pd.DataFrame]:
    """Return the table of `replay`, and then that of each other of `CURVE_TARGETS`."""
    order_counts = {build_replay_rule(study, reliability, min_raters): ORDERS}
    for target in CURVE_TARGETS:
        order_counts.setdefault(build_replay_rule(study, target, min_raters), CURVE_ORDERS)
    return _replay_rules(ratings, study, order_counts, seed, progress)


def build_replay_rule(
    study: Study | None, reliability: float | None = None, min_raters: int | None = None
) -> StoppingRule:
    """Return the rule to replay, which has no limit on raters or replacements."""
    if reliability is None:
        reliability = study.target_reliability if study else defaults.RELIABILITY
    if min_raters is None:
        min_raters = max(2, study.min_raters) if study else defaults.MIN_RATERS
    if not 0 < reliability < 1:
        raise NormstudyError(f"reliability must be between 0 and 1, got {reliability}.")
    if min_raters < 2:
        raise NormstudyError(f"min_raters must be at least 2, got {min_raters}.")
    unlimited = np.iinfo(np.int32).max
    return StoppingRule(reliability, min_raters, raters=unlimited, replacements=unlimited)


def _replay_rules(
    ratings: pd.DataFrame,
    study: Study | None,
    order_counts: Mapping[StoppingRule, int],
    seed: int,
    progress: Progress,
) -> list[pd.DataFrame]:
    """Return a table for each rule of `order_counts`."""
    exclusions = resolve_rules(study, None)
    table = prepare_ratings(ratings, study, exclusions)
    pools = map_pair_rows(partial(_build_pool, rules=exclusions, seed=seed), table)
    replays = []  # for each pair, of each rule
    for pool in iter_with_progress(pools.values(), "Replaying the rule", progress):
        rng = create_rng(seed, "replay", *pool.pair)
        max_count = max(MIN_ORDERS, MAX_CELLS // len(pool.matrix.answers.rating))
        order_count = min(max(order_counts.values()), max_count)
        orders = [ArrivalOrder.draw(pool, rng) for _ in range(order_count)]
        replays.append([_PairReplay(orders[:count], rule) for rule, count in order_counts.items()])
    quotas = list(map(_compute_fixed_quota, zip(*replays, strict=True)))
    results = [
        list(map(_PairReplay.build_row, pair_replays, quotas, strict=True))
        for pair_replays in iter_with_progress(replays, "Trying a fixed number", progress)
    ]
    return list(map(pd.DataFrame, zip(*results, strict=True)))


def _build_pool(pair: Pair, rows: pd.DataFrame, rules: ExclusionRules, seed: int) -> RaterPool:
    matrix, checks = check_rows(rows, rules)
    if matrix.is_means:
        raise NormstudyError(f"{pair} has only item means. Replay needs each rater's answers.")
    return RaterPool(matrix, checks, _get_list_indices(rows, matrix), pair, seed)


class _PairReplay:
    """Where `rule` stops in each of `orders`, which are of one pair."""

    def __init__(self, orders: list[ArrivalOrder], rule: StoppingRule) -> None:
        self._orders, self._rule = orders, rule
        self._stops = [order.run_rule(rule) for order in orders]
        self.available = np.bincount(orders[0].lists)
        self.used = fmean(np.count_nonzero(stop.used) for stop in self._stops)

    def build_row(self, fixed_quota: float) -> dict[str, object]:
        pool, stops = self._orders[0].pool, self._stops
        full = pool.evaluate(np.ones(len(pool.matrix.raters), bool))
        # A fraction of a rater is met by rounding up in that proportion of the orders.
        fixed = [
            order.select_first(int(fixed_quota + (index + 0.5) / len(stops)))
            for index, order in enumerate(self._orders)
        ]

        def correlate_with_all(subsets: list[BoolArray]) -> float:
            means = np.column_stack(list(map(pool.compute_item_means, subsets)))
            full_means = pool.compute_item_means(full.used)
            return compute_nanmean(compute_pearson(means, full_means[:, None]))

        return {
            **pool.pair._asdict(),
            "raters_available": len(full.used),
            "raters_used": self.used,
            "r_with_all": correlate_with_all([stop.used for stop in stops]),
            "reliability": compute_nanmean(np.array([stop.estimate.reliability for stop in stops])),
            "share_dropped": fmean(stop.dropped for stop in stops),
            "fixed_raters": fmean(map(np.count_nonzero, fixed)),
            "fixed_r_with_all": correlate_with_all(fixed),
            "dropped": full.dropped,
            "target": self._rule.reliability,
        }


def _get_list_indices(rows: pd.DataFrame, matrix: RatingMatrix) -> IndexArray | None:
    if "list" not in rows:
        return None
    list_by_rater = rows["list"].astype(str).groupby(rows["rater"].astype(str)).min()[matrix.raters]
    return pd.factorize(list_by_rater, sort=True, use_na_sentinel=False)[0]


def _compute_fixed_quota(replays: Sequence[_PairReplay]) -> float:
    """Return the quota for every list that costs what the rule did, given the raters available."""
    available = np.concatenate([pair.available for pair in replays])
    quotas = np.unique([0, *available])
    costs = [np.minimum(available, quota).sum() for quota in quotas]
    return float(np.interp(sum(pair.used for pair in replays), costs, quotas))
