"""Select the columns of ratings, where a row has several.

Almost any numeric table can be read as one, which would give wrong norms without an error. So the
numeric columns are taken only if nothing about them suggests otherwise.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from normstudy.analysis.readers.layout import candidates
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.options import match_wildcard
from normstudy.analysis.readers.questions import ImportChoice, QuestionError, build_choice, shorten
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.column_names import METADATA_AFFIX
from normstudy.analysis.readers.table.grid import MissingColumnError
from normstudy.analysis.readers.validation import metadata
from normstudy.errors import format_list
from normstudy.names import normalize_name

_Unlike = dict[Column, bool]  # the result of `metadata.find_unlike_columns`

_RANGE = re.compile(r"(\d+):(\d+)")
_DIGITS = re.compile(r"\d+")
_CODED_NAME = re.compile(r"\d|\]$")
_MATRIX_ROW = re.compile(r"(\D.*)(_\d+|\[.+\])", re.DOTALL)
_LOOP_COLUMN = re.compile(r"\d+(_.+)|(.+)\(\d+\)")
_MAX_FAMILIES_SHOWN = 80


def select_rating_columns(layout: Layout) -> list[Column]:
    """Return the columns that --rating-columns or --names selects, or infer them.

    Raises
    ------
    QuestionError
        If they are ambiguous.
    MissingColumnError
        If there are none.
    """
    grid, names = layout.grid, layout.options.names
    if layout.options.rating_columns:
        return _match_patterns(layout)
    if named := [
        column for column in grid.columns if names and normalize_name(column.name) in names
    ]:
        return named
    if not (columns := find_answer_columns(layout)):
        raise MissingColumnError(
            f"{grid.origin}: no column of ratings was detected. Select them with "
            f"--rating-columns PATTERN. Its columns are {format_list(grid.header, limit=20)}."
        )
    doubtful = metadata.find_doubtful_metadata(layout, columns)
    unlike = {} if _is_one_question(columns) else metadata.find_unlike_columns(layout, columns)
    if problem := _describe_ambiguity(layout, columns, doubtful, unlike):
        raise _build_question(layout, problem, columns, doubtful, unlike)
    return columns


def find_answer_columns(layout: Layout) -> list[Column]:
    """Return the columns that hold numbers or a scale's labels, except metadata."""
    grid, options = layout.grid, layout.options
    filtered = {grid.find(row_filter.column) for row_filter in options.filters}
    free = [
        column
        for column in layout.free
        if column not in filtered
        and column.name.lower().startswith(layout.format.answer_prefix)
        and (column.name or 0 < column.index < len(grid.columns) - 1)
        and (not column.is_metadata or normalize_name(column.name) in options.known_items)
    ]
    numeric, labelled = [c for c in free if c.is_numeric], candidates.find_label_columns(free)
    if len(labelled) <= len(numeric) / 2 or len(_list_texts(labelled)) < 3:
        labelled = []  # such as yes and no
    selected = set(_drop_companions(layout, [*numeric, *labelled]))
    if len(selected) == len(free):
        return free
    # A column that is mostly text may be of the same scale, and must then not be skipped.
    shapes, texts = {_DIGITS.sub("0", column.name) for column in selected}, _list_texts(selected)
    if recoded := "".join(options.recode).casefold():
        texts.update(text for text in _list_texts(free) if f"{text.casefold()}=" in recoded)
    matrices = {match[1] for column in selected if (match := _MATRIX_ROW.fullmatch(column.name))}

    def is_related(column: Column) -> bool:
        if (match := _MATRIX_ROW.fullmatch(column.name)) and match[1] in matrices:
            return bool(column.values)
        if _DIGITS.sub("0", column.name) in shapes:
            return layout.is_plain or not texts.isdisjoint(column.values)
        return not column.is_numeric and _is_mostly_in(column.values, texts)

    return [column for column in free if column in selected or is_related(column)]


