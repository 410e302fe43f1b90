"""Rate-limit the assignments that one client can start without answering.

An entry stops counting at its first answer, so a classroom behind one IP address is admitted as
fast as it starts answering. Clients are stored as keyed hashes, in each worker process's memory.
"""

import ipaddress
import secrets
import threading
import time
from collections import OrderedDict

from flask import Request
from sqlalchemy import select

from normstudy.server.context.slots import HAS_ANSWERS
from normstudy.server.context.tokens import compute_hash
from normstudy.server.db.engine import Database
from normstudy.server.db.models import Assignment
from normstudy.server.survey.allocation import IDLE_TIMEOUT

MAX_ENTRIES_PER_BROWSER = 10
MAX_ENTRIES_PER_NETWORK = 500
MAX_CLIENTS = 10_000  # bounds the memory; the least recently used are evicted first

type EntryLimits = dict[int, int]  # the maximum number of unanswered entries, by client key


class EntryLimiter:
    """Counts each client's entries of the last `IDLE_TIMEOUT` that still have no answer."""

    def __init__(self) -> None:
        self._hash_key = secrets.token_bytes()
        self._lock = threading.Lock()
        # By client key: the monotonic time at which each assignment id stops counting.
        self._entries: OrderedDict[int, dict[int, float]] = OrderedDict()

    def get_limits(self, request: Request, browser_id: str | None) -> EntryLimits:
        """Identify the clients that a request belongs to.

        Parameters
        ----------
        request
            The consent form's request.
        browser_id
            The value of its cookie, or None if it has none.

        Returns
        -------
        EntryLimits
            For its network and, with a cookie, its browser.
        """
        limits = {f"network {get_network(request)}": MAX_ENTRIES_PER_NETWORK}
        if browser_id:
            limits[f"browser {browser_id}"] = MAX_ENTRIES_PER_BROWSER
        return {compute_hash(name, key=self._hash_key): limit for name, limit in limits.items()}

    def is_exhausted(self, limits: EntryLimits, database: Database) -> bool:
        """Check whether a further entry must wait.

        Parameters
        ----------
        limits
            From `get_limits`.
        database
            Queried only for a client whose in-memory count has reached its limit.

        Returns
        -------
        bool
        """
        for client, limit in limits.items():
            with self._lock:
                entries = self._entries.get(client, {})
                if len(entries) < limit:
                    continue
                snapshot = entries.copy()
            recent_ids = [key for key, expiry in snapshot.items() if expiry > time.monotonic()]
            query = select(Assignment.id).where(Assignment.id.in_(recent_ids), ~HAS_ANSWERS)
            with database.read() as connection:
                unanswered_ids = set(connection.scalars(query))
            with self._lock:
                for assignment_id in snapshot.keys() - unanswered_ids:
                    entries.pop(assignment_id, None)
            if len(unanswered_ids) >= limit:
                return True
        return False

    def record_entry(self, limits: EntryLimits, assignment_id: int) -> None:
        """Count an entry against its clients.

        Parameters
        ----------
        limits
            From `get_limits`.
        assignment_id
            The assignment that was entered. Recording it again is idempotent.
        """
        with self._lock:
            for client in limits:
                entries = self._entries.setdefault(client, {})
                entries[assignment_id] = time.monotonic() + IDLE_TIMEOUT.total_seconds()
                self._entries.move_to_end(client)
            while len(self._entries) > MAX_CLIENTS:
                self._entries.popitem(last=False)


def get_network(request: Request) -> str:
    """Return the client's IPv4 address or IPv6 /64 prefix. Only a private proxy is trusted."""
    peer = _parse_ip_address(request.remote_addr or "")
    forwarded_for = request.headers.get("X-Forwarded-For")
    if forwarded_for and (peer is None or peer.is_private):
        peer = _parse_ip_address(forwarded_for.rpartition(",")[2].strip()) or peer
    return peer.packed[:8].hex() if peer else ""


def _parse_ip_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        ip_address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(ip_address, "ipv4_mapped", None) or ip_address
