"""Standardize each rater's ratings, whatever part of the scale they used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from normstudy.analysis.arrays import FloatArray, divide_or_nan
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.stats.correlation import compute_pearson
from normstudy.analysis.stats.linking import LinkingModel
from normstudy.study.items.category import MIN_ITEMS

# Degrees of freedom given to the pooled variance, against a rater's or an item's own.
RATER_PRIOR_DF = 6
ITEM_PRIOR_DF = 4
MAX_DENSE_CELLS = 5000  # up to here, building a sparse array takes longer than using a dense one

type Table = FloatArray | csc_array[np.float64]


def build_table(matrix: RatingMatrix, values: FloatArray) -> Table:
    """Return the items-by-raters array of `values`, with 0 for a missing cell."""
    shape = len(matrix.items), len(matrix.raters)
    if shape[0] * shape[1] > MAX_DENSE_CELLS:
        return matrix.to_sparse(values)
    table = np.zeros(shape)
    table[matrix.item, matrix.rater] = values
    return table


@dataclass(frozen=True, eq=False)
class ZScores:
    """The paper's z-scores, one for each cell of `matrix`: a rater's mean is 0 and SD is 1."""

    matrix: RatingMatrix

    @property
    def linked(self) -> bool:
        return isinstance(self, LinkedZScores)

    @cached_property
    def within_rater(self) -> FloatArray:
        """Plain z-scores. They are 0 for a rater whose ratings do not vary."""
        raters, rating = self.matrix.by_rater, self.matrix.rating
        sd = np.where(self.matrix.is_varying, raters.compute_sd(rating), np.inf)
        return raters.center(rating) / sd[raters.codes]

    @property
    def values(self) -> FloatArray:
        return self.within_rater

    @property
    def item_means(self) -> FloatArray:
        return self.matrix.by_item.mean(self.values)

    def estimate_standard_errors(self) -> FloatArray:
        """Return the standard error of each of `item_means`."""
        items = self.matrix.by_item
        return divide_or_nan(items.compute_sd(self.values), np.sqrt(items.count))

    def compute_subset_means(self, members: FloatArray) -> FloatArray:
        """Return the item means, up to units, of each subset: a 0-1 column of `members`."""
        if self._has_every_cell:
            return self._sum_by_item(members) / members.sum(axis=0)
        return divide_or_nan(self._sum_by_item(members), self.matrix.incidence @ members)

    def correlate_halves(self, members: FloatArray) -> FloatArray:
        """Return the r of each subset's item means with those of the remaining raters."""
        if not self._has_every_cell or len(members) > len(self.matrix.items):
            return compute_pearson(*map(self.compute_subset_means, (members, 1 - members)))
        # Each r follows from the raters' covariances, which are fewer than the items.
        rows = self.within_rater.reshape(len(members), -1)
        covariances, others = rows @ rows.T / rows.shape[1], 1 - members
        products = covariances @ members
        first, between = (np.einsum("ij,ij->j", products, half) for half in (members, others))
        second = covariances.sum() - first - 2 * between
        is_defined = (np.minimum(first, second) > 1e-9) & (rows.shape[1] >= MIN_ITEMS)
        return np.asarray(between / np.sqrt(np.where(is_defined, first * second, np.nan)))

    @property
    def _has_every_cell(self) -> bool:
        """Whether every rater has a plain z-score for every item."""
        matrix = self.matrix
        return matrix.answers is matrix and matrix.is_complete and bool(matrix.by_item.count.all())

    def _sum_by_item(self, members: FloatArray) -> FloatArray:
        return np.asarray(self._deviation_table @ members)

    @property
    def _deviations(self) -> FloatArray:
        return self.within_rater

    @cached_property
    def _deviation_table(self) -> Table:
        return build_table(self.matrix, self._deviations)


class LinkedZScores(ZScores):
    """Z-scores for raters who rated different items.

    Plain z-scores give every list a mean of 0, which is false if one list holds insects and
    another whales. Here each rater gets the mean and spread that are estimated for their items.
    """

    @cached_property
    def values(self) -> FloatArray:
        levels = self._model.levels[self.matrix.rater]
        return (levels - levels.mean() + self._deviations) / self._unit

    def estimate_standard_errors(self) -> FloatArray:
        """Return the standard error of each of `item_means`, including the linking error."""
        items = self.matrix.by_item
        item_df = np.maximum(items.count - 1, 0)
        residual_df = item_df.sum() - self._model.offset_df
        squares = items.sum_squared_deviations(self.values) * divide_or_nan(
            item_df.sum(), residual_df
        )
        pooled = divide_or_nan(squares.sum(), item_df.sum())
        # One degree of freedom fewer allows for the error of the variance estimate itself.
        variance = (squares + ITEM_PRIOR_DF * pooled) / (item_df + ITEM_PRIOR_DF - 1)
        linking_variance = self._model.estimate_linking_variance() / self._unit**2
        return np.asarray(np.sqrt(divide_or_nan(variance, items.count) + linking_variance))

    def _sum_by_item(self, members: FloatArray) -> FloatArray:
        # Each subset is linked on its own. Otherwise two halves would share their errors in a
        # list's mean, and would seem to agree.
        levels = self._model.estimate_levels(members)
        return np.asarray(
            super()._sum_by_item(members) + self.matrix.incidence @ (levels * members)
        )

    @cached_property
    def _model(self) -> LinkingModel:
        return LinkingModel(self.matrix)

    @cached_property
    def _deviations(self) -> FloatArray:
        """Each rating less its rater's mean, rescaled to the spread expected for those items."""
        raters, rating = self.matrix.by_rater, self.matrix.rating
        effects = self._model.item_effects[self.matrix.item]
        rater_df = raters.count - 1
        noise = divide_or_nan(raters.sum_squared_deviations(rating - effects).sum(), rater_df.sum())
        expected = divide_or_nan(raters.sum_squared_deviations(effects), rater_df) + noise
        # The SD of a few ratings says little about a rater, so it is shrunk toward `expected`.
        squares = raters.sum_squared_deviations(rating) + RATER_PRIOR_DF * expected
        gain = np.sqrt(divide_or_nan(expected, squares / (rater_df + RATER_PRIOR_DF)))
        return raters.center(rating) * np.nan_to_num(gain)[raters.codes]

    @cached_property
    def _unit(self) -> float:
        """The SD of the linked ratings, which for long lists is that of one rater's ratings."""
        return float(np.std(self._model.levels[self.matrix.rater] + self._deviations))


def compute_z_scores(matrix: RatingMatrix, *, link_lists: bool) -> ZScores:
    """Z-score one pair's ratings within each rater.

    Parameters
    ----------
    matrix
        The ratings.
    link_lists
        Whether to link raters who rated different items.

    Returns
    -------
    ZScores
        Linked scores include every rater, since one value still says where a list lies. Plain
        scores omit the raters whose ratings do not vary.
    """
    if link_lists and matrix.is_varying.any() and not matrix.is_complete:
        return LinkedZScores(matrix)
    return ZScores(matrix.select_varying())
