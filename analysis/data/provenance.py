"""The origin of a ratings table.

The public functions exchange plain DataFrames, so between them the provenance is stored in
`DataFrame.attrs`. A public function calls `get_provenance` on its argument and `attach_provenance`
on its result. All other functions take and return a `Provenance` explicitly.
"""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from normstudy.analysis.data.pair_names import UnresolvedPair

_ATTRS_KEY = "normstudy"


@dataclass(frozen=True)
class Attrition:
    """The people who started a study but left no ratings. An export stores the field names."""

    screened_out: int
    withdrew: int
    unfinished: int


@dataclass(frozen=True)
class Provenance:
    """What is known about a ratings table beyond its rows."""

    files: tuple[tuple[str, str], ...] = ()  # each file's name and SHA-256
    notes: tuple[str, ...] = ()  # the detected format, and what was skipped
    private_notes: frozenset[str] = frozenset()  # those that can name a rater, column or file
    procedure: str = ""  # the participants and their task; known only for normstudy's own survey
    simulated: bool = False
    has_pseudonyms: bool = False  # whether the raters' names are safe to share
    unrated_items: tuple[tuple[str, str, str], ...] = ()  # category, feature, item: all unknown
    # Those that are not rows of the table: category, feature, rater, item.
    unknown_answers: tuple[tuple[str, ...], ...] = ()
    attrition: Attrition | None = None  # known only for normstudy's own survey
    high_ends: tuple[str, ...] = ()  # the subset of `notes` that gives each scale's direction
    skipped: tuple[tuple[str, int], ...] = ()  # descriptions that identify no rater, and counts
    reverse_coded_count: int = 0  # ratings that were given with the ends swapped
    reused_ids: bool = False  # whether an id such as p1 may be a different participant in each file
    missing_means_unknown: bool = False  # whether a missing rating is "I don't know this word"
    unresolved_pairs: tuple[UnresolvedPair, ...] = ()  # of files that were read without a study
    import_options: tuple[tuple[str, tuple[str, ...]], ...] | None = None  # can name a rater

    @property
    def shareable_notes(self) -> tuple[str, ...]:
        """The notes that the report may show."""
        return tuple(note for note in self.notes if note not in self.private_notes)

    def __deepcopy__(self, memo: object) -> Self:
        """Return this immutable object, since pandas deep-copies `attrs` in every operation."""
        return self


def attach_provenance(ratings: pd.DataFrame, provenance: Provenance) -> pd.DataFrame:
    """Store `provenance` in `ratings`, in place, and return `ratings`."""
    ratings.attrs[_ATTRS_KEY] = provenance
    return ratings


def get_provenance(ratings: pd.DataFrame) -> Provenance:
    """Return the provenance stored in `ratings`, or an empty one."""
    # An argument that is not a DataFrame is reported by `validate_ratings`.
    provenance: Provenance = getattr(ratings, "attrs", {}).get(_ATTRS_KEY, Provenance())
    return provenance
