"""False-positive rate of the mixed-effects test of extreme items, in simulated null studies.

Each study has the categories and features of the significant pairs of Grand et al. (2022). Its
curves are resampled from those pairs, after subtracting their mean interaction.
"""

from itertools import product

import numpy as np
import pandas as pd

from normstudy import analyze, read_ratings
from normstudy.analysis.evaluation.measures import MEASURES, transform_measure
from normstudy.analysis.evaluation.supplementary.extremes import REMOVED_COUNTS, compare_slopes
from tests.support.public_data import GRAND

STUDY_COUNT = 500
ALPHA = 0.05
CENTERED_COUNTS = REMOVED_COUNTS - REMOVED_COUNTS.mean()


def load_curves():
    """Return the `extremes` table with one row per pair and one column per value and count."""
    study, model = GRAND / "study.toml", GRAND / "vectors.txt"
    ratings = read_ratings(GRAND / "ratings", study=study)
    analysis = analyze(ratings, study=study, model=model, cleaning="grand2022")
    return analysis.further["extremes"].pivot(index=["category", "feature"], columns="removed")


def simulate_null_study(scores, ceilings, categories, *, equal_means, by_category, rng):
    """Resample curves whose expected difference of slopes is 0.

    Parameters
    ----------
    scores, ceilings
        The real curves: one row per pair and one column per removed count.
    categories
        Each pair's category index.
    equal_means
        Whether to shift the curves so that all scores have one mean, and all ceilings another.
    by_category
        Whether a category's pairs share one difference of slopes, or each pair has its own.
    rng
        Source of the samples.

    Returns
    -------
    tuple of numpy.ndarray
        The simulated scores and ceilings.
    """
    differences = np.polyfit(REMOVED_COUNTS, (scores - ceilings).T, 1)[0]
    curves = np.stack([scores - np.outer(differences, CENTERED_COUNTS), ceilings])
    if equal_means:
        curves += curves.mean(axis=(1, 2), keepdims=True) - curves.mean(axis=2, keepdims=True)
    sample = rng.integers(len(scores), size=len(scores))
    sampled_scores, sampled_ceilings = curves[:, sample]
    null_differences = (differences - differences.mean())[sample]
    if by_category:
        null_differences = null_differences[categories]
    return sampled_scores + np.outer(null_differences, CENTERED_COUNTS), sampled_ceilings


if __name__ == "__main__":
    wide = load_curves()
    factors = [pd.factorize(wide.index.get_level_values(level))[0] for level in (0, 1)]
    rng = np.random.default_rng(0)
    print(f"{len(wide)} pairs; proportion of {STUDY_COUNT} null studies with p < {ALPHA}:")
    for equal_means, by_category, measure in product([False, True], [False, True], MEASURES):
        real_curves = [transform_measure(measure, wide[column]) for column in MEASURES[measure]]
        options = {"equal_means": equal_means, "by_category": by_category}
        studies = (
            simulate_null_study(*real_curves, factors[0], **options, rng=rng)
            for _ in range(STUDY_COUNT)
        )
        rate = np.mean([compare_slopes(*study, factors)["p"] < ALPHA for study in studies])
        print(f"{options}, {measure}: {rate:.1%}", flush=True)
