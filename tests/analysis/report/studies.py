"""A simulated study that fills every section of the report."""

import numpy as np
import pandas as pd

import normstudy
from tests.analysis.tables import to_long_table

MARKUP_ITEM = "</script><b>bold</b>"
ITEMS = [MARKUP_ITEM, "constructor", "Niño", *(f"word{index}" for index in range(37))]
FEATURES = [f"f{index}" for index in range(7)]


def analyze_example(directory):
    """Analyse 40 items on 7 features, with a model, a comparison file and two groups.

    Of 12 raters, SECRET00 gives only 4s, and SECRET01 reverses the scale. The model lacks word0.
    """
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(len(ITEMS), len(FEATURES)))
    truth = vectors + vectors[:, :1] * 0.7
    tables = []
    for feature, values in zip(FEATURES, truth.T, strict=True):
        grid = (4 + 1.3 * values[:, None] + rng.normal(0, 0.6, (len(ITEMS), 12))).round().clip(1, 7)
        grid[:, 0], grid[:, 1] = 4, 8 - grid[:, 1]
        tables.append(to_long_table(grid, items=ITEMS, category="things", feature=feature))
    ratings = pd.concat(tables, ignore_index=True)
    numbers = ratings["rater"].str[1:]
    ratings = ratings.assign(rater="SECRET" + numbers, site=np.where(numbers < "07", "A", "B"))
    axes = np.eye(len(FEATURES))
    words = [*ITEMS, *(f"{end}{name}" for end in ("low", "high") for name in FEATURES)]
    model = pd.DataFrame(np.vstack([vectors, -axes, axes]), words).drop("word0")
    model.to_csv(directory / "vectors.txt", sep=" ", header=False)
    published = pd.DataFrame({"word": ITEMS, "frequency": vectors[:, 0]})
    published[:-3].to_csv(directory / "published.csv", index=False)
    study = normstudy.Study(
        title="Things",
        features={name: {"low": f"low{name}", "high": f"high{name}"} for name in FEATURES},
        categories={"things": {"features": FEATURES, "items": ITEMS}},
    )
    return normstudy.analyze(
        ratings,
        study=study,
        model=directory / "vectors.txt",
        compare=directory / "published.csv",
        by="site",
        simulated=True,
    )
