"""Parameter types, arguments and options shared by several commands."""

from functools import partial
from pathlib import Path
from typing import get_args

import click

from normstudy import defaults

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)

# Like `click.option`, but the help shows the default and the environment variable.
option = partial(click.option, show_default=True, show_envvar=True)

study_argument = click.argument("study_path", metavar="STUDY", type=INPUT_FILE)
out_option = option("--out", required=True, type=OUTPUT_DIRECTORY, help="Output directory.")
seed_option = option("--seed", type=click.IntRange(0), default=defaults.SEED, help="Random seed.")
simulated_option = option("--simulated", is_flag=True, help="Read simulated raters, not real ones.")
yes_option = option("--yes", "-y", is_flag=True, help="Skip the confirmation prompt.")
database_option = option(
    "--database",
    metavar="URL",
    envvar="NORMSTUDY_DATABASE_URL",
    help="Such as postgresql://user@host/name. Defaults to a SQLite file beside the study file.",
)
cleaning_option = option(
    "--cleaning",
    type=click.Choice(get_args(defaults.Cleaning), case_sensitive=False),
    help="The preset of rules for excluding raters and category-feature pairs. Defaults to that of "
    "the study's [exclusions], or standard. The study's thresholds apply under every preset.",
)
port_option = option(
    "--port", type=click.IntRange(1, 65535), default=8000, envvar="NORMSTUDY_PORT", help="TCP port."
)
workers_option = option(
    "--workers",
    type=click.IntRange(1, 64),
    help="Worker processes. Defaults to 1 on SQLite, and one per core (up to 4) on Postgres.",
)
log_file_option = option(
    "--log-file",
    type=OUTPUT_FILE,
    envvar="NORMSTUDY_LOG_FILE",
    help="Append records of launches, payments and erasures to this file, without participant ids.",
)
