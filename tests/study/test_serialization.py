"""Golden values of the stored formats. Existing databases depend on every byte of them."""

from normstudy.study.items import Item
from normstudy.study.schema import load_study
from normstudy.study.tasks import Task
from tests.support.studies import edit_study

TASK = Task(
    category="animals",
    features=[
        {
            "name": "size",
            "low": ("small", "tiny"),
            "high": ("large",),
            "scale": {"kind": "likert", "swap_ends": True},
            "controls": {"ant": 1, "dog": 1e-7},
        }
    ],
    list_number=2,
    items=(
        Item("ant"),
        Item("dog", picture="images/dog.png"),
        Item("niño", 'a "boy"'),
        Item("whale"),
    ),
    calibrators=("whale",),
    attention_checks=1,
)
PREFIX = (
    '{"category":"animals","feature":"size","list_number":2,"low":["small","tiny"],'
    '"high":["large"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,'
    '"allow_unknown":false},"items":['
)
SUFFIX = '],"calibrators":["whale"],"controls":{"ant":1.0,"dog":1e-7},"attention_checks":1}'


def test_task_definition_matches_version_1():
    items = (
        '{"id":"ant"},{"id":"dog","picture":"images/dog.png"},'
        '{"id":"niño","text":"a \\"boy\\""},{"id":"whale"}'
    )
    assert TASK.serialize() == PREFIX + items + SUFFIX
    assert Task.deserialize(PREFIX + items + SUFFIX) == TASK


def test_task_id_key_matches_version_1():
    items = (
        '{"id":"ant","text":null,"picture":null},'
        '{"id":"dog","text":null,"picture":"images/dog.png"},'
        '{"id":"niño","text":"a \\"boy\\"","picture":null},'
        '{"id":"whale","text":null,"picture":null}'
    )
    assert TASK.id_key == PREFIX + items + SUFFIX


def test_every_task_field_is_serialized():
    changes = {"list_name": "A", "layout": "single", "in_turn": True, "repeated": ("ant",)}
    changes |= {"tuples": (("ant", "dog"),), "practice": (Item("cat"),)}
    task = TASK.model_copy(update=changes | {"features": TASK.features * 2})

    assert task.model_dump(exclude_defaults=True).keys() == Task.model_fields.keys()
    assert Task.deserialize(task.serialize()) == task


def test_item_order_matches_version_1():
    unsplit = TASK.model_copy(update={"list_number": 0})
    assert (TASK.order_key, unsplit.order_key) == ("animals/size, list 2", "animals/size")
    assert list(TASK.get_positions(7)) == ["whale", "niño", "dog", "ant", "(attention check 1)"]
    assert list(unsplit.get_positions(7)) == ["whale", "niño", "ant", "(attention check 1)", "dog"]


def test_stopping_rule_matches_version_1(study_path):
    assert load_study(study_path).serialize_stopping_rule() == "None"
    edit_study(study_path, ("raters = 2", "raters = 25\nmin_raters = 8\nreliability = 0.9"))
    assert load_study(study_path).serialize_stopping_rule() == (
        "StoppingRule(reliability=0.9, min_raters=8, raters=25, replacements=13)"
    )
