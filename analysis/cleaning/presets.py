"""The cleaning presets: which rules run, and in what order."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from normstudy import defaults
from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.by_pair import map_pairs
from normstudy.analysis.cleaning.agreement.consensus import compute_opposed_signal_p
from normstudy.analysis.cleaning.agreement.low_agreement import check_agreement
from normstudy.analysis.cleaning.agreement.shared_source import check_shared_sources
from normstudy.analysis.cleaning.quality_checks import QualityChecks
from normstudy.analysis.cleaning.reasons import Reason, ReasonCode, Screening, assign_reasons
from normstudy.analysis.cleaning.result import CleanedPair
from normstudy.analysis.cleaning.rules import (
    add_control_values,
    resolve_rules,
    validate_rule_inputs,
)
from normstudy.analysis.cleaning.straight_lining import (
    check_straight_lining,
    describe_constant_raters,
)
from normstudy.analysis.cleaning.thresholds import check_min_agreement
from normstudy.analysis.data.matching import apply_study_spelling
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.data.schema import (
    PAIR_COLUMNS,
    encode_names,
    select_first_showings,
    validate_ratings,
)
from normstudy.analysis.designs.dispatch import (
    build_matrix,
    compute_agreement_p,
    standardize_matrix,
)
from normstudy.analysis.stats.agreement import compute_isc
from normstudy.analysis.stats.correlation import average_correlations, to_fisher_z
from normstudy.analysis.stats.resampling import create_rng
from normstudy.analysis.stats.zscores import ZScores
from normstudy.defaults import Cleaning
from normstudy.study.schema import ExclusionRules, Pair, Study

OUTLIER_SDS = 2.5
PAPER_MIN_MEAN_ISC = 0.07
SIGNAL_ALPHA = 0.02  # leaves room under 5% for the repeated tests of a study that stops early
SUBGROUPS_ALPHA = 0.01
UNTESTED_MIN_ISC = 0.9  # a pair whose every rater reaches this fails the test only by being tiny


def clean(
    ratings: pd.DataFrame,
    *,
    method: Cleaning | None = None,
    seed: int = defaults.SEED,
    study: Study | None = None,
) -> dict[Pair, CleanedPair]:
    """Clean each category-feature pair of a ratings table on its own.

    Parameters
    ----------
    ratings
        One row for each answer, with the columns `rater`, `item` and `rating`.
    method
        The preset: "standard", "grand2022" or "none". The default is that of `study`.
    seed
        The seed of the permutation tests.
    study
        The study whose [exclusions] apply.

    Returns
    -------
    dict
        Each pair's result, sorted by the pair's name.
    """
    rules = resolve_rules(study, method)
    return clean_validated(prepare_ratings(ratings, study, rules), rules, seed)


def prepare_ratings(
    ratings: pd.DataFrame, study: Study | None, rules: ExclusionRules
) -> pd.DataFrame:
    """Return a validated table with the names of `study`, and every column that `rules` needs."""
    provenance = get_provenance(ratings)
    table = validate_ratings(ratings, study=study, provenance=provenance)
    if study:
        table = add_control_values(apply_study_spelling(table, study), study)
    validate_rule_inputs(table, rules, provenance)
    return table


def clean_validated(
    ratings: pd.DataFrame, rules: ExclusionRules, seed: int
) -> dict[Pair, CleanedPair]:
    """Like `clean`, for a table that `validate_ratings` has returned."""

    def clean_rows(pair: Pair, rows: pd.DataFrame) -> CleanedPair:
        matrix, checks = check_rows(rows, rules)
        return clean_pair(matrix, rng=create_rng(seed, "signal", *pair), checks=checks)

    return map_pair_rows(clean_rows, ratings)


def map_pair_rows[T](
    function: Callable[[Pair, pd.DataFrame], T], ratings: pd.DataFrame
) -> dict[Pair, T]:
    """Apply `function` to the first showings of each pair of a validated table, sorted by name."""
    table = select_first_showings(encode_names(ratings))
    groups = table.groupby(PAIR_COLUMNS).indices
    pairs = sorted(Pair(*cast("tuple[str, str]", names)) for names in groups)
    table = table.drop(columns=PAIR_COLUMNS)

    def call_function(pair: Pair) -> T:
        return function(pair, table.take(np.asarray(groups[pair])))

    return dict(zip(pairs, map_pairs(call_function, pairs, len(table)), strict=True))


def check_rows(rows: pd.DataFrame, rules: ExclusionRules) -> tuple[RatingMatrix, QualityChecks]:
    """Return the matrix of one pair's retained `rows`, and the results of their checks."""
    matrix = build_matrix(rows)
    if matrix.is_means:
        return matrix, QualityChecks()
    checks = QualityChecks.from_table(rows, matrix, rules)
    retained = checks.trials.select_rows(rows)
    return matrix if retained is rows else build_matrix(retained), checks


