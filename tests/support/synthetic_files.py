"""Synthetic ratings and vectors, for the files that the examples in the docs name."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.german_excel import convert_to_text

SIZES = {
    **{"ant": 10, "bee": 14, "mouse": 20, "frog": 24, "rabbit": 32, "cat": 38, "dog": 46},
    **{"sheep": 54, "bear": 68, "horse": 74, "elephant": 84, "whale": 90},
}
ANCHORS = {"small": 0, "little": 5, "tiny": -5, "large": 100, "big": 95, "huge": 105}
STUDY = f"""\
title = "Animal size"
raters = 8

[features.size]
low = ["small", "little", "tiny"]
high = ["large", "big", "huge"]

[categories.animals]
features = ["size"]
items = {json.dumps(list(SIZES))}
"""


def write_file(name, text):
    """Write `text` to the path `name`, creating its directory."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8", newline="")


def simulate_wide_ratings(true_values, raters=8):
    """Return one row per rater, with ratings within 10 of `true_values`."""
    noise = np.random.default_rng(0).integers(-10, 11, (raters, len(true_values)))
    names = [f"R_{number}" for number in reversed(range(raters))]
    return pd.DataFrame(noise + list(true_values.values()), names, list(true_values))


def format_vectors(coordinates, *, noise=0.05):
    """Return a vector file in which each word is near its `coordinates`, from 0 to 100."""
    rng = np.random.default_rng(0)
    exact = {word: np.r_[np.divide(point, 100), 1, 1] for word, point in coordinates.items()}
    return "".join(
        f"{word} {' '.join(f'{x:.4f}' for x in rng.normal(vector, noise))}\n"
        for word, vector in exact.items()
    )


def make_qualtrics_export(questions):
    """Return a Qualtrics CSV from `questions`, which maps texts to raters-by-items tables.

    Q3 is an age. The first response is a preview and the second unfinished; the third skipped a
    slider.
    """
    raters = next(iter(questions.values())).index
    columns = {
        ("StartDate", "Start Date"): ["2024-02-01 10:19:03"] * len(raters),
        ("Status", "Response Type"): ["Survey Preview", *["IP Address"] * (len(raters) - 1)],
        ("Finished", "Finished"): [str(row != 1) for row in range(len(raters))],
        ("ResponseId", "Response ID"): list(raters),
    }
    for number, (question, table) in enumerate(questions.items(), 1):
        for item_number, item in enumerate(table, 1):
            columns[f"Q{number}_{item_number}", f"{question} - {item}"] = list(
                map(str, table[item])
            )
    next(cells for (name, _), cells in columns.items() if name == "Q1_1")[2] = "-99"
    if len(questions) > 1:
        columns["Q3", "Alter"] = [str(20 + row) for row in range(len(raters))]
    column_cells = [
        [*key, json.dumps({"ImportId": key[0]}), *cells] for key, cells in columns.items()
    ]
    return convert_to_text(list(map(list, zip(*column_cells, strict=True))), ",")


def write_ratings_files():
    """Write the ratings files and vectors of the examples to the working directory."""
    wide = simulate_wide_ratings(SIZES, raters=12)
    long = wide.rename_axis(index="rater", columns="item").stack().reset_index(name="rating")
    write_file("ratings.csv", long.to_csv(index=False))
    write_file("ratings/animals_size.csv", wide.T.to_csv(index_label="item"))
    write_file("gender.csv", long.to_csv(index=False, header=["subj_id", "word", "rating"]))
    write_file("survey.csv", make_qualtrics_export({"Size": wide}))
    write_file("qualtrics.csv", make_qualtrics_export({"Size": wide}))
    batch = long.set_axis(["WorkerId", "Input.code", "Answer.rating"], axis=1)
    batch["Answer.English"] = np.where(batch["WorkerId"] == "R_0", "no", "yes")
    write_file("batches/Batch_1_batch_results.csv", batch.to_csv(index=False))
    write_file("glove.txt", format_vectors(SIZES | ANCHORS))
