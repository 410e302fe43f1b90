"""The base of both fakes: a loopback server, a call log, fault injection and an account."""

import contextlib
import socket
import threading

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from tests.fakes.account import Account, to_cents, to_fraction
from tests.fakes.faults import FaultInjector
from tests.support.loopback import serve_on_loopback

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


class ApiError(Exception):
    """A rejected request, which each fake serializes in its own error format."""

    def __init__(self, message, *, status=400, code=None):
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code


class FakeService:
    """A fake API on loopback, which runs inside a `with` block.

    A subclass implements `_parse_call`, `_handle_request`, `_build_error_response`,
    `_build_rate_limit_response` and `_build_server_error_response`.
    """

    path_prefix = ""

    def __init__(self):
        self.calls = []
        self.on_call = None
        self.hang_seconds = 0.5
        self.lock = threading.RLock()
        self.account = Account(funds=100_000)
        self._faults = FaultInjector()
        self._closing = threading.Event()
        self._crashes = []

    def __enter__(self):
        app = Flask(__name__, static_folder=None)
        for rule in ("/", "/<path:_path>"):
            app.add_url_rule(rule, view_func=self._serve, methods=METHODS)
        app.register_error_handler(Exception, self._record_crash)
        self._server = serve_on_loopback(app)
        self.url = self._server.__enter__() + self.path_prefix
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.__exit__(None, None, None)
        if self._crashes:
            raise self._crashes[0]

    @property
    def balance(self):
        """The total funds, including those reserved for open slots."""
        return to_cents(self.account.funds)

    @balance.setter
    def balance(self, amount):
        with self.lock:
            self.account.funds = to_fraction(amount)

    @property
    def spent(self):
        return to_cents(self.account.spent)

    @property
    def payments(self):
        return self.account.payments

    def inject_fault(self, kind, pattern="", times=1):
        with self.lock:
            self._faults.schedule(kind, pattern, times)

    def set_random_faults(self, rate, seed):
        with self.lock:
            self._faults.set_random_rate(rate, seed)

    def _serve(self, _path=""):
        request.get_data()  # Read first, so that a call survives a client killed in `on_call`.
        with self.lock:
            call = self._parse_call()
            self.calls.append(call)
            call_number = len(self.calls)
            fault = self._faults.draw(" ".join(call))
        self._call_hook(call_number, "before")
        with self.lock:
            response = self._build_response(fault)
        self._call_hook(call_number, "after")
        if fault == "timeout":
            self._closing.wait(self.hang_seconds)
        if fault == "lost":
            _drop_connection()
        return response

    def _call_hook(self, call_number, phase):
        if on_call := self.on_call:
            on_call(call_number, phase)

    def _build_response(self, fault):
        if fault == "429":
            return self._build_rate_limit_response()
        if fault == "500":
            return self._build_server_error_response()
        if fault == "timeout":
            return Response("Gateway Timeout", 504)
        try:
            return self._handle_request()
        except ApiError as error:
            return self._build_error_response(error)

    def _record_crash(self, error):
        """Fail the test on a bug in the fake, which a client that retries a 500 would hide."""
        if isinstance(error, HTTPException):
            return error
        self._crashes.append(error)
        return Response(f"The fake crashed: {error!r}", 500)


def _drop_connection():
    with contextlib.suppress(OSError):
        request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
