import json

import pytest

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.ratings_files import get_answers, get_notes, read_content


def make_trial(trial_type, response, **data):
    return {"trial_type": trial_type, "trial_index": 0, "response": response, **data}


def make_slider_trial(word, response, **data):
    return make_trial("html-slider-response", response, stimulus=f"<p>{word}</p>", **data)


TRIALS = [
    make_trial("html-button-response", 0, stimulus="Welcome", rt=5),
    make_slider_trial("cat", 9, practice=True),
    make_slider_trial("ant", 2, rt=800.5),
    make_slider_trial("<img src='dog.png'> How large?", 60, rt=700),
]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TRIALS, indent=1),
        json.dumps({"trials": TRIALS}),
        json.dumps(TRIALS[:3]) + "\n" + json.dumps(TRIALS[3:]),
    ],
)
def test_only_rating_trials_are_read(tmp_path, content):
    table = read_content(tmp_path, content, "p1.json", drop="practice=true")
    assert table.iloc[:, 2:].to_numpy().tolist() == [
        ["p1", "ant", 2, 1, 800.5],
        ["p1", "dog.png", 60, 2, 700],
    ]


def test_likert_questions_become_items_or_features(tmp_path):
    page = [make_trial("survey-likert", {"ant": 0, "dog": 3})]
    assert get_answers(read_content(tmp_path, json.dumps(page), "p.json")) == {
        "p ant": 0,
        "p dog": 3,
    }
    pages = [make_trial("survey-likert", {"size": 0, "danger": 3}, word="ant")]
    table = read_content(tmp_path, json.dumps(pages), "p.json")
    assert get_answers(table, by=["feature", "item"]) == {"size ant": 0, "danger ant": 3}


def test_button_trials_require_a_keep_option(tmp_path):
    buttons = [make_trial("html-button-response", n, word=word) for n, word in enumerate("abcd")]
    content = json.dumps([TRIALS[0], *buttons])
    with pytest.raises(NormstudyError, match="--keep trial_type=html-button-response"):
        read_content(tmp_path, content, "p.json")
    table = read_content(tmp_path, content, "p.json", keep="trial_type=*button*")
    assert get_answers(table, by=["item"]) == {"a": 0, "b": 1, "c": 2, "d": 3}


def test_swapped_labels_are_reverse_coded(tmp_path):
    files = {"p1": (2, ["small", "big"]), "p2": (1, ["small", "big"]), "p3": (5, ["big", "small"])}
    for name, (rating, labels) in files.items():
        trials = [
            make_slider_trial("ant", rating, labels=labels),
            make_slider_trial("dog", 4, labels=labels),
        ]
        (tmp_path / f"{name}.json").write_text(json.dumps(trials))
    (tmp_path / "left_early.json").write_text(json.dumps(TRIALS[:1]))
    with pytest.raises(NormstudyError, match="--scale 1,5"):
        read_ratings(tmp_path)
    table = read_ratings(tmp_path, scale="1,7")
    assert list(table["rating"]) == [2, 4, 1, 4, 3, 4]
    assert set(table["feature"]) == {"small to big"}
    assert "Files with no ratings (1): left_early.json" in get_notes(table)


def test_invalid_json_is_rejected(tmp_path):
    with pytest.raises(NormstudyError, match="not valid JSON"):
        read_content(tmp_path, json.dumps(TRIALS)[:-9], "p.json")
