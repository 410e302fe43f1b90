"""Describe a study's participants and procedure, for the methods section of a paper."""

import json
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, case, func, select

from normstudy.analysis.data.provenance import Attrition, Provenance
from normstudy.formatting import format_coefficient, format_count
from normstudy.server.context.amendments.history import read_changes
from normstudy.server.context.launch_record import Launch, read_launch
from normstudy.server.context.quotas import read_stored_tasks
from normstudy.server.context.screenings import count_screenings
from normstudy.server.context.study_context import read_time_limit
from normstudy.server.context.wording_versions import read_wording
from normstudy.server.db.models import Assignment, Rater, State, StoredTask, Withdrawal
from normstudy.server.management.status.summary import compute_study_status
from normstudy.server.recruiting.providers.registry import create_provider
from normstudy.server.survey.progress import compute_median_minutes, count_withdrawn_tasks
from normstudy.study.questions import Question
from normstudy.study.recruit import Recruit
from normstudy.study.schema import Study
from normstudy.study.selection import Range
from normstudy.workflows.collection.amendments import describe_amendments
from normstudy.workflows.collection.design import describe_design

_STARTED = select().select_from(Assignment).join(StoredTask).where(~StoredTask.simulated)
_FINISHED = _STARTED.where(Assignment.state == State.FINISHED)
_RATER_DEFINITION = "Each list that a participant rated counts as one rater."


def describe_collection(connection: Connection, study: Study, unknown_count: int) -> Provenance:
    """Describe how the real ratings were collected.

    Parameters
    ----------
    connection
        To a database with at least one finished real assignment.
    study
        The current study file.
    unknown_count
        The number of rows of the ratings table that say that the word was unknown.

    Returns
    -------
    Provenance
        With `procedure`, `attrition` and `notes` set. The notes begin with the study's status.
    """
    recruited = case((Rater.submission.is_not(None), Rater.pseudonym))
    counts = _FINISHED.join(Rater, Rater.pseudonym == Assignment.rater).add_columns(
        func.count(), func.count(Rater.pseudonym.distinct()), func.count(recruited.distinct())
    )
    finished_count, participant_count, recruited_count = connection.execute(counts).one()
    is_rated = StoredTask.id.in_(_FINISHED.add_columns(Assignment.task_id).correlate(None))
    tasks = read_stored_tasks(connection, is_rated).values()
    participants = format_count(participant_count, "participant")
    summary = f"{participants} finished {format_count(finished_count, 'task')}"
    ethics = f" (ethics approval {study.ethics.number})" if study.ethics else ""
    sentences = [f"{summary} online, after giving consent{ethics}."]
    if recruited_count and (launch := read_launch(connection)):
        subset = "them" if recruited_count == participant_count else f"{recruited_count:,} of them"
        sentences.append(f"We recruited {subset} through {_describe_launch(study, launch)}.")
    sentences += _describe_screening(connection)
    sentences += describe_design(tasks)
    if unknown_count:
        answers = format_count(unknown_count, "answer")
        sentences.append(f"We omitted {answers} saying that the word was unknown.")
    sentences += _describe_outcome(connection, study, finished_count)
    amendments = list(describe_amendments(read_changes(connection)))
    status = compute_study_status(connection, study, read_time_limit(connection, study))
    notes = [f"Status: {status.summary}", *filter(None, [status.fix]), *amendments]
    sentences += amendments
    # Without lists, a participant has one rater id, so the analysis can count participants itself.
    if finished_count > participant_count and any(task.list_number for task in tasks):
        sentences.append(_RATER_DEFINITION)
        notes.append(f"{summary}. {_RATER_DEFINITION}")
    # The next step is for the researcher, and can name the budget.
    return Provenance(
        notes=tuple(notes),
        private_notes=frozenset([status.fix]),
        procedure=" ".join(sentences),
        attrition=_count_attrition(connection, participant_count),
    )


