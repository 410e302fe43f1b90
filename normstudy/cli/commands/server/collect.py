"""The `serve` and `amend` commands."""

import sys
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import click

from normstudy.cli import options
from normstudy.cli.options import option
lazy from normstudy.server import serving
lazy from normstudy.server.admin.dashboard import get_dashboard_path
lazy from normstudy.server.context.amendments.comparison import (
    Compatibility,
    UnconfirmedAmendmentError,
    format_lines,
)
lazy from normstudy.server.db.engine import Database
lazy from normstudy.server.db.storage import open_database, resolve_database_url
lazy from normstudy.server.management.amendments import apply_amendment, plan_amendment
lazy from normstudy.study.schema import Study, load_study


@click.command()
@options.study_argument
@options.port_option
@option(
    "--host",
    default="127.0.0.1",
    envvar="NORMSTUDY_HOST",
    help="Interface to listen on. 0.0.0.0 accepts connections from other machines.",
)
@options.workers_option
@option("--yes", "-y", is_flag=True, help="Confirm edits to the items or the question.")
@options.database_option
def serve(study_path: Path, yes: bool, database: str | None, **settings: Any) -> None:
    """Serve the survey and the dashboard until Ctrl+C."""
    url = resolve_database_url(study_path, database)
    print_urls = partial(_print_urls, f"http://{settings['host']}:{settings['port']}")
    run_server = partial(serving.run_server, study_path, url, on_ready=print_urls, **settings)
    try:
        return run_server()
    except UnconfirmedAmendmentError:
        if not (yes or sys.stdin.isatty()):
            raise
    _confirm_amendment(study_path, database, {}, [], yes=yes)
    return run_server()


@click.command()
@options.study_argument
@option(
    "--correct",
    nargs=2,
    multiple=True,
    metavar="OLD NEW",
    help="The item OLD was misspelled, and NEW keeps its ratings. Repeatable.",
)
@option(
    "--withdraw",
    multiple=True,
    metavar="ITEM",
    help="The dropped ITEM is not a misspelling of an added one. Repeatable.",
)
@options.yes_option
@options.database_option
def amend(
    study_path: Path,
    correct: tuple[tuple[str, str], ...],
    withdraw: tuple[str, ...],
    yes: bool,
    database: str | None,
) -> None:
    """Confirm edits to the items or the question of a running study.

    Edit the study file first. The server can keep running, and open pages can be finished.
    """
    corrections = {normalize("NFC", old): normalize("NFC", new) for old, new in correct}
    withdrawals = [normalize("NFC", item) for item in withdraw]
    if _confirm_amendment(study_path, database, corrections, withdrawals, yes=yes):
        click.echo("Amended. New participants get the amended tasks, without a restart.")
    else:
        click.echo("No edit needs confirmation.")
    click.echo("Other edits, such as to the budget or the consent text, need a restart.")


def _confirm_amendment(
    study_path: Path,
    database: str | None,
    corrections: dict[str, str],
    withdrawals: list[str],
    *,
    yes: bool,
) -> bool:
    """Ask about each ambiguity, confirm the plan and apply it. Return whether it had changes."""
    study = load_study(study_path)
    with open_database(resolve_database_url(study_path, database)) as db:
        plan = plan_amendment(db, study, corrections=corrections, withdrawals=withdrawals)
        if (
            plan.compatibility is Compatibility.NEEDS_CLARIFICATION
            and sys.stdin.isatty()
            and not yes
        ):
            for _, item, suggestion in plan.ambiguities:
                question = f'Is "{suggestion}" the corrected spelling of "{item}"?'
                if suggestion and click.confirm(question, default=None):
                    corrections[item] = suggestion
                else:
                    withdrawals.append(item)
            plan = plan_amendment(db, study, corrections=corrections, withdrawals=withdrawals)
        plan.comparison.validate(is_confirmed=True)
        if plan.compatibility is Compatibility.HARMLESS:
            return False
        click.echo("\n".join(["Amendment:", format_lines(plan.changes), *plan.consequences]))
        if not yes:
            click.confirm("Amend the study?", abort=True)
        apply_amendment(db, study, plan)
    return True


def _print_urls(base_url: str, study: Study, database: Database) -> None:
    # Anyone who opens the URL of a recruited study is stored as a real participant.
    suffix = ", for participants whom `launch` recruits" if study.recruit else "/"
    click.echo(f'Serving "{study.title}". Stop with Ctrl+C.')
    click.echo(f"  Survey     {base_url}{suffix}")
    if sys.stdout.isatty():  # the dashboard URL is a secret, which must stay out of logs
        click.echo(f"  Dashboard  {base_url}{get_dashboard_path(database)}")
    else:
        click.echo("  Dashboard  see `normstudy dashboard`")
    click.echo("             It has a preview of the survey, which stores nothing.")
    click.echo(f"  Answers    {database}")
