"""`launch`, `status`, `pause` and `pay`."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path

import click

from normstudy.cli.options import database_option, study_argument, yes_option
from normstudy.errors import NormstudyError
from normstudy.io.writer import PRIVATE_MODE, write_atomically
lazy from normstudy.cli.output import status as output
lazy from normstudy.io.formula_guard import write_rows
lazy from normstudy.server.context.study_context import open_study_context
lazy from normstudy.server.management import actions
lazy from normstudy.server.management.status.summary import read_study_status
lazy from normstudy.server.recruiting.capacity import reconcile_if_launched
lazy from normstudy.server.recruiting.launch.launcher import Quote
lazy from normstudy.server.recruiting.payments import Bill, iter_payment_rows, pay_participants


def _print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))


def _parse_amount(text: str) -> Decimal:
    with suppress(InvalidOperation):
        if (amount := Decimal(text)) > 0 and amount == round(amount, 2):
            return amount
    raise click.BadParameter(
        f"must be a positive amount with a decimal point, such as 0.35, got {text}."
    )


@click.command()
@study_argument
@click.option("--pilot", type=click.IntRange(1), metavar="N", help="Open only N slots for now.")
@click.option(
    "--draft",
    is_flag=True,
    help="Create the Prolific study unpublished, at no cost. The next launch publishes it.",
)
@yes_option
@database_option
def launch(
    study_path: Path, pilot: int | None, draft: bool, yes: bool, database: str | None
) -> None:
    """Show the cost, and open the study on the recruiting service.

    Run it again to continue after a pilot, or after raising the budget or the number of raters.
    """

    def confirm_launch(quote: Quote) -> None:
        _print_lines(output.format_quote(quote, draft=draft))
        if not (yes or draft):
            click.confirm("Launch?", abort=True)

    with open_study_context(study_path, database) as context:
        result = actions.run_launch(context, pilot=pilot, confirm=confirm_launch, draft=draft)
    _print_lines(output.format_action(result))


@click.command()
@study_argument
@click.option(
    "--payments",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write every reward and bonus to this CSV file.",
)
@database_option
def status(study_path: Path, payments: Path | None, database: str | None) -> None:
    """Show progress, and compare the database with the service's records."""
    with open_study_context(study_path, database) as context:
        _print_lines(output.format_status(read_study_status(context), context.study))
        snapshot = reconcile_if_launched(context)
    if snapshot:
        _print_lines(["", *output.format_reconciliation(snapshot)])
    if payments:
        if snapshot is None:
            raise NormstudyError(
                "--payments requires a study that is launched on Prolific or MTurk."
            )
        with write_atomically(payments, mode=PRIVATE_MODE) as path, path.open("wb") as file:
            write_rows(file, iter_payment_rows(snapshot))


@click.command()
@study_argument
@click.option("--resume", is_flag=True, help="Admit new participants again.")
@database_option
def pause(study_path: Path, resume: bool, database: str | None) -> None:
    """Stop admitting new participants. Those who have started can finish."""
    with open_study_context(study_path, database) as context:
        result = actions.resume_study(context) if resume else actions.pause_study(context)
    _print_lines(output.format_action(result))


@click.command()
@study_argument
@click.option(
    "--bonus",
    type=_parse_amount,
    metavar="AMOUNT",
    help="Raise each finisher's total bonus to this.",
)
@click.option(
    "--resend",
    is_flag=True,
    help="Send unconfirmed bonuses again. First make sure on the service that they were not paid.",
)
@yes_option
@database_option
def pay(
    study_path: Path, bonus: Decimal | None, resend: bool, yes: bool, database: str | None
) -> None:
    """Pay everyone who has finished, usable ratings or not."""

    def confirm_payment(bill: Bill) -> None:
        _print_lines(output.format_bill(bill))
        if not yes:
            click.confirm("Pay?", abort=True)

    with open_study_context(study_path, database) as context:
        snapshot = pay_participants(context, bonus=bonus, resend=resend, confirm=confirm_payment)
    _print_lines(output.format_reconciliation(snapshot))
