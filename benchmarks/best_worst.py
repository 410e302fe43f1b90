"""Check the best-worst statistics on simulated raters: python -m benchmarks.best_worst"""

import numpy as np
import pandas as pd

from benchmarks.simulated import run_rule
from benchmarks.simulated_choices import Design, simulate_choices, simulate_study
from normstudy.analysis.cleaning import clean
from normstudy.analysis.designs.dispatch import build_matrix
from normstudy.analysis.stats.intraclass import compute_intraclass
from normstudy.analysis.stats.reliability import compute_split_half
from normstudy.analysis.stopping.replay import build_replay_rule

# Each design and its number of simulated studies.
DESIGNS = {
    "20 items, 1 list of 40, 25 raters": (Design(20, 40, 25), 60),
    "500 items, 20 lists of 50, 3 raters each": (Design(500, 50, 3), 10),
    "500 items, 10 lists of 100, 6 raters each": (Design(500, 100, 6), 10),
    "500 items, 20 lists of 50, 1 rater each": (Design(500, 50, 1), 20),
    "500 items, 30 lists of 100, 1 rater each": (Design(500, 100, 1, rounds=24), 10),
}
NOISE_LEVELS = (0.3, 0.7, 1.5)  # a rater's error, in SDs of the true values
CARELESS_PROPORTION = 0.2
STOPPING_TARGET = 0.9
FIRST_SEED = 1000  # the tests and the development runs used lower ones


def compute_scores(table):
    return table.groupby("item")["rating"].mean().to_numpy()


def estimate_expected_scores(truth, noise, rng):
    """Return the scores that very many raters would give, each on a new round of tuples."""
    size = (20_000 if len(truth) < 100 else 4000, len(truth))
    sd = noise * rng.lognormal(0, 0.3, (size[0], 1))
    item = rng.permuted(np.broadcast_to(np.arange(len(truth)), size), axis=1)
    perceived, item = rng.normal(truth[item], sd).reshape(-1, 4), item.reshape(-1, 4)
    best, worst = (
        np.bincount(item[np.arange(len(item)), f(perceived, axis=1)], minlength=len(truth))
        for f in (np.argmax, np.argmin)
    )
    return (best - worst) / size[0]


def measure_accuracy(design, noise, seed):
    """Compare the reported reliabilities and errors with what new samples really give."""
    rng = np.random.default_rng(seed)
    truth, lists = rng.normal(size=design.item_count), design.deal_lists(rng)
    table, same, new = (
        simulate_choices(tuples, truth, design.rater_count, rng, noise=noise)
        for tuples in (lists, lists, design.deal_lists(rng))
    )
    (cleaned,) = clean(table).values()
    scores, errors = cleaned.z.item_means, cleaned.z.estimate_standard_errors()
    distance = np.abs(scores - estimate_expected_scores(truth, noise, rng))
    return {
        "reliability": compute_split_half(cleaned.z, rng=rng, with_ocp=False).reliability,
        "icc2_k": compute_intraclass(cleaned.kept).icc2_k,
        "r, new raters": np.corrcoef(scores, compute_scores(same))[0, 1],
        "reliability_new_tuples": cleaned.z.estimate_reliability(),
        "r, new raters and tuples": np.corrcoef(scores, compute_scores(new))[0, 1],
        "95% coverage": np.mean(distance <= 1.96 * errors),
        "honest excluded": cleaned.raters["excluded"].mean(),
        "dropped": cleaned.dropped,
    }


def measure_cleaning(design, noise, seed):
    """Return the proportion of each kind of rater that is excluded, if some are careless."""
    rng = np.random.default_rng(seed)
    rater_count = len(design.deal_lists(rng)) * design.rater_count
    numbers = rng.permutation(rater_count)[: round(CARELESS_PROPORTION * rater_count)]
    careless = {number: ("random", "same position")[i % 2] for i, number in enumerate(numbers)}
    (cleaned,) = clean(
        simulate_study(design, seed=seed, noise=noise, careless=careless)[0]
    ).values()
    raters = cleaned.raters
    return raters.groupby(raters["rater"].str[:-5])["excluded"].mean().to_dict()


def is_noise_kept(design, seed, *, is_consistent):
    """Return whether a pair is kept whose raters choose at random, or each by a private view."""
    options = {"noise": 1e6} if is_consistent else {"careless": dict.fromkeys(range(999), "random")}
    (cleaned,) = clean(simulate_study(design, seed=seed, **options)[0]).values()
    return not cleaned.dropped


def measure_stopping(design, noise, seed):
    """Stop by the rule, and correlate the scores with those of as many new raters."""
    rng = np.random.default_rng(seed)
    truth, lists = rng.normal(size=design.item_count), design.deal_lists(rng)
    table = simulate_choices(lists, truth, 25, rng, noise=noise)
    matrix = build_matrix(table)
    list_indices = table.groupby("rater")["list"].first()[matrix.raters].to_numpy() - 1
    rule = build_replay_rule(None, STOPPING_TARGET, min_raters=2)
    stop = run_rule(matrix, rule, rng, list_indices)
    rater_count = round(len(stop.cleaned.kept.raters) / len(lists))
    new = compute_scores(simulate_choices(lists, truth, rater_count, rng, noise=noise))
    r = np.corrcoef(stop.cleaned.z.item_means, new)[0, 1]
    return {"raters a list": rater_count, "reliability": stop.reliability, "r, new raters": r}


def tabulate(measure, designs=DESIGNS, noise_levels=NOISE_LEVELS):
    """Return the means of `measure` over the simulated studies of each design and noise level."""
    rows = {
        (name, noise): pd.DataFrame(
            [measure(design, noise, FIRST_SEED + index) for index in range(study_count)]
        ).mean()
        for name, (design, study_count) in designs.items()
        for noise in noise_levels
    }
    return pd.DataFrame(rows).T.rename_axis(["design", "noise"])


def measure_false_signal(design, _noise, seed):
    return {
        "random": is_noise_kept(design, seed, is_consistent=False),
        "private views": is_noise_kept(design, seed, is_consistent=True),
    }


def main():
    shared_lists = dict(list(DESIGNS.items())[:3])
    small = {"20 items, 10 raters": (Design(20, 40, 10), 300)}
    small["100 items, 4 lists of 50, 3 raters each"] = (Design(100, 50, 3), 300)
    for title, arguments in {
        "Reliability and standard errors, with honest raters": (measure_accuracy,),
        "Proportion excluded, with careless raters": (measure_cleaning,),
        "Proportion of pairs kept, without agreement": (measure_false_signal, small, ["all"]),
        f"Stopping at {STOPPING_TARGET}": (measure_stopping, shared_lists, NOISE_LEVELS[1:]),
    }.items():
        print(f"{title}\n{tabulate(*arguments).round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
