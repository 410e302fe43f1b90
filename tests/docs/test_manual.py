"""Commands, options and links in the documentation exist. test_examples.py runs the examples."""

import inspect
import re
import runpy
import shlex
from contextlib import suppress
from pathlib import Path

import click
import pytest
import yaml

import normstudy
from normstudy.cli import main
from normstudy.study.responses.base import SCALE_TYPES
from normstudy.study.schema import Study
from tests.support.manual import Page
from tests.support.public_data import REPOSITORY

README = Page("README.md")
DOC_PAGES = list(map(Page, sorted((REPOSITORY / "docs").glob("*.md"))))
PAGES = [README, *DOC_PAGES, Page("CONTRIBUTING.md")]
REFERENCE = Page("docs/commands.md")
MANUAL = "\n".join(page.text for page in PAGES if page.path != REFERENCE.path)

parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path.name)


@pytest.fixture
def parse_command(monkeypatch):
    """Parse a command line as normstudy does, without checking that files exist."""
    monkeypatch.setattr(click.Path, "convert", lambda _, value, *__: Path(value))

    def parse_line(line, *, in_prose=False):
        if in_prose:  # where [--pilot N] stands for an optional number
            line = re.sub(r"\b(N|AMOUNT)\b", "2", re.sub(r"[][]", "", line))
        command, arguments = main, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
            _, command, arguments = command.resolve_command(click.Context(command), arguments)
        if arguments or not in_prose:  # prose may name a command without its arguments
            with suppress(click.exceptions.Exit):  # raised by --help
                command.make_context("normstudy", arguments)

    return parse_line


def find_inline_code(page):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", page.prose)]


@parametrize_pages
def test_documented_commands_parse(page, parse_command):
    snippets = [(line, False) for line in page.get_lines("sh", "ini")]
    snippets += [(code, True) for code in find_inline_code(page) if "[OPTIONS]" not in code]
    for text, in_prose in snippets:
        if match := re.match(r"(?:[^#]*?[ /])??normstudy (?!\s*#)(.+)", text):
            try:
                parse_command(match[1], in_prose=in_prose)
            except click.UsageError as error:
                pytest.fail(f"{text}\n{error.format_message()}")


@pytest.mark.parametrize(
    "line",
    [
        "analyse study.toml --out results",
        "analyze study.toml",
        "analyze study.toml --output results",
        "analyze study.toml --out results --cleaning strict",
        "probe neighbours --count 3",
        "serve",
    ],
)
def test_invalid_command_fails_to_parse(line, parse_command):
    with pytest.raises(click.UsageError):
        parse_command(line)


@parametrize_pages
def test_documented_options_exist(page):
    known = set(re.findall(r"--[\w-]+", REFERENCE.text))
    matches = [re.match(r"--[\w-]+", code) for code in find_inline_code(page)]
    assert {option[0] for option in matches if option} <= known


def test_command_reference_is_up_to_date():
    script = "scripts/write_commands_page.py"
    expected = runpy.run_path(str(REPOSITORY / script))["render_page"]()
    assert expected == REFERENCE.text, f"Run .venv/bin/python {script}"


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help_and_is_documented(name):
    assert main.commands[name].help
    assert re.search(rf"(normstudy|make) {name}\b", MANUAL)


def test_every_public_name_is_documented():
    documented = " ".join(find_inline_code(Page("docs/python.md")))
    members = inspect.getmembers(normstudy, callable)
    public = [name for name, _ in members if not name.startswith("_")]
    assert "analyze" in public
    assert [name for name in public if not re.search(rf"\b{name}\b", documented)] == []


def test_every_study_file_key_is_documented():
    schema = Study.model_json_schema()
    sections = [schema, *(part for name, part in schema["$defs"].items() if name != "Wording")]
    sections += [scale_type.model_json_schema() for scale_type in SCALE_TYPES.values()]
    keys = {key for section in sections for key in section.get("properties", ())}
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", MANUAL)] == []


def test_readme_lists_every_page():
    assert [page.path.name for page in DOC_PAGES if page.path.name not in README.text] == []


@parametrize_pages
def test_links_resolve_to_files_and_headings(page):
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.prose):
        name, _, anchor = target.partition("#")
        path = page.path.parent / name if name else page.path
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", Page(path).prose.lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_citation_version_matches_package():
    citation = yaml.safe_load((REPOSITORY / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == normstudy.__version__
