"""The tutorial's study file and commands, with simulated participants from a fake Prolific."""

import html
from pathlib import Path

import pandas as pd

from tests.fakes.prolific import FakeProlific
from tests.support.manual import Page
from tests.support.processes import wait_until
from tests.support.simulated_participants import SimulatedParticipants

TUTORIAL = Page("docs/tutorial.md")


def test_tutorial_runs_from_init_to_export(runner, monkeypatch):
    def fill_quotas():
        participants.fill_all_slots(runner.server)
        status = runner.run_command(["normstudy", "status", "study.toml"])
        return len(prolific.submissions) > 30 and status.count("15 of 15") == 2

    with FakeProlific(token="your-token") as prolific, runner:
        monkeypatch.setenv("PROLIFIC_API_URL", prolific.url)
        participants = SimulatedParticipants(prolific)
        for command in TUTORIAL.get_commands():
            runner.run_command(command)
            if command[1] == "init":
                runner.save_study(*TUTORIAL.get_blocks("toml"))
            elif "--pilot" in command:
                participants.fill_all_slots(runner.server)
            elif command[1] == "launch":
                wait_until(fill_quotas, timeout=180, interval=1)

    assert runner.find_missing_output(TUTORIAL) == []
    assert "raise recruit.budget" not in runner.output
    assert (prolific.violations, len(prolific.payments)) == ([], 31)
    norms = pd.read_csv("results/norms.csv")
    assert (len(norms), set(norms["n"])) == (80, {15})
    assert (
        "31 participants finished 31 tasks online, after giving consent. We recruited them through "
        "Prolific, among people living in United States, for a reward of 1.00 USD each. In a "
        "task, they rated 40 items on one feature, in a random order, using sliders from 0 to 100"
    ) in html.unescape(Path("results/report.html").read_text(encoding="utf-8"))
    exported = b"".join(path.read_bytes() for path in Path("dataset").rglob("*.*"))
    assert b"ice cream" in exported
    assert not any(payment.participant.encode() in exported for payment in prolific.payments)
    log = Path("lab.log").read_text(encoding="utf-8")
    assert all(f"INFO normstudy.server.recruiting.{name}" in log for name in ("launch", "payments"))
    assert not any(payment.participant in log for payment in prolific.payments)
