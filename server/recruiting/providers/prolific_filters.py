"""Resolve the filters of [recruit] against Prolific's list, because it documents few ids."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from normstudy.errors import format_list, suggest_choice
from normstudy.formatting import format_count
from normstudy.names import normalize_name
from normstudy.server.recruiting.providers.errors import RejectedError
from normstudy.study.recruit import PROLIFIC_FILTER_IDS, Recruit
from normstudy.study.selection import Range

# The values of these filters are record ids, which Prolific's list need not enumerate.
_RECORD_TYPES = ("StudyID", "ParticipantID", "ParticipantGroupID")
_BOUND_TYPES = {"integer": (int,), "float": (int, float), "date": (date,)}

type Definition = Mapping[str, Any]


class ResolvedFilter(NamedTuple):
    """One filter, as Prolific's API takes it and in Prolific's own words."""

    body: dict[str, object]
    description: str


def resolve_filters(recruit: Recruit, rows: Iterable[Definition]) -> dict[str, ResolvedFilter]:
    """Validate every filter of `recruit`, and look up the ids of its choices.

    Parameters
    ----------
    recruit
        The study file's section.
    rows
        The results of `GET /filters/`.

    Returns
    -------
    dict
        By key of [recruit], such as "age" or "filters.handedness".

    Raises
    ------
    RejectedError
        With one line for each invalid filter.
    """
    definitions = {row["filter_id"]: row for row in rows}
    filters, errors = {}, []
    for key, filter_id, selection in _iter_selections(recruit):
        try:
            if filter_id not in definitions:
                hint = suggest_choice(filter_id, definitions)
                raise ValueError(f'your Prolific account has no filter "{filter_id}". {hint}')
            definition = definitions[filter_id]
            if isinstance(selection, Range):
                body, text = _resolve_range(definition, selection)
            else:
                body, text = _resolve_choices(definition, selection, key.startswith("filters."))
        except ValueError as error:
            errors.append(f"recruit.{key}: {error}")
            continue
        description = f"{definition.get('title') or filter_id}: {text}"
        filters[key] = ResolvedFilter({"filter_id": filter_id, **body}, description)
    if errors:
        raise RejectedError("\n".join(errors))
    return filters


def _iter_selections(recruit: Recruit) -> Iterator[tuple[str, str, Range | Sequence[str]]]:
    for key, filter_id in PROLIFIC_FILTER_IDS.items():
        if value := getattr(recruit, key):
            yield key, filter_id, Range(minimum=value) if isinstance(value, int) else value
    for filter_id, selection in (recruit.filters or {}).items():
        yield f"filters.{filter_id}", filter_id, selection


def _resolve_range(definition: Definition, selection: Range) -> tuple[dict[str, object], str]:
    if definition.get("type") != "range":
        labels = format_list((definition.get("choices") or {}).values())
        raise ValueError(f"should be a list of choices, not a range. Prolific has: {labels}.")
    data_type = definition.get("data_type") or "float"
    parse_limit = (lambda text: date.fromisoformat(text[:10])) if data_type == "date" else float
    limits: dict[str, Any] = {
        name: parse_limit(str(definition[key]))
        for name, key in (("minimum", "min"), ("maximum", "max"))
        if definition.get(key) is not None
    }
    for name, bound in selection.model_dump(exclude_none=True).items():
        if not isinstance(bound, _BOUND_TYPES.get(data_type, (int, float))):
            raise ValueError(f"{name} should be of type {data_type}, got {bound}.")
        if not limits.get("minimum", bound) <= bound <= limits.get("maximum", bound):
            allowed = f"{definition.get('min')} to {definition.get('max')}"
            raise ValueError(f"{name} should be within Prolific's {allowed}, got {bound}.")
    bounds = {"lower": definition.get("min"), "upper": definition.get("max")}
    for key, bound in (("lower", selection.minimum), ("upper", selection.maximum)):
        if bound is not None:
            bounds[key] = bound.isoformat() if isinstance(bound, date) else bound
    selected_range = {key: bound for key, bound in bounds.items() if bound is not None}
    return {"selected_range": selected_range}, str(selection)


def _resolve_choices(
    definition: Definition, values: Sequence[str], accepts_ids: bool
) -> tuple[dict[str, object], str]:
    if definition.get("type") == "range":
        raise ValueError("should be a range, such as { minimum = 18, maximum = 35 }.")
    labels = {str(key): str(label) for key, label in (definition.get("choices") or {}).items()}
    # A label has priority over an id, since both can be numbers.
    ids = {normalize_name(key): key for key in labels if accepts_ids}
    ids |= {normalize_name(label): key for key, label in labels.items()}
    if definition.get("data_type") in _RECORD_TYPES:
        # The description is published in the methods paragraph, so it must have no id.
        record_ids = [ids.get(normalize_name(value), value) for value in values]
        return {"selected_values": record_ids}, format_count(len(values), "id")
    for value in values:
        if normalize_name(value) not in ids:
            raise ValueError(f'Prolific has no "{value}". {suggest_choice(value, labels.values())}')
    choice_ids = list(dict.fromkeys(ids[normalize_name(value)] for value in values))
    return {"selected_values": choice_ids}, " or ".join(labels[key] for key in choice_ids)
