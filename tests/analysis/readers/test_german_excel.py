import pandas as pd
import pytest

from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.support.german_excel import SAVE_METHODS, build_workbook, convert_to_text, parse_rows
from tests.support.public_data import DATA, needs_public_data
from tests.support.ratings_files import get_answers, read_content

QUALTRICS = """\
StartDate,Status,Progress,Finished,ResponseId,Q1_1,Q1_2
Startdatum,Antworttyp,Fortschritt,Beendet,Antwort-ID,"Größe; grob,
bitte - Bär","Größe; grob,
bitte - Möwe"
"{""ImportId"":""startDate"",""timeZone"":""CET""}","{""ImportId"":""status""}",,,,,
2024-02-01 10:19:03,IP-Adresse,100,True,R_1,6.5,1.25
2024-02-02 10:19:03,IP-Adresse,100,True,R_2,7,2
2024-02-03 10:19:03,IP-Adresse,40,False,R_3,1,
2024-02-04 10:19:03,Umfragevorschau,100,True,R_4,1,1
"""
WORD_OPTIONS = {
    "names": DATA / "exports/qualtrics_words/words.csv",
    "missing": -99,
    "unknown": -123,
}
OPTIONS_BY_EXPORT = {
    "qualtrics_sliders/export.csv": {"rating_columns": "*_1"},
    "qualtrics_words/version1.csv": WORD_OPTIONS,
    "mturk/Batch_4055141_batch_results.csv": {"columns": "item=Input.code", "keep": "item=*"},
}


def save_file(directory, method, text, stem="export"):
    suffix, content = SAVE_METHODS[method](text)
    (directory / f"{stem}{suffix}").write_bytes(content)
    return directory / f"{stem}{suffix}"


@pytest.mark.parametrize("method", SAVE_METHODS)
def test_qualtrics_answers_survive_each_save_method(tmp_path, method):
    save_file(tmp_path, method, QUALTRICS)
    table = read_ratings(tmp_path)
    assert get_answers(table) == {"R_1 Bär": 6.5, "R_1 Möwe": 1.25, "R_2 Bär": 7, "R_2 Möwe": 2}
    assert set(table["feature"]) == {"Größe; grob, bitte"}


@needs_public_data
@pytest.mark.parametrize("name", OPTIONS_BY_EXPORT)
def test_real_exports_survive_each_save_method(tmp_path, name):
    path = DATA / "exports" / name
    expected, text = read_ratings(path, **OPTIONS_BY_EXPORT[name]), path.read_text("utf-8-sig")
    for method in SAVE_METHODS:
        copy = save_file(tmp_path, method, text, path.stem)
        if "mturk" in name and "double click" in method:  # one of its values ends in a semicolon
            with pytest.raises(NormstudyError, match="lost the quotes"):
                read_ratings(copy, **OPTIONS_BY_EXPORT[name])
            continue
        table = read_ratings(copy, **OPTIONS_BY_EXPORT[name])
        pd.testing.assert_frame_equal(table, expected, check_exact=True, obj=method)


@pytest.mark.parametrize("method", SAVE_METHODS)
@pytest.mark.parametrize(
    "names",
    [
        'code,word\nq1,"Bär, braun"\nq2,Möwe\n',
        ',Code,Wort\n1,q1,"Bär, braun"\n2,q2,Möwe\n',
        'q1,"Bär, braun"\nq2,Möwe\n',
    ],
)
def test_names_table_survives_each_save_method(tmp_path, method, names):
    table = read_content(tmp_path, "rater,q1,q2\na,1,2\n", names=save_file(tmp_path, method, names))
    assert get_answers(table) == {"a Bär, braun": 1, "a Möwe": 2}


@pytest.mark.parametrize("method", ["CSV", "CSV UTF-8", "Unicode Text"])
def test_notes_list_accented_words_of_legacy_encodings(tmp_path, method):
    notes = " ".join(get_provenance(read_ratings(save_file(tmp_path, method, QUALTRICS))).notes)
    has_note = "Windows-1252; check its accented words (3): Größe, Bär, Möwe." in notes
    assert has_note == ("1252" in notes) == (method == "CSV")


def test_qualtrics_utf16_tsv_equals_its_csv(tmp_path):
    content = convert_to_text(parse_rows(QUALTRICS), "\t").encode("utf-16")
    assert get_answers(read_content(tmp_path, content, "a.tsv")) == get_answers(
        read_content(tmp_path, QUALTRICS)
    )


def test_declared_separator_takes_precedence_and_row_numbers_are_preserved(tmp_path):
    content = "sep=;\nrater;item, a, b, c;rating\na;x, y, z, w;1\n"
    assert get_answers(read_content(tmp_path, content)) == {"a x, y, z, w": 1}
    with pytest.raises(NormstudyError, match="row 4"):
        read_content(tmp_path, content + "b;x;?\n")


def test_quoted_title_is_skipped(tmp_path):
    content = '"Size, pilot, May"\nitem,p1,p2\n"ant, red",1,2\ndog,3,4\n'
    assert get_answers(read_content(tmp_path, content))["p2 ant, red"] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rater;item;rating\na;ant;Mrz 25\n", 'row 2: "Mrz 25" .* is a date'),
        ("rater;ant;dog\na;1;01. Mai\nb;2;02. Mai\n", '"01. Mai" in column "dog" is a date'),
        ("word;mean\nant;81.539.823\ndog;1.203.704\ncat;4\n", "has several points"),
        ("item;p1;p2\nant;1;45413\ndog;3;45414\n", "such as 45413. A spreadsheet"),
        ("rater;item;rating\n1,23457E+17;ant;1\n1,23457E+17;dog;2\n", "row 2: .* rater's name"),
        ("item;p1;p2\nant;1;2\n#NAME?;3;4\n", "row 3: .* item's name"),
        (
            build_workbook(
                [["rater", "ant", "dog"], *([r, "1", "2024-05-01"] for r in "ab"), [*"c23"]]
            ),
            'column "dog" is a date',
        ),
    ],
    ids=range(7),
)
def test_values_corrupted_by_excel_are_rejected(tmp_path, content, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, content, "a.xlsx" if isinstance(content, bytes) else "a.csv")


def test_date_columns_and_large_ratings_are_not_reported_as_corrupted(tmp_path):
    table = read_content(tmp_path, "rater;getestet;ant;dog\na;01.05.2024;1;4125\n", scale="0,5000")
    assert get_answers(table) == {"a ant": 1, "a dog": 4125}


def test_comma_that_lost_its_quotes_is_rejected(tmp_path):
    text = 'item,p1,p2,p3\nant,1,2,3\nbee,1,2,3\n"1,2",4,5,\n'
    with pytest.raises(NormstudyError, match=r"row 4: .* lost the quotes"):
        read_ratings(save_file(tmp_path, "double click, workbook", text))
