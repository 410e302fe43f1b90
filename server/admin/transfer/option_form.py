"""The form for the options of `read_ratings`, and the names by which pages refer to them."""

import re
from typing import Any, NamedTuple

from flask import request


class Field(NamedTuple):
    """The form field of an option or a role."""

    label: str
    hint: str = ""


MAIN_ROLES = {
    "rater": Field("Participant", "Who gave the rating."),
    "item": Field("Item", "The word or picture that was rated."),
    "rating": Field("Rating", "If each row has one rating."),
    "feature": Field("Feature", "What it was rated on, such as size."),
    "category": Field("Category", "Its set, such as animals."),
}
OTHER_ROLES = {
    "mean": Field("Mean rating", "If the file has only each item's mean."),
    "labels": Field("Labels of the scale's ends", "If their order differs between rows."),
    "milliseconds": Field("Response time in milliseconds"),
    "seconds": Field("Response time in seconds"),
    "failed_checks": Field("Number of failed attention checks"),
    "best": Field("Item chosen as best"),
    "worst": Field("Item chosen as worst"),
    "options": Field("Items shown in a best-worst trial"),
}
ROLES = MAIN_ROLES | OTHER_ROLES
# The sources of a role other than a column.
SOURCE_LABELS = {
    "@row": "(each row is one)",
    "@column": "(each column of ratings is one)",
    "@file": "(each file is one)",
    "@sheet": "(each sheet is one)",
}
TEXT_OPTIONS = {
    "scale": Field("Lowest and highest rating", "Such as 1,7."),
    "missing": Field("Codes for no answer", "Such as -99,NA."),
    "unknown": Field("Codes for an unknown word", 'The answers that mean "I do not know it".'),
    "sheet": Field("Sheets to read", "Their names, with commas between. Empty for all."),
    "extract": Field("Pattern of the item", r"A regular expression, such as images/(.+)\.png"),
    "separator": Field("Separator", "One character, tab or space. Empty to detect it."),
    "encoding": Field("Encoding", "Such as cp1254. Empty to detect it."),
}
# Each line of these fields is one use of the option.
LINE_OPTIONS = {
    "keep": Field("Rows to read", "A column and its values on each line, such as block=1,2."),
    "drop": Field("Rows to skip", "Such as trial_type=practice."),
    "reverse": Field("Rows to reverse-code", "Such as direction=reversed."),
    "recode": Field("Numbers for answers", "Such as Tiny=1,Huge=7."),
}
OTHER_OPTIONS = {
    "columns": Field("Columns"),
    "rating_columns": Field("Columns of ratings", "If a row has several. * matches any text."),
    "repeats": Field("Repeated ratings"),
    "pool": Field("Read everything as one feature"),
    "names": Field("Table of codes and words", "A spreadsheet with the columns code and word."),
    "import_options": Field("Saved options", "The import_options.toml of an earlier analysis."),
}
_OPTIONS = TEXT_OPTIONS | LINE_OPTIONS | OTHER_OPTIONS
_FLAG_PATTERN = rf"--(?P<name>{'|'.join(_OPTIONS).replace('_', '-')})(?![\w-])"
_FLAG = re.compile(rf"(?<![\w-]){_FLAG_PATTERN}(?P<equals>=?)")
_ADVICE = re.compile(rf"(?:add|use) {_FLAG_PATTERN}[ =](?:'(?P<quoted>[^']+)'|(?P<word>\S*[\w*]))")


def read_options() -> dict[str, Any]:
    """Return the options in the form. They are only parsed in a job, and include no path."""
    form = request.form
    columns = {role: "+".join(filter(None, form.getlist(role))) for role in ROLES}
    options = {name: form.get(name, "").strip() for name in (*TEXT_OPTIONS, "repeats", "pool")}
    lines = {name: form.get(name, "").splitlines() for name in LINE_OPTIONS}
    return {
        "columns": {role: source for role, source in columns.items() if source},
        "rating_columns": form.getlist("rating_columns"),
        **{name: [text] for name, text in options.items() if text},
        **{name: [text for text in texts if text.strip()] for name, texts in lines.items()},
    }


def replace_flags(message: str) -> str:
    """Return a message of the reader, with the form's labels for its command-line options."""
    text = _ADVICE.sub(_format_advice, message)
    return _FLAG.sub(lambda m: f"“{_get_label(m['name'])}”{' ' * len(m['equals'])}", text)


def _format_advice(match: re.Match[str]) -> str:
    label, value = _get_label(match["name"]), match["quoted"] or match["word"]
    role, _, source = value.partition("=")
    if match["name"] == "columns" and role in ROLES:
        label, value = ROLES[role].label, SOURCE_LABELS.get(source, source)
    return f"set “{label}” to {value}"


def _get_label(flag_name: str) -> str:
    return _OPTIONS[flag_name.replace("-", "_")].label
