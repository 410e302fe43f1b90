"""Classify the edits to a category's items: corrections, withdrawals and additions."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from enum import StrEnum, auto
from typing import NamedTuple

from normstudy.study.items.item import Item

MAX_SUGGESTIONS = 100  # each one compares a dropped item with every added one


class ChangeKind(StrEnum):
    """A kind of amendment. The values are stored and exported."""

    CORRECTED = auto()
    WITHDRAWN = auto()
    ADDED = auto()
    QUESTION = auto()


class Change(NamedTuple):
    """One confirmed or proposed change. The fields are named as the columns that store it."""

    kind: ChangeKind
    category: str
    feature: str = ""  # only for a question
    old_item: str = ""  # an id
    new_item: str = ""
    old_text: str = ""  # what participants saw
    new_text: str = ""

    @property
    def spellings(self) -> tuple[str, str]:
        """The old and the new text or, if those are equal, the ids."""
        texts = self.old_text, self.new_text
        return (self.old_item, self.new_item) if self.old_text == self.new_text else texts

    def __str__(self) -> str:
        old, new = self.spellings
        match self.kind:
            case ChangeKind.CORRECTED:
                return f'{self.category}: correct "{old}" to "{new}", and keep its ratings'
            case ChangeKind.WITHDRAWN:
                return f'{self.category}: withdraw "{self.old_item}", and omit it from the norms'
            case ChangeKind.ADDED:
                return f'{self.category}: add "{self.new_item}"'
        return f'{self.category}/{self.feature}: ask "{new}", and pool the answers to "{old}"'


class Ambiguity(NamedTuple):
    """A dropped item that may have been corrected to an added one. Only the researcher knows."""

    category: str
    item: str
    suggestion: str | None  # an added item that could be its corrected spelling


class ItemHistory:
    """What the earlier `changes` of one category, oldest first, did to its item ids."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        former_ids: dict[str, list[str]] = {}
        self.withdrawn_texts: dict[str, str] = {}  # by id
        for change in changes:
            if change.kind is ChangeKind.CORRECTED:
                ids = former_ids.pop(change.old_item, [])
                former_ids[change.new_item] = [*ids, change.old_item]
            elif change.kind is ChangeKind.WITHDRAWN:
                self.withdrawn_texts[change.old_item] = change.old_text
            elif change.kind is ChangeKind.ADDED:
                self.withdrawn_texts.pop(change.new_item, None)
        self._current_ids = {old: new for new, ids in former_ids.items() for old in ids}

    def get_current_id(self, item_id: str) -> str:
        """Return the latest spelling of `item_id`."""
        return self._current_ids.get(item_id, item_id)

    def is_withdrawn(self, item_id: str) -> bool:
        """Check whether `item_id`, in any of its spellings, is withdrawn."""
        return self.get_current_id(item_id) in self.withdrawn_texts


@dataclass
class ItemEdits:
    """The result of `compare_items`."""

    changes: list[Change] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # why an edit is rejected


def compare_items(
    category: str,
    old: Mapping[str, Item],
    new: Mapping[str, Item],
    history: ItemHistory,
    *,
    corrections: Mapping[str, str],
    withdrawals: Collection[str],
) -> ItemEdits:
    """Compare the served items of a category with the edited ones.

    An item is never matched with one of another id unless `corrections` says so, because "horse"
    and "house" are as similar as "brocoli" and "broccoli".

    Parameters
    ----------
    category
        Its name.
    old, new
        The items by id.
    history
        The category's earlier amendments. An id that has ratings is never given to another item.
    corrections
        The new id for each old one whose spelling was corrected.
    withdrawals
        The old ids that were dropped without being corrected.

    Returns
    -------
    ItemEdits
    """
    edits, key = ItemEdits(), f"categories.{category}.items"
    added = dict.fromkeys(item_id for item_id in new if item_id not in old)
    dropped = []
    for old_id, item in sorted(old.items()):
        new_id = old_id
        if old_id not in new:
            if (new_id := corrections.get(old_id, "")) not in added:
                dropped.append(old_id)
                continue
            del added[new_id]
        if item == (corrected := new[new_id]):
            continue
        texts = _format_parts(item), _format_parts(corrected)
        edits.changes.append(Change(ChangeKind.CORRECTED, category, "", old_id, new_id, *texts))
        if not is_correction(item, corrected):
            edits.conflicts.append(
                f'{key}: the file now changes what is shown for {old_id} from "{texts[0]}" to '
                f'"{texts[1]}", which is more than a spelling. Withdraw the item, and add the '
                "other under a new id."
            )
        elif history.get_current_id(new_id) not in (old_id, new_id) or history.is_withdrawn(new_id):
            edits.conflicts.append(f'{key}: "{new_id}" was the id of another item. Use a new id.')
    for old_id in dropped:
        if added and old_id not in withdrawals:
            is_suggested = len(edits.ambiguities) < MAX_SUGGESTIONS
            matches = get_close_matches(old_id, added) if is_suggested else []
            suggestion = next((i for i in matches if is_correction(old[old_id], new[i])), None)
            edits.ambiguities.append(Ambiguity(category, old_id, suggestion))
        else:
            text = _format_parts(old[old_id])
            edits.changes.append(Change(ChangeKind.WITHDRAWN, category, "", old_id, "", text))
    for new_id in added:
        text = _format_parts(new[new_id])
        edits.changes.append(Change(ChangeKind.ADDED, category, new_item=new_id, new_text=text))
        is_same_item = history.withdrawn_texts.get(new_id, text) == text
        if not (edits.ambiguities or (is_same_item and history.get_current_id(new_id) == new_id)):
            edits.conflicts.append(f'{key}: "{new_id}" was the id of another item. Use a new id.')
    return edits


def is_correction(old: Item, new: Item) -> bool:
    """Check whether `new` has the media of `old`, and texts that differ only as spellings can."""
    return len(old.parts) == len(new.parts) and all(
        before[1:] == after[1:] and _is_respelling(before.plain_text or "", after.plain_text or "")
        for before, after in zip(old.parts, new.parts, strict=True)
    )


def _is_respelling(old: str, new: str) -> bool:
    """Allow a transposition, or an edit of one character in three, in each changed phrase."""
    old_words, new_words = (_strip_accents(text).casefold().split() for text in (old, new))
    for _, *bounds in SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes():
        before = "".join(old_words[bounds[0] : bounds[1]])
        after = "".join(new_words[bounds[2] : bounds[3]])
        opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        distance = sum(max(b - a, d - c) for tag, a, b, c, d in opcodes if tag != "equal")
        min_limit = 2 if sorted(before) == sorted(after) else 1
        if distance > max(min_limit, max(len(before), len(after)) // 3):
            return False
    return True


def _strip_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _format_parts(item: Item) -> str:
    return " / ".join(" ".join(filter(None, part)) for part in item.parts)
