"""The study file's [recruit] section, and the providers' pay rules."""

import re
from decimal import ROUND_UP, Decimal
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, model_validator

from normstudy.errors import NormstudyError, suggest_choice
from normstudy.study.fields import Money, Name, Names, Section
from normstudy.study.selection import Range, Selection

CENT = Decimal("0.01")
PROLIFIC_MIN_HOURLY_RATES = {"GBP": Decimal(6), "USD": Decimal(8)}  # minimum hourly rates
PROLIFIC_ACADEMIC_FEE = Decimal(1) / 3  # an estimate; `launch` asks Prolific
MTURK_FEE = Decimal("0.2")
MTURK_LARGE_HIT = 10  # the slot count from which the fee doubles
# Prolific's id of each filter that has its own key in [recruit].
PROLIFIC_FILTER_IDS = {
    "countries": "current-country-of-residence",
    "languages": "fluent-languages",
    "first_language": "first-language",
    "age": "age",
    "sex": "sex",
    "exclude_studies": "previous_studies_blocklist",
    "min_approval_rate": "approval_rate",
    "min_approved": "approval_numbers",
}
DEVICES = ("desktop", "tablet", "mobile")

# The filters of Grand et al. (2022).
_MTURK_DEFAULT_FILTERS = {"countries": ("US",), "min_approved": 1000, "min_approval_rate": 95}
_SONA_CODE = re.compile(r"(?<=[?&]survey_code=)[^&#]*", re.IGNORECASE)
_SONA_CREDIT_PATH = re.compile(r"webstudy_?credit[^/?]*\?", re.IGNORECASE)
_ID_PLACEHOLDER = re.compile(r"(?<![{$])(\{|%7B)id(\}|%7D)", re.IGNORECASE)
_OTHER_PLACEHOLDER = re.compile(r"X{3,}|x{3,}|THEIR_ID|%[A-Za-z_]+%|\$?[{<\[].*[}>\]]")


PROVIDER_KEYS = {
    "prolific": {*PROLIFIC_FILTER_IDS, "device", "filters", "workspace", "project"},
    "mturk": {"countries", "min_approval_rate", "min_approved", "sandbox"},
    "link": {"id_parameter"},
}


def validate_url(text: str) -> str:
    """Return `text`, or raise ValueError unless it is an HTTP or HTTPS URL."""
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in text:
        raise ValueError("should be a URL that starts with https://")
    return text


def _insert_id_placeholder(url: str) -> str:
    """Replace the dummy survey_code in SONA's completion URL with the id placeholder."""
    if _SONA_CREDIT_PATH.search(url) and not _SONA_CODE.search(url):
        url += "&survey_code="
    return _ID_PLACEHOLDER.sub("{id}", _SONA_CODE.sub("{id}", url))


Url = Annotated[str, Field(max_length=2000), AfterValidator(validate_url)]


def _validate_devices(devices: tuple[str, ...]) -> tuple[str, ...]:
    for device in devices:
        if device not in DEVICES:
            raise ValueError(f'"{device}" is not allowed. {suggest_choice(device, DEVICES)}')
    return devices


class Recruit(Section):
    """The recruitment provider, pay, participant filters and completion redirect."""

    service: Literal["prolific", "mturk", "link"]
    url: Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))] | None = None
    reward: Money | None = None
    minutes: float | None = Field(default=None, gt=0, le=600)
    budget: Money | None = None
    description: str | None = None

    id_parameter: Name = "id"
    completion_url: Annotated[Url, AfterValidator(_insert_id_placeholder)] | None = None
    completion_code: Name | None = None
    return_url: Url | None = None

    countries: Names | tuple[()] | None = None
    languages: Names | tuple[()] | None = None
    first_language: Names | None = None
    age: Range | None = None
    sex: Names | None = None
    device: Annotated[Names, AfterValidator(_validate_devices)] | None = None
    filters: dict[Name, Selection] | None = None  # by Prolific's filter id
    min_approval_rate: int | None = Field(default=None, ge=0, le=100)
    min_approved: int | None = Field(default=None, ge=0)
    exclude_studies: Names | None = None
    workspace: Name | None = None
    project: Name | None = None
    sandbox: bool = False

    @model_validator(mode="after")
    def _validate_provider_keys(self) -> Self:
        unsupported = set().union(*PROVIDER_KEYS.values()) - PROVIDER_KEYS[self.service]
        for key in sorted(unsupported & self.model_fields_set):
            raise ValueError(f'{key} has no effect with service = "{self.service}". Remove it.')
        for key, filter_id in PROLIFIC_FILTER_IDS.items():
            if getattr(self, key) and filter_id in (self.filters or {}):
                raise ValueError(f"{key} and filters.{filter_id} are the same filter. Keep one.")
        return self

    @property
    def is_paid(self) -> bool:
        """Whether the service sells slots and pays participants."""
        return self.service != "link"

    @property
    def has_language_filter(self) -> bool:
        """Whether the study file selects participants by language, or explicitly admits any."""
        has_id = any("language" in filter_id for filter_id in self.filters or {})
        return has_id or self.languages is not None or self.first_language is not None

    def apply_default_filters(self) -> Self:
        """Return a copy in which each unset participant filter has the service's default."""
        defaults = _MTURK_DEFAULT_FILTERS if self.service == "mturk" else {}
        unset = {key: value for key, value in defaults.items() if getattr(self, key) is None}
        return self.model_copy(update=unset)


