import pytest

from normstudy.study.schema import load_study
from normstudy.study.tasks import build_tasks
from normstudy.workflows.collection.design import describe_design
from tests.support.public_data import REPOSITORY


@pytest.mark.parametrize(
    ("example", "phrases"),
    [
        ("lancaster", ["8 items on 6 features at once", "from 0 to 5", "one at a time"]),
        ("glasgow", ["9 features in turn", '5 "neutral" (valence)', "features was random"]),
        ("best_worst", ["12 tuples", "from 4 items", "in 4 tuples"]),
        ("age_of_acquisition", ["a typed number from 1 to 25"]),
        ("raw_c", ["two parts", "predefined lists"]),
        ("japonic", ["audio clips, and a clip had to be played", "Practice trials"]),
        ("iconicity", ["3 items a second time", "1 attention check"]),
    ],
)
def test_methods_text_states_the_design(example, phrases):
    study = load_study(REPOSITORY / "examples" / "published" / f"{example}.toml")
    text = " ".join(describe_design(build_tasks(study)))
    assert [phrase for phrase in phrases if phrase not in text] == []
