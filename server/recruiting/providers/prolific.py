"""Prolific, through its REST API. Its amounts are in cents, except in a list of bonuses."""

import json
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property, partial
from html import escape
from itertools import batched
from math import ceil, sqrt
from typing import Any

from normstudy.errors import NormstudyError, format_list
from normstudy.server.context.launch_record import Launch
from normstudy.server.context.tokens import compute_digest
from normstudy.server.recruiting.providers import errors, interface
from normstudy.server.recruiting.providers.interface import Posting, PostingState, Submission
from normstudy.server.recruiting.providers.prolific_api import ProlificApi
from normstudy.server.recruiting.providers.prolific_filters import ResolvedFilter, resolve_filters
from normstudy.study.recruit import DEVICES, from_cents

WEBSITE_URL = "https://app.prolific.com"
COMPLETION_URL = f"{WEBSITE_URL}/submissions/complete"
APPROVAL_BATCH_SIZE = 1000

# The fields of a study that `update_draft` overwrites, and that participants or the budget notice.
_TERM_KEYS = (
    *("name", "description", "external_study_url", "prolific_id_option", "completion_codes"),
    *("total_available_places", "estimated_completion_time", "maximum_allowed_time", "reward"),
    *("project", "filters", "device_compatibility", "submissions_config"),
)
_ACTIVE_STATUSES = ("RESERVED", "ACTIVE")
_RELEASED_STATUSES = ("RETURNED", "TIMED-OUT", "REJECTED")
_SUBMISSION_STATES = {
    **dict.fromkeys(_ACTIVE_STATUSES, interface.SubmissionState.ACTIVE),
    **dict.fromkeys(_RELEASED_STATUSES, interface.SubmissionState.RELEASED),
    "AWAITING REVIEW": interface.SubmissionState.SUBMITTED,
    "APPROVED": interface.SubmissionState.PAID,
}
_POSTING_STATES = {
    **dict.fromkeys(("ACTIVE", "PUBLISHING", "SCHEDULED"), PostingState.OPEN),
    "UNPUBLISHED": PostingState.DRAFT,
    "PAUSED": PostingState.PAUSED,
}


