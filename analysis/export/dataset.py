"""Write a data set for sharing, in the layout of Psych-DS 1.5."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import tomlkit

from normstudy.analysis.codebook import DESCRIPTIONS, MODEL_COLUMNS, SUMMARY_DESCRIPTIONS
from normstudy.analysis.data import export_layout
from normstudy.analysis.data.participants import extract_replies, list_participant_columns
from normstudy.analysis.data.schema import NAME_COLUMNS
from normstudy.analysis.item_columns import WIDE_STATISTICS, get_own_column_names
from normstudy.analysis.result import Analysis
from normstudy.errors import NormstudyError
from normstudy.io.formula_guard import escape_formula
from normstudy.io.text_file import read_text
from normstudy.io.writer import write_csv, write_file
from normstudy.study.loader import read_toml
from normstudy.study.schema import Study
from normstudy.version import __version__

type Tables = Mapping[str, pd.DataFrame]

_PRIVATE_COLUMNS = ["decision_reason"]  # free text, which could name a participant
# The attribute of `Analysis` for each summary table. Psych-DS allows no underscore in a name.
_SUMMARY_TABLES = {
    "wide": "norms_wide",
    "groupnorms": "norms_by_group",
    "groupcorrelations": "group_correlations",
    "groupdifferences": "group_differences",
    **{name: name for name in ("groups", "descriptives", "correlations", "flow", "demographics")},
}


def write_dataset(
    analysis: Analysis, directory: Path, *, study_path: Path | None, extra_tables: Tables
) -> None:
    """Write the ratings, norms, exclusions and study materials, replacing a previous export.

    Parameters
    ----------
    analysis
        The analysis to export.
    directory
        The output directory.
    study_path
        The study file to include, if any.
    extra_tables
        Additional tables by name. A column that is not in the codebook raises KeyError before any
        file is written.

    Raises
    ------
    NormstudyError
        If a file that is not part of an export would be replaced.
    """
    tables = _collect_tables(analysis, extra_tables)
    description = json.dumps(_describe_dataset(analysis, tables), indent=2, ensure_ascii=False)
    texts = {
        export_layout.RECORD_PATH: f"{_build_record(analysis).model_dump_json(indent=2)}\n",
        export_layout.DESCRIPTION_PATH: f"{description}\n",
        **({export_layout.STUDY_PATH: _strip_recruit_table(study_path)} if study_path else {}),
    }
    previous_paths = _find_previous_export(directory)
    for name, text in texts.items():
        write_file(directory / name, text.encode())
    if study_path:
        _copy_materials(study_path, (directory / export_layout.STUDY_PATH).parent)
    written = list(texts)
    for name, table in tables.items():
        written.append(export_layout.TABLE_PATH_TEMPLATE.format(name))
        # The Psych-DS validator would read a byte-order mark as part of a column name.
        write_csv(table, directory / written[-1], for_excel=False)
    if not _is_ascii(tables["norms"]):
        written.append(export_layout.EXCEL_NORMS_PATH)
        write_csv(tables["norms"], directory / written[-1])
    # Delete last, because the previous export may be the source of this one.
    for path in previous_paths - {directory / name for name in written}:
        path.unlink()


def _is_ascii(table: pd.DataFrame) -> bool:
    texts = table.select_dtypes(exclude=["number", "bool"]).fillna("")
    return all(map(str.isascii, [*table.columns, *texts.to_numpy().flat]))


def _strip_recruit_table(study_path: Path) -> str:
    """Remove [recruit], whose completion code or URL would let anyone claim a reward."""
    document = tomlkit.parse(read_text(study_path))
    document.pop("recruit", None)
    return tomlkit.dumps(document)


def _copy_materials(study_path: Path, directory: Path) -> None:
    names = read_toml(study_path, Study).files  # with choose_pairs, those of the main study
    if study_path.parent.resolve() != directory.resolve():
        for name in names:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(study_path.parent / name, directory / name)


def _collect_tables(analysis: Analysis, extra_tables: Tables) -> dict[str, pd.DataFrame]:
    facts = list_participant_columns(analysis.ratings)
    tables = {
        "ratings": analysis.ratings.drop(columns=[*facts, *_PRIVATE_COLUMNS], errors="ignore"),
        "norms": analysis.norms.drop(columns=MODEL_COLUMNS, errors="ignore"),
        "raters": analysis.raters.drop(columns=["pseudonym", *_PRIVATE_COLUMNS], errors="ignore"),
        "pairs": analysis.pairs.drop(columns=MODEL_COLUMNS, errors="ignore"),
        **{name: getattr(analysis, attribute) for name, attribute in _SUMMARY_TABLES.items()},
        "questions": extract_replies(analysis.ratings),  # unless the survey has its own table
        "unknown": pd.DataFrame(analysis.provenance.unknown_answers, columns=NAME_COLUMNS),
        **extra_tables,
    }
    simulated_column = {"simulated": True} if analysis.simulated else {}
    return {
        name: _add_participants(table, analysis.ratings).assign(**simulated_column)
        for name, table in tables.items()
        if len(table)
    }


def _add_participants(table: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Add `participant` to a table that has `rater`. It defaults to the rater id."""
    if "rater" not in table or "participant" in table:
        return table
    if "participant" not in ratings:
        return table.assign(participant=table["rater"])
    participants = ratings.drop_duplicates("rater").set_index("rater")["participant"]
    return table.assign(participant=table["rater"].map(participants).fillna(table["rater"]))


