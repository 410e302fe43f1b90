"""The whole analysis: ratings, cleaning, norms, reliability, scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from normstudy import defaults
from normstudy.analysis.by_pair import Columns, concat_pairs, map_pairs
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.cleaning.presets import clean_validated, prepare_ratings
from normstudy.analysis.cleaning.rules import (
    count_exclusions,
    find_dropped_trials,
    resolve_rules,
)
from normstudy.analysis.data.fingerprints import hash_files, hash_table
from normstudy.analysis.data.matching import describe_unmatched_names
from normstudy.analysis.data.participants import add_decision_columns, assign_pseudonyms
from normstudy.analysis.data.provenance import attach_provenance, get_provenance
from normstudy.analysis.data.schema import PAIR_COLUMNS, encode_names
from normstudy.analysis.designs.choice_scores import ChoiceScores
from normstudy.analysis.designs.retest import add_retest_columns, match_retests
from normstudy.analysis.evaluation.norms.external.files import (
    ComparisonSource,
    read_comparison_files,
)
from normstudy.analysis.evaluation.norms.notes import (
    classify_incomplete_pairs,
    format_method_notes,
    format_missing_ratings_note,
    format_model_notes,
)
from normstudy.analysis.evaluation.norms.participants import (
    collect_rater_facts,
    resolve_group_column,
)
from normstudy.analysis.evaluation.norms.tables import build_norm_tables
from normstudy.analysis.evaluation.pairs_table import build_pair_row, build_pairs_table
from normstudy.analysis.evaluation.rater_equivalents import build_rater_equivalents
from normstudy.analysis.evaluation.runner import EvaluationInputs, run_further_analyses
from normstudy.analysis.evaluation.scoring import Score, score_predictions
from normstudy.analysis.evaluation.summary import summarize_pairs
from normstudy.analysis.item_columns import add_item_columns
from normstudy.analysis.models import ModelSource, load_models, predict_pairs
from normstudy.analysis.models.default import get_default_model, predict_with_default
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.norms import (
    add_known_counts,
    add_unrated_items,
    compute_item_norms,
    find_unrated_items,
    fit_predictions,
    list_unknown_answers,
)
from normstudy.analysis.progress import Progress, ignore_progress, iter_with_progress
from normstudy.analysis.result import Analysis
from normstudy.study.schema import Pair, Study, load_study

__all__ = ["Analysis", "analyze"]

RATER_COLUMNS = [*PAIR_COLUMNS, "rater"]
NORMS_TABLE_COLUMNS = [
    *PAIR_COLUMNS,
    *["item", "n", "mean", "sd", "z_mean", "z_se", "predicted", "dropped"],
    *["mean_low", "mean_high", "median", "fitted", "residual"],
]


def analyze(
    ratings: pd.DataFrame,
    *,
    study: Study | str | PathLike[str] | None = None,
    model: ModelSource | Sequence[ModelSource] | None = None,
    compare: ComparisonSource | Iterable[ComparisonSource] = (),
    by: str | None = None,
    cleaning: defaults.Cleaning | None = None,
    seed: int = defaults.SEED,
    simulated: bool = False,
    progress: Progress = ignore_progress,
) -> Analysis:
    """Clean ratings into norms, and score a model on them.

    Parameters
    ----------
    ratings
        One row for each answer: `rater, item, rating`, and usually `category, feature`.
    study
        The study, or the path of its file. A model needs it for the anchor words.
    model
        A model, its name or path, a list of those to compare, or "none". By default, the
        default model is scored if it is installed.
    compare
        Files or DataFrames of other values for the items, such as published norms or frequencies.
        Each numeric column is correlated with each pair's means.
    by
        A column of `ratings` that divides the participants into groups, such as "gender".
    cleaning
        The preset: "standard", "grand2022" or "none". The default is that of the study's
        [exclusions], whose thresholds apply under every preset.
    seed
        The seed of all resampling.
    simulated
        Whether to label the results as simulated. Those of a table that was read from
        simulated raters always are.
    progress
        Called with a description, the finished count and the total count.

    Returns
    -------
    Analysis
        The tables, notes and provenance.

    Raises
    ------
    NormstudyError
        If the ratings, the study, a model, a comparison file or `by` is invalid.
    """
    study_files = [Path(study)] if isinstance(study, str | PathLike) else []
    study = load_study(study) if isinstance(study, str | PathLike) else study
    models = load_models(model, progress, study)
    comparison_files = read_comparison_files(compare)
    progress("Cleaning the ratings", 0, 1)
    provenance = get_provenance(ratings)
    rules = resolve_rules(study, cleaning)
    table = prepare_ratings(ratings, study, rules)
    by = resolve_group_column(table, by) if by else None
    missing_rating_count = len(ratings) - len(table)
    unanswered = ratings[ratings["rating"].isna()]
    del ratings  # frees a large table, unless the caller keeps it
    simulated = simulated or provenance.simulated
    encoded = encode_names(table)
    cleaned = clean_validated(encoded, rules, seed)
    is_dropped = find_dropped_trials(table, rules)
    items = {pair: result.kept.items.tolist() for pair, result in cleaned.items()}
    predictions = {
        name: predict_pairs(models[name], items, study)
        for name in iter_with_progress(models, "Predicting the ratings", progress)
    }
    model_notes: list[str] = []
    if not model and not simulated:
        predictions, model_notes = predict_with_default(items, study, progress)
        if predictions and study:
            models = load_models(get_default_model(study), study=study)
    norms, pairs = _build_norms_and_pairs(
        cleaned, next(iter(predictions.values()), None), seed, progress
    )
    kept = {pair: result for pair, result in cleaned.items() if not result.dropped}
    z_means = {pair: norms[pair]["z_mean"] for pair in kept}
    inputs = EvaluationInputs(kept, z_means, pairs, predictions, seed)
    further, left_out = run_further_analyses(inputs, progress)
    list_pairs, incomplete_pairs = classify_incomplete_pairs(cleaned)
    rated_norms = _join_norms(norms, pairs)
    raters = concat_pairs({pair: result.describe_raters() for pair, result in cleaned.items()})
    raters = add_decision_columns(raters, encoded)
    if len(retests := match_retests(table[~is_dropped] if is_dropped.any() else table)):
        raters = add_retest_columns(raters, retests, RATER_COLUMNS)
        kept_retests = retests.merge(raters.loc[~raters["excluded"], RATER_COLUMNS])
        pairs = add_retest_columns(pairs, kept_retests, PAIR_COLUMNS)
    unused = pd.concat([unanswered, table[is_dropped]])  # an item may have no other trial
    unrated = find_unrated_items(unused, rated_norms, study, provenance)
    unknown = list_unknown_answers(unanswered, table, study, provenance)
    all_norms = add_known_counts(add_unrated_items(rated_norms, unrated), table, unknown, raters)
    all_norms = add_item_columns(all_norms, study)
    tables, table_notes = build_norm_tables(
        all_norms,
        cleaned,
        collect_rater_facts(encoded, raters, pairs, provenance, by),
        study=study,
        provenance=provenance,
        files=comparison_files,
        seed=seed,
        progress=progress,
    )
    notes = [
        *format_missing_ratings_note(missing_rating_count, provenance),
        *describe_unmatched_names(rated_norms, study),
        *format_method_notes(cleaned, pairs, list_pairs, incomplete_pairs),
        *format_model_notes(predictions),
        *model_notes,
        *table_notes,
    ]
    files = [*hash_files(study_files), *(f for p in predictions.values() for f in p.fingerprints)]
    files += [fingerprint for file in comparison_files for fingerprint in file.fingerprints]
    # The table is hashed too, since it may have come from no file or have been edited since.
    hashes = (*provenance.files, hash_table(encoded), *files)
    unrated_items = tuple(map(tuple, unrated.to_numpy()))
    return Analysis(
        **vars(tables),
        norms=all_norms,
        raters=raters.assign(pseudonym=raters["rater"].map(assign_pseudonyms(table, provenance))),
        pairs=pairs,
        exclusion_counts=count_exclusions(cleaned, rules, table, provenance),
        ratings=attach_provenance(table, provenance),
        summary=summarize_pairs(pairs, seed=seed),
        rater_equivalents=build_rater_equivalents(
            kept, predictions, tables.comparison_values, seed
        ),
        prompts=pd.concat(
            [pd.DataFrame(), *(p.prompts for p in predictions.values())], ignore_index=True
        ),
        further=further,
        left_out=left_out,
        provenance=replace(
            provenance,
            files=hashes,
            unrated_items=unrated_items,
            unknown_answers=tuple(map(tuple, unknown.to_numpy())),
        ),
        notes=tuple(notes),
        study=study,
        model_name=next(iter(predictions), None),
        model_types={name: type(models[name]) for name in predictions},
        group_column=by,
        cleaning=rules.preset,
        seed=seed,
        simulated=simulated,
        list_pairs=list_pairs,
        incomplete_pairs=incomplete_pairs,
        best_worst_pairs=tuple(p for p, c in cleaned.items() if isinstance(c.z, ChoiceScores)),
        cosine_pairs=tuple(next((p.cosine_methods for p in predictions.values()), ())),
        missing_rating_count=missing_rating_count,
    )


def _build_norms_and_pairs(
    cleaned: dict[Pair, CleanedPair], predictions: Predictions | None, seed: int, progress: Progress
) -> tuple[dict[Pair, Columns], pd.DataFrame]:
    def analyze_pair(pair: Pair) -> tuple[Columns, dict[str, object]]:
        result, scores = cleaned[pair], Score()
        table = compute_item_norms(result)
        if predictions:
            predicted = predictions.values.get(pair, np.full(len(table["mean"]), np.nan))
            table |= {"predicted": predicted, "fitted": fit_predictions(predicted, table["mean"])}
            scores = score_predictions(np.asarray(predicted, float), table["z_mean"], seed=seed)
        return table, build_pair_row(pair, result, scores, seed)

    norms, rows = {}, []
    rating_count = sum(len(result.everyone.rating) for result in cleaned.values())
    pairs = iter_with_progress(cleaned, "Measuring reliability and fit", progress)
    results = map_pairs(analyze_pair, cleaned, rating_count)
    for pair, (table, row) in zip(pairs, results, strict=True):
        norms[pair] = table
        rows.append(row)
    return norms, build_pairs_table(rows)


def _join_norms(norms: Mapping[Pair, Columns], pairs: pd.DataFrame) -> pd.DataFrame:
    table = concat_pairs(norms).merge(pairs[[*PAIR_COLUMNS, "dropped"]], "left")
    if table["n"].hasnans:
        table = table.astype({"n": "Int64"})
    table = table.reindex(columns=NORMS_TABLE_COLUMNS)
    return table.assign(residual=table["mean"] - table["fitted"])
