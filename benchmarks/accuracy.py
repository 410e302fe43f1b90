"""Median r of models' predictions with people's means, from no ratings."""

import argparse

import pandas as pd

from benchmarks.rated_pairs import load_grand2022, load_means, predict_pairs, sample_items
from normstudy.analysis.models import load_model

DATA_SETS = ("grand2022", "norms", "glasgow")


def load_data_set(name, word_count):
    """Return the rated pairs of `name`, with only `word_count` Glasgow words if it is given."""
    pairs = load_grand2022() if name == "grand2022" else load_means(name)
    return sample_items(pairs, word_count) if name == "glasgow" and word_count else pairs


def score_pairs(model, pairs):
    """Return a table with each pair's r, and the proportion of its items that were predicted."""
    values = predict_pairs(model, pairs).values
    return pd.DataFrame(
        {
            "pair": str(rated.query.pair),
            "is_holdout": rated.is_holdout,
            "r": rated.correlate(values[rated.query.pair]),
            "predicted": pd.notna(values[rated.query.pair]).mean(),
        }
        for rated in pairs
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["fast", "accurate"])
    parser.add_argument("--data", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    parser.add_argument("--words", type=int, help="Glasgow words to sample. Default: all 871.")
    parser.add_argument("--each-pair", action="store_true", help="Also print each pair's r.")
    arguments = parser.parse_args()
    for model in map(load_model, arguments.models):
        print(model.name)
        for name in arguments.data:
            table = score_pairs(model, load_data_set(name, arguments.words))
            holdout = table[table["is_holdout"]]
            print(
                f"  {name}: {table['r'].median():.3f} on {len(table)} pairs, "
                f"{holdout['r'].median():.3f} on {len(holdout)} held out; "
                f"{table['predicted'].mean():.0%} of items predicted",
                flush=True,
            )
            if arguments.each_pair:
                print(table.round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
