"""A temporary Postgres cluster on loopback, with durable commits enabled."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.processes import find_free_port, wait_until


def find_postgres_program(name):
    """Return the path of the program `name`, preferring the latest version in Debian's layout."""
    debian_paths = sorted(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda p: float(p.parts[4])
    )
    path = debian_paths[-1] if debian_paths else shutil.which(name)
    if not path:
        raise RuntimeError(f"Postgres's {name} was not found. Run scripts/install-test-programs.")
    return str(path)


class Postgres:
    """A cluster that runs for the duration of a `with` block."""

    def __init__(self):
        self.port = find_free_port()
        self.directory = Path(tempfile.mkdtemp(prefix="normstudy-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres cannot run as root

    def __enter__(self):
        if self.user:
            shutil.chown(self.directory, self.user)
        options = ["-U", "normstudy", "--auth=trust", "--no-sync", "-E", "UTF8", "--locale=C"]
        assert self._run("initdb", *options).wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        shutil.rmtree(self.directory)

    def start(self):
        self.process = self._run("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        wait_until(lambda: self._execute("SELECT 1"), ignoring=psycopg.OperationalError)

    def build_url(self, name):
        return f"postgresql://normstudy@127.0.0.1:{self.port}/{name}"

    def create_database(self):
        name = f"study_{secrets.token_hex(4)}"
        self._execute(f"CREATE DATABASE {name}")
        return self.build_url(name)

    def _execute(self, statement):
        with psycopg.connect(self.build_url("postgres"), autocommit=True) as connection:
            return connection.execute(statement)

    def _run(self, program, *arguments):
        return subprocess.Popen(
            [find_postgres_program(program), "-D", "data", *arguments],
            cwd=self.directory,
            user=self.user,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
