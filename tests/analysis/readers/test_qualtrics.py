import pytest

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, get_notes, read_content

NAMES = "Status,Progress,Finished,ResponseId,T_Page Submit,Q1_1,Q1_2\n"
LABELS = "Response Type,Progress,Finished,Response ID,Timing - Page Submit,Size - ant,Size - dog\n"
IMPORT_IDS = ",".join(['"{""ImportId"":""QID1""}"'] * 7) + "\n"
ROWS = (
    "IP Address,100,True,R_1,3.5,1 - Tiny,4\nSurvey Preview,100,True,R_2,2,7,7\n"
    "8,100,1,R_3,2,7,7\n0,50,0,R_4,2,6,\n"
)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (NAMES, {"R_1 Q1_1": 1, "R_1 Q1_2": 4}),
        (NAMES + IMPORT_IDS, {"R_1 Q1_1": 1, "R_1 Q1_2": 4}),
        (NAMES + LABELS, {"R_1 ant": 1, "R_1 dog": 4}),
        (NAMES + LABELS.replace("-", "\u2013"), {"R_1 ant": 1, "R_1 dog": 4}),
        (NAMES + LABELS + IMPORT_IDS, {"R_1 ant": 1, "R_1 dog": 4}),
    ],
)
def test_previews_spam_and_unfinished_responses_are_skipped(tmp_path, header, expected):
    table = read_content(tmp_path, header + ROWS)
    assert get_answers(table) == expected
    assert "as previews, tests or spam: 2.\nResponses skipped as unfinished: 1." in get_notes(table)


def test_legacy_format_is_read(tmp_path):
    content = "V1,V7,V8,V10,Q1_1\nResponseID,Status,StartDate,Finished,Size\nR_1,0,1/2/15,1,5\n"
    assert get_answers(read_content(tmp_path, content)) == {"R_1 Q1_1": 5}


def test_export_without_date_columns_is_detected(tmp_path):
    content = "ResponseId,Q1_1,Q1_2\nResponse ID,Size - ant,Size - dog\nR_1,1,4\n"
    assert get_answers(read_content(tmp_path, content)) == {"R_1 ant": 1, "R_1 dog": 4}


def test_unfinished_responses_can_be_kept(tmp_path):
    assert set(read_content(tmp_path, NAMES + ROWS, keep="Finished=*")["rater"]) == {"R_1", "R_4"}


def test_header_rows_are_skipped(tmp_path):
    table = read_content(tmp_path, 'Q1_1\nSize - ant\n"{""ImportId"":""QID1_7""}"\n5\n')
    assert get_answers(table, by=["item"]) == {"ant": 5}


def test_versions_are_pooled_by_file_name_and_other_surveys_stay_separate(tmp_path):
    (tmp_path / "size1.csv").write_text("ResponseId,Progress,Q1_1,Q1_2\nR_1,100,1,2\n")
    (tmp_path / "size2.csv").write_text("Q1_2,Q1_1,ResponseId,Progress\n4,3,R_2,100\n")
    (tmp_path / "danger.csv").write_text("ResponseId,Progress,Q1_1\nR_3,100,5\n")
    sums = read_ratings(tmp_path).groupby(["feature", "item"])["rating"].sum().to_dict()
    assert sums == {("size", "Q1_1"): 4, ("size", "Q1_2"): 6, ("danger", "Q1_1"): 5}


@pytest.mark.parametrize(
    "header",
    [
        "Q1_1,Q1_2,Q2_1,Q2_2,Q2_3\nResponse ID,Progress,Size - ant,Size - dog,Danger - ant,"
        "Danger - dog,Danger - Please select 3",
        "1_Q1,2_Q1,1_Q2,2_Q2,Q3\nResponse ID,Progress,ant - Size,dog - Size,ant - Danger,"
        "dog - Danger,Attention check",
    ],
)
def test_questions_become_features(tmp_path, header):
    content = f"ResponseId,Progress,{header}\nR_1,100,1,2,5,4,3\n"
    with pytest.raises(NormstudyError, match="open question"):
        read_content(tmp_path, content)
    table = read_content(tmp_path, content, rating_columns="3:6")
    expected = {"Size ant": 1, "Size dog": 2, "Danger ant": 5, "Danger dog": 4}
    assert get_answers(table, by=["feature", "item"]) == expected


def test_unrelated_numeric_questions_require_rating_columns(tmp_path):
    content = "ResponseId,Progress,Q1_1,Q1_2,Q9\nR_1,100,1,2,3\n"
    with pytest.raises(NormstudyError, match=r"(?s)Q9 \(1.*--rating-columns 'Q1_\*'"):
        read_content(tmp_path, content)
    assert list(read_content(tmp_path, content, rating_columns="Q1_*")["rating"]) == [1, 2]


def test_wildcard_skips_timing_columns(tmp_path):
    assert list(read_content(tmp_path, NAMES + ROWS, rating_columns="*")["item"]) == [
        "Q1_1",
        "Q1_2",
    ]
