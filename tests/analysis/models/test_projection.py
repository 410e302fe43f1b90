import numpy as np
import pytest

from normstudy.analysis.pipeline import analyze
from normstudy.errors import NormstudyError
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)


def analyze_with_item(item, model):
    items = [*ANIMALS, item]
    ratings = to_long_table(simulate_grid(7, 6), items=items)
    analysis = analyze(ratings, study=make_animal_study(items), model=model)
    return analysis, analysis.norms.set_index("item")["predicted"]


@pytest.mark.parametrize("unknown", ["blorft", "blorft dog", "-dog"])
def test_unknown_item_has_missing_prediction_and_note(tmp_path, unknown):
    analysis, predicted = analyze_with_item(unknown, write_animal_vectors(tmp_path))
    assert list(predicted[ANIMALS]) == [0, 4, 8, 12, 16, 20]
    assert np.isnan(predicted[unknown])
    assert analysis.pairs["n_scored"][0] == 6
    assert analysis.notes == (f"Unknown to the model, so not predicted or scored: {unknown}.",)


@pytest.mark.parametrize(
    ("item", "lines", "expected", "note"),
    [
        ("New York", "new-york 3 0\nnew_york 2 0\nnew york 1 0\n", 4, "New York as new york"),
        ("New York", "new-york 3 0\nnew_york 2 0\n", 8, "New York as new_york"),
        ("New York", "new-york 3 0\n", 12, "New York as new-york"),
        ("New York", "", 24, "words' vectors: New York"),
        ("new_york", "", 24, "words' vectors: new_york"),
        ("new-york", "New_York 2 0\n", 8, "new-york as New_York"),
    ],
)
def test_phrase_matches_preferred_variant_or_mean_of_words(tmp_path, item, lines, expected, note):
    analysis, predicted = analyze_with_item(
        item, write_animal_vectors(tmp_path, "new 5 0\nyork 7 0\n" + lines)
    )
    assert predicted[item] == expected
    assert note in analysis.notes[0]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (make_animal_study(high=["big", "hugee"]), r'anchor words: "hugee" \(features.size\)'),
        (
            make_animal_study(feature="weight"),
            "anchor words for weight, but the ratings are of size",
        ),
        (None, "--study"),
    ],
)
def test_missing_anchors_raise_error(tmp_path, study, message):
    with pytest.raises(NormstudyError, match=message):
        analyze(to_long_table(simulate_grid()), study=study, model=write_animal_vectors(tmp_path))
