"""The `init`, `check` and `choose` commands."""

import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from normstudy import defaults
from normstudy.cli import options
from normstudy.cli.options import INPUT_FILE, INPUT_PATH, OUTPUT_FILE, option
from normstudy.cli.output.materials import format_materials_check
from normstudy.cli.source_options import add_read_options, print_notes
from normstudy.errors import NormstudyError, format_list
from normstudy.io.writer import write_atomically
lazy from normstudy.analysis.data.provenance import get_provenance
lazy from normstudy.analysis.materials.check import check_materials
lazy from normstudy.analysis.materials.selection import build_study_from_candidates
lazy from normstudy.analysis.models import load_model
lazy from normstudy.analysis.pipeline import analyze
lazy from normstudy.analysis.stopping.assumptions import estimate_assumptions
lazy from normstudy.analysis.stopping.plan import Plan, plan_study
lazy from normstudy.cli.output.estimate import format_estimate
lazy from normstudy.cli.output.plan import format_plan
lazy from normstudy.server.db.storage import EmptyDatabaseError, open_database, resolve_database_url
lazy from normstudy.server.management.amendments import validate_edits
lazy from normstudy.study.cost import estimate_study
lazy from normstudy.study.recruit import validate_completion_url, validate_pay
lazy from normstudy.study.schema import Study, load_study
lazy from normstudy.workflows.collection.tables import collected_ratings
lazy from normstudy.workflows.pair_choice import choose_pairs
lazy from normstudy.workflows.planning.preregistration import format_preregistration
lazy from normstudy.workflows.sources import load_source

_DEFAULT_COUNT = 50
_PLAN_SETTINGS = ("reliability", "standard_error", "exclusion_rate", "unknown_rate")
_proportion_option = partial(option, type=float, metavar="PROPORTION")


@click.command()
@click.argument("path", metavar="[STUDY]", default="study.toml", type=click.Path(path_type=Path))
@option("--candidates", type=INPUT_FILE, help="List of one category's words to select items from.")
@option("--frequencies", type=INPUT_FILE, help="Table of word frequencies, such as SUBTLEX.")
@option("--count", type=click.IntRange(3), help=f"Items to select.  [default: {_DEFAULT_COUNT}]")
@option("--model", metavar="NAME|PATH", help="Select only words in this model's vocabulary.")
@option("--low", metavar="WORD,...", help="Anchors for the low end, replacing those of size.")
@option("--high", metavar="WORD,...", help="Anchors for the high end.")
def init(path: Path, candidates: Path | None, frequencies: Path | None, **selection: Any) -> None:
    """Write a commented study file to start from.

    STUDY defaults to study.toml. With --candidates and --frequencies, its items are the most
    frequent of the candidates.
    """
    if path.suffix.lower() != ".toml":
        path /= "study.toml"
    if path.exists():
        raise NormstudyError(f"{path} already exists. Name a new file: normstudy init new.toml")
    text = (defaults.BUNDLED / "new_study.toml").read_text(encoding="utf-8")
    low, high = _split_words(selection["low"]), _split_words(selection["high"])
    if bool(low) != bool(high):
        raise NormstudyError(
            f"--{'high' if low else 'low'} is missing. Give both --low and --high."
        )
    if candidates and frequencies:
        count = selection["count"] or _DEFAULT_COUNT
        model = load_model(selection["model"]) if selection["model"] else None
        result = build_study_from_candidates(
            text, candidates, frequencies, count=count, model=model, low=low, high=high
        )
        text = result.text
        click.echo(f"Selected {len(result.items):,} items: {format_list(result.items)}.")
        for note in result.notes:
            click.echo(note)
    elif candidates or frequencies or any(selection.values()):
        raise NormstudyError("Selecting items requires both --candidates and --frequencies.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {path}. Edit it, then run: normstudy check {shlex.quote(str(path))}")


def _split_words(text: str | None) -> list[str]:
    return list(filter(None, map(str.strip, (text or "").split(","))))


