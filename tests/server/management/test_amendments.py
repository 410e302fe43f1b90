"""Corrections, withdrawals and additions while a study runs."""

from collections import Counter
from unittest.mock import Mock

import pandas as pd
import pytest
from click.testing import CliRunner
from sqlalchemy import update

import normstudy
from normstudy.analysis.data.export_layout import read_record
from normstudy.cli import main
from normstudy.cli.commands.server import collect
from normstudy.errors import NormstudyError
from normstudy.server.context.quotas import read_stored_tasks
from normstudy.server.db.models import Base, Quota
from normstudy.server.management.actions import PlanChangedError
from normstudy.server.management.amendments import apply_amendment, plan_amendment
from normstudy.server.management.decisions import exclude_participant
from normstudy.server.management.status.states import StudyState
from normstudy.server.management.status.summary import read_study_status
from normstudy.study.items import Item
from normstudy.study.items.edits import is_correction
from normstudy.study.schema import load_study
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.media_files import write_silence
from tests.support.studies import RATINGS, edit_study

SIZES = RATINGS | {"wale": 100, "yak": 80, "bee": 5, "house": 90}
MISSPELL, CORRECT = ('"whale"', '"wale"'), ('"wale"', '"whale"')
ADD_YAK = ('"ant"', '"yak", "ant"')
ALL_ITEMS = '["ant", "cat", "dog", "horse", "whale"]'


def run_amend(survey, cli, *arguments, **options):
    command = ("amend", survey.study_path, "--yes", *arguments)
    return cli(*command, database=survey.database_url, **options)


def read_tasks(survey):
    with survey.database.read() as connection:
        tasks = read_stored_tasks(connection).values()
    return sorted(tasks, key=lambda task: task.list_number)


def read_ratings(survey):
    return collected_ratings(survey.study_path, database=survey.database_url)


def dump_tables(survey):
    return [survey.query(table) for table in Base.metadata.sorted_tables]


def format_words(count):
    return str([f"word{index:02}" for index in range(count)])


def test_correction_and_withdrawal_keep_ratings_and_open_pages(survey, cli):
    survey.restart(MISSPELL, ("raters = 2", "raters = 3"))
    survey.complete("ann", SIZES)
    working = survey.start("bob")
    working.save({"wale": 99, "cat": 20})
    edit_study(survey.study_path, CORRECT, ('"cat", ', ""))
    hint = "--correct wale whale, or --withdraw wale"
    assert hint in cli("check", survey.study_path, database=survey.database_url, fails=True)
    assert hint in run_amend(survey, cli, fails=True)
    output = run_amend(survey, cli, "--correct", "wale", "whale")
    assert 'correct "wale" to "whale"' in output
    assert 'withdraw "cat"' in output

    assert ">whale<" in survey.open_dashboard().get("/dashboard/preview").text
    # The application still has the context from before the amendment.
    late = survey.start("cyd")
    assert sorted(late.items) == ["ant", "dog", "horse", "whale"]
    assert not survey.create_client("surplus").start()
    survey.set_assignments_overdue()
    survey.start("dropout")  # releases the slots of both open pages
    working.reload()
    working.save({"ant": 1, "dog": 51, "horse": 76})
    late.save({"ant": 2, "dog": 52, "horse": 77, "whale": 98})
    for rater in (working, late):
        rater.finish()
        assert rater.code

    survey.restart()
    ratings = read_ratings(survey).groupby("item")["rating"].agg(sorted).to_dict()
    assert ratings == {
        "ant": [0, 1, 2],
        "dog": [50, 51, 52],
        "horse": [75, 76, 77],
        "whale": [98, 99, 100],
    }
    assert "No edit needs confirmation" in run_amend(survey, cli)


def test_replaced_word_does_not_inherit_ratings(sqlite_survey, cli):
    survey = sqlite_survey
    survey.complete("ann", SIZES)
    edit_study(survey.study_path, ('"horse"', '"house"'))
    run_amend(survey, cli, "--withdraw", "horse")
    assert set(read_ratings(survey)["item"]) == {"ant", "cat", "dog", "whale"}
    normstudy.export(survey.study_path, out := survey.study_path.with_name("out"), cleaning="none")
    withdrawn, amendments = (
        pd.read_csv(out / f"data/table-{name}_data.csv") for name in ("withdrawn", "amendments")
    )
    assert withdrawn[["item", "rating"]].to_numpy().tolist() == [["horse", 75]]
    assert amendments["change"].tolist() == ["withdrawn", "added"]
    assert "house" in survey.start("bob").items