def _find_previous_export(directory: Path) -> set[Path]:
    """List the files of a previous export, which must not remain as if they were current."""
    names = (
        export_layout.STUDY_PATH,
        export_layout.DESCRIPTION_PATH,
        export_layout.EXCEL_NORMS_PATH,
    )
    paths = [directory / name for name in names if (directory / name).exists()]
    paths += directory.glob(export_layout.TABLE_PATH_TEMPLATE.format("*"))
    if paths and not export_layout.is_export(directory):
        raise NormstudyError(f"{paths[0]} would be replaced. Choose another directory for --out.")
    return set(paths)


def _build_record(analysis: Analysis) -> export_layout.ExportRecord:
    return export_layout.ExportRecord(
        cleaning=analysis.cleaning,
        seed=analysis.seed,
        simulated=analysis.simulated,
        high_ends=analysis.provenance.high_ends,
        reused_ids=analysis.provenance.reused_ids,
        procedure=analysis.provenance.procedure,
        attrition=analysis.provenance.attrition,
        unrated_items=analysis.provenance.unrated_items,
    )


def _describe_dataset(analysis: Analysis, tables: Tables) -> dict[str, object]:
    """Build the Psych-DS metadata, without the import notes, which can identify raters."""
    source = "simulated raters, not people" if analysis.simulated else "human raters"
    sentences = [
        f"Semantic norms from {source}.",
        analysis.provenance.procedure,
        *analysis.provenance.high_ends,
        f"Made by normstudy {__version__} with --cleaning {analysis.cleaning} "
        f"--seed {analysis.seed}.",
    ]
    columns = dict.fromkeys(str(column) for table in tables.values() for column in table)
    descriptions = _describe_columns(analysis, tables)
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": analysis.study.title if analysis.study else "Semantic norms",
        "description": " ".join(filter(None, sentences)),
        "variableMeasured": [
            {
                "@type": "PropertyValue",
                "name": escape_formula(column),
                "description": descriptions[column],
            }
            for column in columns
        ],
    }


def _describe_columns(analysis: Analysis, tables: Tables) -> dict[str, str]:
    wide = {
        f"{feature}_{name}": f'On "{feature}": {DESCRIPTIONS[name]}'
        for feature in analysis.pairs["feature"].unique()
        for name in WIDE_STATISTICS
    }
    descriptions = wide | SUMMARY_DESCRIPTIONS | DESCRIPTIONS
    for name, output_name in get_own_column_names(analysis.study).items():
        text = f'The researcher\'s column "{name}" of the items file, as typed'
        is_shared = any(output_name in tables[key] for key in tables.keys() - {"norms", "wide"})
        descriptions[output_name] = text + (f". {descriptions[output_name]}" if is_shared else "")
    return descriptions
