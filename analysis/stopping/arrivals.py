"""Let one pair's finished raters arrive in a random order, until the stopping rule stops."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from normstudy import defaults
from normstudy.analysis.arrays import BoolArray, FloatArray, IndexArray
from normstudy.analysis.cleaning import CleanedPair, clean_pair
from normstudy.analysis.cleaning.quality_checks import QualityChecks
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stats.resampling import create_rng
from normstudy.analysis.stopping.rule import ReliabilityEstimate, decide_slots, estimate_reliability
from normstudy.study.schema import Pair, StoppingRule


class Evaluation(NamedTuple):
    """What a live study knows when the raters in the mask `used` have finished."""

    used: BoolArray
    kept: BoolArray
    dropped: bool
    estimate: ReliabilityEstimate


class RaterPool:
    """One pair's raters, any subset of whom is cleaned and evaluated as a live study would.

    A result depends only on the subset, so all orders and targets share it.

    Parameters
    ----------
    matrix, checks
        The ratings of all raters, and the checks of their rows.
    lists
        Each rater's list index. With None, each order forms as many as cover the items once.
    pair, seed
        They seed the permutations and the splits.
    """

    def __init__(
        self,
        matrix: RatingMatrix,
        checks: QualityChecks,
        lists: IndexArray | None,
        pair: Pair,
        seed: int = defaults.SEED,
    ) -> None:
        self.matrix, self.lists, self.pair = matrix, lists, pair
        self._checks, self._seed = checks, seed
        covering_count = round(len(matrix.items) / matrix.by_rater.count.mean())
        self.list_count = covering_count if lists is None else int(lists.max()) + 1
        self._evaluations: dict[bytes, Evaluation] = {}
        self._item_means: dict[bytes, FloatArray] = {}

    def clean(self, raters: BoolArray) -> CleanedPair:
        """Clean the ratings of the raters in the mask `raters`."""
        rng = create_rng(self._seed, "signal", *self.pair)
        matrix = self.matrix.select(raters)
        cleaned = clean_pair(matrix, rng=rng, checks=self._checks, exact_p=False)
        self._item_means[raters.tobytes()] = cleaned.z.item_means
        return cleaned

    def compute_item_means(self, raters: BoolArray) -> FloatArray:
        """Return the norms, as mean z-scores, of the raters in the mask `raters`."""
        if (key := raters.tobytes()) not in self._item_means:
            self.clean(raters)
        return self._item_means[key]

    def evaluate(self, raters: BoolArray) -> Evaluation:
        """Clean the raters in the mask `raters`, and estimate their reliability."""
        if (key := raters.tobytes()) not in self._evaluations:
            cleaned, kept = self.clean(raters), raters.copy()
            if exclusions := cleaned.screening.exclusions:
                kept[raters] = [name not in exclusions for name in cleaned.everyone.raters.tolist()]
            estimate = estimate_reliability(
                cleaned, self.pair, seed=self._seed, raters_per_list=kept.sum() / self.list_count
            )
            self._evaluations[key] = Evaluation(raters, kept, cleaned.dropped, estimate)
        return self._evaluations[key]


@dataclass(frozen=True, eq=False)
class ArrivalOrder:
    """The raters of `pool` in one order. Each has a list index, and a rank on that list from 0."""

    pool: RaterPool
    lists: IndexArray
    ranks: IndexArray

    @classmethod
    def draw(cls, pool: RaterPool, rng: np.random.Generator) -> Self:
        """Draw a random order."""
        order = rng.permutation(len(pool.matrix.raters))
        lists = order % pool.list_count if pool.lists is None else pool.lists
        sizes = np.bincount(lists)
        ranks = np.lexsort((order, lists)).argsort() - (sizes.cumsum() - sizes)[lists]
        return cls(pool, lists, ranks)

    def select_first(self, slots: IndexArray | int) -> BoolArray:
        """Return the mask of the raters who fill each list's first `slots`."""
        return self.ranks < (slots if isinstance(slots, int) else slots[self.lists])

    def run_rule(self, rule: StoppingRule) -> Evaluation:
        """Open slots as the server would, until `rule` stops or no rater is left."""
        available = np.bincount(self.lists)
        finished = np.minimum(available, rule.min_raters)
        while True:
            evaluation = self.pool.evaluate(self.select_first(finished))
            usable = np.bincount(self.lists[evaluation.kept], minlength=len(available))
            decision = decide_slots(evaluation.estimate, rule, finished=finished, usable=usable)
            slots = np.minimum(decision.slots, available - finished)
            if not slots.any():
                return evaluation
            finished = finished + slots
