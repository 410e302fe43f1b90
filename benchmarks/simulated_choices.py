"""Simulated best-worst raters, who choose by noisy perceptions of known true values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from normstudy.study.tasks.shuffling import deal_tuples


@dataclass(frozen=True)
class Design:
    """The survey's own tuples, cut into lists that `rater_count` take."""

    item_count: int = 20
    list_length: int = 40
    rater_count: int = 25
    rounds: int = 8
    tuple_size: int = 4

    def deal_lists(self, rng):
        """Return each list's tuples-by-options array of item indices."""
        names, seed = list(map(str, range(self.item_count))), str(rng.integers(2**32))
        tuples = np.array(deal_tuples(names, self.tuple_size, self.rounds, seed)).astype(int)
        return np.array_split(tuples, round(len(tuples) / self.list_length))


def simulate_choices(lists, truth, rater_count, rng, *, noise=0.7, careless=None):
    """Return the ratings table of `rater_count` raters on each of `lists`.

    A rater's error has an SD of about `noise`. Half of its variance is that rater's lasting view of
    the item, and half is new in each trial. `careless` maps a rater's number, from 0, to "random"
    or "same position". A rater's name starts with that kind, or with "honest".
    """
    tables = []
    for number in range(len(lists) * rater_count):
        tuples, kind = lists[number // rater_count], (careless or {}).get(number, "honest")
        sd = noise * rng.lognormal(0, 0.3) / np.sqrt(2)
        perceived = rng.normal(rng.normal(truth, sd)[tuples], sd)
        if kind == "random":
            perceived = rng.random(tuples.shape)
        elif kind == "same position":  # the options are in one order for everyone: the worst case
            perceived = np.indices(tuples.shape)[1]
        is_best, is_worst = (perceived == f(perceived, axis=1)[:, None] for f in (np.max, np.min))
        columns = {
            "rater": f"{kind} {number:04}",
            "item": tuples.ravel(),
            "rating": (is_best.astype(float) - is_worst).ravel(),
            "position": np.repeat(rng.permutation(len(tuples)) + 1, tuples.shape[1]),
            "tuple": np.repeat(np.arange(len(tuples)) + 1, tuples.shape[1]),
            "list": number // rater_count + 1,
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True)
    names = np.array([f"item{index:05}" for index in range(len(truth))])
    return table.assign(item=names[table["item"]], category="words", feature="valence")


def simulate_study(design=None, *, seed=0, **options):
    """Return the ratings table of one study of `design`, and the items' true values."""
    design, rng = design or Design(), np.random.default_rng(seed)
    truth = rng.normal(size=design.item_count)
    lists = design.deal_lists(rng)
    return simulate_choices(lists, truth, design.rater_count, rng, **options), truth
