"""Measure the resource usage of a function or a command."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from tests.support.processes import build_command


class Usage(NamedTuple):
    """Wall time, CPU time and peak memory. Instances are ordered by wall time."""

    seconds: float
    cpu_seconds: float | None = None
    megabytes: float | None = None


@contextmanager
def create_temporary_directory():
    """Yield the `Path` of a directory that is deleted after the block."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def time_call(function, *args, **kwargs):
    """Call `function` with the arguments, and return the elapsed seconds and its result."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return time.perf_counter() - start, result


def measure_call(function, *args):
    """Call `function` with `args`, and return its `Usage`, with any children's, and its result."""
    start = _read_cpu_seconds()
    seconds, result = time_call(function, *args)
    return Usage(seconds, _read_cpu_seconds() - start), result


def _read_cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def run_program(*command, cwd=None):
    """Run `command` in a new process and return its `Usage`. Exit if it fails."""
    arguments = [sys.executable, "-I", "-S", Path(__file__).with_name("usage.py"), *command]
    result = subprocess.run(list(map(str, arguments)), cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return Usage(*map(float, result.stdout.split()))


def run_command(*arguments, cwd=None, run_count=1):
    """Run `normstudy` with `arguments` `run_count` times, and return the median `Usage`."""
    return median_high(run_program(*build_command(*arguments), cwd=cwd) for _ in range(run_count))
