"""A small made-up file in the shape of each tool's, with the same four ratings."""

import pandas as pd
import pyreadstat
import pytest

from normstudy import NormstudyError, read_ratings
from tests.support.ratings_files import get_answers, get_notes, inspect_content, read_content

HASH = "0123456789abcdef" * 2
IBEX_COMMENTS = """\
# The lines below this comment are in groups of 2.
# Line 1:
{common}#     Col. 8: Sentence (or sentence MD5).
# Line 2:
{common}#     Col. 8: Question (NULL if none).
#     Col. 9: Answer.
#     Col. 10: Whether or not answer was correct (NULL if N/A).
#     Col. 11: Time taken to answer.
""".format(common="".join(f"#     Col. {n}: Name {n}.\n" for n in range(1, 8)))
RATINGS = [(1, "ant", 1), (1, "dog", 4), (2, "ant", 2), (2, "dog", 5)]
IBEX_LINES = "".join(
    f"{prefix},<b>{item}</b>\n{prefix},NULL,{rating},NULL,900\n"
    for rater, item, rating in RATINGS
    for prefix in [f"177244560{rater},{HASH},AcceptabilityJudgment,{rating},0,main,NULL"]
)
FILES = {
    "Ibex": IBEX_COMMENTS + IBEX_LINES,
    "Ibex without comments": IBEX_LINES,
    "Gorilla": "Event Index,Participant Private ID,Task Name,Zone Type,UTC Date,Response,word\n"
    + "".join(
        f"1,{rater},Size,response_slider_initialValue,0,3,{item}\n"
        f"2,{rater},Size,response_slider_endValue,800,{rating},{item}\n"
        f"3,{rater},Size,continue_button,900,,{item}\n"
        for rater, item, rating in RATINGS
    )
    + "END OF FILE\n",
    "Gorilla Task Builder 2": "Event Index,Participant Private ID,Response Type,Response,"
    "Spreadsheet: word\n"
    + "".join(f"1,{r},action,3,{i}\n2,{r},response,{n},{i}\n" for r, i, n in RATINGS),
    "Gorilla questionnaire": "Event Index,Participant Private ID,Question Key,Response\n"
    + "".join(f"1,{r},{i},{n}\n2,{r},{i}-quantised,{n + 1}\n" for r, i, n in RATINGS)
    + "3,2,END QUESTIONNAIRE,5300\n",
    "Gorilla short form": "Event Index,Participant Private ID,Task Version,Size [ant],Size [dog]\n"
    "1,1,3,1,4\n1,2,3,2,5\n",
    "MTurk radio buttons": "WorkerId,Input.word,Answer.r.1,Answer.r.2,Answer.r.4,Answer.r.5\n"
    + "".join(f"{r},{i},{','.join(str(n == k) for k in (1, 2, 4, 5))}\n" for r, i, n in RATINGS),
    "PsychoPy": "word,trials.thisN,slider.response,slider.rt,key.keys,participant,expName,\n"
    ",,,,space,1,size,\n"
    + "".join(f"{item},0,{rating},1.5,,{rater},size,\n" for rater, item, rating in RATINGS),
    "Google Forms": "Timestamp,Email Address,Size [ant],Size [dog]\n"
    "2026/03/01 10:00,a@example.org,1,4\n2026/03/01 10:00,b@example.org,2,5\n",
    "LimeSurvey": "id,submitdate,lastpage,startlanguage,seed,Size [ant],Size [dog],interviewtime\n"
    "1,2026-03-01,2,en,7,1,4,6\n2,2026-03-01,2,en,5,2,5,3\n3,,1,en,2,7,,1\n",
    "SoSci Survey": "CASE,QUESTNNR,MODE,AB01_01,AB01_02,TIME001,FINISHED\n"
    "Interview,Questionnaire,Mode,Size: ant,Size: dog,Time on page 1,Finished?\n"
    "1,base,interview,1,4,6,1\n2,base,interview,2,5,3,1\n3,base,pretest,7,7,1,1\n"
    "4,base,interview,-9,-9,2,1\n5,base,interview,7,,2,0\n",
    "Qualtrics": "ResponseId,Progress,1_Q1,2_Q1\nResponse ID,Progress,ant - Size,dog - Size\n"
    "R_1,100,1,4\nR_2,100,2,5\n",
}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("name", FILES)
def test_tool_file_needs_no_option(tmp_path, name, separator):
    table = read_content(tmp_path, FILES[name].replace(",", separator))
    assert table["item"].tolist() == ["ant", "dog", "ant", "dog"]
    assert table.groupby("rater")["rating"].agg(list).tolist() == [[1, 4], [2, 5]]
    assert name.split()[0] in get_notes(table)


def test_separately_numbered_survey_questions_are_listed_with_their_labels(tmp_path):
    content = "ResponseId,Q1,Q2,Q3\nResponse ID,Year of study,ant,dog\nR_1,2,1,4\n"
    assert 'Q1 (1): 2 to 2; "Year of study"' in inspect_content(tmp_path, content).questions[0].text


def test_matrix_row_with_its_own_label_or_only_codes_is_not_left_out(tmp_path):
    content = (
        "ResponseId,Progress,Q1_1,Q1_2,Q1_3,Q1_4\nR_1,100,Tiny,2,3,-99\nR_2,100,Tiny,3,4,-99\n"
    )
    assert inspect_content(tmp_path, content, missing=-99).options["recode"] == "Tiny=?"


def test_psychopy_sliders_are_suggested_as_features(tmp_path):
    content = "word,trials.thisRepN,size.response,cost.response\nant,0,1,2\ndog,0,4,3\n"
    answers = get_answers(inspect_content(tmp_path, content).ratings, by=["feature", "item"])
    assert (len(answers), answers["cost.response dog"]) == (4, 3)


def test_spss_labels_and_missing_codes_are_used(tmp_path):
    data = pd.DataFrame({"id": [1, 2, 3], "sex": [1, 1, 2], "v1": [1, 9, 2], "v2": [8, 7, 7]})
    pyreadstat.write_sav(
        data.astype(float),
        tmp_path / "survey.sav",
        column_labels=["", "Sex", "Size [ant]", "Size [dog]"],
        variable_value_labels={
            "sex": {1: "female", 2: "male"},
            "v1": {1: "Tiny", 9: "Refused"},
            "v2": {7: "4 - Large", 8: "5 - Huge"},
        },
        missing_ranges={"v1": [9]},
    )
    table = read_ratings(tmp_path / "survey.sav", keep="sex=1")
    assert get_answers(table) == {"1 ant": 1, "1 dog": 5, "2 dog": 4}
    assert "missing (declared missing): 1." in get_notes(table)


def test_damaged_spss_file_is_rejected(tmp_path):
    with pytest.raises(NormstudyError, match="cannot be read as an SPSS file"):
        read_content(tmp_path, "item,p1\nant,1\n", "survey.sav")
