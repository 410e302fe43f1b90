"""The three data sets of human ratings that models are scored on."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from normstudy import clean, load_study, read_ratings
from normstudy.analysis.models.interface import RatingQuery
from normstudy.analysis.models.queries import build_query
from normstudy.study.schema import Pair
from tests.support.public_data import DATA, GRAND

# Prompts, models and fit settings were selected on the categories with these nouns only.
DEVELOPMENT_NOUNS = {"animal", "city", "clothing", "profession", "furniture", "thing", "vehicle"}
# And on every second feature of the Glasgow norms, whose one category is "word".
DEVELOPMENT_FEATURES = {"arousal", "dominance", "imageability", "size"}


class RatedPair(NamedTuple):
    """One category-feature pair's model query and mean human ratings."""

    query: RatingQuery
    observed: np.ndarray

    @property
    def is_holdout(self):
        if self.query.noun == "word":
            return self.query.pair.feature not in DEVELOPMENT_FEATURES
        return self.query.noun not in DEVELOPMENT_NOUNS

    def correlate(self, predicted):
        """Return Pearson's r of `predicted` with the ratings, omitting NaN."""
        return pd.Series(predicted).corr(pd.Series(self.observed))


def load_grand2022():
    """Return a `RatedPair` for each pair that Grand et al. (2022) kept."""
    study = load_study(GRAND / "study.toml")
    cleaned = clean(read_ratings(GRAND / "ratings"), method="grand2022")
    return [
        RatedPair(build_query(study, pair, list(result.kept.items)), result.z.item_means)
        for pair, result in cleaned.items()
        if not result.dropped
    ]


def load_means(name):
    """Return a `RatedPair` for each pair of the data set `name`, "norms" or "glasgow"."""
    study = load_study(DATA / name / "study.toml")
    means = pd.read_csv(DATA / name / "means.csv", keep_default_na=False)
    return [
        RatedPair(build_query(study, Pair(*pair), list(rows["item"])), rows["mean"].to_numpy())
        for pair, rows in means.groupby(["category", "feature"])
    ]


def sample_items(rated_pairs, count):
    """Keep the same `count` random items in each of `rated_pairs`, which share their items.

    They are the last of a seeded order, whose first 400 Glasgow words were used in development.
    """
    kept = np.random.default_rng(0).permutation(rated_pairs[0].query.items)[-count:]
    masks = [np.isin(rated.query.items, kept) for rated in rated_pairs]
    return [
        RatedPair(replace(query, items=list(compress(query.items, mask))), observed[mask])
        for (query, observed), mask in zip(rated_pairs, masks, strict=True)
    ]


def predict_pairs(model, rated_pairs):
    """Return the `Predictions` of `model` for the queries of `rated_pairs`."""
    return model.predict([rated.query for rated in rated_pairs])
