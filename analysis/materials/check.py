"""Check a study's items and anchors against a model before launch."""

from collections.abc import Iterator
from typing import NamedTuple

from normstudy.analysis.materials.anchors import MIN_ANCHORS, OutlyingAnchor, find_outlying_anchors
from normstudy.analysis.models.interface import Model, RatingQuery
from normstudy.analysis.models.queries import build_query, run_queries
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import Study


class MaterialsCheck(NamedTuple):
    """The result of `check_materials`."""

    unknown_items: dict[str, list[str]]  # by category
    outlying_anchors: dict[str, list[OutlyingAnchor]]  # by feature, for each one that was checked
    too_few_anchors: list[str]  # feature names
    has_vectors: bool
    notes: list[str]


def check_materials(study: Study, model: Model) -> MaterialsCheck:
    """Find the items of `study` outside the vocabulary of `model`, and outlying anchors."""
    queries = list(_build_queries(study))
    predictions = run_queries(model, queries)
    unknown_items: dict[str, list[str]] = {}
    outlying_anchors: dict[str, list[OutlyingAnchor]] = {}
    unchecked_features = []
    for query in queries:
        unknown_items.setdefault(query.pair.category, predictions.list_unknown_items(query))
        feature, anchors = query.pair.feature, query.anchors
        if len(anchors.low) + len(anchors.high) < MIN_ANCHORS:
            unchecked_features.append(feature)
        elif space := predictions.spaces.get(query.pair):
            outlying_anchors.setdefault(feature, find_outlying_anchors(anchors, space))
    return MaterialsCheck(
        {category: items for category, items in unknown_items.items() if items},
        outlying_anchors,
        list(dict.fromkeys(unchecked_features)),
        bool(predictions.spaces),
        list(predictions.notes),
    )


def _build_queries(study: Study) -> Iterator[RatingQuery]:
    """Query each item and each feature only once, because large models are slow."""
    seen_categories, seen_features = set(), set()
    for pair in study.pairs:
        items = study.categories[pair.category].items
        if pair.category not in seen_categories:
            yield build_query(study, pair, items)
        elif pair.feature not in seen_features:
            yield build_query(study, pair, items[:MIN_ITEMS])
        seen_categories.add(pair.category)
        seen_features.add(pair.feature)
