import re

import pytest

from normstudy.study.schema import load_study
from normstudy.workflows.planning.preregistration import format_preregistration
from tests.support.public_data import REPOSITORY
from tests.support.studies import edit_study


def test_every_example_is_described_in_future_tense():
    paths = sorted((REPOSITORY / "examples").rglob("*.toml"))
    text = " ".join(format_preregistration(load_study(path)) for path in paths)
    design = " ".join(re.findall(r"Participants will rate.*?usable rater", text))
    assert "they will rate 8 items on 6 features at once" in design
    assert "will come first, and will not be scored" in design
    assert not re.search(
        r"\b(was|were|had|came|saw|showed|they \w+ed)\b", re.sub('".*?"', "", design)
    )


def test_check_plans_from_pilot_and_writes_preregistration(study_path, cli):
    item_list = ", ".join(f'"word{number}"' for number in range(30))
    edit_study(study_path, ("raters = 2", "raters = 8"), ('"whale"', item_list))
    cli("simulate", study_path, "--icc", 0.4)
    edit_study(study_path, ("raters = 8", "raters = 40\nreliability = 0.85"))

    output = cli("check", study_path, "--pilot", study_path, "--simulated", "--preregistration")

    raters, low, high = map(int, re.search(r"= (\d+):.*\n.* is (\d+) to (\d+)", output).groups())
    assert low < raters < high
    paragraph = output.splitlines()[-1]
    for phrase in ("from 6 to 40 usable", "above .85", "simulated raters", "We will exclude"):
        assert phrase in paragraph


def test_pilot_without_agreement_gives_no_sample_size(study_path, cli, tmp_path):
    path = tmp_path / "pilot.csv"
    path.write_text("item,a,b,c\nant,1,9,5\ncat,9,2,4\ndog,3,3,9\nhorse,6,8,1\nwhale,5,4,6\n")
    output = cli("check", study_path, "--pilot", path)
    assert "too little agreement" in output
    assert "Needed" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--icc 30", "icc must be over 0 and under 1, got 30"),
        ("--icc nan", "got nan"),
        ("--icc 0.3 --exclusion-rate 1", "exclusion_rate must be at least 0 and under 1"),
        ("--icc 0.3 --unknown-rate 0.1", "no scale has allow_unknown"),
        ("--icc 0.3 --pilot .", "both give the ICC"),
        ("--icc 0.3 --sheet a", "--sheet needs --pilot"),
        ("--reliability 0.8", "--reliability needs --icc or --pilot"),
    ],
)
def test_check_rejects_invalid_plan_options(study_path, cli, arguments, message):
    assert message in cli("check", study_path, *arguments.split(), fails=True)