def validate_completion_url(recruit: Recruit) -> None:
    """Raise NormstudyError if `completion_url` has a placeholder that would not be filled in."""
    parts = urlsplit(recruit.completion_url or "")
    for value in (*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))):
        if value != "{id}" and _OTHER_PLACEHOLDER.fullmatch(value):
            raise NormstudyError(
                f'recruit.completion_url: the placeholder "{value}" would be sent as it is, so '
                "nobody would get credit. Write {id} where the participant's id belongs."
            )


def get_pool_url(recruit: Recruit) -> str:
    """Return the study URL to enter in a participant pool.

    It is complete for SONA and CloudResearch Connect. For any other pool it ends in "=", where
    the pool's own placeholder for the participant's id belongs.
    """
    if recruit.id_parameter == "participantId":  # Connect appends the parameter itself
        return f"{recruit.url}/"
    is_sona = _SONA_CODE.search(recruit.completion_url or "")
    return f"{recruit.url}/?{recruit.id_parameter}={'%SURVEY_CODE%' if is_sona else ''}"


def estimate_price(service: str, reward: Decimal, slots: int) -> Decimal:
    """Return rewards plus fees for `slots`. MTurk rounds each slot's fee up to a cent."""
    if service == "mturk":
        rate = MTURK_FEE * (2 if slots >= MTURK_LARGE_HIT else 1)
        return slots * (reward + round_up_to_cents(reward * rate))
    fee_rate = PROLIFIC_ACADEMIC_FEE if service == "prolific" else 0
    return round_up_to_cents(slots * reward * (1 + fee_rate))


def compute_hourly_rate(reward: Decimal, minutes: float) -> Decimal:
    """Convert a `reward` for `minutes` of work to an hourly rate."""
    return reward * 60 / Decimal(str(minutes))


def get_min_hourly_rate(service: str, currency: str | None = None) -> Decimal:
    """Return the provider's minimum hourly rate; the lowest one if `currency` is unknown."""
    if service != "prolific":
        return Decimal(0)
    return PROLIFIC_MIN_HOURLY_RATES.get(currency or "", min(PROLIFIC_MIN_HOURLY_RATES.values()))


def compute_min_reward(hourly_rate: Decimal, minutes: float) -> Decimal:
    """Return the smallest reward that pays `hourly_rate` for `minutes`."""
    return round_up_to_cents(hourly_rate * Decimal(str(minutes)) / 60)


def validate_pay(
    service: str, reward: Decimal, minutes: float, currency: str | None = None
) -> None:
    """Raise NormstudyError if `reward` for `minutes` is below the provider's minimum rate."""
    if reward < (minimum := compute_min_reward(get_min_hourly_rate(service, currency), minutes)):
        floors = " or ".join(f"{name} {floor}" for name, floor in PROLIFIC_MIN_HOURLY_RATES.items())
        rate = compute_hourly_rate(reward, minutes)
        raise NormstudyError(
            f"recruit.reward: {reward} for {minutes:g} minutes is {rate:.2f} an hour, "
            f"under Prolific's floor of {floors}. Pay at least {minimum}."
        )


def from_cents(cents: int | Decimal) -> Decimal:
    """Convert `cents` to currency units."""
    return Decimal(cents).scaleb(-2)


def round_up_to_cents(amount: Decimal) -> Decimal:
    """Round `amount` up to a cent, ignoring division error beyond nine decimals."""
    return round(amount, 9).quantize(CENT, ROUND_UP)
