"""Best-worst scores, which take the role that z-scores have for ratings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from normstudy.analysis.arrays import FloatArray, Groups, divide_or_nan
from normstudy.analysis.designs.choice_matrix import ChoiceMatrix
from normstudy.analysis.stats.zscores import ITEM_PRIOR_DF, ZScores
from normstudy.study.items.category import MIN_ITEMS


@dataclass(frozen=True, eq=False)
class ChoiceScores(ZScores):
    """Each item's (best - worst) / times shown.

    Every trial has one best and one worst item, so raters have no offset or spread to remove, and
    lists need no linking.
    """

    matrix: ChoiceMatrix

    @property
    def values(self) -> FloatArray:
        return self.matrix.rating

    @property
    def item_means(self) -> FloatArray:
        return self.matrix.answers_by_item.mean(self.matrix.showings.rating)

    def compute_subset_means(self, members: FloatArray) -> FloatArray:
        totals, counts = (np.asarray(table @ members) for table in self._totals_and_counts)
        return divide_or_nan(totals, counts)

    def estimate_standard_errors(self) -> FloatArray:
        """Return the standard error of each of `item_means`, over new raters and new tuples."""
        variance, df = self._variance_estimates
        # An item has few tuples or few raters, so its variance is shrunk toward the pooled one.
        counts = self.matrix.answers_by_item.count
        own = np.nan_to_num(np.maximum(variance, 0))
        pooled = divide_or_nan(np.sum(df * own * counts), df.sum() * counts)
        # One degree of freedom fewer allows for the error of the variance estimate itself.
        return np.asarray(np.sqrt((df * own + ITEM_PRIOR_DF * pooled) / (df + ITEM_PRIOR_DF - 1)))

    def estimate_reliability(self) -> float:
        """Return the r to expect with as many new raters, on tuples that are dealt anew.

        It is the proportion of the scores' variance that their standard errors leave. A split-half
        estimate can be higher, since raters of one list bring the same tuples to both halves.
        """
        scores, errors = self.item_means, self.estimate_standard_errors()
        is_defined = ~np.isnan(scores + errors)
        if is_defined.sum() < MIN_ITEMS:
            return np.nan
        noise = divide_or_nan(np.mean(errors[is_defined] ** 2), scores[is_defined].var(ddof=1))
        return float(np.maximum(1 - noise, -1))

    @cached_property
    def _variance_estimates(self) -> tuple[FloatArray, FloatArray]:
        """Each score's variance, clustered by rater and by tuple, and its degrees of freedom.

        It is the squared mean less the mean product of two showings that share neither.
        """
        matrix, showings = self.matrix, self.matrix.showings
        items, options = matrix.answers_by_item, Groups(matrix.option_item, len(matrix.items))

        def sum_dependent_products(values: FloatArray) -> FloatArray:
            same_rater = matrix.by_item.sum(matrix.answers_by_cell.sum(values) ** 2)
            same_tuple = options.sum(showings.by_item.sum(values) ** 2)
            return same_rater + same_tuple - items.sum(values**2)

        independent_count = items.count**2 - sum_dependent_products(np.ones(len(items.codes)))
        products = sum_dependent_products(items.center(showings.rating))
        tuple_counts = options.sum((showings.by_item.count > 0).astype(float))
        df = np.maximum(np.minimum(matrix.by_item.count, tuple_counts) - 1, 0)
        return divide_or_nan(products, independent_count), df

    @cached_property
    def _totals_and_counts(self) -> tuple[csc_array[np.float64], csc_array[np.float64]]:
        matrix, cells = self.matrix, self.matrix.answers_by_cell
        totals = cells.sum(matrix.showings.rating)
        return matrix.to_sparse(totals), matrix.to_sparse(cells.count.astype(float))
