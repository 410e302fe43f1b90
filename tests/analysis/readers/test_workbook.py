import pytest
import xlsxwriter

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, read_content


@pytest.fixture
def workbook(tmp_path):
    sheets = {
        "Notes": [["Collected in", "May"], ["by", "us"]],
        "animals_size": [["Pilot"], [], ["item", 101, 102], ["ant", 1.5, -99], [True, 7, 6]],
        "animals_danger": [["rater", "item", "rating"], [101, "ant", 3]],
        "old": [["rater", "item", "rating"], [101, "ant", 4]],
        "Sheet5": [],
    }
    with xlsxwriter.Workbook(tmp_path / "ratings.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 1, row)
        book.get_worksheet_by_name("old").hide()
    return tmp_path / "ratings.xlsx"


def test_each_visible_sheet_of_ratings_is_read_like_a_file(workbook):
    assert get_answers(read_ratings(workbook, missing=-99), by=["feature", "rater", "item"]) == {
        "size 101 ant": 1.5,
        "size 101 True": 7,
        "size 102 True": 6,
        "danger 101 ant": 3,
    }


def test_sheet_option_selects_a_sheet(workbook):
    assert get_answers(read_ratings(workbook, sheet="OLD")) == {"101 ant": 4}
    with pytest.raises(NormstudyError, match='Did you mean "old"'):
        read_ratings(workbook, sheet="oldd")


def test_corrupted_workbook_is_rejected(tmp_path):
    with pytest.raises(NormstudyError, match="cannot be read as a workbook"):
        read_content(tmp_path, "item,a\nant,1\n", "ratings.xlsx")
