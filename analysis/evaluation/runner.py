"""Run the further analyses that the data support, and record why the others were skipped."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.by_pair import concat_pairs
from normstudy.analysis.cleaning import CleanedPair
from normstudy.analysis.data.schema import PAIR_COLUMNS, concat_by_key
from normstudy.analysis.evaluation import comparison, controls
from normstudy.analysis.evaluation.measures import UnsuitableStudyError
from normstudy.analysis.evaluation.structure import factors, item_map, profiles
from normstudy.analysis.evaluation.structure.profiles import MIN_FEATURES, Profiles
from normstudy.analysis.evaluation.summary import is_significant
from normstudy.analysis.evaluation.supplementary import extremes, fit_and_reliability, sample_size
from normstudy.analysis.evaluation.supplementary.alignment import compute_alignment
from normstudy.analysis.evaluation.supplementary.components import compute_principal_components
from normstudy.analysis.models.interface import Predictions, Space
from normstudy.analysis.progress import Progress, iter_with_progress
from normstudy.analysis.stats.resampling import create_rng
from normstudy.study.schema import Pair


@dataclass(frozen=True, eq=False)
class EvaluationInputs:
    """The inputs of the further analyses, and the tables computed so far."""

    kept: Mapping[Pair, CleanedPair]
    norms: Mapping[Pair, FloatArray]  # each item's mean z
    pairs: pd.DataFrame
    models: Mapping[str, Predictions]  # `pairs` has the scores of the first
    seed: int
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def first_model(self) -> Predictions:
        return next(iter(self.models.values()))

    @cached_property
    def category_profiles(self) -> dict[str, Profiles]:
        norms = {pair: pd.Series(z, self.kept[pair].kept.items) for pair, z in self.norms.items()}
        return profiles.build_category_profiles(norms)


type StepFunction = Callable[[EvaluationInputs], pd.DataFrame]

# The steps by table name, in the order in which they run.
STEPS: dict[str, tuple[Step, StepFunction]] = {}


@dataclass(frozen=True)
class Step:
    """Decorator that registers a function in `STEPS`, with the conditions for running it."""

    table_name: str
    title: str
    min_models: int = 1
    min_features: int = 0  # kept, in any one category
    source: str = ""  # a table that the step needs; if set, the only condition

    def __call__(self, function: StepFunction) -> StepFunction:
        STEPS[self.table_name] = self, function
        return function

    def is_applicable(self, inputs: EvaluationInputs) -> bool:
        if self.source:
            return self.source in inputs.tables
        feature_count = max(Counter(pair.category for pair in inputs.kept).values(), default=0)
        return len(inputs.models) >= self.min_models and feature_count >= self.min_features


def run_further_analyses(
    inputs: EvaluationInputs, progress: Progress
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Run each applicable step of `STEPS`.

    Parameters
    ----------
    inputs
        The data to analyze. Its `tables` are filled in.
    progress
        Callback, called before each step.

    Returns
    -------
    tuple
        The tables by name, and a sentence for each applicable step whose precondition failed.
    """
    skip_reasons = {}
    for step, run in iter_with_progress(STEPS.values(), "Running the further analyses", progress):
        if step.is_applicable(inputs):
            try:
                inputs.tables[step.table_name] = run(inputs)
            except UnsuitableStudyError as error:
                skip_reasons[step.table_name] = f"{step.title}: {error}."
    return inputs.tables, skip_reasons


@Step("sample_size", "Agreement with subsets of the raters", min_models=0)
def _compute_sample_size_curves(inputs: EvaluationInputs) -> pd.DataFrame:
    curves, minimum = {}, sample_size.MIN_RATINGS_PER_ITEM
    for pair, cleaned in inputs.kept.items():
        if sample_size.compute_median_rating_count(cleaned.z) >= minimum:
            rng = create_rng(inputs.seed, "subsets", *pair)
            curves[pair] = sample_size.compute_isc_by_subset_size(cleaned.z, rng=rng)
    curves = {
        pair: curve for pair, curve in curves.items() if not np.isnan(curve["shortfall"]).any()
    }
    if not curves:
        raise UnsuitableStudyError(f"it needs a kept pair with {minimum} ratings of most items")
    return concat_pairs(curves)


@Step("model_predictions", "Each model's predictions", min_models=2)
def _collect_predictions(inputs: EvaluationInputs) -> pd.DataFrame:
    tables = []
    for name, model in inputs.models.items():
        for pair, cleaned in inputs.kept.items():
            if pair in model.values:
                keys = {**pair._asdict(), "item": cleaned.kept.items, "method": name}
                tables.append(pd.DataFrame({**keys, "predicted": model.values[pair]}))
    if not tables:
        raise UnsuitableStudyError("it needs a kept pair with anchor words")
    return pd.concat(tables, ignore_index=True)


@Step("model_scores", "The comparison of models", min_models=2)
def _score_models(inputs: EvaluationInputs) -> pd.DataFrame:
    predictions = {
        pair: {name: model.values[pair] for name, model in inputs.models.items()}
        for pair in inputs.kept
        if all(pair in model.values for model in inputs.models.values())
    }
    return comparison.score_on_shared_items(predictions, inputs.norms)


