"""20,000 synthetic Spanish words in lists, on two replicas that are upgraded one at a time."""

import itertools
import re
from contextlib import ExitStack

import pandas as pd

from normstudy.server.simulation.client import SurveyClient
from tests.support.next_release import NextRelease
from tests.support.processes import start_server
from tests.support.survey import Survey

STUDY = """\
title = "Valencia de palabras"
raters = 2
replacements = 0
tasks_per_rater = 2
scale.kind = "likert"
features.valencia = { low = "desagradable", high = "agradable" }
categories.palabras = { features = ["valencia"], items_file = "palabras.csv" }
questions.edad = { text = "Edad", kind = "number" }
wording.language = "es"
"""
SYLLABLES = [consonant + vowel for consonant in "blmñrt" for vowel in "aeióu"]
WORDS = list(map("".join, itertools.product(SYLLABLES, repeat=3)))[:20_000]
VALUES = {word: 1 + number % 7 for number, word in enumerate(WORDS)}


def test_rolling_upgrade_loses_no_answer(tmp_path, postgres, cli):
    study, database = tmp_path / "study.toml", postgres.create_database()
    study.write_text(STUDY, encoding="utf-8")
    (tmp_path / "palabras.csv").write_text("\n".join(["item", *WORDS]), encoding="utf-8")
    next_release, numbers = NextRelease(tmp_path / "next"), itertools.count()

    def start_replica(stack, **popen_options):
        server = stack.enter_context(start_server(study, database, "--workers", 1, **popen_options))
        return stack.enter_context(server.create_client())

    def start_participant(http):
        rater = SurveyClient(http, f"persona{next(numbers)}")
        assert rater.start()
        rater.save({word: VALUES[word] for word in rater.items[:100]})
        return rater

    def finish_participant(rater, http):
        rater.http = http
        rater.save({word: VALUES[word] for word in rater.items[100:]})
        rater.finish(edad="21,5")
        assert rater.start_next_task()
        rater.save({word: VALUES[word] for word in rater.items})
        rater.finish()

    def run_participants(participant_count, *replicas):
        for number in range(participant_count):
            finish_participant(start_participant(replicas[number % 2]), replicas[1 - number % 2])

    with ExitStack() as upgraded_stack, ExitStack() as first_stack, ExitStack() as second_stack:
        first, second = (
            first_stack.enter_context(Survey(study, database)).create_browser(),
            start_replica(second_stack),
        )
        run_participants(12, first, second)
        in_progress = start_participant(first)
        error_output = next_release.run("status", study, database=database).stderr
        assert "older normstudy is still using" in error_output
        assert second.get("/healthz").status_code == 200

        first_stack.close()
        first = start_replica(upgraded_stack, **next_release.popen_options)
        assert second.get("/healthz").status_code == 503
        assert "newer normstudy" in cli("status", study, database=database, fails=True)
        stylesheet_url = re.search(r'href="(/static\S*css)"', first.get("/?id=x").text)[1]
        assert "max-age" in first.get(stylesheet_url).headers["Cache-Control"]
        assert second.get(stylesheet_url).raise_for_status().headers["Cache-Control"] == "no-store"
        run_participants(12, first, second)

        second_stack.close()
        finish_participant(in_progress, first)
        run_participants(15, first, first)
        assert not SurveyClient(first, "tarde").start()

    result = next_release.run("export", study, "--out", tmp_path / "out", database=database)
    assert "40 participants finished 80 tasks. Each list" in result.stdout, result.stderr
    norms, ages = (
        pd.read_csv(tmp_path / "out" / "data" / f"table-{name}_data.csv")
        for name in ("norms", "questions")
    )
    assert dict(zip(norms["item"], norms["mean"], strict=True)) == VALUES
    assert (set(norms["n"]), ages["reply"].tolist()) == ({2}, [21.5] * 40)
