"""The report's section on each category's factor analysis."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from normstudy.analysis.evaluation.structure.profiles import MIN_FEATURES, REQUIREMENT
from normstudy.analysis.result import Analysis
from normstudy.errors import format_list
from normstudy.formatting import format_count, format_decimal, format_percent

SALIENT_LOADING = 0.4
MIN_RECOMMENDED_ITEMS = 30
MIN_RECOMMENDED_ITEMS_PER_FEATURE = 3


@dataclass(frozen=True)
class FactorSection:
    """The text and the loadings table for one category."""

    category: str
    answer: str
    loadings: pd.DataFrame | None = None  # features by factors
    footnote: str = ""


def build_sections(analysis: Analysis, categories: Collection[str]) -> list[FactorSection]:
    """Build a section for each of `categories` that has at least `MIN_FEATURES` kept features."""
    if "factors" not in analysis.further:
        return []
    counts = analysis.pairs[~analysis.pairs["dropped"]].groupby("category").size()
    names = counts.index[(counts >= MIN_FEATURES) & counts.index.isin(categories)]
    return [_build_section(analysis, str(name)) for name in names]


def _build_section(analysis: Analysis, category: str) -> FactorSection:
    factors = _select_category(analysis.further["factors"], category)
    if factors.empty:
        return FactorSection(category, f"The factors and the map need {REQUIREMENT}.")
    item_count, factor_count = int(factors["n_items"].iloc[0]), int(factors["retained"].sum())
    basis = f"{format_count(len(factors), 'feature')}, over {format_count(item_count, 'item')}"
    footnote = " ".join(_iter_footnotes(analysis, factors))
    if not factor_count:
        answer = f"No factor is larger than by chance, on {basis}."
        return FactorSection(category, answer, None, footnote)
    percent = format_percent(factors["share"].head(factor_count).sum())
    verb = "explains" if factor_count == 1 else "explain"
    answer = f"{format_count(factor_count, 'factor')} {verb} {percent} of the variance of {basis}."
    table = _select_category(analysis.further["factor_loadings"], category)
    loadings = table.set_index("feature").filter(like="factor").dropna(axis=1)
    # Group the features by their main factor, in descending order of loading.
    magnitudes = loadings.abs().to_numpy()
    order = np.lexsort([-magnitudes.max(axis=1), magnitudes.argmax(axis=1)])
    return FactorSection(category, answer, loadings.iloc[order], footnote)


def _select_category(table: pd.DataFrame, category: str) -> pd.DataFrame:
    return table[table["category"] == category]


def _iter_footnotes(analysis: Analysis, factors: pd.DataFrame) -> Iterator[str]:
    leading = factors.head(factors["retained"].sum() + 1)[["eigenvalue", "chance"]]
    values = [f"{value} ({chance})" for value, chance in leading.map(format_decimal).to_numpy()]
    yield f"First eigenvalues (and those by chance): {', '.join(values)}."
    category, item_count = factors["category"].iloc[0], factors["n_items"].iloc[0]
    norms = _select_category(analysis.norms, category)
    norms = norms[~norms["dropped"]]
    if omitted_count := norms["item"].nunique() - item_count:
        yield f"Omitted for lack of a norm: {format_count(omitted_count, 'item')}."
    mapped_features = _select_category(analysis.further["map_scales"], category)["feature"]
    if omitted := sorted(set(norms["feature"].unique()) - set(mapped_features)):
        yield f"Omitted for having other items, or no variance: {format_list(omitted)}."
    if item_count < max(MIN_RECOMMENDED_ITEMS, MIN_RECOMMENDED_ITEMS_PER_FEATURE * len(factors)):
        yield "With so few items, loadings are imprecise and a real factor can be missed."
