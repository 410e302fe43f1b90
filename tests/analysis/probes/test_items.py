import pytest
import xlsxwriter

from normstudy import NormstudyError
from normstudy.analysis.probes.inputs.belief_items import read_belief_items
from normstudy.analysis.readers.import_log import ImportLog

EXPECTED = [("Yes, a dog is a ", ["pet", "NA", "niño", "fish"], {0})]


def read_item_fields(path):
    return [(i.before, i.answers, i.correct) for i in read_belief_items(path, ImportLog())]


@pytest.mark.parametrize(
    "text",
    [
        'sentence,answers,correct\n"Yes, a dog is a _.","pet, NA, niño, fish",pet\n',
        'sentence,answers,correct\n"Yes, a dog is a _.",pet|NA|niño|fish,pet\n',
        'sentence,answers,correct\n"Yes, a dog is a _.",pet; NA; niño; fish,pet\n',
        "sentence\tanswers\tcorrect\nYes, a dog is a ___\tpet, NA, niño, fish\tpet",
        "\ufeffMy items;;\r\n\r\nSentences;ANSWERS ;Correct\r\n;;\r\n"
        "Yes, a dog is a [MASK].;pet, NA, niño, fish;Pet\r\n",
        "sentence;answers;correct\nYes,  a dog is\xa0a _.;pet, NA, nin\u0303o, fish;pet",
        "correct,answer 1,answer 2,answer 3,Answer4,sentence\n"
        'pet,pet,NA,niño,fish,"Yes, a dog is a _."',
    ],
)
def test_formatting_variants_are_read(tmp_path, text):
    (tmp_path / "items.csv").write_bytes(text.encode())
    assert read_item_fields(tmp_path / "items.csv") == EXPECTED


def test_unused_sheets_and_columns_are_skipped_and_logged(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "items.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Made in May")
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["Sentence", "Answers", "Correct", "Wordng"])
        sheet.write_row(2, 1, ["Yes, a dog is a _.", "pet, NA, niño, fish", "pet", "one"])
    assert read_item_fields(tmp_path / "items.xlsx") == EXPECTED
    read_belief_items(tmp_path / "items.xlsx", import_log := ImportLog())
    assert [note.split(": ")[1] for note in import_log.format_notes()] == ["Notes.", "Wordng."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("text,answers\nA _.,a|b", "column names sentence, answers above the items. It has: text"),
        ("sentence,answers\n", "has no items"),
        ("Title\nsentence,answers\nA _.,a|b\nA _.,", 'row 4: the "answers" cell is empty'),
        ("sentence,answers\nA _.,a,b", "row 2: there are more cells"),
        ("sentence,answers\nA _.,a,b,c,d,e,f\nThe _.,a,b,c,d,e,f", "more cells"),
        ('sentence,answers\n"A _.,a|b', "stray quotation mark"),
        ("sentence,Sentence,answers\nA _.,A _.,a|b", 'more than one "sentence"'),
    ],
)
def test_invalid_file_is_rejected(tmp_path, text, message):
    (tmp_path / "items.csv").write_text(text)
    with pytest.raises(NormstudyError, match=message):
        read_item_fields(tmp_path / "items.csv")
