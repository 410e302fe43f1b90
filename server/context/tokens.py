"""Signed tokens, which replace sessions so that the survey works without cookies.

A *visitor* is one browser using one recruiter id, identified by an unguessable `visitor_id`.
Recruiter ids can be guessed or shared, so a visitor can read and change only their own answers. The
visitor who consented is the *owner*: they can read all answers, and only they can withdraw.

Tokens serialize their fields by position. The field order and the salts must not change.
"""

import hmac
from functools import lru_cache
from typing import NamedTuple

from itsdangerous import Signer

from normstudy.names import normalize_name

TOKEN_CACHE_SIZE = 1024  # every request of a task repeats the same token


class ConsentToken(NamedTuple):
    """Signed token that records which consent text was shown to `recruiter_id`."""

    visitor_id: int
    consent_digest: str
    submission: str
    recruiter_id: str


class AssignmentToken(NamedTuple):
    """Signed token in a task's URL that authorizes `visitor_id` to access `assignment_id`.

    It holds the assignment's immutable values, so that saving an answer needs no lookup.
    """

    assignment_id: int
    task_id: int  # or the id of the task's version, after an amendment
    order_seed: int
    swapped: int
    visitor_id: int
    is_owner: int


class TokenSigner:
    """Signs and verifies tokens, and computes keyed hashes, with the study's `secret`.

    The `verify_` methods raise `itsdangerous.BadSignature` for an invalid signature.
    """

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._consent_signer = Signer(secret, salt="ticket")
        self._assignment_signer = Signer(secret, salt="pass")
        self.verify_assignment = lru_cache(TOKEN_CACHE_SIZE)(self._verify_assignment)

    def compute_visitor_id(self, browser_id: str, recruiter_id: str) -> int:
        """Return the id of the visitor who uses `recruiter_id` in `browser_id`."""
        return compute_hash(f"{browser_id}\n{recruiter_id}", key=self._secret)

    def hash_payee(self, recruiter_id: str) -> str:
        """Return the key that matches a payment to the service's records after an erasure."""
        return self.compute_mac("payee", recruiter_id)

    def hash_finisher(self, recruiter_id: str) -> str:
        """Return the key that stops a withdrawn finisher's `recruiter_id` from entering again."""
        return self.compute_mac("finisher", normalize_name(recruiter_id))

    def hash_assignment(self, assignment_id: int) -> int:
        """Return the id of the withdrawal that replaces `assignment_id`."""
        return compute_hash(str(assignment_id), key=self._secret + b"withdrawal")

    def compute_mac(self, purpose: str, text: str) -> str:
        """Return a 128-bit hexadecimal HMAC of `text`, under a key specific to `purpose`."""
        return hmac.digest(self._secret + purpose.encode(), text.encode(), "sha256").hex()[:32]

    def sign_consent(self, token: ConsentToken) -> str:
        """Serialize and sign `token` for the consent form."""
        return self._consent_signer.sign(".".join(map(str, token))).decode()

    def verify_consent(self, signed_token: str) -> ConsentToken:
        """Verify and parse the output of `sign_consent`."""
        visitor_id, *fields = self._consent_signer.unsign(signed_token).decode().split(".", 3)
        return ConsentToken(int(visitor_id), *fields)

    def sign_assignment(self, token: AssignmentToken) -> str:
        """Serialize and sign `token` for a task's URL."""
        return self._assignment_signer.sign(".".join(f"{field:x}" for field in token)).decode()

    def _verify_assignment(self, signed_token: str) -> AssignmentToken:
        fields = self._assignment_signer.unsign(signed_token).split(b".")
        return AssignmentToken(*(int(field, 16) for field in fields))


def compute_hash(text: str, *, key: bytes = b"") -> int:
    """Return a 63-bit HMAC of `text`, which fits a signed 64-bit column."""
    return int.from_bytes(hmac.digest(key, text.encode(), "sha256")[:8]) >> 1


def compute_digest(text: str) -> str:
    """Return `compute_hash` of `text` in hexadecimal."""
    return f"{compute_hash(text):x}"