@Step("model_tests", "The test of models across pairs", source="model_scores")
def _compare_models(inputs: EvaluationInputs) -> pd.DataFrame:
    return comparison.compare_models(inputs.tables["model_scores"])


@Step("control_scores", "The comparison with one end of the axis")
def _score_controls(inputs: EvaluationInputs) -> pd.DataFrame:
    spaces = _get_spaces(inputs)
    pairs = [pair for pair in inputs.kept if pair in spaces]
    predictions = {pair: controls.predict_controls(spaces[pair]) for pair in pairs}
    return comparison.score_on_shared_items(predictions, inputs.norms)


@Step("control_tests", "The test against each pair's better end", source="control_scores")
def _compare_controls(inputs: EvaluationInputs) -> pd.DataFrame:
    return controls.compare_with_better_end(inputs.tables["control_scores"])


@Step("extremes", "Removal of extreme items")
def _score_without_extremes(inputs: EvaluationInputs) -> pd.DataFrame:
    minimum, maximum = extremes.MIN_SCORED_ITEMS, extremes.MAX_SCORED_ITEMS
    is_eligible = is_significant(inputs.pairs) & inputs.pairs["n_scored"].between(minimum, maximum)
    if not is_eligible.any():
        raise UnsuitableStudyError(
            f"it needs a pair with {minimum} to {maximum:,} scored items on which both r and OCp "
            "are above chance"
        )
    curves = {}
    for pair in map(Pair._make, inputs.pairs.loc[is_eligible, PAIR_COLUMNS].to_numpy()):
        predicted, rng = inputs.first_model.values[pair], create_rng(inputs.seed, "extremes", *pair)
        curves[pair] = extremes.score_without_extremes(predicted, inputs.kept[pair].z, rng=rng)
    return concat_by_key(curves)


@Step("extremes_tests", "The mixed-effects test of extreme items", source="extremes")
def _compare_slopes(inputs: EvaluationInputs) -> pd.DataFrame:
    return extremes.compute_interaction_tests(inputs.tables["extremes"])


@Step("fit_and_reliability", "Fit against reliability")
def _correlate_fit_with_reliability(inputs: EvaluationInputs) -> pd.DataFrame:
    return fit_and_reliability.correlate_fit_with_reliability(inputs.pairs, seed=inputs.seed)


@Step("alignment", "Alignment of the axes")
def _compute_alignment(inputs: EvaluationInputs) -> pd.DataFrame:
    spaces = {pair.feature: space for pair, space in _get_spaces(inputs).items()}
    return compute_alignment(dict(sorted(spaces.items())))


@Step("components", "The projection in three components")
def _compute_components(inputs: EvaluationInputs) -> pd.DataFrame:
    spaces = _get_spaces(inputs)
    scored = inputs.pairs[~inputs.pairs["dropped"]].dropna(subset="r")
    scored = scored.loc[[Pair(*names) in spaces for names in scored[PAIR_COLUMNS].to_numpy()]]
    if scored.empty:
        raise UnsuitableStudyError("it needs a kept pair with a score")
    best_pair = Pair(*scored.sort_values("r").iloc[-1][PAIR_COLUMNS])
    return concat_by_key({best_pair: compute_principal_components(spaces[best_pair])})


@Step("factors", "The factor analysis and item map", min_models=0, min_features=MIN_FEATURES)
def _run_parallel_analyses(inputs: EvaluationInputs) -> pd.DataFrame:
    if not inputs.category_profiles:
        raise UnsuitableStudyError(f"they need a category with {profiles.REQUIREMENT}")
    return _apply_by_category(inputs, partial(factors.run_parallel_analysis, seed=inputs.seed))


@Step("factor_loadings", "The factors' loadings", source="factors")
def _compute_loadings(inputs: EvaluationInputs) -> pd.DataFrame:
    factor_counts = inputs.tables["factors"].groupby("category")["retained"].sum()
    tables = {
        category: factors.compute_rotated_loadings(item_profiles, factor_counts[category])
        for category, item_profiles in inputs.category_profiles.items()
        if factor_counts[category]
    }
    if not tables:
        raise UnsuitableStudyError("no category has a factor that is larger than by chance")
    return concat_by_key(tables, ["category"])


@Step("map_items", "The map of the items", source="factors")
def _map_items(inputs: EvaluationInputs) -> pd.DataFrame:
    return _apply_by_category(inputs, item_map.compute_item_coordinates)


@Step("map_scales", "The features' directions on the map", source="factors")
def _map_features(inputs: EvaluationInputs) -> pd.DataFrame:
    return _apply_by_category(inputs, item_map.compute_feature_directions)


def _get_spaces(inputs: EvaluationInputs) -> Mapping[Pair, Space]:
    if not inputs.first_model.spaces:
        has_cosines = bool(inputs.first_model.cosine_methods)
        raise UnsuitableStudyError(
            f"it needs {'one-part items and ' * has_cosines}a model that gives vectors"
        )
    return inputs.first_model.spaces


def _apply_by_category(
    inputs: EvaluationInputs, compute_table: Callable[[Profiles], pd.DataFrame]
) -> pd.DataFrame:
    tables = {name: compute_table(value) for name, value in inputs.category_profiles.items()}
    return concat_by_key(tables, ["category"])
