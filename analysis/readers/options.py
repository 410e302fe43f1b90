"""Parse and validate the options of `read_ratings`.

They are first converted to `OptionTexts`, their form on the command line. That form is what a
question adds to, and what is saved and printed. Parsing it gives `ReadOptions`.
"""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from normstudy.analysis.data.schema import COLUMNS, NAME_COLUMNS, TRIAL_COLUMNS
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.table.column_names import FEATURE, match_name
from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io.delimited import normalize_column_name
from normstudy.names import normalize_name
from normstudy.study.schema import Study

MEASURE_ROLES = (*TRIAL_COLUMNS, "seconds")
ROLES = (*COLUMNS, "mean", "labels", "best", "worst", "options", *MEASURE_ROLES)
# In --columns, these stand for a value that is not in a cell.
ROW, FILE, SHEET, COLUMN = "@row", "@file", "@sheet", "@column"
REPEATS = ("first", "last", "mean")
FILTER_OPTIONS = ("keep", "drop", "reverse")
# A repeated option of these adds to the earlier ones. Any other replaces them.
REPEATABLE_OPTIONS = ("columns", *FILTER_OPTIONS, "recode", "missing", "unknown")
OPTION_NAMES = (
    *REPEATABLE_OPTIONS,
    *("rating_columns", "sheet", "names", "extract", "scale", "repeats", "pool"),
    *("encoding", "separator"),
)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}

StrPath = str | PathLike[str]
ValuesOption = str | float | Iterable[str | float] | None
FilterOption = str | Iterable[str] | Mapping[str, ValuesOption] | None
RecodeOption = str | Iterable[str] | Mapping[str, float | str] | Mapping[int, float] | None
OptionTexts = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class RowFilter:
    """One column's values in --keep, --drop or --reverse, such as --drop rater=p1,p2."""

    option: str
    column: str
    values: tuple[str, ...]
    matched_values: set[str] = field(default_factory=set)  # updated as files are read

    def __str__(self) -> str:
        return f"--{self.option} {self.column}={','.join(self.values)}"


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The parsed options of one `read_ratings` call, and its log. See docs/importing.md."""

    study: Study | None
    columns: Mapping[str, str]
    rating_columns: tuple[str, ...]
    names: Mapping[str, Mapping[str, str]]  # each normalized code's item, and optionally its pair
    extract: re.Pattern[str] | None
    filters: tuple[RowFilter, ...]
    recode: tuple[str, ...]
    missing: tuple[str, ...]
    unknown: tuple[str, ...]
    scale: tuple[float, float] | None
    repeats: str | None
    pool: bool
    import_log: ImportLog
    participant_columns: tuple[str, ...] = ()
    is_provisional: bool = False  # whether `recode` may have placeholders, during an inspection
    matched: set[str] = field(default_factory=set)  # of `recode` and `rating_columns`, so far

    @cached_property
    def known_items(self) -> set[str]:
        """The normalized items of the study, and the codes of --names."""
        categories = self.study.categories.values() if self.study else ()
        return {normalize_name(item) for each in categories for item in each.items} | {*self.names}

    def is_feature(self, name: str) -> bool:
        """Return whether `name` is one of the study's features, or a usual one such as "size"."""
        known = map(normalize_name, self.study.features if self.study else ())
        return normalize_name(name) in known or match_name(FEATURE, name)

    def has_filter(self, *columns: str, option: str | None = None) -> bool:
        """Return whether `option`, or by default --keep or --drop, names one of `columns`."""
        options = (option,) if option else ("keep", "drop")
        named = {normalize_column_name(f.column) for f in self.filters if f.option in options}
        return not named.isdisjoint(map(normalize_column_name, columns))


def convert_options(values: Mapping[str, Any]) -> OptionTexts:
    """Convert keywords of `read_ratings` to their text on the command line, omitting unset ones."""
    for name in values.keys() - OPTION_NAMES:
        hint = suggest_choice(name, OPTION_NAMES)
        raise NormstudyError(f'There is no import option "{name}". {hint}')
    texts = {name: _convert_option(name, value) for name, value in values.items()}
    return {name: texts[name] for name in texts if texts[name]}


def merge_options(first: OptionTexts, second: OptionTexts) -> OptionTexts:
    """Return the options that result when `second` follows `first` on a command line."""
    merged = {**first, **second}
    for name in first.keys() & second.keys() & set(REPEATABLE_OPTIONS):
        merged[name] = (
            tuple(text for text in first[name] if text not in second[name]) + second[name]
        )
    return merged


def to_keywords(texts: OptionTexts) -> dict[str, Any]:
    """Invert `convert_options`."""
    keywords: dict[str, Any] = {n: t[0] if len(t) == 1 else list(t) for n, t in texts.items()}
    for name in keywords.keys() & {"missing", "unknown"}:
        keywords[name] = ",".join(texts[name])
    return keywords | ({"pool": True} if "pool" in texts else {})


