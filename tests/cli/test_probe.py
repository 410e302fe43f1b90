import re

import pandas as pd
import pytest

from normstudy.cli.commands.probe import probe
from tests.support.public_data import REPOSITORY
from tests.support.small_models import CAUSAL, CLASSIFIER, MASKED, find_sample_image


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("dog 1 0\npuppy 4 3\ncat 3 4\ncar 0 1\nidea -1 1\n")
    return path


def test_neighbours_prints_and_writes_table(cli, vectors, tmp_path):
    out = tmp_path / "new" / "dog.csv"
    output = cli("probe", "neighbours", "dog", "--model", vectors, "--count", 2, "--out", out)
    assert re.search(r"puppy +0\.800\s+cat +0\.600\s+Wrote", output)
    table = pd.read_csv(out)
    assert list(table.columns[:2]) == ["word", "similarity"]
    assert list(table["word"]) == ["puppy", "cat"]


def test_similarity_writes_scores_and_never_overwrites_input(cli, vectors, tmp_path):
    pairs, out = tmp_path / "=[bold]pets.txt", tmp_path / "scores.csv"
    pairs.write_text("dog puppy 9\ndog cat 7\ndog car 2\ndog idea 1\ndog blorft 3\n")
    output = cli("probe", "similarity", pairs, "--model", vectors, "--out", out)
    assert re.search(r"=\[bold\]pets +5 +4 +1\.000", output)
    assert "blorft" in output
    expected = {"dataset": "'=[bold]pets", "pairs": 5, "covered": 4, "spearman": pytest.approx(1)}
    assert pd.read_csv(out).iloc[0, :4].to_dict() == expected
    error_output = cli("probe", "similarity", pairs, "--model", vectors, "--out", pairs, fails=True)
    assert "one of the probe's inputs" in error_output


@pytest.mark.parametrize(
    ("name", "model", "row_count", "pattern"),
    [
        ("senses", MASKED, 2, r"She swims toward the bank\. +0\.\d{3} +0\.\d{3}"),
        ("combination", CAUSAL, 6, r"with context: [01] of 1"),
        ("beliefs", MASKED, 4, r"Changed by rewording: [01] of 1"),
    ],
)
def test_example_items_in_help_text_are_valid(cli, tmp_path, name, model, row_count, pattern):
    items, out = tmp_path / "items.csv", tmp_path / "out.csv"
    items.write_text(probe.commands[name].help.split("\b")[1])
    assert re.search(pattern, cli("probe", name, items, "--model", model, "--out", out))
    assert list(pd.read_csv(out)["model"]) == [model] * row_count


def test_labels_prints_target_rank(cli):
    coffee = find_sample_image("coffee.png")
    output = cli("probe", "labels", coffee, "--target", "cup", "--model", CLASSIFIER)
    assert re.search(r"coffee\.png +cup +\d+ +\S+ +espresso", output)


@pytest.mark.parametrize("name", ["senses", "combination", "beliefs"])
def test_sentence_probes_reject_word_vectors(cli, vectors, name):
    assert "only static word vectors" in cli("probe", name, "--model", vectors, fails=True)


@pytest.mark.parametrize("name", probe.commands)
def test_docs_list_each_probe_and_its_options(name):
    docs_text = (REPOSITORY / "docs" / "probes.md").read_text(encoding="utf-8")
    assert f"normstudy probe {name}" in docs_text
    options = [opt for p in probe.commands[name].params for opt in p.opts if opt[0] == "-"]
    assert [option for option in options if option not in docs_text] == []
