"""Versions of the rating page's wording. An assignment keeps the version that it started with."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, exists, insert, select

from normstudy.server.context.tokens import compute_hash
from normstudy.server.db import settings
from normstudy.server.db.models import FEATURE_SEPARATOR, Assignment, StoredTask, StoredWording
from normstudy.study.items.edits import Change, ChangeKind
from normstudy.study.questions import Question
from normstudy.study.schema import FEATURE_TEXT_KEYS, Pair, Study
from normstudy.study.wording import fill_placeholders

SERVED_WORDING = "served wording"  # name of the setting that holds the current version's id
# The keys of [wording] that can affect an answer.
_VERSIONED_KEYS = {
    *FEATURE_TEXT_KEYS,
    *("noun", "item_label", "attention_check", "unknown", "comment"),
    *("attention_filler", "practice", "practice_end", "play_first"),
}


class WordingVersion(BaseModel):
    """The texts of the rating page, apart from the task's items and anchors."""

    model_config = ConfigDict(frozen=True)

    texts: dict[str, str]  # by key of [wording]
    nouns: dict[str, str]  # by category, where it differs from the default noun
    feature_texts: dict[str, dict[str, str]] = {}  # a feature's own question and instructions
    questions: dict[str, Question]
    comment_box: bool

    @classmethod
    def from_study(cls, study: Study) -> Self:
        """Build the version that `study` defines."""
        nouns = {category: study.get_noun(category) for category in sorted(study.categories)}
        scale_keys = (
            key for name in study.features for key in study.get_scale(name).default_wording
        )
        return cls(
            texts=study.wording.model_dump(include=_VERSIONED_KEYS.union(scale_keys)),
            nouns={name: noun for name, noun in nouns.items() if noun != study.wording.noun},
            feature_texts={
                name: texts
                for name in sorted(study.features)
                if (texts := study.get_own_texts(name))
            },
            questions=study.questions,
            comment_box=study.comment_box,
        )

    @cached_property
    def id(self) -> int:
        """A hash of the content, so a version that is cached by id is never stale."""
        return compute_hash(self.model_dump_json())

    def get_noun(self, category: str) -> str:
        """Return the word for one item of `category`."""
        return self.nouns.get(category, self.texts["noun"])

    def get_feature_text(self, feature: str, key: Literal["question", "instructions"]) -> str:
        """Return the text of `feature`, or else the study's."""
        return self.feature_texts.get(feature, {}).get(key, self.texts[key])

    def format_question(self, pair: Pair) -> str:
        """Return the rating question of `pair` with its noun; other placeholders remain."""
        question = self.get_feature_text(pair.feature, "question")
        return fill_placeholders(question, noun=self.get_noun(pair.category))

    def get_questions(self, *, first_task: bool = True) -> dict[str, Question]:
        """Return the optional questions by name. After the `first_task`, only the comment box."""
        optional = {name: each for name, each in self.questions.items() if not each.required}
        questions = optional if first_task else {}
        if self.comment_box:
            questions["comment"] = Question.model_construct(text=self.texts["comment"])
        return questions

    def iter_texts(self) -> Iterator[tuple[str, str]]:
        """Yield each key of the study file with its text."""
        yield from self.texts.items()
        for category, noun in self.nouns.items():
            yield f"categories.{category}.noun", noun
        for feature, texts in self.feature_texts.items():
            yield from ((f"features.{feature}.{key}", text) for key, text in texts.items())
        for name, question in self.questions.items():
            yield f"questions.{name}.text", question.text
            if question.options:
                yield f"questions.{name}.options", " | ".join(question.options)


def read_wording(connection: Connection, wording_id: int) -> WordingVersion:
    """Read one stored version.

    Parameters
    ----------
    connection
        To the study's database.
    wording_id
        From an assignment, or from the setting `SERVED_WORDING`.

    Returns
    -------
    WordingVersion
    """
    query = select(StoredWording.definition).where(StoredWording.id == wording_id)
    return WordingVersion.model_validate_json(connection.execute(query).scalar_one())


def store_wording(connection: Connection, study: Study, *, simulated: bool = False) -> None:
    """Store the wording of `study`.

    Parameters
    ----------
    connection
        In a `Database.begin_exclusive` transaction.
    study
        The study about to be served.
    simulated
        If set, the version does not become the one that later edits are compared with.
    """
    version = WordingVersion.from_study(study)
    insert_wording(connection, version)
    if not simulated:
        settings.write_setting(connection, SERVED_WORDING, str(version.id))


def insert_wording(connection: Connection, version: WordingVersion) -> None:
    """Store `version` unless it exists, in a `Database.begin_exclusive` transaction."""
    if not connection.scalar(select(exists().where(StoredWording.id == version.id))):
        row = {"id": version.id, "definition": version.model_dump_json()}
        connection.execute(insert(StoredWording), row)


def list_question_changes(connection: Connection, study: Study) -> list[Change]:
    """Compare the rating question of `study` with the one last served to real participants.

    Parameters
    ----------
    connection
        To the study's database.
    study
        The current study file.

    Returns
    -------
    list of Change
        One for each category-feature pair that has assignments, and whose question differs.
    """
    served_id = settings.read_setting(connection, SERVED_WORDING)
    current = WordingVersion.from_study(study)
    if served_id is None or int(served_id) == current.id:
        return []
    served = read_wording(connection, int(served_id))
    groups = select(StoredTask.category, StoredTask.feature).where(
        ~StoredTask.simulated, exists().where(Assignment.task_id == StoredTask.id)
    )
    pairs = {
        Pair(category, feature)
        for category, features in connection.execute(groups.distinct())
        for feature in features.split(FEATURE_SEPARATOR)
    }
    return [
        Change(ChangeKind.QUESTION, *pair, "", "", old, new)
        for pair in sorted(pairs.intersection(study.pairs))
        if (old := served.format_question(pair)) != (new := current.format_question(pair))
    ]
