"""Browser signals of automation or inattention, stored for each assignment.

The page sends its running totals in a header of its answer and finish requests. Each column keeps
its maximum, so repeated or reordered requests are idempotent.
"""

from typing import Annotated, TypedDict

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from sqlalchemy import Integer, bindparam, case, func, select
from sqlalchemy.orm import aliased

from normstudy.server.db.models import Assignment, Consent, Rater

SIGNALS_HEADER = "Normstudy-Signals"

type _Count = Annotated[int, Field(ge=0, lt=2**31)]


@with_config(ConfigDict(strict=True))
class Signals(TypedDict):
    """Totals for one assignment, over all of its page loads."""

    webdriver: Annotated[int, Field(ge=0, le=1)]
    untrusted_events: _Count
    away_seconds: _Count
    copy_events: _Count


SIGNALS_SCHEMA = TypeAdapter(Signals)
SIGNAL_COLUMNS = {name: Assignment.__table__.c[name] for name in Signals.__annotations__}

_reported = {name: bindparam(f"reported_{name}", type_=Integer) for name in SIGNAL_COLUMNS}
# The SET clause of an UPDATE of assignments. NULL on either side keeps the other side.
MERGED_SIGNALS = {
    name: case((column > _reported[name], column), else_=func.coalesce(_reported[name], column))
    for name, column in SIGNAL_COLUMNS.items()
}

_assignment = aliased(Assignment)
# Whether the consent text covers signals. Uncorrelated, so it is not evaluated for each answer.
HAS_CONSENT = (
    select(Consent.covers_signals)
    .join(Rater)
    .join(_assignment)
    .where(_assignment.id == bindparam("assignment"))
    .scalar_subquery()
)


def bind_signals(signals: Signals | None) -> dict[str, object]:
    """Build the bound parameters of `MERGED_SIGNALS`.

    Parameters
    ----------
    signals
        The reported totals, or None if the request had none.

    Returns
    -------
    dict
        Parameter values by name.
    """
    return {_reported[name].key: signals and signals.get(name) for name in SIGNAL_COLUMNS}
