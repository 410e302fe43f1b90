"""Convert stored responses to rows of the ratings table, with one row for each scored item.

A study can have millions of answers, so each is handled as indices into two small tables, of the
assignments and of the prompts. Only the finished table has all their columns.
"""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, repeat
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, select

from normstudy.analysis.arrays import FloatArray, IndexArray
from normstudy.analysis.data.schema import PAIR_COLUMNS, SCHEMA, find_retest_rows
from normstudy.server.context.amendments.history import group_item_histories, read_changes
from normstudy.server.context.quotas import read_task_versions
from normstudy.server.db.models import (
    IS_RETRACTED,
    SHOWN_TASK_ID,
    Answer,
    Assignment,
    State,
    StoredTask,
)
from normstudy.server.survey.responses.signals import SIGNAL_COLUMNS
from normstudy.study.items.edits import ItemHistory
from normstudy.study.tasks import Task
from normstudy.study.tasks.trials import Role

CHECK_TOLERANCE = 0.05  # of the scale's range, since touch input cannot hit a slider's exact end

_PROMPT_COLUMNS = [
    *("task_id", "key", "item_index", "item_count", "category", "feature", "list", "item", "tuple"),
    *("repetition", "practice", "can_swap", "control_value", "expected", "tolerance"),
    "withdrawn",
]
_SEPARATOR = "\x1f"  # no name contains a control character, and JSON escapes them
# An assignment's answers are fetched as one row of joined texts, which halves the time.
_RESPONSE_JSON = func.coalesce(Answer.response, cast(Answer.rating, Text), "null")
_SELECT_ANSWERS = (
    select(Answer.assignment_id)
    .add_columns(
        *(
            func.aggregate_strings(cast(column, Text), _SEPARATOR)
            for column in (Answer.item, _RESPONSE_JSON, Answer.position, Answer.milliseconds)
        )
    )
    .where(~IS_RETRACTED)
    .group_by(Answer.assignment_id)
)

type _Columns = dict[str, np.ndarray]


def read_answers(
    connection: Connection, *conditions: ColumnElement[bool], withdrawn: bool = False
) -> pd.DataFrame:
    """Read the answers of finished and unfinished assignments, under each item's latest id.

    Parameters
    ----------
    connection
        To the study's database, in a snapshot.
    *conditions
        Filters on `StoredTask`.
    withdrawn
        Whether to read the trials that have a withdrawn item, instead of all the others.

    Returns
    -------
    pandas.DataFrame
        The columns of the ratings table, with `assignment_id`, `finished` and `practice`.
    """
    tasks = read_task_versions(connection, *conditions)
    is_simulated = connection.scalar(select(StoredTask.simulated).where(*conditions).limit(1))
    histories = {} if is_simulated else group_item_histories(read_changes(connection))
    prompts = pd.DataFrame(_iter_prompt_rows(tasks, histories), columns=_PROMPT_COLUMNS)
    assignments = _read_assignments(connection, *conditions)
    assignment_ids = select(Assignment.id).join(StoredTask).where(*conditions)
    query = _SELECT_ANSWERS.where(Answer.assignment_id.in_(assignment_ids))
    answers, responses = _read_indexed_answers(connection, query, assignments, prompts)
    answers = _expand_tuples(answers, prompts)
    answers["rating"] = _score_responses(answers, responses, prompts, tasks)
    del answers["response"]
    assignments["failed_checks"] = _count_failed_checks(answers, prompts, len(assignments))
    order = _order_scored_answers(answers, assignments, prompts)
    order = order[prompts["withdrawn"].to_numpy(bool)[answers["prompt"][order]] == withdrawn]
    assignment, prompt = answers.pop("assignment")[order], answers.pop("prompt")[order]
    columns: dict[str, Any] = {}
    for name in [*_list_used_columns(tasks), "assignment_id", "finished", "practice"]:
        if name in answers:
            columns[name] = answers.pop(name)[order]
        elif name in assignments:
            columns[name] = assignments[name].array.take(assignment)
        elif name in prompts:
            columns[name] = prompts[name].array.take(prompt)
    table = pd.DataFrame(columns, copy=False)
    if "swapped" in table:
        table["swapped"] &= prompts["can_swap"].to_numpy(bool)[prompt]
    if any(feature.scale.allow_unknown for task in tasks.values() for feature in task.features):
        is_unknown = table["rating"].isna() & ~table["practice"] & ~find_retest_rows(table)
        by_rater = is_unknown.groupby([table["assignment_id"], table["feature"]])
        table["n_unknown"] = by_rater.transform("sum")
    return table


