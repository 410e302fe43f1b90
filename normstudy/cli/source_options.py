"""The SOURCE... argument, and the options that control how ratings files are read."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any

import click

from normstudy.cli.options import INPUT_FILE, INPUT_PATH, database_option, option
from normstudy.errors import NormstudyError
lazy from normstudy.analysis.readers.options import OPTION_NAMES
lazy from normstudy.analysis.readers.questions import AmbiguousImportError, list_arguments

_condition_option = partial(option, metavar="COLUMN=VALUE,...", multiple=True)
_code_option = partial(option, metavar="CODE,...", multiple=True)
_READ_OPTIONS = (
    option(
        "--columns",
        metavar="ROLE=NAME,...",
        multiple=True,
        help="Source of the rater, item, rating, category, feature, mean, labels, milliseconds, "
        "seconds or failed_checks: a column, several joined by +, @row, @column, @file or @sheet.",
    ),
    option(
        "--rating-columns",
        metavar="PATTERN,...",
        help="Rating columns of a wide table, such as 'Q1_*'.",
    ),
    option("--sheet", metavar="NAME,...", help="Read only these sheets of a workbook."),
    option("--names", type=INPUT_FILE, help="Table that maps item codes or column ids to words."),
    option("--extract", metavar="REGEX", help=r"Extract the item from a code: 'images/(.+)\.png'."),
    _condition_option("--keep", help="Read only the rows that have one of these values."),
    _condition_option("--drop", help="Skip the rows that have one of these values."),
    option(
        "--recode",
        metavar="[PATTERN:]ANSWER=NUMBER,...",
        multiple=True,
        help="Map answers to numbers, in all rating columns or those that match PATTERN.",
    ),
    option(
        "--repeats",
        type=click.Choice(["first", "last", "mean"], case_sensitive=False),
        help="Settle a repeated rating or a repeated participant.",
    ),
    _code_option("--missing", help="Codes for a missing answer, such as -99."),
    _code_option("--unknown", help='Codes for the answer "I do not know it".'),
    option("--scale", metavar="LOW,HIGH", help="Minimum and maximum of the response scale."),
    _condition_option("--reverse", help="Reverse-code the rows that have one of these values."),
    option("--pool", is_flag=True, help="Pool all files and questions into one pair."),
    option("--encoding", metavar="NAME", help="Override the detected encoding, as in cp1254."),
    option("--separator", metavar="CHARACTER|tab|space", help="Override the detected separator."),
    option("--import-options", type=INPUT_FILE, help="The options that an earlier run saved."),
    database_option,
)
_source_argument = click.argument(
    "source", metavar="SOURCE...", nargs=-1, required=True, type=INPUT_PATH
)
_study_option = option("--study", type=INPUT_FILE, help="Study file for imported ratings.")


def add_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with SOURCE..., `--study` and the read options, for `load_source`."""
    return _source_argument(_study_option(add_read_options(command)))


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with the read options only."""

    @wraps(command)
    def run_command(**options: Any) -> None:
        for name in ("missing", "unknown"):
            options[name] = ",".join(options[name]) or None
        try:
            command(**options)
        except AmbiguousImportError as error:
            if not (inspection := error.inspection):
                raise
            raise NormstudyError(
                inspection.format_message(_format_command(inspection.options))
            ) from None

    decorated: Callable[..., None] = run_command
    for add_option in reversed(_READ_OPTIONS):
        decorated = add_option(decorated)
    return decorated


def print_notes(notes: Iterable[str]) -> None:
    """Print each of `notes` on its own line."""
    for note in notes:
        click.echo(f"Note: {note}")


def drop_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user set, so that an export's settings can supply the rest."""
    get_source = click.get_current_context().get_parameter_source
    default = click.core.ParameterSource.DEFAULT
    return {name: value for name, value in options.items() if get_source(name) != default}


def _format_command(import_options: Mapping[str, Any]) -> str:
    """Return the current command, with `import_options` in place of its own."""
    context, arguments, other_options = click.get_current_context(), list[str](), list[str]()
    for parameter in context.command.params:
        name = str(parameter.name)
        is_typed = context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
        if not is_typed or name in (*OPTION_NAMES, "import_options"):
            continue
        value = context.params[name]
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(parameter, click.Argument):
                arguments.append(str(each))
            else:
                other_options += [parameter.opts[0], *([] if each is True else [str(each)])]
    words = [*arguments, *list_arguments(import_options), *other_options]
    return shlex.join(["normstudy", str(context.info_name), *words])
