import numpy as np
import pytest
import xlsxwriter

from normstudy.analysis.materials.anchors import find_outlying_anchors
from normstudy.analysis.materials.check import check_materials
from normstudy.analysis.materials.frequencies import read_frequencies
from normstudy.analysis.materials.selection import read_candidates
from normstudy.analysis.models import load_model
from normstudy.analysis.models.interface import Predictions, Space
from normstudy.cli.output.materials import format_materials_check
from normstudy.errors import NormstudyError
from normstudy.study.schema import Feature, load_study
from tests.support.public_data import GRAND, needs_public_data

COUNTS = {"dog": 9835, "null": 26, "niño": 1501908}
SUBTLEX_ESP_COLUMNS = ["Word", "Freq. count", "Freq. per million", "Log freq."]


def write_table(directory, text):
    (directory / "table.txt").write_text(text, encoding="utf-8")
    return directory / "table.txt"


def write_workbook(directory, rows):
    with xlsxwriter.Workbook(directory / "table.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return directory / "table.xlsx"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Word\tFREQcount\tCDcount\tFREQlow\tSUBTLWF\tLg10WF", "{}\t{}\t3\t1\t0.5\t0.3"),
        ("Spelling\tCBBC_freq\tFreqCount\tLogFreq(Zipf)\tDomPoS", "{}\t1\t{}\t2.5\tnoun"),
        ("Word frequencies\n\nFrequency rank,WORD,Frequency", '1,{},"{:,}"'),
        ("word;count", "{};{:_}"),
        ("", "{} {}"),
        ("", "{},{}"),
    ],
)
def test_frequency_table_layouts_are_read(tmp_path, header, row):
    lines = [row.format(word.title(), count).replace("_", ".") for word, count in COUNTS.items()]
    assert read_frequencies(write_table(tmp_path, "\n".join([header, *lines]))).values == COUNTS


def test_side_by_side_subtlex_esp_tables_are_merged(tmp_path):
    rows = [
        [*SUBTLEX_ESP_COLUMNS, None, *SUBTLEX_ESP_COLUMNS, None, *SUBTLEX_ESP_COLUMNS],
        ["ala", 9, 0.2, 1, None, "gato", 5, 0.1, 0.8, None, "pez", 3, 0.1, 0.6],
        ["buey", 2, 0.1, 0.5, None, "oso", 7, 0.2, 0.9],
    ]
    table = read_frequencies(write_workbook(tmp_path, rows))
    assert table.values == {"ala": 9, "gato": 5, "pez": 3, "buey": 2, "oso": 7}
    assert table.column_name == "Freq. count"


def test_decimal_commas_are_parsed_and_duplicates_keep_the_maximum(tmp_path):
    table = read_frequencies(
        write_table(tmp_path, "Word;Zipf\nTurkey;4,35\nturkey;3,2\nant;3\nbee;\n")
    )
    assert (table.values, table.duplicates) == ({"turkey": 4.35, "ant": 3}, {"turkey"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a frequency table"),
        ("dog\ncat\n", "not a frequency table"),
        ("word,frequency rank\ndog,7\ncat,9\n", "not a frequency table"),
        ("dog,1\ncat,2\nant,3\n", "has ranks"),
        ("word;freq\ndog;1,234\ncat;56\n", "row 2.*decimal or thousands"),
        ("word;freq\ndog;1.5\ncat;2,5\n", 'row 3: "2,5" is not a plain number'),
        ("word,freq\n(text),(per million)\ndog,1\n", "row 2: .*not a plain number"),
        ("word,freq\ndog,1\ncat,many\n", 'row 3: "many"'),
    ],
)
def test_invalid_or_ambiguous_frequency_table_is_rejected(tmp_path, text, message):
    with pytest.raises(NormstudyError, match=message):
        read_frequencies(write_table(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffdog\r\n\r\n polar bear \r\nDOG\r\nant\r\n",
        "dog, polar bear, ant",
        "Zoo\nclass;Word\nmammal;dog\nmammal;polar bear\ninsect;ant\n",
    ],
)
def test_candidate_list_layouts_are_read(tmp_path, text):
    assert read_candidates(write_table(tmp_path, text))[0] == ["dog", "polar bear", "ant"]


@pytest.mark.parametrize(
    ("text", "words", "note"),
    [
        ("word\nbook\nword\n", ["book", "word"], '"word" is a candidate'),
        ("word,kind\nword,noun\nword,kind\nbook,noun\n", ["word", "book"], ""),
        ("word,kind\nbook,noun\nword,kind\n", ["book"], ""),
        ("page\nword\nbook\n", ["book"], "not as candidates: page, word."),
    ],
)
def test_candidate_matching_a_column_name_is_kept_or_reported(tmp_path, text, words, note):
    candidates, notes = read_candidates(write_table(tmp_path, text))
    assert candidates == words
    assert note in " ".join(notes)


def test_headerless_candidates_require_a_single_column(tmp_path):
    assert read_candidates(write_workbook(tmp_path, [["dog"], [], ["ant"]])) == (["dog", "ant"], [])
    with pytest.raises(NormstudyError, match="several columns"):
        read_candidates(write_table(tmp_path, "dog,mammal\nant,insect\n"))


def test_only_outlying_anchors_are_flagged():
    rng = np.random.default_rng(0)
    topic, axis, other = np.eye(50)[:3]
    low, high = (topic + sign * axis / 2 + rng.normal(0, 0.03, (3, 50)) for sign in (-1, 1))
    space = Space([], {}, np.vstack([low, high[0]]), np.vstack([high[1:], other]))
    outlying_anchors = find_outlying_anchors(Feature(low=list("abcd"), high=list("efg")), space)
    assert [anchor[:2] for anchor in outlying_anchors] == [("g", "high"), ("d", "low")]
    valid_anchors = Feature(low=list("abc"), high=list("def"))
    assert find_outlying_anchors(valid_anchors, Space([], {}, low, high)) == []


def test_model_without_vectors_cannot_check_anchors(study_path):
    class ConstantModel:
        def predict(self, queries):
            return Predictions({q.pair: np.zeros(len(q.items)) for q in queries})

    result = check_materials(load_study(study_path), ConstantModel())
    lines = list(format_materials_check("constant", result))
    assert "has them all" in lines[1]
    assert "cannot be checked with this model" in lines[2]


@needs_public_data
def test_few_grand2022_anchors_are_flagged():
    result = check_materials(load_study(GRAND / "study.toml"), load_model(GRAND / "vectors.txt"))
    assert result.unknown_items == {}
    assert len(result.outlying_anchors) == 17
    assert sum(map(len, result.outlying_anchors.values())) <= 5