@click.command()
@options.study_argument
@option(
    "--model", metavar="NAME|PATH", help="List this model's unknown items and outlying anchors."
)
@_proportion_option("--icc", help="Plan from this mean correlation between two raters.")
@option("--pilot", type=INPUT_PATH, multiple=True, help="Plan from this SOURCE of `analyze`.")
@_proportion_option(
    "--reliability", help=f"Target. Defaults to the study's, or else {defaults.RELIABILITY}."
)
@option("--standard-error", type=float, metavar="Z", help="Target for an item's mean z-score.")
@_proportion_option(
    "--exclusion-rate",
    help=f"Excluded raters. Defaults to the pilot's, or else {defaults.CARELESS_PROPORTION}.",
)
@_proportion_option("--unknown-rate", help="Unknown answers. Defaults to the pilot's, or else 0.")
@option("--preregistration", is_flag=True, help="Also print a paragraph for a preregistration.")
@add_read_options
@options.simulated_option
def check(study_path: Path, model: str | None, preregistration: bool, **settings: Any) -> None:
    """Validate a study file, estimate time and cost, and plan the number of raters.

    The shared options, apart from --database, say how to read --pilot.

    \b
    Examples:
      normstudy check study.toml --icc 0.3 --reliability 0.9 --preregistration
      normstudy check study.toml --pilot ratings/ --standard-error 0.2
    """
    study, database = load_study(study_path), settings["database"]
    if database or defaults.get_sqlite_path(study_path).exists():
        url = resolve_database_url(study_path, database)
        with suppress(EmptyDatabaseError), open_database(url) as db:
            validate_edits(db, study)

    estimate = estimate_study(study)
    if study.recruit:
        validate_completion_url(study.recruit)
    if study.recruit and study.recruit.reward:
        validate_pay(study.recruit.service, study.recruit.reward, estimate.minutes)
    lines = [f'"{study.title}" is valid.', *format_estimate(study, estimate)]
    if model and (loaded_model := load_model(model)):
        lines += format_materials_check(loaded_model.name, check_materials(study, loaded_model))
    if plan := _build_plan(study_path, study, **settings):
        lines += format_plan(study, plan)
    if preregistration:
        lines += ["", format_preregistration(study, plan)]
    click.echo("\n".join(lines))


def _build_plan(
    study_path: Path,
    study: Study,
    *,
    icc: float | None,
    pilot: tuple[Path, ...],
    database: str | None,
    **source_options: Any,
) -> Plan | None:
    settings = {name: source_options.pop(name) for name in _PLAN_SETTINGS}
    if pilot:
        if icc is not None:
            raise NormstudyError(f"--icc {icc:g} and --pilot both give the ICC. Give one.")
        database = database if pilot[0].samefile(study_path) else None
        source = load_source(pilot, study=study_path, database=database, **source_options)
        print_notes(get_provenance(source.ratings).notes)
        assumptions = estimate_assumptions(source.ratings, study, simulated=source.simulated)
        return plan_study(study, assumptions, **settings)
    if names := [name for name, value in source_options.items() if value]:
        raise NormstudyError(f"--{names[0].replace('_', '-')} needs --pilot.")
    if icc is not None:
        return plan_study(study, icc, **settings)
    if names := [name for name, value in settings.items() if value is not None]:
        raise NormstudyError(f"--{names[0].replace('_', '-')} needs --icc or --pilot.")
    return None


@click.command()
@options.study_argument
@option("--out", required=True, type=OUTPUT_FILE, help="The main study's file, beside STUDY.")
@option(
    "--percentile",
    type=click.FloatRange(0, 100),
    default=75,
    help="Keep the pairs whose mean rating is above this percentile.",
)
@option("--add", multiple=True, metavar="CATEGORY/FEATURE", help="Also keep this pair.")
@options.simulated_option
@options.database_option
def choose(study_path: Path, out: Path, simulated: bool, database: str | None, **rule: Any) -> None:
    """Write the main study's file from the category-feature pairs of a `choose_pairs` study."""
    norms = analyze(collected_ratings(study_path, database=database, simulated=simulated)).norms
    table = choose_pairs(study_path, norms, out, **rule)
    for pair, mean, is_chosen in table.itertuples(index=False):
        click.echo(f"  {'chosen' if is_chosen else '':8}{mean:.2f}  {pair}")
    qualifier = "simulated raters' " if simulated else ""
    click.echo(f"Wrote {out}, with the {qualifier}choice of {table['chosen'].sum()} pairs.")
