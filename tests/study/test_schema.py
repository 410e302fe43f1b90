from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.errors import NormstudyError
from normstudy.study.schema import load_study
from normstudy.study.tasks import build_tasks
from tests.support.public_data import DATA, needs_public_data
from tests.support.studies import ITEMS, STUDY, edit_study

RECRUIT = '[recruit]\nservice = "prolific"\nreward = 1.25\nminutes = 5\n'


@needs_public_data
@pytest.mark.parametrize(("directory", "pairs"), [("grand2022", 56), ("norms", 31)])
def test_published_studies_load_unchanged(directory, pairs):
    assert len(load_study(DATA / directory / "study.toml").pairs) == pairs


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("raters", "rators", 'rators: unknown key. Did you mean "raters"?'),
        ("title", "Title", 'Title: unknown key. Did you mean "title"?'),
        ("noun", "nown", 'categories.animals.nown: unknown key. Did you mean "noun"?'),
        ("noun", "colour", "unknown key. Choose from: noun, features, "),
        ('noun = "animal"', "raters = 9", "belongs at the top of the file"),
        ("reward", "rewrd", 'recruit.rewrd: unknown key. Did you mean "reward"?'),
        (
            "prolific",
            "Prolifc",
            'recruit.service: "Prolifc" is not allowed. Did you mean "prolific"',
        ),
        ('["size"]', '["sise"]', 'has no [features.sise] section. Did you mean "size"?'),
        ('"cat"', '" Ant"', 'categories.animals.items: has "Ant" more than once'),
        ('"cat"', '""', "categories.animals.items (entry 2): should not be empty"),
        ('"cat"', '"c\\tat"', "should be one line"),
        ('"ant", "cat", "dog", ', "", "needs at least 3, but has 2"),
        ('"big"', '"small"', "features.size: low and high both have small"),
        ('low = ["safe"]', "", "features.danger.low: this required key is missing"),
        ("raters = 2", "raters = 0", "raters: should be greater than or equal to 1"),
        ("raters = 2", 'raters = "many"', "raters: should be a whole number"),
        ("1.25", "1.255", "recruit.reward: Decimal input should have no more than 2 decimal"),
        ("raters =", "raters\xa0=", "no-break spaces"),
        ("1.25", "1,25", "with a decimal point"),
        ('"Animal size"', "\u201cAnimal size\u201d", "Replace the curly quotes"),
        ('"cat",', '"cat"', "separate a list with commas"),
        ("[recruit]", "[scale]\nminimum = 100\n[recruit]", "minimum should be less than"),
        ("[recruit]", '[wording]\nquestion = "{nuon}?"\n[recruit]', 'Did you mean "noun"?'),
        (
            '"cat"',
            '{id = "cat", txt = "Cat"}',
            'items (entry 2).txt: unknown key. Did you mean "text"',
        ),
        ('"cat"', '{id = "cat", picture = "cat.png"}', "there is no file"),
        (
            '"cat"',
            '{id = "cat", picture = "../cat.png"}',
            "should be in the study file's directory",
        ),
        ('"cat"', '{id = "cat", picture = "study.toml"}', "should end in one of .png"),
        ('"cat"', '"(attention check 1)"', "is reserved"),
        ('noun = "animal"', 'calibrators = ["wale"]', 'not among the items. Did you mean "whale"'),
        ('noun = "animal"', "controls.size.ant = 101", "controls.size.ant: 101 is outside"),
        ('noun = "animal"', 'calibrators = ["amt"]', 'animals.calibrators: "amt" is not among'),
        ('noun = "animal"', "controls.sise.ant = 1", 'Did you mean "size"'),
        ('noun = "animal"', 'items_file = "items.csv"', "has both items and items_file"),
        ("[recruit]", '[scale]\nkind = "likert"\nmaximum = 100\n[recruit]', "up to 11 points"),
        ("raters = 2", "raters = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_validation_error_names_its_key_and_hint(study_path, old, new, message):
    edit_study(edit_study(study_path, append=RECRUIT), (old, new))
    with pytest.raises(NormstudyError) as error:
        load_study(study_path)
    assert message in str(error.value)


def test_all_validation_errors_are_reported_together(study_path):
    with pytest.raises(NormstudyError, match="has 2 errors"):
        load_study(edit_study(study_path, ("raters", "rators"), ("noun", "nown")))


def test_notepad_encodings_load_identically(study_path, tmp_path):
    notepad_path = tmp_path / "notepad.toml"
    notepad_path.write_bytes(
        STUDY.replace('"cat"', '" cat "').replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert load_study(notepad_path) == load_study(study_path)
    notepad_path.write_bytes(STUDY.encode("utf-16"))
    assert load_study(notepad_path) == load_study(study_path)
    notepad_path.write_bytes(STUDY.replace('"cat"', '"Käfer"').encode("cp1252"))
    assert "Käfer" in load_study(notepad_path).model_dump_json()


def test_reward_is_parsed_as_decimal(study_path):
    assert load_study(edit_study(study_path, append=RECRUIT)).recruit.reward == Decimal("1.25")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(start=st.integers(0, len(STUDY)), length=st.integers(0, 12), insertion=st.text(max_size=6))
def test_mutated_file_loads_or_raises_normstudy_error(tmp_path_factory, start, length, insertion):
    path = tmp_path_factory.getbasetemp() / "mutated.toml"
    path.write_text(STUDY[:start] + insertion + STUDY[start + length :], encoding="utf-8")
    try:
        outcome = load_study(path).pairs
    except NormstudyError as error:
        outcome = str(path) in str(error)
    assert outcome


def test_item_order_is_deterministic_and_uniform(study_path):
    (task,) = build_tasks(load_study(study_path))
    orders = [list(task.get_positions(number)) for number in range(1000)]
    assert list(task.get_positions(0)) == orders[0]
    assert all(sorted(order) == ITEMS for order in orders)
    for item in ITEMS:
        assert 150 < sum(order[0] == item for order in orders) < 250
