"""Time each public function, after a warmup of its imports and its model's files."""

import inspect
from contextlib import chdir

import normstudy
from benchmarks.measure import measure_call
from tests.support.small_models import CAUSAL, CLASSIFIER, MASKED

# Evaluated as written, after `time_functions` has defined `ratings`, `pool` and `analysis`.
CALLS = (
    'load_study("pool.toml")',
    'read_ratings("pairs.csv")',
    'inspect_ratings("pairs.csv")',
    "clean(ratings)",
    'analyze(ratings, study="pairs.toml", model="vectors.txt")',
    'write_analysis(analysis, "out")',
    "draw_figures(analysis)",
    "replay(ratings)",
    'project("pool.toml", model="vectors.txt", fit=pool)',
    'simulate("pilot.toml")',
    'collected_ratings("prolific.toml")',
    'export("prolific.toml", "dataset")',
    'probe_neighbours("able", model="vectors.txt")',
    'probe_similarity("similarity.csv", model="vectors.txt")',
    'probe_senses("senses.csv", model=MASKED)',
    'probe_beliefs("beliefs.csv", model=MASKED)',
    'probe_combination("combination.csv", model=CAUSAL)',
    'probe_labels("images", target="umbrella", model=CLASSIFIER)',
)


def get_public_functions():
    """Return the functions that `normstudy` exports, by name."""
    return dict(inspect.getmembers(normstudy, inspect.isfunction))


def time_functions(directory, *, is_smallest):
    """Yield each call and its `Usage` on the inputs in `directory`. Warm up if `is_smallest`."""
    with chdir(directory):
        scope = get_public_functions()
        scope |= {"MASKED": MASKED, "CAUSAL": CAUSAL, "CLASSIFIER": CLASSIFIER}
        scope["ratings"], scope["pool"] = map(normstudy.read_ratings, ("pairs.csv", "pool.csv"))
        scope["analysis"] = eval(CALLS[4], scope)
        for call in CALLS:
            if is_smallest:
                eval(call, scope)
            yield call, measure_call(eval, call, scope)[0]
