import re

import pytest

from normstudy.errors import NormstudyError
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.studies import RATINGS, TWO_PAIRS, edit_study

MORE_ITEMS = ('"whale"]', '"whale", "yak"]')


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (MORE_ITEMS, 'animals: add "yak"'),
        (('"cat", ', ""), 'animals: withdraw "cat"'),
        (('"little"', '"tiny"'), "features.size.low: raters had [small, little], not"),
        (
            ("[features.size]", "[scale]\nmaximum = 7\n[features.size]"),
            "scale.maximum: raters had 100, not 7",
        ),
        (('"cat"', '{id = "cat", text = "lion"}'), "changes what is shown for cat"),
        (("raters = 2", "attention_checks = 1"), "attention_checks: raters had 0, not 1"),
        (('["size"]', '["danger"]'), "animals/size has ratings, but is no longer in the file"),
    ],
)
def test_edit_that_invalidates_stored_ratings_is_rejected(survey, cli, replacement, message):
    survey.complete("ann", RATINGS)
    edit_study(survey.study_path, replacement)

    with pytest.raises(NormstudyError, match=re.escape(message)):
        survey.restart()
    with pytest.raises(NormstudyError, match=re.escape(message)):
        collected_ratings(survey.study_path, database=survey.database_url)
    assert message in cli("check", survey.study_path, database=survey.database_url, fails=True)
    assert survey.read_answers() == sorted(RATINGS.items())


def test_adding_pairs_and_raters_and_changing_wording_and_item_order_are_allowed(survey):
    survey.complete("ann", RATINGS)
    survey.complete("bob", RATINGS)
    changes = [TWO_PAIRS, ("raters = 2", "raters = 3"), ('"ant", "cat"', '"cat", "ant"')]
    edit_study(survey.study_path, *changes, append='[wording]\nconsent = "New text."')
    survey.restart()

    features = [survey.start(name).pair.feature for name in "abcd"]
    assert sorted(features) == ["danger", "danger", "danger", "size"]


def test_items_can_change_before_the_first_answer(survey):
    rater = survey.start("ann")
    edit_study(survey.study_path, MORE_ITEMS)
    survey.restart()

    stale_answers = [{"item": "ant", "rating": 1, "revision": 1, "milliseconds": 1}]
    assert rater.http.post(f"{rater.path}/answers", json=stale_answers).status_code == 404
    assert "yak" in survey.start("ann").items
