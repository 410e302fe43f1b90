"""Permutations and bootstraps of r and OCp on the paper's 52 pairs, against vectorised scipy."""

import tempfile

import numpy as np
from scipy import stats

import normstudy
from benchmarks.measure import run_command, time_call
from normstudy.analysis.evaluation.scoring import score_predictions
from normstudy.analysis.stats.resampling import RESAMPLES
from tests.support.public_data import GRAND

BATCH_SIZE = 20  # scipy's fastest of the sizes tried, from 20 to unbatched


def compute_pearson(x, y, axis=-1):
    x, y = (v - v.mean(axis, keepdims=True) for v in (x, y))
    return (x * y).sum(axis) / np.sqrt((x * x).sum(axis) * (y * y).sum(axis))


def compute_ocp(x, y, axis=-1):
    first, second = np.triu_indices(x.shape[axis], 1)
    dx, dy = x[..., first] - x[..., second], y[..., first] - y[..., second]
    is_tied = (dx == 0) & (dy == 0)
    return 0.5 + np.sign(dx * dy).sum(axis) / (2 * (~is_tied).sum(axis))


def estimate_with_scipy(x, y, seed):
    """Return the interval bounds and the z-score under the null, for r and then for OCp."""
    estimates = []
    options = {"vectorized": True, "n_resamples": RESAMPLES, "batch": BATCH_SIZE, "rng": seed}
    for statistic, transform in ((compute_pearson, np.arctanh), (compute_ocp, np.asarray)):
        bootstrap = stats.bootstrap((x, y), statistic, paired=True, method="percentile", **options)
        test = stats.permutation_test(
            (x,),
            lambda shuffled, axis, statistic=statistic: statistic(shuffled, y, axis),
            permutation_type="pairings",
            **options,
        )
        null = transform(test.null_distribution)
        z = (transform(test.statistic) - null.mean()) / null.std(ddof=1)
        estimates += [*bootstrap.confidence_interval, z]
    return estimates


def to_estimates(score):
    z_r, z_ocp = stats.norm.isf([score.r_p_uncorrected, score.ocp_p_uncorrected])
    return [score.r_low, score.r_high, z_r, score.ocp_low, score.ocp_high, z_ocp]


def main():
    inputs = {"study": GRAND / "study.toml", "model": GRAND / "vectors.txt"}
    ratings = normstudy.read_ratings(GRAND / "ratings", study=inputs["study"])
    norms = normstudy.analyze(ratings, cleaning="grand2022", **inputs).norms
    pairs = [
        (rows["predicted"].to_numpy(), rows["z_mean"].to_numpy())
        for _, rows in norms[~norms["dropped"]].dropna().groupby(["category", "feature"])
    ]

    def score_pairs(seed):
        return [score_predictions(x, y, seed=seed) for x, y in pairs]

    def run_scipy(first_seed):
        return [estimate_with_scipy(*pair, seed) for seed, pair in enumerate(pairs, first_seed)]

    # Each run has its own seed, so that it cannot reuse cached resamples.
    runs = [time_call(score_pairs, seed) for seed in range(3)]
    seconds, scores = sorted(runs, key=lambda run: run[0])[1]
    scipy_seconds, expected = time_call(run_scipy, 0)
    estimates = [list(map(to_estimates, scores)), run_scipy(len(pairs))]
    with tempfile.TemporaryDirectory() as directory:
        options = [f"--{name}={path}" for name, path in (inputs | {"out": directory}).items()]
        command_seconds = run_command("analyze", GRAND / "ratings", *options, run_count=3).seconds

    print("Root mean square difference from scipy:   normstudy   scipy with other seeds")
    differences = np.sqrt((np.subtract(estimates, expected) ** 2).mean(axis=1))
    names = [f"{name} {part}" for name in ("r", "OCp") for part in ("low", "high", "null z")]
    for name, difference, scipy_difference in zip(names, *differences, strict=True):
        print(f"  {name:40}{difference:.4f}      {scipy_difference:.4f}")
    print(f"{len(pairs)} pairs: scipy {scipy_seconds:.2f} s, normstudy {seconds:.3f} s")
    print(f"Whole command: {command_seconds:.2f} s, {command_seconds / scipy_seconds:.2f} of scipy")
    print(f"Resampling, times faster than scipy: {scipy_seconds / seconds:.1f}")


if __name__ == "__main__":
    main()
