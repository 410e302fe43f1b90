"""Columns, conditions and spellings that are ambiguous."""

import json

import numpy as np
import pandas as pd
import pytest

from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.analysis.tables import make_animal_study
from tests.support.ratings_files import get_answers, get_notes, inspect_content, read_content

ROWS = ["1,4,7", "2,5,6", "1,3,7", "3,4,5"]


def make_wide_csv(name, values, *, first=False):
    cells = zip([name, *values], ["ant,dog,whale", *ROWS], strict=True)
    lines = (f"{extra},{row}" if first else f"{row},{extra}" for extra, row in cells)
    return "\n".join(map("{},{}".format, ["rater", "p1", "p2", "p3", "p4"], lines, strict=True))


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("name", ["time", "age", "order", "mean", "sex"])
def test_outer_column_with_metadata_name_and_rating_values_is_ambiguous(tmp_path, name, first):
    content = make_wide_csv(name, [2, 6, 3, 6], first=first)
    with pytest.raises(NormstudyError, match=f"like ratings: {name}"):
        read_content(tmp_path, content)
    assert (
        get_answers(read_content(tmp_path, content, rating_columns=f"*,{name}"))[f"p2 {name}"] == 6
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", [19, 22, 31, 20]),
        ("gender", [1, 2, 2, 1]),
        ("list", [1, 2, 3, 1]),
        ("time", [4.2, 5.1, 6.6, 3.9]),
        ("mean", [4, 4.33, 3.67, 4]),
        ("max", [7, 6, 7, 5]),
        ("session", [3, 3, 3, 3]),
    ],
)
def test_metadata_column_with_typical_values_is_skipped(tmp_path, name, values):
    assert set(read_content(tmp_path, make_wide_csv(name, values))["item"]) == {
        "ant",
        "dog",
        "whale",
    }


@pytest.mark.parametrize("column_name", ["word", "animal"])
def test_rows_listed_in_the_study_are_items_unless_columns_are_features(tmp_path, column_name):
    rows = "\nant,1.5,2,1\ndog,4,5,3\nwhale,7,6,6\n"
    table = read_content(tmp_path, f"{column_name},ann,bob,cy{rows}", study=make_animal_study())
    assert get_answers(table)["bob dog"] == 5
    for columns, study in {"ann,bob,cy": None, "size,fur,bite": make_animal_study()}.items():
        with pytest.raises(NormstudyError, match="What are the rows and columns"):
            read_content(tmp_path, f"{column_name},{columns}{rows}", study=study)


def test_rater_column_named_max_is_ambiguous(tmp_path):
    with pytest.raises(NormstudyError, match="like ratings: Max"):
        read_content(
            tmp_path,
            "item,Anna,Ben,Max\nant,1,2,1\ndog,4,5,3\nwhale,7,6,6\n",
            columns="rater=@column",
        )


@pytest.mark.parametrize("name", ["value", "category", "word"])
def test_item_column_named_like_a_role_is_read_beside_text_columns(tmp_path, name):
    table = read_content(tmp_path, f"rater,ant,dog,{name},comment\na,1,4,5,fun\nb,2,5,6,\n")
    assert table.groupby("item")["rating"].sum().to_dict() == {"ant": 3, "dog": 9, name: 11}


@pytest.mark.parametrize("item_count", [3, 20])
def test_wide_table_can_have_a_feature_column(tmp_path, item_count):
    header = ",".join(f"w{n}" for n in range(item_count))
    content = f"rater,scale,{header}\na,big{',1' * item_count}\nb,old{',2' * item_count}\n"
    assert read_content(tmp_path, content).groupby("feature")["rating"].mean().to_dict() == {
        "big": 1,
        "old": 2,
    }


def make_conditions_csv(first, second):
    return f"rater,Condition,ant,dog\np1,{first},1,3\np2,{second},5,7\np3,{second},5,7\n"


def test_pooled_conditions_note_suggests_the_option_that_separates_them(tmp_path):
    notes = get_notes(read_content(tmp_path, make_conditions_csv("text", "photo")))
    assert "photo (n = 2, mean 6.00), text (n = 1, mean 2.00)" in notes
    assert "--columns 'feature=Condition'" in notes
    table = read_content(
        tmp_path, make_conditions_csv("text", "photo"), columns="feature=Condition"
    )
    assert table.groupby("feature")["rating"].mean().to_dict() == {"photo": 6, "text": 2}
    assert "pool" not in get_notes(table)


def test_conditions_named_like_features_require_an_option(tmp_path):
    with pytest.raises(NormstudyError, match="columns='feature=Condition'"):
        read_content(tmp_path, make_conditions_csv("size", "danger"))


def simulate_conditions_csv(second_true_values, sizes=(10, 10)):
    rng, true_values = np.random.default_rng(0), (np.arange(12), second_true_values)
    rows = [
        f"p{group}{rater},{group},w{item},{value + rng.normal(0, 2):.2f}\n"
        for group in (0, 1)
        for rater in range(sizes[group])
        for item, value in enumerate(true_values[group])
    ]
    return "rater,condition,item,rating\n" + "".join(rows)


