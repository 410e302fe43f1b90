"""An invalid study gets one message for each distinct error, with its key and value."""

import pytest

from normstudy.errors import NormstudyError
from normstudy.study.schema import load_study
from tests.support.studies import edit_study

SIZE = 'high = ["large", "big"]'
CATEGORY = 'features = ["size"]'
BEST_WORST = (SIZE, f'{SIZE}\nscale.kind = "best_worst"')


def read_errors(study_path):
    with pytest.raises(NormstudyError) as error:
        load_study(study_path)
    return str(error.value).split("\n  - ")[1:]


def test_recurring_error_is_reported_once_and_hides_no_other(study_path):
    items = ", ".join(f'{{ picture = "{number}.png", colour = 1 }}' for number in range(200))
    edit_study(study_path, ('"ant"', items), append="[scale]\nmaximum = 7.5")

    missing_file, unknown_key, maximum = read_errors(study_path)
    assert missing_file.startswith("categories.animals.items (entry 1).picture: there is no file")
    assert '199 more ("1.png", "2.png",' in missing_file
    assert "(entry 1).colour: unknown key" in unknown_key
    assert maximum == "scale.maximum: should be a whole number. It is 7.5."


@pytest.mark.parametrize(
    ("key", "name", "content"),
    [
        ("picture", "cat.png", b""),
        ("picture", "cat.jpg", b"<html>Not found</html>"),
        ("audio", "cat.wav", b"\x89PNG\r\n\x1a\n"),
        ("video", "cat.mp4", b"version https://git-lfs.example/spec/v1"),
    ],
)
def test_damaged_media_file_is_named(study_path, key, name, content):
    (study_path.parent / name).write_bytes(content)
    edit_study(study_path, ('"cat"', f'{{ {key} = "{name}" }}'))

    (error,) = read_errors(study_path)
    assert f"(entry 2).{key}: {name} is empty, damaged" in error


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ('{ kind = "likret" }', '.kind: "likret" is not allowed. Did you mean "likert"?'),
        ("{ rounds = 2 }", ".rounds: unknown key for a slider scale."),
        ('{ kind = "likert", labels = { 9 = "x" } }', ": labels has the point 9, outside 1 to 7."),
        ('{ kind = "number", minimum = 0 }', ".maximum: this required key is missing."),
        ('{ kind = "best_worst", allow_unknown = true }', ".allow_unknown: true is not allowed."),
        ('"likert"', ": should be a section"),
    ],
)
def test_invalid_scale_names_its_feature(study_path, scale, expected):
    (error,) = read_errors(edit_study(study_path, (SIZE, f"{SIZE}\nscale = {scale}")))
    assert error.startswith(f"features.size.scale{expected}")


def test_every_key_that_does_not_suit_best_worst_is_listed(study_path):
    keys = 'features_together = true\nrepeats = 1\npractice = ["a"]\ncalibrators = ["ant"]'
    edit_study(study_path, BEST_WORST, (CATEGORY, f'features = ["size", "danger"]\n{keys}'))

    actual = [error.partition(":")[0].rpartition(".")[2] for error in read_errors(study_path)]
    assert actual == ["calibrators", "repeats", "practice", "features_together"]


def test_feature_inherits_the_default_scale(study_path):
    edit_study(
        study_path,
        (SIZE, f"{SIZE}\nscale.maximum = 9"),
        ('["dangerous"]', '["dangerous"]\nscale = { kind = "number", minimum = 2, maximum = 3 }'),
        append='[scale]\nkind = "likert"\nminimum = 0\nswap_ends = true\nallow_unknown = true',
    )
    size, danger = map(load_study(study_path).get_scale, ("size", "danger"))

    assert (size.kind, str(size), size.swap_ends) == ("likert", "0 to 9", True)
    assert (str(danger), danger.swap_ends, danger.allow_unknown) == ("2 to 3", False, True)
