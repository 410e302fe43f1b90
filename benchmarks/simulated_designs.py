"""Simulated rating studies with known true values, as items-by-raters grids. NaN is missing."""

from dataclasses import dataclass

import numpy as np

SLIDER = 101
SHAPES = ("spread", "narrow", "bimodal", "floor", "ceiling", "sparse feature")


@dataclass(frozen=True)
class RaterPopulation:
    """A population of honest raters. The units are SDs of the items' true values."""

    noise: float
    offset_sd: float = 0.4
    log_gain_sd: float = 0.2
    log_noise_sd: float = 0.3

    def simulate(self, truth, rater_count, rng):
        """Return a grid of continuous ratings of `truth` by `rater_count` new raters."""
        gain = rng.lognormal(0, self.log_gain_sd, rater_count)
        noise = self.noise * rng.lognormal(0, self.log_noise_sd, rater_count)
        errors = noise * rng.normal(size=(len(truth), rater_count))
        return rng.normal(0, self.offset_sd, rater_count) + gain * (truth[:, None] + errors)

    def discretize(self, latent, point_count):
        """Map 2.5 SDs of a typical rating on each side of zero to the points 0, 1, 2, ..."""
        proportion = 0.5 + latent / (5 * np.hypot(1, self.noise))
        return np.clip(np.round(proportion * (point_count - 1)), 0, point_count - 1)


def simulate_shape(shape, item_count, rater_count, point_count, raters, rng):
    """Simulate honest raters of items whose true values are distributed as `shape` says."""
    truth = rng.normal(size=item_count)
    end = 2.5 * np.hypot(1, raters.noise)
    if shape == "sparse feature":
        # Most items lack the feature. Raters differ in sensitivity, and some perceive nothing.
        has_feature = np.arange(item_count) < max(1, rng.uniform(0.1, 0.35) * item_count)
        strength = np.where(has_feature, rng.uniform(0.8, 1.9, item_count) * end, 0)
        sensitivity = np.clip(rng.uniform(-0.7, 1.6, rater_count), 0, 1)
        noise = np.where(rng.random(rater_count) < 0.5, 0, raters.noise)
        error_sd = noise + raters.noise * sensitivity / 2
        errors = error_sd * rng.normal(size=(item_count, rater_count))
        return raters.discretize(np.outer(strength, sensitivity) + errors - end, point_count)
    if shape == "narrow":  # the raters' own levels differ more than the items do
        levels = rng.normal(rng.uniform(-0.5, 0.5) * end, 0.35 * end, rater_count)
        latent = levels + 0.4 * raters.simulate(truth, rater_count, rng)
        return raters.discretize(latent, point_count)
    if shape == "bimodal":
        truth = 0.7 * end * np.sign(truth) + 0.4 * rng.normal(size=item_count)
    shift = {"floor": -1, "ceiling": 1}.get(shape, 0) * end * rng.uniform(0.7, 1.2)
    return raters.discretize(raters.simulate(truth, rater_count, rng) + shift, point_count)


def build_disjoint_mask(list_count, list_length, raters_per_list, calibrator_count=0):
    """Return the mask of disjoint lists. The last items are calibrators, which everyone rates."""
    lists = np.kron(np.eye(list_count), np.ones((list_length, raters_per_list)))
    return np.vstack([lists, np.ones((calibrator_count, lists.shape[1]))]) > 0


def build_overlapping_mask(list_count, list_length, raters_per_item, rng):
    """Return the mask in which the items are reshuffled into lists for each round of raters."""
    lists = build_disjoint_mask(list_count, list_length, 1)
    return np.hstack([rng.permutation(lists) for _ in range(raters_per_item)])


def copy_source(source, copy_count, relative_noise, rng):
    """Simulate raters who each give `source` plus noise, in proportion to its SD."""
    errors = rng.normal(0, relative_noise * np.nanstd(source), (len(source), copy_count))
    return source[:, None] + errors
