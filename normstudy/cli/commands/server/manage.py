"""The `dashboard`, `exclude`, `erase`, `backup`, `restore` and `move` commands."""

import time
from pathlib import Path

import click

from normstudy.cli import options
from normstudy.errors import NormstudyError
lazy from normstudy.server.admin.access import DASHBOARD_SCOPE
lazy from normstudy.server.admin.dashboard import get_dashboard_path
lazy from normstudy.server.context.study_context import open_study_context
lazy from normstudy.server.db.backup import create_backup, restore_backup
lazy from normstudy.server.db.storage import open_database, resolve_database_url
lazy from normstudy.server.jobs.live_cleaning import clean_changed_pairs
lazy from normstudy.server.jobs.transfer.archive import write_archive
lazy from normstudy.server.lab.jobs import JobQueue
lazy from normstudy.server.management import decisions
lazy from normstudy.server.management.erasure import erase_test_run
lazy from normstudy.server.recruiting.launch import relocation
lazy from normstudy.server.recruiting.launch.database_copy import validate_not_a_copy
lazy from normstudy.server.recruiting.pausing import move_study
lazy from normstudy.server.survey.withdrawal import erase_participant
lazy from normstudy.study.schema import load_study


@click.command()
@options.study_argument
@click.option("--new-key", is_flag=True, help="Generate a new URL and revoke the old one.")
@options.port_option
@options.database_option
def dashboard(study_path: Path, new_key: bool, port: int, database: str | None) -> None:
    """Print the secret URL of the study's live dashboard."""
    recruit = load_study(study_path).recruit
    base_url = recruit.url if recruit and recruit.url else f"http://127.0.0.1:{port}"
    with open_database(resolve_database_url(study_path, database)) as db:
        click.echo(base_url + get_dashboard_path(db, new_key=new_key))


@click.command()
@options.study_argument
@click.argument("participant_id", metavar="ID")
@click.option(
    "--reason", metavar="TEXT", help="Why. It appears in raters.csv, but is never exported."
)
@click.option("--keep", is_flag=True, help="Keep the participant, even if a rule excludes them.")
@click.option("--undo", is_flag=True, help="Remove the decision, so that the rules apply again.")
@options.database_option
def exclude(
    study_path: Path,
    participant_id: str,
    reason: str | None,
    keep: bool,
    undo: bool,
    database: str | None,
) -> None:
    """Exclude a participant's ratings, or keep them despite the rules. Data and pay are unchanged.

    ID is the participant's recruiter id or pseudonym.

    \b
    Examples:
      normstudy exclude study.toml 5f3a9c --reason "Wrote that they used a chatbot"
      normstudy exclude study.toml 5f3a9c --keep --reason "The check did not load"
      normstudy exclude study.toml 5f3a9c --undo
    """
    if undo and (keep or reason is not None):
        raise click.UsageError("--undo cannot be combined with --reason or --keep.")
    if not undo and reason is None:
        raise click.UsageError("--reason is required, except with --undo.")
    with open_study_context(study_path, database) as context:
        if reason is None:
            result = decisions.undo_decision(context, participant_id)
            message = "The rules apply to {} again."
        elif keep:
            result = decisions.keep_participant(context, participant_id, reason)
            message = "Kept {}, whatever the rules say."
        else:
            result = decisions.exclude_participant(context, participant_id, reason)
            message = "Excluded {}. Their answers stay stored, and their pay is unchanged."
        list(clean_changed_pairs(context.study, context.database))  # no server may be running
    click.echo(message.format(result.pseudonym))
    if result.previous:
        click.echo(f"Removed the earlier decision that they were {result.previous}.")
    click.echo("`normstudy status` shows the raters that the study still needs.")


@click.command()
@options.study_argument
@click.argument("recruiter_id", metavar="ID")
@click.option("--test-run", is_flag=True, help="It was your own test, so count no withdrawal.")
@options.yes_option
@options.database_option
def erase(
    study_path: Path, recruiter_id: str, test_run: bool, yes: bool, database: str | None
) -> None:
    """Permanently delete a participant's id and answers. ID is the one that they entered with."""
    with open_study_context(study_path, database) as context:
        if not yes:
            click.confirm(f'Permanently delete all answers of "{recruiter_id}"?', abort=True)
        if not (erase_test_run if test_run else erase_participant)(context, recruiter_id.strip()):
            raise NormstudyError(
                f'No participant has the id "{recruiter_id}". The dashboard lists the participants.'
            )
        JobQueue(context.database).delete_results(DASHBOARD_SCOPE)
    click.echo("Erased. Earlier exports and backups still contain the answers, so replace them.")


@click.command()
@options.study_argument
@click.argument("file", type=options.OUTPUT_FILE)
@options.database_option
def backup(study_path: Path, file: Path, database: str | None) -> None:
    """Copy all of a study's data to a new FILE. It is safe while the server is running."""
    count = create_backup(resolve_database_url(study_path, database), file)
    click.echo(f"Wrote {count:,} answers to {file}. It has participant ids, so keep it private.")


@click.command()
@options.study_argument
@click.argument("file", type=options.INPUT_FILE)
@options.database_option
def restore(study_path: Path, file: Path, database: str | None) -> None:
    """Restore a backup FILE into an empty SQLite or Postgres database."""
    result = restore_backup(file, resolve_database_url(study_path, database))
    click.echo(f"Restored {result.answer_count:,} answers.")
    if result.is_wal_missing:
        click.echo(
            f"{file} was copied without its write-ahead log, so it may lack the answers of the "
            "last seconds before the copy."
        )


@click.command()
@options.study_argument
@click.argument("url")
@click.argument("file", type=options.OUTPUT_FILE)
@options.database_option
def move(study_path: Path, url: str, file: Path, database: str | None) -> None:
    """Pause a study, hand it over to the address URL, and write it to a new ZIP FILE.

    While a participant is at work, it only pauses. Bring FILE into a lab, or unzip and serve it.
    The server here then only redirects. Until the study is served at URL, repeating this with its
    own recruit.url undoes the move.

    \b
    Example:
      normstudy move study.toml https://lab.example.org/s/animals animals.zip
    """
    url = relocation.parse_address(url)
    if file.exists():
        raise NormstudyError(f"The file {file} already exists. Specify a new file.")
    with open_study_context(study_path, database) as context:
        if previous_url := relocation.read_new_address(context):
            validate_not_a_copy(context, previous_url)
            relocation.write_address(context.database, url)
        else:
            move_study(context, url)
    time.sleep(relocation.SETTLING_SECONDS)
    write_archive(study_path, resolve_database_url(study_path, database), file)
    click.echo(f"The study is paused, and runs only at {url}.")
    click.echo(f"Wrote {file}. It has participant ids, so keep it private.")
