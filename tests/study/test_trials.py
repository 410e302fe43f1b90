"""The trials of a task: tuples, several features, practice, retests and the researcher's lists."""

from collections import Counter
from itertools import chain, combinations, groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.errors import NormstudyError
from normstudy.study.cost import estimate_study
from normstudy.study.schema import Study, load_study
from normstudy.study.tasks import Task, build_tasks
from normstudy.study.tasks.shuffling import deal_tuples
from normstudy.study.tasks.trials import Role
from tests.support.studies import edit_study

FEATURES = {name: {"low": "little", "high": "much"} for name in ("taste", "smell", "sound")}
property_settings = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def list_words(count):
    return [f"w{number}" for number in range(count)]


def build_study(item_count, scale=None, **category):
    words = {"features": ["taste"], "items": list_words(item_count), **category}
    return Study(title="Words", features=FEATURES, scale=scale or {}, categories={"words": words})


def count_pairings(tuples):
    return Counter(pair for names in tuples for pair in combinations(sorted(names), 2))


def list_prompts(task, seed):
    return [task.prompts[key] for key in task.get_positions(seed)]


@property_settings
@given(count=st.integers(9, 120), size=st.integers(3, 8), rounds=st.integers(1, 12))
def test_tuples_show_each_item_equally_often(count, size, rounds):
    tuples = deal_tuples(list_words(count), size, rounds, "0")

    assert {len(set(names)) for names in tuples} == {size}
    showings = Counter(Counter(chain.from_iterable(tuples)).values())
    padding = -count * rounds % size
    assert showings == +Counter({rounds: count - padding, rounds + 1: padding})


@pytest.mark.parametrize(
    ("count", "rounds", "max_proportion"), [(50, 8, 0.08), (200, 8, 0.01), (1040, 72, 0.005)]
)
def test_pairs_recur_rarely(count, rounds, max_proportion):
    pairings = count_pairings(deal_tuples(list_words(count), 4, rounds, "0"))
    # Random tuples would give 20%, 6% and 10%.
    assert 1 - len(pairings) / pairings.total() < max_proportion


def test_best_worst_lists_share_out_the_tuples_of_the_whole_category():
    tasks = build_tasks(build_study(101, {"kind": "best_worst"}, list_size=30))

    assert [len(task.trials) for task in tasks] == [28, 29, 29, 29, 29, 29, 29]
    shown = Counter(item.id for task in tasks for trial in task.trials for item in trial.items)
    assert shown == dict.fromkeys(list_words(101), 8)


def test_features_together_are_adjacent_and_share_a_position():
    (task,) = build_tasks(build_study(9, features=list(FEATURES), features_together=True))

    assert [prompt.feature.name for prompt in list_prompts(task, 1)] == list(FEATURES) * 9
    assert list(task.get_positions(1).values()) == sorted(list(range(1, 10)) * 3)


def test_features_in_turn_have_their_own_practice_and_a_random_order():
    category = {"features": list(FEATURES), "features_together": "in_turn", "practice": ["w0"]}
    (task,) = build_tasks(build_study(9, **category))

    feature_orders = Counter()
    for seed in range(300):
        prompts = list_prompts(task, seed)
        feature_orders[tuple(name for name, _ in groupby(p.feature.name for p in prompts))] += 1
        assert [p.trial.role for p in prompts] == [Role.PRACTICE, *[Role.RATING] * 9] * 3
    assert len(feature_orders) == 6
    assert min(feature_orders.values()) > 30


@property_settings
@given(count=st.integers(3, 60), repeats=st.integers(1, 8), seed=st.integers(0, 999))
def test_retest_follows_its_first_showing_at_a_distance(count, repeats, seed):
    (task,) = build_tasks(build_study(count, repeats=repeats))

    positions = {
        (p.trial.items[0].id, p.trial.role): n for n, p in enumerate(list_prompts(task, seed))
    }
    assert len(task.repeated) == min(repeats, count) == len(positions) - count
    for item in task.repeated:
        distance = positions[item, Role.RETEST] - positions[item, Role.RATING]
        assert distance > max(1, (count - repeats) // 3)


def test_estimate_follows_the_grouping_of_features():
    apart, together, in_turn = (
        estimate_study(build_study(50, features=list(FEATURES), features_together=value))
        for value in (False, True, "in_turn")
    )
    assert (apart.slots, together.slots, in_turn.slots) == (75, 25, 25)
    assert apart.rating_count == together.rating_count == in_turn.rating_count == 3750
    assert (apart.minutes, together.minutes, in_turn.minutes) == pytest.approx((5, 9, 15))


def test_task_matches_version_2():
    """Stored tasks and answers depend on these tuples, keys and orders."""
    category = {"features": ["taste", "smell"], "features_together": "in_turn"}
    scale = {"kind": "best_worst", "tuple_size": 3, "rounds": 1}
    (tuple_task,) = build_tasks(build_study(6, scale, **category))
    (retest_task,) = build_tasks(build_study(3, repeats=1, practice=[["a", "b"]]))

    for task in (tuple_task, retest_task):
        assert Task.deserialize(task.serialize()) == task
    assert (tuple_task.tuples, list(tuple_task.get_positions(7))) == (
        (("w2", "w1", "w5"), ("w0", "w3", "w4")),
        ["tuple\t1\ntaste", "tuple\t2\ntaste", "tuple\t1\nsmell", "tuple\t2\nsmell"],
    )
    assert list(retest_task.get_positions(7)) == ["practice\ta / b", "w2", "w0", "w1", "retest\tw2"]
    assert retest_task.serialize().endswith(
        '"repeated":["w2"],"practice":[{"id":"a / b","text":"a","text2":"b"}]}'
    )


@pytest.fixture
def load_items_file(study_path):
    def load_category(text):
        (study_path.parent / "items.csv").write_text(text, encoding="utf-8")
        return load_study(study_path)

    items = 'items = ["ant", "cat", "dog", "horse", "whale"]'
    edit_study(study_path, (items, 'items_file = "items.csv"'))
    return load_category


def test_list_column_gives_the_lists(load_items_file):
    rows = "ant,L10,4\ncat,l10,9\nant,L2,5\ndog,L2,\nbee,,1"
    study = load_items_file(f"Word,List,Row\n{rows}")

    lists = {task.list_name: [item.id for item in task.items] for task in build_tasks(study)}
    assert list(lists.items()) == [("L2", ["ant", "bee", "dog"]), ("L10", ["ant", "bee", "cat"])]
    columns = [item.columns for item in study.categories["animals"].entries]
    assert columns == [{"Row": "4; 5"}, {"Row": "9"}, {}, {"Row": "1"}]


def test_two_part_items_are_named_after_their_texts(load_items_file):
    study = load_items_file("Word 1;Word 2\ncup;mug\ncup;cat\nthe **bank**;a bank")

    items = study.categories["animals"].entries
    assert [item.id for item in items] == ["cup / mug", "cup / cat", "the bank / a bank"]
    assert [part.text for part in items[2].parts] == ["the **bank**", "a bank"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,text,list\n1,a,A\n1,b,B\n", 'different versions of item "1" in lists A and B'),
        ("item,list\nant,A\nant,A\ncat,A", '"ant" more than once in list A'),
        ("item,list\nant,A\nbee,A\ncat,A\ndog,B", "list B has fewer than 3 items"),
    ],
)
def test_invalid_lists_are_rejected(load_items_file, text, message):
    with pytest.raises(NormstudyError, match=message):
        load_items_file(text)
