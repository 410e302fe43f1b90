"""Validate requests against Prolific's OpenAPI file, which is outside the repository."""

import functools
import json
import re

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from tests.support.public_data import REPOSITORY

SPEC_PATH = REPOSITORY.parent / "shared" / "services" / "prolific-openapi.yaml"
PAGINATION_PARAMETERS = {"page", "page_size", "limit", "offset"}
_KEYWORDS = Draft202012Validator.VALIDATORS


def _validate_properties(validator, properties, instance, schema):
    """Reject unknown fields. The file allows them, which would hide a misspelt optional one."""
    yield from _KEYWORDS["properties"](validator, properties, instance, schema)
    if properties and isinstance(instance, dict) and "additionalProperties" not in schema:
        for name in sorted(instance.keys() - properties.keys()):
            yield ValidationError(f"unknown field {name!r}")


# Read strictly, the file's "one of integer, number" would reject every integer.
_Validator = validators.extend(
    Draft202012Validator, {"oneOf": _KEYWORDS["anyOf"], "properties": _validate_properties}
)


@functools.cache
def _load_spec():
    return yaml.load(SPEC_PATH.read_bytes(), Loader=yaml.CSafeLoader)


@functools.cache
def _compile_routes():
    """Sort literal paths first, or `bulk-approve` would match as a submission id."""
    paths = sorted(_load_spec()["paths"].items(), key=lambda item: item[0].count("{"))
    return [(re.compile(re.sub(r"\{\w+\}", "[^/]+", path)), methods) for path, methods in paths]


def find_violations(request):
    """Return the violations of the OpenAPI file in `request`, or [] if the file is missing."""
    if not SPEC_PATH.is_file():
        return []
    return [
        f"{request.method} {request.path}: {violation}" for violation in _iter_violations(request)
    ]


def _iter_violations(request):
    methods = next(
        (operations for path, operations in _compile_routes() if path.fullmatch(request.path)), {}
    )
    operation = methods.get(request.method.lower())
    if operation is None:
        yield "no such operation"
        return
    yield from _iter_query_violations(operation, request)
    yield from _iter_body_violations(operation, request)


def _iter_query_violations(operation, request):
    parameters = {p["name"]: p for p in operation.get("parameters", []) if p["in"] == "query"}
    for name, parameter in parameters.items():
        if parameter.get("required") and name not in request.args:
            yield f"missing query parameter {name!r}"
    for name, text in request.args.items(multi=True):
        if name in parameters:
            schema = parameters[name]["schema"]
            yield from _iter_schema_errors(schema, _parse_parameter(text, schema), name)
        elif name not in PAGINATION_PARAMETERS or request.method != "GET":
            yield f"unknown query parameter {name!r}"


def _parse_parameter(text, schema):
    if schema.get("type") in ("integer", "boolean") and re.fullmatch(r"true|false|[1-9]\d*", text):
        return json.loads(text)
    return text


def _iter_body_violations(operation, request):
    content = operation.get("requestBody", {}).get("content", {}).get("application/json")
    body = request.get_json(silent=True)
    if content is None:
        if request.get_data() and body != {}:
            yield "takes no JSON body"
    elif body is None:
        yield "needs a JSON body"
    else:
        yield from _iter_schema_errors(content["schema"], body, "body")


def _iter_schema_errors(schema, value, location):
    validator = _Validator({**schema, "components": _load_spec()["components"]})
    for error in validator.iter_errors(value):
        yield f"{location}{error.json_path[1:]}: {error.message}"
