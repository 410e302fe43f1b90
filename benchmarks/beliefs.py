"""The beliefs probe on 1,000 sentences, against a loop over transformers' fill-mask pipeline.

Usage: [MASKED_MODEL]. Both timings include loading the model.
"""

import sys
from itertools import islice, product

import numpy as np
import pandas as pd
from transformers import pipeline

import normstudy
from benchmarks.measure import time_call
from normstudy.analysis.probes import BERT
from normstudy.defaults import BUNDLED

SENTENCE_COUNT = 1000
ANSWERS = ["bird", "insect", "mammal", "fish"]
PREFIXES = ["", "Yes, ", "Of course, ", "In fact, ", "I know that ", "She said that ", "Clearly "]
ADJECTIVES = ["young", "wild", "small", "large", "typical", "hungry"]


def run_probe(sentences, model):
    items = pd.DataFrame({"sentence": sentences, "answers": ", ".join(ANSWERS)})
    return normstudy.probe_beliefs(items, model=model).table["probability"]


def run_pipeline(sentences, model):
    fill_mask = pipeline("fill-mask", model=model)
    probabilities = []
    for sentence in sentences:
        results = fill_mask(sentence.replace("_", fill_mask.tokenizer.mask_token), targets=ANSWERS)
        scores = {result["token_str"]: result["score"] for result in results}
        probabilities += [scores[answer] for answer in ANSWERS]
    return probabilities


def main(model=BERT):
    animals = pd.read_csv(BUNDLED / "probe_beliefs.csv")["item"].unique()
    parts = islice(product(PREFIXES, ADJECTIVES, animals), SENTENCE_COUNT)
    sentences = ["{}a {} {} is a _.".format(*words).capitalize() for words in parts]
    assert len(set(sentences)) == SENTENCE_COUNT, "the probe would skip duplicate sentences"
    for run in (run_probe, run_pipeline):  # warms up the imports and the page cache
        run(sentences[:2], model)
    seconds, actual = time_call(run_probe, sentences, model)
    peer_seconds, expected = time_call(run_pipeline, sentences, model)
    np.testing.assert_allclose(actual, expected, rtol=1e-3)
    speedup = peer_seconds / seconds
    print(f"{model}, {SENTENCE_COUNT:,} sentences, with the same probabilities from both")
    print(f"normstudy {seconds:.1f} s, fill-mask {peer_seconds:.1f} s: {speedup:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
