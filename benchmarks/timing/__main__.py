"""Time every command, public function, route and job, on a small input and ten times as much.

`--processor` reports CPU time where it is available, which varies less on a loaded machine.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import defaultdict

from benchmarks.measure import create_temporary_directory
from benchmarks.timing import commands, functions, lab_routes, routes
from benchmarks.timing.inputs import write_inputs

SIZE_FACTORS = (1, 10)
TIMERS = {
    "Command": commands.time_commands,
    "Function": functions.time_functions,
    "Route": routes.time_routes,
    "Lab": lab_routes.time_lab_routes,
}


def reset_environment():
    """Unset the user's database, accounts and settings, and allow bytecode caching."""
    for name in list(os.environ):
        if name.startswith(
            ("NORMSTUDY_", "PROLIFIC_", "AWS_", "OPENAI_", "PYTHONDONTWRITEBYTECODE")
        ):
            del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def run_timers(root, tables):
    """Return the usages at each size factor, by table and then by row name."""
    results = {table: defaultdict(list) for table in tables}
    for factor in SIZE_FACTORS:
        directory = root / str(factor)
        directory.mkdir()
        write_inputs(directory, factor)
        for table in tables:
            os.environ["NORMSTUDY_CACHE"] = tempfile.mkdtemp(dir=root)
            for row, usage in TIMERS[table](directory, is_smallest=factor == SIZE_FACTORS[0]):
                print(f"{usage.seconds:8.3f} s at {factor:2}: {row}", file=sys.stderr)
                results[table][row].append(usage)
                os.environ["NORMSTUDY_CACHE"] = tempfile.mkdtemp(dir=root)  # an empty cache per row
    return results


def find_untimed(results, directory):
    expected = {
        "Command": commands.list_commands,
        "Function": functions.get_public_functions,
        "Route": lambda: routes.list_routes(directory),
        "Lab": lambda: lab_routes.list_lab_routes(directory),
    }
    return [
        name
        for table in results
        for name in expected[table]()
        if not any(re.match(rf"{re.escape(name)}($|[ (])", row) for row in results[table])
    ]


def print_tables(results, get_seconds):
    for table, rows in results.items():
        has_memory = table == "Command"
        print(f"| {table} | Small | Ten times | Ratio |" + " Peak memory |" * has_memory)
        print("|---" * (4 + has_memory) + "|")
        for row, usages in rows.items():
            small, *large = map(get_seconds, usages)
            times = [format_duration(large[0]), f"{large[0] / small:.1f}"] if large else ["", ""]
            sizes = [f"{usage.megabytes:,.0f}" for usage in usages if usage.megabytes]
            memory = ["; ".join(sizes) + " MB" * bool(sizes)] * has_memory
            name = re.sub(r" --out \S+|[\w-]+/", "", row) if has_memory else row
            print("|", " | ".join([f"`{name}`", format_duration(small), *times, *memory]), "|")
        print()


def print_fast_commands(results, get_seconds):
    print("| Relative to `import pandas` | Small | Ten times |\n|---|---|---|")
    for row in commands.FAST_COMMANDS:
        usages = zip(results["Command"][row], results["Command"][commands.BASELINE], strict=True)
        ratios = [f"{get_seconds(usage) / get_seconds(baseline):.2f}" for usage, baseline in usages]
        print(f"| `{row}` |", " | ".join(ratios), "|")


def format_duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.1f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processor", action="store_true")
    parser.add_argument("--lab", action="store_true", help="time only the lab's routes and jobs")
    options = parser.parse_args()
    reset_environment()
    with create_temporary_directory() as root:
        results = run_timers(root, ["Lab"] if options.lab else TIMERS)
        untimed = find_untimed(results, root / str(SIZE_FACTORS[0]))

    def get_seconds(usage):
        return (options.processor and usage.cpu_seconds) or usage.seconds

    print_tables(results, get_seconds)
    if "Command" in results:
        print_fast_commands(results, get_seconds)
    if untimed:
        sys.exit(f"No timing row for: {', '.join(untimed)}. Add one in benchmarks/timing/.")


if __name__ == "__main__":
    main()
