"""The operations that a recruitment provider implements, and the records that they return."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote

from normstudy.server.context.launch_record import Launch
from normstudy.study.recruit import Recruit, get_pool_url
from normstudy.study.wording import Wording

# The values that remain in a URL when a template, script or person does not substitute the id.
_PLACEHOLDER = re.compile(
    r"[%{<\[].*|[$#][{(].*|NaN|(?i:undefined|null|none|name|x{3,}|((their|your)[ _-]?)?id)"
)

type Query = Mapping[str, str]


class EntryParameters(NamedTuple):
    """The ids in the query of a participant's entry URL."""

    recruiter_id: str
    submission: str = ""  # the provider's id for this participant's attempt at the study


class CompletionRedirect(NamedTuple):
    """A completion code, and the URL or form that returns the participant to the provider."""

    code: str
    url: str | None = None
    form: Mapping[str, str] | None = None


class SubmissionState(Enum):
    """A submission's state on the provider, in order of precedence for one participant."""

    PAID = auto()
    SUBMITTED = auto()
    ACTIVE = auto()
    RELEASED = auto()  # returned, timed out or rejected, so its slot is free
    OTHER = auto()


class Submission(NamedTuple):
    """One participant's attempt at the study, as the provider records it."""

    id: str
    participant_id: str
    state: SubmissionState
    raw_status: str  # the provider's name for `state`
    minutes: float | None = None


class PostingState(Enum):
    """A posting's state on the provider."""

    DRAFT = auto()
    OPEN = auto()
    PAUSED = auto()
    CLOSED = auto()  # every slot has been submitted, or the researcher stopped the posting


class Posting(NamedTuple):
    """The study as the provider lists it."""

    slot_count: int
    state: PostingState


class PostingTerms(NamedTuple):
    """What a researcher can edit in a draft on the provider's website."""

    reward: Decimal
    digests: dict[str, str]  # by field name

    def list_edited_fields(self, launch: Launch) -> tuple[str, ...]:
        """Return the names of the fields that differ from `launch.draft_digests`."""
        stored = launch.draft_digests
        return tuple(name for name in stored if self.digests.get(name) != stored[name])


class PostingSummary(NamedTuple):
    """One of the account's postings, whether or not normstudy created it."""

    id: str
    reference: str  # the internal name, which participants do not see
    title: str
    is_draft: bool
    open_url: str | None  # the entry URL; None unless the posting is open


class Account(NamedTuple):
    """The researcher's account on the provider."""

    currency: str
    available_balance: Decimal


def create_entry(recruiter_id: str, submission_id: str = "") -> EntryParameters | None:
    """Return the entry parameters, or None if `recruiter_id` is an unsubstituted placeholder."""
    if _PLACEHOLDER.fullmatch(recruiter_id.strip()):
        return None
    return EntryParameters(recruiter_id.strip(), submission_id)


class Recruiter:
    """Entry and completion through a URL with an id, as in SONA and other participant pools."""

    name = "a link"
    form_target: str | None = None  # the external origin to which the completion page may post
    participant_url: str | None = None  # where a participant can return a submission

    def __init__(self, recruit: Recruit, wording: Wording) -> None:
        self.recruit = recruit
        self.wording = wording

    def get_api_url(self) -> str:
        """Return the API's URL, or "" if there is no API.

        Raises
        ------
        NormstudyError
            If the API's credentials are missing.
        """
        return ""

    def get_entry_url(self) -> str:
        """Return the URL, with its placeholders, to which participants are sent."""
        return get_pool_url(self.recruit)

    def parse_entry(self, query: Query) -> EntryParameters | None:
        """Return the ids in the entry URL's `query`, or None for a preview."""
        return create_entry(query.get(self.recruit.id_parameter) or query.get("id", ""))

    def build_completion_redirect(
        self, entry: EntryParameters, assignment_code: str, launch: Launch | None
    ) -> CompletionRedirect:
        """Return the redirect for `entry`. A fixed code takes precedence over `assignment_code`."""
        url = self.recruit.completion_url
        url = url and url.replace("{id}", quote(entry.recruiter_id, safe=""))
        return CompletionRedirect(self.recruit.completion_code or assignment_code, url)


