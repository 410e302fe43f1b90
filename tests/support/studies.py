"""Small study files for tests."""

ITEMS = ["ant", "cat", "dog", "horse", "whale"]
RATINGS = {"ant": 0, "cat": 25, "dog": 50, "horse": 75, "whale": 100}

STUDY = """\
title = "Animal size"
raters = 2

[features.size]
low = ["small", "little"]
high = ["large", "big"]

[features.danger]
low = ["safe"]
high = ["dangerous"]

[categories.animals]
noun = "animal"
features = ["size"]
items = ["ant", "cat", "dog", "horse", "whale"]
"""

TWO_PAIRS = ('features = ["size"]', 'features = ["size", "danger"]')
TOGETHER = ('features = ["size"]', 'features = ["size", "danger"]\nfeatures_together = true')
SINGLE_LAYOUT = ("raters = 2", 'raters = 2\nlayout = "single"')


def edit_study(path, *replacements, append=""):
    """Apply the (old, new) `replacements` to the file, add `append`, and return `path`."""
    text = path.read_text(encoding="utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path.write_text(f"{text}\n{append}", encoding="utf-8")
    return path
