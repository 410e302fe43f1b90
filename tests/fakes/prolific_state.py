"""The fake Prolific's state, and its rules for slots and funds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

from tests.fakes.account import to_fraction
from tests.fakes.prolific_wire import get_timestamp
from tests.fakes.serving import ApiError


@dataclass(eq=False)
class Submission:
    id: str
    participant: str
    study_id: str
    entry_url: str
    status: str = "ACTIVE"
    started_at: str = field(default_factory=get_timestamp)
    completed_at: str | None = None
    return_requested: str | None = None
    code: str | None = None
    bonuses: list = field(default_factory=list)


def get_reward(study):
    return Fraction(int(study["reward"]), 100)


class ProlificState:
    def __init__(self, fake):
        self._fake = fake
        # Running totals by study, so that nothing scans thousands of submissions.
        self.counts = defaultdict(Counter)
        self.submissions_by_participant = defaultdict(lambda: defaultdict(list))
        self.stopped_ids = set()

    def compute_charges(self, amount):
        """Return the fee on `amount`, and the VAT on that fee."""
        fee = amount * to_fraction(self._fake.fee_rate)
        return fee, fee * to_fraction(self._fake.vat_rate)

    def compute_cost(self, amount):
        return amount + sum(self.compute_charges(amount))

    def count_taken_slots(self, study):
        counts = self.counts[study["id"]]
        return counts["ACTIVE"] + counts["AWAITING REVIEW"] + counts["APPROVED"]

    def count_free_slots(self, study):
        return study["total_available_places"] - self.count_taken_slots(study)

    def count_reserved_slots(self, study):
        if study["status"] == "UNPUBLISHED" or study["id"] in self.stopped_ids:
            return self.count_taken_slots(study)
        return study["total_available_places"]

    def get_available_funds(self):
        reserved = sum(
            get_reward(study) * (self.count_reserved_slots(study) - self.counts[key]["APPROVED"])
            for key, study in self._fake.studies.items()
        )
        return self._fake.account.funds - self.compute_cost(reserved)

    def require_funds(self, amount, funds=None):
        if self.compute_cost(amount) > (self.get_available_funds() if funds is None else funds):
            message = "Insufficient funds in the workspace."
            raise ApiError(message, status=self._fake.insufficient_funds_status)

    def open(self, study, total):
        """Publish or restart a study, and reserve funds for its additional slots."""
        self.require_funds(get_reward(study) * (total - self.count_reserved_slots(study)))
        self.stopped_ids.discard(study["id"])
        study.update(total_available_places=total, status="ACTIVE")

    def add_submission(self, submission):
        self._fake.submissions[submission.id] = submission
        self.submissions_by_participant[submission.study_id][submission.participant].append(
            submission
        )
        self.counts[submission.study_id][submission.status] += 1

    def set_status(self, submission, status):
        counts = self.counts[submission.study_id]
        counts[submission.status] -= 1
        counts[status] += 1
        submission.status = status
        self.refresh(self._fake.studies[submission.study_id])

    def refresh(self, study):
        """Close an active study when every slot is submitted, and reopen it if one is freed."""
        if study["status"] == "PAUSED" or study["id"] in self.stopped_ids:
            return
        counts = self.counts[study["id"]]
        if self.count_free_slots(study) > 0 or counts["ACTIVE"]:
            study["status"] = "ACTIVE"
        else:
            study["status"] = "AWAITING REVIEW" if counts["AWAITING REVIEW"] else "COMPLETED"

    def approve(self, submission):
        if submission.status == "APPROVED":
            return
        reward = get_reward(self._fake.studies[submission.study_id])
        self.require_funds(reward, self._fake.account.funds)
        self.pay("reward", submission, reward)
        self.set_status(submission, "APPROVED")

    def pay(self, kind, submission, amount):
        account = self._fake.account
        account.pay(kind, submission.participant, submission.id, amount, self.compute_cost(amount))
