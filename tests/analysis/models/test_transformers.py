"""Compare each prediction method with a direct computation, on small pretrained models."""

import copy
import json
import subprocess
import sys
import weakref

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import zscore

from normstudy.analysis.models import load_model, predict_pairs
from normstudy.analysis.models.huggingface.cache import free_network
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint, find_checkpoint
from normstudy.analysis.models.huggingface.packing import PackedRunner
from normstudy.analysis.models.huggingface.prompting import CausalModel
from normstudy.analysis.models.interface import RatingQuery
from normstudy.analysis.models.predictors.blend import Blend, apply_smoothing
from normstudy.analysis.models.predictors.completion import (
    CONTRAST_PROMPTS,
    DESCRIPTION_PROMPTS,
    ExemplarPredictor,
    ItemLogitPredictor,
    NextTokenPredictor,
)
from normstudy.analysis.models.predictors.rating import CHAT_PROMPT, RatingPredictor
from normstudy.analysis.models.queries import build_query
from normstudy.errors import NormstudyError
from normstudy.study.schema import Feature, Pair, Study
from tests.analysis.tables import make_animal_study
from tests.support.small_models import (
    CAUSAL,
    CHAT,
    CLASSIFIER,
    ENTAILMENT,
    MASKED,
    SENTENCE_ENCODER,
    TEXT_TO_TEXT,
    load_reference_model,
)

PAIR = Pair("animals", "size")
ITEMS = ["ant", "killer whale", "hippopotamus"]
SIZE = Feature(low=["small", "tiny"], high=["large", "huge"])
RATING_REQUEST = "Rate the size of each animal from 1 ({}) to 9 ({}), as most people would."


def predict_values(model, items=ITEMS, anchors=SIZE):
    return load_model(model).predict([RatingQuery(PAIR, items, anchors, "animal")]).values[PAIR]


def project_items(embed, frame="{}", anchor_frame="{}"):
    low, high = (
        np.mean([embed(anchor_frame, word) for word in pole], axis=0)
        for pole in (SIZE.low, SIZE.high)
    )
    return [embed(frame, item) @ (high - low) for item in ITEMS]


def run_chat(request, reply):
    tokenizer, network = load_reference_model(CHAT, "AutoModelForCausalLM")
    messages = [{"role": "user", "content": request}]
    text = (
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + reply
    )
    ids = tokenizer(text, return_tensors="pt").input_ids
    output = network(ids, output_hidden_states=True)
    return ids[0], output.logits[0].log_softmax(-1), output.hidden_states


def test_sentence_encoder_uses_frames_only_with_framed_suffix():
    encoder = find_checkpoint(SENTENCE_ENCODER).load_sentence_encoder()

    def embed_word(frames, word):
        return encoder.encode([frame.format(word) for frame in frames.split("|")]).mean(axis=0)

    assert load_model(SENTENCE_ENCODER).name == f"semantic projection on {SENTENCE_ENCODER}"
    assert predict_values(SENTENCE_ENCODER) == pytest.approx(project_items(embed_word), abs=1e-5)
    frames = "{} (animal)|The animal is {}.", "a very {} animal|The animal is {}."
    framed = predict_values(f"{SENTENCE_ENCODER}:framed")
    assert framed == pytest.approx(project_items(embed_word, *frames), abs=1e-5)


def test_layer_suffix_selects_hidden_layer():
    tokenizer, network = load_reference_model(MASKED, "AutoModel")

    def embed_word(_, word):
        output = network(**tokenizer(word, return_tensors="pt"), output_hidden_states=True)
        return output.hidden_states[2][0, 1:-1].mean(0).numpy()

    assert load_model(f"{MASKED}:layer=2").name.endswith("layer 2")
    assert predict_values(f"{MASKED}:layer=2") == pytest.approx(project_items(embed_word), abs=1e-2)
    with pytest.raises(NormstudyError, match=r"no layer 7\. Choose from 0"):
        predict_values(f"{MASKED}:layer=7")


