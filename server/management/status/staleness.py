"""Find the pairs whose stored cleaning result is out of date. The job and the status share this."""

from typing import NamedTuple

from sqlalchemy import Connection, and_, func, select

from normstudy.server.db.models import (
    FEATURE_SEPARATOR,
    Amendment,
    Assignment,
    Decision,
    PairStatus,
    State,
    StoredTask,
)
from normstudy.study.schema import DecisionKind, Pair, Study

_IS_FINISHED = and_(Assignment.task_id == StoredTask.id, Assignment.state == State.FINISHED)
_SELECT_PROGRESS = (
    select(StoredTask.category, StoredTask.feature)
    .add_columns(func.count(Assignment.id), func.max(Assignment.finished_at))
    .outerjoin(Assignment, _IS_FINISHED)
    .where(~StoredTask.simulated)
    .group_by(StoredTask.category, StoredTask.feature)
)
# Adding, replacing or deleting a decision changes at least one of these values.
_SELECT_DECISIONS = (
    select(StoredTask.category, StoredTask.feature, func.count(), func.max(Decision.decided_at))
    .add_columns(func.count().filter(Decision.kind == DecisionKind.KEPT))
    .join(Assignment, _IS_FINISHED)
    .join(Decision, Decision.rater == Assignment.rater)
    .where(~StoredTask.simulated)
    .group_by(StoredTask.category, StoredTask.feature)
)


class StaleGroup(NamedTuple):
    """The pairs that are rated together, and must be cleaned again."""

    category: str
    features: str  # as in `StoredTask.feature`
    pairs: list[Pair]
    finished_count: int
    cache_key: str  # to store as `PairStatus.basis`


def find_stale_groups(connection: Connection, study: Study) -> list[StaleGroup]:
    """Return the groups for which any input of the live cleaning has changed since its last run."""
    statuses = connection.execute(select(PairStatus))
    cache_keys = {Pair(status.category, status.feature): status.basis for status in statuses}
    decisions = {(row[0], row[1]): row[2:] for row in connection.execute(_SELECT_DECISIONS)}
    amended = select(Amendment.category, func.max(Amendment.number)).group_by(Amendment.category)
    amendments = {row[0]: row[1:] for row in connection.execute(amended)}
    settings, groups = f"{study.replacements} {study.serialize_stopping_rule()}", []
    # Defaults are omitted, so that an upgrade does not clean finished pairs again.
    if rules := study.exclusions.model_dump(mode="json", exclude_defaults=True):
        settings += f" {rules}"
    for category, features, finished_count, last_finish in connection.execute(_SELECT_PROGRESS):
        pairs = [Pair(category, feature) for feature in features.split(FEATURE_SEPARATOR)]
        parts = finished_count, last_finish, settings, *decisions.get((category, features), ())
        cache_key = " ".join(map(str, parts + amendments.get(category, ())))
        if cache_keys.get(pairs[0]) != cache_key and (finished_count or pairs[0] in cache_keys):
            groups.append(StaleGroup(category, features, pairs, finished_count, cache_key))
    return groups
