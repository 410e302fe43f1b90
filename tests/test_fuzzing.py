"""Fuzz tests: any file or option value is either accepted or rejected with NormstudyError."""

import csv
import io
import json
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.evaluation.norms.external.files import read_comparison_files
from normstudy.analysis.materials.frequencies import read_frequencies
from normstudy.analysis.materials.selection import read_candidates
from normstudy.analysis.readers.options import OPTION_NAMES
from normstudy.errors import NormstudyError
from normstudy.io.delimited import read_rows
from normstudy.study.schema import load_study
from tests.support.ratings_files import read_content

# FUZZ=20 runs twenty times as many examples.
FUZZ_SETTINGS = settings(
    derandomize=True, database=None, deadline=None, max_examples=80 * int(os.getenv("FUZZ", "1"))
)

TABLES = [
    "rater,item,rating,condition,labels\na,ant,1,x,big\nb,ant,2,y,small\na,dog,3,x,big",
    "item,Ann,Bo,Max\nant,1,2,2\ndog,3,4,1\nmean,2,3,1",
    "rater,ant,dog,mean\np1,1,2,2\np2,3,4,1",
    "word,mean,sd\nant,1.5,1\ndog,3,2",
    "ResponseId,Progress,Finished,Q1_1,Q1_2\nResponse ID,P,F,big - ant,big - dog\nR_1,100,1,1,2",
    "WorkerId,Input.w_1,Input.w_2,Answer.r_1,Answer.r_2\nA,ant,dog,1,2\nB,ant,dog,3,4",
    "trial_type,trial_index,stimulus,response\nslider,0,<p>How?</p>ant,1\nslider,1,<b>dog</b>?,2",
    "id,best,worst,option1,option2\n7,whale,ant,cat,dog\n7,cat,ant,dog,whale\n8,dog,ant,cat,whale",
    'WorkerId,Input.word,Answer.taskAnswers\nA,ant,[{"r":{"1":true}}]\nA,dog,[{"r":{"2":true}}]',
    "CASE,QUESTNNR,A_1,A_2,age\nCase,Name,Size: ant,Size: dog,Age\n1,a,1,4,20\n2,a,2,-9,30",
    "Participant Private ID,Question Key,Response\n1,ant,1\n1,dog,4\n1,age,20\n2,ant,2",
    "word,trials.thisN,slider.response,participant\n,,,1\nant,0,1,1\ndog,1,4,1",
]
IBEX_LINES = [
    *("# Columns below this comment are as follows:", "# Line 2:", "# 13. word.", "# 14. id."),
    *("# 0. Value.", "# 9. Answer.", '"a', "# 11. Value."),
    *(
        f"177244560{len(event) % 2},{'a' * 32},PennController,1,0,main,NULL,{event}"
        for event in (
            *("PennController,1,_Trial_,Start,1e999,ant", "Scale,size,Choice,3,50,ant,p1", "ant"),
            *("Scale,size,Choice,4,9,dog,p1", "Scale,age,Choice,20,1", "Scale,a,Default,%,,,"),
        )
    ),
]
OPTIONS = [
    *({}, {"participant_columns": "age"}, {"pool": True}, {"repeats": "mean"}),
    *({"reverse": "rater=*"}, {"unknown": "1"}, {"columns": "rater=@row"}),
    {"columns": "failed_checks=4"},
]
CELLS = st.sampled_from(
    [
        *["", " ", "0", "-99", "1,5", "1e999", "45413", "01. Mai", "NA", "mean", "rater", "item"],
        *["rating", "size", "feature", "Column1", "sep=;", '"', "\n", ";", "\0", "ß", "²", "'="],
        *["Note: a", "```", "1.200", "Ant", "How big is a", "How big is a dog?", "#NAME?", "\xad"],
        *["{}", '{"a":1}', '{"\\ud800":1}', "[1,2]", "[", "<b> </b>?", "<img src=", "practice"],
    ]
)
STUDY = """\
title = "Size"
raters = 25
[scale]
kind = "slider"
[features.size]
low = ["small"]
high = ["large"]
[categories.animals]
features = ["size"]
items = ["ant", "dog", "whale"]
[recruit]
service = "prolific"
url = "https://norms.example.org"
reward = 1.25
minutes = 5
budget = 200.00
"""
TOML_VALUES = st.sampled_from(
    [
        *["", "0", "-1", "nan", "inf", "1e999", "1e99999999999999999999", "9" * 400, "9" * 5000],
        *["true", "2024-01-01", '""', '"\\u0000"', '"http://["', '"likert"', "[]", "[[]]", "{}"],
        *["[{}]", '[{id="a", picture="b"}]', "[{x=1}]", "{a={b=1}}", "[1, 2, 3]", '"a\\b', "1,5"],
    ]
)
JSON_VALUES = st.recursive(
    st.none() | st.floats() | st.integers(-9, 9) | CELLS | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


def read_or_reject(directory, content, name="a.csv", **options):
    with suppress(NormstudyError):
        table = read_content(directory, content, name, **options)
        assert table["rating"].notna().all()
        table.to_csv().encode()


def format_rows(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("table", TABLES, ids=range(len(TABLES)))
@settings(FUZZ_SETTINGS, max_examples=FUZZ_SETTINGS.max_examples // 3)
@given(
    edits=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), CELLS), max_size=4),
    options=st.sampled_from(OPTIONS),
)
def test_mutated_tables_do_not_crash(directory, table, edits, options):
    rows = [line.split(",") for line in table.splitlines()]
    for row, column, cell in edits:
        rows[row % len(rows)][column % len(rows[0])] = cell
    read_or_reject(directory, format_rows(rows, ";"), **options)