def normalize_signals(table: pd.DataFrame) -> pd.DataFrame:
    """Drop signal columns without a value. The rest are int, or float if any value is missing."""
    missing = table.filter(list(SIGNAL_COLUMNS)).isna()
    dtypes = {name: float if has_missing else int for name, has_missing in missing.any().items()}
    return table.astype(dtypes).drop(columns=missing.columns[missing.all()])


def _list_used_columns(tasks: Mapping[int, Task]) -> list[str]:
    features = [feature for task in tasks.values() for feature in task.features]
    has_lists = any(task.list_number for task in tasks.values())
    is_used = {
        "participant": has_lists,
        "list": has_lists,
        "swapped": any(feature.scale.swap_ends for feature in features),
        "control_value": any(feature.controls for feature in features),
        "failed_checks": any(task.attention_checks for task in tasks.values()),
        "repetition": any(task.repeated for task in tasks.values()),
        "tuple": any(task.tuples for task in tasks.values()),
    }
    return [name for name in SCHEMA if is_used.get(name, True)]


def _iter_prompt_rows(
    tasks: Mapping[int, Task], histories: Mapping[str, ItemHistory]
) -> Iterator[tuple[object, ...]]:
    """Yield the `_PROMPT_COLUMNS` of each item of each prompt."""
    for task_id, task in tasks.items():
        history = histories.get(task.category)
        for key, trial, feature in task.prompts.values():
            # A practice item is not amended, even if it has the id of a rated one.
            edits = None if trial.role is Role.PRACTICE else history
            is_withdrawn = bool(edits and any(edits.is_withdrawn(i.id) for i in trial.items))
            scale, is_check = feature.scale, trial.role is Role.CHECK
            expected = scale.score_response(trial.expected) if is_check else None
            for index in range(scale.items_per_trial):
                item = trial.id if is_check else trial.items[index].id
                current_id = edits.get_current_id(item) if edits else item
                yield (
                    *(task_id, key, index, scale.items_per_trial, task.category, feature.name),
                    *(task.list_name or task.list_number, current_id, trial.tuple_number or np.nan),
                    *(2 if trial.role is Role.RETEST else 1, trial.role is Role.PRACTICE),
                    *(scale.swap_ends, feature.controls.get(item, np.nan)),
                    expected[index] if expected else np.nan,
                    CHECK_TOLERANCE * (scale.maximum - scale.minimum),
                    is_withdrawn,
                )


def _read_assignments(connection: Connection, *conditions: ColumnElement[bool]) -> pd.DataFrame:
    query = (
        select(Assignment.id.label("assignment_id"), SHOWN_TASK_ID.label("task_id"))
        .add_columns(Assignment.rater)
        .add_columns(Assignment.swapped, (Assignment.state == State.FINISHED).label("finished"))
        .add_columns(StoredTask.list_number, *SIGNAL_COLUMNS.values())
        .join_from(Assignment, StoredTask)
        .where(*conditions)
    )
    assignments = normalize_signals(pd.read_sql(query, connection))
    # A participant with two lists rates the calibrators twice, so each list is a separate rater.
    list_numbers = assignments.pop("list_number")
    by_list = assignments["rater"] + "-list" + list_numbers.astype(str)
    rater_ids = by_list.where(list_numbers > 0, assignments["rater"])
    return assignments.assign(rater=rater_ids, participant=assignments["rater"])


