"""The fake MTurk's state, and its rules for slots, fees and request tokens."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

from tests.fakes.mturk_wire import create_request_error

FEE = Fraction(1, 5)
LARGE_HIT = 10
SUBMITTED_STATUSES = ("Submitted", "Approved", "Rejected")


@dataclass(eq=False)
class Assignment:
    id: str
    worker: str
    hit_id: str
    entry_url: str
    status: str = "Accepted"  # The API never returns "Accepted" or "Abandoned".
    accepted_at: float = field(default_factory=time.time)
    details: dict = field(default_factory=dict)


def compute_slot_cost(hit):
    fee = 2 * FEE if hit["MaxAssignments"] >= LARGE_HIT else FEE
    return Fraction(hit["Reward"]) * (1 + fee)


def is_expired(hit):
    return hit["Expiration"] <= time.time()


class MturkState:
    def __init__(self, fake):
        self._fake = fake
        # Running totals by HIT, so that nothing scans thousands of assignments.
        self.counts = defaultdict(Counter)
        self.workers = defaultdict(set)
        self.abandoned_ids = defaultdict(list)
        self.submitted = defaultdict(list)
        self.tokens = defaultdict(dict)

    def count_free_slots(self, hit):
        return hit["MaxAssignments"] - len(self.workers[hit["HITId"]])

    def count_open_slots(self, hit):
        return 0 if is_expired(hit) else self.count_free_slots(hit)

    def get_available_funds(self):
        return self._fake.account.funds - sum(
            map(self._compute_reserved_funds, self._fake.hits.values())
        )

    def _compute_reserved_funds(self, hit):
        counts = self.counts[hit["HITId"]]
        unpaid = self.count_open_slots(hit) + counts["Accepted"] + counts["Submitted"]
        return compute_slot_cost(hit) * unpaid

    def require_funds(self, cost, funds=None):
        if cost > (self.get_available_funds() if funds is None else funds):
            message = "This Requester has insufficient funds to complete this transaction."
            raise create_request_error(message, "InsufficientFunds")

    def add_assignment(self, assignment):
        self._fake.assignments[assignment.id] = assignment
        self.workers[assignment.hit_id].add(assignment.worker)
        self.counts[assignment.hit_id][assignment.status] += 1

    def set_status(self, assignment, status):
        counts = self.counts[assignment.hit_id]
        counts[assignment.status] -= 1
        counts[status] += 1
        assignment.status = status

    def approve(self, assignment):
        hit, account = self._fake.hits[assignment.hit_id], self._fake.account
        cost = compute_slot_cost(hit)
        self.require_funds(cost, account.funds)
        account.pay("reward", assignment.worker, assignment.id, Fraction(hit["Reward"]), cost)
        assignment.details["ApprovalTime"] = time.time()
        self.set_status(assignment, "Approved")

    def get_token_result(self, operation, body):
        return self.tokens[operation].get(body.get("UniqueRequestToken"))

    def record_token(self, operation, body, result=True):
        """Call this only on success, so that a rejected request can be retried."""
        if token := body.get("UniqueRequestToken"):
            self.tokens[operation][token] = result
