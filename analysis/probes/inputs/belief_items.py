"""Read and validate the sentences of the beliefs probe."""

from collections.abc import Sequence
from typing import NamedTuple

from normstudy.analysis.probes.inputs.items import Columns, ItemRow, Items, read_items
from normstudy.analysis.probes.inputs.sentences import ensure_full_stop, split_at_blank
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.errors import format_list
from normstudy.names import normalize_name

COLUMNS = Columns(["sentence", "answers"], ["correct", "item", "wording", "test"], ["answers"])


class BeliefItem(NamedTuple):
    """One wording of a cloze question, split at its blank."""

    row: ItemRow
    before: str
    after: str
    answers: list[str]
    correct: set[int]  # indices into `answers`; empty if unspecified
    labels: dict[str, str]  # test, item and wording


def read_belief_items(items: Items, import_log: ImportLog) -> list[BeliefItem]:
    """Read the sentences in `items`. Rows with the same test and item are wordings of one question.

    Raises
    ------
    NormstudyError
        If a row is invalid, or the answers of a question's wordings do not correspond.
    """
    spellings: dict[tuple[str, str], str] = {}
    first_wordings: dict[tuple[str, str], BeliefItem] = {}
    questions = []
    for row in read_items(items, COLUMNS, import_log):
        labels = {
            column: spellings.setdefault((column, normalize_name(row[column])), row[column])
            for column in ("test", "item", "wording")
        }
        question = _parse_item(row, labels, import_log)
        if labels["item"]:
            first = first_wordings.setdefault((labels["test"], labels["item"]), question)
            _validate_answer_order(question, first)
        questions.append(question)
    return questions


def _parse_item(row: ItemRow, labels: dict[str, str], import_log: ImportLog) -> BeliefItem:
    before, after = split_at_blank(ensure_full_stop(row["sentence"], import_log), row)
    answers = row.get_entries("answers")
    if len(answers) < 2:
        raise row.build_error(
            f'"{answers[0]}" is the only answer. Give two or more, separated by commas; in a CSV '
            "file, put quotes around the list."
        )
    keys = list(map(normalize_name, answers))
    correct = row.get_entries("correct")
    if unlisted := [answer for answer in correct if normalize_name(answer) not in keys]:
        message = f'the correct answer, "{unlisted[0]}", is not one of {format_list(answers)}.'
        raise row.build_error(f"{message} Use the same spelling.")
    correct_indices = {keys.index(normalize_name(answer)) for answer in correct}
    return BeliefItem(row, before, after, answers, correct_indices, labels)


def _validate_answer_order(question: BeliefItem, first: BeliefItem) -> None:
    """Wordings' answers are matched by index, so that "mouse" can be "mice"."""
    answers, reference = question.answers, first.answers
    has_conflict = question.correct and first.correct and question.correct != first.correct
    if len(answers) != len(reference) or has_conflict or _is_reordered(answers, reference):
        raise question.row.build_error(
            f'"{question.labels["item"]}" is also in row {first.row.number}, so the two are '
            f"wordings of one question, but their answers ({format_list(answers)}; "
            f"{format_list(reference)}) or the correct ones do not line up. List them in the same "
            'order, or distinguish different questions in a "test" column.'
        )


def _is_reordered(answers: Sequence[str], reference: Sequence[str]) -> bool:
    """Whether an answer matches the reference at another index, and not at its own."""
    keys = list(map(normalize_name, reference))
    for index, answer in enumerate(map(normalize_name, answers)):
        matches = [key.startswith(answer) or answer.startswith(key) for key in keys]
        if (any(matches) and not matches[index]) or (answer in keys and answer != keys[index]):
            return True
    return False