def split_headings(layout: Layout, columns: list[Column]) -> list[tuple[str, str]]:
    """Return each column's question and item, if every heading has both and they are distinct."""
    parts = list(map(layout.format.split_heading, columns))
    questions, items = zip(*parts, strict=True)
    has_questions = all(questions) or layout.format.row_kind == "Answers"
    is_valid = has_questions and all(items) and len(set(parts)) == len(parts)
    return parts if is_valid and len(set(items)) >= min(2, len(parts)) else []


def _list_texts(columns: Iterable[Column]) -> set[str]:
    return {text for column in columns for text in column.answers}


def _is_mostly_in(values: list[str], texts: set[str]) -> bool:
    return sum(value in texts for value in values) > len(values) / 2


def _match_patterns(layout: Layout) -> list[Column]:
    """A wildcard skips metadata columns, unless it matches no others."""
    unused, options, selected = layout.unused, layout.options, set[Column]()
    header, free = [column.name for column in unused], set(layout.free)
    for pattern in options.rating_columns:
        names = set(match_wildcard(pattern, header))
        matches = [column for column in unused if column.name in names]
        bounds = _RANGE.fullmatch(pattern if ":" in pattern else f"{pattern}:{pattern}")
        if pattern == "*":
            matches = find_answer_columns(layout) or matches
        elif "*" in pattern:
            own = [c for c in matches if c in free and c.name and not c.is_metadata]
            matches = _drop_companions(layout, own) or matches
        elif bounds and not matches:
            matches = [c for c in unused if int(bounds[1]) <= c.index + 1 <= int(bounds[2])]
        if matches:
            options.matched.add(pattern)
        selected.update(matches)
    if not selected:
        raise MissingColumnError(
            f'--rating-columns "{options.rating_columns[0]}" matches no column of '
            f"{layout.grid.origin}. Its columns are {format_list(header, limit=30)}."
        )
    return candidates.sort_columns(selected)


def _drop_companions(layout: Layout, columns: list[Column]) -> list[Column]:
    """Drop columns such as ant_rt, if "ant" is another column or their values are off the scale."""
    stems = {c: m[1] or m[2] or "" for c in columns if (m := METADATA_AFFIX.fullmatch(c.name))}
    others = {column for column in columns if column not in stems}
    dropped = {column for column, stem in stems.items() if layout.grid.find(stem) in others}
    dropped.update(metadata.find_outliers(list(stems), others) if stems else ())
    return [column for column in columns if column not in dropped]


def _describe_ambiguity(
    layout: Layout, columns: list[Column], doubtful: list[Column], unlike: _Unlike
) -> str:
    names, format = [column.name for column in columns], layout.format
    if doubtful:
        listed = format_list(column.name for column in doubtful)
        return f"These are named like metadata, but their values are like ratings: {listed}."
    if len(columns) > 3 and (outliers := metadata.find_outliers(columns, columns)):
        return f"These are far outside the others' range: {format_list(c.name for c in outliers)}."
    if not layout.uses_headings:
        return "Each that is selected becomes a feature."
    if layout.is_plain:
        if not layout.grid.columns[-1].name or not all(names):
            return "A column has values but no name."
        counts = Counter(map(normalize_name, filter(None, layout.grid.header)))
        if repeated := {n for n in counts if counts[n] > 1} - set(map(normalize_name, names)):
            return f"Several columns are named {format_list(sorted(repeated))}."
    if layout.options.extract or _is_one_question(columns):
        return ""
    items_by_question = defaultdict(set)
    for question, item in split_headings(layout, columns):
        items_by_question[question].add(item)
    if len(set(map(frozenset, items_by_question.values()))) != 1:
        if format.get_group and not layout.is_plain:
            return "They are separate questions."
        if max(1, len(names) / 2) < sum(bool(_CODED_NAME.search(n)) for n in names) < len(names):
            return "Most are numbered, but not all."
    listed = format_list(shorten(column.label or column.name) for column in unlike)
    return f"These are unlike the others, and may not be ratings: {listed}." if unlike else ""