def parse_options(
    texts: OptionTexts,
    study: Study | None,
    names: Mapping[str, Mapping[str, str]],
    import_log: ImportLog,
) -> ReadOptions:
    """Parse `texts`. `names` is the table of --names. Raise NormstudyError if one is invalid."""
    repeats = get_option(texts, "repeats")
    if repeats and repeats not in REPEATS:
        raise NormstudyError(f'--repeats must be first, last or mean, got "{repeats}".')
    return ReadOptions(
        study=study,
        columns=dict(entry for text in texts.get("columns", ()) for entry in _parse_columns(text)),
        rating_columns=parse_values(get_option(texts, "rating_columns")),
        names=names,
        extract=_parse_extract(get_option(texts, "extract")),
        filters=_parse_filters(texts),
        recode=texts.get("recode", ()),
        missing=parse_values(",".join(texts.get("missing", ()))),
        unknown=parse_values(",".join(texts.get("unknown", ()))),
        scale=_parse_scale(get_option(texts, "scale")),
        repeats=repeats,
        pool="pool" in texts,
        import_log=import_log,
    )


def get_option(texts: OptionTexts, name: str) -> str | None:
    """Return the text of an option that is not repeatable, or None if it is unset."""
    return texts[name][-1] if name in texts else None


def parse_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return one or more paths as a list. Raise NormstudyError if there are none."""
    if parsed := list(map(Path, [paths] if isinstance(paths, str | PathLike) else paths)):
        return parsed
    raise NormstudyError("paths is empty. Name at least one ratings file or directory.")


def parse_values(values: ValuesOption) -> tuple[str, ...]:
    """Return the values of a scalar, an iterable or a line of CSV, as text."""
    if isinstance(values, str):
        values = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True))
    elif not isinstance(values, Iterable):
        values = [] if values is None else [values]
    return tuple(str(value).strip() for value in values)


def format_values(values: Iterable[object]) -> str:
    """Invert `parse_values`."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(" ".join(str(v).splitlines()) for v in values)
    return line.getvalue()


def parse_separator(text: str | None) -> str | None:
    """Return the character that --separator names, if it is given."""
    separator = text and _SEPARATOR_NAMES.get(text.lower(), text)
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise NormstudyError(f'--separator must be one character, tab or space, got "{text}".')
    return separator


def match_wildcard(pattern: str, texts: Iterable[str]) -> list[str]:
    """Return the `texts` that match `pattern`, ignoring case, with * as the only wildcard."""
    expression = re.compile(".*".join(map(re.escape, normalize_name(pattern).split("*"))))
    return [text for text in texts if expression.fullmatch(normalize_name(text))]


def _convert_option(name: str, value: Any) -> tuple[str, ...]:
    if value is None or value is False:
        return ()
    if isinstance(value, str | PathLike | bool):
        return (str(value),) if value else ()
    if isinstance(value, Mapping) and name in FILTER_OPTIONS:
        return tuple(f"{key}={format_values(parse_values(each))}" for key, each in value.items())
    if isinstance(value, Mapping):
        value = format_values(f"{key}={each}" for key, each in value.items())
    elif name in ("columns", "recode", *FILTER_OPTIONS) and isinstance(value, Iterable):
        return tuple(map(str, value))
    else:
        value = format_values(parse_values(value))
    return (value,) if value else ()


def _parse_columns(text: str) -> Iterable[tuple[str, str]]:
    entries = [entry.partition("=")[::2] for entry in parse_values(text)]
    names = {normalize_name(role): name.strip() for role, name in entries}
    if not all(names.values()) or len(names) < len(entries):
        rule = f"--columns must give each role once, as role=name, got {text!r}."
        raise NormstudyError(f"{rule} For example: --columns rater=subj_id,item=word")
    for role in names.keys() - ROLES:
        raise NormstudyError(f'--columns has no role "{role}". {suggest_choice(role, ROLES)}')
    return names.items()


def _parse_filters(texts: OptionTexts) -> tuple[RowFilter, ...]:
    """Return one filter for each option and column, so that a repeated option adds values."""
    merged: dict[tuple[str, str], tuple[str, ...]] = {}
    for option in FILTER_OPTIONS:
        for text in texts.get(option, ()):
            if text.find("=") <= 0:
                raise NormstudyError(f'Give --{option} as COLUMN=VALUE,..., got "{text}".')
            column, _, values = text.partition("=")
            key = option, column.strip()
            merged[key] = merged.get(key, ()) + (parse_values(values) or ("",))
    return tuple(RowFilter(*key, values) for key, values in merged.items())


def _parse_scale(scale: str | None) -> tuple[float, float] | None:
    if scale is None:
        return None
    try:
        low, high = map(float, parse_values(scale))
    except ValueError:
        low = high = math.nan
    if -math.inf < low < high < math.inf:
        return low, high
    raise NormstudyError(f"--scale needs the lowest and highest rating, as in 1,7, got {scale!r}.")


def _parse_extract(extract: str | None) -> re.Pattern[str] | None:
    if extract is None:
        return None
    try:
        pattern = re.compile(extract)
    except (re.error, OverflowError, RecursionError) as error:
        raise NormstudyError(f"--extract '{extract}' is not a valid regex: {error}.") from None
    named = set(pattern.groupindex)
    if not ("item" in named <= {*NAME_COLUMNS} if named else pattern.groups == 1):
        raise NormstudyError(
            rf"--extract '{extract}' needs one capture group, as in 'images/(.+)\.png', or groups "
            "named item and category, feature or rater, as in '(?P<item>.+)_(?P<feature>.+)'."
        )
    return pattern
