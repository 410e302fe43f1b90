"""The methods paragraph for a paper, which describes only the steps that this analysis ran."""

from collections.abc import Iterator

import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS, find_retest_rows
from normstudy.analysis.report import methods_cleaning, methods_hosted, summary
from normstudy.analysis.report.topics import comparisons, groups, models, participants, worth
from normstudy.analysis.report.topics.sentences import (
    FDR_CORRECTION,
    MAX_DETAILS,
    SIGNIFICANCE_CRITERION,
    format_pair_name,
    join_words,
)
from normstudy.analysis.result import Analysis
from normstudy.analysis.stats.inference import MAX_ITEMS_RESAMPLED
from normstudy.analysis.stats.reliability import MAX_SPLITS
from normstudy.analysis.stats.resampling import RESAMPLES
from normstudy.formatting import (
    format_coefficient,
    format_count,
    format_decimal,
    format_p_statement,
)
from normstudy.version import __version__


def format_methods(analysis: Analysis) -> str:
    """Return the methods paragraph, with this analysis's numbers."""
    sentences = [
        summary.SIMULATED if analysis.simulated else "",
        f"We analysed {summary.describe_input(analysis)}",
        "A pair is one set of items judged on one feature.",
        *methods_cleaning.describe_preprocessing(analysis),
        *methods_cleaning.describe_cleaning(analysis),
        *participants.describe_methods(analysis),
        *_describe_norms(analysis),
        *_describe_reliability(analysis),
        *_describe_pairs(analysis),
        *_describe_retests(analysis),
        *comparisons.describe_methods(analysis),
        *groups.describe_methods(analysis),
        *methods_hosted.describe_requests(analysis.prompts),
        *_describe_scores(analysis),
        *_describe_model_comparison(analysis),
        *worth.describe_methods(analysis),
        *_describe_median_intervals(analysis),
        f"All analyses used normstudy version {__version__} (seed {analysis.seed}).",
    ]
    return " ".join(filter(None, sentences))


def _describe_norms(analysis: Analysis) -> Iterator[str]:
    table = analysis.descriptives
    table = table[~table["dropped"]].dropna(subset="mean_n")
    is_choice = pd.MultiIndex.from_frame(table[PAIR_COLUMNS]).isin(analysis.best_worst_pairs)
    if len(rated := table[~is_choice]):
        interval = ", with a 95% confidence interval from the t distribution"
        yield (
            "An item's norm is its mean on the original scale "
            f"({_describe_counts(rated, 'rating')} per item)"
            f"{interval if rated['maximum_n'].max() > 1 else ''}."
        )
    if len(chosen := table[is_choice]):
        yield (
            "Best-worst scores (Louviere et al., 2015) rest on "
            f"{_describe_counts(chosen, 'trial')} per item; their 95% confidence intervals use the "
            "t distribution, with standard errors clustered by rater and by tuple and shrunk "
            "toward their pooled value."
        )
    if "proportion_known" in analysis.norms:
        yield "The proportion of the remaining raters who knew each item is also reported."


def _describe_pairs(analysis: Analysis) -> Iterator[str]:
    """Yield each kept pair's descriptives, if there are few enough for a paragraph."""
    table = analysis.descriptives.merge(analysis.pairs[[*PAIR_COLUMNS, "reliability"]])
    table = table[~table["dropped"]].dropna(subset="sd")
    for row in table.to_dict("records") if len(table) <= MAX_DETAILS else ():
        low, high, mean, sd = (
            format_decimal(row[key]) for key in ("minimum", "maximum", "mean", "sd")
        )
        reliability = f", with a reliability of {format_coefficient(row['reliability'])}"
        yield (
            f"On {format_pair_name(analysis, row['category'], row['feature'])}, the norms of "
            f"{format_count(row['n_items'], 'item')} ranged from {low} to {high} (M = {mean}, "
            f"SD = {sd}){reliability if pd.notna(row['reliability']) else ''}."
        )


def _describe_counts(descriptives: pd.DataFrame, noun: str) -> str:
    low, high = descriptives["minimum_n"].min(), descriptives["maximum_n"].max()
    return f"{low:,} to " * bool(low < high) + format_count(high, noun)


def _describe_values(analysis: Analysis) -> str:
    names = ["mean z-scores"] * summary.has_rated_pairs(analysis)
    return " or ".join(names + ["best-worst scores"] * bool(analysis.best_worst_pairs))


def _describe_median_intervals(analysis: Analysis) -> Iterator[str]:
    if analysis.summary["median_low"].notna().any():
        yield (
            f"Intervals of medians are percentiles of {RESAMPLES:,} bootstrap samples of the pairs "
            "(Efron & Tibshirani, 1993)."
        )


def _describe_reliability(analysis: Analysis) -> Iterator[str]:
    if "reliability" not in analysis.summary.index:
        return
    labels = {"split_half_r": "split-half r", "reliability": "Spearman-Brown reliability"}
    if analysis.raters["excluded"].any():
        labels["reliability_before"] = "reliability before exclusions"
    yield (
        f"To estimate reliability, we correlated the items' {_describe_values(analysis)} between "
        f"two halves of the raters, averaged r as Fisher's z over up to {MAX_SPLITS:,} splits, and "
        "applied the Spearman-Brown correction (Brown, 1910; Spearman, 1910)."
    )
    if "icc2_1" in analysis.summary.index:
        scope = " on the original scale" * summary.has_rated_pairs(analysis)
        yield (
            f"Intraclass correlations{scope} are for absolute agreement among random raters, of "
            "one rater and of the mean (Shrout & Fleiss, 1979)."
        )
    yield _describe_medians(analysis, labels | {"icc2_1": "ICC(2,1)", "icc2_k": "ICC(2,k)"})
    if "reliability_new_tuples" in analysis.summary.index:
        yield (
            "For best-worst scores, the ICCs are of each rater's own item scores. Neither they nor "
            "split-half r fully count the error due to which items shared a tuple, so we also "
            "estimated reliability for new raters and new tuples, as one minus the mean squared "
            "standard error (clustered by rater and by tuple) over the variance of the scores."
        )
        yield _describe_medians(analysis, {"reliability_new_tuples": "that reliability"})


