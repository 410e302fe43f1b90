"""Run a study or a lab on Granian, a production server."""

import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from wsgiref.types import WSGIApplication

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from sqlalchemy import URL

from normstudy.errors import NormstudyError
from normstudy.server.admin.access import DASHBOARD_SCOPE
from normstudy.server.context.study_context import StudyContext, prepare_database
from normstudy.server.db.engine import Database
from normstudy.server.db.migrator import LAB_MIGRATIONS
from normstudy.server.db.orphan_database import validate_no_orphan_database
from normstudy.server.db.storage import open_database
from normstudy.server.jobs.runner import JobRunner, exit_with_parent
from normstudy.server.jobs.scheduler import log_failures, run_in_background
from normstudy.server.jobs.upkeep import list_lab_jobs, list_study_jobs
from normstudy.server.lab.jobs import JobQueue
from normstudy.server.lab.lab import Lab, open_lab
from normstudy.server.recruiting.call_limits import MAX_CONCURRENT_CALLS
from normstudy.server.recruiting.providers.registry import get_provider
from normstudy.server.sites import create_lab_site, create_study_site
from normstudy.study.schema import Study, load_study

TOTAL_THREADS = 4  # over all workers; more only contend for the GIL and the allocation lock
MAX_DEFAULT_WORKERS = 4
_LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
_worker_resources = ExitStack()  # open until the worker exits


def run_server(
    study_path: Path,
    url: URL,
    *,
    host: str,
    port: int,
    workers: int | None = None,
    on_ready: Callable[[Study, Database], None],
) -> None:
    """Migrate the database, start the background jobs, and serve until interrupted.

    Parameters
    ----------
    study_path
        The study file.
    url
        The study's database, which is created if necessary.
    host, port
        The interface and port to listen on.
    workers
        The number of processes. The default is 1 on SQLite, and one per core up to 4 on Postgres.
    on_ready
        Called once the database is ready, before the workers start.

    Raises
    ------
    NormstudyError
        If the port is in use, or the study file does not match the database.
    """
    study = load_study(study_path)
    address = _resolve_bind_address(host, port)
    validate_no_orphan_database(study_path, study, url)
    with open_database(url, create=True, allow_other_clients=True) as database:
        prepare_database(study, database)
        on_ready(study, database)
        _configure_logging()
        context = StudyContext(study_path, study, database)
        queue = JobQueue(database)
        with (
            run_in_background(database, list_study_jobs(context, queue, DASHBOARD_SCOPE)),
            JobRunner(queue, lambda _scope: context).run_in_background(),
        ):
            loader = partial(_load_study_site, context.study_path, study, database.url)
            calls_provider = get_provider(context).recruit.service == "prolific"
            _run_workers(loader, database, address, port, workers, calls_provider=calls_provider)


def run_lab(
    directory: Path,
    database: str | None,
    *,
    host: str,
    port: int,
    workers: int | None = None,
    on_ready: Callable[[Lab], None],
) -> None:
    """Migrate a lab's databases, start its background jobs, and serve until interrupted.

    `directory` and `database` are as for `open_lab`, and the rest as for `run_server`.
    """
    address = _resolve_bind_address(host, port)
    with open_lab(directory, database) as lab:
        _configure_logging()
        for key, name in lab.list_studies(archived=True):
            with log_failures(f"Opening {name}"):
                lab.open_study(key, name)
        on_ready(lab)
        with (
            run_in_background(lab.control, list_lab_jobs(lab), LAB_MIGRATIONS),
            JobRunner(lab.jobs, lab.find_context, lab.location).run_in_background(),
        ):
            loader = partial(_load_lab_site, *lab.location)
            _run_workers(loader, lab.control, address, port, workers, calls_provider=True)


def _run_workers(
    load_site: Callable[[], WSGIApplication],
    database: Database,
    address: str,
    port: int,
    workers: int | None,
    *,
    calls_provider: bool,
) -> None:
    # SQLite allows one writer at a time, so more processes would only queue for it.
    default_workers = 1 if database.is_sqlite else min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS)
    workers = workers or default_workers
    thread_count = max(2, TOTAL_THREADS // workers)
    if calls_provider:  # each admission waits for its API
        thread_count += MAX_CONCURRENT_CALLS
    server = Granian(
        "normstudy",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=thread_count,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    server.serve(target_loader=partial(_start_worker, load_site), wrap_loader=False)


def _resolve_bind_address(host: str, port: int) -> str:
    """Return the IP address of `host`, after checking that `port` is not in use."""
    # Granian uses SO_REUSEPORT, so two studies on one port would each get some of the requests.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        raise NormstudyError(
            f"Cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}. "
            "Stop the program that uses it, or choose another with --port."
        ) from None


def _configure_logging() -> None:
    """Write this package's records to stderr. Libraries' records can contain participant ids."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(_LOG_FORMAT, datefmt="%Y-%m-%dT%H:%M:%S%z"))
    logger = logging.getLogger("normstudy")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)


def _start_worker(load_site: Callable[[], WSGIApplication]) -> WSGIApplication:
    _configure_logging()
    exit_with_parent()  # an orphaned worker would keep the port open
    site = load_site()
    gc.freeze()  # so that collections skip the imported modules
    return site


def _load_study_site(study_path: Path, study: Study, url: URL) -> WSGIApplication:
    return create_study_site(StudyContext(study_path, study, Database(url)))


def _load_lab_site(directory: Path, database: str | None) -> WSGIApplication:
    return create_lab_site(_worker_resources.enter_context(open_lab(directory, database)))