def clean_pair(
    matrix: RatingMatrix, *, rng: np.random.Generator, checks: QualityChecks, exact_p: bool = True
) -> CleanedPair:
    """Clean one pair by the rules of `checks`, which has the results for its rows.

    Without `exact_p`, a `signal_p` that passes may be an upper bound, which needs no permutation.
    """
    if matrix.is_means:
        return CleanedPair(matrix)
    if checks.rules.preset == "standard":
        cleaned = _clean_standard(matrix, checks, rng, 0 if exact_p else SIGNAL_ALPHA)
    elif checks.rules.preset == "grand2022":
        cleaned = _clean_grand2022(matrix, checks)
    else:
        screening = checks.screening | Screening(checks.control_failures)
        cleaned = CleanedPair(matrix, _add_min_agreement(matrix, screening, checks))
    return replace(cleaned, dropped_trial_counts=checks.trials.dropped_counts)


def _add_min_agreement(
    matrix: RatingMatrix, screening: Screening, checks: QualityChecks
) -> Screening:
    if (cutoff := checks.rules.min_agreement) is None:
        return screening
    agreement = check_min_agreement(matrix.exclude_raters(screening.exclusions), cutoff)
    return screening | agreement.keep_raters(checks.kept)


def _clean_grand2022(matrix: RatingMatrix, checks: QualityChecks) -> CleanedPair:
    screening = checks.screening | Screening(checks.control_failures)
    z = standardize_matrix(matrix.exclude_raters(screening.exclusions), link_lists=False)
    isc = compute_isc(z)
    mean_isc, reason = average_correlations(isc), _check_measurable(z)
    if not reason and mean_isc < PAPER_MIN_MEAN_ISC:
        values = {"mean_isc": mean_isc, "cutoff": PAPER_MIN_MEAN_ISC}
        reason = Reason(ReasonCode.LOW_MEAN_ISC, values)
    if checks.rules.max_same_answer is None:
        screening |= Screening(describe_constant_raters(matrix)).keep_raters(checks.kept)
    if checks.rules.min_agreement is None:
        screening |= Screening(_find_outlying_raters(z.matrix.raters, isc)).keep_raters(checks.kept)
    screening = _add_min_agreement(matrix, screening, checks)
    return CleanedPair(matrix, screening, bool(reason), reason, link_lists=False)


