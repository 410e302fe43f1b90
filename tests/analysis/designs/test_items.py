import json

import numpy as np
import pandas as pd
import pytest

from normstudy import analyze, export, project, write_analysis
from normstudy.analysis.materials.check import check_materials
from normstudy.analysis.models import load_model
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.models.predictors.blend import Blend
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study, load_study
from tests.analysis.tables import ANIMALS, simulate_grid, to_long_table, write_animal_vectors
from tests.support.public_data import REPOSITORY
from tests.support.small_models import SENTENCE_ENCODER

VECTORS = {animal: np.array([index, index % 2 + 1]) for index, animal in enumerate(ANIMALS)}
WORD_PAIRS = [["ant", animal] for animal in ANIMALS[1:]] + [["cat", "dog"], ["mouse", "whale"]]
PAIR_IDS = [" / ".join(words) for words in WORD_PAIRS]
FEATURES = {
    "size": {"low": ["small", "tiny"], "high": "big"},
    "alike": {"low": "not in", "high": "vectors"},
}


class LengthModel:
    """Has no embedder, and records the texts that it is given."""

    name = "length"

    def predict(self, queries):
        self.texts = [item for query in queries for item in query.items]
        return Predictions({q.pair: np.array([len(i) for i in q.items], float) for q in queries})


def make_study(pairs=None, animals=None):
    categories = {"pairs": (["alike"], pairs), "animals": (["size"], animals)}
    sections = {name: {"features": f, "items": i} for name, (f, i) in categories.items() if i}
    return Study(title="Items", features=FEATURES, categories=sections)


def simulate_ratings(study):
    return pd.concat(
        to_long_table(simulate_grid(len(items)), items=items, category=category, feature=feature)
        for category, feature in study.pairs
        if (items := list(study.categories[category].items))
    )


def compute_cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def get_predictions(table):
    return table.set_index("item")["predicted"]


def test_two_part_items_are_predicted_by_their_cosine(tmp_path):
    study, model = make_study([*WORD_PAIRS, ["ant", "yeti"], "cat"]), write_animal_vectors(tmp_path)
    result, projected = (
        analyze(simulate_ratings(study), study=study, model=model),
        project(study, model=model),
    )
    expected = [compute_cosine(VECTORS[first], VECTORS[second]) for first, second in WORD_PAIRS]
    for table in (result.norms, projected.predictions):
        assert get_predictions(table)[PAIR_IDS].tolist() == pytest.approx(expected)
        assert get_predictions(table)[["ant / yeti", "cat"]].isna().all()
    assert result.model_name == projected.method == "the cosine of the two parts in vectors.txt"
    notes = " ".join(result.notes)
    assert "one part among two-part items: cat." in notes
    assert "so not predicted or scored: ant / yeti." in notes
    assert not {"control_scores", "alignment", "components"} & result.further.keys()
    write_analysis(result, tmp_path)
    assert "the cosine between the vectors of its two" in (tmp_path / "report.html").read_text()
    unknown_items = check_materials(study, load_model(model)).unknown_items
    assert unknown_items == {"pairs": ["ant / yeti", "cat"]}


def test_only_one_part_items_are_projected_in_a_mixed_study(tmp_path):
    study, model = make_study(WORD_PAIRS, ANIMALS), tmp_path / "vectors.txt"
    words = [*ANIMALS, "small", "tiny", "big"]
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(len(words), 5)), words)
    vectors.to_csv(model, sep=" ", header=False)
    ratings = simulate_ratings(study)
    result = analyze(ratings, study=study, model=model)
    assert result.pairs["r"].notna().all()
    for name in ("control_scores", "components", "alignment"):
        assert set(result.further[name]["feature"]) == {"size"}
    write_analysis(result, tmp_path)
    for fit in (None, ratings):
        methods = project(study, model=model, fit=fit).predictions.groupby("category")["method"]
        assert "cosine" in methods.first()["pairs"]
        assert "projection" in methods.first()["animals"]


def test_a_blend_uses_its_embedder_and_a_model_without_one_says_so(tmp_path):
    study = make_study(WORD_PAIRS)
    blend = Blend("blend", [LengthModel(), load_model(write_animal_vectors(tmp_path))])
    assert project(study, model=blend).method == "the cosine of the two parts in vectors.txt"
    with pytest.raises(NormstudyError, match=r"pairs/alike have two parts.* length gives none"):
        project(study, model=LengthModel())
    mixed = project(make_study(WORD_PAIRS, ANIMALS), model=LengthModel())
    assert get_predictions(mixed.predictions).dropna().index.tolist() == ANIMALS
    assert "length gives none" in mixed.notes[0]


