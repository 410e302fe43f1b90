"""A category's standardized item-by-feature norms, the input of the factors and the item map."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray, has_variance
from normstudy.study.schema import Pair

MIN_FEATURES = 3
MIN_COMPLETE_ITEMS = 10
REQUIREMENT = f"{MIN_COMPLETE_ITEMS} items that have norms on the same {MIN_FEATURES} kept features"


@dataclass(frozen=True, eq=False)
class Profiles:
    """One row per item and one column per feature, each column with mean 0 and SD 1."""

    table: pd.DataFrame

    @cached_property
    def _components(self) -> tuple[FloatArray, FloatArray]:
        values = self.table.to_numpy()
        eigenvalues, eigenvectors = np.linalg.eigh(values.T @ values / (len(values) - 1))
        # A singular matrix's zero eigenvalues are rounding errors of either sign.
        eigenvalues = np.where(eigenvalues > 1e-10, eigenvalues, 0.0)
        return eigenvalues[::-1], normalize_signs(eigenvectors[:, ::-1])

    @property
    def eigenvalues(self) -> FloatArray:
        """The eigenvalues of the features' correlation matrix, in descending order."""
        return self._components[0]

    def compute_loadings(self, component_count: int) -> FloatArray:
        """Return each feature's correlation with the first `component_count` components."""
        return np.asarray(self._components[1] * np.sqrt(self.eigenvalues))[:, :component_count]

    def compute_scores(self, component_count: int) -> FloatArray:
        """Return each item's scores on the first `component_count` components."""
        scores = self.table.to_numpy() @ self._components[1][:, :component_count]
        return np.asarray(np.where(self.eigenvalues[:component_count] > 0, scores, 0.0))


def normalize_signs(columns: FloatArray) -> FloatArray:
    """Negate each column whose entry of largest magnitude is negative.

    Magnitudes are rounded so that ties resolve to the first row on every platform.
    """
    peak_rows = np.abs(columns).round(8).argmax(axis=0)
    return np.where(columns[peak_rows, np.arange(columns.shape[1])] < 0, -columns, columns)


def build_category_profiles(norms: Mapping[Pair, pd.Series]) -> dict[str, Profiles]:
    """Build the profiles of each category that meets `REQUIREMENT`.

    Parameters
    ----------
    norms
        Each pair's norms, indexed by item.

    Returns
    -------
    dict
        The profiles by category, without incomplete items and constant features.
    """
    columns_by_category: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    for pair in sorted(norms):
        columns_by_category[pair.category][pair.feature] = norms[pair]
    profiles = {}
    for category, columns in columns_by_category.items():
        table = _select_complete_subtable(pd.DataFrame(columns).sort_index())
        if len(values := table.to_numpy()) >= MIN_COMPLETE_ITEMS:
            mean, sd = values.mean(axis=0), values.std(axis=0, ddof=1)
            if (is_varying := has_variance(sd, mean)).sum() >= MIN_FEATURES:
                z = (values - mean)[:, is_varying] / sd[is_varying]
                profiles[category] = Profiles(
                    pd.DataFrame(z, table.index, table.columns[is_varying])
                )
    return profiles


def _select_complete_subtable(table: pd.DataFrame) -> pd.DataFrame:
    """Drop incomplete items. If they are the majority, first drop features to keep more cells.

    Nothing is imputed. Pairwise deletion is avoided because its correlation matrix need not be
    positive semidefinite.
    """
    if not (is_missing := np.isnan(table.to_numpy())).any():
        return table
    missing_counts, features = is_missing.sum(axis=1), list(range(table.shape[1]))
    best_features, max_cells = features.copy(), 0
    while len(features) >= MIN_FEATURES:
        complete_count = int(np.count_nonzero(missing_counts == 0))
        if complete_count >= MIN_COMPLETE_ITEMS and complete_count * len(features) > max_cells:
            best_features, max_cells = features.copy(), complete_count * len(features)
        if max_cells and complete_count >= len(table) / 2:
            break
        # A missing value has more weight if its item has few others.
        removed = features.pop(int(np.argmax((1 / missing_counts.clip(1) @ is_missing)[features])))
        missing_counts = missing_counts - is_missing[:, removed]
    return table.iloc[:, best_features].dropna()
