"""Read a study's answers as tables, in which participants are identified only by pseudonym."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, select

from normstudy.analysis.data.participants import add_replies
from normstudy.analysis.data.provenance import Provenance, attach_provenance
from normstudy.analysis.data.schema import DECISION_COLUMNS, NAME_COLUMNS, PAIR_COLUMNS, SCHEMA
from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.server.context.amendments.comparison import validate_rated_tasks
from normstudy.server.context.amendments.history import read_changes
from normstudy.server.db.models import Assignment, State, StoredTask
from normstudy.server.db.storage import open_database, resolve_database_url
from normstudy.study.items.edits import ChangeKind
from normstudy.study.schema import load_study
from normstudy.workflows.collection.amendments import tabulate_amendments
from normstudy.workflows.collection.answers import normalize_signals, read_answers
from normstudy.workflows.collection.participants import add_decisions, read_replies
from normstudy.workflows.collection.procedure import describe_collection
from normstudy.workflows.collection.wording import read_wording_history


def collected_ratings(
    study_path: str | PathLike[str], *, database: str | None = None, simulated: bool = False
) -> pd.DataFrame:
    """Read the ratings table of a study's finished tasks.

    Parameters
    ----------
    study_path
        The study file.
    database
        The URL of the study's database. The default is the SQLite file beside `study_path`.
    simulated
        Whether to read the simulated raters instead of the real ones.

    Returns
    -------
    pandas.DataFrame
        One row for each answer: `category, feature, rater, item, rating, position, milliseconds`,
        followed by any columns of the study's design and browser signals. `rater` is a pseudonym.
        A missing `rating` means "I don't know this word".

    Raises
    ------
    NormstudyError
        If the database cannot be opened, does not match the study file, or has no finished task.
    """
    return read_collected_tables(study_path, database=database, simulated=simulated)["ratings"]


def read_collected_tables(
    study_path: str | PathLike[str], *, database: str | None = None, simulated: bool = False
) -> dict[str, pd.DataFrame]:
    """Read every table that may be shared, from one snapshot.

    The parameters and errors are those of `collected_ratings`.

    Returns
    -------
    dict
        `ratings`, and the tables of `export_layout.SURVEY_TABLES`.
    """
    task_filter = StoredTask.simulated == simulated
    study, url = load_study(study_path), resolve_database_url(Path(study_path), database)
    with open_database(url) as db, db.begin_snapshot() as connection:
        validate_rated_tasks(connection, study, simulated=simulated)
        _validate_any_finished(connection, str(db), simulated=simulated)
        answers = add_decisions(connection, read_answers(connection, task_filter))
        questions = read_replies(connection, task_filter)
        finished, is_practice = answers.pop("finished"), answers.pop("practice")
        provenance = Provenance()
        if not simulated:
            unknown_count = int((answers["rating"].isna() & finished & ~is_practice).sum())
            provenance = describe_collection(connection, study, unknown_count)
        wording = read_wording_history(connection, study, simulated=simulated)
        amendments = tabulate_amendments([] if simulated else read_changes(connection))
        withdrawn = answers.iloc[:0]
        if (amendments["change"] == ChangeKind.WITHDRAWN).any():
            withdrawn = read_answers(connection, task_filter, withdrawn=True)
            withdrawn = withdrawn[withdrawn["finished"]]
    withdrawn = withdrawn.filter(list(SCHEMA))
    for table in (answers, questions):
        assignment_ids = table.pop("assignment_id")
        if wording.has_multiple_versions:
            table["wording_version"] = assignment_ids.map(wording.version_by_assignment)
    provenance = replace(
        provenance,
        notes=(*provenance.notes, *wording.notes),
        simulated=simulated,
        has_pseudonyms=True,
        missing_means_unknown=True,
    )
    ratings = normalize_signals(answers[finished & ~is_practice]).reset_index(drop=True)
    provenance = _report_raters_without_ratings(ratings, provenance)
    answers = answers.drop(columns=DECISION_COLUMNS, errors="ignore")
    ratings = add_replies(ratings, questions, study.exclusions.replies)
    return {
        "ratings": attach_provenance(ratings, provenance),
        "unfinished": normalize_signals(answers[~finished & ~is_practice]),
        "practice": normalize_signals(answers[is_practice]),
        "questions": questions,
        "wording": wording.texts,
        "amendments": amendments,
        "withdrawn": normalize_signals(withdrawn),
        "unknown": ratings.loc[ratings["rating"].isna(), NAME_COLUMNS],
    }


def _report_raters_without_ratings(ratings: pd.DataFrame, provenance: Provenance) -> Provenance:
    """They reach no exclusion rule, and have no row in raters.csv."""
    if "n_unknown" not in ratings:
        return provenance
    counts = ratings.groupby(["rater", *PAIR_COLUMNS])["rating"].count()
    if not (rater_count := counts.index[counts == 0].get_level_values("rater").nunique()):
        return provenance
    sentence = f"We omitted {format_count(rater_count, 'rater')} who knew none of their items."
    procedure = provenance.procedure and f"{provenance.procedure} {sentence}"
    return replace(provenance, notes=(*provenance.notes, sentence), procedure=procedure)


def _validate_any_finished(connection: Connection, name: str, *, simulated: bool) -> None:
    query = select(Assignment.id).join(StoredTask).filter_by(simulated=simulated)
    if not connection.scalar(select(query.where(Assignment.state == State.FINISHED).exists())):
        raise NormstudyError(
            f"No simulated rater has finished in {name}. Run `normstudy simulate` first."
            if simulated
            else f"No rater has finished in {name}. For simulated raters, add --simulated."
        )
