"""Let a lab run a study whose launch record came from an upload, and so cannot be trusted."""

import json
from decimal import Decimal

from sqlalchemy import func, select

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import Launch, read_launch, save_launch
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.db.models import Payment
from normstudy.server.lab.lab import Lab
from normstudy.server.lab.studies.lab_study import LabStudy
from normstudy.server.recruiting.capacity import LOCK_TIMEOUT_SECONDS
from normstudy.server.recruiting.launch import relocation
from normstudy.server.recruiting.providers import interface
from normstudy.server.recruiting.providers.registry import create_provider
from normstudy.study.recruit import round_up_to_cents
from normstudy.study.schema import Study


def read_address(database: Database) -> str | None:
    """Return the address to which a study was moved or at which it was launched, if any."""
    with database.read() as connection:
        url, launch = settings.read_setting(connection, settings.MOVED_TO), read_launch(connection)
        url = url or settings.read_setting(connection, relocation.DESTINATION)
    if launch and not url:
        url = str(json.loads(launch.frozen_keys.get("url", "null")))
    return relocation.parse_address(url) if url else None


def authorize_launch(lab_study: LabStudy, study: Study, member_id: int) -> Launch | None:
    """Return the study's launch record, if any, after charging its budget to the member.

    Raises
    ------
    NormstudyError
        If the member may not spend, or `study` or the payment records would evade the budget.
    """
    with lab_study.database.read() as connection:
        launch = read_launch(connection)
        min_cents = connection.scalar(select(func.min(Payment.cost_cents))) or 0
    if launch and not (study.recruit and study.recruit.is_paid):
        raise NormstudyError("The study was launched, but recruit.service is not a paid service.")
    if min_cents < 0:
        raise NormstudyError(f"The study has a payment record of {min_cents} cents.")
    if launch:
        lab_study.authorize_budget(member_id, study)
    return launch


def take_over(lab: Lab, lab_study: LabStudy, study: Study, member_id: int, url: str) -> None:
    """Make `lab_study`, whose definition is `study` and address `url`, recruit and pay.

    Raises
    ------
    NormstudyError
        From `authorize_launch`, or if the posting is open, is not in the lab's account, or belongs
        to another study of the lab.
    """
    with lab_study.database.acquire_provider_lock(LOCK_TIMEOUT_SECONDS):
        if launch := authorize_launch(lab_study, study, member_id):
            _validate_unclaimed(lab, lab_study.key, launch)
            save_launch(lab_study.database, _verify_with_provider(study, launch))
        relocation.write_address(lab_study.database, url, is_own=True)


def _validate_unclaimed(lab: Lab, own_key: str, launch: Launch) -> None:
    for key, name in lab.list_studies(archived=True):
        with lab.open_study(key, name).database.read() as connection:
            other = read_launch(connection)
            is_moved = settings.read_setting(connection, settings.MOVED_TO)
        is_same = other and (
            other.reference == launch.reference
            or (launch.posting_id and other.posting_id == launch.posting_id)
        )
        if is_same and not is_moved and key != own_key:
            raise NormstudyError("Another study of this lab already recruits through this posting.")


def _verify_with_provider(study: Study, launch: Launch) -> Launch:
    """Return `launch` with the provider's own prices, on which the budget's limit depends."""
    provider = create_provider(study)
    if not isinstance(provider, interface.RecruitmentProvider):
        raise NormstudyError('recruit.service is "link", but the study was launched.')
    is_same_api = launch.api_url == provider.get_api_url()
    posting_id = provider.find_posting_id(launch.reference) if is_same_api else None
    if not posting_id or launch.posting_id not in (None, posting_id):
        raise NormstudyError(
            f"The lab's {provider.name} account does not have this study's posting, under the "
            f'internal name "{launch.reference}".'
        )
    if provider.fetch_posting(posting_id).state is interface.PostingState.OPEN:
        raise NormstudyError(f"The study is still recruiting. Pause it on {provider.name} first.")
    reward = max(launch.reward, provider.recruit.reward or Decimal(0))
    if isinstance(provider, interface.DraftProvider):
        reward = provider.fetch_terms(posting_id).reward
    slot_cost = max(launch.slot_cost, round_up_to_cents(provider.get_price(reward, 1)))
    return launch.model_copy(update={"reward": reward, "slot_cost": slot_cost})
