import pytest

from normstudy.errors import NormstudyError
from tests.analysis.tables import make_animal_study
from tests.support.ratings_files import get_answers, get_notes, read_content

GROUPS = "rater,item,rating,group\na,ant,1,x\nb,ant,2,y\nc,ant,7,z\nc,dog,3,z\n"
LIKERT = [1, 2, 3, 4, 5, 6, 7] * 2


def make_single_rater_csv(ratings):
    return "rater,item,rating\n" + "".join(f"a,w{n},{r}\n" for n, r in enumerate(ratings))


@pytest.mark.parametrize(
    ("options", "ratings"),
    [
        ({"keep": "GROUP=X,y"}, [1, 2]),
        ({"keep": ["group=x", "group=z"], "drop": "item=d*"}, [1, 7]),
        ({"drop": {"rater": ["a", "b"]}}, [7, 3]),
        ({"reverse": "group=z", "scale": (1, 7)}, [1, 2, 1, 5]),
        ({"reverse": "file=animals*", "scale": "1,7"}, [7, 6, 1, 5]),
    ],
)
def test_keep_drop_and_reverse_select_rows(tmp_path, options, ratings):
    assert list(read_content(tmp_path, GROUPS, **options)["rating"]) == ratings


def test_practice_trials_require_an_option(tmp_path):
    content = "rater,item,rating,phase\na,ant,1,Practice\na,practice,2,main\n"
    with pytest.raises(NormstudyError, match="--drop phase=Practice"):
        read_content(tmp_path, content)
    assert get_answers(read_content(tmp_path, content, drop="phase=practice")) == {"a practice": 2}
    assert len(read_content(tmp_path, content, keep="phase=*")) == 2


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (LIKERT, [-123, -99]),
        (LIKERT, [-1]),
        (LIKERT, [9]),
        (LIKERT, [98, 99]),
        (LIKERT, [-99, 999]),
        ([1, 2, 3], [-99]),
        ([-3, -2, -1, 0, 1, 2, 3] * 2, [-99]),
        (range(0, 101, 5), [-99]),
        (range(0, 101, 5), [-1]),
        (range(0, 101, 5), [999]),
    ],
)
def test_missing_value_codes_require_an_option(tmp_path, scale, codes):
    content = make_single_rater_csv([*scale, *codes])
    with pytest.raises(
        NormstudyError, match=f"no answer: --missing[= ]{','.join(map(str, codes))}\n"
    ):
        read_content(tmp_path, content)
    assert list(read_content(tmp_path, content, missing=codes)["rating"]) == list(scale)
    assert len(read_content(tmp_path, content, scale="-200,999")) == len(scale) + len(codes)


@pytest.mark.parametrize(
    "ratings",
    [
        [-100, -50, 0, 50, 100] * 3,
        [-1, 0, 1, 2, 3] * 3,
        [0, 50, *range(90, 101)],
        [*range(1, 10)] * 2,
        [0, 1, 2, 3, 5, 8, 10, 20, 48, 50, 95, 100],
    ],
)
def test_valid_ratings_are_not_detected_as_codes(tmp_path, ratings):
    assert list(read_content(tmp_path, make_single_rater_csv(ratings))["rating"]) == ratings


def test_missing_and_unknown_are_counted_separately(tmp_path):
    table = read_content(
        tmp_path, make_single_rater_csv([1, "-99.0", -99, "?"]), missing="-99", unknown="?"
    )
    assert "as missing (-99): 2.\nAnswers skipped as unknown (?): 1." in get_notes(table)


def test_extract_and_names_map_codes_to_items_and_features(tmp_path):
    content = "rater,w1_size,w2_size,w1_danger,extra\na,1,2,3,4\n"
    (tmp_path / "names.csv").write_text("code,word\nW1,ant \nw2,dog\n")
    options = {"extract": r"(?P<item>w\d)_(?P<feature>.+)", "names": tmp_path / "names.csv"}
    table = read_content(tmp_path, content, **options)
    expected = {"size ant": 1, "size dog": 2, "danger ant": 3}
    assert get_answers(table, by=["feature", "item"]) == expected
    assert "not matching --extract (1): extra" in get_notes(table)


