import hashlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.data.schema import ITEM_MEANS
from normstudy.analysis.readers import read_ratings
from normstudy.errors import NormstudyError
from tests.analysis.tables import make_animal_study
from tests.support.ratings_files import get_answers, get_notes, read_content

HEADER = "rater,item,rating\n"
EXPECTED_ANSWERS = [["a", "niño", 1.5], ["b", "niño", -2], ["a", "猫", 30]]
FUZZED_HEADERS = [
    *["", HEADER, "item,a,b\n", "rater,ant,dog\n", "item,mean\n", "rater,item,rating,labels\n"],
    *["ResponseId,Progress,Q1_1\n", "WorkerId,Input.w_1,Input.w_2,Answer.r_1,Answer.r_2\n"],
    "trial_type,trial_index,stimulus,response\n",
]
FUZZED_PARTS = [*',;"\n1a', "1,", "-9,", "b,", "slider,", "likert,", "mean,", "{}", "[]", "2\n"]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "a,niño,1.5\nb,niño,-2\na,猫,30\nb,猫,NA\n",
        "\ufeffRater , ITEM,Rating\r\n a,nin\u0303o ,1.5\r\nb,niño,\u22122\r\n\r\n,,\r\na,猫,3e1",
        "sep=;\nPilot, wave 1;;\n\nrater;item;rating\na;niño;1,5\nb;niño;-2\na;猫;30\n",
        "item\trating\trater\t\nniño\t1,5\ta\t\nniño\t-2\tb\t\n猫\t30\ta\t\n",
        "a,Item,b\n1.5,niño,-2\n30,猫,\n",
        ",a,b\nniño,1.5,-2\n猫,30,\n",
        "Animal size\nRow;a;b\nniño;1,500;-2,0\n猫;30\n",
        "subj_id,word,response,rt\na,niño,1.5,900\nb,niño,-2,800\na,猫,30,700\n",
        "Saved,today\n" + HEADER + "a,niño,1.5\nb,niño,-2\n" + HEADER + "a,猫,30\n",
        ",word,a,b,mean,SD\n1,niño,1.5,-2,-0.25,2.5\n2,猫,30,,30,\n",
        "Participant ID,age,niño,niño_rt,猫,comment\na,31,1.5,812,30,fun\nb,22,-2,640,,\n",
        ",niño,猫\na,1.5,30\nb,-2,\n",
    ],
)
def test_equivalent_formats_yield_the_same_answers(tmp_path, content):
    rows = read_content(tmp_path, content).sort_values(["item", "rater"]).to_numpy().tolist()
    assert rows == [["animals", "size", *answer] for answer in EXPECTED_ANSWERS]


@pytest.mark.parametrize(("header", "row"), [(HEADER, "007,{},{}\n"), ("item,007\n", "{},{}\n")])
def test_names_are_not_parsed_as_missing_values_or_numbers(tmp_path, header, row):
    words = ["null", "NA", "nan", "None", "mean", "total"]
    table = read_content(
        tmp_path, header + "".join(row.format(word, 3**n) for n, word in enumerate(words))
    )
    assert list(table["item"]) == words
    assert set(table["rater"]) == {"007"}


def test_columns_option_assigns_roles_and_unknown_columns_are_dropped(tmp_path):
    content = "id,item,Word,rating,position,ip\np1,17,ant,3,1,10.0.0.1\n"
    table = read_content(tmp_path, content, columns="rater=id, item=word")
    assert table.iloc[0, 2:].to_dict() == {"rater": "p1", "item": "ant", "rating": 3, "position": 1}
    assert "Columns not read as ratings (2): item, ip." in get_notes(table)


def test_role_names_can_be_items_in_a_wide_table(tmp_path):
    words = [
        "word",
        "item",
        "value",
        "scale",
        "rating",
        *(f"thing{letter}" for letter in "abcdefghij"),
    ]
    content = f"participant,{','.join(words)}\np1{',1' * 15}\np2{',2' * 15}\n"
    assert list(read_content(tmp_path, content)["item"].unique()) == words


def test_rating_role_name_can_be_one_of_few_items(tmp_path):
    table = read_content(tmp_path, "participant,ant,score,dog\np1,1,2,3\np2,4,5,6\n")
    assert table.groupby("item")["rating"].sum().to_dict() == {"ant": 5, "score": 7, "dog": 9}


def test_different_prompts_become_features(tmp_path):
    rows = [f"{q[0]},{item},1,{q}\n" for q in ("big?", "fast?") for item in ("ant", "b", "c", "d")]
    table = read_content(tmp_path, "rater,item,rating,prompt\n" + "".join(rows))
    assert set(table["feature"]) == {"big?", "fast?"}


