"""The methods sentences on cleaning. A rule is described only if it could apply to the data."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from normstudy.analysis.cleaning import presets, quality_checks
from normstudy.analysis.cleaning.agreement import low_agreement, shared_source
from normstudy.analysis.cleaning.agreement.consensus import MIN_SHARED_ITEMS
from normstudy.analysis.cleaning.reasons import ReasonCode
from normstudy.analysis.cleaning.rules import REQUIRED_COLUMNS, list_rule_codes, resolve_rules
from normstudy.analysis.cleaning.straight_lining import STRAIGHT_LINING_ALPHA
from normstudy.analysis.data.schema import ITEM_MEANS, PAIR_COLUMNS
from normstudy.analysis.report import summary
from normstudy.analysis.result import Analysis
from normstudy.defaults import Cleaning
from normstudy.formatting import format_coefficient, format_count
from normstudy.study.schema import DecisionKind, ExclusionRules, Study

GRAND_CITATION = "Grand, Blank, Pereira & Fedorenko (2022)"

_TRIAL_RULES = (ReasonCode.FAST_TRIALS, ReasonCode.SLOW_TRIALS)
_DROP_CRITERIA = {
    "standard": (
        "a permutation test did not show agreement between its raters "
        f"(p > {format_coefficient(presets.SIGNAL_ALPHA)}), or if agreement could not be measured"
    ),
    "grand2022": (
        f"its raters' mean correlation was under {format_coefficient(presets.PAPER_MIN_MEAN_ISC)}, "
        "or could not be measured"
    ),
}


def format_rules(study: Study | None, cleaning: Cleaning | None = None) -> str:
    """Describe the planned exclusions, as for a preregistration.

    Parameters
    ----------
    study
        Its thresholds are described, and those rules of the preset that its design allows.
    cleaning
        Replaces the preset of `study`.

    Returns
    -------
    str
        Sentences in the future tense.
    """
    rules = resolve_rules(study, cleaning)
    codes = list_rule_codes(rules, _list_design_columns(study) if study else None)
    if not codes:
        return "We will exclude no rater."
    clauses = _build_clauses(rules, study)
    sentences = [
        *(["We will apply these rules in order to each category-feature pair."] * (len(codes) > 1)),
        *_join_clauses({code: clauses[code] for code in codes}, "will exclude", "will remove"),
    ]
    if rules.preset != "none":
        sentences.append(f"We will drop a pair if {_DROP_CRITERIA[rules.preset]}.")
    return " ".join(sentences)


def describe_preprocessing(analysis: Analysis) -> Iterator[str]:
    """Yield sentences on the data that were skipped or reverse-coded on import."""
    provenance = analysis.provenance
    skipped = list(provenance.skipped)
    if analysis.missing_rating_count and not provenance.procedure:  # a procedure reports them
        unknown = "answers saying that the word was unknown"
        label = unknown if provenance.missing_means_unknown else "missing ratings"
        skipped.append((label, analysis.missing_rating_count))
    if counts := [f"{label} (n = {count:,})" for label, count in skipped]:
        yield f"Beforehand, we omitted {'; '.join(counts)}."
    if count := provenance.reverse_coded_count:
        yield f"We reverse-coded {format_count(count, 'rating')} given with the ends swapped."


def describe_cleaning(analysis: Analysis) -> Iterator[str]:
    """Yield sentences on z-scoring, excluded raters, dropped pairs and subgroups."""
    if analysis.raters.empty:
        yield "The means were z-scored within each pair; their reliability is unknown."
        return
    if summary.has_rated_pairs(analysis):
        yield _describe_z_scores(analysis)
    if analysis.best_worst_pairs:
        yield (
            "An item's best-worst score was the number of times that it was chosen as highest, "
            "less the times that it was chosen as lowest, over the times that it was shown, and so "
            "runs from -1 to 1. Choices were not z-scored; a rater's agreement with the others was "
            "computed from that rater's own item scores."
        )
    if (analysis.ratings["rater"] == ITEM_MEANS).any():
        yield "Pairs that had only item means were z-scored, and not cleaned."
    yield from _describe_exclusions(analysis)
    if analysis.cleaning != "none":
        yield from _describe_dropped_pairs(analysis)
    if pair_count := (analysis.pairs["camps"] != "").sum():
        yield f"Raters showed signs of two subgroups in {format_count(pair_count, 'pair')}."


def _describe_z_scores(analysis: Analysis) -> str:
    text = f"As in {GRAND_CITATION}, each rater's ratings were z-scored within each pair"
    cases = {
        "raters saw different items": analysis.list_pairs,
        "some answers were missing": analysis.incomplete_pairs,
    }
    condition = " or ".join(case for case, pairs in cases.items() if pairs)
    if condition and analysis.cleaning != "grand2022":
        text += (
            f"; unlike there, where {condition}, they were then given the mean and spread of their "
            "items, as estimated by a model with random rater offsets in which each list's mean "
            "was shrunk by its reliability"
        )
    return f"{text}."


def _describe_exclusions(analysis: Analysis) -> Iterator[str]:
    clauses = _build_clauses(resolve_rules(analysis.study, analysis.cleaning), analysis.study)
    inapplicable, counted = _list_inapplicable_rules(analysis), {}
    for value, _, rater_count, rating_count in analysis.exclusion_counts.to_numpy():
        code = ReasonCode(value)
        if code in _TRIAL_RULES:
            emptied = f", which left {format_count(rater_count, 'rater')} with none"
            counted[code] = f"{clauses[code]} (n = {rating_count:,}{emptied * bool(rater_count)})"
        elif rater_count or code not in inapplicable:
            counted[code] = f"{clauses[code]} (n = {rater_count:,})"
    if not counted:
        yield "No rater was excluded."
        return
    if len(counted) > 1:
        yield "We applied the exclusion rules in the following order."
    yield from _join_clauses(counted, "excluded", "removed")
    raters = analysis.raters
    if (raters["flag_code"] == ReasonCode.UNCHECKED).any():
        yield "Raters were not excluded by a rule that could not be evaluated for them."
    if "decision" in raters and (is_kept := raters["decision"] == DecisionKind.KEPT).any():
        kept = format_count(raters.loc[is_kept, "rater"].nunique(), "rater")
        yield f"After individual review, we exempted {kept} from the rules for excluding raters."
    yield _describe_total(analysis)


def _describe_total(analysis: Analysis) -> str:
    excluded_count, rater_count = summary.count_excluded_raters(analysis)
    verb = "was" if excluded_count == 1 else "were"
    total = f"{excluded_count:,} of {format_count(rater_count, 'rater')} {verb} excluded"
    if not (excluded_count and summary.has_raters_in_several_pairs(analysis)):
        return f"In all, {total}."
    is_excluded = analysis.raters["excluded"]
    return (
        f"The rules were applied to each pair separately: {total} from at least one "
        f"({is_excluded.sum():,} of {len(is_excluded):,} sets of ratings)."
    )


def _join_clauses(clauses: Mapping[ReasonCode, str], exclude: str, remove: str) -> Iterator[str]:
    """Yield a sentence for each run of similar rules, with the verb `exclude` or `remove`."""

    def get_opening(code: ReasonCode) -> str:
        if code in _TRIAL_RULES:
            return f"We {remove} ratings"
        if code in (ReasonCode.SPEEDING, ReasonCode.LOW_AGREEMENT):
            return (
                "In pairs that showed agreement, and except for raters who had reversed the scale "
                f"or stayed at a floor or ceiling, we {exclude} those"
            )
        return f"We {exclude} raters"

    for opening, codes in groupby(clauses, get_opening):
        *first, last = (clauses[code] for code in codes)
        yield f"{opening} {'; '.join([*first, f'or {last}' if first else last])}."


def _build_clauses(rules: ExclusionRules, study: Study | None) -> dict[ReasonCode, str]:
    """Return the relative clause of each rule. That of a threshold which is unset is not used."""
    min_median_ms = rules.thresholds.get("min_median_ms", quality_checks.MIN_MILLISECONDS)
    min_control_r = rules.thresholds.get("min_control_r", quality_checks.MIN_CONTROL_R)
    median_time = f"whose median time for an answer was under {min_median_ms:,} ms"
    failed_checks = f"more than {format_count(rules.max_failed_checks or 0, 'attention check')}"
    replies = [
        f'whose reply to "{study.questions[name].text}" was not '
        + (
            " or ".join(f'"{reply}"' for reply in accepted)
            if isinstance(accepted, tuple)
            else str(accepted)
        )
        for name, accepted in rules.replies.items()
        if study
    ]
    same_answer = "who gave every item the same rating"
    if rules.preset == "standard":
        same_answer += (
            ", where the other raters' answers gave that a probability under "
            f"{format_coefficient(STRAIGHT_LINING_ALPHA, 3)} and showed no floor or ceiling effect"
        )
    return {
        ReasonCode.REJECTED: "whose submission we rejected on the recruiting service",
        ReasonCode.RESEARCHER: "whom we judged unusable on individual review",
        ReasonCode.REPLY: ", or ".join(replies),
        ReasonCode.UNKNOWN_WORDS: (
            f"who marked more than {_format_proportion(rules.max_unknown)} of items as unknown"
        ),
        ReasonCode.MEDIAN_TIME: median_time,
        ReasonCode.SCRIPTED: median_time,
        ReasonCode.ATTENTION_CHECKS: (
            f"who failed {failed_checks if rules.max_failed_checks else 'any attention check'}"
        ),
        ReasonCode.FAST_TRIALS: f"that took under {rules.min_trial_ms or 0:,} ms",
        ReasonCode.SLOW_TRIALS: f"that took over {rules.max_trial_ms or 0:,} ms",
        ReasonCode.SAME_ANSWER: (
            f"who gave one answer to more than {_format_proportion(rules.max_same_answer)} of the "
            "items that they rated"
        ),
        ReasonCode.REPEATING_PATTERN: "who answered in a repeating pattern",
        ReasonCode.SHARED_SOURCE: (
            "who appeared to share a source, as a minority whose mean correlation with one "
            f"another was at least {format_coefficient(shared_source.MIN_MUTUAL_R)} and, in "
            f"Fisher's z, over {shared_source.MIN_EXCESS} plus {shared_source.EXCESS_SE:g} "
            "standard errors above what their agreement with the other raters explained"
        ),
        ReasonCode.CONTROL_ITEMS: (
            f"who correlated under {_format_cutoff(min_control_r)} with the known values of the "
            "control items"
        ),
        ReasonCode.STRAIGHT_LINING: same_answer,
        ReasonCode.ONE_ITEM: "who rated only one item",
        ReasonCode.MIN_AGREEMENT: (
            f"who correlated under {_format_cutoff(rules.min_agreement or 0)} with the mean "
            "ratings of the other remaining raters"
        ),
        ReasonCode.SPEEDING: (
            f"who answered in under {quality_checks.SPEEDER_PROPORTION:.0%} of the median time and "
            f"{_format_agreement_limits(low_agreement.SPEEDING_PROPORTION)}"
        ),
        ReasonCode.LOW_AGREEMENT: (
            f"{_format_agreement_limits(low_agreement.LOW_AGREEMENT_PROPORTION)}, as well as over "
            f"{low_agreement.BELOW_REFERENCE_SE:g} standard errors below that percentile "
            f"({low_agreement.BELOW_REFERENCE_SHORT_LIST_SE:g} with up to "
            f"{low_agreement.MAX_SHORT_LIST_LENGTH} items), unless they shared a minority view"
        ),
        ReasonCode.OUTLYING_ISC: (
            "whose Fisher-transformed correlation with the mean of the others was over "
            f"{presets.OUTLIER_SDS} SD below the pair's mean, following {GRAND_CITATION}"
        ),
    }


def _format_agreement_limits(proportion: float) -> str:
    return (
        "whose Fisher-transformed correlation with a weighted mean of the others was under "
        f"{low_agreement.ABOVE_ZERO_SE:g} standard errors above zero and under {proportion:.0%} of "
        f"the {100 * low_agreement.REFERENCE_QUANTILE:.0f}th percentile among raters of the same "
        "items"
    )


def _format_proportion(proportion: float | None) -> str:
    return f"{100 * (proportion or 0):g}%"


def _format_cutoff(r: float) -> str:
    """Format a correlation with two decimals, or more if it has them."""
    return format_coefficient(r, max(2, len(f"{r:g}".partition(".")[2])))


def _list_design_columns(study: Study) -> list[str]:
    controls = [each for c in study.categories.values() for each in c.controls.values()]
    has_controls = any(len(each) >= quality_checks.MIN_CONTROL_ITEMS for each in controls)
    is_collected = {
        "failed_checks": study.attention_checks,
        "control_value": has_controls or study.exclusions.min_control_r is not None,
    }
    return [name for name in REQUIRED_COLUMNS.values() if is_collected.get(name, True)]


def _list_inapplicable_rules(analysis: Analysis) -> list[ReasonCode]:
    """List the rules of the preset that these data were too small for, or of the wrong kind."""
    rating_counts = analysis.raters.groupby(PAIR_COLUMNS)["n_ratings"]
    rater_count = max(rating_counts.size()[rating_counts.max() >= MIN_SHARED_ITEMS], default=0)
    is_applicable = {
        ReasonCode.STRAIGHT_LINING: summary.has_rated_pairs(analysis),
        ReasonCode.SHARED_SOURCE: rater_count >= shared_source.MIN_RATERS,
        ReasonCode.SPEEDING: rater_count >= low_agreement.MIN_RATERS,
        ReasonCode.LOW_AGREEMENT: rater_count >= low_agreement.MIN_RATERS,
    }
    return [code for code, applies in is_applicable.items() if not applies]


def _describe_dropped_pairs(analysis: Analysis) -> Iterator[str]:
    yield (
        f"A pair was dropped if {_DROP_CRITERIA[analysis.cleaning]} "
        f"({analysis.pairs['dropped'].sum():,} of {len(analysis.pairs):,})."
    )
    if untested_count := (analysis.pairs["reason_code"] == ReasonCode.UNTESTED).sum():
        yield (
            f"As an exception, we kept {format_count(untested_count, 'pair')} with too few ratings "
            "for that test to rule out chance, since every rater correlated with the others at "
            f"{format_coefficient(presets.UNTESTED_MIN_ISC)} or more, and report no reliability."
        )
