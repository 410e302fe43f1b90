import subprocess
import sys

import pytest

from normstudy.defaults import BUNDLED
from normstudy.study.schema import Feature, load_study
from tests.support.studies import TWO_PAIRS, edit_study

VECTORS = BUNDLED / "demo_vectors.txt"


def test_init_writes_valid_study_and_never_overwrites(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init")
    assert "is valid" in cli("check", "study.toml")
    assert "already exists" in cli("init", fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


def test_commented_sections_of_template_are_valid(cli, tmp_path):
    path = tmp_path / "new.toml"
    cli("init", path)
    lines = path.read_text().splitlines()
    start = lines.index("# [wording]")
    sections = [line[2:] for line in lines[start:] if not line.startswith("# With")]
    path.write_text("\n".join(lines[:start] + sections))
    assert "in rewards" in cli("check", path)


def test_check_estimates_time_and_cost(cli, study_path):
    recruit = '[recruit]\nservice = "prolific"\nreward = 1.50\nminutes = 10\nbudget = 7.00'
    output = cli("check", edit_study(study_path, TWO_PAIRS, append=recruit))
    assert "4, for 20 ratings" in output
    assert "9.00 an hour" in output
    assert "about 8.00: 6.00 in rewards, 2.00 in fees" in output
    assert "over recruit.budget" in output


@pytest.mark.parametrize(("name", "file"), [("check", "study.toml"), ("init", "new.toml")])
def test_commands_do_not_import_heavy_libraries(study_path, name, file):
    path = study_path.with_name(file)
    command = [sys.executable, "-X", "importtime", "-m", "normstudy", name, path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert not any(name in imported for name in ("numpy", "pandas", "sqlalchemy", "flask"))


def test_check_lists_unknown_items_and_outlying_anchors(cli, tmp_path):
    path = tmp_path / "study.toml"
    cli("init", path)
    output = cli("check", path, "--model", VECTORS)
    assert "the model lacks 6 in animals: sparrow, frog, rabbit, cat, sheep, bear\n" in output
    assert output.count("sparrow") == 1
    assert "no outliers" in output

    template = path.read_text()
    path.write_text(template.replace('"big", "huge"]', '"big", "huge", "salmon"]'))
    assert 'size.high: "salmon" has little to do' in cli("check", path, "--model", VECTORS)
    path.write_text(
        template.replace('"tiny"]', '"tiny", "huge"]').replace('"big", "huge"', '"big"')
    )
    assert 'size.low: "huge" is nearer to the other end' in cli("check", path, "--model", VECTORS)
    path.write_text(template.replace(', "little", "tiny"', "").replace(', "big", "huge"', ""))
    output = cli("check", path, "--model", VECTORS)
    assert "too few to compare in size" in output
    assert "no outliers" not in output
    path.write_text(template.replace("huge", "hugee"))
    output = cli("check", path, "--model", VECTORS, fails=True)
    assert '"hugee"' in output
    assert "is valid" not in output


@pytest.fixture
def init_arguments(tmp_path):
    (tmp_path / "zoo animals.txt").write_text("ant\nwhale\ncat\nDog\npolar bear\ntiger\nmouse\n")
    counts = "ant\t273\ncat\t3383\ndog\t9835\nmouse\t975\nthe\t1501908\ntiger\t945\nwhale\t574\n"
    (tmp_path / "subtlex.txt").write_text("Word\tFREQcount\n" + counts)
    candidates = ["--candidates", tmp_path / "zoo animals.txt"]
    return ["init", tmp_path / "study.toml", *candidates, "--frequencies", tmp_path / "subtlex.txt"]


def test_init_selects_highest_frequency_words_in_vocabulary(cli, init_arguments):
    output = cli(*init_arguments, "--count", 4, "--model", VECTORS)
    assert "subtlex.txt lacks them: polar bear." in output
    assert "the model lacks them: cat." in output
    items = load_study(init_arguments[1]).categories["zoo animals"].items
    assert items == ("Dog", "mouse", "tiger", "whale")
    assert "# Put the consent text" in init_arguments[1].read_text()


def test_init_selects_without_model_and_accepts_custom_anchors(cli, init_arguments):
    assert "Only 6 candidates" in cli(*init_arguments, "--low", "safe, calm", "--high", "deadly")
    study = load_study(init_arguments[1])
    assert study.categories["zoo animals"].items[:2] == ("Dog", "cat")
    assert study.features == {"deadly": Feature(low=["safe", "calm"], high=["deadly"])}


def test_init_writes_nothing_on_invalid_input(cli, init_arguments):
    assert "--frequencies" in cli(*init_arguments[:4], fails=True)
    assert "both --low and --high" in cli(*init_arguments, "--low", "safe", fails=True)
    assert "Pick one end" in cli(*init_arguments, "--low", "safe", "--high", "Safe", fails=True)
    unknown = ["--low", "chico", "--high", "grande", "--model", VECTORS]
    assert "--low and --high" in cli(*init_arguments, *unknown, fails=True)
    init_arguments[3].write_text("dog\nzebu\nokapi\n")
    assert "lacks them: zebu, okapi" in cli(*init_arguments, fails=True)
    assert not init_arguments[1].exists()