def _is_one_question(columns: list[Column]) -> bool:
    """Return whether the columns are the rows of one matrix, or the iterations of one loop."""
    for rule in (_LOOP_COLUMN, _MATRIX_ROW):
        matches = (rule.fullmatch(column.name) for column in columns)
        keys = {match and (match[1] or match[2]) for match in matches}
        if len(keys) == 1 and None not in keys:
            return True
    return len(columns) == 1


def _build_question(
    layout: Layout, problem: str, columns: list[Column], doubtful: list[Column], unlike: _Unlike
) -> QuestionError:
    """Suggest the families of columns that have the scale of the largest."""
    grid, families = layout.grid, list(candidates.group_families(columns).values())
    groups = [members for members in families if len(members) > 1]
    if sum(map(len, groups)) <= len(columns) / 3:
        groups = [columns]
    largest = max(groups, key=len)
    outliers = {c for each in groups if len(each) > 3 for c in metadata.find_outliers(each, each)}
    same_scale = [c for each in groups if _has_same_scale(each, largest) for c in each]
    same_scale = [column for column in same_scale if column not in outliers] or largest
    # A survey's other questions can share the scale, or have names in the same sequence.
    unlike = metadata.find_unlike_columns(layout, candidates.sort_columns(same_scale)) | unlike
    likely = [column for column in same_scale if not unlike.get(column)] or same_scale
    alike = [column for column in same_scale if column not in unlike]
    # Qualtrics's legacy format records 1 for each text screen that was shown.
    varying = [column for column in likely if column.values != ["1"]]
    constant_names = format_list(column.name for column in likely if column.values == ["1"])

    def describe_selection(selected: list[Column]) -> str:
        omitted = candidates.sort_columns(set(same_scale) - set(selected))
        names = format_list(shorten(column.label or column.name) for column in omitted)
        return "Those that share one scale" + f", without {names}" * bool(names)

    selections = {
        "All these": [*likely, *doubtful] if doubtful else [],
        **{describe_selection(selected): selected for selected in (likely, alike, same_scale)},
        f"The same without {constant_names}, where every value is 1": varying,
        "The largest group": [column for column in largest if column not in outliers],
        "All that are listed": columns,
    }
    choices = dict[str, ImportChoice]()
    for description, selected in selections.items():
        if selected and (text := candidates.format_selection(grid, selected)):
            choice = build_choice(f"{description} ({len(selected):,})", rating_columns=text)
            choices.setdefault(text, choice)
    if any(column.label for column in columns) and len(columns) <= _MAX_FAMILIES_SHOWN:
        families = [p for f in families for p in ([f] if _is_one_question(f) else [[c] for c in f])]
    lines = [f"Which columns of {grid.origin.name} are the ratings? {problem}"]
    shown = sorted(families, key=len)[-_MAX_FAMILIES_SHOWN:]
    for members in sorted(shown, key=lambda members: members[0].index):
        text = candidates.format_selection(grid, members)
        suffix = f'; "{shorten(members[0].name, 70)}"' if _RANGE.match(text) else ""
        lines.append(f"  {text} ({len(members):,}): {candidates.describe_columns(members)}{suffix}")
    if len(families) > len(shown):
        lines.append(f"  and {len(families) - len(shown):,} smaller groups")
    return QuestionError("\n".join(lines), *choices.values())


def _has_same_scale(columns: list[Column], reference: list[Column]) -> bool:
    if not reference[0].is_numeric:
        return _is_mostly_in(list(_list_texts(columns)), _list_texts(reference))
    # Ranges are compared by width, since the codes of a block can be offset.
    width, reference_width = (
        max(c.summary.high for c in each) - max(min(c.summary.low for c in each), 0)
        for each in (columns, reference)
    )
    is_narrower = len(columns[0].codes) > 10 and width < reference_width / 3
    is_wider = width > 3 * reference_width and bool(metadata.find_outliers(columns, reference))
    return columns[0].is_numeric and not (is_narrower or is_wider)
