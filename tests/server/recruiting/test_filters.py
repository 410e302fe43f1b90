"""Prolific's participant filters, by name and by id."""

import pytest

from normstudy.analysis.data.provenance import get_provenance
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.studies import edit_study

NAMED_FILTERS = """\
first_language = "english"
age = { minimum = 20, maximum = 35 }
sex = "Female"
device = ["desktop", "tablet"]
"""
FILTER_TABLE = """\
[recruit.filters]
handedness = ["left-handed", 102]
joined_between = { maximum = 2025-06-30 }
custom_blocklist = ["5f00000000000000000000aa"]
"""


def test_named_filters_and_filters_by_id_reach_prolific(prolific):
    prolific.restart(append=NAMED_FILTERS + FILTER_TABLE)
    output = prolific.launch()

    (study,) = prolific.postings
    assert study["device_compatibility"] == ["desktop", "tablet"]
    assert study["filters"] == [
        {"filter_id": "first-language", "selected_values": ["118"]},
        {"filter_id": "age", "selected_range": {"lower": 20, "upper": 35}},
        {"filter_id": "sex", "selected_values": ["101"]},
        {"filter_id": "handedness", "selected_values": ["101", "102"]},
        {
            "filter_id": "joined_between",
            "selected_range": {"lower": "2014-01-01", "upper": "2025-06-30"},
        },
        {"filter_id": "custom_blocklist", "selected_values": ["5f00000000000000000000aa"]},
    ]
    assert "Filter           Handedness: Left-handed or Ambidextrous" in output
    prolific.launch()  # the frozen keys equal the unchanged file


def test_label_has_priority_over_equal_id(prolific):
    definition = {"title": "Children", "type": "select", "data_type": "ChoiceID"}
    prolific.fake.filters["children"] = definition | {"choices": {"1": "0", "2": "1"}}
    prolific.restart(append="filters = { children = 1 }")
    assert "Children: 1\n" in prolific.launch()
    assert prolific.postings[0]["filters"][0]["selected_values"] == ["2"]


def test_every_invalid_filter_is_reported_before_anything_is_created(prolific):
    prolific.restart(
        append="""age = { minimum = 12 }
first_language = "118"
[recruit.filters]
handednes = "Left-handed"
sex = { minimum = 1 }
approval_rate = [95]
approval_numbers = { minimum = 1.5 }
joined_between = { minimum = 2020 }
"""
    )
    output = prolific.launch(fails=True)
    for message in (
        "recruit.age: minimum should be within Prolific's 18 to 100, got 12.",
        'recruit.first_language: Prolific has no "118".',
        'no filter "handednes". Did you mean "handedness"?',
        "recruit.filters.sex: should be a list of choices, not a range. Prolific has: Male, Female",
        "recruit.filters.approval_rate: should be a range",
        "recruit.filters.approval_numbers: minimum should be of type integer, got 1.5.",
        "recruit.filters.joined_between: minimum should be of type date, got 2020.",
    ):
        assert message in output
    assert ("POST", "/studies/") not in prolific.fake.calls


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('first_languages = "English"', 'Did you mean "first_language"?'),
        ('native_language = "English"', 'Did you mean "first_language"?'),
        ("age = 18", "recruit.age: should be a range"),
        ("age = { minimum = 40, maximum = 30 }", "at most maximum, got 40 to 30"),
        ('age = { minimum = "old" }', "recruit.age.minimum: should be a number or a date"),
        ('device = "mobil"', 'Did you mean "mobile"?'),
        ("filters = { age = { minimun = 3 } }", "recruit.filters.age.minimun: unknown key. Did"),
        ("filters = { sex = [] }", "recruit.filters.sex: needs at least 1"),
        ('sex = "Male"\nfilters = { sex = "Female" }', "sex and filters.sex are the same filter"),
    ],
)
def test_check_reports_invalid_filter_once(prolific, keys, message):
    edit_study(prolific.study_path, append=keys)
    output = prolific.run("check", fails=True)
    assert "has an error" in output
    assert message in output


def test_prolific_filters_are_rejected_for_mturk(mturk):
    edit_study(mturk.study_path, append='first_language = "English"')
    assert "first_language has no effect" in mturk.run("check", fails=True)


@pytest.mark.parametrize(
    ("edit", "key"),
    [
        (("maximum = 35", "maximum = 36"), "age"),
        (('sex = "Female"\n', ""), "sex"),
        ((", 102", ""), "filters"),
        ((', "tablet"', ""), "device"),
    ],
)
def test_filters_are_frozen_at_launch(prolific, edit, key):
    prolific.restart(append=NAMED_FILTERS + FILTER_TABLE)
    prolific.launch("--pilot", 1)
    prolific.restart(edit)
    assert f"recruit.{key}: cannot change" in prolific.launch(fails=True)
    assert prolific.slot_count == 1


def test_first_language_satisfies_language_requirement(prolific):
    prolific.restart(("[recruit]", '[wording]\nlanguage = "es"\n[recruit]'))
    prolific.restart(append='first_language = "Spanish"')
    prolific.launch()
    assert prolific.postings[0]["filters"][0]["filter_id"] == "first-language"


def test_methods_text_names_the_launched_filters_without_ids(prolific):
    prolific.restart(append=NAMED_FILTERS + FILTER_TABLE)
    prolific.launch()
    prolific.complete_assignment()
    edit_study(prolific.study_path, ('sex = "Female"', 'countries = "Spain"'))

    assert (
        "among people whose first language was english and aged 20 to 35 and whose sex was female "
        "and using a desktop or tablet device and matching the filter "
        '"Handedness: Left-handed or Ambidextrous" and matching the filter '
        '"Joined between: up to 2025-06-30" and matching the filter "Custom Blocklist: 1 id", for'
    ) in get_provenance(collected_ratings(prolific.study_path)).procedure
