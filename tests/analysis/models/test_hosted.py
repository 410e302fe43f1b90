"""Hosted models, against a fake on loopback and a real llama-server."""

import logging
import os
import re
import subprocess
import threading
import time
import tomllib
import traceback
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import normstudy
from normstudy.analysis.models import HostedModel
from normstudy.analysis.models.hosted import client, sending
from normstudy.analysis.models.hosted.numerals import parse_rating
from normstudy.analysis.models.hosted.prompts import build_template
from normstudy.cli import main
from normstudy.errors import NormstudyError
from normstudy.study.responses.number import Number
from normstudy.study.schema import Study
from tests.fakes.chat_server import KEY, REFUSAL, FakeChatServer, build_error
from tests.support.llama_server import run_llama_server
from tests.support.processes import build_command, wait_until

STUDY = """
title = "Sizes"
{keys}

[features.size]
low = ["small", "tiny"]
high = "large"
scale = {scale}
{feature_keys}

[categories.animals]
noun = "animal"
features = ["size"]
items = {items}
"""
LIKERT = '{ kind = "likert", minimum = 1, maximum = 7 }'
SLIDER = '{ kind = "slider", minimum = 0, maximum = 100 }'
ANIMALS = ["ant", "dog", "whale"]
ITEMS_OF_LENGTHS = [letter * length for letter in "abc" for length in range(1, 7)]
MODEL = HostedModel("test", confirm=lambda quote: True)


def format_study(scale=LIKERT, items=ANIMALS, keys="", feature_keys=""):
    return STUDY.format(scale=scale, items=items, keys=keys, feature_keys=feature_keys)


def create_study(*arguments, **settings):
    return Study.model_validate(tomllib.loads(format_study(*arguments, **settings)))


def find_item(prompt):
    return prompt.split("\n\n")[-2]


def predict_by_length(prompt):
    """Give an expected rating of a quarter more than the item's length."""
    length = min(len(find_item(prompt)), 6)
    return {(str(length),): 0.6, (str(length + 1),): 0.2, ("Hello",): 0.2}


def simulate_ratings(items):
    rng = np.random.default_rng(0)
    rows = [
        ("animals", "size", f"person-{rater}", item, len(item) + rng.integers(2))
        for rater in range(5)
        for item in items
    ]
    return pd.DataFrame(rows, columns=["category", "feature", "rater", "item", "rating"])


def split_answers(probabilities):
    return {tuple(answer.split("|")): p for answer, p in probabilities.items()}


@pytest.fixture
def server(monkeypatch):
    with FakeChatServer(predict_by_length) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def study_path(tmp_path):
    (path := tmp_path / "study.toml").write_text(format_study())
    return path


def test_project_asks_first_then_records_and_caches(server, study_path, tmp_path, cli):
    out = tmp_path / "predicted.csv"
    arguments = ["project", str(study_path), "--model", "openai:test", "--out", str(out)]
    for reply in ("n\n", ""):
        declined = CliRunner().invoke(main, arguments, input=reply)
        assert re.search(r"takes 3 requests and about \d+ tokens", declined.output)
        assert (declined.exit_code, server.requests, out.exists()) == (1, [], False)
    assert CliRunner().invoke(main, arguments, input="y\n").exit_code == 0
    table = pd.read_csv(out)
    assert list(table["predicted"]) == pytest.approx([3.25, 3.25, 5.25])
    assert set(table["method"]) == {"openai:test, expected rating"}
    methods = (tmp_path / "predicted_methods.md").read_text()
    assert "openai:test (reported as test-2026-01-01) at 127.0.0.1" in methods
    assert str(datetime.now(UTC).date()) in methods
    assert server.prompts[0] in methods.replace("    ", "").replace("{item}", "ant")
    assert "requests" not in cli(*arguments)
    assert len(server.requests) == 3


def test_nothing_is_sent_without_consent(server, study_path, cli):
    for model in ("openai:test", HostedModel("test")):
        with pytest.raises(NormstudyError, match=r"takes 3 requests.* Nothing was sent"):
            normstudy.project(study_path, model=model)
    output = cli("check", study_path, "--model", "openai:test", fails=True)
    assert "only project and analyze" in output
    assert not server.requests


def test_cache_key_has_server_model_and_prompt(server, monkeypatch):
    normstudy.project(create_study(), model=MODEL)
    normstudy.project(create_study(items=[*ANIMALS, "cat"]), model=MODEL)
    assert len(server.requests) == 4
    normstudy.project(create_study(feature_keys='question = "How big?"'), model=MODEL)
    normstudy.project(create_study(), model=HostedModel("other", MODEL.confirm))
    assert len(server.requests) == 10
    with FakeChatServer(predict_by_length) as other_server:
        monkeypatch.setenv("OPENAI_BASE_URL", other_server.environment["OPENAI_BASE_URL"])
        normstudy.project(create_study(), model=MODEL)
    assert len(other_server.requests) == 3


