"""Amazon Mechanical Turk, through boto3. AWS announced its closure, so support is minimal."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property, partial
from html import escape, unescape
from typing import Any

lazy import boto3
lazy from botocore.config import Config
lazy from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from normstudy.errors import NormstudyError
from normstudy.server.context.launch_record import Launch
from normstudy.server.recruiting.call_limits import MAX_PAGE_COUNT
from normstudy.server.recruiting.providers import errors, interface
from normstudy.server.recruiting.providers.interface import Posting, Submission, SubmissionState
from normstudy.study.recruit import MTURK_LARGE_HIT, estimate_price

HIT_LIFETIME = timedelta(days=7)
SANDBOX_URL = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
QUESTION_TEMPLATE = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/'
    '2006-07-14/ExternalQuestion.xsd"><ExternalURL>{}</ExternalURL><FrameHeight>700</FrameHeight>'
    "</ExternalQuestion>"
)
_SUBMISSION_STATES = {"Submitted": SubmissionState.SUBMITTED, "Approved": SubmissionState.PAID}
_OPEN_STATUSES = ("Assignable", "Unassignable")  # the HIT has free or accepted slots
_EXTERNAL_URL = re.compile("<ExternalURL>([^<]*)</ExternalURL>")


class Mturk(interface.RecruitmentProvider):
    """The MTurk provider. A posting is a HIT, and a submission is an assignment."""

    name = "MTurk"
    bonus_batch_size = 1

    @cached_property
    def form_target(self) -> str:  # type: ignore[override]
        # The entry URL's turkSubmitTo parameter is ignored, because a participant can edit it.
        return f"https://{'workersandbox' if self.recruit.sandbox else 'www'}.mturk.com"

    @cached_property
    def _client(self) -> Any:
        session = boto3.Session(region_name="us-east-1")
        if session.get_credentials() is None:
            raise NormstudyError("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to use MTurk.")
        config = Config(retries={"total_max_attempts": 1}, connect_timeout=10, read_timeout=30)
        client = session.client("mturk", config=config)
        if self.recruit.sandbox and client.meta.endpoint_url.endswith(".amazonaws.com"):
            return session.client("mturk", config=config, endpoint_url=SANDBOX_URL)
        return client

    def get_api_url(self) -> str:
        return str(self._client.meta.endpoint_url)

    def get_entry_url(self) -> str:
        return f"{self.recruit.url}/"

    def parse_entry(self, query: interface.Query) -> interface.EntryParameters | None:
        if query.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE":
            return None
        if "workerId" not in query:
            return super().parse_entry(query)
        return interface.create_entry(query["workerId"], query.get("assignmentId", ""))

    def is_valid_entry(
        self, entry: interface.EntryParameters, query: interface.Query, posting_id: str
    ) -> bool:
        """Check only the HIT id: MTurk lists an assignment only after its submission."""
        return query.get("hitId") == posting_id

    def build_completion_redirect(
        self, entry: interface.EntryParameters, assignment_code: str, launch: Launch | None
    ) -> interface.CompletionRedirect:
        if not entry.submission:
            return super().build_completion_redirect(entry, assignment_code, launch)
        form = {"assignmentId": entry.submission, "code": assignment_code}
        url = f"{self.form_target}/mturk/externalSubmit"
        return interface.CompletionRedirect(assignment_code, url, form)

    def fetch_account(self) -> interface.Account:
        balance = self._read("get_account_balance")["AvailableBalance"]
        return interface.Account("USD", Decimal(balance))

    def get_price(self, reward: Decimal, slot_count: int) -> Decimal:
        return estimate_price("mturk", reward, slot_count)

    def list_postings(self) -> Iterator[interface.PostingSummary]:
        for hit in self._iter_rows("list_hits", "HITs"):
            is_open = hit["Expiration"] > datetime.now(UTC) and hit["HITStatus"] in _OPEN_STATUSES
            url = _EXTERNAL_URL.search(hit.get("Question", "")) if is_open else None
            reference = hit.get("RequesterAnnotation", "")
            open_url = unescape(url[1].strip()) if url else None
            yield interface.PostingSummary(hit["HITId"], reference, hit["Title"], False, open_url)

    def create_posting(
        self, launch: Launch, title: str, slot_count: int, max_minutes: float
    ) -> str:
        try:
            response = self._send(
                "create_hit",
                Title=title,
                Description=self.description,
                Question=QUESTION_TEMPLATE.format(escape(self.get_entry_url())),
                Reward=f"{launch.reward:.2f}",
                MaxAssignments=slot_count,
                LifetimeInSeconds=int(HIT_LIFETIME.total_seconds()),
                AssignmentDurationInSeconds=max(30, round(60 * max_minutes)),
                QualificationRequirements=list(self._iter_qualifications()),
                RequesterAnnotation=launch.reference,
                UniqueRequestToken=launch.reference,
            )
        except errors.RejectedError as error:
            # The list of HITs can lag behind, but this error has the id of the existing HIT.
            if match := re.search(r"HitAlreadyExists.*?\b([A-Z0-9]{20,64})\b", str(error)):
                return match[1]
            raise
        return str(response["HIT"]["HITId"])

    def fetch_posting(self, posting_id: str) -> Posting:
        hit = self._read("get_hit", HITId=posting_id)["HIT"]
        is_open = hit["Expiration"] > datetime.now(UTC)
        state = interface.PostingState.OPEN if is_open else interface.PostingState.PAUSED
        return Posting(hit["MaxAssignments"], state)

    def open_posting(self, posting_id: str, current: Posting) -> None:
        self._set_expiration(posting_id, datetime.now(UTC) + HIT_LIFETIME)

    def pause_posting(self, posting_id: str) -> None:
        self._set_expiration(posting_id, datetime(2020, 1, 1, tzinfo=UTC))

    def raise_slot_count(self, posting_id: str, current: Posting, total: int) -> None:
        if current.slot_count < MTURK_LARGE_HIT <= total:
            message = f"MTurk cannot extend a HIT of under {MTURK_LARGE_HIT} slots to {total}."
            raise errors.RejectedError(message)
        self._send(
            "create_additional_assignments_for_hit",
            HITId=posting_id,
            NumberOfAdditionalAssignments=total - current.slot_count,
            UniqueRequestToken=f"{posting_id}-from-{current.slot_count}",
        )

    def list_submissions(self, posting_id: str, *, only_released: bool = False) -> list[Submission]:
        if only_released:
            return []  # MTurk does not list abandoned assignments
        return [
            Submission(
                row["AssignmentId"],
                row["WorkerId"],
                _SUBMISSION_STATES.get(row["AssignmentStatus"], SubmissionState.OTHER),
                row["AssignmentStatus"],
                (row["SubmitTime"] - row["AcceptTime"]) / timedelta(minutes=1),
            )
            for row in self._iter_rows("list_assignments_for_hit", "Assignments", HITId=posting_id)
        ]

    def approve_submissions(self, submissions: Sequence[Submission]) -> None:
        for submission in submissions:
            self._approve(submission.id)

    def prepare_bonuses(
        self, posting_id: str, amounts: Mapping[Submission, Decimal], idempotency_key: str
    ) -> Callable[[], object]:
        ((submission, amount),) = amounts.items()
        ids = {"WorkerId": submission.participant_id, "AssignmentId": submission.id}
        bonus = {"BonusAmount": f"{amount:.2f}", "Reason": self.wording.bonus_reason}
        return partial(self._send, "send_bonus", **ids, **bonus, UniqueRequestToken=idempotency_key)

    def fetch_bonus_total(self, submission: Submission) -> Decimal:
        bonuses = self._iter_rows(
            "list_bonus_payments", "BonusPayments", AssignmentId=submission.id
        )
        return sum((Decimal(bonus["BonusAmount"]) for bonus in bonuses), Decimal(0))

    @errors.call_with_retries
    def _approve(self, assignment_id: str) -> None:
        try:
            self._send("approve_assignment", AssignmentId=assignment_id)
        except errors.RejectedError:
            response = self._read("get_assignment", AssignmentId=assignment_id)
            if response["Assignment"]["AssignmentStatus"] == "Submitted":
                raise

    def _set_expiration(self, posting_id: str, expires_at: datetime) -> None:
        self._send("update_expiration_for_hit", HITId=posting_id, ExpireAt=expires_at)

    def _iter_qualifications(self) -> Iterator[dict[str, object]]:
        recruit = self.recruit.apply_default_filters()
        if countries := recruit.countries:
            yield {
                "QualificationTypeId": "00000000000000000071",
                "Comparator": "In" if len(countries) > 1 else "EqualTo",
                "LocaleValues": [{"Country": country.upper()} for country in countries],
            }
        for type_id, minimum in (
            ("00000000000000000040", recruit.min_approved),
            ("000000000000000000L0", recruit.min_approval_rate),
        ):
            yield {
                "QualificationTypeId": type_id,
                "Comparator": "GreaterThanOrEqualTo",
                "IntegerValues": [minimum],
            }

    def _iter_rows(self, operation: str, key: str, **arguments: object) -> Iterator[dict[str, Any]]:
        tokens: set[str] = set()
        while len(tokens) < MAX_PAGE_COUNT:
            page = self._read(operation, **arguments, MaxResults=100)
            yield from page[key]
            if "NextToken" not in page:
                return
            if page["NextToken"] in tokens:
                break
            tokens.add(page["NextToken"])
            arguments["NextToken"] = page["NextToken"]
        raise NormstudyError(f"MTurk's {operation} did not end after {len(tokens):,} pages.")

    @errors.call_with_retries
    def _read(self, operation: str, **arguments: object) -> Any:
        return self._send(operation, **arguments)

    def _send(self, operation: str, **arguments: object) -> Any:
        try:
            return getattr(self._client, operation)(**arguments)
        except ParamValidationError as error:
            raise errors.RejectedError(
                f"Invalid parameters for MTurk's {operation}: {error}"
            ) from None
        except BotoCoreError as error:
            raise errors.UnknownOutcomeError(
                f"MTurk did not respond at {self.get_api_url()} ({type(error).__name__}). AWS "
                "announced that the service would close on 2026-09-30."
            ) from None
        except ClientError as error:
            response, code = error.response, error.response["Error"].get("Code")
            message = response["Error"].get("Message")
            detail = f"{operation}: {response.get('TurkErrorCode') or code}: {message}"
            if response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise errors.UnknownOutcomeError(f"MTurk failed at {detail}") from None
            error_class = (
                errors.RateLimitError if code == "ThrottlingException" else errors.RejectedError
            )
            raise error_class(f"MTurk rejected {detail}") from None
