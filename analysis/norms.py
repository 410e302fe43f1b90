"""The norms: each item's mean over the raters who were kept, and the columns beside it."""

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, divide_or_nan, standardize_columns
from normstudy.analysis.by_pair import Columns
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.data.matching import apply_study_spelling
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import (
    NAME_COLUMNS,
    PAIR_COLUMNS,
    find_best_worst_rows,
    find_retest_rows,
    select_first_showings,
    validate_ratings,
)
from normstudy.analysis.designs.choice_scores import ChoiceScores
from normstudy.analysis.stats.inference import compute_t_margin
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import Study

ITEM_COLUMNS = [*PAIR_COLUMNS, "item"]


def compute_item_norms(cleaned: CleanedPair, *, with_z_se: bool = True) -> Columns:
    """Compute one pair's norms from its kept raters.

    Parameters
    ----------
    cleaned
        The cleaned pair.
    with_z_se
        Whether to estimate `z_se` for ratings, which is slow for many lists.

    Returns
    -------
    Columns
        The columns `item, n, mean, sd, z_mean, z_se`, and `mean_low, mean_high, median`. All but
        the z-scores are in the raters' units. `n` is NaN for item means.
    """
    kept, z = cleaned.kept, cleaned.z
    items, answers = kept.answers_by_item, kept.answers.rating
    counts = np.full(len(kept.items), np.nan) if kept.is_means else items.count
    mean, sd = items.mean(answers), items.compute_sd(answers)
    is_choice = isinstance(z, ChoiceScores)
    z_se = z.estimate_standard_errors() if with_z_se or is_choice else np.full(len(mean), np.nan)
    se = z_se if is_choice else divide_or_nan(sd, np.sqrt(items.count))
    margin, limit = compute_t_margin(se, kept.by_item.count), 1 if is_choice else np.inf
    has_median = not (is_choice or kept.is_means)
    return {
        **{"item": kept.items.to_numpy(object), "n": counts, "mean": mean, "sd": sd},
        **{"z_mean": z.item_means, "z_se": z_se},
        "mean_low": np.maximum(mean - margin, -limit),
        "mean_high": np.minimum(mean + margin, limit),
        "median": items.compute_quantile(answers, 0.5) if has_median else mean * np.nan,
    }


def fit_predictions(predicted: FloatArray, means: FloatArray) -> FloatArray:
    """Put one pair's `predicted` on the scale of its `means`, by least squares."""
    is_scored, fitted = ~np.isnan(predicted + means), np.full(len(means), np.nan)
    x, y = standardize_columns(predicted[is_scored]), means[is_scored]
    if len(x) >= MIN_ITEMS and x.any():
        fitted[is_scored] = y.mean() + x * np.mean(x * (y - y.mean()))
    return fitted


def add_known_counts(
    norms: pd.DataFrame, ratings: pd.DataFrame, unknown: pd.DataFrame, raters: pd.DataFrame
) -> pd.DataFrame:
    """Add `n_known, n_unknown, proportion_known` over the kept raters, if any word was unknown.

    Parameters
    ----------
    norms
        The norms, with the unrated items.
    ratings
        The validated ratings. A trial that is dropped for its time still shows a known word.
    unknown
        The table of `list_unknown_answers`.
    raters
        The raters table.
    """
    if unknown.empty:
        return norms
    kept = raters.loc[~raters["excluded"], [*PAIR_COLUMNS, "rater"]]
    index = pd.MultiIndex.from_frame(norms[ITEM_COLUMNS])
    answers = {"n_known": select_first_showings(ratings)[NAME_COLUMNS], "n_unknown": unknown}
    counts = pd.DataFrame(
        {
            name: rows.merge(kept).groupby(ITEM_COLUMNS)["rater"].nunique().reindex(index)
            for name, rows in answers.items()
        }
    )
    counts = counts.fillna(0).astype("Int64").set_axis(norms.index)
    known, total = counts["n_known"].astype(float), counts.sum(axis=1).astype(float)
    counts["proportion_known"] = divide_or_nan(known, total)
    return norms.join(counts.where(norms["n"].notna()))


def list_unknown_answers(
    unanswered: pd.DataFrame, ratings: pd.DataFrame, study: Study | None, provenance: Provenance
) -> pd.DataFrame:
    """Return the pair, rater and item of each first answer of "I don't know this word".

    `ratings` is the validated table. The other parameters are those of `find_unrated_items`.
    """
    is_first_rating = ~(find_retest_rows(unanswered) | find_best_worst_rows(unanswered))
    rows = unanswered[is_first_rating & provenance.missing_means_unknown].filter(NAME_COLUMNS)
    if provenance.unknown_answers:
        rows = pd.concat([rows, pd.DataFrame(provenance.unknown_answers, columns=NAME_COLUMNS)])
    if rows.empty:
        return rows
    rows = _normalize_names(rows, study, provenance)
    # A rater can have rated the same item too, before a retest or in a repeated response.
    rated = select_first_showings(ratings[ratings["item"].isin(rows["item"].unique())])
    return rows.merge(rated[NAME_COLUMNS], "left_anti")


def find_unrated_items(
    unanswered: pd.DataFrame, norms: pd.DataFrame, study: Study | None, provenance: Provenance
) -> pd.DataFrame:
    """Find the items of rated pairs that were shown but have no rating, such as unknown words.

    Parameters
    ----------
    unanswered
        The rows of the table as given whose rating is missing.
    norms
        The norms of the rated items, with the study's names.
    study
        The study that gave those names.
    provenance
        The provenance of the table as given.

    Returns
    -------
    DataFrame
        The columns `category`, `feature` and `item`.
    """
    shown = unanswered.filter(ITEM_COLUMNS)
    if provenance.unrated_items:
        shown = pd.concat([shown, pd.DataFrame(provenance.unrated_items, columns=ITEM_COLUMNS)])
    shown = shown.drop_duplicates().replace(r"^\s*$", None, regex=True).dropna()
    if shown.empty:
        return norms[ITEM_COLUMNS].iloc[:0]
    named = _normalize_names(shown.assign(rater=range(len(shown))), study, provenance)
    named = named[ITEM_COLUMNS].drop_duplicates()
    rated = norms[ITEM_COLUMNS]
    return named.merge(rated, "left_anti").merge(rated[PAIR_COLUMNS].drop_duplicates())


def add_unrated_items(norms: pd.DataFrame, unrated: pd.DataFrame) -> pd.DataFrame:
    """Return `norms` with a row for each of `unrated`, whose `n` is 0."""
    if unrated.empty:
        return norms
    rows = unrated.merge(norms[[*PAIR_COLUMNS, "dropped"]].drop_duplicates()).assign(n=0)
    return pd.concat([norms, rows]).sort_values(ITEM_COLUMNS, ignore_index=True)


def _normalize_names(
    rows: pd.DataFrame, study: Study | None, provenance: Provenance
) -> pd.DataFrame:
    """As placeholder ratings, the names are normalized in the same way as the rated ones."""
    placeholders = rows.drop_duplicates().assign(rating=0)
    named = validate_ratings(placeholders, study=study, provenance=provenance)
    return (apply_study_spelling(named, study) if study else named)[NAME_COLUMNS]
