"""The form's inputs change exactly their own keys of a study file."""

import tomllib

import pytest

from normstudy.errors import NormstudyError
from normstudy.server.admin.editor.document import Clash, merge_texts
from normstudy.server.admin.editor.draft import Draft
from normstudy.server.admin.editor.form.builder import build_form
from normstudy.server.admin.editor.form.items import format_items, parse_items
from normstudy.server.admin.editor.new_study import EXAMPLES_DIRECTORY
from normstudy.server.lab.studies.definition import Definition
from normstudy.study.schema import Study
from tests.support.studies import STUDY

EXAMPLE_PATHS = sorted(EXAMPLES_DIRECTORY.rglob("*.toml"))
COMMENTED_STUDY = """\
# About the study.
title = "Animals"  # shown

# The features.
[features.size]
low = "small"  # left
high = "large"

# The items.
[categories.animals]
features = ["size"]
items = ["ant", "cat", "dog"]
controls.size = { ant = 1.50 }
"""


def open_draft(text):
    return Draft(None, Definition(text))


def apply_changes(text, changes):
    draft = open_draft(text)
    draft.apply_changes(changes)
    return draft.get_text()


def validate_keys(keys, directory):
    return Study.model_validate(keys, context={"directory": directory})


@pytest.mark.parametrize("path", EXAMPLE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_retyping_every_input_keeps_the_design_and_comments(path):
    text = path.read_text(encoding="utf-8")
    draft = open_draft(text)
    expected = validate_keys(draft.keys, path.parent)
    fields = [field for field in build_form(draft.keys).iter_fields() if not field.is_switch]
    texts = {field.key: each for field in fields if (each := draft.format_field(field))}

    edited = apply_changes(text, texts)
    assert validate_keys(tomllib.loads(edited), path.parent).model_dump() == expected.model_dump()
    assert edited.count("#") == text.count("#")


@pytest.mark.parametrize("path", EXAMPLE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_renaming_and_adding_keep_the_comments(path):
    text = path.read_text(encoding="utf-8")
    draft = open_draft(text)
    sections = [key for key in ("features", "categories", "questions") if key in draft.keys]
    draft.apply_changes({f"{s}.{n}": f"new {n}" for s in sections for n in draft.keys[s]})
    assert all(f.startswith("new ") for _, f in validate_keys(draft.keys, path.parent).pairs)
    for section in ("features", "categories", "questions"):
        draft.add_entry(section)
    assert draft.get_text().count("#") == text.count("#")


def test_edits_keep_comments_beside_their_keys():
    draft = open_draft(COMMENTED_STUDY)
    draft.apply_changes({"features.size": "bulk", "features.size.low": "tiny", "raters": "9"})
    draft.add_entry("features")
    draft.apply_changes({"features.feature_1.low": "safe"})
    assert draft.get_text() == (
        COMMENTED_STUDY.replace("# shown\n", "# shown\nraters = 9\n")
        .replace('"small"', '["tiny"]')
        .replace('"large"\n', '"large"\n\n[features.feature_1]\nlow = ["safe"]\n')
        .replace('["size"]', '["size", "feature_1"]')
        .replace("size", "bulk")
    )


@pytest.mark.parametrize(
    ("added_text", "changes", "key", "expected"),
    [
        ("", {"scale.labels": "1 = a = b\n50 = c"}, "scale", {"labels": {"1": "a = b", "50": "c"}}),
        ("[scale]\nmaximum = 50", {"scale.kind": "likert"}, "scale", {"kind": "likert"}),
        ("", {"wording.signals_notice": ""}, "wording", {"signals_notice": ""}),
        ('[ethics]\nnumber = "1"', {"ethics.number": " "}, "ethics", None),
        ('[recruit]\nservice = "mturk"\nreward = 1', {"recruit.service": ""}, "recruit", None),
        (
            '[recruit]\nservice = "prolific"',
            {"recruit.age": "18 or more", "recruit.reward": "1.50"},
            "recruit",
            {"service": "prolific", "age": {"minimum": 18}, "reward": 1.5},
        ),
    ],
)
def test_input_sets_its_section(added_text, changes, key, expected):
    assert tomllib.loads(apply_changes(STUDY + added_text, changes)).get(key) == expected


def test_renamed_entry_keeps_its_index_when_another_is_added_or_removed():
    draft = open_draft(STUDY + "".join(f"[questions.{n}]\n" for n in ("a", "b", "question_1", "d")))
    draft.apply_changes({"questions.question_1": "age"})
    draft.remove_entry("questions", "a")
    draft.add_entry("questions")
    assert list(tomllib.loads(draft.get_text())["questions"]) == ["b", "age", "d", "question_1"]


def test_removing_a_feature_removes_its_references():
    draft = open_draft(COMMENTED_STUDY.replace("[features.", "[features.other]\n[features."))
    draft.remove_entry("features", "size")
    assert "size" not in draft.get_text()
    assert "# The items.\n[categories.animals]" in draft.get_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ant\r\n\r\n cat \r\ndog\t\r\n", ["ant", "cat", "dog"]),
        ("ant, cat, dog", ["ant", "cat", "dog"]),
        ("Word\nant\ncat", ["ant", "cat"]),
        ("item\nword\nletter", ["word", "letter"]),
        ('Well, no.\n"Yes," she said.\n007', ["Well, no.", '"Yes," she said.', "007"]),
        ("Word\tzipf\nant\t3,5\ncat\t", [{"id": "ant", "columns": {"zipf": "3,5"}}, "cat"]),
        ("```csv\nMy pool\nitem,text\na,b\n```", [{"id": "a", "text": "b"}]),
        ('item\nword\nsaid "no"', ["word", 'said "no"']),
        ("item,list\nant,a\nant,b", [{"id": "ant", "list": ["a", "b"]}]),
    ],
)
def test_pasted_items_are_parsed_and_shown_again(text, expected):
    assert parse_items(text) == expected
    assert parse_items(format_items(expected)) == expected


def test_pasted_columns_need_their_names():
    with pytest.raises(NormstudyError, match='The list needs the column name "item"'):
        parse_items("ant\t1\ncat\t2")


def test_merge_keeps_new_comments_or_reports_them():
    mine = COMMENTED_STUDY.replace("# left", "# mine")
    theirs = COMMENTED_STUDY.replace("Animals", "Pets")
    assert merge_texts(COMMENTED_STUDY, mine, theirs) == (mine.replace("Animals", "Pets"), [])
    assert merge_texts(COMMENTED_STUDY, mine, f"{theirs}# theirs")[1] == [Clash((), ["theirs"])]