def _count_attrition(connection: Connection, finisher_count: int) -> Attrition:
    consented = connection.scalar(select(func.count(Rater.pseudonym)).where(~Rater.simulated)) or 0
    # A withdrawal is a row for each task, and only a finisher's rows can be linked.
    key = Withdrawal.finisher_key
    withdrew = select(func.count(key.distinct()) + func.count(Withdrawal.id) - func.count(key))
    return Attrition(
        screened_out=count_screenings(connection),
        withdrew=connection.scalar(withdrew) or 0,
        unfinished=consented - finisher_count,
    )


def _describe_launch(study: Study, launch: Launch) -> str:
    provider = create_provider(study)
    # The study file's filters may have been edited since the launch.
    values = {key: json.loads(text) for key, text in launch.frozen_keys.items()}
    values["age"] = Range(**values["age"]) if "age" in values else None
    recruit = Recruit(service=provider.recruit.service).model_copy(update=values)
    recruit = recruit.apply_default_filters()
    descriptions = (
        recruit.countries and f"living in {' or '.join(recruit.countries)}",
        recruit.languages and f"fluent in {' or '.join(recruit.languages)}",
        recruit.first_language
        and f"whose first language was {' or '.join(recruit.first_language)}",
        recruit.age and f"aged {recruit.age}",
        recruit.sex and f"whose sex was {' or '.join(recruit.sex).lower()}",
        recruit.device and f"using a {' or '.join(recruit.device)} device",
        recruit.min_approved
        and f"with at least {format_count(recruit.min_approved, 'approved task')}",
        recruit.min_approval_rate
        and f"with an approval rate of at least {recruit.min_approval_rate}%",
        recruit.exclude_studies
        and f"who had not taken part in {len(recruit.exclude_studies):,} of our earlier studies",
        *(
            f'matching the filter "{description}"'
            for key, description in launch.filter_descriptions.items()
            if key.startswith("filters.")
        ),
    )
    filters = " and ".join(description for description in descriptions if description)
    population = f", among people {filters}" if filters else ""
    reward = f"{launch.reward} {launch.currency} each"
    if launch.tasks_per_submission > 1:
        reward += f" for up to {launch.tasks_per_submission:,} tasks"
    return f"{provider.name}{population}, for a reward of {reward}"


def _describe_screening(connection: Connection) -> Iterator[str]:
    """Use the stored questions, since the study file may have been edited since they were asked."""
    query = _FINISHED.add_columns(Assignment.wording_id).where(Assignment.nth_task == 1)
    query = query.group_by(Assignment.wording_id).order_by(func.min(Assignment.started_at))
    first, *later = dict.fromkeys(
        format_criteria(read_wording(connection, key).questions.values()) if key else ""
        for key in connection.scalars(query).all() or [None]
    )
    if first:
        yield f"To take part, they had to give an eligible reply to {first}."
    for criteria in later:
        yield f"Later participants were screened by {criteria or 'no question'}."
    if (count := count_screenings(connection)) or first or later:
        yield f"We screened out {format_count(count, 'further participant')} before the task."


def format_criteria(questions: Iterable[Question]) -> str:
    """List the `questions` that screen participants, each with its eligible replies."""
    criteria = []
    for question in questions:
        if eligible := question.eligible:
            replies = " or ".join(eligible) if isinstance(eligible, tuple) else eligible
            clip = ", with an audio clip" if question.audio else ""
            criteria.append(f'"{question.text}"{clip} ({replies})')
    return "; ".join(criteria)


def _describe_outcome(connection: Connection, study: Study, finished_count: int) -> Iterator[str]:
    median_minutes = compute_median_minutes(connection, max_tasks=finished_count)
    yield f"The median time for a task was {median_minutes:.1f} minutes."
    if study.reliability:
        yield (
            "Each category-feature pair received raters until its reliability was safely above "
            f"{format_coefficient(study.reliability)} or it showed no agreement, within "
            f"{study.min_raters:,} to {study.raters:,} usable raters for each task."
        )
    unfinished = (connection.scalar(_STARTED.add_columns(func.count())) or 0) - finished_count
    if (withdrawn := count_withdrawn_tasks(connection)) or unfinished:
        yield f"Further tasks were left unfinished ({unfinished:,}) or withdrawn ({withdrawn:,})."
