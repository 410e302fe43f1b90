"""A fake service's funds. Amounts are fractions, because a fee of 1/3 has no exact decimal."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction


@dataclass(frozen=True)
class Payment:
    kind: str
    participant: str
    submission: str
    amount: Decimal


def to_fraction(number):
    """Return the fraction that `number` approximates, such as 1/3 for 0.3333."""
    return Fraction(number).limit_denominator(10**6)


def to_cents(amount):
    return Decimal(round(amount * 100)).scaleb(-2)


class Account:
    def __init__(self, funds):
        self.funds = to_fraction(funds)
        self.spent = Fraction(0)
        self.payments = []

    def pay(self, kind, participant, submission, amount, cost):
        """Record `amount` for `participant`, and debit `cost`, which includes the fees."""
        self.funds -= cost
        self.spent += cost
        self.payments.append(Payment(kind, participant, submission, to_cents(amount)))
