"""What a plan assumes about raters, and its estimation from a pilot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from normstudy import defaults
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.cleaning.presets import clean_validated, prepare_ratings
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.designs.choice_matrix import ChoiceMatrix
from normstudy.analysis.designs.dispatch import standardize_matrix
from normstudy.analysis.norms import list_unknown_answers
from normstudy.analysis.stats.intraclass import estimate_variance_components
from normstudy.analysis.stats.reliability import compute_split_half
from normstudy.analysis.stats.resampling import create_rng
from normstudy.analysis.stopping.precision import compute_effective_count
from normstudy.errors import NormstudyError
from normstudy.study.schema import Pair, Study

CONFIDENCE = 0.9
MIN_PILOT_RATERS = 3  # the jackknife omits one, and reliability needs two
MAX_JACKKNIFE_GROUPS = 10
MAX_SPLITS = 200
MAX_RELIABILITY = 0.9999
MIN_SINGLE_LIST_COVERAGE = 2 / 3  # of the items, by the median rater


@dataclass(frozen=True)
class Assumptions:
    """The behaviour of one pair's raters."""

    icc: float  # of one usable rater's z-scores; 0 if a pilot showed no agreement
    icc_interval: tuple[float, float] | None = None  # at `CONFIDENCE`, if estimated
    exclusion_rate: float = defaults.CARELESS_PROPORTION
    unknown_rates: tuple[float, ...] = (0.0,)  # each item's proportion of unknown answers
    offset_variance: float = 0.1  # of raters' mean ratings, over the variance within a rater
    pilot_raters: int = 0  # usable ones
    is_best_worst: bool = False
    is_simulated: bool = False


def estimate_assumptions(
    ratings: pd.DataFrame, study: Study, *, simulated: bool = False
) -> dict[Pair, Assumptions]:
    """Estimate each pair's ICC, exclusion rate and unknown answers from a pilot.

    The ICC is the one that gives the pilot's own split-half reliability. Its interval combines a
    jackknife over raters with the sampling error of the items that the pilot lacks.

    Parameters
    ----------
    ratings
        The pilot's ratings table.
    study
        The planned study, whose names and exclusion rules are applied to `ratings`.
    simulated
        Whether to label the pilot as simulated, even if its provenance does not.

    Returns
    -------
    dict
        By the pilot's pairs, without those whose reliability cannot be measured.

    Raises
    ------
    NormstudyError
        If `ratings` is invalid, or no pair's reliability can be measured.
    """
    provenance = get_provenance(ratings)
    table = prepare_ratings(ratings, study, study.exclusions)
    cleaned_pairs = clean_validated(table, study.exclusions, defaults.SEED)
    unknown = list_unknown_answers(ratings[ratings["rating"].isna()], table, study, provenance)
    unknown_items = dict(iter(unknown.groupby(PAIR_COLUMNS)["item"])) if len(unknown) else {}
    assumptions = {}
    for pair, cleaned in cleaned_pairs.items():
        matrix, category = cleaned.z.matrix, study.categories.get(pair.category)
        if len(matrix.raters) < MIN_PILOT_RATERS:
            continue
        new_proportion = 1 - pd.Index(category.items).isin(matrix.items).mean() if category else 1
        icc, low, high = _estimate_icc(
            matrix, new_proportion, create_rng(defaults.SEED, "plan", *pair)
        )
        if not np.isnan([icc, low, high]).any():
            assumptions[pair] = Assumptions(
                icc=0 if cleaned.dropped else icc,
                icc_interval=(0 if cleaned.dropped else low, high),
                exclusion_rate=float(cleaned.raters["excluded"].mean()),
                unknown_rates=_compute_unknown_rates(cleaned, unknown_items.get(pair)),
                offset_variance=_estimate_offset_variance(matrix),
                pilot_raters=len(matrix.raters),
                is_best_worst=isinstance(matrix, ChoiceMatrix),
                is_simulated=simulated or provenance.simulated,
            )
    if not assumptions:
        raise NormstudyError(
            f"The pilot has no category-feature pair with {MIN_PILOT_RATERS} usable raters of the "
            "same items, so its ICC cannot be estimated. Add raters, or assume one with --icc."
        )
    return assumptions


def _estimate_icc(
    matrix: RatingMatrix, new_item_proportion: float, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return the ICC and its bounds, which are symmetric in log(1 / (1 - reliability))."""
    rater_count = len(matrix.raters)
    effective_count = compute_effective_count(matrix.by_item.count, rater_count)

    def estimate_log_f(subset: RatingMatrix) -> float:
        """Estimate log(1 / (1 - reliability)) of all the raters, from those of `subset`."""
        z = standardize_matrix(subset, link_lists=True)
        halves = compute_split_half(z, rng=rng, max_splits=MAX_SPLITS, with_ocp=False)
        if np.isnan(halves.r):
            return np.nan
        reliability = np.clip(halves.reliability, 0, MAX_RELIABILITY)
        ratio = effective_count / compute_effective_count(subset.by_item.count, len(subset.raters))
        return float(np.log1p(ratio * reliability / (1 - reliability)))

    if np.isnan(log_f := estimate_log_f(matrix)):
        return np.nan, np.nan, np.nan
    group_count = min(rater_count, MAX_JACKKNIFE_GROUPS)
    groups = rng.permutation(rater_count) % group_count
    estimates = [estimate_log_f(matrix.select(groups != group)) for group in range(group_count)]
    item_variance = 2 / (np.count_nonzero(matrix.by_item.count > 1) - 1)
    variance = (group_count - 1) * np.var(estimates) + new_item_proportion * item_variance
    margin = stdtrit(group_count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    signals = np.maximum(np.expm1([log_f, log_f - margin, log_f + margin]), 0) / effective_count
    icc, low, high = map(float, signals / (1 + signals))
    return icc, low, high


def _estimate_offset_variance(matrix: RatingMatrix) -> float:
    item, rater, error = estimate_variance_components(matrix)
    return max(0, rater / (item + error)) if item + error > 0 else Assumptions.offset_variance


def _compute_unknown_rates(
    cleaned: CleanedPair, unknown_items: pd.Series | None
) -> tuple[float, ...]:
    """Without a code for an unknown answer, every gap in a single list counts as one."""
    matrix = cleaned.everyone
    counts = matrix.by_item.count
    if unknown_items is not None:
        showings = counts + unknown_items.value_counts().reindex(matrix.items, fill_value=0)
    elif np.median(matrix.by_rater.count) > MIN_SINGLE_LIST_COVERAGE * len(matrix.items):
        showings = np.full_like(counts, len(matrix.raters))
    else:
        showings = counts
    return tuple(map(float, 1 - counts / showings))
