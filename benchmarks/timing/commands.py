"""Time each command in a new process. Later commands read the output of earlier ones."""

import os
import sys
from statistics import median_high

from benchmarks.measure import Usage, run_command, run_program, time_call
from benchmarks.timing.inputs import iter_simulated_raters, submit_ratings
from normstudy.cli import main
from tests.fakes.mturk import FakeMturk
from tests.fakes.prolific import FakeProlific
from tests.support.lab import Lab
from tests.support.processes import start_lab, start_server
from tests.support.small_models import CAUSAL, CLASSIFIER, MASKED

BASELINE = 'python -c "import pandas"'
FAST_COMMANDS = ("--help", "init", "check pairs.toml", "check pool.toml")
FAST_RUN_COUNT = 5
FILE_COMMANDS = (
    "init selected.toml --candidates words.csv --frequencies frequencies.csv",
    "check pairs.toml --model vectors.txt",
    "analyze pairs.csv --model none --out out",
    "analyze pairs.csv --study pairs.toml --model vectors.txt --out out",
    "analyze pool.csv --study pool.toml --model vectors.txt --out out",
    "analyze pool.csv --compare frequencies.csv --model none --out out",
    "check pairs.toml --icc 0.3",
    "check pairs.toml --pilot pairs.csv",
    "replay pairs.csv --out out",
    "project pool.toml --model vectors.txt --out out.csv",
    "project pool.toml --model vectors.txt --fit pool.csv --out out.csv",
    "simulate pilot.toml",
    "probe neighbours able --model vectors.txt",
    "probe similarity similarity.csv --model vectors.txt",
    f"probe senses senses.csv --model {MASKED}",
    f"probe beliefs beliefs.csv --model {MASKED}",
    f"probe combination combination.csv --model {CAUSAL}",
    f"probe labels images --target umbrella --model {CLASSIFIER}",
)
RECRUITING_COMMANDS = ("status {}", "pay {} --yes", "pause {}")
DATABASE_COMMANDS = (
    "check prolific.toml",
    "analyze prolific.toml --model none --out out",
    "export prolific.toml --out dataset",
    "dashboard prolific.toml",
    "amend prolific.toml --yes",
    "backup prolific.toml backup.sqlite",
    "restore open.toml backup.sqlite",
)


def list_commands(group=main):
    """Yield the name of every command in `group`, subcommands included."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from (f"{name} {subcommand}" for subcommand in list_commands(command))
        else:
            yield name


def time_commands(directory, *, is_smallest):
    """Yield each command line and its `Usage` on the inputs in `directory`."""
    yield from _time_fast_commands(directory)
    if is_smallest:  # the demo has a fixed size
        yield from _time_lines(directory, "demo --no-serve")
    yield from _time_lines(directory, *FILE_COMMANDS)
    run_command("simulate", directory / "candidates.toml")
    yield from _time_lines(directory, "choose candidates.toml --simulated --out chosen.toml")
    with FakeProlific() as fake:
        os.environ.update(PROLIFIC_API_URL=fake.url, PROLIFIC_TOKEN="test-token")
        yield from _time_recruiting(directory / "prolific.toml", fake)
        participant_id = next(iter(fake.payments)).participant
    with FakeMturk() as fake:
        os.environ.update(fake.environment)
        yield from _time_recruiting(directory / "mturk.toml", fake)
    yield from _time_lines(directory, *DATABASE_COMMANDS)
    for command, *options in (("exclude", "--reason", "test"), ("erase", "--yes")):
        usage = run_command(command, directory / "prolific.toml", participant_id, *options)
        yield f"{command} prolific.toml ID {' '.join(options)}", usage
    servers = {
        "serve open.toml": start_server(directory / "open.toml"),
        "lab": start_lab(directory / "lab"),
    }
    for line, server in servers.items():
        seconds, _ = time_call(server.start)
        server.__exit__()
        yield line, Usage(seconds)


def _time_lines(directory, *lines):
    return ((line, run_command(*line.split(), cwd=directory)) for line in lines)


def _time_fast_commands(directory):
    """Interleave the runs, so that transient load affects all commands equally."""
    usages = {line: [] for line in (BASELINE, *FAST_COMMANDS)}
    for _ in range(FAST_RUN_COUNT):
        (directory / "study.toml").unlink(missing_ok=True)
        usages[BASELINE].append(run_program(sys.executable, "-c", "import pandas"))
        for line in FAST_COMMANDS:
            usages[line].append(run_command(*line.split(), cwd=directory))
    return [(line, median_high(runs)) for line, runs in usages.items()]


def _time_recruiting(study_path, fake):
    with Lab(study_path, None, study_path.stem, fake, cli=None) as lab:
        lab.restart(("100.00", "3000.00"))
        yield from _time_lines(study_path.parent, f"launch {study_path.name} --yes")
        for rater in iter_simulated_raters(lab.context.study):
            submit_ratings(client := lab.recruit_participant(), rater, lab.context.study)
            lab.submit(client)
        lab.run_background_jobs()
        lines = [line.format(study_path.name) for line in RECRUITING_COMMANDS]
        yield from _time_lines(study_path.parent, *lines)
        run_command("pause", study_path, "--resume")
        if study_path.stem == "mturk":  # no later command uses it
            usage = run_command(
                "move", study_path, "http://127.0.0.1:9", study_path.with_suffix(".zip")
            )
            yield "move mturk.toml URL mturk.zip", usage