def test_unknown_token_gives_nan_for_item_and_error_for_anchor():
    assert list(np.isnan(predict_values(SENTENCE_ENCODER, ["ant", "🐋"]))) == [False, True]
    assert list(np.isnan(predict_values(TEXT_TO_TEXT, ["ant", "鯨"]))) == [False, True]
    for model in (SENTENCE_ENCODER, TEXT_TO_TEXT):
        with pytest.raises(NormstudyError, match=r'anchor words: "🐋" \(features.size\)'):
            predict_values(model, anchors=Feature(low=["small"], high=["🐋"]))


def test_entailment_is_difference_of_high_and_low_log_odds():
    tokenizer, network = load_reference_model(ENTAILMENT, "AutoModelForSequenceClassification")

    def compute_log_odds(anchor):
        inputs = tokenizer("The animal is whale.", f"The animal is {anchor}.", return_tensors="pt")
        contradiction, _, entailment = network(**inputs).logits[0].tolist()
        return entailment - contradiction

    ant, whale = predict_values(ENTAILMENT, ["ant", "whale"])
    assert whale == pytest.approx(compute_log_odds("large") - compute_log_odds("small"), abs=1e-3)
    assert whale > ant


def test_chat_model_averages_expected_rating_over_both_directions():
    digits = find_checkpoint(CHAT).tokenizer.convert_tokens_to_ids(list("123456789"))

    def compute_rating(item, low, high):
        request = RATING_REQUEST.format(low, high)
        probabilities = run_chat(request, f"- {item}: ")[1][-1, digits].softmax(0)
        return float(probabilities @ torch.arange(1.0, 10))

    poles = "small, tiny", "large, huge"
    expected = [
        (compute_rating(i, *poles) + 10 - compute_rating(i, *poles[::-1])) / 2 for i in ITEMS
    ]
    assert load_model(CHAT).name == f"expected rating by {CHAT}"
    assert predict_values(CHAT) == pytest.approx(expected, abs=1e-3)


TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "head_dim": 8}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.5}
TINY_TEXT = {**TINY, "vocab_size": 49152, "bos_token_id": 1, "eos_token_id": 2}
TINY_VISION = {**TINY, "image_size": 16, "patch_size": 8}
# Like SmolVLM's, it omits a message whose content is a string.
PARTS_TEMPLATE = "User: {% for part in messages[0].content %}{{ part.text }}{% endfor %} Bot:"


