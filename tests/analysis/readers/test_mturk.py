import json

import pandas as pd
import pytest

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, get_notes, read_content

HEADER = (
    "Title,WorkerId,AssignmentStatus,Input.word_1,Input.word_2,Input.word_10,Answer.age,"
    "Answer.r1,Answer.r10,Answer.r2,Approve,Reject\n"
)


def test_answers_are_matched_to_inputs_by_number(tmp_path):
    rows = (
        "Size,A,Approved,ant,dog,Please select the leftmost option,30,1,2,5\n"
        "Size,B,Submitted,dog,Please select the leftmost option,ant,40,4,2,1\n"
        "Size,C,Rejected,ant,dog,cat,50,7,7,7\n"
    )
    table = read_content(tmp_path, HEADER + rows, drop="item=Please select*")
    assert get_answers(table) == {"A ant": 1, "A dog": 5, "B dog": 4, "B ant": 2}
    assert "as rejected: 3.\nRatings skipped by --drop item=Please select*: 2." in get_notes(table)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Worker Id,Input.word,Answer.size\nA,ant,1\nA,dog,5\n", {}),
        ("WorkerId,Answer.ant,Answer.dog\nA,1,5\n", {"rating_columns": "Answer.*"}),
        ("WorkerId,Input.list,Answer.ant,Answer.dog\nA,2,1,5\n", {"rating_columns": "*"}),
    ],
)
def test_batch_without_numbered_fields_is_read(tmp_path, content, options):
    assert get_answers(read_content(tmp_path, content, **options)) == {"A ant": 1, "A dog": 5}


def test_batches_are_pooled_by_title(tmp_path):
    for n, title in enumerate(["Size.", "Size. Pilot", "Danger."]):
        row = f"{title},W{n},Approved,ant,dog,cat,30,1,2,3\n"
        (tmp_path / f"Batch_{n}_batch_results.csv").write_text(HEADER + row)
    assert read_ratings(tmp_path)["feature"].value_counts().to_dict() == {"Size.": 6, "Danger.": 3}


@pytest.mark.parametrize(
    "get_form",
    [
        lambda ant, dog: {"r1": ant, "r2": str(dog), "comment": "ok"},
        lambda ant, dog: {
            f"r{number}": {str(point): point == rating for point in range(1, 8)}
            for number, rating in enumerate([ant, dog], 1)
        },
    ],
    ids=["sliders", "radio buttons"],
)
def test_task_answers_json_is_unpacked(tmp_path, get_form):
    forms = [json.dumps([get_form(1, 5)]), json.dumps([get_form(2, 7)]), ""]
    columns = {"Input.word_1": "ant", "Input.word_2": "dog", "Answer.taskAnswers": forms}
    content = pd.DataFrame({"WorkerId": ["A", "B", "C"], **columns}).to_csv(index=False)
    table = read_content(tmp_path, content)
    assert get_answers(table) == {"A ant": 1, "A dog": 5, "B ant": 2, "B dog": 7}
    with pytest.raises(NormstudyError, match=r"row 5: Answer\.taskAnswers must be one JSON form"):
        read_content(tmp_path, content + "D,ant,dog,[{\n")
