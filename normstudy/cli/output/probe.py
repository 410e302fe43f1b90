"""Run a probe, print its result, and write its table."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table

from normstudy.cli.output.progress import show_progress_bar
from normstudy.errors import NormstudyError
lazy from normstudy.analysis.probes.result import ProbeResult
lazy from normstudy.io.writer import write_csv

_MAX_ROWS_SHOWN = 100  # applies only with --out, whose file has every row


def run_probe(probe: Callable[..., ProbeResult], out: Path | None, **options: Any) -> None:
    """Run `probe` with `options`, print the result, and write its table to `out` if given.

    Raises
    ------
    NormstudyError
        If `out` is one of the probe's input files.
    """
    tables = options.get("pairs") or options.get("images") or [options.get("items")]
    input_paths = [Path(name).resolve() for name in (options["model"], *tables) if name]
    if out and out.exists() and out.resolve() in input_paths:
        raise NormstudyError(f"--out {out} is one of the probe's inputs. Choose another path.")
    with show_progress_bar() as progress:
        result = probe(progress=progress, **options)
    click.echo(f"Model: {result.model}\n")
    for summary in result.summaries:
        _print_table(summary, _MAX_ROWS_SHOWN if out else len(summary))
    for finding in result.findings:
        click.secho(finding, bold=True)
    for note in result.notes:
        click.echo(f"Note: {note}")
    if out:
        write_csv(result.table, out)
        click.echo(f"Wrote {out}.")


def _print_table(frame: pd.DataFrame, max_rows: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column_name, dtype in frame.dtypes.items():
        justify: Any = "right" if dtype.kind in "if" else "left"
        table.add_column(str(column_name), justify=justify, overflow="fold")
    visible = frame.head(max_rows).astype(object)
    for row in visible.where(visible.notna(), "").itertuples(index=False):
        table.add_row(*map(_format_cell, row))
    width = None if sys.stdout.isatty() else 1000  # redirected output is not wrapped
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    if len(frame) > max_rows:
        click.echo(f"and {len(frame) - max_rows:,} more rows")
    click.echo()


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < value < 0.001 else f"{value:.3f}"
    return str(value)
