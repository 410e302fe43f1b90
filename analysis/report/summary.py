"""The main findings as sentences, for the report and the terminal."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import pandas as pd

from normstudy.analysis.cleaning.reasons import ReasonCode
from normstudy.analysis.data.schema import (
    ITEM_MEANS,
    PAIR_COLUMNS,
    find_answer_rows,
    find_best_worst_rows,
    find_retest_rows,
)
from normstudy.analysis.evaluation.norms.participants import Stage
from normstudy.analysis.evaluation.summary import is_significant
from normstudy.analysis.report.topics import comparisons, groups, participants, worth
from normstudy.analysis.report.topics.models import describe_model_ranking
from normstudy.analysis.report.topics.sentences import (
    SIGNIFICANCE_CRITERION,
    Finding,
    format_interval,
    format_pair_name,
)
from normstudy.analysis.result import Analysis
from normstudy.errors import format_list
from normstudy.formatting import (
    format_coefficient,
    format_count,
    format_decimal,
    format_p_statement,
    format_percent,
)
from normstudy.study.schema import Pair

MIN_RELIABILITY = 0.8
MAX_NAMED_ITEMS = 5
SIMULATED = "These ratings come from simulated raters, not from people."
_MIN_SHARED_RANGE = 0.8  # as a proportion of the range of all ratings
_DESIGN_MEASURES = {
    "reliability_new_tuples": ("Allowing for which items shared a tuple", "reliability is"),
    "retest_r": ("For the repeated items", "test-retest r is"),
}


def describe_input(analysis: Analysis) -> str:
    """Return a phrase that counts the ratings, raters, items and pairs."""
    rater_count = count_excluded_raters(analysis)[1]
    people_count = participants.get_stage_count(analysis, Stage.FINISHED)
    source = f", by {format_count(rater_count, 'rater')}" if rater_count else ""
    if _has_one_trial_per_rater(analysis):  # as when a file does not name its raters
        source = ", each counted as a rater of its own"
    elif analysis.provenance.reused_ids and len(analysis.pairs) > 1:
        source += " (counted separately in each pair)"
    elif people_count < rater_count:
        source = f", by {format_count(people_count, 'participant')}"
        source += f" ({rater_count:,} raters, counting each once for each list)"
    items = format_count(len(analysis.norms[["category", "item"]].drop_duplicates()), "item")
    return (
        f"{_describe_answers(analysis)}{source}, of {items} in "
        f"{format_count(len(analysis.pairs), 'category-feature pair')}."
    )


def _has_one_trial_per_rater(analysis: Analysis) -> bool:
    if has_rated_pairs(analysis):
        return False
    return bool((analysis.ratings["rating"] == 1).sum() == len(analysis.raters))


def _describe_answers(analysis: Analysis) -> str:
    table = analysis.ratings
    is_choice, phrases = find_best_worst_rows(table), []
    is_first = ~find_retest_rows(table)
    if len(ratings := table.loc[is_first & ~is_choice, "rating"]):
        mean_count = int((table["rater"] == ITEM_MEANS).sum())
        counts = {"rating": len(ratings) - mean_count, "item mean": mean_count}
        values = " and ".join(format_count(count, noun) for noun, count in counts.items() if count)
        low, high = ratings.min(), ratings.max()
        # A range over features with different scales would describe none of them.
        ranges = ratings.groupby(table["feature"]).agg(["min", "max"])
        is_shared = ((ranges["max"] - ranges["min"]) >= _MIN_SHARED_RANGE * (high - low)).all()
        phrases.append(values + f" from {low:z.4g} to {high:z.4g}" * bool(is_shared))
    for noun, mask in {"best-worst trial": is_first & is_choice, "retest": ~is_first}.items():
        if count := int((mask & find_answer_rows(table)).sum()):
            phrases.append(format_count(count, noun))
    return " and ".join(phrases)


def has_rated_pairs(analysis: Analysis) -> bool:
    """Return whether any pair has ratings or item means, rather than best-worst trials."""
    return len(analysis.best_worst_pairs) < len(analysis.pairs)


def describe_norm_values(analysis: Analysis) -> str:
    """Return what the `z_mean` column holds, such as "mean z"."""
    names = {"mean z": has_rated_pairs(analysis), "best-worst scores": analysis.best_worst_pairs}
    return " or ".join(filter(names.get, names))


def has_raters_in_several_pairs(analysis: Analysis) -> bool:
    """Return whether any one rater has several rows in `analysis.raters`."""
    return bool(analysis.raters["rater"].duplicated().any()) and not analysis.provenance.reused_ids


def count_excluded_raters(analysis: Analysis) -> tuple[int, int]:
    """Return the number of raters excluded from any pair, and the number of all raters."""
    is_excluded = analysis.raters["excluded"]
    if has_raters_in_several_pairs(analysis):
        is_excluded = is_excluded.groupby(analysis.raters["rater"]).any()
    return int(is_excluded.sum()), len(is_excluded)


def build_findings(analysis: Analysis) -> list[Finding]:
    """Return those that apply of the findings on each topic, starting with the norms."""
    if analysis.raters.empty:
        reason = "Only item means were given. Reliability and exclusions need each rater's answers."
        main = [Finding("Norms", "Reliability is unknown", [reason])]
    else:
        main = [_describe_norms(analysis), _describe_exclusions(analysis)]
        main.append(participants.build_finding(analysis))
    builders = (comparisons.build_finding, groups.build_finding, _describe_fit, worth.build_finding)
    return [*main, *filter(None, (build(analysis) for build in builders))]


def describe_disputed_items(analysis: Analysis) -> str:
    """Return a sentence that names the items with the largest SD, or "" if there are none."""
    if (items := analysis.disputed_items).empty:
        return ""
    names = [
        f"{_format_item(analysis, row)}SD {format_decimal(row['sd'])})"
        for row in _select_largest_rows(analysis, items, items["sd"], "mean_sd")
    ]
    return f"Raters disagreed most about {', '.join(names)}."


def describe_mispredicted_items(analysis: Analysis) -> str:
    """Return a sentence that names the items with the largest residuals, or "" without a model."""
    if (items := analysis.mispredicted_items).empty:
        return ""
    names = [
        f"{_format_item(analysis, row)}rated {format_decimal(row['mean'])}, predicted "
        f"{format_decimal(row['fitted'])})"
        for row in _select_largest_rows(analysis, items, items["residual"].abs(), "sd")
    ]
    return f"The model is most wrong about {', '.join(names)}."


def _select_largest_rows(
    analysis: Analysis, items: pd.DataFrame, sizes: pd.Series, unit_column: str
) -> list[dict[Hashable, Any]]:
    """Pairs can have different scales, so each size is divided by its pair's `unit_column`."""
    units = items[PAIR_COLUMNS].merge(analysis.descriptives, "left")[unit_column]
    return items.loc[(sizes / units).nlargest(MAX_NAMED_ITEMS).index].to_dict("records")


