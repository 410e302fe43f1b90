"""The `lab` and `demo` commands."""

import os
from pathlib import Path
from typing import Any

import click

from normstudy.cli import options
from normstudy.cli.options import option
lazy from normstudy.cli.output.summary import print_summary
lazy from normstudy.server import serving
lazy from normstudy.server.admin.access import ADMIN_PATH
lazy from normstudy.server.db.settings import LAB_URL
lazy from normstudy.server.lab import accounts
lazy from normstudy.server.lab.demo import add_demo_study
lazy from normstudy.server.lab.lab import Lab, open_lab
lazy from normstudy.server.recruiting.launch.readiness import is_loopback
lazy from normstudy.study.recruit import validate_url
lazy from normstudy.workflows.demo import STUDY_FILE_NAME, run_demo


def _get_default_host() -> str:
    # A hosting service sets PORT, and connects from outside the container.
    return "0.0.0.0" if "PORT" in os.environ else "127.0.0.1"


@click.command()
@click.argument("directory", type=options.OUTPUT_DIRECTORY, default="lab")
@option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8000,
    envvar=["PORT", "NORMSTUDY_PORT"],
    help="TCP port.",
)
@option(
    "--host",
    default=_get_default_host,
    show_default="127.0.0.1, or 0.0.0.0 if PORT is set",
    envvar="NORMSTUDY_HOST",
    help="Interface to listen on.",
)
@option(
    "--url",
    type=lambda text: validate_url(text),  # the lambda keeps the import lazy
    metavar="URL",
    envvar="NORMSTUDY_URL",
    help="The lab's public address. Defaults to the one at which its owner first signs in.",
)
@option(
    "--database",
    metavar="URL",
    envvar=["NORMSTUDY_DATABASE_URL", "DATABASE_URL"],
    help="Such as postgresql://user@host/name. Defaults to SQLite files in DIRECTORY.",
)
@options.workers_option
@option("--owner-link", is_flag=True, help="Print a link that sets the owner's password, and exit.")
def lab(
    directory: Path, url: str | None, database: str | None, owner_link: bool, **settings: Any
) -> None:
    """Serve a web application in which a lab's members run all their studies, until Ctrl+C.

    The first start prints a one-time link that creates the owner. DIRECTORY defaults to `lab`.
    """
    if owner_link:
        with open_lab(directory, database) as opened:
            click.echo(_create_owner_link(opened, accounts.CredentialKind.PASSWORD_LINK))
        return

    def print_urls(opened: Lab) -> None:
        _announce_lab(opened, url, settings["port"])
        if not accounts.ensure_owner(opened.control).has_password:
            link = _create_owner_link(opened, accounts.CredentialKind.PASSWORD_LINK)
            click.echo(f"  Create the owner's account at this one-time link:\n  {link}")

    serving.run_lab(directory, database, on_ready=print_urls, **settings)


@click.command()
@option("--out", type=options.OUTPUT_DIRECTORY, default="demo", help="Output directory.")
@option("--no-serve", is_flag=True, help="Exit after writing the report.")
@options.port_option
@options.seed_option
def demo(out: Path, no_serve: bool, port: int, seed: int) -> None:
    """Run a bundled study with simulated raters, then open it in a lab."""

    def print_urls(opened: Lab) -> None:
        click.echo()
        _announce_lab(opened, None, port)
        add_demo_study(opened, out / STUDY_FILE_NAME)
        link = _create_owner_link(opened, accounts.CredentialKind.SIGN_IN_LINK)
        click.echo(f"  This one-time link signs you in. The report is under Results.\n  {link}")

    print_summary(run_demo(out, seed=seed), out)
    if not no_serve:
        serving.run_lab(out / "lab", None, host="127.0.0.1", port=port, on_ready=print_urls)


def _announce_lab(opened: Lab, url: str | None, port: int) -> None:
    """Store the lab's address, and print it. A public address is replaced only by `url`."""
    stored_url = opened.read_setting(LAB_URL)
    if url or not stored_url or is_loopback(stored_url):
        opened.write_url(url or f"http://127.0.0.1:{port}")
    click.echo("Serving the lab. Stop with Ctrl+C.")
    click.echo(f"  Lab   {opened.read_setting(LAB_URL)}{ADMIN_PATH}/")
    click.echo(f"  Data  {opened.directory if opened.control.is_sqlite else opened.control}")


def _create_owner_link(opened: Lab, kind: accounts.CredentialKind) -> str:
    token = accounts.create_credential(
        opened.control, accounts.ensure_owner(opened.control).id, kind
    )
    page = "join" if kind is accounts.CredentialKind.PASSWORD_LINK else "enter"
    return f"{opened.read_setting(LAB_URL) or ''}{ADMIN_PATH}/{page}/{token}"
