import pickle

import pytest
from pandas.testing import assert_frame_equal

from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.data.schema import validate_ratings
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.prediction.projection import project
from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)
from tests.support import synthetic_files as synthetic
from tests.support.ratings_files import read_content

ANCHORS = {"low": ["small"], "high": ["big"]}
TWO_PAIR_STUDY = Study(
    title="Animals",
    features={"size": ANCHORS, "top_speed": ANCHORS},
    categories={"animals": {"features": ["size", "top_speed"], "items": ANIMALS}},
)
LONG_CSV = "rater,item,rating\na,ant,1\na,dog,4\nb,ant,2\nb,dog,5\n"
WIDE_RATINGS = synthetic.simulate_wide_ratings(synthetic.SIZES, raters=4)


def add_column(name, value):
    header, *rows = LONG_CSV.splitlines()
    return "\n".join([f"{header},{name}", *(f"{row},{value}" for row in rows)])


@pytest.mark.parametrize("study", [make_animal_study(), TWO_PAIR_STUDY])
@pytest.mark.parametrize(
    "files",
    [
        {"ratings": LONG_CSV},
        {"pilot_2": LONG_CSV},
        {"animals_danger": LONG_CSV},
        {"size": LONG_CSV, "animals_top_speed": LONG_CSV},
        {"ratings": add_column("feature", "rating")},
        {"ratings": add_column("category", "items")},
        {"survey": synthetic.make_qualtrics_export({"How big?": WIDE_RATINGS})},
        {
            "survey": synthetic.make_qualtrics_export(
                {"size": WIDE_RATINGS, "How fast?": WIDE_RATINGS}
            ).replace("Q3", "age")
        },
    ],
    ids=range(8),
)
def test_study_given_after_reading_yields_the_same_pair_names(tmp_path, files, study):
    for name, content in files.items():
        (tmp_path / f"{name}.csv").write_text(content, encoding="utf-8")
    without_study = pickle.loads(pickle.dumps(read_ratings(tmp_path, missing=-99)))
    with_study = read_ratings(tmp_path, missing=-99, study=study)
    table = validate_ratings(without_study, study=study, provenance=get_provenance(without_study))
    assert_frame_equal(table, with_study)


def test_feature_assigned_by_the_user_is_not_renamed(tmp_path):
    ratings = read_content(tmp_path, LONG_CSV, "ratings.csv").assign(feature="danger")
    table = validate_ratings(ratings, study=make_animal_study(), provenance=get_provenance(ratings))
    assert table.iloc[0][["category", "feature"]].tolist() == ["animals", "danger"]


def test_analyze_and_project_accept_a_deferred_study_and_have_short_reprs(tmp_path):
    items = [f"w{number}" for number in range(20)]
    model = write_animal_vectors(tmp_path, "".join(f"w{n} {n} {n % 3 + 1}\n" for n in range(20)))
    table = to_long_table(simulate_grid(20, 5), items=items)[["rater", "item", "rating"]]
    ratings, study = (
        read_content(tmp_path, table.to_csv(index=False), "ratings.csv"),
        make_animal_study(items),
    )
    analysis = analyze(ratings, study=study, model=model)
    projected = project(study, model=model, fit=ratings)
    assert analysis.pairs["r"][0] > 0.9
    assert projected.predictions["observed"].notna().all()
    assert "norms (20 rows)" in repr(analysis)
    assert "predictions (20 rows)" in repr(projected)
    assert max(len(repr(analysis)), len(repr(projected))) < 400


def test_feature_without_anchors_raises_with_the_section_to_add(tmp_path):
    ratings = to_long_table(simulate_grid(6, 4), items=ANIMALS, feature="Wie groß?")
    with pytest.raises(NormstudyError, match=r'\[features."Wie groß\?"\].*--names'):
        analyze(ratings, study=make_animal_study(), model=write_animal_vectors(tmp_path))