class RecruitmentProvider(Recruiter, ABC):
    """A service that sells slots and pays participants.

    A method that is not idempotent sends its request once, and leaves any retry to its caller.
    """

    bonus_batch_size: int

    @property
    def description(self) -> str:
        """The text of the posting."""
        return self.recruit.description or self.wording.advertisement

    @abstractmethod
    def is_valid_entry(self, entry: EntryParameters, query: Query, posting_id: str) -> bool:
        """Return whether the provider sent the participant in `entry` to `posting_id`."""

    @abstractmethod
    def fetch_account(self) -> Account:
        """Return the account's currency and available balance."""

    @abstractmethod
    def get_price(self, reward: Decimal, slot_count: int) -> Decimal:
        """Return the price of `slot_count` slots at `reward`, including fees and tax."""

    def describe_filters(self) -> dict[str, str]:
        """Return the provider's own words for each filter, by key of [recruit].

        Raises
        ------
        RejectedError
            If the provider has no such filter or choice.
        """
        return {}

    @abstractmethod
    def list_postings(self) -> Iterator[PostingSummary]:
        """Yield every posting of the account, in any state."""

    def find_posting_id(self, reference: str) -> str | None:
        """Return the id of the posting that was created with `reference`, or None."""
        return next((each.id for each in self.list_postings() if each.reference == reference), None)

    @abstractmethod
    def create_posting(
        self, launch: Launch, title: str, slot_count: int, max_minutes: float
    ) -> str:
        """Create a posting, as a draft if the provider has drafts, and return its id."""

    @abstractmethod
    def fetch_posting(self, posting_id: str) -> Posting:
        """Return the posting's current slot count and state."""

    @abstractmethod
    def open_posting(self, posting_id: str, current: Posting) -> None:
        """Publish a draft, or resume a paused posting."""

    @abstractmethod
    def pause_posting(self, posting_id: str) -> None:
        """Stop offering the posting's free slots."""

    @abstractmethod
    def raise_slot_count(self, posting_id: str, current: Posting, total: int) -> None:
        """Raise the posting's slot count from `current.slot_count` to `total`."""

    @abstractmethod
    def list_submissions(self, posting_id: str, *, only_released: bool = False) -> list[Submission]:
        """Return the posting's submissions, or only those in the state RELEASED."""

    @abstractmethod
    def approve_submissions(self, submissions: Sequence[Submission]) -> None:
        """Approve `submissions`. A repeated approval does not pay twice."""

    @abstractmethod
    def prepare_bonuses(
        self, posting_id: str, amounts: Mapping[Submission, Decimal], idempotency_key: str
    ) -> Callable[[], object]:
        """Return a function that pays `amounts`. Calling that function twice may pay twice."""

    @abstractmethod
    def fetch_bonus_total(self, submission: Submission) -> Decimal:
        """Return the sum of the bonuses that the provider has paid for `submission`."""


class DraftProvider(RecruitmentProvider, ABC):
    """A provider on which a posting is a draft, and costs nothing, until it is opened."""

    @abstractmethod
    def get_posting_url(self, posting_id: str) -> str:
        """Return the URL of the researcher's page for the posting."""

    @abstractmethod
    def fetch_terms(self, posting_id: str) -> PostingTerms:
        """Return the posting's current terms."""

    @abstractmethod
    def update_draft(self, launch: Launch, title: str, slot_count: int, max_minutes: float) -> None:
        """Overwrite the draft `launch.posting_id` with what `create_posting` would send."""

    @abstractmethod
    def delete_draft(self, posting_id: str) -> None:
        """Delete a posting that has not been published."""
