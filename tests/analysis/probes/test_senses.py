import pandas as pd
import pytest
import torch

from normstudy import NormstudyError, probe_senses
from tests.support.small_models import CAUSAL, MASKED, load_reference_model


def make_items(sentence, word="bank", frame="She sees the _.", compare="shore"):
    return pd.DataFrame([{"word": word, "sentence": sentence, "frame": frame, "compare": compare}])


def compute_mean_state(model, text, positions, layer):
    tokenizer, network = load_reference_model(model, "AutoModel")
    inputs = tokenizer(text, return_tensors="pt").to(network.device)
    return (
        network(**inputs, output_hidden_states=True).hidden_states[layer][0, positions].mean(dim=0)
    )


def test_similarity_depends_on_sentence_context():
    table = probe_senses(model=MASKED).table.set_index(["sentence", "compare"])["similarity"]
    swims, deposits = table["She swims toward the bank."], table["She deposits it at the bank."]
    assert swims["shore"] > swims["ATM"]
    assert deposits["shore"] < deposits["ATM"]


def test_bracketed_word_is_compared_with_mean_of_subword_tokens():
    items = make_items("The bank is by the river [bank]", compare="shore, aardvark")
    result = probe_senses(items, model=MASKED, layer=4)
    target = compute_mean_state(MASKED, "The bank is by the river bank.", [7], 4)
    comparison = compute_mean_state(MASKED, "She sees the aardvark.", slice(4, -2), 4)
    expected = torch.cosine_similarity(target, comparison, dim=0).item()
    assert result.table["similarity"][1] == pytest.approx(expected, abs=1e-5)
    assert "tokens' vectors (1): aardvark" in result.notes[-1]


def test_causal_model_input_begins_with_start_token():
    result = probe_senses(make_items("Bank here."), model=CAUSAL, layer=3)
    target = compute_mean_state(CAUSAL, "<|endoftext|>Bank", [-1], 3)
    comparison = compute_mean_state(CAUSAL, "<|endoftext|>She sees the shore", [-1], 3)
    expected = torch.cosine_similarity(target, comparison, dim=0).item()
    assert result.table["similarity"][0] == pytest.approx(expected, abs=1e-5)
    assert "is causal" in result.notes[0]


@pytest.mark.parametrize(
    ("items", "layer", "message"),
    [
        (make_items("She is a banker."), -1, 'row 2: "bank" occurs 0 times'),
        (make_items("Bank on the bank."), -1, "occurs 2 times"),
        (make_items("A bank.", frame="She sees it."), -1, "has 0 blanks"),
        (make_items("A bank.", compare="🙂"), -1, "cannot tokenize 🙂"),
        (make_items("A bank."), 7, "no layer 7"),
    ],
)
def test_invalid_items_or_layer_are_rejected(items, layer, message):
    with pytest.raises(NormstudyError, match=message):
        probe_senses(items, model=MASKED, layer=layer)