def test_conditions_with_different_item_orders_require_an_option(tmp_path):
    content = simulate_conditions_csv(np.arange(12) * 5 % 12)
    with pytest.raises(NormstudyError, match=r"(?s)differ by .condition.*--keep 'condition=\*'"):
        read_content(tmp_path, content)
    assert read_content(tmp_path, content, keep="condition=*")["feature"].nunique() == 1
    assert read_content(tmp_path, content, columns="feature=condition")["feature"].nunique() == 2


@pytest.mark.parametrize("sizes", [(10, 10), (40, 3), (40, 1)])
def test_conditions_that_differ_only_in_mean_are_pooled(tmp_path, sizes):
    assert "The norms pool" in get_notes(
        read_content(tmp_path, simulate_conditions_csv(np.arange(12) + 5, sizes))
    )


def test_item_level_condition_adds_no_pooling_note(tmp_path):
    assert "pool" not in get_notes(
        read_content(tmp_path, "item,condition,p1,p2\nant,a,1,2\ndog,b,3,4\n")
    )


def make_trials_json(stimuli, **data):
    fields = {"trial_type": "html-slider-response", "trial_index": 0, **data}
    return json.dumps([{**fields, "stimulus": s, "response": n} for n, s in enumerate(stimuli)])


def test_conditions_are_compared_across_files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.json").write_text(make_trials_json(["ant", "dog"], group=name))
    assert 'pool raters who differ in "group"' in get_notes(read_ratings(tmp_path))


@pytest.mark.parametrize(
    "page",
    [
        "<p>How large is this?</p><p style='color: red'>{word}</p>",
        "<h1>{word}</h1>Please rate its size.<br>small ... large",
        "<p>Trial {n} of 3</p><p>Think of its size.</p><b>{word}</b>",
        "How large is {article} <b>{word}</b>?",
        "Rate the size of: {word}",
    ],
)
def test_jspsych_prompt_is_stripped_from_the_item(tmp_path, page):
    words = {"ant": "an", "dog": "a", "sea lion": "a"}
    stimuli = [page.format(word=w, article=a, n=n) for n, (w, a) in enumerate(words.items())]
    table = read_content(tmp_path, make_trials_json(stimuli), "p.json")
    assert get_answers(table, by=["item"]) == {"ant": 0, "dog": 1, "sea lion": 2}
    assert table["feature"].nunique() == 1


@pytest.mark.parametrize("item", ["<p>{}</p>", "<img src='{}'>"])
def test_different_jspsych_prompts_become_features(tmp_path, item):
    stimuli = [f"<p>How {q}?</p>{item.format(w)}" for q in ("big", "old") for w in ("ant", "dog")]
    table = read_content(tmp_path, make_trials_json(stimuli), "p.json")
    expected = {"How big? ant": 0, "How big? dog": 1, "How old? ant": 2, "How old? dog": 3}
    assert get_answers(table, by=["feature", "item"]) == expected


def test_one_word_prompt_and_prompt_like_item_are_distinguished(tmp_path):
    stimuli = [
        f"<h1>{q}</h1><p>{w}</p>" for q in ("Size:", "Cost:") for w in ("rate", "d<b>o</b>g")
    ]
    table = read_content(tmp_path, make_trials_json(stimuli), "p.json")
    expected = {"Size: rate": 0, "Size: dog": 1, "Cost: rate": 2, "Cost: dog": 3}
    assert get_answers(table, by=["feature", "item"]) == expected


def test_prompt_is_stripped_from_html_stimuli_in_a_long_table(tmp_path):
    rows = "".join(f"a,<p>How large?</p><p>{w}</p>,{n}\n" for n, w in enumerate(["ant", "dog"]))
    assert get_answers(read_content(tmp_path, "subject,stimulus,response\n" + rows)) == {
        "a ant": 0,
        "a dog": 1,
    }


@pytest.mark.parametrize(
    "sentences",
    [
        ["The dog ran.", "The cat ran."],
        ["Who left?", "Who did you say that left?"],
        ["Are you coming? No.", "Is it late? Yes."],
        ["1/2", "3/4"],
        ["How are you?", "How old are you?"],
        ["The old dog ran.", "The old dog sat."],
    ],
)
def test_sentence_items_are_not_split(tmp_path, sentences):
    assert list(read_content(tmp_path, make_trials_json(sentences), "p.json")["item"]) == sentences


def test_typographic_variants_of_features_and_items_are_merged(tmp_path):
    rows = ["size,a,l'eau", "size,b,l'eau", "Size.,c,l\u2019eau", "size,a,Turkey", "size,a,turkey"]
    table = read_content(
        tmp_path, "feature,rater,item,rating\n" + "".join(f"{row},1\n" for row in rows)
    )
    counts = table.groupby(["feature", "item"]).size().to_dict()
    assert counts == {("size", "l'eau"): 3, ("size", "Turkey"): 1, ("size", "turkey"): 1}
    assert "nearly the same (1): Turkey / turkey" in get_notes(table)