def test_prompt_has_what_participants_see(server):
    study = create_study(
        '{ kind = "likert", minimum = -3, maximum = 3, labels = { 0 = "normal" } }',
        '[["el **gato**", "un ñu"], "oso", "pez"]',
        'wording = { language = "es" }',
        'instructions = "Piensa en cada {noun}, de {minimum} a {maximum}."',
    )
    server.predict_answers = lambda prompt: {("2",): 1}
    assert list(normstudy.project(study, model=MODEL).predictions["predicted"]) == [2, 2, 2]
    assert server.prompts[0] == (
        "Piensa en cada animal, de -3 a 3.\n\n¿Dónde situarías cada animal en esta escala?\n\n"
        "-3 = small, tiny\n0 = normal\n3 = large\n\nel **gato**\nun ñu\n\n"
        "Reply with only one whole number from -3 to 3."
    )


def test_best_worst_feature_is_rated_and_bare_image_is_not_sent(server, study_path):
    (study_path.parent / "cow.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    items = '["ant", "dog", "whale", { picture = "cow.svg" }, { text = "ox", picture = "cow.svg" }]'
    study_path.write_text(format_study('{ kind = "best_worst" }', items))
    result = normstudy.project(study_path, model=MODEL)
    assert sorted(map(find_item, server.prompts)) == ["ant", "dog", "ox", "whale"]
    assert "group" not in server.prompts[0]
    assert server.prompts[0].endswith("from 1 to 7.")
    assert list(result.predictions["predicted"].isna()) == [False, False, False, True, False]
    assert "without text: cow." in result.notes[0]
    assert "instead of by best-worst choices: animals/size" in result.notes[1]


BIPOLAR = '{ kind = "likert", minimum = -3, maximum = 3 }'
DECIMAL = '{ kind = "number", minimum = 1, maximum = 25, decimals = 1 }'


@pytest.mark.parametrize(
    ("scale", "answers", "expected", "max_requests"),
    [
        (LIKERT, {"2": 0.2, " 2": 0.2, "5|.": 0.4, "9": 0.1, "I| think": 0.1}, 3.5, 1),
        (LIKERT, {" |2": 0.25, " |6": 0.75}, 5, 1),
        (LIKERT, {"**|3|**": 0.5, "**|4|**": 0.5}, 3.5, 1),
        (LIKERT, {"**|3|**": 0.2, "3": 0.8}, 3, 1),
        (SLIDER, {"7": 0.25, "70": 0.25, "10": 0.25, "100": 0.25}, 46.75, 1),
        (SLIDER, {"7|0": 0.3, "7|5": 0.3, "8|0": 0.2, "8|5": 0.2}, 76.5, 2),
        (SLIDER, {"1|0|0": 0.58, "9|0": 0.4, "1|0": 0.02}, 94.2, 2),
        (SLIDER, {"7|0": 0.9999, "6|9": 0.0001}, 69.9999, 1),
        (BIPOLAR, {"-|2": 0.3, "-|1": 0.3, "0": 0.2, "3": 0.2}, -0.3, 2),
        (DECIMAL, {"4|.|5": 0.25, "4|.|8": 0.25, "12|,|5": 0.5}, 8.575, 2),
    ],
)
def test_expected_rating_spans_tokens(server, scale, answers, expected, max_requests):
    server.predict_answers = lambda prompt: split_answers(answers)
    result = normstudy.project(create_study(scale), model=MODEL)
    assert list(result.predictions["predicted"]) == pytest.approx([expected] * 3)
    assert result.prompts["n_expected"][0] == 3
    assert max(Counter(server.prompts).values()) <= max_requests


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("5.", 5), ("**Rating:** 4/7", 4), ("\u22122,5", -2.5), ("\u0663", 3), (".5", 0.5)],
        *[("1,200", 1200), ("0", 0), ("9000", None), ("", None), ("-", None), ("GPT-4", None)],
    ],
)
def test_answer_is_parsed(text, expected):
    assert parse_rating(text, Number(minimum=-3, maximum=2000)) == expected


def reject_count(body):
    return "n" in body and build_error(400, "n_cmpl cannot be greater than the number of slots")


