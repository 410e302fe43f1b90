"""Names for the category-feature pairs of files that have no category or feature column."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from normstudy.names import normalize_name
from normstudy.study.schema import Pair, Study

_MAX_NAME_LENGTH = 40


def get_default_pair(study: Study | None) -> Pair:
    """Return the study's only category and only feature, or else "items" and "rating"."""
    categories = {pair.category for pair in study.pairs} if study else set()
    features = {pair.feature for pair in study.pairs} if study else set()
    return Pair(
        categories.pop() if len(categories) == 1 else "items",
        features.pop() if len(features) == 1 else "rating",
    )


class NameHints(NamedTuple):
    """The properties of one file from which its pairs are named, with or without a study."""

    columns: frozenset[str]
    stem: str = ""
    title: str = ""  # the name that distinguishes the file from the others, if any
    is_only_file: bool = False
    questions: tuple[str, ...] = ()
    has_common_question: bool = False  # whether the files have one distinct question in total

    def should_name_by_question(self, study: Study | None) -> bool:
        """Return whether questions name the features. A single question may have a better name."""
        if not self.questions or (len(self.questions) == 1 and self._match_stem(study)):
            return False
        has_better_name = "labels" in self.columns or (study and len(study.pairs) == 1)
        is_too_long = len(self.questions[0]) > _MAX_NAME_LENGTH
        return not (self.has_common_question and (has_better_name or is_too_long))

    def infer_pair(self, study: Study | None) -> Pair:
        """Return the category and feature for rows that lack either."""
        if self.columns & {"category", "feature"} or self.should_name_by_question(study):
            return get_default_pair(study)
        return self._match_stem(study) or self._parse_title(study)

    def _match_stem(self, study: Study | None) -> Pair | None:
        """Find the study's pair that `stem` names, even if it has several underscores."""
        pairs, stem = study.pairs if study else [], normalize_name(self.stem)
        return next((pair for pair in pairs if normalize_name("_".join(pair)) == stem), None)

    def _parse_title(self, study: Study | None) -> Pair:
        if not self.title:
            return get_default_pair(study)
        category, _, feature = self.title.rpartition("_")
        if study and self.is_only_file and len(study.pairs) == 1:
            # pilot_2.csv may hold the ratings of animals/size, but animals_danger.csv does not.
            expected, actual = map(_normalize_pair, (study.pairs[0], Pair(category, feature)))
            if not category or not any(map(operator.eq, expected, actual, strict=True)):
                return study.pairs[0]
        if category and any(map(str.isalpha, feature)):  # the 2 of pilot_2 is not a feature
            return Pair(category, feature)
        return Pair(get_default_pair(study).category, self.title)


class UnresolvedPair(NamedTuple):
    """A pair whose name depends on the study. A field is empty if its file has no such column."""

    hints: NameHints
    category: str
    feature: str
    question: str

    def resolve(self, study: Study | None) -> Pair:
        """Return the name that the pair gets when its file is read with `study`."""
        default = self.hints.infer_pair(study)
        question = self.question if self.hints.should_name_by_question(study) else ""
        return Pair(self.category or default.category, self.feature or question or default.feature)


def resolve_pairs(
    pairs: Iterable[Pair], unresolved_pairs: Iterable[UnresolvedPair], study: Study
) -> list[Pair]:
    """Rename pairs that were read without a study.

    Parameters
    ----------
    pairs
        The current names. A feature that was named by scale labels or by the user is kept.
    unresolved_pairs
        What the reader recorded about each pair.
    study
        The study that was given later.

    Returns
    -------
    list of Pair
        The name that each of `pairs` would have if it had been read with `study`.
    """
    by_pair, by_category = defaultdict(set), defaultdict(set)
    for unresolved in unresolved_pairs:
        old, new = _normalize_pair(unresolved.resolve(None)), unresolved.resolve(study)
        by_pair[old].add(new)
        by_category[old.category].add(new.category)
    resolved = []
    for pair in pairs:
        key = _normalize_pair(pair)
        candidates = by_pair[key] or {Pair(c, pair.feature) for c in by_category[key.category]}
        resolved.append(next(iter(candidates)) if len(candidates) == 1 else pair)
    return resolved


def _normalize_pair(pair: Pair) -> Pair:
    return Pair(*map(normalize_name, pair))