def test_metadata_columns_are_logged_and_can_be_selected(tmp_path):
    content = "rater,native,ant,age\na,1,2,3\n"
    table = read_content(tmp_path, content, keep="native=1")
    assert get_answers(table) == {"a ant": 2}
    assert "not read as ratings (2): native, age." in get_notes(table)
    assert get_answers(read_content(tmp_path, content, rating_columns="ant,age")) == {
        "a ant": 2,
        "a age": 3,
    }


def test_study_distinguishes_named_raters_from_features(tmp_path):
    table = read_content(tmp_path, "item,alice,bob\nant,1,2\n", study=make_animal_study())
    assert get_answers(table) == {"alice ant": 1, "bob ant": 2}
    with pytest.raises(NormstudyError, match=r"mean=size\+danger"):
        read_content(tmp_path, "item,size,danger\nant,1,2\n", study=make_animal_study())


@pytest.mark.parametrize(
    "content",
    [
        "item,1,2\nant,1,2\ndog,4,5\n",
        "rater,handedness,practice_1,ant,dog,catch1\n1,1,3,1,4,2\n2,2,3,2,5,2\n",
        "subject,item,word,rating\n1,1,ant,1\n1,2,dog,4\n2,2,ant,2\n2,1,dog,5\n",
        ",ant,dog\n1,1,4\n2,2,5\n",
        "id,ant,dog\n1,1,4\n2,2,5\n",
        *(
            f"{header}\n1,ant,1\n1,dog,4\n2,ant,2\n2,dog,5\n"
            for header in [
                "id,word,rating",
                "participant,animal,rating",
                "Teilnehmer,Wort,Bewertung",
            ]
        ),
    ],
)
def test_common_column_names_need_no_option(tmp_path, content):
    assert get_answers(read_content(tmp_path, content)) == {
        "1 ant": 1,
        "1 dog": 4,
        "2 ant": 2,
        "2 dog": 5,
    }


def test_unnamed_rater_rows_require_rating_columns(tmp_path):
    with pytest.raises(NormstudyError, match="rater=@row,item=@column"):
        read_content(tmp_path, "ant,dog\n1,4\n")
    table = read_content(tmp_path, "ant,dog\n1,4\n", rating_columns="*")
    assert get_answers(table) == {"animals_size row 2 ant": 1, "animals_size row 2 dog": 4}


@pytest.mark.parametrize(("raters", "pattern"), [("p1,p2", "p*"), ("1,2", "1,2")])
def test_item_property_among_numbered_raters_is_ambiguous(tmp_path, raters, pattern):
    content = f"item,{raters},letters\nant,1,2,3\n"
    with pytest.raises(NormstudyError, match="numbered, but not all") as error_info:
        read_content(tmp_path, content)
    assert pattern in str(error_info.value)
    assert list(read_content(tmp_path, content, rating_columns=pattern)["rating"]) == [1, 2]


@pytest.mark.parametrize("content", ["item,alice,bob\nant,1,2\n", "item,gloss,sheen\nant,1.25,2\n"])
def test_named_columns_may_be_raters_or_means(tmp_path, content):
    with pytest.raises(NormstudyError, match="What are the rows and columns"):
        read_content(tmp_path, content)
    assert read_content(tmp_path, content, columns="item=item")["rater"].nunique() == 2


def test_items_with_metadata_names_are_not_silently_dropped(tmp_path):
    content = "rater,age,ant,time,dog,order\na,31,1,3,6,7\n"
    with pytest.raises(NormstudyError, match="--rating-columns ant,time,dog,order"):
        read_content(tmp_path, content)
    table = read_content(tmp_path, content, rating_columns="*,time,order")
    assert get_answers(table) == {"a ant": 1, "a time": 3, "a dog": 6, "a order": 7}
    assert get_answers(read_content(tmp_path, content, rating_columns="*")) == {
        "a ant": 1,
        "a dog": 6,
    }


def test_features_in_column_names_are_not_pooled_by_default(tmp_path):
    expected = {"size ant": 1, "size dog": 2, "danger ant": 3, "danger dog": 4}
    forms = "rater,size [ant],size [dog],danger [ant],danger [dog]\na,1,2,3,4\n"
    assert get_answers(read_content(tmp_path, forms), by=["feature", "item"]) == expected
    content = "rater,ant_size,dog_size,ant_danger,dog_danger\na,1,2,3,4\n"
    pattern = "(?P<item>.+)_(?P<feature>.+)"
    with pytest.raises(NormstudyError) as error_info:
        read_content(tmp_path, content)
    assert f"--extract '{pattern}'" in str(error_info.value)
    assert (
        get_answers(read_content(tmp_path, content, extract=pattern), by=["feature", "item"])
        == expected
    )
    assert len(read_content(tmp_path, content, pool=True)) == 4