def test_study_anchors_determine_the_high_end(tmp_path):
    study = make_animal_study()
    low, high = study.features["size"].low[0], study.features["size"].high[0]
    content = f"rater,item,rating,right_label,scale\na,ant,7,{low},size\nb,ant,6,{low},size\n"
    table = read_content(tmp_path, content + f"c,ant,3,{high},size\n", study=study, scale="1,7")
    assert list(table["rating"]) == [1, 2, 3]
    assert f'The high end of size is "{high}".' in get_notes(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "rater=a,d"}, 'no row has "d"'),
        ({"keep": "grup=x"}, 'Did you mean "group"'),
        ({"keep": "feature=x"}, 'no column "feature"'),
        ({"keep": "group"}, "as COLUMN=VALUE"),
        ({"drop": "item=*"}, "no ratings to read.*--drop item=\\*: 4"),
        ({"reverse": "group=z"}, "--scale 1,7"),
        ({"scale": "1,5"}, "range from 1 to 5, apart from 7"),
        ({"scale": "7,1"}, "lowest and highest"),
        ({"repeats": "median"}, "first, last or mean"),
        ({"recode": "1=low"}, 'got "1=low"'),
        ({"recode": "Tiny=1"}, "matches no answer"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"separator": "::"}, "one character"),
        ({"columns": "rating=@row"}, "a column for rating"),
        ({"extract": "("}, "not a valid regex"),
        ({"extract": "ant"}, "one capture group"),
        ({"extract": "(z)"}, "matches no item"),
        ({"rating_columns": "Q*"}, '"Q\\*" matches no column'),
    ],
)
def test_invalid_option_is_rejected(tmp_path, options, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, GROUPS, **options)


@pytest.mark.parametrize(("repeats", "rating"), [("first", 1), ("last", 6), ("mean", 3)])
def test_repeats_option_settles_a_repeated_rating(tmp_path, repeats, rating):
    content = "rater,item,rating\na,ant,1\na,ant,2\nb,ant,4\na,ant,6\n"
    table = read_content(tmp_path, content, repeats=repeats)
    assert get_answers(table) == {"a ant": rating, "b ant": 4}
    assert f"(--repeats {repeats}): 2." in get_notes(table)


@pytest.mark.parametrize(
    ("recode", "ratings"),
    [
        ({"Tiny, really": 1, "n: none": "missing"}, [1, 2, 3]),
        (['*:"tiny, really=5",n: none=0', "dog:2=3,3=2"], [5, 3, 0, 2]),
    ],
)
def test_recode_maps_answers_simultaneously(tmp_path, recode, ratings):
    content = 'rater,ant,dog\na,"Tiny, really",2\nb,n: none,3\n'
    assert list(read_content(tmp_path, content, recode=recode)["rating"]) == ratings


@pytest.mark.parametrize(
    ("label", "rating"),
    [("5- Very much", 5), ("(Huge) 7", 7), ("Very much5", 5), ("-3 (bad)", -3), ("Bad - 2", 2)],
)
def test_label_with_a_number_is_that_number(tmp_path, label, rating):
    assert list(read_content(tmp_path, make_single_rater_csv([label]))["rating"]) == [rating]


@pytest.mark.parametrize("text", ['[{"q1":"easy"}]', "#ДЕЛ/0!", "Err:502"])
def test_json_or_error_value_with_a_digit_is_not_a_label(tmp_path, text):
    with pytest.raises(NormstudyError, match="not numbers"):
        read_content(tmp_path, make_single_rater_csv([text]))


def test_division_error_is_no_answer(tmp_path):
    assert list(read_content(tmp_path, make_single_rater_csv([3, "#DIV/0!"]))["rating"]) == [3]


def test_encoding_and_separator_override_detection(tmp_path):
    content = "rater item rating\na  ağaç 1,5\n".encode("cp1254")
    table = read_content(tmp_path, content, encoding="cp1254", separator="space")
    assert get_answers(table) == {"a ağaç": 1.5}


def test_rating_can_come_from_whichever_of_several_columns_has_it(tmp_path):
    content = "rater,item,left,right\na,ant,1,\na,dog,,4\n"
    table = read_content(tmp_path, content, columns="rating=left+right")
    assert get_answers(table) == {"a ant": 1, "a dog": 4}


def test_rating_columns_can_be_a_range_of_numbers(tmp_path):
    table = read_content(tmp_path, "rater,ant,bee,cat,dog\na,1,2,3,4\n", rating_columns="3:4")
    assert get_answers(table) == {"a bee": 2, "a cat": 3}