@pytest.mark.parametrize(
    ("class_name", "settings"),
    [
        ("GraniteForCausalLM", {**TINY_TEXT, "logits_scaling": 8.0}),
        ("CohereForCausalLM", {**TINY_TEXT, "logit_scale": 0.0625}),
        ("Gemma2ForCausalLM", {**TINY_TEXT, "final_logit_softcapping": 1.0}),
        (
            "Gemma3ForConditionalGeneration",
            {"text_config": TINY_TEXT, "vision_config": TINY_VISION, "mm_tokens_per_image": 4},
        ),
        ("LlavaForConditionalGeneration", {"text_config": TINY_TEXT, "vision_config": TINY_VISION}),
    ],
)
def test_chat_model_uses_the_logits_of_its_own_forward_pass(class_name, settings, tmp_path):
    tokenizer, network_class = find_checkpoint(CHAT).tokenizer, getattr(transformers, class_name)
    torch.manual_seed(0)
    network = network_class(network_class.config_class(**copy.deepcopy(settings))).eval()
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path)
    template = "User: {{ messages[0].content }} Bot:"
    if "vision_config" in settings:
        (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": PARTS_TEMPLATE}))
        (tmp_path / "chat_template.jinja").unlink()
    else:
        (tmp_path / "chat_template.jinja").write_text(template)

    def compute_log_probabilities(request, reply):
        ids = tokenizer(f"User: {request} Bot:{reply}", return_tensors="pt").input_ids
        return ids[0], network(input_ids=ids).logits[0].detach().log_softmax(-1)

    def compute_rating(low, high):
        request = RATING_REQUEST.format(low, high)
        digit_ids = tokenizer.convert_tokens_to_ids(list("123456789"))
        scores = compute_log_probabilities(request, "- ant: ")[1][-1, digit_ids]
        return scores.softmax(-1).numpy() @ np.arange(1, 10)

    def score_exemplar(pole):
        request = f"Name an animal that people think of as very {pole}."
        ids, scores = compute_log_probabilities(request, "Animal: ant")
        return scores[-2, ids[-1]].item()

    poles, model = ("small, tiny", "large, huge"), load_model(tmp_path)
    expected = 5 + (compute_rating(*poles) - compute_rating(*poles[::-1])) / 2
    assert predict_values(model)[0] == pytest.approx(expected, abs=1e-4)
    expected = score_exemplar(poles[1]) - score_exemplar(poles[0])
    assert predict_values(ExemplarPredictor(model.model))[0] == pytest.approx(expected, abs=1e-4)
    assert np.isfinite(predict_values(f"{tmp_path}:layer=1")).all()


@pytest.mark.parametrize("phrase", ["an animal", "a city", "a university", "an hour", "an uncle"])
def test_prompt_has_the_article_of_the_noun(phrase):
    query = RatingQuery(PAIR, ITEMS, SIZE, phrase.split()[1])
    assert DESCRIPTION_PROMPTS[0].render(query)[0].prefix == f"As {phrase},"


def test_text_to_text_model_predicts_expected_rating():
    tokenizer, network = load_reference_model(TEXT_TO_TEXT, "AutoModelForSeq2SeqLM")

    def compute_rating(low, high):
        text = f"Rate this animal from 1 ({low}) to 9 ({high}), as most people would. ant"
        options = {"max_new_tokens": 1, "output_logits": True, "return_dict_in_generate": True}
        logits = network.generate(**tokenizer(text, return_tensors="pt"), **options).logits[0][0]
        digits = tokenizer.convert_tokens_to_ids([f"▁{digit}" for digit in range(1, 10)])
        return float(logits[digits].softmax(0) @ torch.arange(1.0, 10))

    poles = "small, tiny", "large, huge"
    expected = (compute_rating(*poles) + 10 - compute_rating(*poles[::-1])) / 2
    assert predict_values(TEXT_TO_TEXT)[0] == pytest.approx(expected, abs=1e-3)


def test_exemplar_predictor_scores_every_item_token():
    def score_item(item, pole):
        request = f"Name an animal that people think of as very {pole}."
        start = len(run_chat(request, "Animal:")[0])
        ids, scores, _ = run_chat(request, f"Animal: {item}")
        return sum(float(scores[index - 1, ids[index]]) for index in range(start, len(ids)))

    expected = [score_item(item, "large, huge") - score_item(item, "small, tiny") for item in ITEMS]
    predictor = ExemplarPredictor(CausalModel(find_checkpoint(CHAT)))
    assert predict_values(predictor) == pytest.approx(expected, abs=1e-3)


def test_next_token_prediction_is_difference_of_mean_anchor_logits():
    tokenizer, network = load_reference_model(CAUSAL, "AutoModelForCausalLM")
    anchors = tokenizer(" large huge small tiny").input_ids

    def compute_contrast(item):
        inputs = tokenizer(f"As an animal, {item} is very", return_tensors="pt")
        return float(network(**inputs).logits[0, -1, anchors] @ torch.tensor([1, 1, -1.0, -1]) / 2)

    model = NextTokenPredictor(CausalModel(find_checkpoint(CAUSAL)), DESCRIPTION_PROMPTS[0])
    assert predict_values(model) == pytest.approx(list(map(compute_contrast, ITEMS)), abs=1e-3)


@pytest.mark.parametrize("poles", [("very small", "very large"), ("unimposing", "unwieldier")])
def test_multitoken_anchors_fall_back_to_exemplar_predictor(poles):
    model, anchors = CausalModel(find_checkpoint(CHAT)), Feature(low=[poles[0]], high=[poles[1]])
    values = predict_values(NextTokenPredictor(model, DESCRIPTION_PROMPTS[0]), anchors=anchors)
    assert np.ptp(values) > 0.01
    assert list(values) == list(predict_values(ExemplarPredictor(model), anchors=anchors))


def test_packing_is_disabled_for_recurrent_model():
    tokenizer = find_checkpoint(CAUSAL).tokenizer
    torch.manual_seed(0)
    config = transformers.MambaConfig(hidden_size=16, num_hidden_layers=2)
    recurrent = transformers.MambaForCausalLM(config).eval()
    texts = [("Animals:", f" {item}") for item in ITEMS]
    assert PackedRunner(*load_reference_model(CAUSAL, "AutoModelForCausalLM")).verify_packing()
    runner = PackedRunner(tokenizer, recurrent)
    assert not runner.verify_packing()
    *_, (last,) = runner.run(texts, can_pack=False)
    expected = recurrent.base_model(tokenizer("".join(texts[-1]), return_tensors="pt").input_ids)
    assert torch.allclose(last.top[-1], expected.last_hidden_state[0, -1], atol=1e-5)


def test_blend_is_smoothed_mean_of_z_scores():
    def compute_middle_state(item, low, high):
        request = RATING_REQUEST.format(low, high)
        return run_chat(request, f"- {item}: ")[2][20][0, -1].double().numpy()  # layer 20 of 30

    rating = RatingPredictor(CausalModel(find_checkpoint(CHAT)))
    parts, items = [load_model(SENTENCE_ENCODER), rating], [*ITEMS, "mouse", "🐋"]
    scores = np.array([predict_values(part, items)[:-1] for part in parts]).T
    mean = ((scores - scores.mean(0)) / scores.std(0)) @ [1, 3]
    unsmoothed, smoothed = (
        predict_values(Blend("", parts, (1, 3), smoothers), items) for smoothers in ([], [rating])
    )
    assert unsmoothed[:-1] == pytest.approx(mean / mean.std())
    assert np.isnan([unsmoothed[-1], smoothed[-1]]).all()

    low, high = "small, tiny", "large, huge"
    contrasts = [
        compute_middle_state(item, low, high) - compute_middle_state(item, high, low)
        for item in items[:-1]
    ]
    correlations = [np.corrcoef(column, mean)[0, 1] for column in np.transpose(contrasts)]
    expected = zscore(zscore(mean) + zscore(zscore(contrasts) @ correlations) / 2)
    assert smoothed[:-1] == pytest.approx(expected, abs=1e-3)
    assert smoothed[:-1] != pytest.approx(unsmoothed[:-1], abs=1e-2)


def test_one_network_is_loaded_at_a_time_and_none_after_predicting(monkeypatch, tmp_path):
    monkeypatch.setenv("NORMSTUDY_CACHE", str(tmp_path))
    free_network()
    load_network, networks = Checkpoint.load_network, []

    def record_network(*args, **kwargs):
        assert not any(network() for network in networks)
        networks.append(weakref.ref(network := load_network(*args, **kwargs)))
        return network

    monkeypatch.setattr(Checkpoint, "load_network", record_network)
    model = CausalModel(find_checkpoint(CAUSAL))
    parts = [*(NextTokenPredictor(model, p) for p in DESCRIPTION_PROMPTS), load_model(MASKED)]
    predictions = predict_pairs(Blend("", parts), {PAIR: ITEMS}, make_animal_study(ITEMS))
    assert np.isfinite(predictions.values[PAIR]).all()
    assert [network() for network in networks] == [None, None]


def test_item_logit_prediction_is_mean_logit_difference_of_item_tokens():
    tokenizer, network = load_reference_model(CAUSAL, "AutoModelForCausalLM")

    def compute_logits(low, high):
        inputs = tokenizer(f"\nUnlike {low} things, {high} things like", return_tensors="pt")
        return network(**inputs).logits[0, -1]

    poles = "small, tiny", "large, huge"
    difference = compute_logits(*poles) - compute_logits(*poles[::-1])
    texts = [" ant", " hippopotamus", " bat animal"]
    expected = [float(difference[ids].mean()) for ids in tokenizer(texts).input_ids]
    model = ItemLogitPredictor(CausalModel(find_checkpoint(CAUSAL)), CONTRAST_PROMPTS[1])
    values = predict_values(model, ["ant", "hippopotamus", "bat (animal)"])
    assert values == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("section", "key"),
    [("features", "question"), ("features", "instructions"), ("wording", "question")],
)
def test_rating_prompt_starts_with_the_studys_own_text(section, key):
    text = "Is each {noun} {low} ({minimum}) or {high} ({maximum})?"
    feature = SIZE.model_dump(exclude_none=True) | ({key: text} if section == "features" else {})
    study = Study(
        title="Sizes",
        features={"size": feature},
        categories={"animals": {"noun": "animal", "features": ["size"], "items": ITEMS}},
        wording={key: text} if section == "wording" else {},
    )
    query = build_query(study, PAIR, ITEMS)
    forward, reverse = (CHAT_PROMPT.render(query, swapped=s)[0].request for s in (False, True))
    assert forward.startswith("Is each animal small (1) or large (9)?\nRate the size of each")
    assert reverse.startswith("Rate the size of each animal from 1 (large, huge)")


