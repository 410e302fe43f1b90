import numpy as np
import pytest

from normstudy import NormstudyError, probe_neighbours
from tests.support.small_models import CAUSAL, CLASSIFIER, MASKED, load_reference_model

VECTORS = """dog 1 0
dog. 1 0.01
##dog 1 0.02
42 1 0.03
... 1 0.04
hot_dog 4 3
hot-dog 3 4
NA 5 12
कुत्ता 0 1
cat -3 4
cat 1 0
nothing 0 0
"""


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text(VECTORS, encoding="utf-8")
    return path


def test_nonwords_and_duplicates_are_omitted(vectors):
    table = probe_neighbours("dog", model=vectors).table
    assert list(table["word"]) == ["hot_dog", "NA", "कुत्ता", "cat"]
    assert list(table["similarity"]) == pytest.approx([0.8, 5 / 13, 0, -0.6])


def test_case_variant_is_listed_only_with_distinct_vector(vectors):
    vectors.write_text("DOG 1 0\ndog 1 0\nDog 4 3\nCAT 3 4\ncat 3 4\nCat 3 4\npet 3 4\n")
    assert list(probe_neighbours("dog", model=vectors).table["word"]) == ["Dog", "cat", "pet"]


def test_matched_variant_is_noted_and_omitted_from_neighbours(vectors):
    result = probe_neighbours("Hot Dog", model=vectors, count=2)
    assert list(result.table["word"]) == ["NA", "dog"]
    assert "hot_dog" in result.notes[0]


def test_similarities_equal_cosines_of_input_embeddings():
    tokenizer, network = load_reference_model(MASKED, "AutoModel")
    table = probe_neighbours("play", model=MASKED, count=300).table
    ids = tokenizer.convert_tokens_to_ids(["play", *table["word"]])
    rows = network.get_input_embeddings().weight[ids].cpu().numpy()
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert list(table["similarity"]) == pytest.approx(rows[1:] @ rows[0], abs=1e-5)
    assert set(table["word"][:3]) == {"plays", "playing", "played"}
    assert table["word"].str.isalpha().all()


def test_tokens_without_leading_space_are_omitted():
    tokenizer, _ = load_reference_model(CAUSAL, "AutoModelForCausalLM")
    words = list(probe_neighbours("dog", model=CAUSAL, count=200).table["word"])
    assert words[0] == "dogs"
    assert len({"dog", *words}) == 201
    assert all(len(tokenizer.tokenize(f" {word}")) == 1 for word in words)


@pytest.mark.parametrize(
    ("word", "model", "message"),
    [
        ("aardvark", MASKED, r"tokenized as aa \+ ##rd"),
        ("dog", CLASSIFIER, "is an image classifier, but the neighbours probe needs"),
        ("nothing", None, 'no vector for the whole word "nothing"'),
        (" ", None, "word must not be empty"),
    ],
)
def test_invalid_word_or_model_is_rejected(vectors, word, model, message):
    with pytest.raises(NormstudyError, match=message):
        probe_neighbours(word, model=model or vectors)
