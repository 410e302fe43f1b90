"""The log of what an import detected and skipped, accumulated over all its files."""

from collections import Counter
from collections.abc import Iterable

from normstudy.errors import format_list


class ImportLog:
    """Notes, counts and lists of names, which are formatted for the user after an import.

    Attributes
    ----------
    methods_counts
        The counts of skipped data, by a description that suits a methods section.
    reverse_coded_count
        The number of ratings that were reverse-coded.
    """

    def __init__(self) -> None:
        self._notes: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._names: dict[str, dict[str, None]] = {}
        self.methods_counts: Counter[str] = Counter()
        self.reverse_coded_count = 0

    def add_note(self, note: str) -> None:
        """Add a sentence, unless the log already has it."""
        self._notes[note] = None

    def add_count(self, label: str, count: int, *, methods_label: str = "") -> None:
        """Add `count` to the total under `label`, and to that under `methods_label` if given."""
        if count:
            self._counts[label] += count
            if methods_label:
                self.methods_counts[methods_label] += count

    def add_names(self, label: str, names: Iterable[str], *, methods_label: str = "") -> None:
        """Add `names` to the list under `label`, and count the new ones under `methods_label`."""
        logged = self._names.setdefault(label, {})
        new = dict.fromkeys(name for name in names if name not in logged)
        logged.update(new)
        if methods_label and new:
            self.methods_counts[methods_label] += len(new)

    @property
    def private_notes(self) -> frozenset[str]:
        """The notes that quote options or list names, and so can identify a rater."""
        return frozenset(self.format_notes()).difference(self._notes)

    def format_notes(self) -> tuple[str, ...]:
        """Return the notes, then the counts, then the lists of names, as sentences."""
        counts = [f"{label}: {count:,}." for label, count in self._counts.items()]
        lists = [
            f"{label} ({len(names):,}): {format_list(names).rstrip('.')}."
            for label, names in self._names.items()
            if names
        ]
        return (*self._notes, *counts, *lists)