def _format_item(analysis: Analysis, row: dict[Hashable, Any]) -> str:
    """Return the item's name and the start of its parenthesis."""
    pair_name = format_pair_name(analysis, row["category"], row["feature"])
    return f"{row['item']} ({f'{pair_name}; ' * (len(analysis.pairs) > 1)}"


def _describe_norms(analysis: Analysis) -> Finding:
    pairs, threshold = analysis.pairs, format_coefficient(MIN_RELIABILITY)
    is_kept, has_subgroups = ~pairs["dropped"], pairs["camps"] != ""
    details = []
    if "reliability" in analysis.summary.index:
        median = describe_median(analysis, "reliability", "reliability is")
        details.append(f"The {median}; {threshold} or more counts as reliable here.")
        if pairs["n_excluded"][is_kept].any() and "reliability_before" in analysis.summary.index:
            median = describe_median(analysis, "reliability_before", "reliability was")
            details.append(f"Before any rater was excluded, the {median}.")
    for measure, (context, prefix) in _DESIGN_MEASURES.items():
        if measure in analysis.summary.index:
            details.append(f"{context}, the {describe_median(analysis, measure, prefix)}.")
    is_untested = pairs["reason_code"] == ReasonCode.UNTESTED
    shared_source_codes = [ReasonCode.SIMILAR_MAJORITY, ReasonCode.SIMILAR_MINORITY]
    may_share_source = pairs["reason_code"].isin(shared_source_codes)
    masks = {
        f"Under {threshold}": is_kept & (pairs["reliability"] < MIN_RELIABILITY),
        "Too few ratings for an estimate": is_kept & pairs["reliability"].isna() & ~is_untested,
        "Kept, but too small to estimate reliability or rule out chance": is_untested,
        "Kept, but some kept raters may share a source": is_kept & may_share_source,
        "Dropped, since agreement between raters was not shown": ~is_kept & ~has_subgroups,
        "Dropped, since raters fall into two subgroups": ~is_kept & has_subgroups,
        "Kept, but with signs of two subgroups": is_kept & has_subgroups,
    }
    for label, mask in masks.items():
        if names := list(map(Pair._make, pairs.loc[mask, PAIR_COLUMNS].to_numpy())):
            details.append(f"{label}: {format_list(names)}.")
    reliable_count = int((pairs["reliability"][is_kept] >= MIN_RELIABILITY).sum())
    verb = "is" if 1 in (reliable_count, len(pairs)) else "are"
    headline = f"{reliable_count} of {format_count(len(pairs), 'pair')} {verb} reliable"
    return Finding("Norms", headline, details)


