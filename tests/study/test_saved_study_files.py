"""Study files and items files with common formatting variants and syntax errors."""

import pytest

from normstudy.errors import NormstudyError
from normstudy.study.items import read_item_file
from normstudy.study.schema import load_study
from tests.support.german_excel import SAVE_METHODS

ITEMS = 'Wort,text\nBär,"ein Bär, braun"\nMöwe,\n'


def read_items(directory, content, suffix=".csv"):
    (directory / f"items{suffix}").write_bytes(content)
    return read_item_file(directory / f"items{suffix}")


@pytest.mark.parametrize("method", SAVE_METHODS)
def test_excel_exports_are_read(tmp_path, method):
    suffix, content = SAVE_METHODS[method](ITEMS)
    expected = [{"id": "Bär", "text": "ein Bär, braun"}, {"id": "Möwe"}]
    assert read_items(tmp_path, content, suffix) == expected


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("item\r\nJa, gut\r\nNein, nie\r\n", ["Ja, gut", "Nein, nie"]),
        ('item\nstop; go\n"red, big"\n', ["stop; go", "red, big"]),
        ("word\nant\nword\n'-ing\n", ["ant", "word", "-ing"]),
        ("Animals\nitem\nant\n", ["ant"]),
        ("```csv\nitem\nant\n```\n", ["ant"]),
        ("item\nHe left.\n* Left he.\n* He leaved.\n", ["He left.", "* Left he.", "* He leaved."]),
    ],
)
def test_single_column_is_not_split_at_separators(tmp_path, content, ids):
    assert read_items(tmp_path, content.encode()) == [{"id": name} for name in ids]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ant\nword\ndog\n", 'the column name "item"'),
        (b"item\nant\n#NAME?\n", "a spreadsheet replaced an item"),
        (b"item\n" + b"a\n" * 250_000, "over 250,000 rows"),
        (b"item,count\ntext,per million\nant,1\ndog,2\n", "a second header row"),
        (b"item\nant\ndog\nNote: from SUBTLEX\n", "If that is a note"),
    ],
    ids=["no header", "formula", "too long", "units", "note"],
)
def test_file_that_would_lose_items_is_rejected(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_items(tmp_path, content)


def test_legacy_encoding_logs_a_warning_with_the_decoded_words(tmp_path, caplog):
    assert read_items(tmp_path, "item\nkuş\n".encode("cp1254")) == [{"id": "kuş"}]
    assert "Windows-1254" in caplog.text
    assert "kuş" in caplog.text


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        (r'items_file = "lists\words.csv"', "forward slashes"),
        ("swap = True", "in lower case"),
        ("reward = £1.25", "no currency sign"),
        ("reward = 1,25 €", "no currency sign"),
        ("reward = 1e99999999999999999999", "too large"),
    ],
)
def test_syntax_error_gets_a_specific_hint(tmp_path, line, hint):
    (tmp_path / "study.toml").write_text(f"{line}\n", encoding="utf-8")
    with pytest.raises(NormstudyError, match=hint):
        load_study(tmp_path / "study.toml")