def _describe_retests(analysis: Analysis) -> Iterator[str]:
    if find_retest_rows(analysis.ratings).any():
        yield "Of an item that a rater was shown twice, only the first answer was analysed."
    if "retest_r" in analysis.summary.index:
        yield "Test-retest r correlates first with second answers, pooled over the kept raters."
        yield _describe_medians(analysis, {"retest_r": "test-retest r"})


def _describe_scores(analysis: Analysis) -> Iterator[str]:
    if "r" not in analysis.summary.index:
        return
    norms = analysis.norms[~analysis.norms["dropped"]].dropna(subset="z_mean")
    scored = norms.merge(analysis.pairs.dropna(subset="r")[PAIR_COLUMNS])
    missing_count = scored.loc[scored["predicted"].isna(), "item"].nunique()
    omission = f", omitting {format_count(missing_count, 'item')} that the model lacked"
    yield from models.describe_predictions(analysis)
    yield (
        f"Predictions by {analysis.model_name} were compared with the items' "
        f"{_describe_values(analysis)} by Pearson's r and by the proportion of item "
        f"pairs in the same order (OCp){omission if missing_count else ''}."
    )
    if "r_disattenuated" in analysis.summary.index:
        yield (
            "To correct r for attenuation, we divided it by the square root of the norms' "
            "reliability (Spearman, 1904)."
        )
    labels = {"r": "r", "r_disattenuated": "r corrected for attenuation", "ocp": "OCp"}
    yield _describe_medians(analysis, labels)
    if len(tested := analysis.pairs.dropna(subset="r_p")):
        yield _describe_inference(tested)
        yield summary.describe_significance(analysis, "was")


def _describe_model_comparison(analysis: Analysis) -> Iterator[str]:
    if (scores := analysis.further.get("model_scores")) is None:
        return
    first, *others = scores["method"].unique()
    yield f"We also scored {join_words(others)}."
    yield summary.describe_model_scores(scores, "was")
    test = f"We compared each r with that of {first} by Williams's test (Steiger, 1980), two-sided"
    if (pair_count := (scores["method"] == first).sum()) == 1:
        results = _format_t_tests(scores.assign(df=scores["n_scored"] - 3).iloc[1:])
    else:
        test += f" at {SIGNIFICANCE_CRITERION}, {FDR_CORRECTION} across pairs"
        results = "; ".join(
            f"{name} fitted worse on {worse} and better on {better} of {pair_count} pairs"
            for name, worse, better in models.count_differences(scores).itertuples()
        )
    yield f"{test}: {results}."
    if (tests := analysis.further.get("model_tests")) is not None:
        correction = ", corrected in the same way across models" if len(others) > 1 else ""
        yield (
            f"Across pairs, a paired t-test of Fisher's z (two-sided{correction}; positive where "
            f"{first} is better) gave {_format_t_tests(tests[tests['measure'] == 'r_fisher'])}."
        )


def _format_t_tests(tests: pd.DataFrame) -> str:
    results = []
    for method, t, df, p in tests[["method", "t", "df", "p"]].to_numpy():
        result = f"t({df:,}) = {format_decimal(t)}, {format_p_statement(p)}"
        results.append(f"{'undefined' if pd.isna(t) else result} for {method}")
    return "; ".join(results)


def _describe_inference(tested: pd.DataFrame) -> str:
    is_approximated = tested["n_scored"] > MAX_ITEMS_RESAMPLED
    source = (
        f"a Gaussian fit to {RESAMPLES:,} permutations of the items (for OCp, to all of them), "
        f"and each pair's 95% confidence intervals from the percentiles of {RESAMPLES:,} bootstrap "
        "samples of its items (Efron & Tibshirani, 1993)"
    )
    if is_approximated.all():
        source = "normal approximations, as did each pair's 95% confidence intervals"
    elif is_approximated.any():
        source += f"; beyond {MAX_ITEMS_RESAMPLED:,} items, from normal approximations"
    correction = f", {FDR_CORRECTION} across pairs," if len(tested) > 1 else ""
    return f"One-tailed p-values{correction} came from {source}."


def _describe_medians(analysis: Analysis, labels: dict[str, str]) -> str:
    pair_counts = analysis.summary["n_pairs"].filter(list(labels))
    medians = [
        summary.describe_median(analysis, measure, f"{labels[measure]} was")
        + (f" on {pair_count} of them" if pair_count < pair_counts.max() else "")
        for measure, pair_count in zip(pair_counts.index, pair_counts, strict=True)
    ]
    scope = f"Across {format_count(pair_counts.max(), 'pair')},"
    if pair_counts.max() == 1:
        scope = (
            "For these norms,"
            if len(analysis.pairs) == 1
            else "In the one pair that had these figures,"
        )
    return f"{scope} {'; '.join(medians)}."
