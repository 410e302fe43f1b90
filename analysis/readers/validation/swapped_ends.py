"""Reverse-code the ratings of raters who saw a scale with its ends swapped."""

from typing import NamedTuple

import pandas as pd

from normstudy.analysis.readers.options import ReadOptions
from normstudy.analysis.readers.questions import QuestionError, build_choice
from normstudy.analysis.readers.table.text_files import parse_json_cell
from normstudy.errors import NormstudyError, format_list
from normstudy.names import normalize_name
from normstudy.study.schema import Study

_MAX_RANGE_OFFSET = 0.2  # as a proportion of the range of all ratings


class _EndLabels(NamedTuple):
    low: str  # empty if the file gives only the high end
    high: str

    def __str__(self) -> str:
        return f"{self.low} to {self.high}" if self.low else self.high


def infer_features(labels: pd.Series, study: Study | None) -> pd.Series:
    """Name the feature of each rating from its scale's labels, whichever end is shown first.

    Returns
    -------
    Series
        The study's feature if exactly one has these anchors, or else text such as "small to big".
        It is missing for a rating without labels.
    """
    by_words, by_text = dict[frozenset[str], str](), {}
    for text, ends in _parse_labels(labels).items():
        features = [
            name
            for name in (study.features if study else ())
            if _get_polarity(ends.low, study, name) * _get_polarity(ends.high, study, name) == -1
        ]
        name = features[0] if len(features) == 1 else str(ends)
        by_text[text] = by_words.setdefault(frozenset(map(normalize_name, ends)), name)
    return labels.astype(object).map(by_text)


def reverse_swapped_ratings(
    ratings: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """Reverse-code the ratings that --reverse selects, or whose labels are swapped.

    Returns
    -------
    ratings : DataFrame
        The ratings, with one direction for each feature.
    high_ends : list of str
        One note for each feature whose high end is known.

    Raises
    ------
    NormstudyError
        If a feature has conflicting labels, or --scale is needed and cannot be inferred.
    """
    is_swapped, high_ends = ratings["reverse_coded"], []
    groups = ratings.groupby("feature", sort=False)["labels"] if "labels" in ratings else ()
    for feature, labels in groups:
        if ends := _parse_labels(labels):
            high = _choose_high_end(str(feature), list(ends.values()), options.study)
            texts = [t for t in ends if normalize_name(ends[t].high) != normalize_name(high)]
            is_swapped = is_swapped | labels.isin(texts).reindex(ratings.index, fill_value=False)
            high_ends.append(f'The high end of {feature} is "{high}".')
    if count := int(is_swapped.sum()):
        values = ratings["rating"]
        total = sum(options.scale) if options.scale else _infer_bounds_sum(ratings, is_swapped)
        operation = f"subtracted from {total:g}" if total else "negated"
        options.import_log.add_count(f"Ratings {operation}, as their ends were swapped", count)
        options.import_log.reverse_coded_count += count
        ratings = ratings.assign(rating=values.mask(is_swapped, total - values))
    return ratings, high_ends


def _parse_labels(labels: pd.Series) -> dict[str, _EndLabels]:
    """Parse each distinct text, by descending frequency. Ties are sorted, not in file order."""
    counts = labels[labels != ""].astype(object).value_counts().sort_index()
    texts = counts.sort_values(ascending=False, kind="stable").index
    return {text: _parse_ends(text) for text in texts}


def _parse_ends(text: str) -> _EndLabels:
    points = parse_json_cell(" ".join(text.split()))
    if isinstance(points, list) and len(points) > 1:
        return _EndLabels(str(points[0]).strip(), str(points[-1]).strip())
    return _EndLabels("", text)


def _get_polarity(word: str, study: Study | None, feature: str) -> int:
    """Return 1 for one of the feature's high anchors, -1 for a low anchor, and otherwise 0."""
    for name, anchors in study.features.items() if study else ():
        if normalize_name(name) == normalize_name(feature):
            is_high = normalize_name(word) in map(normalize_name, anchors.high)
            return is_high - (normalize_name(word) in map(normalize_name, anchors.low))
    return 0


def _choose_high_end(feature: str, variants: list[_EndLabels], study: Study | None) -> str:
    """Return the study's high anchor if it is one of the ends, or else the modal high end."""
    words = {normalize_name(word): word for ends in variants for word in ends if word}
    if len(words) > 2:
        raise NormstudyError(
            f"The feature {feature} was shown with different ends: {format_list(variants)}. Select "
            "the rows of one scale with --keep, or name another column with --columns feature=NAME."
        )
    mode = variants[0].high
    is_other_high = any(_get_polarity(w, study, feature) > 0 for w in words.values() if w != mode)
    if is_other_high or _get_polarity(mode, study, feature) < 0:
        return next((word for key, word in words.items() if key != normalize_name(mode)), mode)
    return mode


def _infer_bounds_sum(ratings: pd.DataFrame, is_swapped: pd.Series) -> float:
    """Infer the sum of a scale's bounds from the range of its ratings, if that is unambiguous."""
    ranges = ratings.groupby("feature")["rating"].agg(["min", "max"])
    low, high = ranges["min"].min(), ranges["max"].max()
    problem = (
        "Some ratings were given with the ends of the scale swapped. Reverse-coding them needs the "
        "scale's minimum and maximum."
    )
    # On one scale, swapped and unswapped ratings together lie about evenly around its middle.
    offsets = (ranges.sum(axis=1) - low - high)[ratings.loc[is_swapped, "feature"].unique()]
    if offsets.abs().max() > max(1, (high - low) * _MAX_RANGE_OFFSET):
        described = (f"{name} ({start:g} to {end:g})" for name, start, end in ranges.itertuples())
        raise QuestionError(
            f"{problem} The features differ in range: {format_list(described)}. If they share one "
            "scale, add --scale=LOW,HIGH. Otherwise read each scale in its own run, with --keep."
        )
    if low < 0 < high and 0.8 <= -low / high <= 1.25:
        return 0
    if (low, high) == (0, 100):
        return 100
    raise QuestionError(problem, build_choice("Those of the ratings", scale=f"{low:g},{high:g}"))
