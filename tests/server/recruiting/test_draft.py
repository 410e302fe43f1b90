"""`launch --draft`, and what can happen between it and the launch."""

from decimal import Decimal

import pytest

from tests.support.studies import RATINGS


@pytest.fixture
def draft(prolific):
    prolific.run("launch", "--draft")
    return prolific.postings[0]


def publish_on_website(lab, study):
    lab.fake.state.open(study, study["total_available_places"])


def test_draft_needs_no_funds_and_only_launch_publishes_it(prolific):
    prolific.fake.balance = Decimal(0)
    output = prolific.run("launch", "--draft")
    (study,) = prolific.postings
    assert f"https://app.prolific.com/researcher/workspaces/studies/{study['id']}\n" in output

    prolific.fake.balance = Decimal(100)
    prolific.run_background_jobs()
    for arguments in (["status"], ["pause"], ["pause", "--resume"], ["launch", "--draft"]):
        prolific.run(*arguments)
    assert "not launched" in prolific.pay(fails=True)
    prolific.run("launch", fails=True)  # the prompt is declined
    assert (prolific.postings, study["status"]) == ([study], "UNPUBLISHED")

    assert "the study file is unchanged" in prolific.launch()
    assert (prolific.postings, study["status"]) == ([study], "ACTIVE")
    prolific.complete_assignment()
    assert "already published" in prolific.run("launch", "--draft", fails=True)


def test_edited_study_file_updates_the_same_draft(prolific, draft):
    reference = draft["internal_name"]
    prolific.restart(("1.50", "1.80"), ("raters = 2", "raters = 3"), ("whale", "orca"))
    prolific.restart(append='sex = "Female"')
    assert "will be updated" in prolific.launch()

    assert prolific.postings == [draft]
    assert (draft["status"], draft["reward"], prolific.slot_count) == ("ACTIVE", 180, 3)
    assert draft["filters"] == [{"filter_id": "sex", "selected_values": ["101"]}]
    assert draft["internal_name"] != reference  # it has the digest that detects a duplicate


def test_draft_edited_on_website_is_not_published_until_overwritten(prolific, draft):
    draft.update(reward=900, total_available_places=50)
    assert "website: total_available_places, reward." in prolific.launch(fails=True)
    assert (draft["status"], draft["reward"]) == ("UNPUBLISHED", 900)

    prolific.run("launch", "--draft")
    prolific.launch()
    assert (draft["status"], draft["reward"], prolific.slot_count) == ("ACTIVE", 150, 2)


def test_deleted_draft_is_created_again(prolific, draft):
    prolific.fake.studies.clear()
    prolific.run_background_jobs()
    assert prolific.postings == []
    assert "was deleted" in prolific.launch()
    assert prolific.slot_count == 2
    prolific.complete_assignment()


def test_draft_published_on_website_is_adopted_with_its_reward(prolific, draft):
    prolific.run("pause")
    draft["reward"] = 300
    publish_on_website(prolific, draft)
    prolific.run_background_jobs()
    prolific.complete_assignment()

    output = prolific.pay()
    assert "Committed   4.00 of 100.00" in output
    assert "edited and published on the service's website: reward." in output
    assert "fixed at 3.00" in prolific.launch(fails=True)
    assert prolific.postings == [draft]


def test_rejected_publication_keeps_the_draft(prolific, draft):
    def reduce_balance(*_):
        if prolific.fake.calls[-1][0] == "PATCH":
            prolific.fake.balance = Decimal(1)

    prolific.fake.on_call = reduce_balance
    assert "Nothing was launched" in prolific.launch(fails=True)
    assert prolific.postings == [draft]
    prolific.fake.balance, prolific.fake.on_call = Decimal(100), None
    prolific.launch()
    assert (prolific.postings, draft["status"]) == ([draft], "ACTIVE")


@pytest.mark.parametrize("fault", ["429", "500", "timeout", "lost"])
def test_fault_on_each_write_still_gives_one_study(prolific, fault):
    for call in ("POST /studies/$", "PATCH", "transition"):
        prolific.fake.inject_fault(fault, call)
    prolific.run("launch", "--draft")
    prolific.launch()
    assert [study["status"] for study in prolific.postings] == ["ACTIVE"]


def test_plain_link_works_until_the_draft_is_published(prolific, draft):
    prolific.complete("me", RATINGS)
    assert "counting as real raters: me." in prolific.launch()
    assert prolific.slot_count == 1
    assert prolific.create_browser().get("/?id=you").status_code == 403


def test_draft_is_rejected_for_mturk(mturk):
    assert "--draft requires Prolific" in mturk.run("launch", "--draft", fails=True)
    assert mturk.fake.calls == []


def test_preview_link_of_draft_shows_the_consent_text(prolific, draft):
    response = prolific.create_browser().get(f"/?PROLIFIC_PID=5f00&SESSION_ID={'0' * 24}")
    assert "This is a preview" in response.text
