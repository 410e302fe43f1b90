"""Open, watch, launch and pay a lab's study through its pages."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from normstudy.errors import NormstudyError
from normstudy.server.admin import provider_limit
from normstudy.server.db.models import Rater, Withdrawal
from normstudy.server.jobs.upkeep import list_lab_jobs
from normstudy.server.lab.accounts import list_accounts
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.recruiting.launch import launcher
from normstudy.server.simulation.client import SurveyClient
from tests.fakes.prolific import FakeProlific
from tests.support.lab import RECRUIT_TEMPLATE
from tests.support.lab_site import LabSite
from tests.support.processes import wait_until
from tests.support.studies import RATINGS, STUDY

PATH = "/admin/studies/test"
PAID_STUDY = STUDY + RECRUIT_TEMPLATE.format("prolific", "https://ignored.test")


def read_text(browser, path):
    return html.unescape(" ".join(re.sub("<[^>]*>", " ", browser.get(path).text).split()))


def read_digest(browser, path):
    return re.search(r'name="digest" value="([^"]+)"', browser.get(path).text)[1]


def run_background_jobs(site):
    for job in list_lab_jobs(site.lab):
        list(job())


def find_pseudonym(study, recruiter_id):
    with study.database.read() as connection:
        return connection.scalar(select(Rater.pseudonym).filter_by(recruiter_id=recruiter_id))


@pytest.fixture
def fake(site, monkeypatch):
    """The Prolific fake, with the lab served on loopback so that a launch can check it."""
    site.start_server()
    with FakeProlific() as fake:
        monkeypatch.setenv("PROLIFIC_API_URL", fake.url)
        monkeypatch.setenv("PROLIFIC_TOKEN", "test-token")
        yield fake
        assert fake.violations == []


def complete_submission(site, fake):
    submission = fake.create_submission()
    rater = SurveyClient(site.create_browser(), submission.participant, submission.entry_url)
    assert rater.start(), rater.page
    rater.save(RATINGS)
    rater.finish()
    fake.complete(submission, re.search(r"complete\?cc=(\w+)", rater.page)[1])


def test_studies_share_an_installation_but_no_data(tmp_path, database):
    with LabSite(tmp_path / "lab", database) as site:
        first, second = (site.create_study(site.owner, title="Test") for _ in range(2))
        assert not SurveyClient(site.create_browser(), "early", "/s/test/?id=early").start()
        assert "Not launched" in read_text(site.owner, f"{PATH}/")
        for name in ("test", "test-2"):
            site.owner.submit(f"/admin/studies/{name}/launch").raise_for_status()
        rater = site.complete_task("test", "ann")
        assert (bool(find_pseudonym(first, "ann")), find_pseudonym(second, "ann")) == (True, None)
        assert rater.http.get(rater.path.replace("/test/", "/test-2/")).status_code == 404

        assert site.owner.submit(f"{PATH}/settings/delete", {"name": "test"}).status_code == 422
        site.owner.submit(f"{PATH}/settings/archive").raise_for_status()
        assert "archived" in site.owner.submit(f"{PATH}/resume").json()["error"]
        assert rater.http.get(f"{rater.path}/withdraw").status_code == 200
        site.owner.submit(f"{PATH}/settings/delete", {"name": "test"}).raise_for_status()
        assert site.lab.list_studies(archived=True) == [(second.key, "test-2")]
        assert not list((tmp_path / "lab").rglob(f"{first.key}*"))
        site.complete_task("test-2", "ann")


def test_participant_is_compared_excluded_restored_and_erased(site):
    study = site.create_study(site.owner, STUDY.replace("raters = 2", "comment_box = true"))
    site.owner.submit(f"{PATH}/launch")
    site.complete_task("test", "a")
    site.complete_task("test", "b", RATINGS | {"whale": 90})
    site.complete_task("test", "c&lt;d", {k: 100 - v for k, v in RATINGS.items()}, comment="<b>hi")
    pseudonym = find_pseudonym(study, "c&lt;d")
    page = f"{PATH}/participants/{pseudonym}"
    text = read_text(site.owner, page)
    assert "comment: <b>hi" in text
    assert "r = -1.00" in text
    assert "whale 0 95 horse 25 75" in text
    assert "c&lt;d" not in read_text(site.owner, f"{PATH}/participants?search=%25")

    assert "reason" in site.owner.submit(f"{page}/exclude").json()["error"]
    site.owner.submit(f"{page}/exclude", {"reason": "Reversed"}).raise_for_status()
    assert "Excluded by the researcher at" in read_text(site.owner, page)
    run_background_jobs(site)
    assert "Slots filled 2 of 25" in read_text(site.owner, f"{PATH}/")
    site.owner.submit(f"{page}/keep", {"reason": "Checked"}).raise_for_status()
    run_background_jobs(site)
    assert "Slots filled 3 of 25" in read_text(site.owner, f"{PATH}/")
    site.owner.get(f"{PATH}/participants.csv")
    site.owner.submit(f"{page}/erase").raise_for_status()
    assert site.owner.get(page).status_code == 404
    log = read_text(site.owner, "/admin/audit")
    assert re.findall(r"(\w+) in test", log) == ["Erase", "ids", "Restore", "Exclude", "Launch"]
    assert "c&lt;d" not in log


def test_spending_needs_the_right_and_a_budget(site, fake):
    member = site.add_member("ann@lab.test")
    study = site.create_study(member, PAID_STUDY)
    digest = read_digest(site.owner, f"{PATH}/launch")

    def launch(budget, **form):
        site.owner.submit(f"/admin/members/{member.member_id}/spending", {"budget": budget, **form})
        return member.submit(f"{PATH}/launch", {"digest": digest}).json()

    assert "right to spend" in launch(500)["error"]
    assert "99.00 is left" in launch(99, can_spend="on")["error"]
    assert "not launched" in member.submit(f"{PATH}/resume").json()["error"]
    assert fake.studies == {}
    assert launch(150, can_spend="on") == {"location": f"{PATH}/"}

    def save_budget(budget):
        text = PAID_STUDY.replace("100.00", budget)
        return study.save(Definition(text), study.get_version().id, member.member_id)

    with pytest.raises(NormstudyError, match=r"50\.00 is left"):
        save_budget("150.01")
    assert study.get_version().context.study.recruit.budget == 100
    save_budget("150.00")
    for text in (STUDY, PAID_STUDY.replace("reward = ", "reward = 1")):
        with pytest.raises(NormstudyError, match="cannot change once the study is launched"):
            study.save(Definition(text), study.get_version().id, member.member_id)
    site.create_study(member, PAID_STUDY.replace("Animal", "Other"), "other")
    assert "0.00 is left" in read_text(member, "/admin/studies/other/launch")


def test_only_the_shown_cost_is_launched_and_paid_once(site, fake):
    site.create_study(site.owner, PAID_STUDY)
    digest = read_digest(site.owner, f"{PATH}/launch?pilot=1")
    assert "changed" in site.owner.submit(f"{PATH}/launch", {"digest": digest}).json()["error"]
    assert "Launch for 4.00 USD" in read_text(site.owner, f"{PATH}/launch")
    site.owner.submit(f"{PATH}/launch", {"digest": read_digest(site.owner, f"{PATH}/launch")})
    complete_submission(site, fake)
    fake.calls.clear()
    digest = read_digest(site.owner, f"{PATH}/payments")
    assert len(fake.calls) == len(set(fake.calls))
    assert "so raise it by" in (text := read_text(site.owner, f"{PATH}/payments?bonus=99"))
    assert "To be paid 1" in text
    complete_submission(site, fake)
    assert site.owner.submit(f"{PATH}/payments", {"digest": digest}).status_code == 422
    site.owner.submit(f"{PATH}/settings/archive").raise_for_status()
    assert "unpaid" in site.owner.submit(f"{PATH}/settings/delete", {"name": "test"}).text
    assert fake.payments == []
    form = {"digest": read_digest(site.owner, f"{PATH}/payments?bonus=0.5"), "bonus": "0.5"}
    for _ in range(2):
        site.owner.submit(f"{PATH}/payments", form).raise_for_status()
    assert sorted(payment.kind for payment in fake.payments) == ["bonus"] * 2 + ["reward"] * 2
    assert site.owner.get(f"{PATH}/payments.csv").text.count(",paid,") == 4
    assert read_text(site.owner, "/admin/audit").count("Pay in test") == 1


def test_unlaunched_study_needs_no_token_to_be_archived_and_deleted(site, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)
    site.create_study(site.owner, PAID_STUDY)
    assert "The lab is not connected to Prolific" in read_text(site.owner, f"{PATH}/launch")
    assert "Nothing to pay" in read_text(site.owner, f"{PATH}/payments")
    for action in ("archive", "unarchive"):
        site.owner.submit(f"{PATH}/settings/{action}").raise_for_status()
    assert "Not launched" in read_text(site.owner, f"{PATH}/")
    site.owner.submit(f"{PATH}/settings/archive").raise_for_status()
    site.owner.submit(f"{PATH}/settings/delete", {"name": "test"}).raise_for_status()


def test_moved_study_can_be_deleted(site, fake):
    site.create_study(site.owner, PAID_STUDY)
    site.owner.submit(f"{PATH}/launch", {"digest": read_digest(site.owner, f"{PATH}/launch")})
    text = read_text(site.owner, f"{PATH}/")
    assert "Launched 2 slots. Recruiting" in text
    site.owner.submit(f"{PATH}/backup/move", {"url": "https://new.test/s/a"}).raise_for_status()
    site.owner.submit(f"{PATH}/settings/delete", {"name": "test"}).raise_for_status()


def test_rejected_launch_names_only_what_a_member_can_see(site, fake):
    site.create_study(site.owner, PAID_STUDY.replace("100.00", "1.00"), "small")
    assert "The study's budget of 1" in read_text(site.owner, "/admin/studies/small/launch")
    for name in ("test", "copy"):
        site.create_study(site.owner, PAID_STUDY, name)
    site.owner.submit(f"{PATH}/launch", {"digest": read_digest(site.owner, f"{PATH}/launch")})
    text = read_text(site.owner, "/admin/studies/copy/launch")
    assert "by another study. Nothing was launched. If this is a separate study, change" in text


def test_budget_that_is_raised_during_a_launch_is_not_launched(site, fake, monkeypatch):
    member = site.add_member("ann@lab.test", budget=100)
    study = site.create_study(member, PAID_STUDY)
    form = {"digest": read_digest(member, f"{PATH}/launch")}

    def raise_budget(*_):
        text = PAID_STUDY.replace("100.00", "9000.00")
        study.save(Definition(text), study.get_version().id, member.member_id)

    monkeypatch.setattr(launcher, "_validate_balance", raise_budget)
    assert "just been edited" in member.submit(f"{PATH}/launch", form).json()["error"]
    assert fake.studies == {}


def test_edit_is_charged_if_a_launch_overtakes_it(site, fake, monkeypatch):
    member = site.add_member("ann@lab.test", budget=100)
    study = site.create_study(member, PAID_STUDY)
    form, plan_amendment = {"digest": read_digest(member, f"{PATH}/launch")}, study._plan_amendment

    def launch_and_plan(*arguments):
        member.submit(f"{PATH}/launch", form).raise_for_status()
        return plan_amendment(*arguments)

    monkeypatch.setattr(study, "_plan_amendment", launch_and_plan)
    definition = Definition(PAID_STUDY.replace("100.00", "9000.00"))
    with pytest.raises(NormstudyError, match=r"0\.00 is left"):
        study.save(definition, study.get_version().id, member.member_id)
    assert study.get_version().context.study.recruit.budget == 100


def test_requests_that_wait_for_a_lock_leave_connections_free(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr(provider_limit, "QUEUE_TIMEOUT_SECONDS", 0.1)
    request_count = 20  # more than the pool has connections
    with LabSite(tmp_path, postgres.create_database()) as site:
        study = site.create_study(site.owner)
        site.create_study(site.owner, title="other")
        site.owner.read_csrf_token()  # so that the concurrent requests share one session
        with ThreadPoolExecutor(request_count) as pool:
            with study.database.acquire_provider_lock(1):
                futures = [
                    pool.submit(site.owner.submit, f"{PATH}/pause") for _ in range(request_count)
                ]
                wait_until(lambda: sum(f.done() for f in futures) == request_count - 1, timeout=20)
                site.owner.submit("/admin/studies/other/launch").raise_for_status()
                site.complete_task("other", "ann")
            statuses = sorted(future.result().status_code for future in futures)
    assert statuses == [200] + [503] * (request_count - 1)


def test_launch_that_the_service_rejects_is_not_charged(site, fake):
    member = site.add_member("ann@lab.test", budget=100)
    site.create_study(member, PAID_STUDY + 'exclude_studies = "nope"')
    form = {"digest": read_digest(member, f"{PATH}/launch")}
    assert "Nothing was launched" in member.submit(f"{PATH}/launch", form).json()["error"]
    assert [account.committed for account in list_accounts(site.lab.control)] == [0, 0]


def test_erased_test_run_is_not_a_withdrawal_and_keeps_only_results_without_answers(site):
    study = site.create_study(site.owner)
    site.owner.submit(f"{PATH}/launch")
    for recruiter_id, form in {"tester": {"test_run": "on"}, "leaver": {}}.items():
        site.complete_task("test", recruiter_id)
        for kind in ("results", "pilot"):
            site.lab.jobs.insert_finished(study.key, kind, {})
        path = f"{PATH}/participants/{find_pseudonym(study, recruiter_id)}/erase"
        site.owner.submit(path, form).raise_for_status()
        site.owner.get(f"{PATH}/results")
        assert {job.kind for job in site.lab.jobs.list_jobs()} == {"pilot"}
    assert "Withdrawn 1" in read_text(site.owner, f"{PATH}/")
    assert site.complete_task("test", "tester").code


def test_only_an_unpaid_participant_is_erased_as_a_test_run(prolific):
    prolific.complete("me", RATINGS)
    prolific.run("erase", "me", "--test-run", "-y")
    assert prolific.query(Withdrawal.id) == []
    prolific.launch()
    recruiter_id = prolific.complete_assignment().recruiter_id
    assert "not a test run" in prolific.run("erase", recruiter_id, "--test-run", "-y", fails=True)
    assert len(prolific.read_answers()) == len(RATINGS)


def test_screened_out_participant_is_erased_by_id(site):
    site.create_study(site.owner, STUDY + '[questions.age]\ntext = "Age"\neligible.minimum = 18')
    site.owner.submit(f"{PATH}/launch")
    rater = SurveyClient(site.create_browser(), "Kid", "/s/test/?id=Kid")
    assert not rater.start(replies={"age": "9"})
    assert "kid Screened out Erase" in read_text(site.owner, f"{PATH}/participants?search=kid")
    statuses = [site.owner.submit(f"{PATH}/screenings/erase", {"id": "kid"}) for _ in range(2)]
    assert [response.status_code for response in statuses] == [200, 404]
    assert rater.start(replies={"age": "19"})
