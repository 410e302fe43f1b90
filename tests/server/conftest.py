from contextlib import contextmanager
from itertools import count

import pytest

from tests.fakes.mturk import FakeMturk
from tests.fakes.prolific import FakeProlific
from tests.support.lab import Lab
from tests.support.lab_site import LabSite
from tests.support.studies import STUDY
from tests.support.survey import Survey


@pytest.fixture
def survey(study_path, database):
    with Survey(study_path, database) as instance:
        yield instance


@pytest.fixture
def sqlite_survey(study_path):
    """For behaviour that does not depend on the database."""
    with Survey(study_path, None) as instance:
        yield instance


@pytest.fixture
def open_lab(tmp_path, cli, monkeypatch):
    lab_numbers = count()

    @contextmanager
    def open_with_fake(service, database=None, study=STUDY):
        path = tmp_path / f"lab{next(lab_numbers)}.toml"
        path.write_text(study)
        with FakeProlific() if service == "prolific" else FakeMturk() as fake:
            fake.hang_seconds = 0.01
            prolific_env = {"PROLIFIC_API_URL": fake.url, "PROLIFIC_TOKEN": "test-token"}
            environment = prolific_env if service == "prolific" else fake.environment
            for name, value in environment.items():
                monkeypatch.setenv(name, value)
            with Lab(path, database, service, fake, cli) as lab:
                yield lab
            assert getattr(fake, "violations", []) == []

    return open_with_fake


@pytest.fixture
def prolific(open_lab):
    with open_lab("prolific") as lab:
        yield lab


@pytest.fixture
def site(tmp_path):
    """A lab on SQLite."""
    with LabSite(tmp_path / "lab") as instance:
        yield instance
