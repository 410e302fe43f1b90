"""A Latin square in the format of PCIbex's results, with simulated raters."""

import numpy as np
import pandas as pd
import pytest

from normstudy import analyze
from normstudy.analysis.report.methods import format_methods
from tests.support.ratings_files import get_answers, get_notes, inspect_content, read_content

COLUMNS = (
    *("Results reception time", "MD5 hash of participant's IP address", "Controller name"),
    *("Order number of item", "Inner element number", "Label", "Latin Square Group"),
    *("PennElementType", "PennElementName", "Parameter", "Value", "EventTime"),
)


def format_trial(submission, number, events, **logged):
    """Return a trial's lines. Each of `events` comes a second after the one before."""
    names = [*COLUMNS, *logged, "Comments"]
    lines = [f"# {index}. {name}." for index, name in enumerate(names, 1)]
    start = f"{1772445600 + submission},{'a' * 32},PennController,{number},0,main,NULL"
    end = ",".join([*(str(value).replace(",", "%2C") for value in logged.values()), "NULL"])
    for second, event in enumerate([f"PennController,{number},_Trial_,Start", *events]):
        lines.append(f"{start},{event},{1000 * (60 * number + second)},{end}")
    return "".join(f"{line}\n" for line in lines)


def format_ratings(*ids):
    return "".join(
        format_trial(submission, number, [f"Scale,size,Choice,{number}"], id=id_, word=word)
        for submission, id_ in enumerate(ids)
        for number, word in enumerate(["ant", "dog"], 1)
    )


def test_groups_of_a_latin_square_are_compared_by_a_questionnaire_element(tmp_path):
    rng, rows, content = np.random.default_rng(0), [], ""
    for person in range(8):
        native, age = ("no", "yes")[person // 4], 20 + person
        replies = [f"TextInput,age,Final,{age}", "TextInput,age,First,2"]
        replies += [f"Scale,Native,Choice,{native}", "Scale,fluency,Choice,8 - I don't know"]
        content += format_trial(person, 0, replies, id="undefined")
        for item in range(1, 7):
            condition = (item + person) % 2
            sentence, rating = f"Well, {'ab'[condition] * 2} {item}", 1 + 3 * condition + item % 3
            rating += rng.integers(2)
            logged = {"id": f"id{person}", "group": "AB"[person % 2], "sentence": sentence}
            content += format_trial(person, item, [f"Scale,judgment,Choice,{rating}"], **logged)
            rows.append((sentence, native, rating))
    table = read_content(
        tmp_path, content, "results_prod.csv", participant_columns=["native", "age"]
    )
    assert dict(table[["rater", "age"]].to_numpy()) == {f"id{n}": str(20 + n) for n in range(8)}
    assert set(table["feature"]) == {"judgment"}
    assert "pool" not in get_notes(table)
    analysis = analyze(table, model="none", cleaning="none", by="native")
    means = analysis.norms_by_group.set_index(["item", "group"])["mean"]
    assert means.to_dict() == pd.DataFrame(rows).groupby([0, 1])[2].mean().to_dict()
    assert "omitted answers on screens without an item (n = 8)." in format_methods(analysis)


def test_each_scale_is_a_feature_with_its_final_choice_and_time(tmp_path):
    events = ["Scale,size,Choice,2", "Scale,size,Choice,3", "Scale,cost,Choice,5"]
    content = format_trial(0, 1, events, word="ant")
    content += format_trial(0, 2, ["Scale,size,Choice,6", "Scale,cost,Default,4"], word="dog")
    content += format_trial(0, 3, ["Scale,size,Choice,7"], word="cow")
    table = read_content(tmp_path, content)
    expected = {"size ant": 3, "cost ant": 5, "size dog": 6, "size cow": 7}
    assert get_answers(table, by=["feature", "item"]) == expected
    assert table["milliseconds"].tolist() == [2000, 3000, 1000, 1000]


def test_second_submission_with_one_id_raises_a_question(tmp_path):
    inspection = inspect_content(tmp_path, format_ratings("x", "y", "x"))
    assert 'values of "id" have several responses' in inspection.questions[0].text
    assert inspection.ratings["rater"].nunique() == 2


@pytest.mark.parametrize("ids", [("x", "undefined", "undefined"), ("x",) * 5])
def test_submissions_without_an_id_of_their_own_stay_separate(tmp_path, ids):
    assert read_content(tmp_path, format_ratings(*ids))["rater"].nunique() == len(ids)


def test_ibex_form_field_can_be_a_participant_column(tmp_path):
    def format_line(controller, values, *names):
        comments = (f"# {n}. {name}.\n" for n, name in enumerate([*COLUMNS[:7], *names], 1))
        return f"{''.join(comments)}1772445600,{'a' * 32},{controller},1,0,main,NULL,{values}\n"

    content = format_line("Form", "hand,left", "Field name", "Field value")
    names = "Sentence", "Answer", "Time taken to answer"
    content += "".join(format_line("Question", row, *names) for row in ("ant,1,900", "dog,4,700"))
    table = read_content(tmp_path, content, participant_columns="hand")
    assert table[["hand", "milliseconds"]].to_numpy().tolist() == [["left", 900], ["left", 700]]
