"""The `simulate` and `replay` commands."""

import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import track

from normstudy import defaults
from normstudy.cli.options import (
    INPUT_PATH,
    database_option,
    option,
    out_option,
    seed_option,
    simulated_option,
    study_argument,
)
from normstudy.cli.output.progress import show_progress_bar
from normstudy.cli.source_options import add_source_options, drop_defaults, print_notes
from normstudy.formatting import format_coefficient
lazy from normstudy.analysis.data.provenance import get_provenance
lazy from normstudy.analysis.export.results import write_replay
lazy from normstudy.analysis.readers import read_ratings, saved_options
lazy from normstudy.analysis.report.savings import describe_savings
lazy from normstudy.analysis.report.summary import SIMULATED
lazy from normstudy.analysis.stopping import replay as stopping
lazy from normstudy.study.cost import estimate_study
lazy from normstudy.study.schema import load_study
lazy from normstudy.workflows.planning import simulation
lazy from normstudy.workflows.sources import load_source

_OPEN_PROPORTION = click.FloatRange(0, 1, min_open=True, max_open=True)
_proportion_option = partial(option, type=click.FloatRange(0, 1))


@click.command()
@study_argument
@option("--raters", type=click.IntRange(1, 1_000_000), help="Total raters. Defaults to all slots.")
@_proportion_option(
    "--noisy", default=defaults.NOISY_PROPORTION, help="Proportion of imprecise raters."
)
@_proportion_option(
    "--careless",
    default=defaults.CARELESS_PROPORTION,
    help="Proportion of raters who answer at random or straight-line.",
)
@option(
    "--icc",
    type=_OPEN_PROPORTION,
    help="Mean correlation between two raters. With it, the study's stopping rule applies.",
)
@option("--replay", type=INPUT_PATH, help="Submit the ratings in this file or directory.")
@database_option
@seed_option
def simulate(study_path: Path, replay: Path | None, **settings: Any) -> None:
    """Pilot a study with simulated raters.

    They use the real survey, but never count towards the real quotas or norms. They replace any
    earlier simulated raters.
    """
    study = load_study(study_path)
    ratings = read_ratings([replay], study=study) if replay else None
    console = Console(stderr=True)
    progress = partial(track, console=console, transient=True, disable=not console.is_terminal)
    outcome = simulation.simulate(study_path, replay=ratings, progress=progress, **settings)
    click.echo(f"Simulated raters who finished: {outcome.finished:,}")
    if outcome.unfinished:
        click.echo(f"Unfinished, because the file lacks some answers: {outcome.unfinished:,}")
    if outcome.rejected:
        click.echo(f"Not admitted, because the study is full: {outcome.rejected:,}")
    for pair, (finished, usable, reliability, remark) in sorted(outcome.pairs.items()):
        state = f"{usable:,} usable of {finished:,}, reliability {format_coefficient(reliability)}"
        click.echo(f"  {pair}: {state}; {remark or 'more raters were being recruited'}")
    source = f"{shlex.quote(str(study_path))} --simulated"
    click.echo(f"Next: normstudy analyze {source} --out pilot")
    if study.reliability and not outcome.pairs:
        click.echo("Every slot was open. To follow the stopping rule, add --icc.")
        click.echo(f"To see where each pair would stop: normstudy replay {source} --out savings")


@click.command()
@add_source_options
@out_option
@click.option(
    "--reliability",
    type=_OPEN_PROPORTION,
    help=f"Target reliability. Defaults to the study's, or else {defaults.RELIABILITY}.",
)
@click.option(
    "--min-raters",
    type=click.IntRange(min=2),
    help=f"Minimum raters per task. Defaults to the study's, or else {defaults.MIN_RATERS}.",
)
@click.option("--reward", type=click.FloatRange(0), help="Pay per rater. Defaults to the study's.")
@seed_option
@simulated_option
def replay(out: Path, reliability: float | None, reward: float | None, **options: Any) -> None:
    """Show what stopping by reliability would have saved on complete data.

    SOURCE is a study file (for its database), a ratings file, or a directory of them.

    \b
    Examples:
      normstudy replay study.toml --out savings
      normstudy replay ratings/ --reliability 0.85 --reward 4 --out savings
    """
    min_raters = options.pop("min_raters")
    with show_progress_bar() as progress:
        source = load_source(**drop_defaults(options))
        study = load_study(source.study_path) if source.study_path else None
        ratings, seed, simulated = source.ratings, source.seed, source.simulated
        settings: dict[str, Any] = {"study": study, "min_raters": min_raters, "seed": seed}
        table, *curve = stopping.replay_curve(
            ratings, reliability=reliability, progress=progress, **settings
        )
        paths = write_replay(table.assign(simulated=True) if simulated else table, curve, out)
    saved_options.save_options(get_provenance(ratings), out / saved_options.FILE_NAME)
    print_notes(get_provenance(ratings).notes)
    if reward is None and study and study.recruit and study.recruit.reward:
        reward = float(study.recruit.reward) / estimate_study(study).tasks_per_reward
    if simulated:
        click.echo(SIMULATED)
    click.echo("\n".join(describe_savings(table, price=reward)))
    if reward is None:
        click.echo("To see the saving in money, add --reward AMOUNT.")
    click.echo(f"Wrote {' and '.join(map(str, paths))}.")
