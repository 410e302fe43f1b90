"""Real ratings for the benchmarks of cleaning and stopping."""

import pandas as pd

from normstudy.analysis.cleaning import clean
from normstudy.analysis.readers import read_ratings
from tests.support.public_data import DATA, GRAND

# The categories of Grand et al. (2022), split alternately in alphabetical order before development.
DEVELOPMENT = ("animals", "clothing", "names", "sports", "weather")
HOLDOUT = ("cities", "myth", "professions", "states")
GRAND_SPLITS = {"development": DEVELOPMENT, "held-out": HOLDOUT, "all": DEVELOPMENT + HOLDOUT}

EXPORTS = DATA / "exports"
READ_OPTIONS = {
    "jspsych": {"drop": "practiceTrial=true"},
    "long_sparse": {},
    "mturk": {"drop": "item=*_41,*_42", "columns": "item=Input.code", "extract": r"exp_(\w+_\d+)_"},
    "qualtrics_sliders": {"rating_columns": "*_1"},
    "qualtrics_words": {
        "names": EXPORTS / "qualtrics_words" / "words.csv",
        **{"missing": "-99", "unknown": "-123", "keep": "Progress=100"},
    },
}
REAL_DATA_SETS = ("held-out", "all", *READ_OPTIONS, "best_worst")


def load_grand_pairs(categories):
    """Return the ratings table of each pair in `categories` that the paper kept."""
    files = [path for name in categories for path in sorted(GRAND.glob(f"ratings/{name}_*.csv"))]
    ratings = read_ratings(files)
    cleaned = clean(ratings, method="grand2022")
    pairs = ratings.groupby(["category", "feature"])
    return [rows for pair, rows in pairs if not cleaned[pair].dropped]


def load_data_sets(names):
    """Yield each of `names` (by default "held-out") with its list of per-pair ratings tables."""
    for name in names or ["held-out"]:
        if name in GRAND_SPLITS:
            yield name, load_grand_pairs(GRAND_SPLITS[name])
        elif name == "best_worst":
            yield name, [read_best_worst_choices()]
        else:
            path = EXPORTS / name / ("ratings.csv" if name == "long_sparse" else "")
            ratings = read_ratings(path, **READ_OPTIONS[name]).dropna(subset="rating")
            yield name, [rows for _, rows in ratings.groupby("feature")]


def read_best_worst_choices():
    """Score each word 1 if chosen as best, -1 as worst, and otherwise 0. Raters saw each once."""
    trials = pd.concat(map(pd.read_csv, sorted(DATA.glob("best_worst/trials/*.csv"))))
    scores = {"best": 1, "worst": -1, "option1": 0, "option2": 0}
    rows = trials.melt("id", list(scores), "choice", "item")
    return rows.assign(rater=rows["id"], rating=rows["choice"].map(scores))
