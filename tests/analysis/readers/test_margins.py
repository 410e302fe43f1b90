"""Titles and footnotes around a table, separators and decimal marks."""

import pytest

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, get_notes, read_content

TABLES = [
    "item,p1,p2\nant,1,2\ndog,3,4\n",
    "rater,item,rating\np1,ant,1\np2,ant,2\np1,dog,3\np2,dog,4\n",
]
EXPECTED_ANSWERS = {"p1 ant": 1, "p2 ant": 2, "p1 dog": 3, "p2 dog": 4}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "template",
    [
        "Size ratings, pilot, May\n{}",
        "Exported,2024-01-01\nBy,Anna,Ben\n\n{}",
        "# norms\n# by Anna, Ben, Cy\n{}",
        "{}\nNote: scale, 1 = small, 7 = large\n",
        "{}Source: pilot\n* 1 = small, 7 = large\n",
        "```csv\n{}```\n",
    ],
)
def test_titles_and_footnotes_are_skipped(tmp_path, table, template):
    assert get_answers(read_content(tmp_path, template.format(table))) == EXPECTED_ANSWERS


def test_data_rows_resembling_a_header_or_footnote_are_kept(tmp_path):
    table = read_content(tmp_path, "animal,p1,p2\nword,NA,NA\nant,1,2\nNote: it rains,3,4\n")
    assert set(table["item"]) == {"ant", "Note: it rains"}


@pytest.mark.parametrize(
    "upper_header", [",A,A,B,B", "List,A,A,B,B", "A,,,B,", "Scale,size,danger"]
)
def test_multi_row_header_is_rejected(tmp_path, upper_header):
    with pytest.raises(NormstudyError, match="row 1: the header spans several rows"):
        read_content(tmp_path, f"{upper_header}\nitem,p1,p2,p3,p4\nant,1,2,3,4\ndog,1,2,3,4\n")


@pytest.mark.parametrize(
    ("rows", "ratings"),
    [
        ("ant, red, big;1,5;2,5\ndog, old, big;3,5;4,5", [1.5, 2.5, 3.5, 4.5]),
        ("ant;1,523;2,534", [1.523, 2.534]),
        ("ant;1.523;2", [1.523, 2]),
        ("ant;.;2", [2]),
    ],
)
def test_decimal_marks_are_parsed_in_semicolon_files(tmp_path, rows, ratings):
    assert list(read_content(tmp_path, f"item;p1;p2\n{rows}\n")["rating"]) == ratings


def test_possible_thousands_separator_is_rejected_in_semicolon_files(tmp_path):
    with pytest.raises(NormstudyError, match=r'"1\.200" .* could be a decimal or thousands'):
        read_content(tmp_path, "item;p1;p2\ncar;950;1.200\n")


@pytest.mark.parametrize(
    "names", ["no,Code,word\n1,q1,ant\n2,q2,dog\n", "animal,code\nant,q1\ndog,q2\n"]
)
def test_code_column_is_detected_at_any_index(tmp_path, names):
    (tmp_path / "names.csv").write_text(names)
    table = read_content(tmp_path, "rater,q1,q2\na,1,2\n", names=tmp_path / "names.csv")
    assert get_answers(table) == {"a ant": 1, "a dog": 2}


@pytest.mark.parametrize(("names", "message"), [("", "is empty"), ("code,word\n", "has no codes")])
def test_empty_names_table_is_rejected(tmp_path, names, message):
    (tmp_path / "names.csv").write_text(names)
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, TABLES[0], names=tmp_path / "names.csv")


def test_prolific_demographic_export_is_skipped(tmp_path):
    (tmp_path / "size.csv").write_text(TABLES[0])
    (tmp_path / "prolific.csv").write_text("Submission id,Participant id,Time taken\ns1,p1,300\n")
    table = read_ratings(tmp_path)
    assert get_answers(table) == EXPECTED_ANSWERS
    assert "(1): prolific.csv" in get_notes(table)


def test_cell_limit_is_checked_before_parsing(tmp_path):
    # The misplaced quote in the first row would otherwise be the error.
    with pytest.raises(NormstudyError, match="over 50,000,000 cells"):
        read_content(tmp_path, b'"a"b,c\n' + (b"," * 5000 + b"\n") * 10_000)
