"""Validate a study and its server before participants are sent to it."""

import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from normstudy.errors import NormstudyError, format_list
from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.recruiting.launch.database_copy import validate_not_a_copy
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.study.recruit import validate_completion_url

TIMEOUT_SECONDS = 15


def validate_readiness(context: StudyContext) -> None:
    """Raise NormstudyError unless [recruit] is complete and `recruit.url` serves this study."""
    recruit, wording = get_provider(context).recruit, context.study.wording
    required_keys = ["url"] if recruit.service == "link" else ["url", "reward", "minutes", "budget"]
    if missing_keys := [f"recruit.{key}" for key in required_keys if not getattr(recruit, key)]:
        raise NormstudyError(f"To launch, the study file needs {format_list(missing_keys)}.")
    validate_completion_url(recruit)
    if recruit.service == "prolific" and not (recruit.has_language_filter or wording.is_english):
        raise NormstudyError(
            f'wording.language is "{wording.language}", but recruit.languages is not set, so '
            'Prolific would not filter by language. Set it, as in languages = ["Spanish"], or '
            "set first_language, or write languages = [] to admit anyone."
        )
    _validate_server(context, str(recruit.url))


def compute_identity(context: StudyContext, challenge: str) -> str:
    """Return a signature of `challenge` that depends on the database, study file and API URL."""
    api_url = ""
    # Workers verify submissions and the main process adds slots, so both need credentials.
    with suppress(NormstudyError):
        api_url = get_provider(context).get_api_url()
    study_digest = compute_digest(context.study.model_dump_json())
    return context.tokens.compute_mac("identity", f"{challenge} {api_url} {study_digest}")


def _validate_server(context: StudyContext, url: str) -> None:
    if not is_loopback(get_provider(context).get_api_url()):
        if is_loopback(url) or not url.startswith("https://"):
            raise NormstudyError(f"recruit.url must be a public https:// URL, got {url}.")
        if not context.study.wording.has_own_consent:
            raise NormstudyError(
                "wording.consent still has the built-in text. Set it to the text that your ethics "
                "board approved, as consent under [wording]."
            )
    challenge, identity_url = secrets.token_hex(), f"{url}/identity"
    try:
        response = httpx.get(identity_url, params={"challenge": challenge}, timeout=TIMEOUT_SECONDS)
    except httpx.HTTPError as error:
        raise NormstudyError(
            f"No response from {url} ({type(error).__name__}). Start `normstudy serve` there."
        ) from None
    if response.text != compute_identity(context, challenge):
        raise NormstudyError(
            f"{url} is not serving this study in its current version. Restart `normstudy serve` "
            "there, with this study file, this database and the same provider credentials."
        )
    validate_not_a_copy(context, url)


def is_loopback(url: str) -> bool:
    """Return whether the host of `url` is this machine."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
