"""Response times, attention checks and participant columns."""

import json

import pytest

from normstudy import analyze, read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, get_notes, read_content

QUALTRICS = (
    "StartDate,ResponseId,Q1_1,Q1_2,Hand\n"
    "Start Date,Response ID,Size - ant,Size - dog,Which hand do you write with?\n"
)
MTURK = "WorkerId,Input.word_1,Input.word_2,Answer.rating_1,Answer.rating_2,Answer.hand\n"
JSPSYCH = "subject,trial_type,trial_index,word,response,hand\n" + "".join(
    f"{rater},survey-text,0,,,{hand}\n"
    f"{rater},html-slider-response,1,ant,{ant},\n{rater},html-slider-response,2,dog,{dog},\n"
    for rater, ant, dog, hand in [("a", 1, 4, 2), ("b", 2, 5, "")]
)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("rater,word,rating,hand\na,ant,1,2\na,dog,4,\nb,ant,2,NA\nb,dog,5,NA\n", "Hand"),
        ("rater,ant,hand,dog\na,1,2,4\nb,2,-99,5\n", "HAND"),
        (QUALTRICS + "2024-01-01,a,1,4,2\n2024-01-02,b,2,5,\n", "hand"),
        (MTURK + "a,ant,dog,1,4,2\nb,ant,dog,2,5,\n", "Answer.hand"),
        (JSPSYCH, "hand"),
    ],
    ids=["long", "wide", "qualtrics", "mturk", "jspsych"],
)
def test_participant_column_is_kept_and_is_not_an_item(tmp_path, content, name):
    table = read_content(tmp_path, content, participant_columns=[name], missing=-99)
    assert get_answers(table) == {"a ant": 1, "a dog": 4, "b ant": 2, "b dog": 5}
    assert table[name].fillna("missing").tolist() == ["2", "2", "missing", "missing"]


def test_file_without_a_participant_column_is_read_and_listed(tmp_path):
    (tmp_path / "old.csv").write_text("rater,item,rating\na,ant,1\nb,ant,2\n")
    (tmp_path / "new.csv").write_text("rater,item,rating,source\nc,ant,3,web\n")
    table = read_ratings(tmp_path, pool=True, participant_columns="source")
    assert table["source"].fillna("").tolist() == ["web", "", ""]
    assert 'Files without the column "source" (1): old.csv.' in get_notes(table)


@pytest.mark.parametrize(
    ("content", "columns", "milliseconds"),
    [
        ("rater,item,rating,RT\na,ant,1,900\na,dog,4,1500\n", "milliseconds=rt", [900, 1500]),
        ("rater,item,rating,RT\na,ant,1,0.9\na,dog,4,1.5\n", "seconds=rt", [900, 1500]),
        ("rater,ant,ant_t,dog,dog_t\na,1,900,4,1500\n", "milliseconds=*_t", [900, 1500]),
        ("rater,ant,bee,dog,taken\na,1,,4,3\n", "seconds=taken", [1500, 1500]),
    ],
)
def test_response_times_are_read(tmp_path, content, columns, milliseconds):
    table = read_content(tmp_path, content, columns=columns)
    assert get_answers(table) == {"a ant": 1, "a dog": 4}
    assert table["milliseconds"].tolist() == milliseconds


def test_rater_who_failed_a_check_is_excluded(tmp_path):
    rows = ["a,1,4,7,pass,0", "b,2,4,6,FAIL,1", "c,1,5,7,pass,0", "d,2,3,7,pass,"]
    content = "\n".join(["rater,ant,dog,whale,first,second", *rows])
    table = read_content(tmp_path, content, columns="failed_checks=first+second")
    assert dict(table[["rater", "failed_checks"]].to_numpy()) == {"a": 0, "b": 2, "c": 0, "d": 0}
    assert analyze(table).norms["n"].tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"participant_columns": ["sex"]}, 'no column "sex". Its columns are rater, item, rating'),
        ({"participant_columns": ["Rating"]}, '"rating" is reserved'),
        ({"columns": "milliseconds=rt"}, "median of 1.2 ms.*--columns seconds=rt"),
        ({"columns": "seconds=rt+check"}, "one for each of the 1 rating columns. It names 2"),
        ({"columns": "failed_checks=check"}, 'row 2: failed_checks must be a number, got "blue"'),
        ({"columns": "failed_checks=@row"}, "must give a column for failed_checks"),
    ],
)
def test_unfit_column_is_rejected(tmp_path, options, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, "rater,item,rating,rt,check\na,ant,1,1.2,blue\n", **options)


def test_jspsych_survey_question_can_be_a_participant_column(tmp_path):
    trials = [
        {"trial_type": "survey-likert", "trial_index": 0, "response": {"Fluency": 3}},
        {"trial_type": "survey-likert", "trial_index": 1, "response": {"ant": 0, "dog": 2}},
    ]
    table = read_content(tmp_path, json.dumps(trials), "p.json", participant_columns="fluency")
    assert get_answers(table, by=["item", "fluency"]) == {"ant 3": 0, "dog 3": 2}
