"""Installation from a wheel, from a git URL, and in the container image."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
import yaml

from normstudy.extras import TESTED_TORCH
from normstudy.server.simulation.client import SurveyClient
from tests.support.lab_site import LabSite
from tests.support.processes import Server, find_free_port
from tests.support.public_data import REPOSITORY

SUBPACKAGES = ("analysis", "examples", "migrations", "server", "templates")


def run_program(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def venv_directory(tmp_path_factory):
    """Shared, so that only the first installation has to unpack the dependencies."""
    directory = tmp_path_factory.mktemp("venv")
    venv.create(directory, with_pip=True)
    return directory


def build_environment(venv_directory):
    """Return the variables that activate the environment, from which normstudy is removed."""
    path = f"{venv_directory / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PIP_COMPILE": "false"}
    run_program("pip", "uninstall", "--yes", "normstudy", cwd=venv_directory, env=environment)
    return environment


@pytest.fixture(scope="module")
def tracked_files():
    """The tracked files without the directory symlinks, which installation must not need."""
    names = run_program("git", "ls-files", cwd=REPOSITORY).splitlines()
    return [name for name in names if (REPOSITORY / name).is_file()]


def copy_files(names, directory):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, directory / name)
    return directory


@pytest.fixture
def source(tracked_files, tmp_path):
    return copy_files(tracked_files, tmp_path / "source")


@pytest.fixture(scope="module")
def wheel(tracked_files, tmp_path_factory):
    source = copy_files(tracked_files, tmp_path_factory.mktemp("source"))
    run_program(sys.executable, "-m", "build", "--wheel", cwd=source)
    return next((source / "dist").iterdir())


def test_wheel_contains_exactly_the_tracked_package_files(wheel, tracked_files):
    expected = {name for name in tracked_files if name.startswith("normstudy/")}
    expected |= {f"normstudy/{name}" for name in tracked_files if name.split("/")[0] in SUBPACKAGES}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_demo_runs_after_install_from_wheel_and_git_url(wheel, venv_directory, tmp_path):
    constraints = REPOSITORY / "constraints.txt"
    for out, origin in {"git": f"git+{REPOSITORY.as_uri()}", "out": wheel}.items():
        options = {"env": build_environment(venv_directory), "cwd": tmp_path}
        run_program("pip", "install", "-c", constraints, origin, **options)
        output = run_program("normstudy", "demo", "--no-serve", "--out", out, **options)
        assert "simulated" in output.lower()
        written = {path.name for path in (tmp_path / out).iterdir()}
        assert {"norms.csv", "raters.csv", "pairs.csv", "report.html"} <= written

    command = ["normstudy", "project", "out/demo_study.toml", "--model", "fast", "--out", "x.csv"]
    stderr = subprocess.run(command, capture_output=True, text=True, **options).stderr
    python, arguments = re.search(r"^  (\S+) (-m pip install .*)", stderr, re.MULTILINE).groups()
    assert Path(python).parent == venv_directory / "bin"
    assert arguments == f'-m pip install "normstudy[models]" {TESTED_TORCH}'
    assert TESTED_TORCH in constraints.read_text().split()


def run_compose_config(source, **variables):
    has_plugin = shutil.which("docker") and not subprocess.call(
        ["docker", "compose", "version"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    program = ["docker", "compose"] if has_plugin else ["docker-compose"]
    return subprocess.run(
        [*program, "config"],
        cwd=source,
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


def test_compose_requires_password_and_keeps_database_private_and_persistent(source):
    result = run_compose_config(source)
    assert result.returncode != 0
    assert "POSTGRES_PASSWORD" in result.stderr

    config = yaml.safe_load(run_compose_config(source, POSTGRES_PASSWORD="secret").stdout)
    database, survey = config["services"]["database"], config["services"]["survey"]
    assert "ports" not in database
    assert "answers" in config["volumes"]
    assert "pg_isready" in database["healthcheck"]["test"]
    assert survey["depends_on"]["database"]["condition"] == "service_healthy"
    assert survey["environment"]["PGPASSWORD"] == database["environment"]["POSTGRES_PASSWORD"]


def test_compose_lets_backup_and_export_write_to_study_directory(source):
    variables = {"POSTGRES_PASSWORD": "secret", "NORMSTUDY_USER": "1234:1234"}
    survey = yaml.safe_load(run_compose_config(source, **variables).stdout)["services"]["survey"]
    # It is a string in Compose 1, and a mapping in Compose 2.
    (volume,) = (volume for volume in survey["volumes"] if "/study" in str(volume))
    assert not (volume.endswith(":ro") if isinstance(volume, str) else volume.get("read_only"))
    assert survey["user"] == "1234:1234"


def test_dockerfile_commands_install_serve_and_report_health(
    source, study_path, postgres, venv_directory, tmp_path
):
    dockerfile = (source / "Dockerfile").read_text()
    copied = re.findall(r"^!(.+)", (source / ".dockerignore").read_text(), re.MULTILINE)
    context = tmp_path / "context"
    context.mkdir()
    for name in copied:
        shutil.move(source / name, context)
    health, start = (json.loads(arguments) for arguments in re.findall(r"CMD (\[.*\])", dockerfile))
    port = find_free_port()
    environment = build_environment(venv_directory) | {
        "NORMSTUDY_HOST": "127.0.0.1",
        "NORMSTUDY_PORT": str(port),
        "TMPDIR": str(tmp_path),
    }

    install = re.search(r"^RUN (pip .*)", dockerfile, re.MULTILINE)[1].split()
    assert "--no-deps" not in install  # the shared environment would hide it
    run_program(*install, cwd=context, env=environment)
    refusal = subprocess.run(start, env=environment, capture_output=True, text=True)
    assert "DATABASE_URL: must be the URL of a Postgres database" in refusal.stderr

    # On a hosting service, a lab outlasts its disk.
    host_port, database_url = find_free_port(), postgres.create_database()
    host_environment = environment | {"PORT": str(host_port), "DATABASE_URL": database_url}
    with LabSite(tmp_path / "earlier_disk", database_url) as site:
        site.create_study(site.owner)
        site.owner.submit("/admin/studies/test/launch").raise_for_status()
    with Server(start, host_port, env=host_environment) as server, server.create_client() as http:
        run_program(*health, env=host_environment)
        assert SurveyClient(http, "ann", "/s/test/").start()

    services = yaml.safe_load((source / "docker-compose.yml").read_text())["services"]
    command = [
        part.replace("$$", "$").replace("/tmp", str(tmp_path))
        for part in services["survey"]["command"]
    ]
    environment["NORMSTUDY_DATABASE_URL"] = database_url
    for domain, link in (("", "/"), ("norms.test", "/s/test/")):
        options = {"cwd": study_path.parent, "env": environment | {"DOMAIN": domain}}
        with Server(command, port, **options) as server, server.create_client() as http:
            run_program(*health, env=environment)
            assert SurveyClient(http, "bob", link).start()
    assert subprocess.run(health, env=environment, capture_output=True).returncode != 0
    assert re.search(r"^USER normstudy$", dockerfile, re.MULTILINE)
