"""Run commands in child processes of a fork server, which imports the heavy modules once."""

import multiprocessing
import os
from weakref import WeakSet

from granian.server.mp import WorkerProcess
from sqlalchemy import Engine, event

from normstudy.cli import main
from tests.support.processes import Server, find_free_port

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        __name__,
        "alembic.command",
        "boto3",
        "normstudy.server.jobs.live_cleaning",
        "normstudy.server.recruiting.launch.launcher",
        "normstudy.server.recruiting.payments",
        "normstudy.server.serving",
        "sqlalchemy.dialects.postgresql.psycopg",
        "sqlalchemy.dialects.sqlite",
    ]
)


def create_command_process(*arguments):
    """Return an unstarted process that runs `normstudy` with `arguments`, discarding stdout."""
    return _CONTEXT.Process(target=_run_main, args=(list(map(str, arguments)), dict(os.environ)))


class ForkedServer(Server):
    """`normstudy serve` on a free port, without the seconds that its two processes spend importing.

    Tests of start-up, signals and storage need `start_server`, which runs it as a user would.
    """

    def __init__(self, study_path):
        port = find_free_port()
        super().__init__(["serve", study_path, "--port", port], port)

    def __exit__(self, *_):
        self.process.terminate()
        self.process.join()

    def _start_process(self):
        process = create_command_process(*self.command)
        process.start()
        return process

    def _is_running(self):
        return self.process.is_alive()


def _fork_granian_workers():
    """Make Granian fork its workers. A SQLite connection must not cross a fork, so all close."""
    engines = WeakSet()
    event.listen(Engine, "engine_connect", lambda connection: engines.add(connection.engine))
    os.register_at_fork(before=lambda: [engine.dispose() for engine in list(engines)])
    WorkerProcess._spawn_method = "fork"


def _run_main(arguments, environment):
    _fork_granian_workers()
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    main(arguments)
