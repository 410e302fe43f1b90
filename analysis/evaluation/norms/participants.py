"""Who took part, counted as people: the flow from arrival to analysis, and their replies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

import pandas as pd

from normstudy.analysis.data.participants import (
    get_participant_values,
    is_identifying,
    list_participant_columns,
)
from normstudy.analysis.data.provenance import Provenance
from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io.numbers import parse_number
from normstudy.names import normalize_name

NO_REPLY = "(no reply)"
MAX_LEVELS = 20  # a column with more values may be free text, so it is not shown
MAX_NUMERIC_CODES = 3  # so few distinct one-digit numbers are codes, such as 1 and 2 for gender

_RATER_KEYS = [*PAIR_COLUMNS, "rater"]
_DESIGN_GROUPS = ["list", "swapped", "wording_version"]
_DEMOGRAPHICS_COLUMNS = ["variable", "level", "n", "proportion", "mean", "sd", "minimum", "maximum"]


class Stage(StrEnum):
    """A row of the participant flow, in order."""

    STARTED = "started"
    SCREENED_OUT = "screened_out"
    WITHDREW = "withdrew"
    UNFINISHED = "unfinished"
    FINISHED = "finished"
    EXCLUDED = "excluded"
    DROPPED = "dropped"
    ANALYZED = "analyzed"


_LABELS = {
    Stage.STARTED: "Started the study",
    Stage.SCREENED_OUT: "Screened out by the questions",
    Stage.WITHDREW: "Withdrew, or were erased",
    Stage.UNFINISHED: "Finished no task",
    Stage.FINISHED: "Gave ratings",
    Stage.EXCLUDED: "Excluded from every pair that they rated",
    Stage.DROPPED: "Kept only in pairs that were dropped",
    Stage.ANALYZED: "In the norms",
}
_TOTALS = (Stage.STARTED, Stage.FINISHED, Stage.ANALYZED)


@dataclass(frozen=True, eq=False)
class RaterFacts:
    """What is known about each row of the raters table.

    Attributes
    ----------
    table
        The pair, `rater`, `excluded`, `dropped`, a number for the `participant`, and `group`.
    facts
        Each fact as text, with the same index.
    group_column
        The fact that `group` holds, if any.
    """

    table: pd.DataFrame
    facts: pd.DataFrame
    group_column: str | None

    @property
    def analyzed(self) -> pd.DataFrame:
        """The rows of `table` that count in the norms of a kept pair."""
        return self.table[~(self.table["excluded"] | self.table["dropped"])]


def list_column_names(participant_columns: str | Iterable[str], by: str | None) -> list[str]:
    """Return the distinct names in `participant_columns`, which may be one "a,b", and `by`."""
    if isinstance(participant_columns, str):
        participant_columns = participant_columns.split(",")
    names = {normalize_name(name): name.strip() for name in [*participant_columns, by] if name}
    return list(names.values())


def resolve_group_column(ratings: pd.DataFrame, name: str) -> str:
    """Return the column of `ratings` that `name` means, whatever its letter case.

    Raises
    ------
    NormstudyError
        If it is not a fact about raters.
    """
    names = [*list_participant_columns(ratings), *ratings.columns.intersection(_DESIGN_GROUPS)]
    if matches := [each for each in names if normalize_name(each) == normalize_name(name)]:
        return name if name in matches else matches[0]
    hint = suggest_choice(name, names) if names else "These ratings have none."
    raise NormstudyError(f'--by must name a question or a participant column, got "{name}". {hint}')


def collect_rater_facts(
    ratings: pd.DataFrame,
    raters: pd.DataFrame,
    pairs: pd.DataFrame,
    provenance: Provenance,
    by: str | None,
) -> RaterFacts:
    """Identify the person behind each rater, and look up the facts about them.

    Parameters
    ----------
    ratings
        A validated ratings table.
    raters, pairs
        Those tables of its analysis.
    provenance
        If it has `reused_ids`, an id is a different person in each pair.
    by
        The result of `resolve_group_column`, if there are groups.

    Raises
    ------
    NormstudyError
        If a rater has several values of `by`, or it could identify them.
    """
    table = raters[[*_RATER_KEYS, "excluded"]].merge(pairs[[*PAIR_COLUMNS, "dropped"]], "left")
    names = list_participant_columns(ratings)
    keys = pd.MultiIndex.from_frame(table[_RATER_KEYS])
    facts = pd.DataFrame(index=table.index)
    objects = ratings[[name for name in names if ratings[name].dtype == object]]  # may hold lists
    ratings = ratings.assign(**objects.map(str, na_action="ignore"))
    groups = ratings.groupby(_RATER_KEYS)
    for name in dict.fromkeys([*names, *ratings.columns.intersection(["participant", by or ""])]):
        is_varying = (groups[name].nunique() > 1).any()  # then it describes items or trials
        if name == by or not is_varying:
            facts[name] = get_participant_values(ratings, name, _RATER_KEYS).reindex(keys).array
    ids = facts.get("participant", table["rater"]).astype(object).fillna(table["rater"])
    people = table.assign(rater=ids).groupby(_RATER_KEYS if provenance.reused_ids else ["rater"])
    table = table.assign(
        participant=people.ngroup(), group=_convert_to_text(facts[by]) if by else None
    )
    if by in names and is_identifying(table.groupby("participant")["group"].first()):
        raise NormstudyError(
            f'--by needs groups of participants, but almost each has their own "{by}". It could be '
            "an id, which the report must not show."
        )
    texts = {name: _convert_to_text(facts[name]) for name in names if name in facts}
    return RaterFacts(table, pd.DataFrame(texts, table.index), by)


def count_flow(raters: RaterFacts, provenance: Provenance) -> pd.DataFrame:
    """Count the participants at each stage that `provenance` or the ratings record."""
    table = raters.table
    if table.empty:
        return pd.DataFrame()
    finished, kept, analyzed = (
        rows["participant"].nunique()
        for rows in (table, table[~table["excluded"]], raters.analyzed)
    )
    losses = asdict(provenance.attrition) if provenance.attrition else {}
    counts = {
        Stage.STARTED: finished + sum(losses.values()) if losses else 0,
        **{Stage(name): count for name, count in losses.items()},
        Stage.FINISHED: finished,
        Stage.EXCLUDED: finished - kept,
        Stage.DROPPED: kept - analyzed,
        Stage.ANALYZED: analyzed,
    }
    rows = [
        (stage.value, _LABELS[stage], count, stage not in _TOTALS)
        for stage, count in counts.items()
        if count or stage in (Stage.EXCLUDED, Stage.ANALYZED)
    ]
    return pd.DataFrame(rows, columns=["stage", "label", "n", "is_loss"])


def describe_facts(raters: RaterFacts) -> pd.DataFrame:
    """Summarize each fact over the participants who count in the norms."""
    people = raters.facts.groupby(raters.analyzed["participant"]).first()
    rows = [
        dict(
            zip(
                _DEMOGRAPHICS_COLUMNS,
                (name, level, count, count / len(people), *statistics),
                strict=False,
            )
        )
        for name, replies in people.items()
        for level, count, statistics in _iter_levels(replies)
    ]
    return pd.DataFrame(rows, columns=_DEMOGRAPHICS_COLUMNS)


def _iter_levels(replies: pd.Series) -> Iterator[tuple[str, int, Sequence[float]]]:
    """Yield the numbers as one row, and then each other reply with its count."""
    numbers = replies.dropna().map(parse_number).dropna()
    is_coded = numbers.nunique() <= MAX_NUMERIC_CODES and numbers.isin(range(10)).all()
    if not is_coded and len(numbers) > replies.count() / 2:
        yield "", len(numbers), numbers.agg(["mean", "std", "min", "max"]).tolist()
        replies = replies.drop(numbers.index)
    elif not 0 < replies.nunique() <= MAX_LEVELS or is_identifying(replies):
        return
    counts = replies.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    yield from ((str(level), count, ()) for level, count in counts.head(MAX_LEVELS).items())
    if count := int(replies.isna().sum()):
        yield NO_REPLY, count, ()


def _convert_to_text(values: pd.Series) -> pd.Series:
    """Spell alike the values that differ only in case or spacing, and write 1.0 as 1."""
    spellings, texts = dict[str, str](), {}
    for value in sorted(values.dropna().unique(), key=str):
        is_whole = isinstance(value, float) and value.is_integer()
        text = " ".join(str(int(value) if is_whole else value).split())
        texts[value] = spellings.setdefault(normalize_name(text), text) or None
    return values.astype(object).map(texts).astype("str")
