import pandas as pd
import pytest
from transformers import pipeline

from normstudy import NormstudyError, probe_beliefs
from tests.support.small_models import (
    CAUSAL,
    MASKED,
    SENTENCE_ENCODER,
    compute_log_probability,
    load_reference_model,
)


def make_items(*rows):
    return pd.DataFrame(rows, columns=["sentence", "answers", "correct", "item"][: len(rows[0])])


def fill_mask(sentence, answer):
    tokenizer, network = load_reference_model(MASKED, "AutoModelForMaskedLM")
    fill = pipeline("fill-mask", model=network, tokenizer=tokenizer)
    results = fill(sentence.replace("_", "[MASK]"), targets=[answer])
    return (results[0] if sentence.count("_") > 1 else results)[0]["score"]


def test_default_items_match_fill_mask_pipeline():
    table = probe_beliefs(model=MASKED).table
    for row in table[::17].itertuples():
        assert row.probability == pytest.approx(fill_mask(row.sentence, row.answer), rel=1e-3)
    best = table.groupby("sentence")["probability"].transform("max")
    assert list(table["chosen"]) == list(table["probability"] == best)


def test_masked_model_scores_every_answer_token():
    result = probe_beliefs(make_items(("They live in _", "new york, paris")), model=MASKED)
    expected = fill_mask("They live in _ _.", "new") * fill_mask("They live in new _.", "york")
    assert result.table["probability"][0] == pytest.approx(expected, rel=1e-3)
    assert list(result.table["tokens"]) == [2, 1]
    assert "score lower (1): new york" in result.notes[-1]


def test_causal_model_scores_answer_and_rest_of_sentence():
    rows = make_items(("A _ has fins.", "fish, salamander"), ("_ swim.", "Fish, Rocks"))
    table = probe_beliefs(rows, model=CAUSAL).table
    expected = [
        compute_log_probability("A fish has fins.") - compute_log_probability("A"),
        compute_log_probability("A salamander has fins.") - compute_log_probability("A"),
        compute_log_probability("Fish swim."),
        compute_log_probability("Rocks swim."),
    ]
    assert list(table["log_probability"]) == pytest.approx(expected, abs=1e-3)


def test_findings_count_correct_and_inconsistent_answers():
    rows = make_items(
        ("The cat caught a _.", "mouse, democracy", "mouse", "cat"),
        ("Cats catch _.", "mice, philosophies", "Mice", "Cat"),
        ("The capital of France is _.", "Paris, Rome", "Paris", "capital"),
        ("The capital of Italy is _.", "Paris, Rome", "Paris", "capital"),
        ("Grass is _.", "green, tuesday", "", ""),
        ("Snow is _.", "tuesday, white", "", ""),
    )
    result = probe_beliefs(rows, model=MASKED)
    assert result.findings == ["Correct: 3 of 4 (75.0%).", "Changed by rewording: 1 of 2 (50.0%)."]
    chosen = result.table[result.table["chosen"]]
    assert list(chosen["consistent"][:4]) == [True, True, False, False]
    assert chosen[["correct", "consistent"]][4:].isna().all(axis=None)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("A _ is a _.", "a, b")], "has 2 blanks"),
        ([("A dog is a _.", "pet")], "the only answer"),
        ([("A dog is a _.", "pet, Pet")], "listed twice"),
        ([("A dog is a _.", "pet, fish", "pets")], '"pets", is not one of'),
        ([("A dog is a _.", "pet, 🙂")], 'cannot tokenize the answer "🙂"'),
        ([("Dogs are _s.", "pet, bird")], '"pets" is one token'),
        ([("A _" + " dog" * 600, "pet, bird")], "the model accepts at most 512"),
        ([("A _.", "pet, bird", "", "x"), ("Two _.", "birds, pets", "", "x")], "do not line up"),
        ([("A _.", "pet, bird", "pet", "x"), ("A _.", "leg, fin", "fin", "x")], "do not line up"),
    ],
)
def test_invalid_items_are_rejected(rows, message):
    with pytest.raises(NormstudyError, match=message):
        probe_beliefs(make_items(*rows), model=MASKED)


def test_sentence_encoder_is_rejected():
    with pytest.raises(NormstudyError, match="is a sentence encoder, but the beliefs probe needs"):
        probe_beliefs(model=SENTENCE_ENCODER)
