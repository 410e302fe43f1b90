"""The output of `analyze` and `demo`."""

from pathlib import Path

import click

lazy from normstudy.analysis.cleaning.rules import format_setting
lazy from normstudy.analysis.export.results import FIGURES, REPORT, collect_tables
lazy from normstudy.analysis.report import summary
lazy from normstudy.analysis.result import Analysis


def print_summary(analysis: Analysis, output_directory: Path, *, figures: bool = False) -> None:
    """Print the findings and notes of an analysis, and the names of its output files.

    Parameters
    ----------
    analysis
        The analysis to summarize.
    output_directory
        Where `write_analysis` wrote it.
    figures
        Whether the figures were also written as files.
    """
    if analysis.simulated:
        click.secho(summary.SIMULATED, fg="yellow", bold=True)
    click.echo(f"Read {summary.describe_input(analysis)}")
    for note in analysis.provenance.notes:
        click.echo(f"  {note}")
    click.echo()
    for finding in summary.build_findings(analysis):
        click.secho(f"{finding.headline}.", bold=True)
        for sentence in finding.details:
            click.echo(f"  {sentence}")
    click.echo()
    _print_exclusion_counts(analysis)
    for note in analysis.notes:
        click.echo(f"Note: {note}")
    if analysis.model_name is None:
        click.echo("To score a model, add --model and, for ratings files, --study (its anchors).")
    if analysis.left_out:
        click.echo("Some further analyses were skipped; the report lists them with the reasons.")
    paths = [path for path, table in collect_tables(analysis).items() if table is not None]
    entries = sorted(
        dict.fromkeys("".join(path.partition("/")[:2]) for path in paths),
        key=lambda name: "/" in name,
    )
    names = [*entries, *[f"{FIGURES}/"] * figures]
    click.echo(f"Wrote {', '.join(names)} and the report: {output_directory / REPORT}")


def _print_exclusion_counts(analysis: Analysis) -> None:
    if analysis.raters.empty or analysis.exclusion_counts.empty:
        return
    title = f"Exclusion rules, in order (preset {analysis.cleaning})"
    rows = [(title, "raters", "ratings")]
    for code, label, rater_count, rating_count in analysis.exclusion_counts.to_numpy():
        setting = format_setting(code, analysis.study)
        rows.append((f"  {label}{setting}", f"{rater_count:,}", f"{rating_count:,}"))
    width = max(len(row[0]) for row in rows)
    for rule, raters, ratings in rows:
        click.echo(f"{rule:{width}}  {raters:>7}  {ratings:>9}")
    click.echo()