class Prolific(interface.DraftProvider):
    """The Prolific provider. A posting is a Prolific study."""

    name = "Prolific"
    participant_url = WEBSITE_URL
    bonus_batch_size = 200

    @cached_property
    def _api(self) -> ProlificApi:
        api = ProlificApi()
        weakref.finalize(self, api.close)
        return api

    def get_api_url(self) -> str:
        return self._api.url

    def get_entry_url(self) -> str:
        names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
        return f"{self.recruit.url}/?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)

    def parse_entry(self, query: interface.Query) -> interface.EntryParameters | None:
        if "PROLIFIC_PID" not in query:
            return super().parse_entry(query)
        return interface.create_entry(query["PROLIFIC_PID"], query.get("SESSION_ID", ""))

    def is_valid_entry(
        self, entry: interface.EntryParameters, query: interface.Query, posting_id: str
    ) -> bool:
        try:
            row = self._api.get(f"/submissions/{entry.submission}/")
        except errors.NotFoundError:
            return False
        is_match = (row["participant"], row["study_id"]) == (entry.recruiter_id, posting_id)
        return is_match and row["status"] in _ACTIVE_STATUSES

    def build_completion_redirect(
        self, entry: interface.EntryParameters, assignment_code: str, launch: Launch | None
    ) -> interface.CompletionRedirect:
        if launch is None or not entry.submission:
            return super().build_completion_redirect(entry, assignment_code, launch)
        code = launch.completion_code
        return interface.CompletionRedirect(code, f"{COMPLETION_URL}?cc={code}")

    def fetch_account(self) -> interface.Account:
        balance = self._api.get(f"/workspaces/{self._workspace_id}/balance/")
        return interface.Account(balance["currency_code"], from_cents(balance["available_balance"]))

    @errors.call_with_retries
    def get_price(self, reward: Decimal, slot_count: int) -> Decimal:
        body = {"reward": int(reward * 100), "total_available_places": slot_count}
        response = self._api.send("POST", "/study-cost-calculator/", json=body)
        return from_cents(response["total_cost"])

    def list_postings(self) -> Iterator[interface.PostingSummary]:
        for row in self._api.list_rows("/studies/"):
            state, open_url = _POSTING_STATES.get(row["status"]), None
            if state is PostingState.OPEN:  # the list does not have the URL
                open_url = self._api.get(f"/studies/{row['id']}/").get("external_study_url")
            reference, is_draft = row.get("internal_name") or "", state is PostingState.DRAFT
            yield interface.PostingSummary(row["id"], reference, row["name"], is_draft, open_url)

    def describe_filters(self) -> dict[str, str]:
        descriptions = {key: each.description for key, each in self._filters.items()}
        devices = self.recruit.device
        return descriptions | ({"device": f"Device: {' or '.join(devices)}"} if devices else {})

    def create_posting(
        self, launch: Launch, title: str, slot_count: int, max_minutes: float
    ) -> str:
        study = self._build_study(launch, title, slot_count, max_minutes)
        return str(self._api.send("POST", "/studies/", json=study)["id"])

    def get_posting_url(self, posting_id: str) -> str:
        return f"{WEBSITE_URL}/researcher/workspaces/studies/{posting_id}"

    def fetch_terms(self, posting_id: str) -> interface.PostingTerms:
        study = self._api.get(f"/studies/{posting_id}/")
        texts = {key: json.dumps(study.get(key), sort_keys=True, default=str) for key in _TERM_KEYS}
        digests = {key: compute_digest(text) for key, text in texts.items()}
        return interface.PostingTerms(from_cents(int(study["reward"])), digests)

    @errors.call_with_retries
    def update_draft(self, launch: Launch, title: str, slot_count: int, max_minutes: float) -> None:
        study = self._build_study(launch, title, slot_count, max_minutes)
        updated = self._api.send("PATCH", f"/studies/{launch.posting_id}/", json=study)
        if updated.get("project", self._project_id) != self._project_id:
            raise errors.RejectedError(
                f"The draft is in the project {updated['project']}, but recruit.project is "
                f"{self._project_id}. Delete the draft on Prolific's website, and launch again."
            )

    def fetch_posting(self, posting_id: str) -> Posting:
        study = self._api.get(f"/studies/{posting_id}/")
        state = _POSTING_STATES.get(study["status"], PostingState.CLOSED)
        return Posting(int(study["total_available_places"]), state)

    def open_posting(self, posting_id: str, current: Posting) -> None:
        self._send_transition(
            posting_id, "PUBLISH" if current.state is PostingState.DRAFT else "START"
        )

    def pause_posting(self, posting_id: str) -> None:
        self._send_transition(posting_id, "PAUSE")

    def delete_draft(self, posting_id: str) -> None:
        with suppress(errors.NotFoundError):
            self._api.send("DELETE", f"/studies/{posting_id}/")

    def raise_slot_count(self, posting_id: str, current: Posting, total: int) -> None:
        self._api.send("PATCH", f"/studies/{posting_id}/", json={"total_available_places": total})

    def list_submissions(self, posting_id: str, *, only_released: bool = False) -> list[Submission]:
        # Oldest first, so that a concurrent submission shifts no row onto a page already read.
        query = {"study": posting_id, "ordering": "started_at"}
        queries = [query | {"status": s} for s in _RELEASED_STATUSES] if only_released else [query]
        rows = (row for each in queries for row in self._api.list_rows("/submissions/", each))
        return list({row["id"]: _parse_submission(row) for row in rows}.values())

    def approve_submissions(self, submissions: Sequence[Submission]) -> None:
        for ids in batched((each.id for each in submissions), APPROVAL_BATCH_SIZE, strict=False):
            self._api.send("POST", "/submissions/bulk-approve/", json={"submission_ids": ids})

    @errors.call_with_retries
    def prepare_bonuses(
        self, posting_id: str, amounts: Mapping[Submission, Decimal], idempotency_key: str
    ) -> Callable[[], object]:
        lines = "\n".join(f"{submission.id},{amount:.2f}" for submission, amount in amounts.items())
        body = {"study_id": posting_id, "csv_bonuses": lines}
        batch = self._api.send("POST", "/submissions/bonus-payments/", json=body)
        if (total := from_cents(batch["amount"])) != sum(amounts.values()):
            raise NormstudyError(
                f"Prolific parsed bonuses of {sum(amounts.values())} as {total}, "
                "so they were not paid. Pay them on its website."
            )
        return partial(self._api.send, "POST", f"/bulk-bonus-payments/{batch['id']}/pay/")

    def fetch_bonus_total(self, submission: Submission) -> Decimal:
        row = self._api.get(f"/submissions/{submission.id}/")
        return from_cents(sum(row.get("bonus_payments") or []))

    @cached_property
    def _workspace_id(self) -> str:
        try:
            workspaces = list(self._api.list_rows("/workspaces/", by_offset=True))
        except errors.RejectedError as error:
            raise NormstudyError(f"{error} Check that PROLIFIC_TOKEN is a current token.") from None
        return _resolve_id("workspace", self.recruit.workspace, workspaces)

    @cached_property
    def _project_id(self) -> str:
        path = f"/workspaces/{self._workspace_id}/projects/"
        projects = list(self._api.list_rows(path, by_offset=True))
        return _resolve_id("project", self.recruit.project, projects)

    @cached_property
    def _filters(self) -> dict[str, ResolvedFilter]:
        # Without workspace_id, the filters on the lab's earlier studies are missing.
        rows = self._api.list_rows("/filters/", {"workspace_id": self._workspace_id})
        return resolve_filters(self.recruit, rows)

    def _build_study(
        self, launch: Launch, title: str, slot_count: int, max_minutes: float
    ) -> dict[str, object]:
        minutes = self.recruit.minutes or 1
        code = {"code": launch.completion_code, "code_type": "COMPLETED"}
        return {
            "name": title,
            "internal_name": launch.reference,
            "description": _format_description(self.description),
            "external_study_url": self.get_entry_url(),
            "prolific_id_option": "url_parameters",
            "total_available_places": slot_count,
            # Rounding up could put the listed hourly rate under Prolific's minimum.
            "estimated_completion_time": max(1, int(minutes)),
            "maximum_allowed_time": ceil(max(max_minutes, 2 + 2 * minutes + 2 * sqrt(minutes))),
            "reward": int(launch.reward * 100),
            "completion_codes": [{**code, "actions": [{"action": "MANUALLY_REVIEW"}]}],
            "project": self._project_id,
            "filters": [each.body for each in self._filters.values()],
            "device_compatibility": self.recruit.device or DEVICES,
            # A participant's tasks are all in one submission, which is paid once.
            "submissions_config": {"max_submissions_per_participant": 1},
        }

    def _send_transition(self, posting_id: str, action: str) -> None:
        self._api.send("POST", f"/studies/{posting_id}/transition/", json={"action": action})