@pytest.mark.parametrize("typo", ["Ant", "ant.", "\uff41nt", "a\xadnt", "\u200eant"])
def test_typo_is_merged_in_a_complete_design(tmp_path, typo):
    content = f"rater,item,rating\na,ant,1\na,dog,4\nb,ant,2\nb,dog,5\nc,{typo},3\nc,dog,6\n"
    assert read_content(tmp_path, content).groupby("item")["rating"].mean().to_dict() == {
        "ant": 2,
        "dog": 5,
    }


def test_rater_case_variants_are_merged_unless_they_share_an_item(tmp_path):
    content = "rater,item,rating\na,ant,1\na,bee,1\nA,dog,4\nb,ant,2\nB,ant,2\nb,bee,2\nb,dog,5\n"
    assert set(read_content(tmp_path, content)["rater"]) == {"a", "b", "B"}


@pytest.mark.parametrize(
    "rows",
    [
        "x,a,Essen,1\nx,a,Haus,2\nx,b,essen,3\nx,b,Hund,4\n",
        "cities,a,Essen,1\nverbs,a,essen,3\n",
    ],
)
def test_item_case_variants_stay_distinct_across_lists_and_categories(tmp_path, rows):
    assert {"Essen", "essen"} <= set(
        read_content(tmp_path, "category,rater,item,rating\n" + rows)["item"]
    )


def test_full_width_digits_are_parsed(tmp_path):
    assert get_answers(read_content(tmp_path, "item,p1\nant,\uff19\uff0e\uff16\n")) == {
        "p1 ant": 9.6
    }


@pytest.mark.parametrize(
    ("label", "options", "target"),
    [
        ("8 - I don't know", {}, "missing"),
        ("8 - I don't know", {"scale": "1,9"}, "missing"),
        ("6 (can't say)", {}, "missing"),
        ("5 - not sure", {}, "5"),
    ],
)
def test_label_worded_as_no_answer_raises_a_question_at_any_value(tmp_path, label, options, target):
    rows = (f"a,w{index},{answer}\n" for index, answer in enumerate([*range(1, 10), label]))
    inspection = inspect_content(tmp_path, "rater,item,rating\n" + "".join(rows), **options)
    assert inspection.options["recode"] == f"{label}={target}"


@pytest.mark.parametrize("answer", ["2½", "2 ½", "3 or 4", "2 years 6 months"])
def test_typed_answer_is_not_read_as_its_first_number(tmp_path, answer):
    inspection = inspect_content(tmp_path, f"rater,item,rating\na,ant,5\na,dog,{answer}\n")
    assert inspection.options["recode"] == f"{answer}=?"


@pytest.mark.parametrize("name", ["M", "Overall", "Grand Total"])
def test_last_row_of_means_is_detected_under_any_name(tmp_path, name):
    content = f"rater,ant,dog,whale\np1,1,4,7\np2,2,5,6\n{name},1.5,4.5,6.5\n"
    assert inspect_content(tmp_path, content).options == {"drop": f"rater={name}"}
    assert not inspect_content(tmp_path, content.replace("6.5", "3.5")).questions


@pytest.mark.parametrize(
    ("name", "index", "values"),
    [
        ("overall", 4, [4.25, 4.5]),
        ("vocab_score", 4, [5, 3]),
        ("english_level", 2, [5, 3]),
    ],
)
def test_column_that_is_unlike_the_items_raises_a_question(tmp_path, name, index, values):
    table = pd.DataFrame({"ant": [1, 2], "dog": [4, 5], "cow": [5, 5], "whale": [7, 6]})
    table.insert(index, name, values)
    content = table.set_axis(["p1", "p2"]).to_csv(index_label="rater")
    (question,) = inspect_content(tmp_path, content).questions
    assert {"rating_columns": "ant,dog,cow,whale"} in [each.options for each in question.choices]


@pytest.mark.parametrize("other_range", [(0, 100), (1, 9)])
def test_bounds_of_another_feature_are_not_used_to_reverse(tmp_path, other_range):
    content = "feature,rater,item,rating\nsize,a,ant,1\nsize,b,ant,7\n"
    content += "cost,a,ant,{}\ncost,a,dog,{}\n".format(*other_range)
    (question,) = inspect_content(tmp_path, content, reverse="rater=b").questions
    assert "size (1 to 7)" in question.text
    assert not question.choices


def test_typing_error_above_a_likert_scale_raises_a_question(tmp_path):
    rows = (f"a,w{index},{rating}\n" for index, rating in enumerate([*range(1, 8)] * 2 + [12]))
    inspection = inspect_content(tmp_path, "rater,item,rating\n" + "".join(rows))
    assert inspection.options == {"missing": "12"}
