"""Rename items by --extract and --names."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.readers.options import ReadOptions
from normstudy.analysis.readers.table import texts
from normstudy.analysis.readers.table.grid import Grid
from normstudy.errors import NormstudyError, format_list
from normstudy.names import normalize_name

ItemNames = Mapping[str, str]  # the item, and optionally its category and feature


def read_names(grid: Grid, import_log: ImportLog) -> Mapping[str, ItemNames]:
    """Read the table of --names.

    Returns
    -------
    dict
        The names of each normalized code.

    Raises
    ------
    NormstudyError
        If the table has no column of codes or of words, no rows, or a duplicate code.
    """
    by_key = {column.key: column for column in grid.columns}
    roles = {role: by_key[role] for role in PAIR_COLUMNS if role in by_key}
    others = [column for column in grid.columns if column not in roles.values()]
    words = [by_key[name] for name in ("word", "wort", "name", "item") if name in by_key]
    if len(others) > 2 and not others[0].name:  # row numbers from R or pandas
        others.pop(0)
    if len(others) < 2 or not (words or len(others) == 2):
        raise NormstudyError(
            f'--names {grid.origin} needs a column of codes, and a column "word" or "item". '
            f"Its columns are {format_list(grid.header)}."
        )
    others.sort(key=lambda column: column.key != "code")
    roles["item"] = words[0] if words else others[1]
    codes, names = next(column for column in others if column is not roles["item"]), {}
    if not (words or codes.key in ("code", "") or codes.is_metadata):  # the first row is no header
        names[normalize_name(codes.name)] = {role: column.name for role, column in roles.items()}
    for row in (row for row in range(grid.row_count) if codes[row]):
        if (code := normalize_name(codes[row])) in names:
            raise grid.build_error(row, f'the code "{code}" is listed twice.')
        names[code] = {role: column[row] for role, column in roles.items()}
    if not names:
        raise NormstudyError(f"--names {grid.origin} has no codes. Add one row for each code.")
    if len(others) > 2:
        import_log.add_note(f'--names took its codes from the column "{codes.name}".')
    return names


def rename_items(answers: pd.DataFrame, options: ReadOptions, path: Path) -> pd.DataFrame:
    """Apply --extract and then --names, and skip the items that either does not match.

    Raises
    ------
    NormstudyError
        If an option matches no item of `answers`, which were read from `path`.
    """
    if options.extract:
        matches = filter(None, map(options.extract.search, texts.list_values(answers["item"])))
        extracted = {match.string: match.groupdict() or {"item": match[1]} for match in matches}
        answers = _apply_names(answers, extracted, "--extract", options.import_log, path)
    if options.names:
        codes = texts.list_values(answers["item"])
        names = {code: options.names.get(normalize_name(code), {}) for code in codes}
        answers = _apply_names(answers, names, "--names", options.import_log, path)
    return answers


def _apply_names(
    answers: pd.DataFrame, names: Mapping[str, ItemNames], option: str, log: ImportLog, path: Path
) -> pd.DataFrame:
    codes = texts.list_values(answers["item"])
    complete = {code: parts for code, parts in names.items() if parts and all(parts.values())}
    if not complete:
        raise NormstudyError(f"{option} matches no item of {path}, which has {format_list(codes)}.")
    label, unmatched = f"Items skipped as not matching {option}", sorted(set(codes) - set(complete))
    log.add_names(label, unmatched, methods_label="items outside the chosen set")
    answers = answers[answers["item"].isin(complete)]
    row_codes, items = texts.split_codes(answers["item"])
    columns = {
        role: [complete[item][role] if item in complete else "" for item in items]
        for role in next(iter(complete.values()))
    }
    return answers.assign(
        **{
            role: texts.build_texts(row_codes, each, answers.index)
            for role, each in columns.items()
        }
    )
