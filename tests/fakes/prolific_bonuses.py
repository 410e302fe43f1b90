"""The fake Prolific's two-step bonuses: create a batch, then pay it."""

import re
from fractions import Fraction

from flask import jsonify

from tests.fakes.prolific_wire import find_record, generate_id, read_json_body, to_minor_units
from tests.fakes.serving import ApiError


def create_batch(fake):
    body = read_json_body("study_id", "csv_bonuses")
    study = body["study_id"]
    if study not in fake.studies:
        raise ApiError("Unknown study.", code="study_id")
    batch = [_parse_line(fake, study, line) for line in body["csv_bonuses"].splitlines()]
    key, amount = generate_id(), _sum_amounts(batch)
    fake.bonus_batches[key] = batch
    fees, vat = fake.state.compute_charges(amount)
    amounts = {"amount": amount, "fees": fees, "vat": vat, "total_amount": amount + fees + vat}
    return {"id": key, "study": study} | {
        name: to_minor_units(part) for name, part in amounts.items()
    }, 201


def _parse_line(fake, study, line):
    key, _, amount = line.partition(",")
    if not re.fullmatch(r"\d+(\.\d\d?)?", amount) or not Fraction(amount):
        raise ApiError(f"Invalid bonus line: {line}", code="csv_bonuses")
    submissions = fake.state.submissions_by_participant[study].get(key)
    submission = submissions[-1] if submissions else fake.submissions.get(key)
    if submission is None or submission.study_id != study:
        raise ApiError(f"{key} is not part of this study.", code="csv_bonuses")
    return submission, Fraction(amount)


def _sum_amounts(batch):
    return sum(amount for _, amount in batch)


def pay_batch(fake, key):
    """A repeated request pays the batch again, as on the real service."""
    batch = find_record(fake.bonus_batches, key)
    fake.state.require_funds(_sum_amounts(batch))
    for submission, amount in batch:
        fake.state.pay("bonus", submission, amount)
    fake.pending_bonuses.extend(batch)
    if not fake.delay_bonuses:
        process_bonuses(fake)
    return jsonify("The request to pay the bonuses has been made successfully."), 202


def process_bonuses(fake):
    for submission, amount in fake.pending_bonuses:
        submission.bonuses.append(amount)
    fake.pending_bonuses.clear()


ROUTES = [
    ("POST", "/submissions/bonus-payments/", create_batch),
    ("POST", "/bulk-bonus-payments/<key>/pay/", pay_batch),
]