@pytest.mark.parametrize(
    ("settings", "request_count"),
    [
        ({"has_logprobs": False}, 3 * 2),
        ({"has_logprobs": False, "intercept": reject_count}, 3 * 10 + 1),
        ({"is_reasoning": True}, 3 * 2 + 3),
    ],
)
def test_answers_are_sampled_without_log_probabilities(server, settings, request_count):
    vars(server).update(settings)
    counters = {item: count(1) for item in ANIMALS}
    # The answers are 1 to 10, of which the last three are off the scale.
    server.predict_answers = lambda prompt: {(str(next(counters[find_item(prompt)]) % 10),): 1}
    result = normstudy.project(create_study(), model=MODEL)
    assert list(result.predictions["predicted"]) == [4, 4, 4]
    assert set(result.predictions["method"]) == {"openai:test, mean of sampled answers"}
    assert "the mean of 10 sampled answers" in result.notes[0]
    assert len(server.requests) == request_count


def test_answers_are_sampled_if_top_logprobs_cover_too_little(server):
    # The 20 likeliest answers, 0 to 19, have a mean of 9.5 and under a third of the probability.
    server.predict_answers = lambda prompt: {(str(i),): 1.5 if i < 20 else 1 for i in range(101)}
    result = normstudy.project(create_study(SLIDER), model=MODEL)
    assert result.prompts["n_sampled"][0] == 3
    assert result.predictions["predicted"].mean() == pytest.approx(46, abs=15)


def test_rejected_parameters_are_replaced(server):
    def reject_parameters(body):
        if body["top_logprobs"] > 5:
            return build_error(400, "Invalid value for 'top_logprobs': must be at most 5.")
        if "max_completion_tokens" in body:
            return build_error(422, "Extra inputs are not permitted: max_completion_tokens")
        return None

    server.intercept = reject_parameters
    assert normstudy.project(create_study(), model=MODEL).prompts["n_expected"][0] == 3
    assert len(server.requests) == 5


@pytest.mark.parametrize("has_logprobs", [True, False])
def test_refusals_and_unreadable_answers_are_blank_and_listed(server, has_logprobs):
    answers = {"ant": {REFUSAL: 1}, "dog": {("Sorry",): 1, ("4",): 1e-6}, "cow": {("1", "0"): 1}}
    answers["whale"] = split_answers({"<think>|Maybe 2.|</think>|\n|6": 1})
    server.predict_answers = lambda prompt: answers[find_item(prompt)]
    server.intercept = lambda body: (
        "rat\n" in body["messages"][0]["content"] and build_error(400, "Filtered", "content_filter")
    )
    server.has_logprobs = has_logprobs
    result = normstudy.project(create_study(items=[*ANIMALS, "cow", "rat"]), model=MODEL)
    assert list(result.predictions["predicted"].fillna(0)) == [0, 0, 6, 0, 0]
    assert result.notes[0].endswith("refused: ant, rat.")
    assert result.notes[1].endswith("not ratings on the scale: dog, cow.")


def test_retry_after_is_honoured(server):
    times = []

    def limit_first_request(body):
        times.append(time.monotonic())
        return len(times) == 1 and build_error(429, "Slow down", Retry_After=1)

    server.intercept = limit_first_request
    assert normstudy.project(create_study(), model=MODEL).prompts["n_expected"][0] == 3
    assert times[1] - times[0] >= 1
    assert len(times) == 4


def test_concurrency_falls_to_the_rate_limit(server, monkeypatch):
    monkeypatch.setattr(client, "MAX_RETRIES", 0)
    slots = threading.Semaphore(2)

    def limit_concurrency(body):
        if not slots.acquire(blocking=False):
            return build_error(429, "Too many requests", "rate_limit_exceeded")
        time.sleep(0.02)
        return slots.release()

    server.intercept = limit_concurrency
    result = normstudy.project(create_study(items=[f"w{i}" for i in range(20)]), model=MODEL)
    assert result.prompts["n_expected"][0] == 20 < len(server.requests)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (build_error(429, "No credit.", "insufficient_quota", retry_after_ms=1), "No credit"),
        (build_error(429, "Slow down.", retry_after_ms=1), "HTTP 429"),
        (build_error(500, f"Bad header: Bearer {KEY}", retry_after_ms=1), r"Bearer \[key\]"),
        (build_error(404, "No such model.", "model_not_found"), 'the model "test": No such model'),
        (build_error(401, f"Incorrect API key provided: {KEY[:12]}***"), "Check OPENAI_API_KEY"),
        ((200, f"<html>{KEY}</html>", {}), "not a chat completion"),
    ],
)
def test_failure_keeps_earlier_answers_and_hides_key(server, caplog, error, message):
    caplog.set_level(logging.DEBUG)
    server.predict_answers = lambda prompt: {("4", f" {KEY}"): 1}
    server.intercept = lambda body: "whale" in str(body) and error
    with pytest.raises(NormstudyError, match=message) as raised:
        normstudy.project(create_study(), model=MODEL)
    server.intercept = lambda body: None
    assert normstudy.project(create_study(), model=MODEL).prompts["n_expected"][0] == 3
    assert Counter(map(find_item, server.prompts))["ant"] == 1
    cache = Path(os.environ["NORMSTUDY_CACHE"], "hosted.sqlite3").read_text("latin-1")
    assert KEY[:12] not in "".join([caplog.text, cache, *traceback.format_exception(raised.value)])


