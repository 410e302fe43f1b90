"""Export a study's database, or other tools' files, as a data set for sharing."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from normstudy import defaults
from normstudy.analysis.data.participants import replace_rater_ids
from normstudy.analysis.data.provenance import attach_provenance, get_provenance
from normstudy.analysis.evaluation.norms.participants import list_column_names
from normstudy.analysis.export.dataset import write_dataset
from normstudy.analysis.readers import saved_options
from normstudy.analysis.readers.options import StrPath
from normstudy.analysis.result import Analysis
from normstudy.workflows.sources import load_source


def export(
    source: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    study: StrPath | None = None,
    database: str | None = None,
    cleaning: defaults.Cleaning | None = None,
    seed: int | None = None,
    simulated: bool = False,
    by: str | None = None,
    participant_columns: str | Iterable[str] = (),
    **read_options: Any,
) -> Analysis:
    """Write raw answers, cleaned norms, exclusions and the study file as a data set.

    Participants are identified only by pseudonym.

    Parameters
    ----------
    source
        A study file, for its database; an earlier export; or ratings files and directories.
    out
        The output directory. An earlier export in it is replaced.
    study
        The study file to include. The default is that of `source`, if it has one.
    database
        The URL of the study's database. The default is the SQLite file beside the study file.
    cleaning
        "standard", "grand2022" or "none". The default is that of an earlier export in `source`,
        or else "standard".
    seed
        The seed for resampling. The default is that of an earlier export in `source`,
        or else 2022.
    simulated
        Whether to export a database's simulated raters, or to label ratings files as simulated.
    by
        A question, or a column of ratings files, whose groups also get norms of their own.
    participant_columns
        Columns of ratings files that describe the participants, such as age and gender.
    **read_options
        For ratings files, the keywords of `read_ratings`. They are saved in `out`. If some could
        name a participant, they are withheld there, and all are saved in a file beside `out`.

    Returns
    -------
    Analysis
        The analysis that was written, which has no model scores.

    Raises
    ------
    NormstudyError
        If `source` cannot be read, or files that are not an export's would be replaced in `out`.
    """
    loaded = load_source(
        source,
        participant_columns=list_column_names(participant_columns, by),
        study=study,
        database=database,
        cleaning=cleaning,
        seed=seed,
        simulated=simulated,
        **read_options,
    )
    provenance = get_provenance(loaded.ratings)
    private_options = saved_options.find_private_options(
        provenance, loaded.ratings["rater"].unique()
    )
    loaded.ratings = attach_provenance(*replace_rater_ids(loaded.ratings, provenance))
    analysis = loaded.analyze(model="none", by=by)
    write_dataset(
        analysis, Path(out), study_path=loaded.study_path, extra_tables=loaded.survey_tables
    )
    directory, name = Path(out).resolve(), saved_options.FILE_NAME
    saved_options.save_options(provenance, directory / name, private_options)
    if private_options:
        saved_options.save_options(provenance, directory.with_name(f"{directory.name}_{name}"))
    return analysis
