"""Ask before a command sends anything to a hosted model."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from textwrap import indent

import click

from normstudy.analysis.progress import Progress
from normstudy.cli.output.progress import show_progress_bar
lazy from normstudy.analysis.models import HostedModel, ModelSource
lazy from normstudy.analysis.models.hosted.endpoint import MODEL_PREFIX
lazy from normstudy.analysis.models.hosted.prompts import Quote

yes_option = click.option("--yes", "-y", is_flag=True, help="Accept a hosted model's cost.")


@contextmanager
def prepare_models(
    names: Iterable[str], *, yes: bool
) -> Iterator[tuple[list[ModelSource], Progress]]:
    """Show a progress bar, which a hosted model's confirmation prompt suspends.

    Parameters
    ----------
    names
        The values of --model.
    yes
        Whether to show each quote without asking.

    Yields
    ------
    tuple
        The model sources, and the bar's callback.
    """
    with ExitStack() as stack:
        update_bar = stack.enter_context(show_progress_bar())

        def report_progress(description: str, finished_count: int, total_count: int) -> None:
            update_bar(description, finished_count, total_count)

        def confirm_quote(quote: Quote) -> bool:
            nonlocal update_bar
            stack.close()
            click.echo(f"The first prompt is:\n\n{indent(quote.example, '    ')}\n\n{quote}")
            if not yes:
                click.confirm("Send them? (--yes skips this question.)", abort=True)
            update_bar = stack.enter_context(show_progress_bar())
            return True

        models: list[ModelSource] = [
            HostedModel(name.removeprefix(MODEL_PREFIX), confirm_quote, report_progress)
            if name.startswith(MODEL_PREFIX)
            else name
            for name in names
        ]
        yield models, report_progress
