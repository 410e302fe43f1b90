"""The output that `check --model` adds."""

from collections.abc import Iterator

from normstudy.errors import format_list
lazy from normstudy.analysis.materials.check import MaterialsCheck

_MAX_LISTED_ITEMS = 500


def format_materials_check(model_name: str, check: MaterialsCheck) -> Iterator[str]:
    """Yield the lines that report the unknown items and outlying anchors in `check`."""
    item_lines = [
        f"the model lacks {len(items):,} in {name}: {format_list(items, limit=_MAX_LISTED_ITEMS)}"
        for name, items in check.unknown_items.items()
    ]
    sections = {
        "Model": [model_name, *check.notes],
        "Items": item_lines or ["the model has them all"],
        "Anchors": list(_format_anchors(check)),
    }
    for label, lines in sections.items():
        for index, line in enumerate(lines):
            yield f"  {'' if index else label:9}{line}"


def _format_anchors(check: MaterialsCheck) -> Iterator[str]:
    if not check.has_vectors:
        yield "cannot be checked with this model, which has no vectors for them"
        return
    for feature, outliers in check.outlying_anchors.items():
        for word, end, problem in outliers:
            yield f'features.{feature}.{end}: "{word}" {problem}'
    if check.outlying_anchors and not any(check.outlying_anchors.values()):
        yield "no outliers"
    if check.too_few_anchors:
        yield f"too few to compare in {format_list(check.too_few_anchors)}"
