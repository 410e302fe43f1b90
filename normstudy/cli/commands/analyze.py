"""The `analyze` and `export` commands."""

from pathlib import Path
from typing import Any, get_args

import click

from normstudy.cli.hosted import prepare_models, yes_option
from normstudy.cli.options import (
    INPUT_FILE,
    cleaning_option,
    out_option,
    seed_option,
    simulated_option,
)
from normstudy.cli.output.summary import print_summary
from normstudy.cli.source_options import add_source_options, drop_defaults, print_notes
from normstudy.defaults import FigureFormat
lazy from normstudy.analysis.report import summary
lazy from normstudy.workflows import analyze as analyze_workflow
lazy from normstudy.workflows import export as export_workflow

_FIGURE_FORMAT = click.Choice(get_args(FigureFormat), case_sensitive=False)
_by_option = click.option(
    "--by",
    metavar="COLUMN",
    help="Also give norms for each group of participants, by a question or a file's column.",
)
_participant_columns_option = click.option(
    "--participant-columns",
    metavar="NAME,...",
    help="Columns of ratings files that describe the participants, such as age,gender.",
)


@click.command()
@add_source_options
@out_option
@click.option(
    "--model",
    metavar="NAME|PATH|none",
    multiple=True,
    help="fast (the default, with the models extra), accurate, a file of word vectors, a "
    "Hugging Face model, or openai:NAME for a hosted one. "
    "Repeat it to compare others with the first.",
)
@click.option(
    "--compare",
    type=INPUT_FILE,
    multiple=True,
    help="Correlate the norms with a table of words and numbers, such as published norms or "
    "frequencies. Repeatable.",
)
@_by_option
@_participant_columns_option
@click.option("--figures", type=_FIGURE_FORMAT, help="Also save each figure as a file.")
@cleaning_option
@seed_option
@simulated_option
@yes_option
def analyze(
    out: Path, model: tuple[str, ...], figures: FigureFormat | None, yes: bool, **options: Any
) -> None:
    """Clean ratings into norms, score a model, and write a report.

    SOURCE is a study file (for its database), a ratings file, or a directory of them.

    \b
    Examples:
      normstudy analyze study.toml --out results
      normstudy analyze study.toml --compare frequencies.csv --by gender --out results
      normstudy analyze ratings/ --study study.toml --model glove.txt --out results
    """
    with prepare_models(model, yes=yes) as (models, progress):
        analysis = analyze_workflow.run_analysis(
            out=out, model=models, figures=figures, progress=progress, **drop_defaults(options)
        )
    print_summary(analysis, out, figures=bool(figures))


@click.command()
@add_source_options
@out_option
@_by_option
@_participant_columns_option
@cleaning_option
@seed_option
@simulated_option
def export(out: Path, **options: Any) -> None:
    """Write ratings, norms and a codebook as a Psych-DS package, with raters under pseudonyms.

    SOURCE is a study file (for its database), a ratings file, or a directory of them.

    \b
    Examples:
      normstudy export study.toml --out dataset
      normstudy export survey.csv --rating-columns 'Q1_*' --out dataset
    """
    analysis = export_workflow.export(out=out, **drop_defaults(options))
    click.echo(f"Exported {summary.describe_input(analysis)}")
    print_notes((*analysis.provenance.notes, *analysis.notes))
    click.echo(f"The data set is in {out}")
