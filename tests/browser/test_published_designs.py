"""Each published design, taken by mouse, keyboard and touch, through to the export."""

import shutil
from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from normstudy.study.schema import load_study
from tests.support.chromium import DESKTOP, PHONE, assert_accessible
from tests.support.public_data import REPOSITORY
from tests.support.scripted_participant import GivenAnswer, ScriptedParticipant

DIRECTORY = REPOSITORY / "examples" / "published"
DEVICES = {"mouse": DESKTOP, "keyboard": DESKTOP, "touch": PHONE}


@pytest.fixture(params=sorted(path.stem for path in DIRECTORY.glob("*.toml")))
def study_path(request, tmp_path):
    return shutil.copytree(DIRECTORY, tmp_path / "published") / f"{request.param}.toml"


def take_study(rater, study, device):
    """Answer rows 2 and 3 offline, and reload once the third is stored."""
    page, checked_structures = rater.page, set()
    participant = ScriptedParticipant(page, study, device)

    def interrupt():
        if participant.row_count == 1:
            page.wait_for_function("() => !document.querySelector('[data-state=loading]')")
            page.context.set_offline(True)
        elif participant.row_count == 3:
            expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
            page.context.set_offline(False)
            rater.wait_until_saved()
            participant.reload()

    participant.activate(page.get_by_role("button"))
    page.locator(".required-question, #rows").first.wait_for(state="attached")
    if page.locator(".required-question").count():
        assert_accessible(page)
        participant.answer_required_questions()
    while True:
        screen = participant.read_screen()
        # The keyboard's screens are those of the mouse.
        if device != "keyboard" and screen["structure"] not in checked_structures:
            checked_structures.add(screen["structure"])
            assert_accessible(page)
        participant.complete_screen(screen, interrupt)
        if screen["isLast"]:
            return participant.answers


def read_exported_table(directory, name):
    path = directory / "data" / f"table-{name}_data.csv"
    return pd.read_csv(path).to_dict("records") if path.exists() else []


def test_answers_by_mouse_keyboard_and_touch_match_the_export(
    study_path, open_survey, cli, tmp_path
):
    study, output_directory = load_study(study_path), tmp_path / "export"
    given = [take_study(open_survey(name, DEVICES[name]), study, name) for name in DEVICES]
    cli("export", study_path, "--cleaning", "none", "--out", output_directory)

    exported = {}
    for name in ("ratings", "practice", "unknown"):
        for row in read_exported_table(output_directory, name):
            answer = GivenAnswer(name == "practice", row["feature"], row["item"], row.get("rating"))
            exported.setdefault(row["rater"], Counter())[answer] += 1
    assert len(exported) == len(given)
    for answers in given:
        assert Counter(answers) in exported.values()
