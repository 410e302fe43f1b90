"""The launch parameters that the researcher confirmed, stored so that all replicas share them."""

import json
from decimal import Decimal
from enum import StrEnum
from operator import not_

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from normstudy.errors import NormstudyError
from normstudy.server.db import settings
from normstudy.server.db.engine import Database

# Version 1 is the format of release 0.1.0 and has no "version" key. A format that changes the
# meaning of a key must add one. A key that was added since is stored only if it has a value.
FORMAT_VERSION = 1


class PausedBy(StrEnum):
    """The source of a posting's pause. The values are stored."""

    RESEARCHER = "researcher"  # with `normstudy pause`
    PROVIDER_WEBSITE = "site"
    CAPACITY_SYNC = "normstudy"


class Launch(BaseModel):
    """The launch record. Each alias is a stored key, which stays when its field is renamed."""

    model_config = ConfigDict(frozen=True, validate_by_name=True)

    api_url: str = Field(alias="service_address")
    reference: str = Field(alias="reference")  # identifies the posting after a lost response
    draft_terms: str = Field(alias="terms")  # the inputs of the draft, to detect an edit
    frozen_keys: dict[str, str] = Field(alias="frozen")  # of [recruit], fixed once published
    posting_id: str | None = Field(default=None, alias="posting_id")
    is_published: bool = Field(default=False, alias="is_published")
    completion_code: str = Field(alias="completion_code")
    currency: str = Field(alias="currency")
    reward: Decimal = Field(alias="reward")
    slot_cost: Decimal = Field(alias="place_cost")  # including fees, rounded up to a cent
    max_slots: int = Field(alias="most_places")
    max_assignments: int = Field(alias="seats")  # active or finished, within the budget
    # The rewards that count against the budget minus the taken slots, at the last synchronization.
    reward_offset: int = Field(default=0, alias="reward_offset", exclude_if=not_)
    paused_by: PausedBy | None = Field(default=None, alias="paused_by")
    # The provider's own words for each filter, by key of [recruit].
    filter_descriptions: dict[str, str] = Field(default={}, alias="filters", exclude_if=not_)
    # A digest of each field of the posting, as `launch --draft` left it on the provider.
    draft_digests: dict[str, str] = Field(default={}, alias="draft_digests", exclude_if=not_)
    # The fields that were edited on the provider's website, before it was published there.
    edited_fields: tuple[str, ...] = Field(default=(), alias="edited_fields", exclude_if=not_)
    tasks_per_submission: int = Field(
        default=1, alias="tasks_per_submission", exclude_if=lambda count: count == 1
    )

    @property
    def is_draft(self) -> bool:
        """Whether `launch --draft` made the posting, and it is not known to be published."""
        return bool(self.draft_digests) and not self.is_published


def read_launch(connection: Connection) -> Launch | None:
    """Return the stored launch record, or None if there is none.

    Raises
    ------
    NormstudyError
        If the record's format version is not FORMAT_VERSION.
    """
    if not (text := settings.read_setting(connection, settings.LAUNCH)):
        return None
    record = json.loads(text)
    if (version := record.get("version", 1)) != FORMAT_VERSION:
        raise NormstudyError(
            f"The launch record has version {version}, not {FORMAT_VERSION}. Upgrade normstudy."
        )
    return Launch.model_validate(record)


def save_launch(database: Database, launch: Launch, **changes: object) -> Launch:
    """Store and return a copy of `launch` in which the fields in `changes` are replaced."""
    launch = launch.model_copy(update=changes)
    with database.begin_exclusive() as connection:
        write_launch(connection, launch)
    return launch


def write_launch(connection: Connection, launch: Launch) -> None:
    """Store `launch` in a `Database.begin_exclusive` transaction."""
    settings.write_setting(connection, settings.LAUNCH, launch.model_dump_json(by_alias=True))


def delete_launch(database: Database) -> None:
    """Delete the launch record."""
    with database.begin_exclusive() as connection:
        settings.write_setting(connection, settings.LAUNCH, None)
