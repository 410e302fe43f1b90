import pandas as pd
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.server.db.models import Assignment, Quota, Reply
from normstudy.workflows.collection.tables import collected_ratings, read_collected_tables
from tests.support.studies import ITEMS, RATINGS, TWO_PAIRS

MANY_SLOTS = ("raters = 2", "raters = 20")
POOL_RATINGS = {f"w{number}": 8 * number for number in range(13)}
ITEM_POOL = (
    '"ant", "cat", "dog", "horse", "whale"]',
    f"{str(list(POOL_RATINGS))[1:]}\nlist_size = 6",
)

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def read_ratings(survey):
    return collected_ratings(survey.study_path, database=survey.database_url)


def test_swapped_ends_alternate_and_ratings_are_stored_unswapped(survey):
    survey.restart(MANY_SLOTS, append="[scale]\nswap_ends = true")
    swapped = []
    for name in "abcdef":
        rater = survey.start(name)
        is_swapped = rater.page.index("large, big") < rater.page.index("small, little")
        displayed = {
            item: 100 - rating if is_swapped else rating for item, rating in RATINGS.items()
        }
        rater.save(displayed)
        rater.reload()
        assert {row["item"]: row["rating"] for row in rater.task["rows"]} == displayed
        rater.finish()
        swapped.append(is_swapped)

    table = read_ratings(survey)
    assert sum(swapped) == table.groupby("rater")["swapped"].all().sum() == 3
    assert (table["rating"] == table["item"].map(RATINGS)).all()


def test_unknown_word_counts_as_an_answer_but_not_as_a_rating(survey):
    survey.restart(append="[scale]\nallow_unknown = true")
    survey.complete("ann", RATINGS)
    survey.complete("bob", RATINGS | {"cat": None})

    assert analyze(read_ratings(survey)).norms["n"].tolist() == [2, 1, 2, 2, 2]
    unknown = read_collected_tables(survey.study_path, database=survey.database_url)["unknown"]
    assert unknown["item"].tolist() == ["cat"]


def test_participant_can_take_several_tasks_but_none_twice(survey):
    survey.restart(TWO_PAIRS, ("raters = 2", "tasks_per_rater = 3"))
    rater = survey.complete("ann", RATINGS)
    first_path = rater.path

    assert rater.start_next_task()
    assert rater.pair.feature == "danger"
    rater.http.post(f"{first_path}/next")  # a repeated request
    assert len(survey.query(Assignment.id)) == 2
    rater.save(RATINGS)
    rater.finish()
    assert not rater.start_next_task()
    assert "no more tasks" in rater.page
    assert survey.query(Quota.taken) == [(1,), (1,)]


def test_tasks_per_rater_defaults_to_one(sqlite_survey):
    sqlite_survey.restart(TWO_PAIRS)
    rater = sqlite_survey.complete("ann", RATINGS)
    assert "another task" not in rater.page
    assert not rater.start_next_task()


def test_calibrator_keeps_one_rating_per_list_of_a_participant(survey):
    survey.restart(
        ITEM_POOL,
        ("raters = 2", "tasks_per_rater = 2"),
        ('noun = "animal"', 'calibrators = ["w5"]'),
    )
    rater = survey.complete("ann", POOL_RATINGS)
    rater.start_next_task()
    assert rater.items[0] == "w5"
    rater.save({item: POOL_RATINGS[item] for item in rater.items})
    rater.finish()

    norms = analyze(read_ratings(survey), cleaning="none").norms.set_index("item")
    assert norms["mean"].to_dict() == POOL_RATINGS
    assert norms["n"].to_dict() == dict.fromkeys(POOL_RATINGS, 1) | {"w5": 2}


@pytest.mark.parametrize(("deviation", "is_excluded"), [(0, False), (5, False), (6, True)])
def test_attention_checks_exclude_a_rater_and_are_not_items(sqlite_survey, deviation, is_excluded):
    survey = sqlite_survey
    survey.restart(("raters = 2", "attention_checks = 2"), append="[scale]\nswap_ends = true")
    for name in "ab":
        survey.complete(name, RATINGS)
    rater = survey.start("c")
    expected_values = rater.task["checks"]
    assert all(f"choose {value} here" in rater.page for value in expected_values.values())
    rater.save(
        rater.to_displayed_ratings(RATINGS)
        | {name: abs(value - deviation) for name, value in expected_values.items()}
    )
    rater.finish()

    result = analyze(read_ratings(survey))
    assert result.norms["item"].tolist() == ITEMS
    assert result.raters["reason"].tolist().count("failed attention checks: 2") == is_excluded
    assert result.raters["excluded"].sum() == is_excluded
    assert not analyze(read_ratings(survey), cleaning="grand2022").raters["excluded"].any()


def test_rater_who_reverses_the_control_items_is_excluded(sqlite_survey):
    controls = "\n".join(f"controls.size.{item} = {value}" for item, value in RATINGS.items())
    sqlite_survey.restart(MANY_SLOTS, ('noun = "animal"', controls))
    for name in "abcd":
        sqlite_survey.complete(name, RATINGS)
    sqlite_survey.complete("e", {item: 100 - rating for item, rating in RATINGS.items()})

    (reason,) = analyze(read_ratings(sqlite_survey)).raters.query("excluded")["reason"]
    assert reason.startswith("missed the control items: r = -1.00")


def test_replies_are_stored_once_and_free_text_is_never_exported(survey):
    questions = '[questions]\nage = {text = "Age?", kind = "number"}\n'
    questions += 'hand = {text = "Hand?", options = ["left", "right"]}'
    survey.restart(("raters = 2", "comment_box = true"), append=questions)
    for name, age in (("ann", "31"), ("bob", "I am Bob")):
        rater = survey.start(name)
        rater.save(RATINGS)
        for _ in range(2):
            rater.finish(age=age, hand="left" if name == "ann" else "", comment="Ann\0 here", x="y")

    assert len(survey.query(Reply.text)) == 5
    exported = read_collected_tables(survey.study_path, database=survey.database_url)["questions"]
    expected = pd.DataFrame({"question": ["age", "hand"], "reply": ["31", "left"]})
    pd.testing.assert_frame_equal(exported.drop(columns="rater"), expected)


def test_only_study_images_are_served_and_their_file_names_are_hidden(sqlite_survey):
    (sqlite_survey.study_path.parent / "big-cat.png").write_bytes(PNG_SIGNATURE)
    sqlite_survey.restart(('"cat"', '{id = "cat", picture = "big-cat.png"}'))
    rater = sqlite_survey.start("ann")
    response = rater.http.get("/media/" + rater.page.split("/media/")[1].split('"')[0])

    assert response.content == PNG_SIGNATURE
    assert "big-cat" not in rater.page + str(response.headers)
    assert rater.http.get("/media/study.toml").status_code == 404


def test_final_pages_link_to_the_completion_or_return_url(sqlite_survey):
    urls = 'completion_url = "https://pool.example/done"\nreturn_url = "https://pool.example/back"'
    sqlite_survey.restart(
        ("raters = 2", "raters = 1"), append=f'[recruit]\nservice = "link"\n{urls}'
    )
    finisher = sqlite_survey.start("ann")
    assert "pool.example" not in finisher.page
    assert "pool.example/done" in sqlite_survey.complete("ann", RATINGS).page
    for path in ("/?id=bob", "/declined", "/returned"):
        assert "pool.example/back" in finisher.http.get(path).text
