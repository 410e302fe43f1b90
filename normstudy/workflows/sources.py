"""Load ratings from a study's database, an export or other tools' files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from normstudy import defaults
from normstudy.analysis.data import export_layout
from normstudy.analysis.data.participants import add_replies
from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.readers import read_ratings
from normstudy.analysis.readers.options import StrPath, parse_paths
from normstudy.errors import NormstudyError
from normstudy.study.schema import ExclusionRules, load_study
lazy from normstudy.analysis.pipeline import Analysis, analyze
lazy from normstudy.workflows.collection.tables import read_collected_tables

_NO_REPLIES = pd.DataFrame(columns=["rater", "question", "reply"])


@dataclass(eq=False)
class LoadedSource:
    """Ratings, and the settings with which to analyze them."""

    ratings: pd.DataFrame
    study_path: Path | None
    cleaning: defaults.Cleaning | None  # None for the preset of the study
    seed: int
    simulated: bool
    survey_tables: dict[str, pd.DataFrame]

    def analyze(self, **options: Any) -> Analysis:
        """Analyze `ratings` with these settings, and the further keywords `options` of `analyze`.

        `ratings` is removed, so that it can be freed once the analysis has its own copy.
        """
        return analyze(
            vars(self).pop("ratings"),
            study=self.study_path,
            cleaning=self.cleaning,
            seed=self.seed,
            simulated=self.simulated,
            **options,
        )


def load_source(
    source: StrPath | Iterable[StrPath],
    *,
    study: StrPath | None = None,
    database: str | None = None,
    cleaning: defaults.Cleaning | None = None,
    seed: int | None = None,
    simulated: bool = False,
    participant_columns: Iterable[str] = (),
    **read_options: Any,
) -> LoadedSource:
    """Load ratings, with the settings that their source records.

    Parameters
    ----------
    source
        A study file, for its database; an export; or ratings files and directories.
    study, cleaning, seed
        Each overrides the source's own. An export records all three. A preset that `study` sets
        overrides the export's too.
    database
        The URL of the study's database.
    simulated
        Whether to read a database's simulated raters, or to label files as simulated. Ratings that
        were exported as simulated keep that label.
    participant_columns
        Facts about the raters to read from ratings files, beside those that the study's rules
        name. A database or an export always gives all of its own.
    **read_options
        The options of `read_ratings`, for files only.

    Returns
    -------
    LoadedSource

    Raises
    ------
    NormstudyError
        If `source` cannot be read, or is a study file and any of `read_options` is set.
    """
    paths, study_path = parse_paths(source), Path(study) if study else None
    default_cleaning, default_seed = None, defaults.SEED
    if len(paths) == 1 and paths[0].suffix.lower() == ".toml":
        if names := [name.replace("_", "-") for name, value in read_options.items() if value]:
            hint = f" To exclude a participant: normstudy exclude {paths[0]} ID --reason TEXT"
            raise NormstudyError(
                f"--{names[0]} is for ratings files, not a study's database."
                + (hint if names[0] in ("drop", "keep") else "")
            )
        tables = read_collected_tables(paths[0], database=database, simulated=simulated)
        ratings, study_path = tables.pop("ratings"), study_path or paths[0]
    elif len(paths) == 1 and export_layout.is_export(paths[0]):
        record = export_layout.read_record(paths[0])
        default_cleaning, default_seed = record.cleaning, record.seed
        if study_path and "preset" in _load_rules(study_path).model_fields_set:
            default_cleaning = None
        study_path = study_path or next(paths[0].glob(export_layout.STUDY_PATH), None)
        ratings = read_ratings(paths, study=study_path, **read_options)
        tables = _read_survey_tables(paths[0])
        replies = tables.get("questions", _NO_REPLIES)
        # An export of a running study may have no reply yet to a question that its own rules name.
        ratings = add_replies(ratings, replies, _load_rules(None if study else study_path).replies)
        if any(read_options.values()):  # the tables still have the raters whom these filter out
            tables = {}
    else:
        names = [*participant_columns, *_load_rules(study_path).replies]
        ratings = read_ratings(paths, study=study_path, participant_columns=names, **read_options)
        tables = {}
    cleaning, seed = cleaning or default_cleaning, default_seed if seed is None else seed
    simulated = simulated or get_provenance(ratings).simulated
    return LoadedSource(ratings, study_path, cleaning, seed, simulated, tables)


def _load_rules(study_path: Path | None) -> ExclusionRules:
    return load_study(study_path).exclusions if study_path else ExclusionRules()


def _read_survey_tables(export_directory: Path) -> dict[str, pd.DataFrame]:
    return {
        name: table
        for name in export_layout.SURVEY_TABLES
        if (table := export_layout.read_table(export_directory, name)) is not None
    }
