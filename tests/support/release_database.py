"""Write this release's database fixtures: python -m tests.support.release_database

Its raters are simulated, its ratings are synthetic, and its keys are used nowhere else.
"""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from click.testing import CliRunner

from normstudy import __version__
from normstudy.cli import main
from normstudy.server.lab.files import store_file
from normstudy.server.lab.studies.definition import Definition
from normstudy.server.lab.studies.spending import authorize_budget
from tests.fakes.prolific import FakeProlific
from tests.support import studies
from tests.support.lab import Lab
from tests.support.lab_site import PASSWORD, LabSite
from tests.support.postgres import Postgres, find_postgres_program

RELEASES = Path(__file__).parents[1] / "server" / "releases"
WORDS = ["año", "sol", "luz", "mar", "pan", "sal", "río", "miel", "dolor", "guerra"]
VALUES = dict(zip(WORDS, [4, 6, 6, 5, 5, 3, 4, 7, 2, 1], strict=True))
STUDY = f"""\
title = "Valencia"
raters = 3
reliability = 0.9
attention_checks = 1
comment_box = true
scale = {{ kind = "likert", swap_ends = true, allow_unknown = true }}
features.valencia = {{ low = "desagradable", high = "agradable" }}
questions.edad = {{ text = "Edad", kind = "number" }}
questions.idioma = {{ text = "Idioma", options = ["es", "en"], eligible = ["es"] }}
wording.language = "es"

[categories.palabras]
features = ["valencia"]
items = {WORDS}
list_size = 6
calibrators = ["sol"]
controls.valencia.guerra = 1
"""


def _run_cli(*arguments, database=None, fails=False):
    arguments = [*map(str, arguments), *(["--database", database] if database else [])]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def _collect_ratings(lab):
    """Populate every table, and return a client whose assignment is unfinished."""
    lab.restart(append='languages = ["English"]')
    lab.run("simulate", "--raters", 1)
    lab.launch()
    screened = lab.recruit_participant()
    screened.start(replies={"idioma": "en"})
    lab.fake.return_submission(screened.submission)
    for number in range(6):
        rater = lab.recruit_participant()
        rater.start(replies={"idioma": "es"})
        ratings = {item: max(1, VALUES[item] - (len(item) + number) % 2) for item in rater.items}
        unknown = {max(rater.items): None} if number == 1 else {}
        answers = rater.to_displayed_ratings(ratings) | unknown | rater.task["checks"]
        rater.save(answers, milliseconds=300 if number == 2 else 4000)  # 300 gets a flag
        if number < 5:
            rater.finish(edad=str(20 + number), comment="¡Qué fácil!")
            lab.submit(rater)
        if number == 0:
            withdrawing_rater = rater
        if number == 3:
            lab.run("exclude", rater.recruiter_id, "--reason", "Usó un traductor")
    withdrawing_rater.http.post(f"{withdrawing_rater.path}/withdraw")
    studies.edit_study(lab.study_path, ("dolor", "dolores"))
    lab.run("amend", "--correct", "dolor", "dolores", "--yes")
    lab.restart()
    lab.run_background_jobs()
    lab.pay("--bonus", "0.25")
    draft = {"replies": {"edad": "25"}, "revision": 1}
    rater.http.post(f"{rater.path}/replies", json=draft).raise_for_status()
    rater.reload()
    return rater


def _populate_lab(site):
    """Put a row in every table of the control database."""
    member, path = site.add_member("ann@lab.test", budget=500), "/admin/studies/test"
    member.submit("/admin/account", {"password": PASSWORD}).raise_for_status()
    member.submit("/admin/sign-in", {"email": "nobody@lab.test", "password": "wrong"})

    def build_definition(study):
        items = "\n".join(["item", *studies.ITEMS]).encode()
        text = re.sub("items = .*", 'items_file = "items.csv"', studies.STUDY)
        return Definition(text, {"items.csv": store_file(study.control, study.key, items)})

    study = site.lab.create_study("test", member.member_id, build_definition)
    authorize_budget(site.lab.control, member.member_id, study.key, Decimal(100))
    member.submit(f"{path}/settings/members", {"member": site.owner.member_id}).raise_for_status()
    for action in ("launch", "preregistration"):
        member.submit(f"{path}/{action}").raise_for_status()
    site.complete_task("test", "bo")
    site.run_jobs()


def _dump_sqlite(path, dump_path):
    dump_path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        dump_path.write_text("\n".join(database.iterdump()) + "\n", "utf-8")


def _dump_postgres(url, dump_path):
    command = [find_postgres_program("pg_dump"), "--inserts", "--no-owner", url]
    dump = subprocess.check_output(command, encoding="utf-8")
    dump_path.write_text(re.sub(r"(?m)^(--|\\).*\n+", "", dump), "utf-8")


def write_lab_fixture(directory, working_directory, cluster):
    """Write a lab's SQLite files and its Postgres database to `directory`, as SQL dumps."""
    url, lab_directory = cluster.create_database(), working_directory / "lab"
    for database in (None, url):
        with LabSite(lab_directory, database) as site:
            _populate_lab(site)
    for path in lab_directory.rglob("*.sqlite3"):
        _dump_sqlite(path, directory / path.relative_to(lab_directory).with_suffix(".sql"))
    _dump_postgres(url, directory / "postgres.sql")


def write_study_fixture(directory, working_directory, cluster):
    """Write the study file, its export and both SQL dumps to the new `directory`."""
    study = working_directory / "study.toml"
    study.write_text(STUDY, encoding="utf-8")
    with FakeProlific() as fake:
        os.environ.update(PROLIFIC_API_URL=fake.url, PROLIFIC_TOKEN=fake.token)
        os.environ.pop("NORMSTUDY_DATABASE_URL", None)
        with Lab(study, None, "prolific", fake, _run_cli) as lab:
            in_progress = _collect_ratings(lab)
    directory.mkdir(parents=True)
    shutil.copy(study, directory)
    (directory / "open_page.txt").write_text(
        "\n".join([in_progress.path, *in_progress.items]) + "\n", "utf-8"
    )
    _run_cli("export", study, "--out", directory / "export")
    _dump_sqlite(study.with_suffix(".sqlite3"), directory / "sqlite.sql")
    url = cluster.create_database()
    _run_cli("restore", study, study.with_suffix(".sqlite3"), database=url)
    _dump_postgres(url, directory / "postgres.sql")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres:
        write_study_fixture(RELEASES / __version__, Path(name), postgres)
        write_lab_fixture(RELEASES / __version__ / "lab", Path(name), postgres)
