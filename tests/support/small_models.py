"""Small pretrained models and sample images for the tests."""

from functools import cache
from importlib import metadata
from pathlib import Path

from normstudy.analysis.models.huggingface.checkpoint import find_checkpoint

MASKED = "distilbert/distilbert-base-uncased"
CAUSAL = "distilbert/distilgpt2"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT_TO_TEXT = "google/flan-t5-small"
ENTAILMENT = "facebook/bart-large-mnli"
CLASSIFIER = "microsoft/resnet-50"


def find_sample_image(name):
    """Find a photograph in scikit-image's wheel. With pooch installed, its `data_dir` is empty."""
    return next(Path(file.locate()) for file in metadata.files("scikit-image") if file.name == name)


@cache
def load_reference_model(name, class_name):
    """Return the tokenizer and the network, for computing expected values directly."""
    checkpoint = find_checkpoint(name)
    return checkpoint.tokenizer, checkpoint.load_network(class_name)


def compute_log_probability(text):
    """Compute the log probability of `text` after the start token, from transformers' loss."""
    tokenizer, network = load_reference_model(CAUSAL, "AutoModelForCausalLM")
    ids = tokenizer(tokenizer.bos_token + text, return_tensors="pt").to(network.device).input_ids
    return -network(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
