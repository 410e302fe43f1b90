"""The wording and consent texts that a study's participants saw, as a table for the export."""

from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection, select

from normstudy.server.context.slots import HAS_ANSWERS
from normstudy.server.context.wording_versions import WordingVersion, read_wording
from normstudy.server.db.models import FEATURE_SEPARATOR, Assignment, Consent, Rater, StoredTask
from normstudy.study.schema import Pair, Study


class WordingHistory(NamedTuple):
    """Each combination of page wording and consent text, numbered in order of first use."""

    texts: pd.DataFrame  # wording_version, key, text
    version_by_assignment: dict[int, int]
    notes: list[str]  # one for each question that differs between versions or from the study file

    @property
    def has_multiple_versions(self) -> bool:
        """Whether the assignments differ in wording or consent text."""
        return self.texts["wording_version"].nunique() > 1


def read_wording_history(
    connection: Connection, study: Study, *, simulated: bool
) -> WordingHistory:
    """Read the wording of every assignment that has answers.

    Parameters
    ----------
    connection
        To the study's database.
    study
        The current study file.
    simulated
        Whether to read the simulated raters instead of the real ones.

    Returns
    -------
    WordingHistory
        A version has only the key `consent` if release 0.1.0 made its assignments.
    """
    assignments = connection.execute(
        select(Assignment.id, Assignment.wording_id, Rater.consent_digest)
        .add_columns(StoredTask.category, StoredTask.feature)
        .select_from(Assignment)
        .join(Rater)
        .join(StoredTask)
        .where(StoredTask.simulated == simulated, HAS_ANSWERS)
        .order_by(Assignment.started_at)
    ).all()
    versions: dict[tuple[int | None, str], int] = {}
    version_by_assignment = {
        assignment_id: versions.setdefault((wording_id, consent_digest), len(versions) + 1)
        for assignment_id, wording_id, consent_digest, *_ in assignments
    }
    wordings = {key: read_wording(connection, key) for key, _ in versions if key is not None}
    consents = dict(connection.execute(select(Consent.digest, Consent.text)).all())
    rows: list[tuple[int, str, str]] = []
    for (wording_id, consent_digest), version in versions.items():
        rows.append((version, "consent", consents[consent_digest]))
        if wording_id is not None:
            rows += [(version, key, text) for key, text in wordings[wording_id].iter_texts()]

    by_pair: dict[Pair, list[WordingVersion]] = {}
    for category, features, wording_id in dict.fromkeys(
        (row.category, row.feature, row.wording_id) for row in assignments if row.wording_id
    ):
        for feature in features.split(FEATURE_SEPARATOR):
            by_pair.setdefault(Pair(category, feature), []).append(wordings[wording_id])
    texts = pd.DataFrame(rows, columns=["wording_version", "key", "text"])
    return WordingHistory(texts, version_by_assignment, _describe_edits(study, by_pair))


def _describe_edits(study: Study, by_pair: dict[Pair, list[WordingVersion]]) -> list[str]:
    current, notes = WordingVersion.from_study(study), []
    for pair, wordings in by_pair.items():
        questions = dict.fromkeys(wording.format_question(pair) for wording in wordings)
        if list(questions) != [current.format_question(pair)]:
            quoted = " or ".join(f'"{question}"' for question in questions)
            notes.append(
                f"The question for {pair} was edited. These ratings answer {quoted}; "
                "the export's wording table has every version."
            )
    return notes