@pytest.mark.parametrize(
    ("name", "value"), [("OPENAI_API_KEY", f"{KEY}\nx"), ("OPENAI_BASE_URL", f"localhost:{KEY}")]
)
def test_malformed_variable_is_named_but_not_shown(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(NormstudyError, match=f"{name} must") as raised:
        normstudy.project(create_study(), model=MODEL)
    assert KEY not in str(raised.value)


def test_killed_run_asks_again_only_for_requests_in_flight(server, study_path, tmp_path):
    study_path.write_text(format_study(items=[f"w{i}" for i in range(80)]))
    numbers, in_flight, is_killed = count(), [], threading.Event()

    def block_later_requests(body):
        if next(numbers) >= 30 and not is_killed.is_set():
            in_flight.append(body["messages"][0]["content"])
            is_killed.wait(60)

    server.intercept = block_later_requests
    options = "--model", "openai:test", "--yes", "--out", tmp_path / "predicted.csv"
    with subprocess.Popen(build_command("project", study_path, *options)) as process:
        try:
            wait_until(lambda: len(in_flight) == sending.MAX_CONCURRENCY)
        finally:
            process.kill()
    is_killed.set()
    assert normstudy.project(study_path, model=MODEL).prompts["n_expected"][0] == 80
    assert {prompt for prompt, n in Counter(server.prompts).items() if n > 1} == set(in_flight)
    assert len(server.requests) == 80 + len(in_flight)


def test_hosted_model_is_prior_of_fit_and_gets_no_participant_data(server):
    study = create_study(items=ITEMS_OF_LENGTHS)
    result = normstudy.project(study, model=MODEL, fit=simulate_ratings(ITEMS_OF_LENGTHS[:12]))
    assert list(result.predictions["predicted"][12:]) == pytest.approx(np.r_[1.5:7], abs=0.4)
    template = build_template(study, study.pairs[0])
    assert sorted(server.prompts) == sorted(map(template.render, ITEMS_OF_LENGTHS))
    assert "person" not in str(server.requests)


def test_analyze_scores_and_describes_hosted_model(server, study_path, tmp_path, cli):
    study_path.write_text(format_study(items=ITEMS_OF_LENGTHS))
    simulate_ratings(ITEMS_OF_LENGTHS).to_csv(ratings_path := tmp_path / "ratings.csv", index=False)
    arguments = "analyze", ratings_path, "--study", study_path, "--out", tmp_path / "results"
    cli(*arguments, "--model", "openai:test", fails=True)
    assert not server.requests
    output = cli(*arguments, "--model", "openai:test", "--yes")
    assert "takes 18 requests" in output
    assert re.search(r"For openai:test: \S+ raters \(95% CI", output)
    assert "person" not in str(server.requests)
    prompt = pd.read_csv(tmp_path / "results/further/prompts.csv")["prompt"][0]
    assert prompt.format(item="a") in server.prompts
    report = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "We asked openai:test (reported as test-2026-01-01)" in report
    assert "Reply with only one whole number" in report


def test_llama_server_gives_expected_ratings(monkeypatch, tmp_path):
    with run_llama_server(tmp_path) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        result = normstudy.project(create_study(), model=MODEL)
        messages = [{"role": "user", "content": result.prompts["prompt"][0].format(item="whale")}]
        body = {"messages": messages, "logprobs": True, "top_logprobs": 20, "max_tokens": 1}
        reply = httpx.post(f"{url}/chat/completions", json=body, timeout=60).json()
    assert result.prompts.loc[0, ["n_expected", "model_version"]].tolist() == [3, "model.gguf"]
    alternatives = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    weights = {
        int(a["token"]): np.exp(a["logprob"]) for a in alternatives if a["token"] in [*"1234567"]
    }
    assert len(weights) > 1
    expected = np.average(list(weights), weights=list(weights.values()))
    assert result.predictions["predicted"][2] == pytest.approx(expected, abs=0.02)
