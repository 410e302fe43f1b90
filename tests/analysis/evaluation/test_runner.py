import numpy as np

from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.pipeline import analyze
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)

RATINGS = to_long_table(simulate_grid(6, 8), items=ANIMALS)


class WordLength:
    name = "word length"

    def predict(self, questions):
        lengths = {q.pair: [np.nan if i == "cat" else len(i) for i in q.items] for q in questions}
        return Predictions({pair: np.array(values) for pair, values in lengths.items()})


def test_first_model_is_scored_in_pairs_table_and_compared_with_the_others(tmp_path):
    vectors = write_animal_vectors(tmp_path)
    single_model = analyze(RATINGS, study=make_animal_study(), model=vectors)
    multi_model = analyze(
        RATINGS, study=make_animal_study(), model=[vectors, WordLength(), vectors]
    )
    assert multi_model.pairs.equals(single_model.pairs)
    assert "model_scores" not in {*single_model.further, *single_model.left_out}
    scores = multi_model.further["model_scores"]
    assert list(scores["method"].str[-6:]) == ["xt (1)", "length", "xt (3)"]
    assert list(scores["n_scored"]) == [5, 5, 5]
    assert list(scores["p"].isna()) == [True, False, True]
    assert multi_model.left_out["model_tests"].endswith(
        "needs 5 scored pairs, and the study has 1."
    )


def test_controls_are_skipped_for_model_without_vectors():
    analysis = analyze(RATINGS, study=make_animal_study(), model=WordLength())
    assert list(analysis.further) == ["sample_size"]
    assert "a model that gives vectors" in analysis.left_out["control_scores"]


def test_progress_is_reported_only_to_the_callback(capsys):
    calls = []
    analyze(RATINGS, progress=lambda *call: calls.append(call))
    assert ("Measuring reliability and fit", 0, 1) in calls
    assert capsys.readouterr() == ("", "")
