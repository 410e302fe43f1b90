"""Generate simulated raters, from a noise model or from a table of real ratings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from math import isnan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
lazy import pandas as pd
lazy from scipy.optimize import brentq

from normstudy.analysis.arrays import FloatArray
from normstudy.errors import NormstudyError, format_list
from normstudy.names import normalize_name
from normstudy.study.responses import Response, Scale
from normstudy.study.schema import Pair, Study

# Each item's true value, from 0 at the low end to 1 at the high end.
type Truth = Mapping[Pair, Mapping[str, float]]
# Gives the rater's impression of each item, on the scale of `Truth`. NaN is "I don't know this
# word", and None leaves the item unanswered.
type Perceive = Callable[[Pair, list[str]], Sequence[float | None]]

NOISE_SD = {"careful": 0.1, "noisy": 0.25}
CARELESS_MILLISECONDS = 500
MAX_NOISE_GAIN = 2  # at which pure noise spreads over the scale about as widely as true values do
CALIBRATION_SHAPE = (100, 500)  # raters and items


class Gains(NamedTuple):
    """The factors of the true values' spread and of the noise, in one pair's ratings."""

    signal: float = 1
    noise: float = 1


@dataclass(frozen=True)
class SimulatedRater:
    """The behaviour of one simulated rater."""

    recruiter_id: str
    perceive: Perceive
    pair: Pair | None = None  # None accepts any pair
    milliseconds: int = 4000  # the response time for each item
    passes_checks: bool = True

    def rate(
        self, pair: Pair, scale: Scale, trials: Mapping[str, Sequence[str]]
    ) -> dict[str, Response]:
        """Return the unswapped responses to `trials`, which are item ids by prompt key."""
        values = self.perceive(pair, list(chain.from_iterable(trials.values())))
        batches = batched(values, scale.items_per_trial, strict=True)
        responses = {}
        for key, batch in zip(trials, batches, strict=True):
            if len(known := [value for value in batch if value is not None]) == len(batch):
                responses[key] = None if isnan(sum(known)) else scale.simulate_response(known)
        return responses


def generate_truth(study: Study, rng: Generator) -> Truth:
    """Draw a random true value for each item. Control items get their known values."""
    truth = {}
    for pair in study.pairs:
        category, scale = study.categories[pair.category], study.get_scale(pair.feature)
        truth[pair] = {item: rng.uniform(0.05, 0.95) for item in category.items}
        for item, value in category.controls.get(pair.feature, {}).items():
            truth[pair][item] = (value - scale.minimum) / (scale.maximum - scale.minimum)
    return truth


def calibrate_gains(
    study: Study, truth: Truth, icc: float, *, noisy: float, careless: float
) -> dict[Pair, Gains]:
    """Find the gains at which the responses of raters who are not careless correlate at `icc`.

    They allow for the rounding and the ends of each pair's scale. The other parameters are those
    of `simulate_raters`.

    Raises
    ------
    NormstudyError
        If `icc` is not between 0 and 1.
    """
    if not 0 < icc < 1:
        raise NormstudyError(f"icc must be over 0 and under 1, got {icc}.")
    noisy_proportion = noisy / (1 - careless) if careless < 1 else 0
    return {
        pair: _calibrate_pair(truth[pair], study.get_scale(pair.feature), icc, noisy_proportion)
        for pair in study.pairs
    }


def _calibrate_pair(
    values: Mapping[str, float], scale: Scale, icc: float, noisy_proportion: float
) -> Gains:
    rater_count, item_count = CALIBRATION_SHAPE
    true_values = np.quantile(
        [*values.values()], np.linspace(0, 1, item_count), method="inverted_cdf"
    )
    is_noisy = np.arange(rater_count) + 0.5 < noisy_proportion * rater_count
    noise_sds = np.where(is_noisy, NOISE_SD["noisy"], NOISE_SD["careful"])
    grid = scores = np.linspace(0, 1, 1001)
    if scale.items_per_trial == 1:
        scores = np.array(
            [scale.score_response(scale.simulate_response([x]))[0] for x in grid.tolist()]
        )

    def build_gains(signal_proportion: float) -> Gains:
        return Gains(sqrt(signal_proportion), MAX_NOISE_GAIN * sqrt(1 - signal_proportion))

    def compute_excess(signal_proportion: float) -> float:
        rng, gains = np.random.default_rng(0), build_gains(signal_proportion)
        perceived = [_perceive_values(rng, true_values, sd, gains) for sd in noise_sds]
        responses = np.interp(perceived, grid, scores)
        z = responses - responses.mean(axis=1, keepdims=True)
        z /= np.maximum(z.std(axis=1, keepdims=True), 1e-9)
        return float((rater_count * z.mean(axis=0).var() - 1) / (rater_count - 1) - icc)

    if compute_excess(1) <= 0 or compute_excess(0) >= 0:  # the scale cannot give `icc` exactly
        return build_gains(round(icc))
    return build_gains(brentq(compute_excess, 0, 1, xtol=1e-3))


def simulate_raters(
    count: int,
    *,
    noisy: float,
    careless: float,
    truth: Truth,
    rng: Generator,
    gains: Mapping[Pair, Gains] | None = None,
) -> Iterator[SimulatedRater]:
    """Generate careful, noisy and careless raters in random order.

    Parameters
    ----------
    count
        The number of raters.
    noisy, careless
        The proportion of each kind. The remaining raters are careful.
    truth
        The values to which careful and noisy raters add noise.
    rng
        The source of the order and of the ratings.
    gains
        From `calibrate_gains`. By default, raters agree closely.

    Yields
    ------
    SimulatedRater

    Raises
    ------
    NormstudyError
        If `noisy` and `careless` sum to more than 1.
    """
    if noisy + careless > 1:
        raise NormstudyError(f"--noisy {noisy:g} plus --careless {careless:g} must be at most 1.")
    kinds = ["careless"] * round(count * careless) + ["noisy"] * round(count * noisy)
    kinds = (kinds + ["careful"] * count)[:count]
    for number, kind in enumerate(rng.permutation(kinds), start=1):
        name = f"simulated-{number:04}-{kind}"
        if kind == "careless":
            perceive = partial(_draw_careless_values, rng)
            yield SimulatedRater(name, perceive, None, CARELESS_MILLISECONDS, passes_checks=False)
        else:
            perceive = partial(_draw_noisy_values, rng, truth, gains or {}, NOISE_SD[kind])
            yield SimulatedRater(name, perceive)


def replay_raters(study: Study, ratings: pd.DataFrame) -> Iterator[SimulatedRater]:
    """Generate a rater who repeats the ratings of each rater in a table.

    Parameters
    ----------
    study
        Must contain the table's category-feature pairs and items.
    ratings
        A ratings table. A pair whose ratings are not on the study's scale is rescaled to span it.

    Yields
    ------
    SimulatedRater

    Raises
    ------
    NormstudyError
        If a pair or an item is not in `study`, or a rating is missing without `allow_unknown`.
    """
    values_by_rater: dict[tuple[Pair, str], dict[tuple[Pair, str], float]] = {}
    for (category, feature), table in ratings.groupby(["category", "feature"]):
        pair = Pair(str(category), str(feature))
        table = _convert_replayed_ratings(study, pair, table)
        section = study.categories[pair.category]
        first_pair = Pair(pair.category, section.features[0]) if section.features_together else pair
        for rater, rows in table.groupby("rater"):
            values = values_by_rater.setdefault((first_pair, str(rater)), {})
            values.update(zip(((pair, item) for item in rows["item"]), rows["rating"], strict=True))
    for (pair, rater), values in values_by_rater.items():
        yield SimulatedRater(f"simulated-{pair}-{rater}", partial(_select_values, values), pair)


def _convert_replayed_ratings(study: Study, pair: Pair, table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `pair` with the study's item ids, and ratings from 0 to 1."""
    if pair not in study.pairs:
        raise NormstudyError(
            f"--replay has ratings of {pair}, but the study has {format_list(study.pairs)}."
        )
    by_key = {normalize_name(item): item for item in study.categories[pair.category].items}
    items = table["item"].map(normalize_name).map(by_key)
    if items.isna().any():
        unmatched = format_list(table.loc[items.isna(), "item"].unique())
        raise NormstudyError(f"The ratings of {pair} have items not in the study: {unmatched}.")
    scale, is_known = study.get_scale(pair.feature), table["rating"].notna()
    if not (is_known.all() or scale.allow_unknown):
        raise NormstudyError(
            f"The ratings of {pair} have {(~is_known).sum():,} missing values. To replay them "
            "as unknown words, set allow_unknown = true in [scale]; otherwise remove them."
        )
    low, high = _find_range(table.loc[is_known, "rating"], scale)
    return table.assign(item=items, rating=(table["rating"] - low) / (high - low or 1))


