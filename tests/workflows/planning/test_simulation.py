import numpy as np
import pandas as pd
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.workflows.collection.tables import collected_ratings, read_collected_tables
from normstudy.workflows.planning import simulation
from normstudy.workflows.planning.simulation import PilotResult, simulate
from tests.support.public_data import GRAND, needs_public_data
from tests.support.studies import ITEMS, RATINGS, edit_study
from tests.support.survey import Survey


@pytest.fixture
def survey(study_path, database):
    with Survey(study_path, database) as instance:
        yield instance


def test_simulated_raters_are_isolated_from_real_norms_and_quotas(survey):
    survey.complete("simulated-0001-careful", RATINGS)

    result = simulate(survey.study_path, 3, noisy=0, database=survey.database_url)
    survey.complete("bob", RATINGS)

    assert result == PilotResult(finished=2, rejected=1)
    real = collected_ratings(survey.study_path, database=survey.database_url)
    simulated = collected_ratings(survey.study_path, database=survey.database_url, simulated=True)
    assert real.groupby("item")["rating"].agg(list).to_dict() == {
        item: [rating, rating] for item, rating in RATINGS.items()
    }
    assert len(simulated) == 10
    assert set(simulated["rater"]).isdisjoint(real["rater"])


def test_study_file_can_be_edited_after_pilot(study_path, cli, tmp_path):
    cli("simulate", study_path)
    edit_study(study_path, ('"cat"', '"yak"'))

    cli("check", study_path)
    output = cli("analyze", study_path, "--simulated", "--out", tmp_path, fails=True)
    assert "Run `normstudy simulate` again" in output
    assert "add --simulated" in cli("analyze", study_path, "--out", tmp_path, fails=True)
    cli("simulate", study_path)
    assert "yak" in set(collected_ratings(study_path, simulated=True)["item"])


def test_same_seed_reproduces_pilot(study_path):
    def run_pilot(seed):
        simulate(study_path, seed=seed)
        return collected_ratings(study_path, simulated=True)

    assert run_pilot(1).equals(run_pilot(1))
    assert not run_pilot(1).equals(run_pilot(2))


def test_raters_are_stored_alike_with_and_without_http(study_path, monkeypatch):
    questions = '[questions.age]\ntext = "Age?"\nminimum = 9\n[questions.hand]\ntext = "Hand?"\n'
    questions += 'options = ["left", "right"]\nrequired = true\n[scale]\nswap_ends = true\n'
    edit_study(study_path, ("raters = 2", "raters = 6\nattention_checks = 1"), append=questions)

    def run_pilot(http_count):
        monkeypatch.setattr(simulation, "MIN_HTTP_RATERS", http_count)
        result = simulate(study_path, 7, careless=0.3)
        assert result == PilotResult(finished=6, rejected=1)
        return read_collected_tables(study_path, simulated=True)

    expected, tables = run_pilot(7), run_pilot(0)
    assert len(expected["questions"]) == 12
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, expected[name])


def test_agreement_decreases_from_careful_to_noisy_to_careless(study_path):
    item_list = ", ".join(f'"word{number}"' for number in range(40))
    edit_study(study_path, ("raters = 2", "raters = 30"), ('"whale"', item_list))
    simulate(study_path, noisy=1 / 3, careless=1 / 3)

    table = collected_ratings(study_path, simulated=True).pivot(
        index="item", columns="rater", values="rating"
    )
    table = table.loc[:, table.std() > 0]
    agreement = table.corrwith(table.mean(axis=1))
    by_kind = agreement.groupby(lambda name: name.rsplit("-", 1)[1]).mean()
    assert by_kind["careful"] > 0.85 > by_kind["noisy"] > 0.5 > by_kind["careless"]


def test_replay_submits_file_ratings_and_leaves_incomplete_raters_unfinished(
    study_path, cli, tmp_path
):
    rows = [f"{item},{RATINGS[item]},{'' if item == 'ant' else 7}" for item in ITEMS]
    source = tmp_path / "animals_size.csv"
    source.write_text("\n".join(["item,full,partial", *rows]))

    assert "lacks some answers: 1" in cli("simulate", study_path, "--replay", source)
    replayed = collected_ratings(study_path, simulated=True)
    assert dict(zip(replayed["item"], replayed["rating"], strict=True)) == RATINGS


