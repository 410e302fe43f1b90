import math
import subprocess
import sys

import pytest

from normstudy.io.numbers import parse_number
from normstudy.io.table import read_sheets, split_header


def read_table(directory, text):
    def is_header(cells):
        return "word" in cells

    (directory / "a.csv").write_text(text, encoding="utf-8")
    table = split_header(next(read_sheets(directory / "a.csv", is_header)), is_header)
    return table.header, [row.cells for row in table.rows]


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("Title\n\n word ,n,\n'-ing,1,\nword,n\n", ["word", "n"], [["-ing", "1"]]),
        ("word;n\na,b,c,d;1\ne,f,g,h;2\n", ["word", "n"], [["a,b,c,d", "1"], ["e,f,g,h", "2"]]),
        ("word\nParis, Texas\nword\n", ["word"], [["Paris, Texas"], ["word"]]),
        ("ant,1\ndog,2\n", [], [["ant", "1"], ["dog", "2"]]),
    ],
)
def test_table_is_split_at_its_header(tmp_path, text, header, rows):
    assert read_table(tmp_path, text) == (header, rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1.5", 1.5), ("1,5", 1.5), ("\u22122", -2), (",5E1", 5), ("\uff11\uff0e\uff15", 1.5)],
)
def test_number_notations_are_parsed(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("text", ["", "inf", "1_000", "1.234,5", "7 large"])
def test_other_text_parses_as_nan(text):
    assert math.isnan(parse_number(text))


def test_table_reader_does_not_import_pandas():
    code = "import sys, normstudy.io.table; assert not {'numpy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
