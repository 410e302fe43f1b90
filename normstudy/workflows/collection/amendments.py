"""Describe a study's amendments, for the methods section of a paper and for the export."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import pandas as pd

from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.server.context.amendments.history import StoredChange
from normstudy.study.items.edits import Change, ChangeKind

MAX_NAMED_CHANGES = 20  # of each kind, in one amendment of one category
_PHRASES = {
    ChangeKind.CORRECTED: "corrected {}, pooling the ratings of both spellings",
    ChangeKind.WITHDRAWN: "withdrew {}, omitting the trials already given",
    ChangeKind.ADDED: "added {}, leaving the lists in use as they were",
    ChangeKind.QUESTION: "changed the question for {}, pooling the ratings of both",
}


def describe_amendments(stored_changes: Iterable[StoredChange]) -> Iterator[str]:
    """Yield a sentence for each category of each amendment in `stored_changes`."""
    groups = groupby(stored_changes, lambda s: (s.made_at, s.change.category, s.started_count))
    for (made_at, category, started_count), group in groups:
        phrases = "; ".join(_iter_phrases([stored.change for stored in group]))
        yield (
            f"On {made_at:%Y-%m-%d at %H:%M} UTC, with {format_count(started_count, 'task')} of "
            f"{category} started, we {phrases}."
        )


def tabulate_amendments(stored_changes: Iterable[StoredChange]) -> pd.DataFrame:
    """Return one row for each of `stored_changes`."""
    rows = [
        (f"{made_at:%Y-%m-%dT%H:%M:%SZ}", started_count, change.kind.value, *change[1:])
        for change, made_at, started_count in stored_changes
    ]
    return pd.DataFrame(rows, columns=["amended_at", "n_started", "change", *Change._fields[1:]])


def _iter_phrases(changes: Sequence[Change]) -> Iterator[str]:
    for kind, phrase in _PHRASES.items():
        if names := [_format_change(change) for change in changes if change.kind is kind]:
            yield phrase.format(format_list(names, limit=MAX_NAMED_CHANGES))


def _format_change(change: Change) -> str:
    old, new = change.spellings
    if change.kind is ChangeKind.QUESTION:
        return f'{change.feature} from "{old}" to "{new}"'
    if change.kind is ChangeKind.CORRECTED:
        return f'"{old}" to "{new}"'
    return f'"{change.old_item or change.new_item}"'