def test_chat_template_does_not_get_the_current_date():
    checkpoint = find_checkpoint(CHAT)
    checkpoint.tokenizer.chat_template = "{{ strftime_now('%d %B %Y') }} {{ messages[0].content }}"
    assert CausalModel(checkpoint)._apply_template("Rate.", " -") == "01 January 2026 Rate. -"


def test_smoothing_matches_closed_form_result():
    # The columns correlate with the scores at 1/sqrt(3) and -1/sqrt(3), so the standardized
    # component is (-sqrt(2), 0, 0, sqrt(2)). Its sum with the scores has variance 2 + sqrt(2).
    z_scores = np.array([-1, -1, 1, 1, np.nan])
    view = np.array([[0, 3], [0, 0], [0, 0], [1, 0], [7, 7]], float)
    expected = np.array([-1 - np.sqrt(2), -1, 1, 1 + np.sqrt(2), np.nan]) / np.sqrt(2 + np.sqrt(2))
    assert apply_smoothing(z_scores, [view, view]) == pytest.approx(expected, nan_ok=True)


def test_smoothing_reduces_noise_with_correlated_view():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=60)
    view = np.outer(truth, rng.normal(size=40)) + rng.normal(size=(60, 40))
    noisy = (truth + rng.normal(size=60)) / np.sqrt(2)
    before, after = (np.corrcoef(truth, z)[0, 1] for z in (noisy, apply_smoothing(noisy, [view])))
    assert after > before + 0.1


