"""Members, their passwords, and the credentials with which they sign in."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cache
from hashlib import sha256

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from normstudy.errors import NormstudyError
from normstudy.server.db import settings
from normstudy.server.db.engine import Database
from normstudy.server.db.models import get_utc_now
from normstudy.server.lab.models import Commitment, Credential, Member, SignInAttempt
from normstudy.study.recruit import from_cents

MIN_PASSWORD_LENGTH = 12
CREDENTIAL_LIFETIME = timedelta(days=7)
ATTEMPT_WINDOW = timedelta(minutes=15)
# The second limit is higher, so that one stranger cannot lock a member out.
MAX_ATTEMPTS_PER_EMAIL_AND_NETWORK = 10
MAX_ATTEMPTS_PER_EMAIL_OR_NETWORK = 100

_EMAIL = re.compile(r"[^@\s]{1,100}@[^@\s]{1,150}")


class CredentialKind(StrEnum):
    """What a token allows."""

    SIGN_IN = "sign-in"  # in a session cookie
    PASSWORD_LINK = "password link"  # the owner's set-up, an invitation or a reset
    SIGN_IN_LINK = "sign-in link"  # the demo


class RateLimitError(NormstudyError):
    """Too many sign-ins have failed recently."""


@dataclass(frozen=True)
class Account:
    """A member who has not been removed."""

    id: int
    email: str | None
    is_owner: bool
    has_password: bool
    can_spend: bool
    budget: Decimal
    committed: Decimal  # the part of `budget` that launched studies have reserved


def list_accounts(control: Database, *conditions: ColumnElement[bool]) -> list[Account]:
    """Read the members who match `conditions`, the owner first."""
    committed = select(func.sum(Commitment.cents)).where(Commitment.member_id == Member.id)
    query = select(Member, committed.label("committed")).where(~Member.is_removed, *conditions)
    with control.read() as connection:
        return [
            Account(
                row.id,
                row.email,
                row.is_owner,
                has_password=row.password_hash is not None,
                can_spend=row.can_spend or row.is_owner,
                budget=from_cents(row.budget_cents),
                committed=from_cents(row.committed or 0),
            )
            for row in connection.execute(query.order_by(~Member.is_owner, Member.email))
        ]


def find_account(control: Database, token: str, kind: CredentialKind) -> Account | None:
    """Return the member whom `token` belongs to, unless it has expired or is of another `kind`."""
    member_ids = select(Credential.member_id).where(_match_token(token, kind))
    return next(iter(list_accounts(control, Member.id.in_(member_ids))), None)


def ensure_owner(control: Database) -> Account:
    """Return the owner, who is created without an email or a password on the first call."""
    with control.begin_exclusive() as connection:
        if connection.scalar(select(Member.id).where(Member.is_owner)) is None:
            values = {"is_owner": True, "is_removed": False, "can_spend": True, "budget_cents": 0}
            connection.execute(insert(Member), values)
    return list_accounts(control, Member.is_owner.is_(True))[0]


def invite_member(control: Database, email: str, *, can_spend: bool, budget: Decimal) -> str:
    """Add a member, or a removed one again, and return the token of their password link."""
    email = _normalize_email(email)
    with control.begin_exclusive() as connection:
        member = connection.execute(select(Member).filter_by(email=email)).first()
        if member and not member.is_removed:
            raise NormstudyError(f"{email} is already a member. To send a new link, reset theirs.")
        values = {"is_removed": False, "can_spend": can_spend, "budget_cents": int(budget * 100)}
        statement = update(Member).filter_by(email=email) if member else insert(Member)
        statement = statement.values(email=email, is_owner=False, **values)
        member_id = connection.execute(statement.returning(Member.id)).scalar_one()
        return _insert_credential(connection, member_id, CredentialKind.PASSWORD_LINK)


def set_spending(control: Database, member_id: int, *, can_spend: bool, budget: Decimal) -> None:
    """Set a member's right to spend, and their budget over all studies."""
    values = {"can_spend": can_spend, "budget_cents": int(budget * 100)}
    with control.begin_exclusive() as connection:
        connection.execute(update(Member).filter_by(id=member_id).values(values))


def remove_member(control: Database, member_id: int) -> None:
    """End a member's sign-ins and links. Their studies stay, and the owner can share them."""
    with control.begin_exclusive() as connection:
        _replace_password(connection, member_id, None)
        connection.execute(update(Member).filter_by(id=member_id).values(is_removed=True))


def reset_password(control: Database, member_id: int) -> str:
    """Revoke a member's password, sign-ins and links, and return a new password link's token."""
    with control.begin_exclusive() as connection:
        _replace_password(connection, member_id, None)
        return _insert_credential(connection, member_id, CredentialKind.PASSWORD_LINK)


def create_credential(control: Database, member_id: int, kind: CredentialKind) -> str:
    """Return a new token for a member, whose other credentials stay valid."""
    with control.write() as connection:
        return _insert_credential(connection, member_id, kind)


