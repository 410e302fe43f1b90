"""The ORM models. Each attribute is named after its column, which only a migration changes."""

from datetime import UTC, date, datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def get_utc_now() -> datetime:
    """Return the UTC time as a naive datetime, since SQLite cannot store a time zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class State(StrEnum):
    """The state of an assignment."""

    ACTIVE = "active"
    EXPIRED = "expired"  # its slot has been released, but it can still be finished
    FINISHED = "finished"


class ExclusionSource(StrEnum):
    """What decided an exclusion."""

    RULE = "rule"
    RESEARCHER = "researcher"
    PROVIDER = "provider"  # the submission was rejected on the recruiting service


FEATURE_SEPARATOR = "\t"  # no name contains one
# A literal, since a query with a bound parameter cannot use the partial index.
IS_ACTIVE = sa.text("state = 'active'")


class Base(DeclarativeBase):
    """The declarative base, whose `metadata` lists every table."""

    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: sa.Text, datetime: sa.DateTime}  # noqa: RUF012


class Setting(Base):
    """A value that all replicas share; settings.py names them."""

    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class StoredTask(Base):
    """A task as it was shown. Real and simulated raters each have their own rows."""

    __tablename__ = "tasks"

    # A hash of the rest, so a worker that caches a task by its id never has a stale entry.
    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    simulated: Mapped[bool]
    category: Mapped[str]
    feature: Mapped[str]  # the names of its features, joined by FEATURE_SEPARATOR
    list_number: Mapped[int]
    definition: Mapped[str]  # the Task as JSON


class TaskVersion(Base):
    """A task after an amendment. It shares the quota of `task_id`, which keeps the original."""

    __tablename__ = "task_versions"

    # A hash, as for a task. The two kinds of id share one namespace in tokens and caches.
    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    task_id: Mapped[int] = mapped_column(sa.ForeignKey("tasks.id", ondelete="CASCADE"))
    definition: Mapped[str]


class Amendment(Base):
    """One confirmed change to the items or the question; see `Change` and `StoredChange`."""

    __tablename__ = "amendments"

    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    made_at: Mapped[datetime]
    started_count: Mapped[int]
    kind: Mapped[str]
    category: Mapped[str]
    feature: Mapped[str]
    old_item: Mapped[str]
    new_item: Mapped[str]
    old_text: Mapped[str]
    new_text: Mapped[str]


class Quota(Base):
    """A task's slot counts. Every allocation reads all these rows, so they have few columns."""

    __tablename__ = "quotas"

    task_id: Mapped[int] = mapped_column(sa.ForeignKey("tasks.id"), primary_key=True)
    simulated: Mapped[bool]
    number: Mapped[int]  # the task's index in the study file
    wanted: Mapped[int]  # the target count of usable raters
    replacements: Mapped[int]  # additional slots, opened for excluded raters
    taken: Mapped[int]  # assignments that are active or finished
    version_id: Mapped[int | None] = mapped_column(sa.BigInteger)  # to assign; NULL is the original


class Consent(Base):
    """A consent text that participants were shown."""

    __tablename__ = "consents"

    digest: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    covers_signals: Mapped[bool | None]  # whether the text discloses the browser signals


class StoredWording(Base):
    """A version of the rating page's wording; see wording_versions.py."""

    __tablename__ = "wordings"

    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    definition: Mapped[str]  # the WordingVersion as JSON


class Rater(Base):
    """A participant who has consented."""

    __tablename__ = "raters"
    __table_args__ = (sa.UniqueConstraint("recruiter_id", "simulated"),)

    pseudonym: Mapped[str] = mapped_column(primary_key=True)
    recruiter_id: Mapped[str]
    simulated: Mapped[bool]
    submission: Mapped[str | None]  # the submission id at the recruitment provider
    owner: Mapped[int] = mapped_column(sa.BigInteger)  # the visitor who consented; see tokens.py
    consent_digest: Mapped[str] = mapped_column(sa.ForeignKey("consents.digest"))
    consented_at: Mapped[datetime]
    # A real participant's case-folded id. NULL for a case variant that release 0.1.0 stored.
    match_key: Mapped[str | None] = mapped_column(index=True, unique=True)


class Assignment(Base):
    """One participant's work on one task."""

    __tablename__ = "assignments"
    __table_args__ = (
        sa.UniqueConstraint("rater", "nth_task"),
        sa.Index(None, "started_at", postgresql_where=IS_ACTIVE, sqlite_where=IS_ACTIVE),
        sa.Index(None, "task_id"),
    )

    # Random, so that after a restore an open page cannot write to another participant's work.
    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    rater: Mapped[str] = mapped_column(sa.ForeignKey("raters.pseudonym"))
    task_id: Mapped[int] = mapped_column(sa.ForeignKey("tasks.id"))
    nth_task: Mapped[int]  # 1 for the participant's first
    swapped: Mapped[bool]  # the rater saw the high end first
    state: Mapped[str]
    code: Mapped[str]
    started_at: Mapped[datetime]
    finished_at: Mapped[datetime | None]
    exclusion: Mapped[str | None]  # written only by release 0.1.0; see `Exclusion`
    wording_id: Mapped[int | None] = mapped_column(sa.BigInteger)  # NULL if 0.1.0 assigned it
    version_id: Mapped[int | None] = mapped_column(sa.BigInteger)  # NULL for the original task
    # Browser signals, NULL until the page reports them; see signals.py.
    webdriver: Mapped[int | None]
    untrusted_events: Mapped[int | None]
    away_seconds: Mapped[int | None]
    copy_events: Mapped[int | None]


