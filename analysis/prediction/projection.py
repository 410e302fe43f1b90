"""Predict the ratings of every item of a study."""

from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from normstudy import defaults
from normstudy.analysis.arrays import has_variance
from normstudy.analysis.data.schema import concat_by_key
from normstudy.analysis.models import ModelSource, default, load_models, predict_pairs
from normstudy.analysis.prediction import fitting, gaussian_process, human_means
from normstudy.analysis.progress import Progress, ignore_progress, iter_with_progress
from normstudy.analysis.stats.resampling import create_rng
from normstudy.errors import NormstudyError, format_list
from normstudy.formatting import format_table_sizes
from normstudy.study.schema import Study, load_study

_REVERSED_SCALE_R = -0.3  # a lower zero-shot correlation suggests swapped anchors
_FITTED_METHOD = "Gaussian process on ratings and {}"
_RATING_COLUMNS = ["predicted", "low", "high"]
_FITTED_COLUMNS = ["item", *_RATING_COLUMNS, "observed", "rate_next", "method"]


@dataclass(frozen=True, eq=False, repr=False)
class Projected:
    """The result of `project`. docs/predicting.md lists the columns.

    Attributes
    ----------
    predictions
        One row for each item of each category-feature pair.
    accuracy
        Cross-validated accuracy, with one row per fitted pair. Empty without ratings.
    method
        The model and the prediction method.
    notes
        Messages for the user.
    prompts
        For a hosted model, a row per pair with its version, the dates and the exact prompt.
    """

    predictions: pd.DataFrame
    accuracy: pd.DataFrame
    method: str
    notes: tuple[str, ...]
    prompts: pd.DataFrame

    def __repr__(self) -> str:
        tables = format_table_sizes(predictions=self.predictions, accuracy=self.accuracy)
        return f"<Projected: {tables}; notes: {len(self.notes)}; method: {self.method}>"


def project(
    study: Study | str | PathLike[str],
    *,
    model: ModelSource | None = None,
    fit: pd.DataFrame | None = None,
    cleaning: defaults.Cleaning | None = None,
    seed: int = defaults.SEED,
    progress: Progress = ignore_progress,
) -> Projected:
    """Predict the mean rating of each item of a study, on each of its features.

    Parameters
    ----------
    study
        A study, or the path of its file.
    model
        A model, name or path, as for `analyze`. None selects the default model.
    fit
        A ratings table of some items. With it, predictions are in the units of the response scale
        and have 90% intervals.
    cleaning
        The cleaning preset for `fit`. The default is that of the study's [exclusions].
    seed
        Seeds the cleaning and the cross-validation.
    progress
        Progress callback.

    Returns
    -------
    Projected
        The predictions and, with `fit`, their accuracy.

    Raises
    ------
    NormstudyError
        If the model is unavailable, or no pair in `fit` has enough rated items.
    """
    study = load_study(study) if isinstance(study, str | PathLike) else study
    training, notes = (
        ({}, []) if fit is None else human_means.compute_training_data(fit, study, cleaning, seed)
    )
    source = default.get_default_model(study) if model is None else model
    predictor = next(iter(load_models([source], progress, study).values()), None)
    if predictor is None:
        raise NormstudyError('Predicting needs a model, so --model cannot be "none".')
    items = {pair: list(study.categories[pair.category].items) for pair in study.pairs}
    for pair, data in training.items():
        items[pair] = list(dict.fromkeys([*items[pair], *data.means.index]))
    zero_shot = predict_pairs(predictor, items, study)
    tables = {pair: pd.DataFrame({"item": items[pair]}) for pair in items}
    methods = {pair: zero_shot.cosine_methods.get(pair, predictor.name) for pair in items}
    if fit is None:
        for pair, table in tables.items():
            item_methods = zero_shot.item_methods.get(pair, methods[pair])
            tables[pair] = table.assign(predicted=zero_shot.values[pair], method=item_methods)
        predictions, notes = concat_by_key(tables), list(zero_shot.notes)
        return Projected(
            predictions, pd.DataFrame(), predictor.name, tuple(notes), zero_shot.prompts
        )

    method, accuracy = _FITTED_METHOD.format(predictor.name), {}
    for pair in iter_with_progress(items, "Fitting the ratings", progress):
        table, values = tables[pair], zero_shot.values[pair]
        table["observed"] = table["item"].map(training[pair].means) if pair in training else np.nan
        known = np.flatnonzero(~np.isnan(values))
        means = table["observed"].iloc[known]
        if means.count() >= fitting.MIN_RATED_ITEMS and has_variance(means.std(), means.mean()):
            features = gaussian_process.ItemFeatures.from_predictions(
                values, zero_shot.views(pair), known
            )
            result = fitting.fit_pair(features, means.to_numpy(), create_rng(seed, "fit", *pair))
            del features  # free a large pool's views before the next pair's are computed
            fitted = result.items.assign(method=_FITTED_METHOD.format(methods[pair]))
            table = table.join(fitted.set_axis(known))
            table[_RATING_COLUMNS] = table[_RATING_COLUMNS].clip(*training[pair].bounds)
            accuracy[pair] = pd.DataFrame([result.accuracy])
        study_item_count = len(study.categories[pair.category].items)
        tables[pair] = table.reindex(columns=_FITTED_COLUMNS).head(study_item_count)
    minimum = f"nonconstant ratings of {fitting.MIN_RATED_ITEMS} items that the model knows"
    if not accuracy:
        message = f"Fitting needs {minimum}, and no category-feature pair has them."
        raise NormstudyError(" ".join([message, *notes]))
    if unfitted := [pair for pair in items if pair not in accuracy]:
        notes.append(f"Not predicted, for lack of {minimum}: {format_list(unfitted)}.")
    if negative := [p for p in accuracy if accuracy[p]["r_without_ratings"][0] < _REVERSED_SCALE_R]:
        notes.append(
            "The ratings correlate negatively with the model's predictions "
            f"({format_list(negative)}). If their scale was reversed, swap low and high in the "
            "study file."
        )
    predictions = concat_by_key(tables).astype({"rate_next": "Int64"})
    notes += zero_shot.notes
    return Projected(predictions, concat_by_key(accuracy), method, tuple(notes), zero_shot.prompts)
