import numpy as np
import pytest
from scipy import stats

from normstudy.analysis.prediction.fitting import fit_pair
from normstudy.analysis.prediction.gaussian_process import GaussianProcess, ItemFeatures


def simulate_inputs(item_count, rng, width=12):
    """Return zero-shot predictions, an informative and an uninformative view, and ratings."""
    zero_shot, view = rng.normal(size=item_count), rng.normal(size=(item_count, width))
    ratings = 50 + 10 * zero_shot + view @ rng.normal(0, 3, width) + rng.normal(0, 5, item_count)
    return zero_shot, [view, rng.normal(size=(item_count, 5))], ratings


def simulate_features(item_count, seed=0, width=12):
    rng = np.random.default_rng(seed)
    zero_shot, views, ratings = simulate_inputs(item_count, rng, width)
    return ItemFeatures.from_predictions(zero_shot, views, np.arange(item_count)), ratings, rng


def compute_reference_posterior(zero_shot, views, ratings, rng):
    """Predict the items after the first `len(ratings)`, by the function-space formulas.

    This follows docs/predicting.md with explicit matrix inverses, and uses no normstudy code. It
    shares only the order of the random draws, so that both average the same weight samples.
    """
    n = len(ratings)
    z = stats.zscore(zero_shot)
    prior_mean = ratings.mean() + 0.6 * ratings.std(ddof=1) * (z - z[:n].mean())
    residuals = ratings - prior_mean[:n]
    tables = [stats.zscore(view) for view in (zero_shot[:, None], *views)]

    def build_kernel(log_weights):
        weighted = zip(np.exp(log_weights), tables, strict=True)
        return sum(w * x @ x.T / x.shape[1] for w, x in weighted) + 30**2 + np.eye(len(z))

    def compute_likelihood(log_weights):
        kernel = build_kernel(log_weights)[:n, :n]
        quadratic_form = residuals @ np.linalg.inv(kernel) @ residuals
        return np.linalg.det(kernel) ** -0.5 * quadratic_form ** (-(n - 1) / 2)

    rng.permutation(n)  # the item subsample, which has every item when there are at most 250
    draws = rng.normal(0, 1.5, (64, len(tables)))
    samples = [*draws, *-draws]
    kernel = build_kernel(np.average(samples, 0, [*map(compute_likelihood, samples)]))
    inverse, cross = np.linalg.inv(kernel[:n, :n]), kernel[n:, :n]
    variances = (kernel[n:, n:] - cross @ inverse @ cross.T).diagonal()
    t_scales = np.sqrt(variances * (residuals @ inverse @ residuals) / (n - 1))
    return prior_mean[n:] + cross @ inverse @ residuals, stats.t.ppf(0.95, n - 1) * t_scales


@pytest.mark.parametrize("rated_count", [10, 60])  # fewer items than features, and more
def test_posterior_matches_independent_computation(rated_count):
    zero_shot, views, ratings = simulate_inputs(rated_count + 5, np.random.default_rng(0))
    rows, ratings = np.arange(rated_count + 5), ratings[:rated_count]
    features = ItemFeatures.from_predictions(zero_shot, views, rows)
    process = GaussianProcess(features, rows[:rated_count], ratings, np.random.default_rng(1))
    means, margins = process.predict(rows[rated_count:])
    expected = compute_reference_posterior(zero_shot, views, ratings, np.random.default_rng(1))
    assert means == pytest.approx(expected[0])
    assert margins == pytest.approx(expected[1])


@pytest.mark.parametrize("rated_count", [12, 40, 300])
def test_intervals_cover_90_percent_of_test_items(rated_count):
    covered = []
    for seed in range(30 if rated_count < 100 else 4):
        features, ratings, rng = simulate_features(rated_count + 200, seed)
        process = GaussianProcess(features, np.arange(rated_count), ratings[:rated_count], rng)
        means, margins = process.predict(np.arange(rated_count, rated_count + 200))
        covered.append(np.abs(means - ratings[rated_count:]) < margins)
    assert 0.85 < np.mean(covered) < 0.95


def test_item_prediction_is_independent_of_its_rating():
    features, ratings, _ = simulate_features(30)
    changed = np.r_[ratings[0] + 500, ratings[1:]]
    before, after = (fit_pair(features, y, np.random.default_rng(0)) for y in (ratings, changed))
    assert list(before.items.iloc[0, :3]) == list(after.items.iloc[0, :3])
    assert not before.items["predicted"].equals(after.items["predicted"])


def test_random_ratings_give_no_cross_validated_correlation():
    scores = []
    for seed in range(10):
        features, _, rng = simulate_features(40, seed, width=200)
        scores.append(fit_pair(features, rng.normal(size=40), rng).accuracy["r"])
    assert np.mean(scores) < 0.05


def test_small_sample_does_not_bias_correlation_downward():
    scores = []
    for seed in range(30):
        features, ratings, rng = simulate_features(6, seed)
        scores.append(fit_pair(features, ratings, rng).accuracy)
    r, baseline_r = (np.median([s[key] for s in scores]) for key in ("r", "r_without_ratings"))
    assert r > baseline_r - 0.2


def test_suggestions_start_with_unrated_clusters():
    rng = np.random.default_rng(0)
    cluster = np.repeat([0, 1, 2, 3, 4], 20)
    view = rng.normal(size=(5, 50))[cluster] + rng.normal(0, 0.1, (100, 50))
    observed = np.where(np.arange(100) < 50, cluster + rng.normal(0, 0.1, 100), np.nan)
    features = ItemFeatures.from_predictions(np.zeros(100), [view], np.arange(100))
    order = fit_pair(features, observed, rng).items["rate_next"].dropna().sort_values()
    assert set(cluster[order.index[:2]]) == {3, 4}
    assert list(order) == list(range(1, 26))
    assert order.index.min() >= 50
