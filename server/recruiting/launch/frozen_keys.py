"""The keys of a study file that a published posting fixes."""

import json
from collections.abc import Collection

from normstudy.server.context.launch_record import Launch
from normstudy.study.loader import InvalidKeysError, KeyMessage
from normstudy.study.recruit import Recruit
from normstudy.study.schema import Study

_FROZEN_KEYS = (
    *("url", "countries", "languages"),
    *("min_approval_rate", "min_approved", "exclude_studies"),
)
OPTIONAL_FROZEN_KEYS = ("first_language", "age", "sex", "device", "filters")  # stored only if set


def serialize_frozen_keys(recruit: Recruit) -> dict[str, str]:
    """Return the keys of `recruit` that cannot change after publication, in their stored format."""
    values = recruit.model_dump(mode="json")
    keys = (*_FROZEN_KEYS, *(key for key in OPTIONAL_FROZEN_KEYS if values[key]))
    texts = {key: json.dumps(values[key], sort_keys=True) for key in keys}
    return {"reward": f"{recruit.reward or 0:.2f}"} | texts


def validate_frozen_keys(
    study: Study, launch: Launch | None, *, ignored_keys: Collection[str] = ()
) -> None:
    """Raise InvalidKeysError if `study` contradicts the posting that `launch` has published."""
    if not (launch and launch.is_published):
        return
    current = serialize_frozen_keys(study.recruit or Recruit(service="link"))
    values = {
        f"recruit.{key}": (current.get(key, "null"), launch.frozen_keys.get(key, "null"))
        for key in current | launch.frozen_keys
    }
    values["tasks_per_rater"] = str(study.tasks_per_rater), str(launch.tasks_per_submission)
    errors = [
        KeyMessage(key, _format_error(key, frozen_value))
        for key, (value, frozen_value) in values.items()
        if value != frozen_value and key not in ignored_keys
    ]
    if errors:
        raise InvalidKeysError("The study file", errors)


def _format_error(key: str, frozen_value: str) -> str:
    state = "it was not set" if frozen_value == "null" else f"it is fixed at {frozen_value}"
    hint = " To pay more, add a bonus when you pay." if key == "recruit.reward" else ""
    return f"cannot change once the study is launched: {state}. Revert the edit.{hint}"
