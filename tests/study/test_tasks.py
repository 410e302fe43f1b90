from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.errors import NormstudyError
from normstudy.study.items import Item
from normstudy.study.schema import Study, load_study
from normstudy.study.tasks import build_tasks
from tests.support.studies import edit_study


def build_study(size, *, seed=0, **category):
    words = {"features": ["size"], "items": [f"w{number}" for number in range(size)], **category}
    features = {"size": {"low": "small", "high": "large"}}
    return Study(
        title="Pool", seed=seed, attention_checks=1, features=features, categories={"words": words}
    )


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(size=st.integers(8, 400), list_size=st.integers(6, 60), order_seed=st.integers(0, 99))
def test_each_pool_item_is_in_one_list_with_calibrators_first(size, list_size, order_seed):
    shared_items = {"calibrators": ["w3", "w0"], "controls": {"size": {"w1": 10}}}
    orders = [
        list(t.get_positions(order_seed))
        for t in build_tasks(build_study(size, list_size=list_size, **shared_items))
    ]

    counts = Counter(item for order in orders for item in order)
    shared_counts = [counts.pop(item) for item in ("w0", "w1", "w3", "(attention check 1)")]
    assert shared_counts == [len(orders)] * 4
    assert sorted(counts.values()) == [1] * (size - 3)
    assert all(order[:2] == ["w3", "w0"] for order in orders)
    lengths = [len(order) - 4 for order in orders]
    assert max(lengths) <= min(list_size, min(lengths) + 1)


def test_lists_depend_only_on_the_seed():
    first, repeated, other = (
        build_tasks(build_study(100_000, list_size=200, seed=s)) for s in (1, 1, 2)
    )
    assert len(first) == 500
    assert first == repeated
    assert first[0].items != other[0].items


@pytest.fixture
def load_items_file(study_path):
    def load_entries(content):
        (study_path.parent / "items.csv").write_bytes(content)
        return load_study(study_path).categories["animals"].entries

    edit_study(
        study_path, ('items = ["ant", "cat", "dog", "horse", "whale"]', 'items_file = "items.csv"')
    )
    return load_entries


@pytest.mark.parametrize(
    "text",
    [
        'item,text\nnull,\nniño,"boy, young"\n007,\n',
        "\ufeffMy words\r\n\r\n Item ;TEXT;notes;\r\nnull;;\r\n;;\r\nniño ;boy, young;x\r\n007\r\n",
        "text\tword\n\tnull\nboy, young\tniño\n\t007\n",
    ],
    ids=["clean", "German Excel", "tabs"],
)
def test_items_file_variants_are_equivalent(load_items_file, text):
    expected = (Item("null"), Item("niño", "boy, young"), Item("007"))
    assert load_items_file(text.encode()) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ant\ncat\ndog\n", 'the column name "item"'),
        (b"id,word\n1,ant\n2,cat\n3,dog\n", 'Keep one, named "item"'),
        (b"item,text\nant\ncat,a cat, large\n", "more cells than column names"),
        (b"item\nant\ncat\nAnt\n", "more than once"),
        ("item\nant".encode("utf-16")[:-1], "not UTF-8"),
    ],
)
def test_invalid_items_file_is_rejected(load_items_file, content, message):
    with pytest.raises(NormstudyError, match=message):
        load_items_file(content)
