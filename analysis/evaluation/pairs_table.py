"""The pairs table: each category-feature pair's agreement, reliability and scores."""

import numpy as np
import pandas as pd

from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.cleaning.reasons import format_reason, get_code
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.designs.choice_scores import ChoiceScores
from normstudy.analysis.evaluation.scoring import Score, compute_adjusted_scores
from normstudy.analysis.evaluation.summary import adjust_p_values
from normstudy.analysis.stats.intraclass import Intraclass, compute_intraclass
from normstudy.analysis.stats.reliability import SplitHalf, compute_split_half
from normstudy.analysis.stats.resampling import create_rng
from normstudy.study.schema import Pair

PAIRS_TABLE_COLUMNS = [
    *PAIR_COLUMNS,
    *["n_items", "n_raters", "mean_isc", "split_half_r", "split_half_ocp", "reliability"],
    *["dropped", "r", "r_low", "r_high", "r_p", "r_adjusted", "r_disattenuated"],
    *["ocp", "ocp_low", "ocp_high", "ocp_p", "ocp_adjusted"],
    *["n_excluded", "n_scored", "signal_p", "r_p_uncorrected", "ocp_p_uncorrected"],
    *["icc1", "icc2_1", "icc2_k", "alpha", "reliability_before", "camps", "reason"],
    "reason_code",
    "reliability_new_tuples",  # only if a pair is best-worst
]


def build_pair_row(pair: Pair, cleaned: CleanedPair, scores: Score, seed: int) -> dict[str, object]:
    """Estimate the reliability of `cleaned` with `seed`, and combine it with `scores`."""
    halves, before, icc = SplitHalf(), SplitHalf(), Intraclass()
    if not cleaned.is_untested:  # such a pair is kept for its agreement, which may be chance
        before = halves = compute_split_half(cleaned.z, rng=create_rng(seed, "split-half", *pair))
        if len(cleaned.z.matrix.raters) != len(cleaned.z_before.matrix.raters):
            rng = create_rng(seed, "split-half", *pair)
            before = compute_split_half(cleaned.z_before, rng=rng, with_ocp=False)
        icc = compute_intraclass(cleaned.kept)
    reasons = [format_reason(cleaned.reason) or halves.undefined_reason, scores.undefined_reason]
    row: dict[str, object] = {
        **pair._asdict(),
        **vars(scores),
        **vars(icc),
        "n_items": len(cleaned.kept.items),
        "n_raters": 0 if cleaned.kept.is_means else len(cleaned.kept.raters),
        "n_excluded": len(cleaned.everyone.raters) - len(cleaned.kept.raters),
        "mean_isc": cleaned.mean_isc,
        "signal_p": cleaned.signal_p,
        "split_half_r": halves.r,
        "split_half_ocp": halves.ocp,
        "reliability": halves.reliability,
        "reliability_before": before.reliability,
        "camps": format_reason(cleaned.subgroups),
        "dropped": cleaned.dropped,
        "reason": "; ".join(filter(None, reasons)),
        "reason_code": get_code(cleaned.reason),
    }
    if isinstance(cleaned.z, ChoiceScores):
        is_measured = not np.isnan(halves.r)
        row["reliability_new_tuples"] = cleaned.z.estimate_reliability() if is_measured else np.nan
    return row


def build_pairs_table(rows: list[dict[str, object]]) -> pd.DataFrame:
    """Join the `rows` of `build_pair_row`, and correct their p-values across the kept pairs."""
    pairs = pd.DataFrame(rows)
    kept = pairs[~pairs["dropped"]]
    return pairs.assign(
        r_p=adjust_p_values(kept["r_p_uncorrected"]),
        ocp_p=adjust_p_values(kept["ocp_p_uncorrected"]),
        **compute_adjusted_scores(pairs),
    ).filter(PAIRS_TABLE_COLUMNS)
