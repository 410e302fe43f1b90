"""False-positive rate of `check --model` on real anchors, and its recall on injected errors.

python -m benchmarks.anchor_check [VECTORS]

VECTORS defaults to en_core_web_lg. The check's rules were selected on the features of the two
public studies, so only the model-written features below give an out-of-sample estimate.
"""

import sys
from itertools import compress
from operator import contains

import numpy as np

from normstudy.analysis.materials.anchors import find_outlying_anchors
from normstudy.analysis.models import load_model
from normstudy.analysis.models.interface import RatingQuery
from normstudy.study.schema import Feature, Pair, load_study
from tests.support.public_data import DATA

UNRELATED_WORD_COUNT = 5  # per anchor, sampled from the study's items
HOLDOUT_ANCHORS = """
dark dim gloomy / bright shining radiant
dirty filthy grimy / clean spotless pristine
weak feeble frail / strong powerful mighty
rare uncommon scarce / common frequent widespread
ugly hideous unattractive / beautiful pretty gorgeous
simple easy basic / complex complicated intricate
rough coarse bumpy / smooth sleek silky
unhealthy harmful toxic / healthy nutritious wholesome
cowardly fearful scared / brave courageous bold
dishonest deceitful corrupt / honest truthful sincere
informal casual relaxed / formal official ceremonial
rural rustic countryside / urban metropolitan city
bitter sour tart / sweet sugary honeyed
useless pointless futile / useful helpful practical
unknown obscure anonymous / famous renowned celebrated
artificial synthetic fake / natural organic wild
cruel mean brutal / kind caring compassionate
abstract theoretical conceptual / concrete tangible physical
lazy idle passive / active energetic lively
fragile delicate brittle / sturdy durable tough
"""


def generate_errors(feature, items, rng):
    """Yield the kind of each error, the erroneous word, and the modified feature."""
    for end, other_end in (("low", "high"), ("high", "low")):
        opposites = getattr(feature, other_end)
        for word in getattr(feature, end):
            rest = [anchor for anchor in getattr(feature, end) if anchor != word]
            yield "at the wrong end", word, Feature(**{end: rest, other_end: [*opposites, word]})
            for item in map(str, rng.choice(items, UNRELATED_WORD_COUNT, replace=False)):
                yield "unrelated word", item, Feature(**{end: [*rest, item], other_end: opposites})


def find_flagged_words(model, features):
    """Return the set of flagged anchors of each feature."""
    queries = [RatingQuery(Pair("items", str(n)), ["dog"], f) for n, f in enumerate(features)]
    spaces = model.predict(queries).spaces
    return [{a.word for a in find_outlying_anchors(q.anchors, spaces[q.pair])} for q in queries]


def report_detection(name, study, features, model):
    anchors = [word for feature in features for word in (*feature.low, *feature.high)]
    items = sorted({item for category in study.categories.values() for item in category.items})
    query = RatingQuery(Pair("items", "any"), items, features[0])
    is_known = np.isfinite(model.predict([query]).values[query.pair])
    candidates = [item for item in compress(items, is_known) if item.lower() not in anchors]
    flagged = sorted(word for words in find_flagged_words(model, features) for word in words)
    print(f"{name}: {len(flagged)} of {len(anchors)} real anchors flagged: {', '.join(flagged)}")
    rng = np.random.default_rng(0)
    cases = [case for feature in features for case in generate_errors(feature, candidates, rng)]
    kinds, words, modified = zip(*cases, strict=True)
    flagged_sets = find_flagged_words(model, modified)
    is_detected = np.array(list(map(contains, flagged_sets, words, strict=True)))
    for kind in dict.fromkeys(kinds):
        hits = is_detected[np.array(kinds) == kind]
        print(f"  {kind}: {hits.sum()} of {len(hits)} detected ({hits.mean():.0%})")


def main(model_name="en_core_web_lg"):
    model = load_model(model_name)
    norms, grand = (load_study(DATA / name / "study.toml") for name in ("norms", "grand2022"))
    report_detection("norms", norms, list(norms.features.values()), model)
    report_detection("grand2022", grand, list(grand.features.values()), model)
    ends = [line.split("/") for line in HOLDOUT_ANCHORS.strip().splitlines()]
    features = [Feature(low=low.split(), high=high.split()) for low, high in ends]
    report_detection("held-out", grand, features, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
