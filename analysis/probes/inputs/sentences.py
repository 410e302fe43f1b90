"""Punctuation, cloze blanks and word matching in the probes' sentences."""

import re

from normstudy.analysis.models.huggingface.hidden_states import Span
from normstudy.analysis.probes.inputs.items import ItemRow
from normstudy.analysis.readers.import_log import ImportLog

_BLANK = re.compile(r"_+|\[MASK\]|<mask>", re.IGNORECASE)


def ensure_full_stop(text: str, import_log: ImportLog) -> str:
    """Append a missing full stop, without which a model treats the sentence as unfinished."""
    if not re.search(r"[\w\]>]\Z", text):
        return text
    import_log.add_count("Sentences given a full stop", 1)
    return f"{text}."


def split_at_blank(sentence: str, row: ItemRow) -> tuple[str, str]:
    """Return the text before and after the blank. Raise NormstudyError unless there is one."""
    parts = _BLANK.split(sentence)
    if len(parts) != 2:
        raise row.build_error(
            f'"{sentence}" has {len(parts) - 1} blanks. It needs one, written as _.'
        )
    return parts[0], parts[1]


def fill_blank(before: str, word: str, after: str) -> tuple[str, Span]:
    """Return the completed sentence, and the character span of `word` in it."""
    return before + word + after, (len(before), len(before) + len(word))


def find_whole_word(word: str, endings: str = "") -> re.Pattern[str]:
    """Compile a case-insensitive pattern for `word`, optionally followed by regex `endings`."""
    return re.compile(rf"(?<!\w){re.escape(word)}(?:{endings})?(?!\w)", re.IGNORECASE)