def _format_description(text: str) -> str:
    """Prolific renders a description as HTML, and supports <p> but not <br>."""
    lines = [escape(line, quote=False) for line in text.splitlines() if line.strip()]
    return lines[0] if len(lines) == 1 else "".join(f"<p>{line}</p>" for line in lines)


def _resolve_id(kind: str, id_or_title: str | None, choices: list[dict[str, Any]]) -> str:
    """Match by id or title. An ambiguous match is an error: it could charge the wrong grant."""
    matches = [each for each in choices if id_or_title in (None, each["id"], each.get("title"))]
    if len(matches) != 1:
        names = format_list((f'"{each.get("title")}" ({each["id"]})' for each in choices), limit=20)
        message = f"Set recruit.{kind} to one of your Prolific {kind}s: {names or 'none'}."
        raise errors.RejectedError(message)
    return str(matches[0]["id"])


def _parse_submission(row: dict[str, Any]) -> Submission:
    minutes = None
    if row.get("started_at") and row.get("completed_at"):
        start, end = (datetime.fromisoformat(row[key]) for key in ("started_at", "completed_at"))
        minutes = (end - start) / timedelta(minutes=1)
    state = _SUBMISSION_STATES.get(row["status"], interface.SubmissionState.OTHER)
    return Submission(row["id"], row["participant_id"], state, row["status"], minutes)