def test_prompts_become_features_with_few_items(tmp_path):
    content = "rater,item,rating,question\na,ant,1,big\na,dog,2,big\nb,ant,3,old\nb,dog,4,old\n"
    expected = {"big ant": 1, "big dog": 2, "old ant": 3, "old dog": 4}
    assert get_answers(read_content(tmp_path, content), by=["feature", "item"]) == expected


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 2, 2, 7], [1, 1, 3, 7], [2, 2, 3, 7]],
        [[0, 1, 98], [2, 3, 100], [1, 5, 100], [0, 2, 97]],
        [[0, 2, 8], [2, 3, 100], [1, 5, 9], [0, 2, 8]],
        [[-3, 0, 1], [-3, 1, 2]],
        [[-2, 1, 3], [-1, 2, 3]],
        [[50, 50, 50], [1, 2, 3], [1, 3, 4], [2, 3, 5]],
    ],
)
def test_skewed_ratings_are_not_detected_as_codes(tmp_path, rows):
    header = ",".join(["rater", *["ant", "bee", "dog", "whale"][: len(rows[0])]])
    lines = [f"p{n},{','.join(map(str, row))}" for n, row in enumerate(rows)]
    assert read_content(tmp_path, "\n".join([header, *lines]))["rating"].sum() == sum(
        map(sum, rows)
    )


@pytest.mark.parametrize(("code", "maximum"), [(99, 7), (999, 90)])
def test_common_codes_are_detected_among_few_ratings(tmp_path, code, maximum):
    content = f"item,p1,p2\nant,1,2\ndog,{maximum},{code}\n"
    with pytest.raises(NormstudyError, match=f"--missing {code}"):
        read_content(tmp_path, content)
    assert list(read_content(tmp_path, content, missing=code)["rating"]) == [1, 2, maximum]


def test_rating_columns_become_features_in_a_long_table(tmp_path):
    content = "rater,item,size,danger\na,ant,1,2\n"
    table = read_content(tmp_path, content, rating_columns="size,danger")
    assert get_answers(table, by=["feature", "item"]) == {"size ant": 1, "danger ant": 2}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Word,Mean,SD,n\nant,1.5,2,9\ndog,4,1,9\n", {}),
        ("animal,Size.M,Size.SD,letters\nant,1.5,2,3\ndog,4,1,3\n", {}),
        ("word,valence,arousal\nant,1.5,2\ndog,4,1\n", {"columns": "mean=valence"}),
    ],
)
def test_item_means_are_read_as_one_rater(tmp_path, content, options):
    table = read_content(tmp_path, content, **options)
    assert get_answers(table) == {f"{ITEM_MEANS} ant": 1.5, f"{ITEM_MEANS} dog": 4}


def test_means_are_never_pooled_with_raters(tmp_path):
    (tmp_path / "means.csv").write_text("item,mean\nant,5\n")
    (tmp_path / "raw.csv").write_text(HEADER + "a,ant,1\n")
    table = read_ratings(tmp_path)
    assert get_answers(table) == {"a ant": 1}
    assert "(1): means.csv" in get_notes(table)
    with pytest.raises(NormstudyError, match="both item means and raters"):
        read_ratings(sorted(tmp_path.iterdir()), pool=True)


def test_pool_reads_each_file_as_a_rater(tmp_path):
    (tmp_path / "p1.csv").write_text("word,response\nant,1\n")
    (tmp_path / "p2.csv").write_text("word,response\nant,2\n")
    table = read_ratings(tmp_path, pool=True)
    assert get_answers(table, by=["feature", "rater"]) == {"rating p1": 1, "rating p2": 2}


def test_file_hash_is_recorded(tmp_path):
    table = read_content(tmp_path, content := HEADER + "a,ant,1\nb,ant,2\n")
    digest = hashlib.sha256(content.encode()).hexdigest()
    assert get_provenance(table).files == (("animals_size.csv", digest),)


