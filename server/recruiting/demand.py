"""Count the participants whom a study still needs, from its quotas and assignments."""

from collections import Counter
from math import ceil

from sqlalchemy import Connection, func, select
from sqlalchemy.orm import aliased

from normstudy.server.db.models import Assignment, Quota, Rater, State


def count_missing_raters(connection: Connection) -> Counter[int]:
    """Return the minimum number of additional finished assignments of each task, by task id.

    Replacements count only once a task has reached its target, because an exclusion that is based
    on fewer raters may be reversed.
    """
    query = select(Assignment.task_id, func.count()).where(Assignment.state == State.FINISHED)
    finished_counts = dict(connection.execute(query.group_by(Assignment.task_id)).all())
    missing_counts = Counter[int]()
    for quota in connection.execute(select(Quota).where(~Quota.simulated)):
        finished_count = finished_counts.get(quota.task_id, 0)
        replacement_count = quota.replacements if finished_count >= quota.wanted else 0
        missing_counts[quota.task_id] = max(0, quota.wanted + replacement_count - finished_count)
    return missing_counts


def count_missing_participants(connection: Connection, tasks_per_submission: int) -> int:
    """Return the minimum number of additional finishers that fills every quota.

    It is a lower bound, because a provider cannot revoke a slot. It rises if a participant runs
    out of tasks, and is exact while nobody is at work.

    Parameters
    ----------
    connection
        To the study's database.
    tasks_per_submission
        The maximum number of tasks of one participant, who never gets the same task twice.

    Returns
    -------
    int
        It includes the participants who are at work.
    """
    missing_counts = count_missing_raters(connection)
    if tasks_per_submission == 1:
        return missing_counts.total()
    current = aliased(Assignment)
    rows = connection.execute(
        select(Assignment.task_id, Assignment.state, current.nth_task)
        .join(current, current.rater == Assignment.rater)
        .join(Rater, Rater.pseudonym == Assignment.rater)
        .where(current.state == State.ACTIVE, Rater.submission.is_not(None))
    ).all()
    active_rows = [row for row in rows if row.state == State.ACTIVE]
    missing_counts -= Counter(row.task_id for row in active_rows)
    # Those at work take further tasks at no cost, but only tasks that they have not had.
    further_counts = [max(0, tasks_per_submission - row.nth_task) for row in active_rows]
    continuing_count = sum(count > 0 for count in further_counts)
    ineligible_counts = Counter(row.task_id for row in rows if row.nth_task < tasks_per_submission)
    by_total = ceil((missing_counts.total() - sum(further_counts)) / tasks_per_submission)
    by_task = [
        count - (continuing_count - ineligible_counts[task_id])
        for task_id, count in missing_counts.items()
    ]
    return len(active_rows) + max(0, by_total, *by_task)
