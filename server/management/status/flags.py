"""The raters whom the live cleaning has flagged, whether they are excluded or kept."""

from typing import NamedTuple

from sqlalchemy import Connection, literal, select, union_all

from normstudy.server.db.models import Assignment, Exclusion, Flag, Rater, StoredTask
from normstudy.study.schema import Pair

MAX_FLAGGED_RATERS = 100

_FLAGS = union_all(
    *(
        select(model.assignment_id, model.feature, model.reason_code, model.reason).add_columns(
            literal(model is Exclusion).label("is_excluded")
        )
        for model in (Exclusion, Flag)
    )
).subquery()
_SELECT_FLAGS = (
    select(_FLAGS, Rater.recruiter_id, Rater.pseudonym, StoredTask.category)
    .join_from(_FLAGS, Assignment, Assignment.id == _FLAGS.c.assignment_id)
    .join(Rater, Rater.pseudonym == Assignment.rater)
    .join(StoredTask, StoredTask.id == Assignment.task_id)
    .where(~StoredTask.simulated)
    .order_by(Assignment.started_at.desc(), _FLAGS.c.feature)
    .limit(MAX_FLAGGED_RATERS)
)


class FlaggedRater(NamedTuple):
    """One rater's flag on one category-feature pair. It is private, since it has their id."""

    recruiter_id: str
    pseudonym: str
    pair: Pair
    is_excluded: bool
    reason_code: str | None  # the value of a ReasonCode; None if release 0.1.0 stored it
    reason: str


def read_flagged_raters(connection: Connection) -> list[FlaggedRater]:
    """Read the latest `MAX_FLAGGED_RATERS` flags of real raters, the latest first."""
    return [
        FlaggedRater(
            row.recruiter_id,
            row.pseudonym,
            Pair(row.category, row.feature),
            row.is_excluded,
            row.reason_code,
            row.reason,
        )
        for row in connection.execute(_SELECT_FLAGS)
    ]