@pytest.mark.parametrize(
    ("replacement", "arguments", "message"),
    [
        (('"cat"', '"yak"'), ["--correct", "cat", "yak"], "more than a spelling"),
        (('"cat"', '"yak"'), ["--withdraw", "kat"], 'does not drop "kat"'),
        (('"cat", "dog", "horse", ', ""), [], "at least 3"),
        (('"little"]', '"tiny"]'), [], "features.size.low"),
        (('"ant"', '"wale", "ant"'), [], '"wale" was the id of another item'),
        (("noun =", "repeats = 1\nnoun ="), [], "repeats: raters had 0, not 1"),
    ],
)
def test_incompatible_amendment_changes_nothing(
    sqlite_survey, cli, replacement, arguments, message
):
    survey = sqlite_survey
    survey.restart(MISSPELL)
    survey.complete("ann", SIZES)
    edit_study(survey.study_path, CORRECT)
    run_amend(survey, cli, "--correct", "wale", "whale")
    expected_rows = dump_tables(survey)
    edit_study(survey.study_path, replacement)
    assert message in run_amend(survey, cli, *arguments, fails=True)
    assert dump_tables(survey) == expected_rows


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("brocoli", "broccoli", True),
        ("dgo", "dog", True),
        ("nino", "Niño", True),
        ("icecream", "ice cream", True),
        ("cat", "dog", False),
        ("The cat sat on the mat.", "The dog sat on the mat.", False),
        ("It is big.", "It is not big.", False),
    ],
)
def test_correction_is_limited_to_spelling(old, new, expected):
    assert is_correction(Item(old), Item(new)) is expected


def test_only_the_plan_shown_is_applied(sqlite_survey):
    survey = sqlite_survey
    survey.complete("ann", SIZES)
    plan = plan_amendment(survey.database, load_study(edit_study(survey.study_path, ADD_YAK)))
    study = load_study(edit_study(survey.study_path, ('"yak"', '"bee"')))
    with pytest.raises(PlanChangedError):
        apply_amendment(survey.database, study, plan)


def test_added_items_get_new_lists_with_the_shared_items(sqlite_survey, cli):
    survey = sqlite_survey
    settings = 'list_size = 6\ncalibrators = ["word00"]\nrepeats = 1'
    survey.restart((ALL_ITEMS, format_words(13)), append=settings)
    rater = survey.start("ann")
    rater.save({"word00": 1})
    before = read_tasks(survey)
    edit_study(survey.study_path, (format_words(13), format_words(21)), ("word00", "wrod00"))
    output = run_amend(survey, cli, "--correct", "word00", "wrod00")
    assert "2 new lists, for 4 more raters" in output
    survey.restart()

    after = read_tasks(survey)
    lists = [{item.id for item in task.items} - {"word00", "wrod00"} for task in before + after]
    assert lists[:2] == lists[2:4]
    assert [task.repeated for task in before] == [task.repeated for task in after[:2]]
    counts = Counter(item for items in lists[2:] for item in items)
    assert [counts[f"word{index}"] for index in range(13, 21)] == [1] * 8
    assert {(len(task.items), task.calibrators) for task in after} == {(7, ("wrod00",))}


def test_own_lists_take_added_items_only_under_a_new_name(sqlite_survey, cli):
    survey, table = sqlite_survey, sqlite_survey.study_path.with_name("items.csv")
    rows = "item,list\nant,b\ncat,b\ndog,b\n"
    table.write_text(rows)
    survey.restart((f"items = {ALL_ITEMS}", 'items_file = "items.csv"'))
    survey.complete("ann", SIZES)
    table.write_text(f"{rows}yak,b\n")
    assert "a list with a new name" in run_amend(survey, cli, fails=True)
    table.write_text(f"{rows}yak,a\nbee,a\nhorse,a\n")
    assert "form 1 new list" in cli("check", survey.study_path, fails=True)
    run_amend(survey, cli)
    survey.complete("bob", SIZES)
    lists = read_ratings(survey).groupby("list")["item"].agg(sorted).to_dict()
    assert lists == {"a": ["bee", "horse", "yak"], "b": ["ant", "cat", "dog"]}


def test_best_worst_tuples_survive_a_withdrawal_and_an_addition(sqlite_survey, cli):
    def complete(name):
        rater = survey.start(name)
        rater.save({key: [0, 1] for key in rater.items})
        rater.finish()

    survey = sqlite_survey
    survey.restart((ALL_ITEMS, format_words(12)), append='[scale]\nkind = "best_worst"')
    complete("ann")
    (before,) = read_tasks(survey)
    edit_study(survey.study_path, ("word03", "yak"))
    run_amend(survey, cli, "--withdraw", "word03")
    kept, added = read_tasks(survey)
    assert kept.tuples == tuple(() if "word03" in each else each for each in before.tuples)
    assert sum("yak" in each for each in added.tuples) == before.features[0].scale.trials_per_item
    for name in ("bob", "cyd", "dan"):
        complete(name)

    ratings = read_ratings(survey)
    members = ratings.groupby(["list", "tuple", "rater"])["item"].agg(frozenset)
    assert set(members.groupby(["list", "tuple"]).nunique()) == {1}
    items = set(normstudy.analyze(ratings, cleaning="none").norms["item"])
    assert items == set(load_study(survey.study_path).categories["animals"].items)


