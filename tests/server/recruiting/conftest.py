from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def _disable_retry_delay(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda _: None))


@pytest.fixture
def mturk(open_lab):
    with open_lab("mturk") as lab:
        yield lab


@pytest.fixture(params=["prolific", "mturk"])
def lab(request):
    return request.getfixturevalue(request.param)