def _clean_standard(
    matrix: RatingMatrix, checks: QualityChecks, rng: np.random.Generator, sufficient_p: float
) -> CleanedPair:
    # Exclusions for agreement with anything, the control values included, would create signal in
    # noise. So the pair is first tested with only the other exclusions applied.
    screening = checks.screening
    shared_sources = check_shared_sources(matrix.exclude_raters(screening.exclusions))
    screening |= shared_sources.keep_raters(checks.kept)
    tested = matrix.exclude_raters(screening.exclusions).select_varying()
    z = standardize_matrix(tested, link_lists=True)
    p = compute_agreement_p(z, rng, sufficient_p)
    reason = _check_signal(z, p)
    has_structure = not _is_dropped(reason) or compute_opposed_signal_p(z, rng) <= SUBGROUPS_ALPHA

    screening |= Screening(checks.control_failures)
    candidates = matrix.exclude_raters(screening.exclusions)
    if checks.rules.max_same_answer is None:
        screening |= check_straight_lining(candidates).keep_raters(checks.kept)
    screening = _add_min_agreement(matrix, screening, checks)
    subgroups = None
    if has_structure:
        if checks.control_failures and z.matrix.raters.isin(checks.control_failures).any():
            z = standardize_matrix(candidates.select_varying(), link_lists=True)
            p = compute_agreement_p(z, rng, sufficient_p)
            reason = _check_signal(z, p)
        # A flagged minority is left out, or it would define the consensus.
        if similar := shared_sources.get_flagged(ReasonCode.SIMILAR_MINORITY):
            z = standardize_matrix(z.matrix.exclude_raters(similar), link_lists=True)
        agreement, subgroups = check_agreement(z, speeders=checks.speeders)
        if checks.rules.min_agreement is not None:  # it tests short lists too
            flags = agreement.flags.items()
            agreement = Screening(
                flags={n: f for n, f in flags if f.code != ReasonCode.TOO_FEW_ITEMS}
            )
        elif _is_dropped(reason):
            agreement = Screening(flags=agreement.flags)
        screening |= agreement.keep_raters(checks.kept)
    screening |= Screening(flags=checks.speeders)

    dropped = _is_dropped(reason)
    if dropped:
        reason = subgroups or reason
    elif reason:
        screening = Screening(flags=dict.fromkeys(matrix.raters, reason)) | screening
    elif shared_sources.flags:
        kept_raters = matrix.exclude_raters(screening.exclusions).raters
        reason = next(filter(None, map(shared_sources.flags.get, kept_raters)), None)
    return CleanedPair(matrix, screening, dropped, reason, subgroups, p)


def _is_dropped(reason: Reason | None) -> bool:
    return reason is not None and reason.code is not ReasonCode.UNTESTED


def _check_signal(z: ZScores, p: float) -> Reason | None:
    """Return why the pair is not known to have signal, or None if `p` shows that it has."""
    if p <= SIGNAL_ALPHA:
        return None
    if reason := _check_measurable(z):
        return reason
    # Two raters can order four items in only 24 ways, so even a perfect match has p = .04.
    if z.matrix.is_complete and (compute_isc(z) >= UNTESTED_MIN_ISC).all():
        return Reason(ReasonCode.UNTESTED, {"p": p})
    size = {"rater_count": len(z.matrix.raters), "item_count": len(z.matrix.items)}
    return Reason(ReasonCode.NO_SIGNAL, {"p": p, "alpha": SIGNAL_ALPHA, **size})


def _check_measurable(z: ZScores) -> Reason | None:
    if len(z.matrix.raters) < 2:
        return Reason(ReasonCode.TOO_FEW_RATERS, {"rater_count": len(z.matrix.raters)})
    if np.isnan(compute_isc(z)).all():
        return Reason(ReasonCode.TOO_FEW_SHARED_ITEMS)
    return None


def _find_outlying_raters(raters: pd.Index, isc: FloatArray) -> dict[str, Reason]:
    scores = to_fisher_z(isc)
    defined = scores[~np.isnan(scores)]
    if len(defined) < 2:
        return {}
    cutoff = defined.mean() - OUTLIER_SDS * defined.std(ddof=1)
    is_below = (scores < cutoff) & ~np.isclose(scores, cutoff, atol=1e-9, rtol=0)
    values = {"r": isc, "cutoff": np.tanh(cutoff), "sd_count": OUTLIER_SDS}
    return assign_reasons(ReasonCode.OUTLYING_ISC, raters, is_below, **values)
