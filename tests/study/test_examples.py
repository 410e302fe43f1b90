"""End-to-end tests of the example studies: validation, simulation, export and reanalysis."""

import shutil

import pandas as pd
import pytest

from normstudy.study.schema import load_study
from tests.support.public_data import REPOSITORY

EXAMPLES = sorted(p.relative_to(REPOSITORY) for p in (REPOSITORY / "examples").rglob("*.toml"))


@pytest.fixture
def workspace(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_example_export_reproduces_its_analysis(example, workspace, cli):
    study = workspace / example
    cli("check", study)
    cli("simulate", study, "--careless", 0.15)
    cli("export", study, "--simulated", "--out", workspace / "export")
    shutil.rmtree(workspace / "examples")
    cli("analyze", workspace / "export", "--out", workspace / "reanalyzed")

    for name in ("norms", "raters"):
        exported = pd.read_csv(workspace / "export" / "data" / f"table-{name}_data.csv")
        exported = exported.drop(columns="participant", errors="ignore")
        reanalyzed = pd.read_csv(workspace / "reanalyzed" / f"{name}.csv")
        pd.testing.assert_frame_equal(exported, reanalyzed[exported.columns])
    assert (pd.read_csv(workspace / "reanalyzed" / "pairs.csv")["reliability"] > 0.7).all()


def test_choose_keeps_the_top_quartile_and_added_pairs(workspace, cli):
    study, main = workspace / "examples" / "choose_pairs.toml", workspace / "examples" / "main.toml"
    ratings_by_pair = {"animals/danger": 5, "animals/size": 4, "clothes/cost": 3}
    rows = [
        f"{rater},{pair},{ratings_by_pair.get(pair, 1 + (rater + number) % 2)}"
        for number, pair in enumerate(load_study(study).categories["pairs"].items)
        for rater in range(4)
    ]
    (workspace / "ratings.csv").write_text("\n".join(["rater,item,rating", *rows]))
    cli("simulate", study, "--replay", workspace / "ratings.csv")
    choose = ["choose", study, "--simulated", "--out", main]

    assert 'Did you mean "animals/speed"' in cli(*choose, "--add", "animal/speed", fails=True)
    cli(*choose, "--add", "animals/speed")

    chosen = load_study(main)
    assert list(map(str, chosen.pairs)) == ["animals/size", "animals/danger", "animals/speed"]
    assert (chosen.scale.kind, chosen.categories["animals"].items[0]) == ("slider", "ant")
    assert "already exists" in cli(*choose, fails=True)
