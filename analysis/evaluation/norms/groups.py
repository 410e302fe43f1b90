"""Norms for groups of participants, and how the groups differ.

Cleaning is done on all raters together, and the kept raters are then divided.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import BoolArray, FloatArray, Groups, divide_or_nan
from normstudy.analysis.by_pair import build_frame
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.data.matrix import RatingMatrix
from normstudy.analysis.data.schema import PAIR_COLUMNS, concat_by_key
from normstudy.analysis.evaluation.norms.correlations import correlate_columns
from normstudy.analysis.evaluation.norms.differences import Samples, compare_means
from normstudy.analysis.evaluation.summary import SIGNIFICANCE_LEVEL, adjust_p_values
from normstudy.analysis.norms import compute_item_norms
from normstudy.analysis.progress import Progress, iter_with_progress
from normstudy.analysis.stats.reliability import SplitHalf, compute_split_half
from normstudy.analysis.stats.resampling import create_rng
from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.study.schema import Pair

MIN_PARTICIPANTS = 2  # of a group, for its reliability and for a test of an item
_NORM_COLUMNS = ["item", "group", "n", "mean", "sd", "mean_low", "mean_high", "z_mean"]
_CONTRAST_COLUMNS = [*PAIR_COLUMNS, "group", "other_group"]


@dataclass(frozen=True, eq=False)
class GroupResults:
    """The tables of `Analysis` that describe groups, and messages."""

    norms: pd.DataFrame = field(default_factory=pd.DataFrame)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    correlations: pd.DataFrame = field(default_factory=pd.DataFrame)
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)


class _Group(NamedTuple):
    name: str
    norms: pd.DataFrame  # a row for each item of the pair
    samples: Samples
    participant_count: int
    rater_count: int
    halves: SplitHalf


def analyze_groups(
    cleaned: Mapping[Pair, CleanedPair],
    raters: pd.DataFrame,
    column: str,
    *,
    seed: int,
    progress: Progress,
) -> GroupResults:
    """Compute each group's norms and reliability, and compare each two groups.

    Parameters
    ----------
    cleaned
        The cleaned pairs. Dropped ones are included, since groups that disagree can cause that.
    raters
        The `table` of `RaterFacts`.
    column
        The name of the fact that defines `group`, for messages.
    seed
        The seed of the split halves.
    progress
        Callback, called before each pair.
    """
    norms, summaries, correlations, differences = {}, [], {}, {}
    rows = raters.groupby(PAIR_COLUMNS).indices
    for pair in iter_with_progress(cleaned, "Comparing the groups", progress):
        pair_raters = raters.take(np.asarray(rows.get(pair, []), int)).set_index("rater")
        groups = list(_iter_groups(pair, cleaned[pair], pair_raters, seed))
        excluded_counts = pair_raters.groupby("group")["excluded"].sum()
        summaries += [_summarize_group(pair, g, excluded_counts[g.name]) for g in groups]
        if groups:
            table = pd.concat(group.norms[group.norms["n"] > 0] for group in groups)
            norms[pair] = table.sort_index(kind="stable")
        groups = [group for group in groups if group.participant_count >= MIN_PARTICIPANTS]
        if len(groups) > 1:
            correlations[pair], differences[pair] = _correlate_groups(groups), _test_items(groups)
    summary = pd.DataFrame(summaries)
    notes = list(_iter_notes(raters, column, bool(correlations)))
    if not correlations:
        return GroupResults(concat_by_key(norms) if norms else pd.DataFrame(), summary, notes=notes)
    tests = concat_by_key(differences)
    tests["p"] = adjust_p_values(tests["p_uncorrected"])
    is_different = (tests["p"] < SIGNIFICANCE_LEVEL).groupby([tests[c] for c in _CONTRAST_COLUMNS])
    counts = is_different.agg(n_tested="size", n_different="sum")
    contrasts = concat_by_key(correlations)
    counts = counts.reindex(pd.MultiIndex.from_frame(contrasts[_CONTRAST_COLUMNS]), fill_value=0)
    contrasts = contrasts.join(counts.reset_index(drop=True))
    return GroupResults(concat_by_key(norms), summary, contrasts, tests, notes)


def _iter_groups(
    pair: Pair, cleaned: CleanedPair, raters: pd.DataFrame, seed: int
) -> Iterator[_Group]:
    kept = raters.reindex(cleaned.kept.raters)
    for name in sorted(kept["group"].dropna().unique()):
        is_member: BoolArray = (kept["group"] == name).to_numpy()
        subset = CleanedPair(cleaned.kept.select(is_member), link_lists=cleaned.link_lists)
        people, distinct = pd.factorize(kept.loc[is_member, "participant"])
        halves = SplitHalf(undefined_reason="the group has one participant")
        if cleaned.is_untested:
            halves = SplitHalf(undefined_reason="the pair is too small to estimate reliability")
        elif len(distinct) >= MIN_PARTICIPANTS:
            rng = create_rng(seed, "group split-half", *pair, name)
            halves = compute_split_half(subset.z, rng=rng, with_ocp=False)
        norms = build_frame(compute_item_norms(subset, with_z_se=False)).assign(group=name)
        samples = _summarize_participants(subset.kept, people)
        yield _Group(name, norms[_NORM_COLUMNS], samples, len(distinct), len(people), halves)


def _summarize_participants(matrix: RatingMatrix, people: np.ndarray) -> Samples:
    """Give each participant one value for an item, even if it was on several of their lists."""
    item_count = len(matrix.items)
    codes, keys = pd.factorize(people[matrix.rater] * item_count + matrix.item)
    values, items = (
        Groups(codes, len(keys)).mean(matrix.rating),
        Groups(keys % item_count, item_count),
    )
    return Samples(items.count.astype(float), items.mean(values), items.compute_sd(values))


def _summarize_group(pair: Pair, group: _Group, excluded_count: int) -> dict[str, object]:
    return {
        **pair._asdict(),
        "group": group.name,
        "n_raters": group.rater_count,
        "n_excluded": excluded_count,
        "n_items": np.count_nonzero(group.samples.n),
        "split_half_r": group.halves.r,
        "reliability": group.halves.reliability,
        "reason": group.halves.undefined_reason,
    }


def _correlate_groups(groups: list[_Group]) -> pd.DataFrame:
    first, second = np.triu_indices(len(groups), 1)
    # Split halves omit an item that has one rater, so `ceiling` would be too high for it.
    z_means = np.column_stack(
        [group.norms["z_mean"].where(group.samples.n >= MIN_PARTICIPANTS) for group in groups]
    )
    scores = pd.DataFrame(correlate_columns(z_means, first, second)).filter(regex="n_items|pearson")
    scores.columns = scores.columns.str.replace("pearson", "r")
    names = np.array([group.name for group in groups], object)
    reliabilities: FloatArray = np.maximum([group.halves.reliability for group in groups], 0)
    ceiling = np.sqrt(reliabilities[first] * reliabilities[second])
    table = pd.DataFrame({"group": names[first], "other_group": names[second]}).join(scores)
    return table.assign(ceiling=ceiling, r_disattenuated=divide_or_nan(table["r"], ceiling))


def _test_items(groups: list[_Group]) -> pd.DataFrame:
    tables = []
    for first, second in combinations(groups, 2):
        is_tested = np.minimum(first.samples.n, second.samples.n) >= MIN_PARTICIPANTS
        samples = (Samples(*(v[is_tested] for v in group.samples)) for group in (first, second))
        items = first.norms["item"][is_tested]
        names = {"item": items, "group": first.name, "other_group": second.name}
        tables.append(pd.DataFrame({**names, **compare_means(*samples)}))
    return pd.concat(tables).sort_index(kind="stable")


def _iter_notes(raters: pd.DataFrame, column: str, is_compared: bool) -> Iterator[str]:
    kept = raters[~raters["excluded"]]
    if count := kept.loc[kept["group"].isna(), "participant"].nunique():
        yield f'In no group, for having no "{column}": {format_count(count, "participant")}.'
    sizes = kept.groupby([*PAIR_COLUMNS, "group"])["participant"].nunique()
    if len(single := sizes[sizes < MIN_PARTICIPANTS].index.unique("group")):
        yield (
            f'Groups by "{column}" that have one rater in a pair get norms there, but no '
            f"reliability or comparison: {format_list(single)}."
        )
    if not is_compared:
        yield (
            f'No groups were compared, since no pair has two groups by "{column}" with '
            f"{MIN_PARTICIPANTS} participants each."
        )
