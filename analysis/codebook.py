"""Descriptions of the exported columns."""

from normstudy.analysis.data.schema import SCHEMA

DESCRIPTIONS = {
    **{name: column.description for name, column in SCHEMA.items()},
    "key": "The key in the study file whose text is given",
    "text": "The text that raters saw: an item's, or wording before its {placeholders} were filled",
    "text2": "The text of a two-part item's second part; in both texts, ** marks bold",
    "question": "An optional question about the rater, by its name in the study file",
    "amended_at": "When the amendment was confirmed, in UTC",
    "n_started": "Tasks of the category that had been started by then, and so were not amended",
    "change": "The kind of amendment: corrected, withdrawn, added or question",
    "old_item": "The item's id before the amendment",
    "new_item": "The item's id after the amendment",
    "old_text": "The item or question as raters saw it before the amendment",
    "new_text": "The item or question as raters saw it after the amendment",
    "reply": "The option or number that the rater gave",
    "simulated": "Whether the raters were simulated rather than people",
    "n": "Kept raters who rated the item; for best-worst, the times that it was shown to them",
    "mean": "Mean rating of the kept raters, in their units; for best-worst, (best - worst) / n",
    "sd": "Sample standard deviation of those ratings",
    "z_mean": "Mean of the kept raters' z-scores; for best-worst, equal to mean",
    "z_se": "Standard error of z_mean",
    "mean_low": "Lower end of the 95% t interval of mean",
    "mean_high": "Upper end of the 95% t interval of mean",
    "median": "Median of the values whose mean is given; missing for best-worst items",
    "n_known": "Kept raters who knew the item, and so rated it",
    "proportion_known": "n_known over the kept raters who rated the item or did not know it",
    "dropped": "Whether the category-feature pair was dropped for lack of agreement",
    "isc": "Pearson's r between the rater and the mean z of the others, before any exclusion",
    "excluded": "Whether the rater was excluded from the pair's norms",
    "reason": "Why the rater was excluded, the pair was dropped, or a statistic is missing",
    "n_ratings": "Items that the rater rated or, in best-worst trials, was shown; without retests",
    "flag": "What is unusual about a rater who was kept, or why they could not be evaluated",
    "reason_code": "The code of the rule that gave the reason",
    "flag_code": "The code of the rule that gave the flag",
    "n_items": "Items in the pair",
    "n_raters": "Raters kept in the pair",
    "n_excluded": "Raters excluded from the pair",
    "mean_isc": "Mean isc of the pair's raters, averaged as Fisher's z",
    "signal_p": "Permutation p-value for any agreement among the pair's raters",
    "split_half_r": "Correlation between the item means of random halves of the raters",
    "split_half_ocp": "Proportion of item pairs that two such halves put in the same order",
    "reliability": "split_half_r after the Spearman-Brown correction",
    "reliability_before": "reliability before any rater was excluded",
    "reliability_new_tuples": "Best-worst: the r to expect with new raters and newly dealt tuples",
    "n_retests": "Answers that were given twice, by the rater or by the pair's kept raters",
    "retest_r": "Pearson's r between the first and the second of those answers",
    "camps": "Signs that the pair's raters form two subgroups",
    "icc1": "ICC(1): one-way intraclass correlation of a single rating",
    "icc2_1": "ICC(2,1): two-way random, absolute agreement, of a single rating",
    "icc2_k": "ICC(2,k): two-way random, absolute agreement, of an item's mean rating",
    "alpha": "Cronbach's alpha across raters; missing unless every rater rated every item",
}

DESCRIPTIONS["n_unknown"] += "; in the norms, kept raters who did not know the item"

# The columns of the summary tables. An item column may share one of these names.
SUMMARY_DESCRIPTIONS = {
    "stage": "In flow: the code of a stage from arrival to analysis; n counts participants",
    "label": "In flow: the stage in words",
    "is_loss": "In flow: whether the row counts those who left, rather than those who remained",
    "variable": "In demographics: a question or column; n counts the participants in the norms",
    "level": "In demographics: a reply; missing where mean and sd summarize numeric replies",
    "proportion": "In demographics: n over all participants in the norms",
    "minimum": "Least item mean, or least reply; mean and sd in its table describe the same values",
    "maximum": "Greatest item mean, or greatest reply",
    "skewness": "Adjusted Fisher-Pearson skewness of the pair's item means",
    "mean_sd": "Mean sd of the pair's items",
    "mean_n": "Mean n of the pair's items",
    "minimum_n": "Least n of the pair's rated items",
    "maximum_n": "Greatest n of the pair's items",
    "other_feature": "The second feature of a correlation",
    "group": "In the group tables: the raters' reply to the question that defines the groups",
    "other_group": "The second group of a comparison",
    "ceiling": "The r that two groups' reliabilities allow: the square root of their product",
    "r_disattenuated": "r over ceiling",
    "n_tested": "Items that at least two participants of each group rated",
    "n_different": "Tested items with p under .05",
    "difference": "Mean of group minus that of other_group, with one value for each participant",
    "t": "Welch's t of difference, with the groups' own or pooled variances: whichever p is larger",
    "df": "Degrees of freedom of t",
    "p_uncorrected": "Two-sided p of t; where neither group varies, of an exact permutation test",
    "p": "p_uncorrected after the Benjamini-Yekutieli correction across the whole table",
}
for _name, _meaning in {
    "pearson": "Pearson's r between two features' item means",
    "spearman": "Spearman's rho between two features' item means",
    "r": "Pearson's r between two groups' z_mean, over the n_tested items",
}.items():
    SUMMARY_DESCRIPTIONS |= {
        _name: _meaning,
        f"{_name}_low": f"Lower end of the 95% interval of {_name}",
        f"{_name}_high": f"Upper end of the 95% interval of {_name}",
    }

# Model scores are not part of the data set.
_SUFFIXES = ("", "_low", "_high", "_p", "_p_uncorrected", "_adjusted")
MODEL_COLUMNS = ["predicted", "fitted", "residual", "n_scored", "r_disattenuated"]
MODEL_COLUMNS += [score + suffix for score in ("r", "ocp") for suffix in _SUFFIXES]
