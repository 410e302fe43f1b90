import pandas as pd
import pytest

from normstudy import NormstudyError, probe_combination
from tests.support.small_models import CAUSAL, MASKED, compute_log_probability

ITEMS = pd.DataFrame(
    [
        ("empty stores", "lose money", "Crowded stores, Stores", "Times are hard."),
        ("Angry dogs", "bark and bite.", "Quiet rivers", None),
        ("Quiet rivers", "bark and bite.", "Angry dogs", None),
    ],
    columns=["phrase", "property", "alternatives", "context"],
)


def test_all_property_tokens_are_scored_after_each_phrase():
    result = probe_combination(ITEMS, model=CAUSAL)
    table = result.table
    assert list(table["after"][:6]) == ["Empty stores", "Crowded stores", "Stores"] * 2
    assert table["property"][0] == "lose money."
    for row in table.itertuples():
        prompt = f"{row.context} {row.after}".strip()
        total = compute_log_probability(f"{prompt} {row.property}")
        assert row.log_probability == pytest.approx(
            total - compute_log_probability(prompt), abs=1e-3
        )
    assert list(table["chosen"][6:]) == [True, False, False, True]
    assert list(table["correct"][6:]) == [True, False, True, False]
    correct_count = (table["chosen"] & table["correct"] & (table["context"] == "")).sum()
    assert f"without context: {correct_count} of 3" in result.findings[0]


def test_default_items_have_five_phrases_in_two_conditions():
    table = probe_combination(model=CAUSAL).table
    assert list(table.groupby(["phrase", "context"]).size()) == [5] * 30


def test_masked_model_is_rejected():
    with pytest.raises(NormstudyError, match="combination probe needs a causal"):
        probe_combination(model=MASKED)


def test_phrase_among_its_alternatives_is_rejected():
    with pytest.raises(NormstudyError, match=r"row 2: .* its own alternatives"):
        probe_combination(ITEMS.assign(alternatives="Empty Stores"), model=CAUSAL)
