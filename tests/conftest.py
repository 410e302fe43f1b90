import os
from uuid import uuid4

import pytest
from click.testing import CliRunner

from normstudy.cli import main
from tests.support.manual import ExampleRunner
from tests.support.postgres import Postgres
from tests.support.studies import STUDY

os.environ["NORMSTUDY_MODEL"] = "none"  # otherwise every analysis loads the default model

# Their long tests run first, so that no worker is left alone with one at the end.
SLOW_PATHS = ("tests/test_installing.py", "tests/browser/", "tests/server/test_under_stress.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in SLOW_PATHS])


@pytest.fixture(autouse=True)
def _block_external_services(monkeypatch):
    """Override the developer's environment, so that no test reaches a real database or service."""
    for name in (
        "NORMSTUDY_DATABASE_URL",
        "NORMSTUDY_LOG_FILE",
        "PROLIFIC_TOKEN",
        "AWS_PROFILE",
        "DATABASE_URL",
        "NORMSTUDY_URL",
        "PORT",
        "OPENAI_API_KEY",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("PROLIFIC_API_URL", "AWS_ENDPOINT_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(autouse=True)
def _isolate_cache(monkeypatch, tmp_path_factory):
    # A numbered directory would list all the earlier ones, for each test.
    cache_directory = tmp_path_factory.mktemp(f"cache-{uuid4()}", numbered=False)
    shared_directory = tmp_path_factory.getbasetemp() / "vega"  # bundling it takes seconds
    shared_directory.mkdir(exist_ok=True)
    (cache_directory / "vega").symlink_to(shared_directory)
    monkeypatch.setenv("NORMSTUDY_CACHE", str(cache_directory))


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The value of --database: None for SQLite, or the URL of an empty Postgres database."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").create_database()
    return None


@pytest.fixture
def study_path(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text(STUDY, encoding="utf-8")
    return path


@pytest.fixture
def runner(tmp_path, monkeypatch):
    """Runs the documentation's examples in an empty directory."""
    with ExampleRunner(tmp_path, monkeypatch) as runner:
        yield runner


@pytest.fixture
def cli():
    """Run a command and return its output. A traceback, or an unexpected exit code, fails."""

    def run_command(*arguments, database=None, fails=False):
        arguments += ("--database", database) if database else ()
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run_command
