"""Parse the documentation's Markdown pages, and run their examples."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

from click.testing import CliRunner

from normstudy.cli import main
from tests.support.processes import Server, build_command, find_free_port
from tests.support.public_data import REPOSITORY

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


class Page:
    """A Markdown file, given by its path relative to the repository."""

    def __init__(self, name):
        self.path = REPOSITORY / name
        self.text = self.path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)

    def get_blocks(self, *languages):
        """Return the bodies of the fenced code blocks in `languages`."""
        return [body for language, body in FENCE.findall(self.text) if language in languages]

    def get_lines(self, *languages):
        """Return the lines of those blocks, with backslash continuations joined."""
        return "".join(self.get_blocks(*languages)).replace("\\\n", " ").splitlines()

    def get_commands(self):
        """Return the argument list of each shell command."""
        commands = [shlex.split(line, comments=True) for line in self.get_lines("sh")]
        return [command for command in commands if command]


class ExampleRunner(ExitStack):
    """Runs examples in `directory`, confirms every prompt, and collects the output."""

    def __init__(self, directory, monkeypatch):
        super().__init__()
        self.monkeypatch, self.port, self.output = monkeypatch, find_free_port(), ""
        monkeypatch.chdir(directory)
        monkeypatch.setenv("NORMSTUDY_PORT", str(self.port))

    def run_command(self, command, *, fails=False):
        """Run `command` and return its output. `serve` keeps running, as `self.server`."""
        match command:
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("="))
            case ["normstudy", "serve", *arguments]:
                server = Server(build_command("serve", *arguments), self.port)
                self.server = self.enter_context(server)
            case ["normstudy", *arguments]:
                result = CliRunner().invoke(main, arguments, input="y\n", catch_exceptions=False)
                assert (result.exit_code != 0) == fails, f"{shlex.join(command)}\n{result.output}"
                self.output += result.output
                return result.output
            case _:
                raise AssertionError(f"Unsupported example command: {shlex.join(command)}")
        return ""

    def run_python(self, page):
        """Execute the Python blocks of `page` in one namespace, and return it."""
        namespace = {}
        for block in page.get_blocks("python"):
            exec(compile(block, page.path.name, "exec"), namespace)
        return namespace

    def save_study(self, text):
        """Write study.toml, replacing the example's public URL with that of `self.server`."""
        text = text.replace("https://norms.example.org", f"http://127.0.0.1:{self.port}")
        Path("study.toml").write_text(text, encoding="utf-8")

    def find_missing_output(self, page):
        """Return the output lines that `page` shows and no command printed."""
        return [line for line in page.get_lines("text") if line not in self.output]
