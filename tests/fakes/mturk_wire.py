"""MTurk's wire formats: AWS JSON 1.1, ids, dollars, pages and the two XML documents."""

import json
import re
import secrets
from fractions import Fraction
from urllib.parse import urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from flask import Response

from tests.fakes.serving import ApiError

_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
QUESTION_NAMESPACE = f"{_SCHEMAS}/2006-07-14/ExternalQuestion.xsd"
ANSWER_NAMESPACE = f"{_SCHEMAS}/2005-10-01/QuestionFormAnswers.xsd"


def generate_id():
    return "3" + secrets.token_hex(15).upper()[:29]


def build_json_response(body, status=200):
    return Response(json.dumps(body), status, content_type="application/x-amz-json-1.1")


def create_request_error(message, code="ParameterValidationError"):
    return ApiError(message, code=f"AWS.MechanicalTurk.{code}")


def parse_dollars(text):
    if not re.fullmatch(r"[0-9]+(\.[0-9]{0,2})?", text):
        raise create_request_error(f"The value {text} is not an amount in dollars and cents.")
    return Fraction(text)


def get_page(fake, body, name, records, serialize):
    token, size = body.get("NextToken", "after:0"), body.get("MaxResults", 10)
    if not re.fullmatch(r"after:\d+", token) or not 1 <= size <= 100:
        raise create_request_error("NextToken or MaxResults is not valid.")
    start = 0 if fake.ignores_next_token else int(token.removeprefix("after:"))
    rows = records[start : start + min(size, fake.max_page_size)]
    end = start + len(rows)
    has_next_page = end < len(records) or (rows and fake.ends_with_empty_page)
    page = {name: [serialize(row) for row in rows], "NumResults": len(rows)}
    return page | {"NextToken": f"after:{end}"} if has_next_page else page


def parse_external_url(question):
    """Return the URL in an ExternalQuestion. Plain HTTP is accepted on loopback, for tests."""
    try:
        root = ElementTree.fromstring(question)
    except ElementTree.ParseError as error:
        raise create_request_error(
            f"The question is not valid XML: {error}", "XMLParseError"
        ) from None
    names = ("ExternalQuestion", "ExternalURL", "FrameHeight")
    if [node.tag for node in root.iter()] != [f"{{{QUESTION_NAMESPACE}}}{n}" for n in names]:
        raise create_request_error("The question is not an ExternalQuestion.", "XMLParseError")
    url, height = ((node.text or "").strip() for node in root)
    if not height.isdigit():
        raise create_request_error("FrameHeight must be an integer.", "XMLParseError")
    parts = urlsplit(url)
    is_loopback = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost")
    if parts.scheme != "https" and not is_loopback:
        raise create_request_error("ExternalURL must use HTTPS.")
    return url


def format_answer_xml(fields):
    answers = "".join(
        f"<Answer><QuestionIdentifier>{escape(name)}</QuestionIdentifier>"
        f"<FreeText>{escape(str(value))}</FreeText></Answer>"
        for name, value in fields.items()
    )
    return f'<QuestionFormAnswers xmlns="{ANSWER_NAMESPACE}">{answers}</QuestionFormAnswers>'
