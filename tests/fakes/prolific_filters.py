"""The participant filters that the fake Prolific offers, and their validation."""

from datetime import date
from operator import index

from tests.fakes.serving import ApiError

# These ids appear in public code but are undocumented, so by default the fake offsets them.
_CHOICES = {
    "current-country-of-residence": {
        0: "United Kingdom",
        1: "United States",
        2: "Ireland",
        3: "Germany",
        4: "France",
        5: "Spain",
        6: "Canada",
        7: "Australia",
        8: "United States Minor Outlying Islands",
    },
    "fluent-languages": {13: "Chinese", 18: "Dutch", 19: "English", 24: "French", 27: "German"}
    | {61: "Spanish"},
    "first-language": {18: "English", 26: "German", 60: "Spanish"},
    "sex": {0: "Male", 1: "Female"},
    "handedness": {0: "Right-handed", 1: "Left-handed", 2: "Ambidextrous"},
}


def _build_select_filter(title, data_type):
    return {"title": title, "type": "select", "data_type": data_type}


def _build_range_filter(title, low, high, data_type="integer"):
    return {"title": title, "type": "range", "data_type": data_type, "min": low, "max": high}


def create_default_filters():
    return {
        "age": _build_range_filter("Age", 18, 100),
        "approval_rate": _build_range_filter("Approval Rate", 0, 100),
        "approval_numbers": _build_range_filter("Number of previous submissions", 0, 100_000),
        "current-country-of-residence": _build_select_filter(
            "Current Country of Residence", "ChoiceID"
        ),
        "fluent-languages": _build_select_filter("Fluent languages", "ChoiceID"),
        "first-language": _build_select_filter("First Language", "ChoiceID"),
        "sex": _build_select_filter("Sex", "ChoiceID"),
        "handedness": _build_select_filter("Handedness", "ChoiceID"),
        "joined_between": _build_range_filter("Joined between", "2014-01-01", "2027-01-01", "date"),
        "custom_blocklist": _build_select_filter("Custom Blocklist", "ParticipantID"),
        "previous_studies_blocklist": _build_select_filter("Exclude previous studies", "StudyID"),
        "participant_group_allowlist": _build_select_filter("Include groups", "ParticipantGroupID"),
    }


def get_filters(fake):
    id_offset = 0 if fake.uses_public_choice_ids else 100
    filters = {name: {"filter_id": name, **fields} for name, fields in fake.filters.items()}
    for name in filters.keys() & _CHOICES.keys():
        choices = {str(key + id_offset): label for key, label in _CHOICES[name].items()}
        filters[name].setdefault("choices", choices)
    return filters


def validate_filters(fake, selections):
    filters = get_filters(fake)
    for selection in selections:
        name = selection.get("filter_id")
        if name not in filters:
            raise ApiError(f"Unknown filter: {name}.", code="filters")
        if not _is_valid_selection(fake, filters[name], selection):
            raise ApiError(f"Invalid selection for the filter {name}.", code="filters")


def _is_valid_selection(fake, definition, selection):
    if definition["type"] == "range":
        return _is_valid_range(definition, selection.get("selected_range") or {})
    values = selection.get("selected_values")
    allowed_values = (
        fake.studies if definition["data_type"] == "StudyID" else definition.get("choices")
    )
    return bool(values) and (
        allowed_values is None or all(value in allowed_values for value in values)
    )


def _is_valid_range(definition, selected):
    parse = {"integer": index, "float": float, "date": date.fromisoformat}[definition["data_type"]]
    bounds = {"lower": definition["min"], "upper": definition["max"]}
    try:
        low, high = map(parse, bounds.values())
        lower, upper = map(parse, (bounds | selected).values())
    except TypeError, ValueError:
        return False
    return bool(selected) and low <= lower <= upper <= high
