"""On a paid provider, a finisher who withdraws is still paid exactly once."""

from normstudy.server.db.models import Assignment
from tests.support.survey import read_hidden_fields


def test_repeated_withdrawal_request_keeps_payment(lab):
    lab.launch()
    rater = lab.complete_assignment(submit=False)
    url = f"{rater.path}/withdraw"
    form = read_hidden_fields(rater.http.get(url).text)
    for _ in range(2):
        rater.page = rater.http.post(url, data=form).text
    lab.submit(rater)
    lab.pay()
    assert [participant for participant, _ in lab.list_payments()] == [rater.recruiter_id]


def test_reentry_shows_same_code_and_creates_no_assignment(lab):
    lab.launch()
    rater = lab.complete_assignment(submit=False)
    rater.http.post(f"{rater.path}/withdraw")
    second_visit = lab.open_entry_url(rater.submission)
    assert not second_visit.start()
    assert (second_visit.code, lab.query(Assignment.id)) == (rater.code, [])
    lab.submit(second_visit)
    lab.pay()
    assert len(lab.list_payments()) == 1
