"""One pair's ratings as a sparse items-by-raters matrix."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array
lazy from scipy.sparse.csgraph import connected_components

from normstudy.analysis.arrays import BoolArray, FloatArray, Groups, IndexArray
from normstudy.analysis.data.schema import ITEM_MEANS

MIN_DENSE_PROPORTION = 0.05


def factorize_names(names: pd.Series) -> tuple[IndexArray, pd.Index]:
    """Return each row's index into the sorted distinct `names`, and those as a plain index."""
    if not isinstance(values := names.array, pd.Categorical):
        return pd.factorize(names, sort=True)
    codes, used = pd.factorize(values.codes, sort=True)
    return codes, values.categories[used]


@dataclass(frozen=True, eq=False)
class RatingMatrix:
    """Ratings in coordinate format, with one cell per answer, sorted by rater and then by item.

    Attributes
    ----------
    items, raters
        The row and column labels.
    item, rater, rating
        Each cell's index into `items`, its index into `raters`, and its value.
    """

    items: pd.Index
    raters: pd.Index
    item: IndexArray
    rater: IndexArray
    rating: FloatArray

    @classmethod
    def from_table(cls, ratings: pd.DataFrame) -> Self:
        """Build the matrix from the validated rows of one pair, in any order."""
        item, items = factorize_names(ratings["item"])
        rater, raters = factorize_names(ratings["rater"])
        rating = ratings["rating"].to_numpy(float)
        # Raters are ordered by a checksum of their ratings, not by name, so that replacing ids
        # with pseudonyms changes no random split or permutation.
        cells = np.argsort(item, kind="stable")
        checksums = np.bincount(rater[cells], (np.cos(item) * (rating + np.pi))[cells])
        order = np.argsort(checksums, kind="stable")
        rater = np.argsort(order)[rater]
        cells = np.argsort(rater * len(items) + item)
        return cls(items, raters[order], item[cells], rater[cells], rating[cells])

    @cached_property
    def by_item(self) -> Groups:
        return Groups(self.item, len(self.items))

    @cached_property
    def by_rater(self) -> Groups:
        return Groups(self.rater, len(self.raters))

    @property
    def answers_by_item(self) -> Groups:
        """The groups of `answers`. In a subclass, a cell may be the mean of several answers."""
        return self.by_item

    @property
    def answers(self) -> RatingMatrix:
        """The matrix with one cell for each row of the ratings table."""
        return self

    def count_trials(self) -> IndexArray:
        """Count each rater's answers, of which a best-worst trial is one."""
        return self.by_rater.count

    @cached_property
    def is_complete(self) -> bool:
        """Whether all raters rated the same items."""
        return len(self.rating) == len(self.raters) * int(np.count_nonzero(self.by_item.count))

    @property
    def is_means(self) -> bool:
        """Whether the cells are imported item means rather than raters' answers."""
        return len(self.raters) == 1 and self.raters[0] == ITEM_MEANS

    @cached_property
    def is_varying(self) -> BoolArray:
        """The mask of the raters whose ratings have nonzero variance."""
        return self.by_rater.has_variance(self.rating)

    def select_varying(self) -> Self:
        """Return the matrix of the raters whose ratings have nonzero variance."""
        return self.select(self.is_varying)

    def select(self, raters: BoolArray) -> Self:
        """Return the matrix of the raters in the mask `raters`. `items` is unchanged."""
        if raters.all():
            return self
        cells = raters[self.rater]
        return replace(
            self,
            raters=self.raters[raters],
            item=self.item[cells],
            rater=(np.cumsum(raters) - 1)[self.rater[cells]],
            rating=self.rating[cells],
        )

    def exclude_raters(self, names: Collection[str]) -> Self:
        """Return the matrix without the raters in `names`."""
        if not names:
            return self
        excluded = set(names)  # for a few raters, `Index.isin` takes ten times as long
        return self.select(np.array([name not in excluded for name in self.raters.tolist()], bool))

    def select_cells(self, cells: BoolArray) -> Self:
        """Return the matrix of the cells in the mask `cells`. The labels are unchanged."""
        return replace(
            self, item=self.item[cells], rater=self.rater[cells], rating=self.rating[cells]
        )

    def reverse_raters(self, raters: BoolArray) -> Self:
        """Return the matrix with the ratings of the raters in the mask `raters` negated."""
        return replace(self, rating=np.where(raters[self.rater], -self.rating, self.rating))

    @cached_property
    def incidence(self) -> csc_array[np.float64]:
        """The sparse items-by-raters array that has 1 in each cell."""
        return self.to_sparse(np.ones(len(self.rating)))

    def to_sparse(self, values: FloatArray) -> csc_array[np.float64]:
        """Return a sparse items-by-raters array of `values`, which has one element per cell."""
        shape = len(self.items), len(self.raters)
        if not self.by_rater.is_sorted:
            return csc_array((values, (self.item, self.rater)), shape=shape)
        # The cells are already in the array's order, so it shares their memory.
        return csc_array((values, self.item, np.append(0, self.by_rater.count.cumsum())), shape)

    def sum_products(self, left: FloatArray, right: FloatArray) -> FloatArray:
        """For every two raters, sum one's `left` times the other's `right` over their items."""
        # A dense product is faster for the items that many raters share, such as calibrators.
        is_common = self.by_item.count > MIN_DENSE_PROPORTION * len(self.raters)
        cells = is_common[self.item]
        dense = np.zeros((2, np.count_nonzero(is_common), len(self.raters)))
        rows = (np.cumsum(is_common) - 1)[self.item[cells]]
        dense[:, rows, self.rater[cells]] = left[cells], right[cells]
        products: FloatArray = dense[0].T @ dense[1]
        if not cells.all():
            rest = self.select_cells(~cells)
            products += (rest.to_sparse(left[~cells]).T @ rest.to_sparse(right[~cells])).toarray()
        return products

    def label_connected_raters(self) -> IndexArray:
        """Return each rater's connected component, from 0, in the graph of raters and items."""
        size = len(self.raters) + len(self.items)
        cells = self.incidence
        starts = np.pad(cells.indptr, (0, len(self.items)), "edge")
        edges = cells.data, len(self.raters) + cells.indices, starts
        graph = csr_array(edges, shape=(size, size))
        labels = connected_components(graph, directed=False)[1][: len(self.raters)]
        return np.unique(labels, return_inverse=True)[1]
