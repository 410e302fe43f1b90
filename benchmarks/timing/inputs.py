"""Generated files for every command, sized in proportion to `size_factor`."""

import string
from itertools import product

import numpy as np
import pandas as pd
import tomlkit
from PIL import Image

from benchmarks.simulated import simulate_pair
from normstudy.server.simulation.raters import generate_truth, simulate_raters

# At a size factor of 1.
CATEGORY_COUNT = 2
POOL_SIZE = 1000
VOCABULARY_SIZE = 5000
WORD_PAIR_COUNT = 300
SENTENCE_COUNT = 10
IMAGE_COUNT = 2

FEATURE_COUNT = 6  # each category uses three
ITEM_COUNT = 40
RATER_COUNT = 12
RATERS_BY_STUDY = {"pairs": RATER_COUNT, "prolific": RATER_COUNT, "mturk": 4, "pilot": 4}
LIST_SIZE = 100
DIMENSION_COUNT = 100
NOISE = 0.7

_WORDS = np.array(["".join(letters) for letters in product(string.ascii_lowercase, repeat=4)])
_WORDS = _WORDS[_WORDS != "attn"]  # the reader would ask whether it is an attention check
_NOUNS = ["dog", "river", "teacher", "table", "garden", "doctor", "window", "horse", "song", "city"]
_ADJECTIVES = "old small quiet famous heavy young green strange warm lost"


def write_inputs(directory, size_factor):
    """Write all input files to `directory`, with `size_factor` as the seed."""
    rng = np.random.default_rng(size_factor)
    words = rng.permutation(_WORDS[: VOCABULARY_SIZE * size_factor])
    vectors = pd.DataFrame(rng.normal(size=(len(words), DIMENSION_COUNT)), words)
    vectors.round(4).to_csv(directory / "vectors.txt", sep=" ", header=False)
    anchors = words[::-1][: 2 * FEATURE_COUNT].reshape(-1, 2)
    features = {f"f{n}": {"low": low, "high": high} for n, (low, high) in enumerate(anchors)}

    def project_items(items, feature):
        """Return the component of the true values that the vectors predict."""
        axis = vectors.loc[features[feature]["high"]] - vectors.loc[features[feature]["low"]]
        return (vectors.loc[items] @ axis).to_numpy() / np.linalg.norm(axis) / 2

    item_count = CATEGORY_COUNT * size_factor * ITEM_COUNT
    _write_pairs(directory, words[:item_count], features, project_items, rng)
    _write_pool(directory, words[: POOL_SIZE * size_factor], features, project_items, rng)
    _write_word_lists(directory, words, size_factor, rng)
    _write_probe_items(directory, size_factor, rng)


def iter_simulated_raters(study):
    """Yield a simulated rater for each slot of `study`."""
    rng, count = np.random.default_rng(0), len(study.pairs) * study.raters
    return simulate_raters(count, noisy=0.2, careless=0, truth=generate_truth(study, rng), rng=rng)


def submit_ratings(client, rater, study):
    """Start a task with the `SurveyClient` `client`, and finish it with the ratings of `rater`."""
    assert client.start(), client.page
    client.save(rater.rate(client.pair, study.scale, {item: [item] for item in client.items}))
    client.finish()


def _write_pairs(directory, words, features, project_items, rng):
    """Write many category-feature pairs with short lists, as in Grand et al. (2022)."""
    categories, tables = {}, []
    for index, items in enumerate(words.reshape(-1, ITEM_COUNT)):
        category = f"c{index}"
        feature_names = rng.choice(list(features), 3, replace=False).tolist()
        categories[category] = {"features": feature_names, "items": items.tolist()}
        for feature in feature_names:
            table = _simulate_ratings(items, project_items(items, feature), category + feature, rng)
            tables.append(table.assign(category=category, feature=feature))
    pd.concat(tables).to_csv(directory / "pairs.csv", index=False)
    for name, raters in RATERS_BY_STUDY.items():
        _write_study(directory / f"{name}.toml", features, categories, raters=raters)
    _write_study(directory / "candidates.toml", features, categories, choose_pairs=True)
    image_items = [{"id": f"image{n}", "picture": "images/0.png"} for n in range(3)]
    categories["images"] = {"features": ["f0"], "items": image_items}
    _write_study(directory / "open.toml", features, categories, raters=100, tasks_per_rater=2)


def _write_pool(directory, words, features, project_items, rng):
    """Write one pair with many items in lists, four fifths of which have ratings."""
    lists = words[: len(words) * 4 // 5].reshape(-1, LIST_SIZE)
    tables = [_simulate_ratings(row, project_items(row, "f0"), row[0], rng) for row in lists]
    ratings = pd.concat(tables).assign(category="words", feature="f0")
    ratings.to_csv(directory / "pool.csv", index=False)
    pd.DataFrame({"item": words}).to_csv(directory / "items.csv", index=False)
    category = {"features": ["f0"], "items_file": "items.csv", "list_size": LIST_SIZE}
    _write_study(directory / "pool.toml", features, {"words": category})


def _simulate_ratings(items, projections, rater_prefix, rng):
    _, grid = simulate_pair(len(items), RATER_COUNT, NOISE, rng)
    ratings = (50 + 13 * (grid + projections[:, None])).clip(0, 100).round().astype(int)
    wide = pd.DataFrame(ratings, pd.Index(items, name="item")).add_prefix(f"{rater_prefix}-")
    return wide.reset_index().melt("item", var_name="rater", value_name="rating")


def _write_study(path, features, categories, **settings):
    study = {"title": "Simulated", "raters": RATER_COUNT, **settings}
    path.write_text(tomlkit.dumps(study | {"features": features, "categories": categories}))


def _write_word_lists(directory, words, size_factor, rng):
    counts = pd.DataFrame({"word": words, "frequency": rng.zipf(1.5, len(words))})
    counts.to_csv(directory / "frequencies.csv", index=False)
    counts["word"].head(100 * size_factor).to_csv(directory / "words.csv", index=False)
    rows = words[: 2 * WORD_PAIR_COUNT * size_factor].reshape(-1, 2)
    pairs = pd.DataFrame(rows, columns=["word1", "word2"])
    pairs.assign(rating=rng.random(len(pairs))).to_csv(directory / "similarity.csv", index=False)


def _write_probe_items(directory, size_factor, rng):
    words = list(product(_ADJECTIVES.split(), _NOUNS))[: SENTENCE_COUNT * size_factor]
    nouns = pd.Series([noun for _, noun in words])
    phrases = pd.Series(map(" ".join, words))
    senses = {"word": nouns, "sentence": "She saw the " + phrases + ".", "frame": "He likes the _."}
    senses["compare"] = "animal, place"
    combination = {"phrase": "The " + phrases, "property": "is here.", "alternatives": "A " + nouns}
    beliefs = {"sentence": "The " + phrases + " is a _.", "answers": "person, place, thing"}
    pd.DataFrame(senses).to_csv(directory / "senses.csv", index=False)
    pd.DataFrame(combination).to_csv(directory / "combination.csv", index=False)
    pd.DataFrame(beliefs).to_csv(directory / "beliefs.csv", index=False)
    (directory / "images").mkdir()
    for index in range(IMAGE_COUNT * size_factor):
        pixels = rng.integers(256, size=(300, 400, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(directory / f"images/{index}.png")
