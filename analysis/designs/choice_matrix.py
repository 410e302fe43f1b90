"""One pair's best-worst trials as a matrix of each rater's own item scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, Groups, IndexArray
from normstudy.analysis.data.matrix import RatingMatrix


@dataclass(frozen=True, eq=False)
class ChoiceMatrix(RatingMatrix):
    """A matrix whose cell is one rater's (best - worst) / times shown for one item.

    An option is one item in one tuple, and a showing is one option shown to one rater.

    Attributes
    ----------
    showings
        The options-by-raters matrix of 1 (best), -1 (worst) and 0, with the same `raters`.
    option_item, option_tuple
        Each option's index into `items`, and the index of its tuple.
    """

    showings: RatingMatrix
    option_item: IndexArray
    option_tuple: IndexArray

    @classmethod
    def from_table(cls, ratings: pd.DataFrame) -> Self:
        """Build the matrix from the validated best-worst rows of one pair, in any order."""
        cells = RatingMatrix.from_table(
            ratings.groupby(["rater", "item"], as_index=False)[["rating"]].mean()
        )
        item = cells.items.get_indexer(pd.Index(ratings["item"]))
        rater = cells.raters.get_indexer(pd.Index(ratings["rater"]))
        tuples = _identify_tuples(item, rater, ratings["tuple"].to_numpy(float))
        options, option = np.unique(tuples * len(cells.items) + item, return_inverse=True)
        order = np.lexsort((option, rater))
        scores = ratings["rating"].to_numpy(float)[order]
        showings = RatingMatrix(
            pd.RangeIndex(len(options)), cells.raters, option[order], rater[order], scores
        )
        option_tuple, option_item = np.divmod(options, len(cells.items))
        coordinates = cells.items, cells.raters, cells.item, cells.rater, cells.rating
        return cls(*coordinates, showings, option_item, option_tuple)

    @property
    def answers(self) -> RatingMatrix:
        return self.showings

    def count_trials(self) -> IndexArray:
        is_best = self.showings.rating == 1
        return np.bincount(self.showings.rater[is_best], minlength=len(self.raters))

    @cached_property
    def answers_by_item(self) -> Groups:
        return Groups(self.option_item[self.showings.item], len(self.items))

    @cached_property
    def answers_by_cell(self) -> Groups:
        keys = self.showings.rater * len(self.items) + self.answers_by_item.codes
        cell_keys = self.rater * len(self.items) + self.item
        return Groups(np.searchsorted(cell_keys, keys), len(cell_keys))

    @cached_property
    def trials(self) -> RatingMatrix:
        """The items-by-trials matrix of the showings, in which each trial stands as a rater."""
        showings = self.showings
        keys = showings.rater * len(self.option_tuple) + self.option_tuple[showings.item]
        distinct, trial = np.unique(keys, return_inverse=True)
        item = self.answers_by_item.codes
        return RatingMatrix(self.items, pd.RangeIndex(len(distinct)), item, trial, showings.rating)

    def select(self, raters: BoolArray) -> Self:
        if raters.all():
            return self
        return replace(super().select(raters), showings=self.showings.select(raters))

    def select_cells(self, cells: BoolArray) -> Self:
        showings = self.showings.select_cells(cells[self.answers_by_cell.codes])
        return replace(super().select_cells(cells), showings=showings)

    def reverse_raters(self, raters: BoolArray) -> Self:
        showings = self.showings.reverse_raters(raters)
        return replace(super().reverse_raters(raters), showings=showings)


def _identify_tuples(item: IndexArray, rater: IndexArray, numbers: np.ndarray) -> IndexArray:
    """Return an index for each row that is equal across raters for the same set of items.

    Tuple numbers do not identify a tuple, since they restart in each list and each imported file.
    """
    number = np.unique(numbers, return_inverse=True)[1]
    trials, trial = np.unique(rater * len(number) + number, return_inverse=True)
    order = np.lexsort((item, trial))
    counts = np.bincount(trial)
    members = np.full((len(trials), counts.max()), -1)
    starts = np.cumsum(counts) - counts
    members[trial[order], np.arange(len(order)) - starts[trial[order]]] = item[order]
    item_set = np.unique(members, axis=0, return_inverse=True)[1]
    # A small category can deal one set of items to a rater twice, which makes two tuples.
    occurrence = pd.Series(item_set).groupby([trials // len(number), item_set]).cumcount()
    keys = item_set * len(trials) + occurrence.to_numpy()
    return np.asarray(np.unique(keys, return_inverse=True)[1][trial])