def _find_range(ratings: pd.Series, scale: Scale) -> tuple[float, float]:
    """Return the range of `scale` if it can express all `ratings`, and otherwise their own."""
    try:
        for rating in map(float, ratings.unique()):
            scale.validate_response(int(rating) if rating.is_integer() else rating)
    except ValueError:
        return ratings.min(), ratings.max()
    return scale.minimum, scale.maximum


def _draw_noisy_values(
    rng: Generator,
    truth: Truth,
    gains: Mapping[Pair, Gains],
    noise_sd: float,
    pair: Pair,
    items: list[str],
) -> Sequence[float]:
    true_values = np.array([*map(truth[pair].__getitem__, items)])
    return list(_perceive_values(rng, true_values, noise_sd, gains.get(pair, Gains())).tolist())


def _perceive_values(
    rng: Generator, true_values: FloatArray, noise_sd: float, gains: Gains
) -> FloatArray:
    # Raters differ in their mean rating, and in how much of the scale they use.
    intercept, slope = rng.normal(0.5, 0.05), rng.uniform(0.7, 1.1)
    noise = rng.normal(0, gains.noise * noise_sd, len(true_values))
    return intercept + gains.signal * slope * (true_values - 0.5) + noise


def _draw_careless_values(rng: Generator, _pair: Pair, items: list[str]) -> Sequence[float]:
    is_straight_lining = rng.random() < 0.25
    return [rng.random()] * len(items) if is_straight_lining else rng.random(len(items)).tolist()


def _select_values(
    values: Mapping[tuple[Pair, str], float], pair: Pair, items: list[str]
) -> Sequence[float | None]:
    return [values.get((pair, item)) for item in items]
