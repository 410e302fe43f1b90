import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.models.vectors import find_vectors
from normstudy.errors import NormstudyError

VECTORS = {"polar bear": [0.5, -1.25, 3], "niño": [1, 2, 0.125], "null": [-0.75, 0, 7]}
FRAME = pd.DataFrame(VECTORS).T
ROWS = "polar bear,0.5,-1.25,3\nniño,1,2,0.125\nnull,-0.75,0,7\n"


def read_vectors(path):
    vectors = find_vectors(path)
    tokens = [*VECTORS, "word", "cat"]
    actual = {word: list(vector) for word, vector in vectors.read(tokens).items()}
    assert [word for words, _ in vectors.iter_blocks() for word in words] == list(actual)
    return actual


def write_table(directory, text, name="v.csv"):
    (directory / name).write_text(text, encoding="utf-8")
    return directory / name


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.rename_axis("word"),
        FRAME.add_prefix("V").reset_index(names="Stimulus"),
        FRAME.assign(Item=FRAME.index).reset_index(drop=True),
        FRAME.add_prefix("dim_").assign(frequency=[9, 8, 7], category="animals"),
        FRAME.set_axis(["Vision", "Touch", "Smell"], axis=1),
    ],
)
@pytest.mark.parametrize("name", ["v.csv", "v.TSV", "v.xlsx", "semicolons.txt"])
def test_pandas_exports_are_read(tmp_path, frame, name):
    path = tmp_path / name
    if name == "v.xlsx":
        frame.to_excel(path, engine="xlsxwriter")
    else:
        separators = {"v.TSV": {"sep": "\t"}, "semicolons.txt": {"sep": ";", "decimal": ","}}
        frame.to_csv(path, **separators.get(name, {}))
    assert read_vectors(path) == VECTORS


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeffELMo, layer 2\n\n" + ROWS.replace("\n", ",,\r\n,,,\r\n"),
        '"V1","V2","V3"\n' + ROWS,
        f"word,1,2,3\n{ROWS}word,1,2,3\n",
        ROWS + "cat,NA,NA,NA\nword,0,0,0\nant\n",
        ",polar\xa0bear,,0.5,-1.25,3\n,niño,,1,2,0.125\n,null,,-0.75,0,7\n",
        ROWS.replace("ñ", "n\u0303").replace("-", "\u2212"),
    ],
)
def test_formatting_variants_are_read(tmp_path, text):
    assert read_vectors(write_table(tmp_path, text)) == VECTORS


def test_vectors_are_merged_across_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "v.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["ELMo"]}).to_excel(book, sheet_name="notes", index=False)
        FRAME[:2].to_excel(book, sheet_name="items", header=False)
        FRAME[2:].to_excel(book, sheet_name="anchors")
    assert read_vectors(tmp_path / "v.xlsx") == VECTORS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "ant,1,2", "row 4, has 2 values where 3 are expected"),
        ("ant,0.1,0.2\n" + ROWS, "row 1, has 2 values where 3"),
        (ROWS + "ant,1,,3\n", "row 4, has 2 values"),
        (ROWS + "Paris, Texas,1,2,3\n", "row 4, has 4 values"),
        (ROWS + "cat,1,NA,3\n", "row 4, has a value that is not a finite number"),
        (ROWS + ",4,5,6\n", "row 4, has numbers but no word"),
        (ROWS + "niño,4,5,6\n", 'row 4, gives "niño" a second vector'),
        (FRAME.T.to_csv(index=False), "not a word-vector file"),
        ('word,vector\ndog,"[0.1, 0.2]"\n', "each in a cell of its own"),
        ("word,frequency\ndog,3\n", "not a word-vector file"),
    ],
)
def test_invalid_table_is_rejected(tmp_path, text, message):
    with pytest.raises(NormstudyError, match=message):
        read_vectors(write_table(tmp_path, text))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    phrases=st.lists(st.from_regex(r'[a-zé]( ?[a-z,;"]){0,6}[xz]', fullmatch=True), unique=True),
    dimension=st.integers(2, 12),
    header=st.booleans(),
    separators=st.sampled_from([",.", "\t.", ";,", "\t,"]),
)
def test_arbitrary_phrases_round_trip(tmp_path_factory, phrases, dimension, header, separators):
    phrases = ["dog", "cat", "ant", *phrases]
    rows = np.random.default_rng(dimension).normal(size=(len(phrases), dimension))
    path = tmp_path_factory.getbasetemp() / "phrases.csv"
    separator, decimal = separators
    pd.DataFrame(rows, phrases).to_csv(path, header=header, sep=separator, decimal=decimal)
    actual = find_vectors(path).read(phrases)
    assert list(actual) == phrases
    np.testing.assert_array_equal(list(actual.values()), rows)
