"""The shell and Python blocks of the documentation, run as written on small synthetic files."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.analysis.models.vectors.published import PUBLISHED_ARCHIVES
from normstudy.study.schema import load_study
from tests.fakes.prolific import FakeProlific
from tests.support import synthetic_files as synthetic
from tests.support.manual import Page
from tests.support.public_data import REPOSITORY
from tests.support.simulated_participants import SimulatedParticipants
from tests.support.studies import edit_study
from tests.support.survey import Survey


@pytest.fixture
def completed_study(runner):
    runner.save_study(synthetic.STUDY)
    with Survey(Path("study.toml").resolve(), None) as survey:
        for name, ratings in synthetic.simulate_wide_ratings(synthetic.SIZES).iterrows():
            survey.complete(name, ratings.to_dict())


@pytest.mark.parametrize("name", ["analysis", "export", "importing", "python", "stopping"])
def test_page_examples_run(name, runner, completed_study):
    page = Page(f"docs/{name}.md")
    assert page.get_blocks("sh", "python")
    synthetic.write_ratings_files()
    for command in page.get_commands():
        runner.run_command(command)
        if command[1] == "analyze":
            norms = pd.read_csv(Path(command[command.index("--out") + 1], "norms.csv"))
            means = dict(zip(norms["item"], norms["mean"], strict=True))
            assert means == pytest.approx(synthetic.SIZES, abs=6)
    runner.run_python(page)


def test_readme_examples_run(runner, monkeypatch):
    synthetic.write_ratings_files()
    with FakeProlific() as prolific, runner:
        monkeypatch.setenv("PROLIFIC_API_URL", prolific.url)
        monkeypatch.setenv("PROLIFIC_TOKEN", prolific.token)
        for command in Page("README.md").get_commands():
            if command[0] == "make":
                subprocess.run([*command, "--dry-run"], cwd=REPOSITORY, check=True)
            elif command[0] not in ("python3", "pip"):  # covered by test_installing.py
                runner.run_command(command)
            if command[1] == "init":
                edited = edit_study(Path("study.toml"), ("raters = 25", "raters = 6"))
                study, _, recruit = edited.read_text(encoding="utf-8").partition("# [recruit]")
                runner.save_study(study + "[recruit]" + recruit.replace("\n# ", "\n"))
            elif command[1] == "launch":
                SimulatedParticipants(prolific).fill_all_slots(runner.server)
    assert pd.read_csv("dataset/data/table-norms_data.csv")["n"].min() >= 5
    assert Path("results/report.html").is_file()


def test_designs_page_examples_print_documented_output(runner):
    page = Page("docs/designs.md")
    known = synthetic.SIZES | {f"beast{letter}": 50 for letter in "abcdefghijklmnopqrstuvwxyzäöüéñ"}
    synthetic.write_file("animals.txt", "\n".join(known))
    counts = [f"{word}\t{1000 - index}" for index, word in enumerate(known)]
    synthetic.write_file("SUBTLEXus.txt", "\n".join(["Word\tFREQcount", *counts]))
    cached_path = get_cache_directory() / PUBLISHED_ARCHIVES["glove-42b"].member
    synthetic.write_file(cached_path, synthetic.format_vectors(known | synthetic.ANCHORS))

    init, check = page.get_commands()
    runner.run_command(init)
    assert list(load_study("study.toml").categories["animals"].items) == list(known)[:40]
    edits = [('"ant",', '"axolotl", "quokka",'), (', "huge"]', "]"), ('"tiny"]', '"tiny", "huge"]')]
    edit_study(Path("study.toml"), *edits)
    runner.run_command(check)
    assert runner.find_missing_output(page) == []
