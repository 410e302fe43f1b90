"""Take one simulated rater through a task, by HTTP or by the functions behind the routes."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto

import httpx

from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import AssignmentToken, ConsentToken
from normstudy.server.simulation.client import SurveyClient
from normstudy.server.simulation.raters import SimulatedRater
from normstudy.server.survey.allocation import assign_task
from normstudy.server.survey.completion import finish_assignment
from normstudy.server.survey.responses.answers import SubmittedAnswer, save_answers
from normstudy.server.survey.responses.replies import merge_replies
from normstudy.study.responses import Response, Scale
from normstudy.study.schema import Pair
from normstudy.study.tasks.trials import Prompt, Role

_RATED_ROLES = (Role.RATING, Role.RETEST)


class Outcome(Enum):
    """How a simulated rater's journey ended."""

    FINISHED = auto()
    UNFINISHED = auto()
    REJECTED = auto()  # no slot was open


def run_http_journey(
    context: StudyContext, http: httpx.Client, rater: SimulatedRater, replies: Mapping[str, str]
) -> Outcome:
    """Send a browser's requests for `rater`, with `replies` to the study's questions."""
    client = SurveyClient(http, rater.recruiter_id)
    if not client.start(rater.pair, replies):
        return Outcome.REJECTED
    token = context.tokens.verify_assignment(client.path.rpartition("/")[2])
    responses = _simulate_task(context, token, rater)
    client.save(responses, milliseconds=rater.milliseconds)
    if len(responses) < context.get_task(token.task_id).size:
        return Outcome.UNFINISHED
    client.finish(**replies)
    return Outcome.FINISHED


def run_direct_journey(
    context: StudyContext, rater: SimulatedRater, replies: Mapping[str, str]
) -> Outcome:
    """Validate and store what `run_http_journey` does, without any request or page."""
    required = context.study.required_questions
    parsed = {name: question.parse_reply(replies[name]) for name, question in required.items()}
    consent = ConsentToken(0, context.consent_digest, "", rater.recruiter_id)
    if (token := assign_task(context, consent, pair=rater.pair, replies=parsed)) is None:
        return Outcome.REJECTED
    batch: list[SubmittedAnswer] = [
        {"item": key, "rating": response, "revision": 1, "milliseconds": rater.milliseconds}
        for key, response in _simulate_task(context, token, rater).items()
    ]
    save_answers(context, token, batch, None)
    if len(batch) < context.get_task(token.task_id).size:
        return Outcome.UNFINISHED
    finish_assignment(context, token, merge_replies(context, token, replies), None)
    return Outcome.FINISHED


def _simulate_task(
    context: StudyContext, token: AssignmentToken, rater: SimulatedRater
) -> dict[str, Response]:
    """Return the responses of `rater` by prompt key, in the page's direction."""
    task = context.get_task(token.task_id)
    shown = [task.prompts[key] for key in context.get_positions(token.task_id, token.order_seed)]
    responses = {}
    for pair, feature in zip(task.pairs, task.features, strict=True):
        prompts, scale = [prompt for prompt in shown if prompt.feature is feature], feature.scale
        for key, response in _simulate_responses(rater, pair, scale, prompts):
            responses[key] = scale.orient_response(response, swapped=bool(token.swapped))
    return responses


def _simulate_responses(
    rater: SimulatedRater, pair: Pair, scale: Scale, prompts: list[Prompt]
) -> Iterator[tuple[str, Response]]:
    """Yield the key and the unswapped response of each prompt that `rater` answers."""
    trials = {
        key: [item.id for item in trial.items]
        for key, trial, _ in prompts
        if trial.role in _RATED_ROLES
    }
    yield from rater.rate(pair, scale, trials).items()
    midpoint = scale.simulate_response([0.5] * scale.items_per_trial)
    for key, trial, _ in prompts:
        if key not in trials:
            is_passed = trial.role is Role.CHECK and rater.passes_checks
            yield key, trial.expected if is_passed else midpoint
