"""The ORM models of a lab's control database. Answers are only in each study's own database."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from normstudy.server.db.models import Base

_TYPES = {str: sa.Text, datetime: sa.DateTime, dict[str, str]: sa.JSON, dict[str, Any]: sa.JSON}


class JobBase(DeclarativeBase):
    """The tables of the job queue. A study's database has them too, for `serve`."""

    metadata = sa.MetaData(naming_convention=Base.metadata.naming_convention)
    type_annotation_map = _TYPES


class FileChunk(JobBase):
    """A part of a stored file; see files.py."""

    __tablename__ = "file_chunks"

    file_id: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(index=True)  # a study's key or a job's id
    data: Mapped[bytes]


class Job(JobBase):
    """A request for background work, and its progress or result."""

    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    scope: Mapped[str] = mapped_column(index=True)  # who may see it, such as a study's key
    kind: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    inputs: Mapped[dict[str, str]]  # file ids, by name
    outputs: Mapped[dict[str, str]]
    state: Mapped[str] = mapped_column(index=True)
    attempt: Mapped[int]  # only the runner that holds the latest attempt may write
    message: Mapped[str]  # the current step, or the cause of a failure
    percent: Mapped[int]  # of the current step
    withdrawal_count: Mapped[int]  # at the start; after a later one, the outputs are deleted
    created_at: Mapped[datetime]
    updated_at: Mapped[datetime]  # while it runs, a heartbeat


class LabBase(DeclarativeBase):
    """The other tables of the control database."""

    metadata = sa.MetaData(naming_convention=Base.metadata.naming_convention)
    type_annotation_map = _TYPES


# The same columns as in a study's database, so that db/settings.py serves both.
Base.metadata.tables["settings"].to_metadata(LabBase.metadata)


class Member(LabBase):
    """A person who can sign in, once they have set a password."""

    __tablename__ = "members"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str | None] = mapped_column(unique=True)  # NULL until the owner has set up
    password_hash: Mapped[str | None]
    is_owner: Mapped[bool]
    is_removed: Mapped[bool]  # the row stays, since the audit log refers to it
    can_spend: Mapped[bool]
    budget_cents: Mapped[int] = mapped_column(sa.BigInteger)  # over all studies


class Credential(LabBase):
    """A sign-in, or a one-time link. Only the hash of its token is stored."""

    __tablename__ = "credentials"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    member_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"), index=True)
    kind: Mapped[str]
    expires_at: Mapped[datetime]


class SignInAttempt(LabBase):
    """A recent sign-in that has not succeeded, for the rate limit."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    email_hash: Mapped[str]
    network_hash: Mapped[str]
    at: Mapped[datetime]


class HostedStudy(LabBase):
    """A study of the lab."""

    __tablename__ = "studies"

    key: Mapped[str] = mapped_column(primary_key=True)  # names its SQLite file or Postgres schema
    name: Mapped[str] = mapped_column(unique=True)  # in its URLs
    owner_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"))
    is_archived: Mapped[bool]
    created_at: Mapped[datetime]


class Collaborator(LabBase):
    """A member who was added to a study."""

    __tablename__ = "collaborators"

    study_key: Mapped[str] = mapped_column(
        sa.ForeignKey("studies.key", ondelete="CASCADE"), primary_key=True
    )
    member_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"), primary_key=True)


class StudyVersion(LabBase):
    """A saved study file. The study's own database records which version is current."""

    __tablename__ = "study_versions"

    id: Mapped[str] = mapped_column(primary_key=True)
    # Not a foreign key, since the first version is stored before the study is listed.
    study_key: Mapped[str] = mapped_column(index=True)
    text: Mapped[str]
    files: Mapped[dict[str, str]]  # file ids, by the name that `text` uses
    author_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"))
    saved_at: Mapped[datetime]


class Commitment(LabBase):
    """A part of a study's recruit.budget, charged to the member who authorized it."""

    __tablename__ = "commitments"

    id: Mapped[int] = mapped_column(primary_key=True)
    study_key: Mapped[str] = mapped_column(index=True)  # it outlasts the study
    member_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"), index=True)
    cents: Mapped[int] = mapped_column(sa.BigInteger)


class AuditRecord(LabBase):
    """One action of a member. It names a participant only by pseudonym."""

    __tablename__ = "audit_records"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    member_id: Mapped[int] = mapped_column(sa.ForeignKey("members.id"))
    study_name: Mapped[str | None]
    action: Mapped[str]
    detail: Mapped[str]
