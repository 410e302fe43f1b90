"""The `normstudy` command. Subcommands import heavy modules lazily, to keep startup fast."""

import gc
import io
import sys
from pathlib import Path
from typing import Any

import click

from normstudy.cli.commands.analyze import analyze, export
from normstudy.cli.commands.probe import probe
from normstudy.cli.commands.project import project
from normstudy.cli.commands.server.collect import amend, serve
from normstudy.cli.commands.server.lab import demo, lab
from normstudy.cli.commands.server.manage import backup, dashboard, erase, exclude, move, restore
from normstudy.cli.commands.server.recruit import launch, pause, pay, status
from normstudy.cli.commands.simulate import replay, simulate
from normstudy.cli.commands.study_file import check, choose, init
from normstudy.cli.options import log_file_option
from normstudy.errors import NormstudyError
from normstudy.version import __version__
lazy from normstudy.cli.output.log_file import log_to_file


class _ErrorReportingGroup(click.Group):
    """Reports expected failures as short messages instead of tracebacks."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except NormstudyError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from None


@click.group(cls=_ErrorReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="normstudy")
@log_file_option
def main(log_file: Path | None) -> None:
    """Collect semantic norms, clean them, and score word embeddings against them.

    To get started, run `normstudy demo`, then `normstudy init`.
    """
    gc.set_threshold(100_000)  # imports allocate many objects and no garbage; saves 10% of startup
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot encode every item
    if log_file:
        click.get_current_context().with_resource(log_to_file(log_file))


for command in (
    *(demo, init, check, choose, simulate, serve, amend, lab),
    *(launch, status, pause, pay, dashboard, exclude, erase, backup, restore, move),
    *(analyze, export, replay, project, probe),
):
    main.add_command(command)
