"""The page of required questions, between consent and the first task."""

from collections.abc import Mapping
from typing import NamedTuple

from normstudy.server.context.study_context import StudyContext
from normstudy.server.context.tokens import compute_digest
from normstudy.server.recruiting.providers.interface import RecruitmentProvider
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.survey.pages import render_page
from normstudy.study.questions import ParsedReply
from normstudy.study.schema import Study

MAX_TYPED_LENGTH = 500
# Fields are named by digest, since a name such as "must_be_native" could reveal what is eligible.
_FIELD_PREFIX = "reply-"


class QuestionForm(NamedTuple):
    """The submitted replies by question name, with an entry for every required question."""

    texts: dict[str, str]  # as typed
    replies: dict[str, ParsedReply]

    @property
    def is_valid(self) -> bool:
        return not any(reply.error for reply in self.replies.values())

    def is_eligible(self, study: Study) -> bool:
        """Check whether every reply of a valid form admits the participant."""
        return all(study.questions[name].is_eligible(each) for name, each in self.replies.items())


def get_field_name(question_name: str) -> str:
    """Return the name of the form field for the question `question_name`."""
    return _FIELD_PREFIX + compute_digest(question_name)


def parse_form(study: Study, fields: Mapping[str, str]) -> QuestionForm | None:
    """Parse the posted `fields`, or return None if they are those of the consent form."""
    if "has_replies" not in fields:
        return None
    texts = {
        name: fields.get(get_field_name(name), "").replace("\0", "")[:MAX_TYPED_LENGTH]
        for name in study.required_questions
    }
    replies = {name: study.questions[name].parse_reply(text) for name, text in texts.items()}
    return QuestionForm(texts, replies)


def render_questions(
    study: Study, token: str, form: QuestionForm | None = None, *, notice: str = ""
) -> str:
    """Render the questions. The page has nothing that depends on `eligible`.

    Parameters
    ----------
    study
        Has at least one required question.
    token
        The signed consent token that the form submits.
    form
        An earlier submission, whose values and errors are shown.
    notice
        A message above the questions.

    Returns
    -------
    str
    """
    fields = []
    for name, question in study.required_questions.items():
        error = form.replies[name].error if form else None
        fields.append(
            {
                "name": get_field_name(name),
                "question": question,
                "audio_digest": question.audio and compute_digest(question.audio),
                "value": form.texts[name] if form else "",
                "error": error and question.format_error(error, study.wording),
            }
        )
    variables = {"fields": fields, "notice": notice, "max_length": MAX_TYPED_LENGTH}
    return render_page("questions", study, token=token, **variables)


def render_screened_out(context: StudyContext) -> str:
    """Render the last page of a screened-out participant.

    It has no completion code: a submitted study occupies a slot on the provider, which pays it
    automatically unless it is returned.
    """
    provider = get_provider(context)
    service = provider.name if isinstance(provider, RecruitmentProvider) else None
    exit_url = provider.recruit.return_url or provider.participant_url
    return render_page("screened_out", context.study, service=service, exit_url=exit_url)
