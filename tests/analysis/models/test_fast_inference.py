"""The speed-ups of local networks leave their outputs the same, or nearly so."""

import numpy as np
import pytest
import torch
import transformers

from normstudy.analysis.models.huggingface.checkpoint import find_checkpoint
from normstudy.analysis.models.huggingface.linear import Int8Linear
from normstudy.analysis.models.huggingface.packing import PackedRunner
from normstudy.analysis.models.predictors.entailment import limit_relative_positions
from tests.support.small_models import CHAT, load_reference_model


@pytest.mark.parametrize("width", [192, 40])
def test_quantized_layer_is_accurate_despite_outliers(width):
    torch.manual_seed(0)
    layer = torch.nn.Linear(width, 50).requires_grad_(False)
    inputs = torch.randn(2, 2000, width)  # more than one chunk
    inputs[..., 3] *= 30  # a large activation that the layer ignores
    layer.weight[:, 3] = 0
    inputs[0, 0] = 0
    expected, actual = layer(inputs), Int8Linear(layer.weight, layer.bias)(inputs)
    assert (actual - expected).norm() < 0.09 * expected.norm()
    assert torch.equal(actual[0, 0], layer.bias)


def test_largest_products_do_not_saturate():
    weight, inputs = torch.zeros(3, 64), torch.zeros(1, 64)
    weight[:, 0], inputs[:, 0] = 2, 5  # rotated, every value is the row's maximum
    assert Int8Linear(weight, None)(inputs)[0].tolist() == pytest.approx([10] * 3)


def test_fastest_network_has_nearly_the_same_states():
    tokenizer, reference = load_reference_model(CHAT, "AutoModelForCausalLM")
    network = find_checkpoint(CHAT).load_network("AutoModelForCausalLM", dtype="fastest")
    inputs = tokenizer("As an animal, the hippopotamus is very", return_tensors="pt")
    expected, actual = (
        model.base_model(**inputs.to(model.device)).last_hidden_state[0, -1].float().cpu()
        for model in (reference, network)
    )
    assert np.corrcoef(expected.numpy(), actual.numpy())[0, 1] > 0.99
    assert PackedRunner(tokenizer, network).verify_packing()


def test_limiting_relative_positions_leaves_deberta_outputs_unchanged():
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        **{"vocab_size": 20, "hidden_size": 16, "intermediate_size": 16, "initializer_range": 0.5},
        **{"num_hidden_layers": 2, "num_attention_heads": 2, "position_buckets": 16},
        **{"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "share_att_key": True},
        norm_rel_ebd="layer_norm",
    )
    network = transformers.DebertaV2Model(config).eval().requires_grad_(False)
    batches = [torch.randint(20, (3, length)) for length in (5, 12, 40, 2)]
    expected = [network(ids).last_hidden_state for ids in batches]
    for ids, states in zip(batches, expected, strict=True):
        limit_relative_positions(network, ids.shape[1])
        assert len(network.encoder.get_rel_embedding()) == 2 * min(ids.shape[1], 16)
        assert torch.allclose(network(ids).last_hidden_state, states, atol=1e-4)