def _read_indexed_answers(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    assignments: pd.DataFrame,
    prompts: pd.DataFrame,
) -> tuple[_Columns, list[str]]:
    """Return the answers, and the distinct JSON texts into which their `response` is an index.

    `assignment` is an index into `assignments`, and `prompt` that of the prompt's first row.
    """
    first_rows: dict[int, dict[str, int]] = defaultdict(dict)
    for index, task_id, key in prompts.loc[prompts["item_index"] == 0, :"key"].itertuples():
        first_rows[task_id][key] = index
    indices = {
        assignment_id: (index, first_rows[task_id])
        for index, assignment_id, task_id in assignments[["assignment_id", "task_id"]].itertuples()
    }
    response_indices: dict[str, int] = defaultdict(count().__next__)
    names = ("assignment", "prompt", "response", "position", "milliseconds")
    columns = {name: array("q") for name in names}
    for assignment_id, *texts in connection.execute(query):
        keys, responses, positions, times = (text.split(_SEPARATOR) for text in texts)
        index, prompt_indices = indices[assignment_id]
        columns["assignment"].extend(repeat(index, len(keys)))
        columns["prompt"].extend(map(prompt_indices.__getitem__, keys))
        columns["response"].extend(map(response_indices.__getitem__, responses))
        columns["position"].extend(map(int, positions))
        columns["milliseconds"].extend(map(int, times))
    return {name: np.asarray(values) for name, values in columns.items()}, list(response_indices)


def _expand_tuples(answers: _Columns, prompts: pd.DataFrame) -> _Columns:
    """Repeat each answer for each item of its trial, with `prompt` indexing that item's row."""
    counts = prompts["item_count"].to_numpy(int)[answers["prompt"]]
    if (counts == 1).all():
        return answers
    expanded = {name: values.repeat(counts) for name, values in answers.items()}
    expanded["prompt"] += np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    return expanded


def _score_responses(
    answers: _Columns, responses: list[str], prompts: pd.DataFrame, tasks: Mapping[int, Task]
) -> FloatArray:
    """Return the rating of each of `answers`, scoring each distinct response once."""
    scales = {feature.name: feature.scale for task in tasks.values() for feature in task.features}
    target, targets = pd.MultiIndex.from_frame(prompts[["feature", "item_index"]]).factorize()
    codes, distinct = pd.factorize(target[answers["prompt"]] * len(responses) + answers["response"])
    scores = np.full(len(distinct), np.nan)
    for code, key in enumerate(distinct):
        feature, index = targets[key // len(responses)]
        if (response := json.loads(responses[key % len(responses)])) is not None:
            scores[code] = scales[feature].score_response(response)[index]
    return np.asarray(scores[codes])


def _count_failed_checks(
    answers: _Columns, prompts: pd.DataFrame, assignment_count: int
) -> IndexArray:
    """Return the number of attention checks that each assignment failed."""
    rows = prompts["expected"].notna().to_numpy()[answers["prompt"]]
    checks = prompts.take(answers["prompt"][rows]).assign(assignment=answers["assignment"][rows])
    passed = (checks["expected"] - answers["rating"][rows]).abs() <= checks["tolerance"]
    failures = checks.loc[~passed.to_numpy(), ["assignment", "key"]].drop_duplicates()
    return np.bincount(failures["assignment"], minlength=assignment_count)


def _order_scored_answers(
    answers: _Columns, assignments: pd.DataFrame, prompts: pd.DataFrame
) -> IndexArray:
    """Return the indices of the answers other than checks, by pair, rater, position and item."""
    prompt = answers["prompt"]
    keys = (
        prompts.groupby(PAIR_COLUMNS).ngroup().to_numpy()[prompt],
        pd.factorize(assignments["rater"], sort=True)[0][answers["assignment"]],
        answers["position"],
    )
    shape = tuple(key.max(initial=0) + 1 for key in keys)
    # The sort is stable, so the items of a tuple stay in order.
    order = np.ravel_multi_index(keys, shape).argsort(kind="stable")
    return order[prompts["expected"].isna().to_numpy()[prompt[order]]]
