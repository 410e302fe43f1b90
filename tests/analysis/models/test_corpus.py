"""Word vectors from a contextual model, averaged over occurrences in a text file."""

import numpy as np
import pytest

import normstudy
from normstudy.analysis.models import load_model
from normstudy.analysis.models.vectors.corpus import MAX_OCCURRENCES, sample_occurrences
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study
from tests.support.small_models import MASKED, load_reference_model

SENTENCES = {
    "small": ["It is a small room."],
    "large": ["Large crowds came."],
    "ant": ["An ant crossed the path.", "She saw the ant."],
    "killer whale": ["A killer whale surfaced."],
}
STUDY = Study(
    title="Sizes",
    features={"size": {"low": ["small"], "high": ["large"]}},
    categories={
        "animals": {"features": ["size"], "items": ["ant (insect)", "killer_whale", "cat"]}
    },
)


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "my sentences.txt"
    lines = [" ".join(sentences) for sentences in SENTENCES.values()]
    path.write_text("\n\n".join([*lines, "The giant antelope is no catfish.", lines[0]]))
    return path


def test_prediction_projects_the_mean_over_occurrences(corpus_path):
    tokenizer, network = load_reference_model(MASKED, "AutoModel")

    def embed_occurrence(phrase, sentence):
        inputs = tokenizer(sentence, return_tensors="pt")
        is_phrase = np.isin(inputs.tokens(), phrase.split())
        return network(**inputs, output_hidden_states=True).hidden_states[3][0, is_phrase].mean(0)

    vectors = {
        phrase: np.mean([embed_occurrence(phrase, text).numpy() for text in sentences], axis=0)
        for phrase, sentences in SENTENCES.items()
    }
    axis = vectors["large"] - vectors["small"]
    expected = [vectors["ant"] @ axis, vectors["killer whale"] @ axis, np.nan]
    for model in (
        f"{MASKED}:layer=3:corpus={corpus_path}",
        f"{MASKED}:corpus={corpus_path}:layer=3",
    ):
        table = normstudy.project(STUDY, model=model).predictions
        assert list(table["predicted"]) == pytest.approx(expected, abs=1e-2, nan_ok=True)
        assert table["method"][0].endswith("layer 3, averaged over occurrences in my sentences.txt")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_sample_prefers_exact_case_and_ignores_order_and_encoding(tmp_path, encoding, newline):
    lines = [f"{word} number {n} is café-grey" for word in ("Turkey", "turkey") for n in range(30)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    (tmp_path / "b.txt").write_text("\n".join(reversed(lines)), encoding, newline=newline)
    first, second = (
        sample_occurrences(tmp_path / name, ["turkey", "cafe\u0301", "?"])
        for name in ("a.txt", "b.txt")
    )
    assert first == second
    assert list(map(len, first.values())) == [MAX_OCCURRENCES] * 2
    assert {occurrence.phrase for occurrence in first["turkey"]} == {"turkey"}


def test_context_of_a_long_line_is_cut_between_words(tmp_path):
    (tmp_path / "a.txt").write_text("elephant " * 5000 + "ant" + " elephant" * 5000)
    [(before, _, after)] = sample_occurrences(tmp_path / "a.txt", ["ant"])["ant"]
    assert before.split() == after.split() == ["elephant"] * 11


def test_unusable_corpus_is_rejected(corpus_path):
    with pytest.raises(NormstudyError, match="different methods"):
        load_model(f"{MASKED}:framed:corpus={corpus_path}")
    corpus_path.write_text("Nothing relevant.")
    with pytest.raises(NormstudyError, match='does not know these anchor words: "small"'):
        normstudy.project(STUDY, model=f"{MASKED}:corpus={corpus_path}")
    corpus_path.unlink()
    with pytest.raises(NormstudyError, match=r"Cannot read the corpus .*No such file"):
        normstudy.project(STUDY, model=f"{MASKED}:corpus={corpus_path}")
