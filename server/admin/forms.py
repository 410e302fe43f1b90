"""Read the fields and uploads of the researcher's forms, and reply to them.

static/forms.js submits a form in the background. So a view raises NormstudyError, whose message
appears in the form with nothing that was typed lost, or it returns `redirect_to_view`.
"""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import PureWindowsPath
from typing import IO, Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect

from normstudy.errors import NormstudyError

MAX_FORM_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 200_000_000  # for one request
MAX_PAGE_INDEX = 10**6
MAX_AMOUNT = 10**9
MAX_MESSAGE_LENGTH = 1000  # it travels in the session cookie

csrf = CSRFProtect()
MAX_BYTES_BY_VIEW: dict[Callable[..., object], int] = {}


def allow_upload[View: Callable[..., object]](
    view: View, max_bytes: int = MAX_UPLOAD_BYTES
) -> View:
    """Let the decorated `view` receive `max_bytes` instead of `MAX_FORM_BYTES`."""
    MAX_BYTES_BY_VIEW[view] = max_bytes
    return view


def is_background_request() -> bool:
    """Return whether a script made the current request, and so wants no page."""
    return request.headers.get("X-Requested-With") == "fetch"


def redirect_to_view(message: str | None, endpoint: str, **values: Any) -> ResponseReturnValue:
    """Send the browser to `endpoint`, where `message` is shown once."""
    return redirect_to_url(message, url_for(endpoint, **values))


def redirect_to_url(message: str | None, url: str) -> ResponseReturnValue:
    """Do as `redirect_to_view` does, with a `url` of this application."""
    if message:
        flash(message[:MAX_MESSAGE_LENGTH])
    return {"location": url} if is_background_request() else redirect(url, 303)


def read_page_index() -> int:
    """Return the query's `page`, which counts from 0."""
    return min(max(request.args.get("page", 0, type=int), 0), MAX_PAGE_INDEX)


def read_amount(name: str) -> Decimal:
    """Return the amount of money in the field `name` of the form or the query, or 0 if empty."""
    text = request.values.get(name, "").strip() or "0"
    with suppress(InvalidOperation):
        if 0 <= (amount := Decimal(text)) <= MAX_AMOUNT and amount == round(amount, 2):
            return amount
    raise NormstudyError(f"The {name} must be an amount such as 12.50, got {text[:30]!r}.")


def read_uploads(name: str, directory_name: str) -> dict[str, IO[bytes]]:
    """Return the files of the field `name`, each by its own name within `directory_name`."""
    uploads = [upload for upload in request.files.getlist(name) if upload.filename]
    files = {f"{directory_name}/{PureWindowsPath(str(u.filename)).name}": u.stream for u in uploads}
    if len(files) < len(uploads):
        raise NormstudyError("Two of the files have the same name. Rename one.")
    return files


def read_analysis_options() -> tuple[dict[str, Any], dict[str, IO[bytes]]]:
    """Return the parameters and the input files of a job of jobs/results.py from the form."""
    return {"by": request.form.get("by") or None}, read_uploads("compare", "compare")
