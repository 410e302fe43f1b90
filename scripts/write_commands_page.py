"""Generate docs/commands.md from the commands' help: python scripts/write_commands_page.py."""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from normstudy.cli import main

PAGE_PATH = Path(__file__).parents[1] / "docs" / "commands.md"
MIN_SHARED_COUNT = 3  # an option of this many commands is joined once, under "Shared options"
INTRODUCTION = """\
<!-- Written by scripts/write_commands_page.py from the commands' help. Edit the help. -->
# Commands

Add `--help` to any command to see its part of this page. `STUDY` is a [study file](study-file.md).
A command that fails prints the cause and a hint, and exits with a nonzero status."""

Row = tuple[str, str]


def render_page() -> str:
    root = click.Context(main, info_name="normstudy")
    contexts = list(_iter_commands(root))
    counts = Counter(row for context in contexts for row in _get_option_rows(context))
    # The meaning of --out differs between commands, so each lists its specific.
    shared = [row for row in counts if counts[row] >= MIN_SHARED_COUNT and "--out " not in row[0]]
    parts = [
        INTRODUCTION,
        _render_table("Command", [_build_contents_row(context) for context in contexts]),
        *(part for context in contexts for part in _render_section(context, shared)),
        "## Shared options",
        "[Importing](importing.md#options) explains those for reading ratings files.",
        _render_table("Option", shared),
        "## Global options",
        "These precede the command: `normstudy --log-file lab.log pay study.toml`.",
        _render_table("Option", _get_option_rows(root)),
    ]
    return "\n\n".join(parts) + "\n"


def _iter_commands(context: click.Context) -> Iterator[click.Context]:
    for name, command in getattr(context.command, "commands", {}).items():
        yield (child := click.Context(command, context, name))
        yield from _iter_commands(child)


def _get_name(context: click.Context) -> str:
    return context.command_path.removeprefix("normstudy ")


def _build_contents_row(context: click.Context) -> Row:
    link = f"[`{_get_name(context)}`](#{_get_name(context).replace(' ', '-')})"
    return link, context.command.get_short_help_str(limit=200)


def _render_section(context: click.Context, shared: list[Row]) -> Iterator[str]:
    yield f"## {_get_name(context)}"
    yield f"`{context.command_path} {' '.join(context.command.collect_usage_pieces(context))}`"
    yield from map(_render_paragraph, inspect.cleandoc(context.command.help or "").split("\n\n"))
    options = _get_option_rows(context)
    if specific := [row for row in options if row not in shared]:
        yield _render_table("Option", specific)
    if names := [re.findall(r"--[\w-]+", row[0])[0] for row in options if row in shared]:
        joined = ", ".join(f"`{name}`" for name in names)
        line = f"[Shared options](#shared-options): {joined}."
        yield textwrap.fill(line, 100, break_on_hyphens=False)


def _render_paragraph(text: str) -> str:
    """Fence a paragraph that starts with a backspace, which Click prints verbatim."""
    if not text.startswith("\b"):
        return text
    verbatim = textwrap.dedent(re.sub(r"\x08\n(Examples?:\n)?", "", text))
    return f"```{'sh' if verbatim.startswith('normstudy') else 'text'}\n{verbatim}\n```"


def _get_option_rows(context: click.Context) -> list[Row]:
    options = [param for param in context.command.params if isinstance(param, click.Option)]
    records = [record for option in options if (record := option.get_help_record(context))]
    return [(f"`{names.removesuffix(' RANGE')}`", _format_help(text)) for names, text in records]


def _format_help(text: str) -> str:
    """Convert Click's trailing [default: 8000; 1<=x<=65535] to sentences."""
    description, _, extras = text.partition("  [")
    sentences = map(_format_extra, filter(None, re.split(r"; |\]  \[", extras.removesuffix("]"))))
    return " ".join([re.sub(r"(?<!\w)'([^']+)'", r"`'\1'`", description), *sentences])


def _format_extra(extra: str) -> str:
    label, _, value = extra.partition(": ")
    if value:
        return f"{'Environment variable' if label == 'env var' else label.capitalize()}: `{value}`."
    return "Required." if extra == "required" else f"Range: `{extra}`."


def _render_table(column_name: str, rows: list[Row]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    return f"| {column_name} | Meaning |\n|---|---|" + "".join(f"\n| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
