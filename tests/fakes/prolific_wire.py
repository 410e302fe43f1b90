"""Prolific's wire formats: request bodies, ids, times, pages and errors."""

import html
import math
import secrets
from datetime import UTC, datetime
from urllib.parse import urlencode

from flask import Response, jsonify, request

from tests.fakes.serving import ApiError

ERROR_FORMATS = ("text", "list", "fields", "bare", "message", "html")


def generate_id():
    return secrets.token_hex(12)


def get_timestamp():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def to_minor_units(amount):
    """Convert `amount` to minor currency units, which the API reference allows to be fractional."""
    return float(round(amount * 100, 2))


def read_json_body(*required):
    body = request.get_json(silent=True)
    if not isinstance(body, dict):
        raise ApiError("The body must be a JSON object.")
    for name in required:
        if body.get(name) in (None, ""):
            raise ApiError(f"{name} is required.", code=name)
    return body


def require_count(body, name):
    value = body[name]
    if type(value) not in (int, float) or value < 1 or value != int(value):
        raise ApiError(f"{name} must be a positive integer.", code=name)
    return int(value)


def find_record(records, key):
    if key not in records:
        raise ApiError("Not found.", status=404)
    return records[key]


def get_page(fake, records, serialize):
    number, size = _parse_positive_int("page", 1), min(_parse_positive_int("page_size", 20), 100)
    number = 1 if fake.ignores_page_number else number
    last = max(1, math.ceil(len(records) / size))
    if number > last:
        raise ApiError("Invalid page.", status=404)
    links = {"self": number, "next": number + 1, "previous": number - 1, "last": last}
    return {
        "results": [serialize(record) for record in records[(number - 1) * size : number * size]],
        "meta": {"count": len(records)},
        "_links": {name: _build_link(name, page, last) for name, page in links.items()},
    }


def get_page_by_offset(records):
    """Workspaces and projects ignore `page`, and have a count but no links."""
    offset = request.args.get("offset", 0, type=int)
    results = records[offset : offset + _parse_positive_int("limit", 20)]
    return {"results": results, "meta": {"count": len(records)}}


def _parse_positive_int(name, default):
    value = request.args.get(name, default, type=int)
    if value < 1:
        raise ApiError(f"Invalid {name}.", status=404)
    return value


def _build_link(name, page, last):
    href = f"{request.base_url}?{urlencode({**request.args.to_dict(), 'page': page})}"
    return {"href": href if 1 <= page <= last else None, "title": name.title()}


def build_error_response(error, error_format):
    """`error.code`, if it is set, names the invalid field."""
    message, status = error.message, error.status
    if error_format == "html":
        page = f"<html><body><p>{html.escape(message, quote=False)}</p></body></html>"
        return Response(page, status, mimetype="text/html")
    details = {"list": [message], "fields": {error.code or "non_field_errors": [message]}}
    # A constant error_code: the real values are undocumented, so a client must not rely on them.
    body = {"status": status, "error_code": 1, "title": "The request failed."}
    body["detail"] = details.get(error_format, message)
    bodies = {"bare": body, "message": {"message": body["title"], "detail": message}}
    response = jsonify(bodies.get(error_format, {"error": body}))
    response.status_code = status
    return response
