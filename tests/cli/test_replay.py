from xml.etree import ElementTree

import pandas as pd
import pytest

from normstudy import read_ratings, replay
from tests.analysis.tables import simulate_grid, to_long_table
from tests.support.studies import edit_study


def test_replay_writes_table_and_plot_and_prints_savings(cli, tmp_path):
    to_long_table(simulate_grid(20, 12, noise=0.2)).to_csv(tmp_path / "ratings.csv", index=False)
    output = cli("replay", tmp_path / "ratings.csv", "--reward", 4, "--out", tmp_path / "out")
    assert "6 of 12 raters" in output
    assert "24.00 in place of 48.00" in output
    columns = list(pd.read_csv(tmp_path / "out" / "replay.csv"))
    assert columns[:5] == ["category", "feature", "raters_available", "raters_used", "r_with_all"]
    plot = ElementTree.parse(tmp_path / "out" / "replay.svg")
    assert "A fixed number of raters" in plot.getroot().itertext()


def test_replay_defaults_to_study_rule_and_reward(cli, study_path, tmp_path):
    rule = ("raters = 2", "raters = 8\nreliability = 0.5\nmin_raters = 4")
    edit_study(study_path, rule, append='[recruit]\nservice = "link"\nreward = 1.5')
    cli("simulate", study_path, "--raters", 8)
    output = cli("replay", study_path, "--simulated", "--out", tmp_path)
    for fragment in ("simulated raters", "reliability of 0.5", "in place of 12.00"):
        assert fragment in output


def test_single_rater_gives_no_savings_and_no_plot(cli, tmp_path):
    to_long_table(simulate_grid(5, 1)).to_csv(tmp_path / "ratings.csv", index=False)
    assert "1 of 1 rater" in cli("replay", tmp_path / "ratings.csv", "--out", tmp_path / "out")
    assert not (tmp_path / "out" / "replay.svg").exists()


def test_item_means_cannot_be_replayed(cli, tmp_path):
    (tmp_path / "means.csv").write_text("item,mean\nant,1\ndog,2\nwhale,3\n")
    assert "item means" in cli("replay", tmp_path / "means.csv", "--out", tmp_path, fails=True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("raters = 5\nmin_raters = 6", "min_raters: should be at most raters"),
        ("raters = 1\nreliability = 0.9", "cannot be measured with one rater"),
        ("reliability = 90", "reliability"),
    ],
)
def test_invalid_stopping_rule_is_rejected(cli, study_path, keys, message):
    assert message in cli("check", edit_study(study_path, ("raters = 2", keys)), fails=True)


def test_replay_applies_the_rules_of_the_study(study_path, tmp_path):
    ratings = to_long_table(simulate_grid(20, 12, noise=0.2))
    is_fast = ratings["rater"] < "r08"
    ratings.assign(milliseconds=900 - 500 * is_fast).to_csv(path := tmp_path / "r.csv", index=False)

    def count_used_raters(rules):
        edit_study(study_path, append=rules)
        replayed = replay(read_ratings(path), study=study_path, min_raters=3, orders=5)
        return replayed["raters_used"].item()

    assert count_used_raters("[exclusions]\n") == 3
    assert count_used_raters("min_trial_ms = 500\n") > 6