def test_oversized_file_is_rejected(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(501_000_000)
    with pytest.raises(NormstudyError, match="over 500 MB"):
        read_ratings(tmp_path / "huge.csv")
    with pytest.raises(NormstudyError, match="over 50,000,000 cells"):
        read_content(tmp_path, "," * 100_000 + "\n" * 1000)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(header=st.sampled_from(FUZZED_HEADERS), body=st.lists(st.sampled_from(FUZZED_PARTS)))
def test_arbitrary_text_is_read_or_raises_normstudy_error(tmp_path_factory, header, body):
    with suppress(NormstudyError):
        assert (
            read_content(tmp_path_factory.getbasetemp(), header + "".join(body))["rating"]
            .notna()
            .all()
        )


@pytest.mark.parametrize(
    ("name", "study", "pair"),
    [
        ("sea_animals_size.csv", None, ["sea_animals", "size"]),
        ("Animals_Top_Speed.csv", make_animal_study(feature="top_speed"), ["animals", "top_speed"]),
        ("pilot_2.csv", make_animal_study(), ["animals", "size"]),
        ("animals_danger.csv", make_animal_study(), ["animals", "danger"]),
        ("pilot_2.csv", None, ["items", "pilot_2"]),
        ("valence.csv", None, ["items", "valence"]),
    ],
)
def test_file_name_determines_the_pair(tmp_path, name, study, pair):
    assert list(read_content(tmp_path, "item,a\nant,1\n", name, study=study).iloc[0, :2]) == pair


def test_files_in_a_directory_are_separate_pairs(tmp_path):
    (tmp_path / "size.csv").write_text(HEADER + "a,ant,1\n")
    (tmp_path / "danger.CSV").write_text(HEADER + "b,ant,2\n")
    (tmp_path / "._size.csv").write_bytes(b"\0")
    (tmp_path / "notes.md").write_text("Pilot")
    assert list(read_ratings(tmp_path, study=make_animal_study())["feature"]) == ["danger", "size"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no table"),
        (HEADER, "has no table"),
        ((HEADER + "a,ant,1").encode("utf-16")[:-1], "not UTF-8"),
        ((HEADER + "a,ant\0,1").encode(), "not UTF-8"),
        (HEADER + "a,ant,1\n\na,dog,big\n", '"big" .* row 4, column "rating"'),
        (HEADER + "a,ant,1e999\n", '"1e999" .* row 2'),
        (HEADER + 'a,ant,"1,234"\n', "could be a decimal or thousands"),
        (HEADER + 'a,ant,"1,5"\na,dog,2.5\n', "other ratings have a point"),
        (HEADER + "a,ant,1,5\n", "row 2: there are more cells"),
        (HEADER + 'a,"ant,1\na,dog,2\n', "row 2: .* quotation mark"),
        (HEADER + "a,ant,1\n,dog,2\n", "row 3: there is a rating but no rater"),
        (HEADER + "a,ant,1\na,ant,2\n", "more than once"),
        ("rater,item,rating,Rating\na,ant,1,2\n", "holds the rating"),
        ("who,what,rating\na,ant,1\n", "--columns rater=who"),
        ("rater,word,score,response\na,ant,1,2\n", "--columns rating=score"),
        ("subject,worker,word,rating\na,x,ant,1\nb,x,dog,2\n", "--columns rater=subject"),
        ("word,valence,arousal\nant,1,2\n", r"mean=valence\+arousal"),
        ("word,size_mean,age_mean\nant,1,2\n", "--columns mean=size_mean"),
        ("item,p1,p2\nant,1,01. Mai\n", '"01. Mai" in column "p2"'),
        (HEADER + "a,ant,1-Mar\n", '"1-Mar" in column "rating"'),
        ("rater,ant,bee,cat,dog,born\na,1,2,7,7,1990\nb,1,3,5,6,1985\n", "range: born"),
        ("item,a,b\nant,1,2\nant,3,4\n", r"Items \(1\): ant"),
        ("item,a,b\nant,1,2\n,3,4\n", "row 3: there is a rating but no item"),
        (",Size,,Danger,\nitem,p1,p2,p3,p4\nant,1,2,3,4\n", "in one header row"),
        ("item,mean\nant,1\ndog,3\nTotal,4\n", 'Row 4 .* "Total", seems to summarize'),
        ("item,,b\nant,1,2\n", "a rating but no rater"),
        ("item,a,b\nant,1,2\ndog,3,5\nTotal,4,7\n", 'Row 4 .* "Total", seems to summarize'),
        ("item,a,b\nant,1,2\ndog,3,5\nMean,2,3.5\n", 'Row 4 .* "Mean", seems to summarize'),
        ("id,valence,arousal\n1,1.2,3.4\n2,4.4,2.1\n", "item=id,mean=valence"),
        ("item,p1,p2\nant,1,2\nbee,3,4\ndog,9,-9\n", "--missing=-9"),
        ("a,b,c\n1,2,3\n4,5,6\n", "names its rows"),
        ("rater,ant,dog\na,1,2\nb,3,5\nMean,2,3.5\n", 'Row 4 .* "Mean", seems to summarize'),
    ],
)
def test_invalid_file_is_rejected_with_the_cause(tmp_path, content, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, content)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("rater", "as role=name"),
        ("ratr=rater", 'Did you mean "rater"'),
        ("item=itme", 'no column "itme"'),
        ("item=rater,rater=rater", "one column two roles"),
    ],
)
def test_invalid_columns_option_is_rejected(tmp_path, columns, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, HEADER + "a,ant,1\n", columns=columns)