@needs_public_data
def test_paper_ratings_give_same_norms_from_postgres_and_files(postgres, cli, tmp_path):
    def analyze_source(name, *source, database=None):
        output_directory = tmp_path / name
        cli(
            "analyze",
            *source,
            "--cleaning",
            "grand2022",
            "--out",
            output_directory,
            database=database,
        )
        return pd.read_csv(output_directory / "norms.csv", keep_default_na=False), pd.read_csv(
            output_directory / "pairs.csv"
        )

    study, database = GRAND / "study.toml", postgres.create_database()
    from_files, pairs = analyze_source("files", GRAND / "ratings", "--study", study)
    kept_directory = tmp_path / "kept"
    kept_directory.mkdir()
    for pair in pairs[~pairs["dropped"]].itertuples():
        name = f"{pair.category}_{pair.feature}.csv"
        (kept_directory / name).symlink_to(GRAND / "ratings" / name)

    assert "finished: 1,274" in cli(
        "simulate", study, "--replay", kept_directory, database=database
    )
    from_database, _ = analyze_source("database", study, "--simulated", database=database)

    merged = from_database.merge(from_files, on=["category", "feature", "item"], validate="1:1")
    assert len(merged) == len(from_database)
    assert (merged["n_x"] == merged["n_y"]).all()
    for column in ("z_mean", "mean"):
        agreement = [
            np.corrcoef(rows[f"{column}_x"], rows[f"{column}_y"])[0, 1]
            for _, rows in merged.groupby(["category", "feature"])
        ]
        assert len(agreement) == 52
        assert min(agreement) == pytest.approx(1, abs=0.001)


def test_pilot_with_target_reliability_prints_working_replay_command(study_path, cli, monkeypatch):
    monkeypatch.chdir(study_path.parent)
    edit_study(study_path, ("raters = 2", "raters = 8\nreliability = 0.8"))
    cli(*cli("simulate", study_path.name).rpartition("normstudy ")[2].split())
    assert pd.read_csv("savings/replay.csv")["raters_available"].tolist() == [8]


@pytest.mark.parametrize(("icc", "scale"), [(0.15, "slider"), (0.6, "likert")])
def test_simulated_raters_have_requested_icc(study_path, icc, scale):
    item_list = ", ".join(f'"word{number}"' for number in range(200))
    edit_study(
        study_path,
        ("raters = 2", "raters = 20"),
        ('"whale"]', f"{item_list}]\nlist_size = 300"),
        append=f'[scale]\nkind = "{scale}"\n',
    )
    simulate(study_path, icc=icc, careless=0)

    ratings = collected_ratings(study_path, simulated=True)
    correlations = ratings.pivot(index="item", columns="rater", values="rating").corr().to_numpy()
    assert correlations[np.triu_indices(20, 1)].mean() == pytest.approx(icc, abs=0.03)


def test_simulation_with_icc_follows_stopping_rule(study_path, cli, database):
    item_list = ", ".join(f'"word{number}"' for number in range(30))
    edit_study(study_path, ("raters = 2", "raters = 30\nreliability = 0.8"), ('"whale"', item_list))

    (early,) = simulate(study_path, icc=0.8, careless=0, database=database).pairs.values()
    output = cli("simulate", study_path, "--icc", 0.25, "--careless", 0.2, database=database)

    assert (early.usable, early.remark) == (6, "stopped: reliability reached 0.8")
    ratings = collected_ratings(study_path, database=database, simulated=True)
    (late,) = analyze(ratings).pairs.itertuples()
    assert 6 < late.n_raters < 30
    assert late.n_excluded > 0
    assert late.reliability > 0.8
    assert f"{late.n_raters} usable of {late.n_raters + late.n_excluded}, " in output