def test_word_vectors_get_sentences_without_bold_markers_or_punctuation(tmp_path):
    study = make_study([["Cat, **dog**.", "**whale**"], *WORD_PAIRS])
    predictions = project(study, model=write_animal_vectors(tmp_path)).predictions
    expected = compute_cosine(VECTORS["cat"] + VECTORS["dog"], VECTORS["whale"])
    assert predictions["predicted"][0] == pytest.approx(expected)


def test_a_sentence_model_gets_the_same_vectors_with_and_without_bold():
    plain = ["She robbed the bank.", "He fished from the bank."]
    bold = {
        "id": "bold",
        "text": "She robbed the **bank**.",
        "text2": "He fished from the **bank**.",
    }
    study = make_study([bold, plain, [plain[0], "She held up a bank."]])
    with_bold, without_bold, paraphrase = project(study, model=SENTENCE_ENCODER).predictions[
        "predicted"
    ]
    assert with_bold == without_bold < paraphrase


def test_bold_markers_never_reach_a_model():
    study, model = (
        make_study(animals=["a **cat**", {"id": "x", "text": "**dog**s"}, "ant"]),
        LengthModel(),
    )
    ratings = simulate_ratings(study)
    analyze(ratings.replace({"item": {"ant": "**yeti**"}}), study=study, model=model)
    assert sorted(model.texts) == ["a cat", "dogs", "yeti"]


def test_item_columns_reach_the_norms_and_the_export_as_typed(tmp_path):
    (tmp_path / "items.csv").write_text(
        "item,text,code,Mean,item_mean,rater,r,=note\n"
        "ant,an **ant**,007,1.50,own,me,x,=1+1\ncat,,1e3,,,,,niño\ndog,,NA,,,,,\n",
        encoding="utf-8",
    )
    (tmp_path / "study.toml").write_text(
        'title = "Items"\n[features.size]\nlow = "small"\nhigh = "big"\n'
        '[categories.animals]\nfeatures = ["size"]\nitems_file = "items.csv"\n'
    )
    ratings = to_long_table(simulate_grid(4), items=["ant", "cat", "dog", "yeti"])
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    result = export(tmp_path / "ratings.csv", tmp_path / "dataset", study=tmp_path / "study.toml")
    write_analysis(result, tmp_path)
    expected = {
        "text": ["an **ant**", "cat", "dog", ""],
        "code": ["007", "1e3", "NA", ""],
        "item_item_Mean": ["1.50", "", "", ""],
        "item_mean": ["own", "", "", ""],
        "item_rater": ["me", "", "", ""],
        "item_r": ["x", "", "", ""],
        "'=note": ["'=1+1", "niño", "", ""],
    }
    for name in (
        "norms.csv",
        "dataset/data/table-norms_data.csv",
        "dataset/materials/norms_for_excel.csv",
    ):
        norms = pd.read_csv(tmp_path / name, dtype=str, keep_default_na=False)
        assert norms.iloc[:, -len(expected) :].to_dict("list") == expected
        assert norms["mean"].astype(float).tolist() == pytest.approx(result.norms["mean"].tolist())
    description = json.loads((tmp_path / "dataset/dataset_description.json").read_text())
    codebook = {entry["name"]: entry["description"] for entry in description["variableMeasured"]}
    assert codebook.keys() >= expected.keys()
    assert '"Mean"' in codebook["item_item_Mean"]


def test_clips_are_exported_and_given_to_a_model_by_name(tmp_path):
    study_path = REPOSITORY / "examples" / "published" / "japonic.toml"
    study = load_study(study_path)
    simulate_ratings(study).to_csv(tmp_path / "ratings.csv", index=False)
    export(tmp_path / "ratings.csv", tmp_path / "dataset", study=study_path)
    exported = load_study(tmp_path / "dataset" / "materials" / "study.toml")
    assert exported.media_files == study.media_files != set()
    result = analyze(simulate_ratings(study), study=study, model=LengthModel())
    assert "images or clips, but given to the model by name" in " ".join(result.notes)


def test_plain_words_add_no_columns():
    study = make_study(animals=ANIMALS)
    assert (
        analyze(simulate_ratings(study), study=study, model="none").norms.columns[-1] == "residual"
    )