@FUZZ_SETTINGS
@given(lines=st.lists(st.sampled_from(IBEX_LINES), max_size=9), options=st.sampled_from(OPTIONS))
def test_arbitrary_ibex_lines_do_not_crash(directory, lines, options):
    read_or_reject(directory, "\n".join(lines), **options)


@FUZZ_SETTINGS
@given(parts=st.lists(CELLS.map(str.encode) | st.binary(max_size=3) | st.just(b"a,b\n")))
def test_arbitrary_bytes_do_not_crash_any_reader(directory, parts):
    read_or_reject(directory, b"".join(parts), "any.csv")
    read_or_reject(directory, TABLES[2], names=directory / "any.csv")
    inline_items = 'items = ["ant", "dog", "whale"]'
    (directory / "study.toml").write_text(STUDY.replace(inline_items, 'items_file = "any.csv"'))
    with suppress(NormstudyError):
        load_study(directory / "study.toml")
    with suppress(NormstudyError):
        read_frequencies(directory / "any.csv")
    with suppress(NormstudyError):
        read_candidates(directory / "any.csv")
    with suppress(NormstudyError):
        read_comparison_files(directory / "any.csv")


@FUZZ_SETTINGS
@given(
    trials=st.lists(
        st.dictionaries(st.sampled_from(["stimulus", "response", "labels"]), JSON_VALUES)
    )
)
def test_arbitrary_jspsych_trials_do_not_crash(directory, trials):
    base_trial = {"trial_type": "slider", "trial_index": 0, "response": 1}
    records = [{**base_trial, "stimulus": f"w{n}", **trial} for n, trial in enumerate(trials)]
    read_or_reject(directory, json.dumps(records), "a.json")


@FUZZ_SETTINGS
@given(
    option=st.sampled_from(OPTION_NAMES),
    parts=st.lists(CELLS | st.sampled_from([*"=,*()", "item=", "a{99999999999}", "(.)", "(x)?"])),
)
def test_arbitrary_option_values_do_not_crash(directory, option, parts):
    read_or_reject(directory, TABLES[2].replace("mean", "cat"), **{option: "".join(parts)})


@FUZZ_SETTINGS
@given(option=st.sampled_from([*OPTION_NAMES, "withheld"]), value=TOML_VALUES)
def test_arbitrary_saved_options_do_not_crash(directory, option, value):
    (path := directory / "options.toml").write_text(f"{option} = {value}")
    read_or_reject(directory, TABLES[0], import_options=path)


@settings(FUZZ_SETTINGS, max_examples=FUZZ_SETTINGS.max_examples * 3)
@given(edits=st.dictionaries(st.integers(0, STUDY.count("\n") - 1), TOML_VALUES, max_size=2))
def test_mutated_study_files_do_not_crash(directory, edits):
    lines = STUDY.splitlines()
    for number, value in edits.items():
        lines[number] = f"{lines[number].partition(' =')[0].strip('[]')} = {value}"
    (directory / "study.toml").write_text("\n".join(lines))
    with suppress(NormstudyError):
        load_study(directory / "study.toml")


@FUZZ_SETTINGS
@given(
    rows=st.lists(st.lists(st.text('a1,;"\nä', max_size=4), min_size=3, max_size=3), max_size=4),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited_rows_round_trip(directory, rows, separator, encoding):
    rows = [["rater", "item", "rating"], ["a", "b", "1"], *rows]
    (directory / "rows.csv").write_bytes(format_rows(rows, separator).encode(encoding))
    assert list(read_rows(directory / "rows.csv")) == rows