def test_cached_run_does_not_import_torch():
    first = predict_values(CHAT)
    code = (
        "import sys; from normstudy.analysis.models import load_model, interface as i\n"
        f"q = i.RatingQuery(i.{PAIR!r}, {ITEMS}, i.Feature(**{SIZE.model_dump()}), 'animal')\n"
        f"values = load_model({CHAT!r}).predict([q]).values[q.pair]\n"
        "print([*values.tolist(), int('torch' in sys.modules)])"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert json.loads(output) == [*first, 0]


def test_cache_key_includes_revision(tmp_path):
    checkpoint = find_checkpoint(CHAT)
    before = predict_values(ExemplarPredictor(CausalModel(checkpoint)))
    deleted = Checkpoint("deleted", tmp_path, checkpoint.revision)
    assert list(predict_values(ExemplarPredictor(CausalModel(deleted)))) == list(before)
    with pytest.raises(NormstudyError, match="Cannot load deleted"):
        predict_values(ExemplarPredictor(CausalModel(Checkpoint("deleted", tmp_path, "another"))))


def test_image_classifier_is_rejected():
    with pytest.raises(NormstudyError, match="is an image classifier, but"):
        load_model(CLASSIFIER)


def test_pickled_weights_and_remote_code_are_not_executed(tmp_path):
    config = {"model_type": "custom", "vocab_size": 9, "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(NormstudyError, match=r"no \.safetensors weights"):
        predict_values(tmp_path)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(NormstudyError, match="Cannot load"):
        predict_values(tmp_path)
    assert not (tmp_path / "ran").exists()