def set_password(
    control: Database, token: str, kind: CredentialKind, password: str, email: str | None = None
) -> str:
    """Set a password, which ends all the member's sign-ins and links.

    Parameters
    ----------
    control
        The lab's control database.
    token, kind
        The member's password link, or their sign-in if the caller has verified their password.
    password
        The new password.
    email
        The member's email, if they have none yet.

    Returns
    -------
    str
        The token of a new sign-in.

    Raises
    ------
    NormstudyError
        If `password` is too short, `email` is invalid, or `token` has been used or has expired.
    """
    if len(password) < MIN_PASSWORD_LENGTH:
        raise NormstudyError(f"The password needs at least {MIN_PASSWORD_LENGTH} characters.")
    password_hash = generate_password_hash(password)
    with control.begin_exclusive() as connection:
        member_id = _consume_credential(connection, token, kind)
        if email is not None:
            email = _normalize_email(email)
            if connection.scalar(select(Member.id).filter_by(email=email)):
                raise NormstudyError(f"{email} is already a member. Use another email.")
            connection.execute(update(Member).filter_by(id=member_id).values(email=email))
        _replace_password(connection, member_id, password_hash)
        return _insert_credential(connection, member_id, CredentialKind.SIGN_IN)


def redeem_sign_in_link(control: Database, token: str) -> str:
    """Exchange the token of a one-time sign-in link for that of a sign-in."""
    with control.begin_exclusive() as connection:
        member_id = _consume_credential(connection, token, CredentialKind.SIGN_IN_LINK)
        return _insert_credential(connection, member_id, CredentialKind.SIGN_IN)


def sign_in(control: Database, email: str, password: str, network: str) -> str:
    """Verify a password, and return the token of a new sign-in.

    Parameters
    ----------
    control
        The lab's control database.
    email, password
        As typed.
    network
        The client's address, for the rate limit. Only a keyed hash is stored, for `ATTEMPT_WINDOW`.

    Raises
    ------
    RateLimitError
        If too many attempts have failed. The password is then not checked.
    NormstudyError
        If the email or the password is wrong. The message does not say which.
    """
    email = "".join(filter(str.isprintable, email)).strip().lower()
    # The attempt is counted first, so that concurrent ones cannot exceed the limit.
    with control.begin_exclusive() as connection:
        hashes = _record_attempt(connection, email, network)
        member = connection.execute(select(Member).filter_by(email=email)).first()
    password_hash = (member and member.password_hash) or _create_dummy_hash()
    if check_password_hash(password_hash, password) and member:
        with control.begin_exclusive() as connection:
            # The password may have been changed while it was being checked.
            if connection.scalar(select(Member.id).filter_by(password_hash=password_hash)):
                connection.execute(delete(SignInAttempt).filter_by(**hashes))
                return _insert_credential(connection, member.id, CredentialKind.SIGN_IN)
    raise NormstudyError("The email or the password is wrong.")


def sign_out(control: Database, token: str) -> None:
    """End the sign-in with `token`, so that a copy of its cookie is useless."""
    with control.write_statement() as connection:
        connection.execute(delete(Credential).filter_by(token_hash=_hash_text(token)))


def delete_expired(connection: Connection) -> None:
    """Delete the expired credentials, and the attempts that no longer count."""
    now = get_utc_now()
    connection.execute(delete(SignInAttempt).where(SignInAttempt.at < now - ATTEMPT_WINDOW))
    connection.execute(delete(Credential).where(Credential.expires_at < now))


def _record_attempt(connection: Connection, email: str, network: str) -> dict[str, str]:
    delete_expired(connection)
    key = settings.read_setting(connection, settings.SIGNING_KEY)
    hashes = {
        "email_hash": _hash_text(f"{key} {email}"),
        "network_hash": _hash_text(f"{key} {network}"),
    }
    attempt_count = select(func.count()).select_from(SignInAttempt)
    limits = [(hashes, MAX_ATTEMPTS_PER_EMAIL_AND_NETWORK)]
    limits += [({name: value}, MAX_ATTEMPTS_PER_EMAIL_OR_NETWORK) for name, value in hashes.items()]
    for columns, limit in limits:
        if connection.execute(attempt_count.filter_by(**columns)).scalar_one() >= limit:
            minutes = ATTEMPT_WINDOW // timedelta(minutes=1)
            raise RateLimitError(f"Too many sign-ins have failed. Try again in {minutes} minutes.")
    connection.execute(insert(SignInAttempt).values(at=get_utc_now(), **hashes))
    return hashes


def _insert_credential(connection: Connection, member_id: int, kind: CredentialKind) -> str:
    token = secrets.token_urlsafe()
    row = {"token_hash": _hash_text(token), "member_id": member_id, "kind": kind}
    expires_at = get_utc_now() + CREDENTIAL_LIFETIME
    connection.execute(insert(Credential).values(expires_at=expires_at, **row))
    return token


def _consume_credential(connection: Connection, token: str, kind: CredentialKind) -> int:
    statement = delete(Credential).where(_match_token(token, kind)).returning(Credential.member_id)
    if (member_id := connection.scalar(statement)) is None:
        raise NormstudyError("This link has been used or has expired. Ask for a new one.")
    return member_id


def _replace_password(connection: Connection, member_id: int, password_hash: str | None) -> None:
    connection.execute(delete(Credential).filter_by(member_id=member_id))
    connection.execute(update(Member).filter_by(id=member_id).values(password_hash=password_hash))


def _match_token(token: str, kind: CredentialKind) -> ColumnElement[bool]:
    is_token = (Credential.token_hash == _hash_text(token)) & (Credential.kind == kind)
    return is_token & (Credential.expires_at > get_utc_now())


def _normalize_email(email: str) -> str:
    if not (_EMAIL.fullmatch(email := email.strip().lower()) and email.isprintable()):
        raise NormstudyError(f"The email must look like name@example.org, got {email[:100]!r}.")
    return email


def _hash_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()


@cache
def _create_dummy_hash() -> str:
    """An unknown email is checked against this, so that it takes as long as a known one."""
    return generate_password_hash(secrets.token_hex())
