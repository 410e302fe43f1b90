"""The `project` command."""

from pathlib import Path
from typing import Any

import click

from normstudy.cli.hosted import prepare_models, yes_option
from normstudy.cli.options import (
    INPUT_PATH,
    OUTPUT_FILE,
    cleaning_option,
    seed_option,
    simulated_option,
    study_argument,
)
from normstudy.cli.source_options import add_read_options, print_notes
from normstudy.defaults import Cleaning
from normstudy.errors import NormstudyError, format_list
lazy from normstudy.analysis.data.provenance import get_provenance
lazy from normstudy.analysis.prediction import output_paths, projection
lazy from normstudy.analysis.readers import saved_options
lazy from normstudy.analysis.report.methods_hosted import format_methods_file
lazy from normstudy.formatting import format_coefficient, format_percent
lazy from normstudy.io.writer import write_csv, write_file
lazy from normstudy.workflows.sources import load_source

_MAX_PAIRS_SHOWN = 12


@click.command()
@study_argument
@click.option(
    "--model",
    metavar="NAME|PATH",
    help="fast (the default), accurate, a file of word vectors, a Hugging Face model, or "
    "openai:NAME for a hosted one.",
)
@click.option(
    "--fit",
    "rating_paths",
    metavar="RATINGS",
    multiple=True,
    type=INPUT_PATH,
    help="Ratings or means of some items: a file, a directory, or a study file (for its database).",
)
@click.option("--out", required=True, type=OUTPUT_FILE, help="The CSV file to write.")
@add_read_options
@cleaning_option
@seed_option
@simulated_option
@yes_option
def project(
    study_path: Path,
    model: str | None,
    rating_paths: tuple[Path, ...],
    out: Path,
    cleaning: Cleaning | None,
    seed: int,
    simulated: bool,
    yes: bool,
    **options: Any,
) -> None:
    """Predict ratings with a model, without or with some human ones.

    \b
    Examples:
      normstudy project study.toml --out predicted.csv
      normstudy project study.toml --model accurate --fit ratings.csv --out predicted.csv
      normstudy project study.toml --model openai:gpt-4o --out predicted.csv
    """
    out, accuracy_path, methods_path = output_paths.resolve_output_paths(out)
    for name, value in {**options, "simulated": simulated}.items():
        if value and name != "database" and not rating_paths:
            raise NormstudyError(f"--{name.replace('_', '-')} is for ratings, so it needs --fit.")
    with prepare_models([] if model is None else [model], yes=yes) as (models, progress):
        ratings = None
        if rating_paths:
            source = load_source(rating_paths, study=study_path, simulated=simulated, **options)
            ratings, simulated = source.ratings, source.simulated
        result = projection.project(
            study_path,
            model=next(iter(models), None),
            fit=ratings,
            cleaning=cleaning,
            seed=seed,
            progress=progress,
        )
    simulated_column = {"simulated": True} if simulated else {}
    write_csv(result.predictions.assign(**simulated_column), out)
    if ratings is not None:
        options_path = out.with_name(f"{out.stem}_{saved_options.FILE_NAME}")
        saved_options.save_options(get_provenance(ratings), options_path)
        print_notes(note for note in get_provenance(ratings).notes if note not in result.notes)
    if simulated:
        click.echo("These predictions were fitted to simulated raters, not to people.")
    click.echo(f"Predicted {result.predictions['predicted'].count():,} ratings by {result.method}.")
    for path in (accuracy_path, methods_path):
        path.unlink(missing_ok=True)  # a stale file would look like this run's
    if len(result.prompts):
        write_file(methods_path, format_methods_file(result.prompts).encode())
    if rating_paths:
        write_csv(result.accuracy.assign(**simulated_column), accuracy_path)
        _print_accuracy(result)
    elif result.prompts.empty:
        click.echo(
            "They are in the model's units: compare items only within a category-feature pair."
        )
    print_notes(result.notes)
    written_paths = " and ".join(str(p) for p in (out, accuracy_path, methods_path) if p.exists())
    click.echo(f"Wrote {written_paths}. These are predictions, not ratings.")


def _print_accuracy(result: projection.Projected) -> None:
    click.echo("Accuracy on held-out rated items, by category-feature pair:")
    ranked = result.predictions.dropna(subset="rate_next").sort_values("rate_next")
    for row in result.accuracy.head(_MAX_PAIRS_SHOWN).to_dict("records"):
        r, baseline_r = format_coefficient(row["r"]), format_coefficient(row["r_without_ratings"])
        click.echo(
            f"  {row['category']}/{row['feature']}: r = {r} on {row['n_rated']:,} items "
            f"({baseline_r} without ratings), RMSE {row['rmse']:.3g}, "
            f"{format_percent(row['coverage'])} in their 90% intervals."
        )
        in_pair = (ranked["category"] == row["category"]) & (ranked["feature"] == row["feature"])
        if in_pair.any():
            click.echo(f"    Rate next: {format_list(ranked.loc[in_pair, 'item'], limit=5)}.")
    if len(result.accuracy) > _MAX_PAIRS_SHOWN:
        median = format_coefficient(result.accuracy["r"].median())
        click.echo(f"  Over all {len(result.accuracy):,} pairs, the median r is {median}.")
