"""The jobs that inspect and analyze the ratings files of another tool.

Their parameter `options` has the form of `_serialize_options`. It never supplies a path: the only
files read are the job's inputs, in ratings/, names/ and options/.
"""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.progress import Progress
from normstudy.analysis.readers import inspect_ratings, options, saved_options
from normstudy.analysis.readers.questions import (
    PLACEHOLDER,
    ImportChoice,
    TableInspection,
    shorten,
)
from normstudy.errors import NormstudyError
from normstudy.server.jobs.kinds import JobInput
from normstudy.server.jobs.results import write_file_results

MAX_COLUMNS = 300  # in the preview, and in each list of columns
PREVIEW_ROWS = 6
CELL_WIDTH = 60
INSPECTION_TIMEOUT_SECONDS = 300  # a regular expression could otherwise hold a runner for an hour
_SAMPLE_COLUMNS = ["item", "rating", "rater", *PAIR_COLUMNS]


class _InspectionTimeout(BaseException):
    """Not an Exception, which the reader could report as an invalid file or as a question."""


def inspect_files(job: JobInput, progress: Progress) -> None:
    """Write inspection.json, with a preview, the options, and the next question or the ratings."""
    progress("Reading the files", 0, 1)
    texts = _load_options(job)
    with _enforce_timeout(INSPECTION_TIMEOUT_SECONDS):
        inspection = inspect_ratings(_get_source(job), **options.to_keywords(texts))
    result: dict[str, Any] = {
        "options": _serialize_options(texts),
        "table": _describe_table(inspection.tables[0]),
        "table_count": len(inspection.tables),
        "question_count": len(inspection.questions),
    }
    if inspection.questions:  # the later ones assume an answer to the first
        text, choices = inspection.questions[0]
        result["question"] = job.remove_paths(text)
        result["choices"] = [_describe_choice(choice, texts) for choice in choices]
    elif inspection.ratings is not None:
        result["summary"] = _describe_ratings(job, inspection.ratings)
    (job.output_directory / "inspection.json").write_text(json.dumps(result), encoding="utf-8")


def analyze_files(job: JobInput, progress: Progress) -> None:
    """Write the results, and the options with which the files were read."""
    keywords = options.to_keywords(_load_options(job))
    write_file_results(job, progress, _get_source(job), **keywords)
    if "names" in keywords:
        keywords["names"] = Path(keywords["names"]).name
    if keywords:
        path = job.output_directory / saved_options.FILE_NAME
        path.write_text(tomlkit.dumps(keywords), encoding="utf-8")


@contextmanager
def _enforce_timeout(seconds: float) -> Iterator[None]:
    """Without SIGALRM, as on Windows, only the runner's timeout applies."""
    if not hasattr(signal, "SIGALRM"):
        yield
        return

    def raise_timeout(*_: object) -> None:
        raise _InspectionTimeout

    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _InspectionTimeout:
        raise NormstudyError(
            f"Reading the files was stopped after {seconds:g} s. Upload fewer rows or columns, or "
            "simplify any --extract."
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


def _get_source(job: JobInput) -> Path:
    """Return the only file, or else their directory, in which notes and summaries are skipped."""
    first, *others = (job.input_directory / "ratings").iterdir()
    return first.parent if others else first


def _load_options(job: JobInput) -> options.OptionTexts:
    values = dict(job.parameters["options"])
    columns, patterns = values.pop("columns", None), ",".join(values.pop("rating_columns", ()))
    selection = options.convert_options({"columns": columns, "rating_columns": patterns})
    texts = {**selection, **{name: tuple(each) for name, each in values.items() if each}}
    if recode := job.parameters.get("recode"):
        entries = options.format_values(f"{answer}={value}" for answer, value in recode)
        texts["recode"] = (*texts.get("recode", ()), f"*:{entries}" if ":" in entries else entries)
    for path in job.input_directory.glob("options/*"):
        texts = dict(saved_options.load_options(path, texts))
    needs_names = texts.pop("names", None)
    if names_path := next(job.input_directory.glob("names/*"), None):
        texts["names"] = (str(names_path),)
    elif needs_names:
        raise NormstudyError("The saved options use a table of codes and words. Upload it too.")
    return texts


def _serialize_options(texts: options.OptionTexts) -> dict[str, Any]:
    """Return each option's texts, except `names`, split into the values of the form's fields."""
    values: dict[str, Any] = {name: texts[name] for name in texts.keys() - {"names"}}
    patterns = options.parse_values(options.get_option(texts, "rating_columns"))
    values["rating_columns"] = [options.format_values([pattern]) for pattern in patterns]
    entries = (entry for text in texts.get("columns", ()) for entry in options.parse_values(text))
    pairs = (entry.partition("=")[::2] for entry in entries)
    return values | {"columns": {role.strip().lower(): source.strip() for role, source in pairs}}


def _describe_choice(choice: ImportChoice, texts: options.OptionTexts) -> dict[str, Any]:
    """A recoding of all columns is returned as `recode`, whose numbers the member can edit."""
    added, recode = dict(options.convert_options(choice.options)), []
    if isinstance(text := choice.options.get("recode"), str):
        del added["recode"]
        entries = (e.rpartition("=") for e in options.parse_values(text.removeprefix("*:")))
        recode = [(answer, "" if value == PLACEHOLDER else value) for answer, _, value in entries]
    return {
        "description": choice.description,
        "options": _serialize_options(options.merge_options(texts, added)),
        "added": _serialize_options(added),
        "recode": recode,
    }


def _describe_table(table: TableInspection) -> dict[str, Any]:
    names = list(map(str, table.preview.columns[:MAX_COLUMNS]))
    return {
        "name": table.name,
        "format": table.format,
        "row_count": table.row_count,
        "column_count": table.preview.shape[1],
        "columns": names,
        "references": [options.format_values([name]) for name in names if name],
        "rows": _list_rows(table.preview.iloc[:, :MAX_COLUMNS]),
        "candidates": {role: values[:MAX_COLUMNS] for role, values in table.candidates.items()},
    }


def _describe_ratings(job: JobInput, ratings: pd.DataFrame) -> dict[str, Any]:
    sample = ratings[_SAMPLE_COLUMNS].sample(min(len(ratings), PREVIEW_ROWS), random_state=0)
    return {
        "rating_count": len(ratings),
        "rater_count": ratings["rater"].nunique(),
        "item_count": ratings["item"].nunique(),
        "pair_count": len(ratings[PAIR_COLUMNS].drop_duplicates()),
        "range": f"{ratings['rating'].min():g} to {ratings['rating'].max():g}",
        "columns": [name.capitalize() for name in _SAMPLE_COLUMNS],
        "rows": _list_rows(sample.assign(rating=sample["rating"].map("{:g}".format))),
        "notes": [job.remove_paths(note) for note in get_provenance(ratings).notes],
    }


def _list_rows(table: pd.DataFrame) -> list[list[str]]:
    rows = table.head(PREVIEW_ROWS).itertuples(index=False)
    return [[shorten(str(cell), CELL_WIDTH) for cell in row] for row in rows]
