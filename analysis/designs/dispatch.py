"""The steps that differ between ratings and best-worst choices. All other steps are shared."""

import numpy as np
import pandas as pd

from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.schema import find_best_worst_rows
from normstudy.analysis.designs.choice_matrix import ChoiceMatrix
from normstudy.analysis.designs.choice_scores import ChoiceScores
from normstudy.analysis.stats.agreement import compute_signal_p
from normstudy.analysis.stats.zscores import ZScores, compute_z_scores


def build_matrix(ratings: pd.DataFrame) -> RatingMatrix:
    """Build the matrix of one pair from its validated rows, which must include no retest."""
    is_best_worst = find_best_worst_rows(ratings).any()
    return (ChoiceMatrix if is_best_worst else RatingMatrix).from_table(ratings)


def standardize_matrix(matrix: RatingMatrix, *, link_lists: bool) -> ZScores:
    """Return the scores of a best-worst `matrix`, or `compute_z_scores` of any other."""
    if isinstance(matrix, ChoiceMatrix):
        return ChoiceScores(matrix)
    return compute_z_scores(matrix, link_lists=link_lists)


def compute_agreement_p(z: ZScores, rng: np.random.Generator, sufficient_p: float = 0) -> float:
    """Return `compute_signal_p` for agreement among the raters of `z`.

    Best-worst choices must pass two tests. Permuting a rater's scores ignores that the scores of a
    tuple sum to 0, and permuting within trials takes a rater's own consistency for agreement.
    """
    p = compute_signal_p(z, rng, sufficient_p)
    if isinstance(z, ChoiceScores) and not np.isnan(p):
        return max(p, compute_signal_p(ZScores(z.matrix.trials), rng, sufficient_p))
    return p