def _describe_exclusions(analysis: Analysis) -> Finding:
    reasons, flags = (_count_labels(analysis.raters[name]) for name in ("reason_code", "flag_code"))
    details = [f"{label.capitalize()}: {count:,}." for label, count in reasons]
    details += [f"Kept, but {label}: {count:,}." for label, count in flags]
    if details and has_raters_in_several_pairs(analysis):
        details.append("These count a rater once per pair, as each pair is cleaned separately.")
    excluded_count, rater_count = count_excluded_raters(analysis)
    scope = " from a pair" if excluded_count and has_raters_in_several_pairs(analysis) else ""
    headline = f"{excluded_count:,} of {format_count(rater_count, 'rater')} excluded{scope}"
    has_own_rules = bool(analysis.study and analysis.study.exclusions.thresholds)
    own_rules = ", apart from the study's own rules" * has_own_rules
    return Finding("Raters", headline, [*details, f"Cleaning: {analysis.cleaning}{own_rules}."])


def _count_labels(codes: pd.Series) -> list[tuple[str, int]]:
    return sorted(Counter(ReasonCode(code).label for code in codes if code).items())


def _describe_fit(analysis: Analysis) -> Finding | None:
    if analysis.model_name is None:
        return None
    if "r" not in analysis.summary.index:
        hint = "The reason column of pairs.csv says why."
        return Finding("Model", "No kept pair could be scored", [hint])
    details = [
        f"For {analysis.model_name}, the uncorrected {describe_median(analysis, 'r', 'r is')}, and "
        f"{format_percent(analysis.summary['median']['ocp'])} of item pairs are in the raters' "
        "order (chance is 50%)."
    ]
    if analysis.pairs["r_p"].count():
        details.append(describe_significance(analysis))
    if (scores := analysis.further.get("model_scores")) is not None:
        details += [describe_model_scores(scores, "is"), *describe_model_ranking(analysis)]
    measure = "r_disattenuated" if "r_disattenuated" in analysis.summary.index else "r"
    median = describe_median(analysis, measure, "r is", with_interval=False)
    qualifier = "" if measure == "r" else ", allowing for rater noise"
    return Finding("Model", f"The model's {median}{qualifier}", details)


def describe_significance(analysis: Analysis, verb: str = "is") -> str:
    """Return a sentence on how many of the tested pairs the model fits above chance."""
    tested = analysis.pairs.dropna(subset="r_p")
    significant_count = int(is_significant(tested).sum())
    if len(tested) == 1:
        r_p, ocp_p = (format_p_statement(tested[column].iloc[0]) for column in ("r_p", "ocp_p"))
        negation = "" if significant_count else "not shown to be "
        return f"The fit {verb} {negation}above chance ({r_p} for r and {ocp_p} for OCp)."
    return (
        f"The fit {verb} above chance on {significant_count} of {len(tested)} category-feature "
        f"pairs ({SIGNIFICANCE_CRITERION} for both r and OCp, corrected for the false discovery "
        "rate)."
    )


def describe_model_scores(scores: pd.DataFrame, verb: str) -> str:
    """Return a sentence with each model's median r in `scores`; `verb` is "is" or "was"."""
    medians = scores.groupby("method", sort=False)["r"].median()
    results = "; ".join(f"{format_coefficient(r)} for {name}" for name, r in medians.items())
    statistic = "median r" if len(scores) > len(medians) else "r"
    return f"On the items that all models know, {statistic} {verb} {results}."


def describe_median(
    analysis: Analysis, measure: str, prefix: str, *, with_interval: bool = True
) -> str:
    """Format a measure's median across the kept pairs, such as "median r is .45".

    Parameters
    ----------
    analysis
        The analysis to describe.
    measure
        A row name of `analysis.summary`.
    prefix
        The subject and verb that precede the value.
    with_interval
        Whether to append the 95% interval: the median's, or a single pair's own.
    """
    row = analysis.summary.T[measure]
    text = f"{'median ' if row['n_pairs'] > 1 else ''}{prefix} {format_coefficient(row['median'])}"
    low, high = row["median_low"], row["median_high"]
    if row["n_pairs"] == 1 and f"{measure}_low" in analysis.pairs:
        kept = analysis.pairs[~analysis.pairs["dropped"]]
        low, high = kept[f"{measure}_low"].max(), kept[f"{measure}_high"].max()
    return text + format_interval(low, high) * with_interval
