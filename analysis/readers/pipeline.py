"""One pass from the files' grids to the ratings table, which ends at the first open question."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from normstudy.analysis.data import fingerprints, schema
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.readers import exports
from normstudy.analysis.readers.formats import best_worst
from normstudy.analysis.readers.layout import answers, values
from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.layout.roles import complete_layout
from normstudy.analysis.readers.options import ReadOptions, format_values
from normstudy.analysis.readers.questions import QuestionError, build_choice
from normstudy.analysis.readers.sources import Source
from normstudy.analysis.readers.table import rows, texts
from normstudy.analysis.readers.table.column_names import is_true
from normstudy.analysis.readers.table.grid import MissingColumnError
from normstudy.analysis.readers.validation import (
    items,
    pairs,
    repeats,
    scale,
    spellings,
    swapped_ends,
    unread_columns,
)
from normstudy.errors import NormstudyError, format_list

_NUMBERED_ID = re.compile(r"\D*\d{1,4}")


def build_ratings(
    sources: list[Source], options: ReadOptions, *, is_export: bool
) -> tuple[pd.DataFrame, Provenance]:
    """Read `sources` into a validated ratings table.

    Parameters
    ----------
    is_export
        Whether they are normstudy's own exports, whose ratings must be read unchanged.

    Raises
    ------
    QuestionError
        At the first ambiguity.
    NormstudyError
        If a file or an option is invalid.
    """
    import_log = options.import_log
    _validate_participant_columns(sources, options)
    tables, layouts = _read_sources(sources, options, is_export=is_export)
    unread = unread_columns.UnreadColumns(layouts)
    pairs.validate_uncrossed_files(tables, unread.get_source("item"), options)
    ratings = pairs.join_sources(tables, options)
    if not is_export:
        unread_columns.validate_marked_rows(ratings, unread, options)
    unread_columns.validate_numeric_answers(ratings, unread)
    if not is_export:
        ratings = spellings.merge_spellings(ratings, import_log)
        ratings = best_worst.number_tuples(ratings, import_log)
    if options.study and options.study.exclusions.max_unknown is not None and not is_export:
        ratings = _add_unknown_counts(ratings, options)
    unknown = ratings.loc[ratings["rating"] == values.UNKNOWN, schema.NAME_COLUMNS]
    ratings, unrated_items = _drop_unknown_answers(ratings)
    if ratings.empty:
        raise _build_empty_error(options)
    # Provisional numbers count from 1, which need not be within --scale.
    if not (options.is_provisional if options.scale else is_export):
        scale.validate_scales(ratings, options)
    ratings, high_ends = swapped_ends.reverse_swapped_ratings(ratings, options)
    if not is_export:
        ratings = repeats.resolve_participants(ratings, unread, options)
    ratings = repeats.resolve_repeats(ratings, unread, options)
    if not is_export and "tuple" not in ratings:
        unread_columns.validate_unsplit_items(ratings, unread, options)
    raters = {source: texts.list_values(table["rater"]) for source, table in tables.items()}
    flags = filter(None, (source.grid.find("simulated") for source in sources))
    file_counts = Counter(rater for each in raters.values() for rater in each)
    provenance = Provenance(
        files=tuple(_hash_inputs(sources, raters)),
        notes=(*import_log.format_notes(), *high_ends),
        private_notes=import_log.private_notes,
        simulated=any(is_true(text) for column in flags for text in column.values),
        has_pseudonyms=is_export,
        unrated_items=tuple(unrated_items),
        unknown_answers=tuple(map(tuple, unknown.to_numpy())),
        high_ends=tuple(high_ends),
        skipped=tuple(import_log.methods_counts.items()),
        reverse_coded_count=import_log.reverse_coded_count,
        # An id such as p1 in several files need not be one participant.
        reused_ids=any(n > 1 and _NUMBERED_ID.fullmatch(id_) for id_, n in file_counts.items()),
        unresolved_pairs=tuple(pairs.iter_unresolved_pairs(tables, options)),
    )
    optional = [
        *schema.TRIAL_COLUMNS,
        *(schema.DESIGN_COLUMNS if is_export else ["tuple", "n_unknown"]),
    ]
    if is_export:  # keeps the order of the columns, so that a second export equals the first
        ordered = dict.fromkeys([*sources[0].grid.header, *optional])
        optional = [name for name in ordered if name in optional]
    present = [name for name in optional if name in ratings and ratings[name].notna().any()]
    facts = {}
    for name in (name for name in options.participant_columns if name not in present):
        columns = (
            answers.read_participant_column(layout, source.grid, name)
            for source, layout in zip(tables, layouts, strict=True)
        )
        facts[name] = texts.decode_texts(unread.select_rows(columns, ratings)).replace("", None)
    ratings = ratings[[*schema.COLUMNS, *present]].assign(**facts).reset_index(drop=True)
    # The checks above suffice for other tables, and this one takes as long as parsing the file.
    if is_export or "tuple" in present or any("mean" in layout.roles for layout in layouts):
        return schema.validate_ratings(ratings), provenance
    names = {name: texts.decode_texts(ratings[name]) for name in schema.NAME_COLUMNS}
    return ratings.assign(**names), provenance


def _validate_participant_columns(sources: list[Source], options: ReadOptions) -> None:
    first = sources[0].grid
    for name in options.participant_columns:
        lacking = [source.grid.origin.name for source in sources if not source.grid.find(name)]
        if len(lacking) == len(sources):
            columns = format_list(filter(None, first.header), limit=100)
            raise NormstudyError(
                f'{first.origin} has no column "{name}". Its columns are {columns}.'
            )
        options.import_log.add_names(f'Files without the column "{name}"', lacking)


def _read_sources(
    sources: list[Source], options: ReadOptions, *, is_export: bool
) -> tuple[dict[Source, pd.DataFrame], list[Layout]]:
    """Return the answers and the layout of each source that has any."""
    tables, layouts, errors = {}, [], dict[str, MissingColumnError]()
    for source in sources:
        try:
            if layout := _find_layout(source, options, len(sources)):
                layout = exports.add_design_roles(layout) if is_export else layout
                if not (table := _read_answers(layout)).empty:
                    tables[source] = exports.restore_dtypes(table) if is_export else table
                    layouts.append(layout)
        except MissingColumnError as error:
            errors[source.grid.origin.name] = error
    if errors and not tables:
        raise next(iter(errors.values()))
    if errors:
        raise QuestionError(
            f"These files lack a column that the others have: {format_list(errors)}. "
            f"{next(iter(errors.values()))}",
            build_choice("They hold no ratings", drop=f"file={format_values(errors)}"),
        )
    rows.validate_filters_matched(options.filters, sources[0].grid)
    empty_names = (source.grid.origin.name for source in sources if source not in tables)
    options.import_log.add_names("Files with no ratings", empty_names)
    if not tables:
        raise _build_empty_error(options)
    for text in (t for t in (*options.rating_columns, *options.recode) if t not in options.matched):
        name, target = (
            ("recode", "answer") if text in options.recode else ("rating-columns", "column")
        )
        raise NormstudyError(f'--{name} "{text}" matches no {target}. Correct it, or remove it.')
    return tables, layouts


def _find_layout(source: Source, options: ReadOptions, source_count: int) -> Layout | None:
    """Filter the rows of `source`, and return their layout unless none remain."""
    format = source.format
    if (grid := rows.filter_rows(source.grid, options, format.row_kind)).row_count:
        rules = format.iter_skip_rules(grid, options)
        unit = rows.EVENTS if format.row_kind == "Trials" else format.row_kind
        grid = grid.take(rows.apply_rules(rules, grid.row_count, options, unit))
    if not grid.row_count:
        return None
    layout = complete_layout(Layout(grid, format, options), source_count)
    return layout if layout.grid.row_count else None


def _read_answers(layout: Layout) -> pd.DataFrame:
    if (table := answers.extract_answers(layout)).empty:
        return table
    layout.options.import_log.add_note(f"Read as {layout.describe()}.")
    table = items.rename_items(table, layout.options, layout.grid.origin.path)
    table = rows.filter_answers(table, layout.grid, layout.options)
    answers.validate_names(table, layout)
    return table


def _build_empty_error(options: ReadOptions) -> NormstudyError:
    notes = options.import_log.format_notes()
    return NormstudyError(" ".join(["There are no ratings to read.", *notes]))


def _add_unknown_counts(ratings: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Add `n_unknown`, unless nothing shows that the raters could give that answer."""
    is_unknown = ratings["rating"] == values.UNKNOWN
    if not (options.unknown or is_unknown.any()):
        return ratings
    by_rater = is_unknown.groupby([ratings[name] for name in (*schema.PAIR_COLUMNS, "rater")])
    return ratings.assign(n_unknown=by_rater.transform("sum"))


def _drop_unknown_answers(ratings: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[str, str, str]]]:
    """Return the other answers, and the category, feature and name of each item that has none."""
    is_known = ratings["rating"] != values.UNKNOWN
    if is_known.all():
        return ratings, []
    counts = is_known.groupby([ratings[name] for name in (*schema.PAIR_COLUMNS, "item")]).sum()
    return ratings[is_known], sorted(counts.index[counts == 0])


def _hash_inputs(
    sources: list[Source], raters: Mapping[Source, list[str]]
) -> Iterator[fingerprints.Fingerprint]:
    """Hash each file. A single rater's file is numbered, since its name is often their id."""
    raters_by_path = {source.grid.origin.path: set[str]() for source in sources}
    for source, names in raters.items():
        raters_by_path[source.grid.origin.path].update(names)
    for number, (path, ids) in enumerate(raters_by_path.items(), 1):
        name, digest = fingerprints.hash_file(path)
        is_shareable = len(ids) > 1 or schema.ITEM_MEANS in ids
        yield name if is_shareable else f"(ratings file {number})", digest