def test_stale_server_shows_added_media_and_the_amended_question(sqlite_survey, cli):
    survey = sqlite_survey
    survey.complete("ann", SIZES)
    write_silence(survey.study_path.with_name("yak.wav"), 0.1)
    clip = ('"ant"', '{audio = "yak.wav"}, "ant"')
    edit_study(survey.study_path, clip, append='[wording]\nquestion = "How big?"')
    assert 'ask "How big?"' in run_amend(survey, cli)
    rater = survey.start("bob")
    assert "How big?" in rater.page
    assert rater.http.get(rater.page.split('data-src="')[1].split('"')[0]).status_code == 200


def test_amended_study_with_a_manual_exclusion_meets_quotas_and_pays_everyone_once(prolific):
    def recruit():
        if not (rater := lab.recruit_participant()):
            lab.run_background_jobs()
            rater = lab.recruit_participant()
        assert rater is None or rater.start()
        return rater

    def finish(rater):
        offset = len(finishers)
        rater.save({item: abs(SIZES[item] - offset * len(item) % 7) for item in rater.items})
        rater.finish()
        lab.submit(rater)
        finishers.append(rater.recruiter_id)

    lab, finishers = prolific, []
    lab.restart(MISSPELL, ("raters = 2", "raters = 4"))
    lab.launch()
    for _ in range(3):
        finish(recruit())
    working = recruit()
    lab.pay()
    exclude_participant(lab.context, finishers[0], "Said that they guessed")
    edit_study(lab.study_path, CORRECT, ('"ant"', '"yak", "bee", "ant"'))
    with pytest.raises(NormstudyError, match="--correct wale whale"):
        lab.restart()
    assert "That costs 8.00 USD" in lab.run("amend", "--yes", "--correct", "wale", "whale")
    finish(working)
    while rater := recruit():  # neither a restart nor another launch
        finish(rater)
    lab.pay()

    status = read_study_status(lab.context)
    assert status.state is StudyState.COMPLETE
    assert [task.usable_count for task in status.pairs[0].tasks] == [4, 4]
    assert [name for name, _ in lab.list_payments()] == sorted(finishers)
    assert len(finishers) == lab.slot_count == 9
    assert status.spending.paid == status.spending.committed == lab.fake.spent == 18
    analysis = normstudy.export(lab.study_path, lab.study_path.with_name("out"))
    record = read_record(lab.study_path.with_name("out"))
    assert 'with 4 tasks of animals started, we corrected "wale" to "whale"' in record.procedure
    assert 'added "yak", "bee"' in analysis.provenance.procedure
    norms = analysis.norms
    assert sorted(norms["item"]) == sorted({*RATINGS, "yak", "bee"})
    assert norms["n"].min() == 4


@pytest.mark.parametrize(
    ("replies", "expected"), [("y\ny\n", {"whale"}), ("n\ny\n", set()), ("y\nn\n", None)]
)
def test_amend_asks_in_a_terminal(sqlite_survey, monkeypatch, replies, expected):
    survey = sqlite_survey
    survey.restart(MISSPELL)
    survey.complete("ann", SIZES)
    edit_study(survey.study_path, CORRECT)
    monkeypatch.setattr(collect, "sys", Mock(stdin=Mock(isatty=lambda: True)))
    arguments = ["amend", str(survey.study_path), "--database", survey.database_url]
    result = CliRunner().invoke(main, arguments, input=replies)
    assert 'Is "whale" the corrected spelling of "wale"?' in result.output
    assert result.exit_code == (expected is None)
    if expected is None:
        edit_study(survey.study_path, MISSPELL)
    items = collected_ratings(survey.study_path, database=survey.database_url)["item"]
    assert set(items) & {"whale", "wale"} == ({"wale"} if expected is None else expected)


def test_added_list_gets_the_raters_that_the_stopping_rule_gave_the_others(sqlite_survey, cli):
    survey = sqlite_survey
    survey.restart(("raters = 2", "raters = 9\nmin_raters = 2\nreliability = 0.8"))
    survey.complete("ann", SIZES)
    with survey.database.write() as connection:
        connection.execute(update(Quota).values(wanted=6))
    edit_study(survey.study_path, ADD_YAK)
    run_amend(survey, cli)
    assert survey.query(Quota.wanted) == [(6,), (6,)]
