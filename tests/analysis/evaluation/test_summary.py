import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from normstudy.analysis.evaluation.summary import (
    SUMMARY_MEASURES,
    adjust_p_values,
    is_significant,
    summarize_pairs,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_correction_matches_statsmodels_and_skips_missing_values(p):
    corrected = adjust_p_values(pd.Series([np.nan, *p]))
    expected = multipletests(p, method="fdr_by")[1]
    np.testing.assert_allclose(corrected, [np.nan, *expected], atol=1e-12)


def test_significance_needs_both_r_and_ocp():
    pairs = pd.DataFrame({"r_p": [0.01, 0.01, 0.2, np.nan], "ocp_p": [0.04, 0.2, 0.01, np.nan]})
    assert list(is_significant(pairs)) == [True, False, False, False]


def test_summary_matches_scipy_and_omits_dropped_pairs():
    kept = np.random.default_rng(0).random(51)
    pairs = pd.DataFrame(dict.fromkeys(SUMMARY_MEASURES, (*kept, *[-1] * 9)))
    pairs["dropped"] = pairs["r"] < 0
    interval = stats.bootstrap((kept,), np.median, method="percentile", rng=1).confidence_interval
    expected = [51, *np.percentile(kept, [50, 25, 75]), *interval]
    assert list(summarize_pairs(pairs, seed=0).loc["r"]) == pytest.approx(expected, abs=0.02)