# The id of the task or task version that an assignment shows.
SHOWN_TASK_ID = sa.func.coalesce(Assignment.version_id, Assignment.task_id)


class Exclusion(Base):
    """The exclusion of one assignment from the norms of one of its features."""

    __tablename__ = "exclusions"

    assignment_id: Mapped[int] = mapped_column(
        sa.ForeignKey("assignments.id", ondelete="CASCADE"), primary_key=True
    )
    feature: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    reason_code: Mapped[str | None]  # NULL if release 0.1.0 made it
    reason: Mapped[str]


class Flag(Base):
    """What is unusual about an assignment that is kept in the norms of one of its features."""

    __tablename__ = "flags"

    assignment_id: Mapped[int] = mapped_column(
        sa.ForeignKey("assignments.id", ondelete="CASCADE"), primary_key=True
    )
    feature: Mapped[str] = mapped_column(primary_key=True)
    reason_code: Mapped[str]
    reason: Mapped[str]


class Decision(Base):
    """A decision about a participant. Live cleaning turns it into rows of `Exclusion` or `Flag`."""

    __tablename__ = "decisions"

    rater: Mapped[str] = mapped_column(
        sa.ForeignKey("raters.pseudonym", ondelete="CASCADE"), primary_key=True
    )
    source: Mapped[str] = mapped_column(primary_key=True)  # the researcher or the provider
    kind: Mapped[str]  # a DecisionKind
    reason: Mapped[str]  # could identify the participant, so never exported
    decided_at: Mapped[datetime]


class Answer(Base):
    """The latest response to one prompt, which is one trial on one feature, in one assignment."""

    __tablename__ = "answers"
    __table_args__ = ({"sqlite_with_rowid": False},)

    assignment_id: Mapped[int] = mapped_column(sa.ForeignKey("assignments.id"), primary_key=True)
    item: Mapped[str] = mapped_column(primary_key=True)  # the key in `Task.prompts`
    # The response, unswapped: an integer in `rating`, and any other as JSON in `response`.
    # With neither, it is "I don't know this word".
    rating: Mapped[int | None]
    response: Mapped[str | None]
    position: Mapped[int]
    # Since the trial's onset or, in a list, since the previous answer or the opening of the page.
    milliseconds: Mapped[int]
    # A late retry must not overwrite a newer one.
    revision: Mapped[int] = mapped_column(sa.BigInteger)
    author: Mapped[int] = mapped_column(sa.BigInteger)  # the visitor who submitted it
    saved_at: Mapped[datetime]
    # True after "I don't know" is cleared. The row is kept so that its revision supersedes retries.
    retracted: Mapped[bool | None]


# A server of release 0.1.0 overwrites the rating without resetting `retracted`.
IS_RETRACTED = sa.and_(Answer.retracted.is_not(None), Answer.rating.is_(None))


class Reply(Base):
    """An answer to a question about the participant, or a comment."""

    __tablename__ = "replies"

    assignment_id: Mapped[int] = mapped_column(sa.ForeignKey("assignments.id"), primary_key=True)
    question: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    is_free_text: Mapped[bool]  # could identify the participant, so never exported


class ReplyDraft(Base):
    """One visitor's replies to the optional questions of an unfinished assignment."""

    __tablename__ = "reply_drafts"

    assignment_id: Mapped[int] = mapped_column(
        sa.ForeignKey("assignments.id", ondelete="CASCADE"), primary_key=True
    )
    author: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True)
    revision: Mapped[int] = mapped_column(sa.BigInteger)
    replies: Mapped[str]  # a JSON object of texts, by question name


class Screening(Base):
    """The record of a screened-out participant, which stops them from answering again."""

    __tablename__ = "screenings"

    key: Mapped[str] = mapped_column(primary_key=True)  # see screenings.py
    day: Mapped[date]


class Withdrawal(Base):
    """The record of an erased assignment: only what is needed to reconcile its payment."""

    __tablename__ = "withdrawals"

    # From TokenSigner.hash_assignment, so that the task's URL still finds the completion codes.
    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    code: Mapped[str | None]  # the completion code, if the task was finished
    # If a provider pays; see TokenSigner.hash_payee.
    payee: Mapped[str | None] = mapped_column(index=True)
    day: Mapped[date]
    # Set if the participant had finished any task; see TokenSigner.hash_finisher.
    finisher_key: Mapped[str | None] = mapped_column(index=True)


class Payment(Base):
    """A reward or a bonus, recorded before it is sent. It contains no participant id."""

    __tablename__ = "payments"

    key: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    payee: Mapped[str]
    cents: Mapped[int]
    cost_cents: Mapped[int]  # with fees
    is_confirmed: Mapped[bool]
    at: Mapped[datetime]


class PairStatus(Base):
    """The live cleaning's latest result for the real raters of one category-feature pair."""

    __tablename__ = "verdicts"

    category: Mapped[str] = mapped_column(primary_key=True)
    feature: Mapped[str] = mapped_column(primary_key=True)
    basis: Mapped[str]  # a cache key, which changes whenever the pair must be cleaned again
    reliability: Mapped[float | None]
    remark: Mapped[str]
    more_raters: Mapped[int | None]  # the forecast of additional raters for the target reliability
    judged_at: Mapped[datetime]
