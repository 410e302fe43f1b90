"""`launch` and `pay` are killed during each of their API calls in turn, and then run again."""

import itertools
import threading
from decimal import Decimal
from multiprocessing.connection import wait

import pytest

from tests.support.forking import create_command_process

parametrize_delivery = pytest.mark.parametrize(
    "is_delivered", [True, False], ids=["delivered", "lost"]
)
parametrize_service = pytest.mark.parametrize("service", ["prolific", "mturk"])


def run_until_killed(lab, call_number, is_delivered, *arguments):
    """Run a command and kill it during call `call_number`. Return False if it exits earlier."""
    kill_at, join_lock = len(lab.fake.calls) + call_number, threading.Lock()

    def kill_on_call(number, phase):
        if (number, phase) == (kill_at - 1, "after") and not is_delivered:
            lab.fake.inject_fault("500")
        if (number, phase) == (kill_at, "after"):
            with join_lock:
                process.kill()
                process.join()

    lab.fake.on_call = kill_on_call
    process = create_command_process(arguments[0], lab.study_path, "--yes", *arguments[1:])
    process.start()
    wait([process.sentinel])
    with join_lock:
        process.join()
    assert process.exitcode in (0, -9)
    lab.fake.on_call = None
    return process.exitcode != 0


@parametrize_delivery
@parametrize_service
def test_interrupted_launch_creates_no_duplicate_posting(open_lab, service, is_delivered):
    for call_number in itertools.count(1):
        with open_lab(service) as lab:
            if not run_until_killed(lab, call_number, is_delivered, "launch"):
                break
            lab.launch()
            assert lab.slot_count == 2
            lab.complete_assignment()
    assert call_number > 5


@parametrize_delivery
@parametrize_service
def test_interrupted_pay_sends_no_duplicate_payment(open_lab, service, is_delivered):
    for call_number in itertools.count(1):
        with open_lab(service) as lab:
            lab.launch()
            names = sorted(lab.complete_assignment().recruiter_id for _ in range(2))
            if not run_until_killed(lab, call_number, is_delivered, "pay", "--bonus", "0.30"):
                break
            output = lab.pay("--bonus", "0.30")
            assert lab.list_payments() == [(name, Decimal("1.50")) for name in names]
            unconfirmed = [name for name in names if f"{name}  0.30" in output]
            assert sorted([name for name, _ in lab.list_payments("bonus")] + unconfirmed) == names
            assert not (is_delivered and unconfirmed)
    assert call_number > 5


def test_server_recovers_hit_of_killed_launch(open_lab):
    with open_lab("mturk") as lab:
        for call_number in itertools.count(1):
            assert run_until_killed(lab, call_number, True, "launch")
            if lab.postings:
                break
        rater = lab.recruit_participant()
        assert rater.http.get(rater.link).status_code == 503
        lab.run_background_jobs()
        assert rater.start()


def test_draft_deleted_on_provider_website_is_recreated(prolific):
    prolific.fake.inject_fault("500", "transition", times=6)
    assert "safe to run the command again" in prolific.launch(fails=True)
    prolific.fake.studies.clear()
    prolific.launch()
    prolific.complete_assignment()
