"""Every final page shows each completion code that the participant has earned, once."""

import re

import pytest

from normstudy.server.db.models import Assignment, Base, Withdrawal
from tests.support.studies import RATINGS
from tests.support.survey import read_hidden_fields

THREE_TASKS = [
    ("raters = 2", "raters = 2\ntasks_per_rater = 4"),
    ('["size"]', '["size", "danger", "speed"]'),
    ("[features.danger]", '[features.speed]\nlow = "slow"\nhigh = "fast"\n[features.danger]'),
]
RECRUIT_SECTION = (
    '[recruit]\nservice = "link"\ncompletion_url = "https://pool.example/?code={id}"\n'
)
COMPLETION_URL = "https://pool.example/?code=ann"


def find_codes(page):
    return sorted(re.findall(r'class="code"[^>]*>([^<]*)<', page))


def finish_tasks(survey, task_count):
    rater = survey.complete("ann", RATINGS)
    codes = [rater.code]
    for _ in range(task_count - 1):
        assert rater.start_next_task()
        rater.save(RATINGS)
        rater.finish()
        codes.append(rater.code)
    return rater, sorted(codes)


def submit_withdrawal(rater, form=None):
    response = rater.http.post(f"{rater.path}/withdraw", data=form, follow_redirects=True)
    return response.raise_for_status().text


def test_withdrawal_in_the_third_task_shows_both_earned_codes(survey):
    survey.restart(*THREE_TASKS, append=RECRUIT_SECTION)
    rater, codes = finish_tasks(survey, 2)
    assert rater.start_next_task()
    page = submit_withdrawal(rater)

    assert find_codes(page) == codes
    assert page.count(COMPLETION_URL) == 1
    assert "return the study" not in page


def test_repeated_withdrawal_shows_the_same_page(survey):
    survey.restart(append=RECRUIT_SECTION)
    rater, codes = finish_tasks(survey, 1)
    form = read_hidden_fields(rater.http.get(f"{rater.path}/withdraw").text)
    first, second = submit_withdrawal(rater, form), submit_withdrawal(rater, form)

    assert first == second
    assert find_codes(second) == codes
    assert COMPLETION_URL in second
    assert len(survey.query(Withdrawal.id)) == 1


def test_task_urls_show_the_code_after_withdrawal_without_a_broken_link(sqlite_survey):
    sqlite_survey.restart(append=RECRUIT_SECTION)
    rater, codes = finish_tasks(sqlite_survey, 1)
    submit_withdrawal(rater)
    requests = [("GET", ""), ("GET", "/withdraw"), ("POST", "/withdraw"), ("POST", "/next")]
    for method, suffix in requests:
        page = rater.http.request(method, rater.path + suffix).text
        assert find_codes(page) == codes
        assert "pool.example" not in page  # the id that the link needs has been erased


def test_done_and_no_more_tasks_pages_show_every_code_and_the_button(survey):
    survey.restart(*THREE_TASKS, append=RECRUIT_SECTION)
    rater, codes = finish_tasks(survey, 3)
    assert find_codes(rater.page) == codes
    assert not rater.start_next_task()

    assert "no more tasks" in rater.page
    assert find_codes(rater.page) == codes
    assert rater.page.count(COMPLETION_URL) == 1


def test_fixed_completion_code_is_shown_once(sqlite_survey):
    sqlite_survey.restart(*THREE_TASKS, append=f'{RECRUIT_SECTION}completion_code = "FIXED"')
    rater, _ = finish_tasks(sqlite_survey, 2)
    rater.start_next_task()
    assert find_codes(submit_withdrawal(rater)) == ["FIXED"]


@pytest.mark.parametrize("erased_by", ["participant", "researcher"])
def test_withdrawn_finisher_cannot_earn_a_second_code(survey, cli, erased_by):
    survey.restart(append=RECRUIT_SECTION)
    consent_form = read_hidden_fields(survey.create_browser().get("/?id=ann").text)
    rater, codes = finish_tasks(survey, 1)
    if erased_by == "participant":
        submit_withdrawal(rater)
    else:
        cli("erase", survey.study_path, "ann", "--yes", database=survey.database_url)

    for spelling in ("ANN", "ann"):
        returning_rater = survey.create_client(spelling)
        assert not returning_rater.start()
        assert find_codes(returning_rater.page) == codes
    assert COMPLETION_URL in returning_rater.page
    assert find_codes(survey.create_browser().post("/consent", data=consent_form).text) == codes
    assert survey.query(Assignment.id) == []
    assert "'ann'" not in str([survey.query(table) for table in Base.metadata.sorted_tables])


def test_participant_who_withdrew_before_finishing_can_start_again(sqlite_survey):
    page = submit_withdrawal(sqlite_survey.start("ann"))
    assert (find_codes(page), "return the study" in page) == ([], True)
    assert sqlite_survey.complete("ann", RATINGS).code
