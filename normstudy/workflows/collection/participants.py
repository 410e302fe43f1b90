"""Read the participants' replies, and the decisions about them."""

import pandas as pd
from sqlalchemy import ColumnElement, Connection, select

from normstudy.analysis.data.participants import add_participant_columns
from normstudy.analysis.data.schema import DECISION_COLUMNS
from normstudy.server.context.slots import HAS_ANSWERS
from normstudy.server.db.models import Assignment, Decision, ExclusionSource, Reply, StoredTask


def read_replies(connection: Connection, *conditions: ColumnElement[bool]) -> pd.DataFrame:
    """Read `rater, question, reply, assignment_id` in task order, without free text."""
    query = (
        select(Assignment.rater, Reply.question, Reply.text.label("reply"), Reply.assignment_id)
        .select_from(Reply)
        .join(Assignment)
        .join(StoredTask)
        .where(*conditions, ~Reply.is_free_text, HAS_ANSWERS)
        .order_by(Assignment.rater, Reply.question, Assignment.nth_task)
    )
    return pd.read_sql(query, connection)


def add_decisions(connection: Connection, ratings: pd.DataFrame) -> pd.DataFrame:
    """Add `DECISION_COLUMNS` to `ratings` if any of its participants has a decision."""
    # A provider's rejection comes last, so it supersedes the researcher's decision.
    query = select(Decision).order_by(Decision.source == ExclusionSource.PROVIDER)
    rows = {
        row.rater: (row.kind, f"{row.decided_at:%Y-%m-%dT%H:%M:%SZ}", row.reason)
        for row in connection.execute(query)
    }
    if not (rows and ratings.get("participant", ratings["rater"]).isin(rows).any()):
        return ratings
    decisions = pd.DataFrame.from_dict(rows, orient="index", columns=DECISION_COLUMNS)
    return add_participant_columns(ratings, decisions)
