"""Helpers for tests of the exclusion rules. Raters are identified by their index."""

import numpy as np


def simulate_random_raters(item_count, rater_count):
    return np.random.default_rng(1).uniform(-2, 2, (item_count, rater_count))


def find_excluded(analysis, code=None):
    codes = analysis.raters["reason_code"]
    return np.flatnonzero(codes == code if code else analysis.raters["excluded"]).tolist()


def find_flagged(analysis, code):
    return np.flatnonzero(analysis.raters["flag_code"] == code).tolist()
