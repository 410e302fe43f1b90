"""Participants from a paid service whom the questions screen out."""

from tests.support.studies import RATINGS

QUESTION = '[questions.age]\ntext = "Age"\neligible = { minimum = 18 }'


def launch_and_screen_out(lab):
    lab.restart(append=QUESTION)
    lab.launch()
    rater = lab.recruit_participant()
    assert not rater.start(replies={"age": "17"})
    return rater


def fill_open_slots(lab):
    lab.run_background_jobs()
    while rater := lab.recruit_participant():
        assert rater.start(replies={"age": "40"})
        rater.save(RATINGS)
        rater.finish()
        lab.submit(rater)


def test_screened_out_participant_returns_the_study_and_costs_nothing(lab):
    rater = launch_and_screen_out(lab)
    assert "and return the study there" in rater.page
    assert ('href="https://app.prolific.com"' in rater.page) == (lab.service == "prolific")
    assert (rater.code, "<form" in rater.page) == (None, False)
    drop = lab.fake.return_submission if lab.service == "prolific" else lab.fake.abandon
    drop(rater.submission)
    assert not rater.start(replies={"age": "40"})

    fill_open_slots(lab)
    lab.pay()
    output = lab.run("status")
    assert (len(lab.list_payments()), lab.slot_count) == (2, 2)
    assert "Screened out by the questions: 1" in output
    assert rater.recruiter_id not in output


def test_submission_of_screened_out_participant_is_unpaid_but_within_the_budget(prolific):
    prolific.restart(("100.00", "4.00"))
    rater = launch_and_screen_out(prolific)
    prolific.fake.complete(rater.submission, "NOCODE")
    fill_open_slots(prolific)

    output = prolific.pay()
    assert "Screened out here, and not returned there (1). They are owed nothing" in output
    assert "without finishing" not in output
    assert (len(prolific.list_payments()), prolific.slot_count) == (1, 2)

    prolific.fake.return_submission(rater.submission)
    fill_open_slots(prolific)
    assert "Committed   4.00 of 4.00" in prolific.pay()
    assert rater.recruiter_id not in dict(prolific.list_payments())
