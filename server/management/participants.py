"""A study's real participants, and one participant's answers beside the group's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import StatisticsError, correlation, fmean
from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Row, exists, func, or_, select

from normstudy.server.context.study_context import StudyContext
from normstudy.server.db.models import (
    IS_RETRACTED,
    Answer,
    Assignment,
    Decision,
    Exclusion,
    Flag,
    Rater,
    Reply,
    State,
)
from normstudy.study.schema import Pair
from normstudy.study.tasks import Task
from normstudy.study.tasks.trials import Role

PAGE_SIZE = 100

type Rows = Sequence[Row[*tuple[Any, ...]]]


class ItemRating(NamedTuple):
    """A participant's rating of an item, and the mean of the other usable raters of that list."""

    item: str
    rating: float | None  # None for "I don't know this word"
    group_mean: float | None


@dataclass(frozen=True)
class RatedPair:
    """One participant's work on one list of one category-feature pair."""

    pair: Pair
    state: State
    scale_ends: tuple[float, float]
    ratings: list[ItemRating]  # by descending group mean
    exclusions: list[str]
    flags: list[str]

    @property
    def agreement(self) -> float | None:
        """Pearson's r with the group's means, or None if it is undefined."""
        values = [row[1:] for row in self.ratings if None not in row]
        with suppress(StatisticsError):
            return correlation(*zip(*values, strict=True)) if len(values) > 2 else None
        return None


@dataclass(frozen=True)
class Participant:
    """What is stored about one participant. It is private, since it has their id and comment."""

    pseudonym: str
    recruiter_id: str
    replies: Rows  # question, text
    decisions: Rows  # source, kind, reason, decided_at
    pairs: list[RatedPair]


def list_participants(connection: Connection, search: str, page_index: int) -> Rows:
    """Read one page of the real participants, the latest first.

    Parameters
    ----------
    connection
        To the study's database.
    search
        Part of a recruiter id or a pseudonym, in any letter case.
    page_index
        From 0. A page has `PAGE_SIZE` rows, and one more if another page follows.

    Returns
    -------
    sequence of Row
        With `pseudonym`, `recruiter_id`, `consented_at`, `finished_count`, `is_excluded`,
        `is_flagged` and `has_comment`.
    """
    is_own = Assignment.rater == Rater.pseudonym

    def has_row(model: type[Exclusion | Flag | Reply], *conditions: Any) -> ColumnElement[bool]:
        return exists().where(is_own, model.assignment_id == Assignment.id, *conditions)

    finished_count = select(func.count()).where(is_own, Assignment.state == State.FINISHED)
    matches = (c.icontains(search, autoescape=True) for c in (Rater.recruiter_id, Rater.pseudonym))
    query = (
        select(Rater.pseudonym, Rater.recruiter_id, Rater.consented_at)
        .add_columns(finished_count.label("finished_count"), has_row(Flag).label("is_flagged"))
        .add_columns(has_row(Exclusion).label("is_excluded"))
        .add_columns(has_row(Reply, Reply.question == "comment").label("has_comment"))
        .where(~Rater.simulated, or_(*matches))
        .order_by(Rater.consented_at.desc())
    )
    return connection.execute(query.offset(page_index * PAGE_SIZE).limit(PAGE_SIZE + 1)).all()


def find_recruiter_id(connection: Connection, pseudonym: str) -> str | None:
    """Return the id of the real participant with `pseudonym`, or None if there is none."""
    query = select(Rater.recruiter_id).filter_by(pseudonym=pseudonym, simulated=False)
    return connection.scalar(query)


def read_participant(context: StudyContext, pseudonym: str, recruiter_id: str) -> Participant:
    """Read the participant with `pseudonym`, whose id is from `find_recruiter_id`."""
    with context.database.read() as connection:
        replies = select(Reply.question, Reply.text).join(Assignment).filter_by(rater=pseudonym)
        decisions = select(Decision).filter_by(rater=pseudonym)
        own_assignments = (
            select(Assignment).filter_by(rater=pseudonym).order_by(Assignment.nth_task)
        )
        return Participant(
            pseudonym,
            recruiter_id,
            connection.execute(replies).all(),
            connection.execute(decisions).all(),
            [
                _read_rated_pair(connection, context.get_task(assignment.task_id), assignment, pair)
                for assignment in connection.execute(own_assignments).all()
                for pair in context.get_task(assignment.task_id).pairs
            ],
        )


def _read_rated_pair(
    connection: Connection, task: Task, assignment: Row[*tuple[Any, ...]], pair: Pair
) -> RatedPair:
    is_own = Assignment.id == assignment.id
    is_excluded = exists().where(
        Exclusion.assignment_id == Assignment.id, Exclusion.feature == pair.feature
    )
    is_peer = (Assignment.task_id == assignment.task_id) & (Assignment.state == State.FINISHED)
    own_means = _read_item_means(connection, task, pair, is_own)
    group_means = _read_item_means(connection, task, pair, is_peer & ~is_own & ~is_excluded)
    ratings = [ItemRating(item, mean, group_means.get(item)) for item, mean in own_means.items()]
    ratings.sort(key=lambda row: (row.group_mean is None, -(row.group_mean or 0), row.item))
    exclusions, flags = (
        list(
            connection.scalars(
                select(model.reason).filter_by(assignment_id=assignment.id, feature=pair.feature)
            )
        )
        for model in (Exclusion, Flag)
    )
    scale = task.features[task.pairs.index(pair)].scale
    scale_ends = scale.minimum, scale.maximum
    return RatedPair(pair, State(assignment.state), scale_ends, ratings, exclusions, flags)


def _read_item_means(
    connection: Connection, task: Task, pair: Pair, condition: ColumnElement[bool]
) -> dict[str, float | None]:
    """Average each item's scores over the assignments that match `condition`."""
    responses = (Answer.item, Answer.rating, Answer.response)
    query = select(*responses, func.count()).join(Assignment).where(condition, ~IS_RETRACTED)
    counts_by_item: dict[str, Counter[float]] = defaultdict(Counter)
    for key, rating, response, count in connection.execute(query.group_by(*responses)):
        _, trial, feature = task.prompts[key]
        if feature.name != pair.feature or trial.role in (Role.CHECK, Role.PRACTICE, Role.RETEST):
            continue
        value = rating if response is None else from_json(response)
        scores = [] if value is None else feature.scale.score_response(value)
        for index, item in enumerate(trial.items):
            counts_by_item[item.id].update({scores[index]: count} if scores else {})
    return {
        item: fmean(counts.keys(), counts.values()) if counts else None
        for item, counts in counts_by_item.items()
    }
