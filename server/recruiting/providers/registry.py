"""Select the provider that `recruit.service` names."""

from weakref import WeakKeyDictionary

from normstudy.errors import NormstudyError
from normstudy.server.context.study_context import StudyContext
from normstudy.server.recruiting.providers.interface import Recruiter, RecruitmentProvider
from normstudy.server.recruiting.providers.mturk import Mturk
from normstudy.server.recruiting.providers.prolific import Prolific
from normstudy.study.recruit import Recruit
from normstudy.study.schema import Study

_CLASSES: dict[str, type[Recruiter]] = {"link": Recruiter, "mturk": Mturk, "prolific": Prolific}
_providers: WeakKeyDictionary[StudyContext, Recruiter] = WeakKeyDictionary()


def create_provider(study: Study) -> Recruiter:
    """Return a new provider for `study`. Without a [recruit] section, it is a plain link."""
    recruit = study.recruit or Recruit(service="link")
    return _CLASSES[recruit.service](recruit, study.wording)


def get_provider(context: StudyContext) -> Recruiter:
    """Return the provider of `context`, cached so that its API connections are reused."""
    return _providers.get(context) or _providers.setdefault(context, create_provider(context.study))


def require_paid_provider(context: StudyContext) -> RecruitmentProvider:
    """Return the provider of `context`, or raise NormstudyError if it is a plain link."""
    if isinstance(provider := get_provider(context), RecruitmentProvider):
        return provider
    raise NormstudyError('recruit.service is "link", which cannot pay. Give credit in your pool.')
