"""A progress bar for interactive terminals."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import console, progress

from normstudy.analysis.progress import Progress, ignore_progress


@contextmanager
def show_progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws a transient bar on stderr, or nothing if that is not a TTY."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("")
        yield lambda description, completed, total: bar.update(
            task, description=description, completed=completed, total=total
        )
