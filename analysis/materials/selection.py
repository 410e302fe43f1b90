"""Build a study from a category's most frequent words, following Grand et al. (2022)."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import tomlkit
from pydantic import ValidationError

from normstudy.analysis.materials.frequencies import read_frequencies
from normstudy.analysis.models.interface import MissingAnchorError, Model, RatingQuery
from normstudy.errors import NormstudyError, format_list
from normstudy.io.delimited import normalize_column_name
from normstudy.io.table import read_sheets, split_header
from normstudy.names import normalize_name
from normstudy.study.items.category import MIN_ITEMS
from normstudy.study.schema import Pair, Study

_CANDIDATE_COLUMNS = {"word", "words", "item", "items", "candidate", "candidates"}
_MAX_TITLE_ROWS = 3  # further down, "word" is a candidate rather than a column name


class Selection(NamedTuple):
    """A study file's text, its items in descending order of frequency, and notes for the user."""

    text: str
    items: list[str]
    notes: list[str]


def build_study_from_candidates(
    template: str,
    candidates: Path,
    frequencies: Path,
    *,
    count: int,
    model: Model | None = None,
    low: Sequence[str] = (),
    high: Sequence[str] = (),
) -> Selection:
    """Fill a study template with the most frequent candidates.

    Parameters
    ----------
    template
        TOML with the category "animals" and the feature "size".
    candidates
        The word list. Its file stem names the category.
    frequencies
        The frequency table.
    count
        The number of items to select.
    model
        If given, candidates outside its vocabulary are skipped.
    low, high
        Anchors that replace those of "size".

    Raises
    ------
    NormstudyError
        If a file is invalid, too few candidates are usable, or the study would be invalid.
    """
    document = tomlkit.parse(template)
    category = document["categories"].pop("animals")
    pair = Pair(candidates.stem, high[0] if high else "size")
    if high:
        feature = document["features"].pop("size")
        feature.update(low=list(low), high=list(high))
        document["features"][pair.feature] = feature
    document["title"] = f"{pair.category}: {pair.feature}".capitalize()
    category.update(noun="item", features=[pair.feature])
    document["categories"][pair.category] = category
    anchors = _validate_study(document).features[pair.feature]

    words, notes = read_candidates(candidates)
    items, ranking_notes = _rank_words(RatingQuery(pair, words, anchors), frequencies, model)
    notes += ranking_notes
    if len(items) < MIN_ITEMS:
        message = f"A category needs {MIN_ITEMS} items, and {candidates} gives {len(items)}."
        raise NormstudyError(" ".join([message, *notes]))
    if len(items) < count:
        notes.append(f"Only {len(items):,} candidates are usable, of the {count:,} requested.")
    category["items"] = tomlkit.item(items[:count]).multiline(True)
    _validate_study(document)
    return Selection(tomlkit.dumps(document), items[:count], notes)


def read_candidates(path: Path) -> tuple[list[str], list[str]]:
    """Read the column named "word" or "item", or else the table's only column or row.

    Returns
    -------
    words : list of str
        The candidates, without duplicates.
    notes : list of str
        Notes on cells that could be either a column name or a candidate.

    Raises
    ------
    NormstudyError
        If there are several columns and none has such a name.
    """
    titles, header, body = split_header(next(read_sheets(path, _is_header), iter(())), _is_header)
    above, rows = [row.cells for row in titles], [row.cells for row in body]
    notes = []
    if header and len(above) <= _MAX_TITLE_ROWS and (above or rows):
        index = next(index for index, name in enumerate(header) if _is_header([name]))
        words = [cells[index] for cells in rows if len(cells) > index]
        if len(header) == 1:
            skipped = format_list(filter(None, chain(*above, header)))
            notes.append(f"Read as a header, not as candidates: {skipped}.")
            if (name := header[0]) in words:
                notes.append(f'Further down, "{name}" is a candidate. If it is not, remove it.')
    else:
        rows = [list(filter(None, cells)) for cells in (*above, header, *rows) if cells]
        if len(rows) > 1 and max(map(len, rows)) > 1:
            raise NormstudyError(f'{path} has several columns. Name the one to read "word".')
        words = list(chain(*rows))
    distinct: dict[str, str] = {}
    for word in filter(None, words):
        distinct.setdefault(normalize_name(word), word)
    return list(distinct.values()), notes


def _is_header(cells: Sequence[str]) -> bool:
    return not _CANDIDATE_COLUMNS.isdisjoint(map(normalize_column_name, cells))


def _rank_words(query: RatingQuery, path: Path, model: Model | None) -> tuple[list[str], list[str]]:
    """Return the usable items of `query`, stably sorted by frequency, and notes on the others."""
    column_name, frequencies, duplicates = read_frequencies(path)
    keys = {word: normalize_name(word) for word in query.items}
    ranked = [word for word in keys if keys[word] in frequencies]
    ranked.sort(key=lambda word: -frequencies[keys[word]])
    query = RatingQuery(query.pair, ranked, query.anchors)
    try:
        unknown = model.predict([query]).list_unknown_items(query) if model and ranked else []
    except MissingAnchorError as error:
        raise NormstudyError(f"{error} For `init`, give them with --low and --high.") from None
    duplicated = [word for word in ranked if keys[word] in duplicates]
    groups = {
        f"Skipped, as {path.name} lacks them": [w for w in keys if keys[w] not in frequencies],
        "Skipped, as the model lacks them": unknown,
        f"In several rows of {path.name}, of which the highest was used": duplicated,
    }
    notes = [f'Ranked by the column "{column_name}".'] if column_name else []
    notes += [f"{text}: {format_list(words, limit=50)}." for text, words in groups.items() if words]
    skipped = set(unknown)
    return [word for word in ranked if word not in skipped], notes


def _validate_study(document: tomlkit.TOMLDocument) -> Study:
    try:
        return Study.model_validate(document.unwrap())
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(map(str, details["loc"]))
        cause = details["msg"].removeprefix("Value error, ")
        raise NormstudyError(f"The study would have an error in {key}: {cause}") from None
