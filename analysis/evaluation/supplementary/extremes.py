"""Sensitivity of a model's scores to the removal of extreme items."""

import numpy as np
import pandas as pd
lazy from scipy import special

from normstudy.analysis.arrays import FloatArray, IndexArray
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.measures import MEASURES, UnsuitableStudyError, transform_measure
from normstudy.analysis.evaluation.supplementary.mixed_model import fit_mixed_model
from normstudy.analysis.stats.correlation import compute_ocp, compute_pearson
from normstudy.analysis.stats.inference import NORMAL_95
from normstudy.analysis.stats.reliability import compute_split_half
from normstudy.analysis.stats.zscores import ZScores

REMOVED_COUNTS = np.arange(0, 11, 2)
MIN_SCORED_ITEMS = 20  # so that at least half remain
MAX_SCORED_ITEMS = 1000  # beyond this, ten items are under 1% of the pool
SPLIT_COUNT = 200
MIN_LEVELS = 5  # of a random factor


def score_without_extremes(
    predicted: FloatArray, z: ZScores, *, rng: np.random.Generator
) -> pd.DataFrame:
    """Score one pair while removing the highest- and the lowest-rated item, five times.

    Parameters
    ----------
    predicted
        The model's value for each item of `z`, or NaN. Only scored items are ranked.
    z
        The kept raters' z-scores. They are not recomputed after a removal.
    rng
        Source of the split-half partitions.

    Returns
    -------
    pandas.DataFrame
        One row per `removed` count, with `r`, `ocp` and their split-half ceilings.
    """
    norms = z.item_means
    scored = np.flatnonzero(~np.isnan(predicted + norms))
    ranked = scored[np.argsort(norms[scored], kind="stable")]
    subsets = [ranked[count : len(ranked) - count] for count in REMOVED_COUNTS // 2]
    remaining = np.full((len(norms), len(subsets)), np.nan)
    for column, subset in enumerate(subsets):
        remaining[subset, column] = norms[subset]
    repeated = np.broadcast_to(predicted[:, None], remaining.shape)
    seed = rng.integers(2**63)  # the same splits at every step, so that only the items differ
    ceilings = [
        compute_split_half(z, rng=np.random.default_rng(seed), items=subset, max_splits=SPLIT_COUNT)
        for subset in subsets
    ]
    return pd.DataFrame({"removed": REMOVED_COUNTS}).assign(
        r=compute_pearson(repeated, remaining),
        ocp=compute_ocp(repeated, remaining),
        split_half_r=[ceiling.r for ceiling in ceilings],
        split_half_ocp=[ceiling.ocp for ceiling in ceilings],
    )


def compute_interaction_tests(curves: pd.DataFrame) -> pd.DataFrame:
    """Test whether scores and ceilings have different slopes, for each of `MEASURES`.

    Parameters
    ----------
    curves
        The pairs' stacked `score_without_extremes`. A pair with a missing value is skipped.

    Returns
    -------
    pandas.DataFrame
        One row per `measure`, with `n_pairs` and the values of `compare_slopes`.

    Raises
    ------
    UnsuitableStudyError
        If there are too few categories or features to estimate their variances.
    """
    wide = curves.pivot(index=PAIR_COLUMNS, columns="removed").dropna()
    factors = [pd.factorize(wide.index.get_level_values(name))[0] for name in PAIR_COLUMNS]
    category_count, feature_count = level_counts = [len(set(codes)) for codes in factors]
    if min(level_counts) < MIN_LEVELS or len(wide) <= max(level_counts):
        raise UnsuitableStudyError(
            f"it needs pairs with ceilings from {MIN_LEVELS} categories and {MIN_LEVELS} "
            f"features, some of each used twice, and has {len(wide)} (categories: "
            f"{category_count}; features: {feature_count})"
        )
    rows = []
    for measure, columns in MEASURES.items():
        scores, ceilings = (transform_measure(measure, wide[column]) for column in columns)
        test = compare_slopes(scores, ceilings, factors)
        rows.append({"measure": measure, "n_pairs": len(wide), **test})
    return pd.DataFrame(rows)


def compare_slopes(
    scores: FloatArray, ceilings: FloatArray, factors: list[IndexArray]
) -> dict[str, float]:
    """Run the likelihood-ratio test of the interaction in Grand et al. (2022).

    The model is ``value ~ removed * is_score + (1 + removed | category) + (1 + removed |
    feature)``, on the stacked `scores` and `ceilings`.

    Parameters
    ----------
    scores, ceilings
        One row per pair and one column for each of `REMOVED_COUNTS`.
    factors
        Each pair's category index, and each pair's feature index.

    Returns
    -------
    dict
        The slopes per removed item, their difference `interaction` (score minus ceiling) with its
        95% Wald interval `low` and `high`, and `chi_square`, `df` and `p`. NaN where the model
        has no residual variance.
    """
    values = np.stack([ceilings, scores])
    is_score, pair_indices, step_indices = np.indices(values.shape).reshape(3, -1)
    removed = REMOVED_COUNTS[step_indices].astype(float)
    design = np.column_stack([np.ones(values.size), is_score, removed, is_score * removed])
    levels = [codes[pair_indices] for codes in factors]
    full, reduced = (
        fit_mixed_model(values.ravel(), columns, covariate=removed, factors=levels)
        for columns in (design, design[:, :-1])
    )
    ceiling_slope, interaction = full.coefficients[-2:]
    low, high = interaction + NORMAL_95 * full.standard_errors[-1]
    chi_square = float(np.maximum(reduced.deviance - full.deviance, 0))
    return {
        "score_slope": ceiling_slope + interaction,
        "ceiling_slope": ceiling_slope,
        "interaction": interaction,
        "low": low,
        "high": high,
        "chi_square": chi_square,
        "df": 1,
        "p": float(special.chdtrc(1, chi_square)),
    }
