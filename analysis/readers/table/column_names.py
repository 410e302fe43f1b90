"""Patterns for the column names and cell values that are common in rating studies."""

import re

from normstudy.analysis.data.schema import TRIAL_COLUMNS
from normstudy.io.delimited import normalize_column_name

_RATER = (
    "(rater|participant|subj(ect)?|sub|worker|respondent|annotator|judge|prolific|ppt|pp|vp"
    "|teilnehmer|proband|versuchsperson)s?(p?id|no|nr|num(ber)?|code)?|pid|responseid|userid|runid"
)
_SUMMARY = "mean|average|avg|median|sd|std|stdev|se|sem|count|total|sum|min|max|mittelwert"

# Each pattern must match a whole normalized column name. The role's own name comes first.
ROLE_NAMES = {
    "rater": _RATER,
    "item": "(item|word|stimulus|stim|concept|noun|sentence|target|image|picture)s?(name|path)?"
    "|wort",
    "rating": "rating|response|resp|answer|score|value|judge?ment|slider(response|value)?"
    "|bewertung|antwort",
    "category": "category|kategorie",
    "feature": "feature|scale|dimension|attribute|property|merkmal",
    "labels": "(slider|scale)?labels|anchors|(high|right|max)(end)?(label|anchor)",
    **{column: normalize_column_name(column) for column in TRIAL_COLUMNS},
    "milliseconds": "milliseconds|rtms",
}
# The columns of a table of best-worst trials.
_CHOSEN = "(item|word|term|option|choice|alternative|stim(ulus)?)"
BEST, WORST, OPTION = f"(best|most){_CHOSEN}?", f"(worst|least){_CHOSEN}?", rf"{_CHOSEN}\d\d?"
SUMMARY = re.compile(_SUMMARY, re.IGNORECASE)
MEAN = re.compile(r"(.*[ _.])?(mean|average|avg|mittelwert)([ _.].*)?|(.*[_.])?m", re.IGNORECASE)
# Common features of norming studies (a model-labelled list), as normalized column names.
FEATURE = re.compile(
    "size|danger|weight|speed|cost|price|wealth|intelligence|temperature|loudness|wetness|sweetness"
    "|valence|arousal|dominance|pleasantness|concreteness|image?ability|familiarity|typicality|aoa"
)

METADATA = re.compile(
    f"{_RATER}|{_SUMMARY}|n|id|x|index|unnamed\\d+|rt|time|timestamp|date|duration(inseconds)?"
    "|trial|order|position|list|block|version|condition|group|session|age|gender|sex|education|consent"
    "|freq(uency)?|length|(start|end|recorded)date|status|progress|finished|ipaddress|latency"
    "|location(latitude|longitude|accuracy)|externalreference|.*(firstclick|lastclick|pagesubmit"
    "|clickcount|recaptchascore|reactiontime|responsetime)"
    "|alter|geschlecht|bedingung|gruppe|datum|dauer|cond"
    "|handedness|native(speaker|language|english)|(item|word|stim|trial|row)(id|no|nr|num(ber)?|index)"
    "|(practi[cs]e|warmup|catch|attention)(check|trial|item)?\\d+"
)
# Such as ant_rt, but also bed_time: the name alone does not make a column metadata.
METADATA_AFFIX = re.compile(
    rf"(.*)[_. ](?:{_SUMMARY}|id|rt|time|duration|ms|seconds|order|text)"
    rf"|(?:{_SUMMARY}|rt|time|timing|duration|ci)[_.](\D.*)",
    re.IGNORECASE,
)
# Names of metadata columns that are also words, and so may be items.
GROUPING = re.compile(
    "trial|order|position|list|block|version|condition|group|session|index|status|gruppe"
)
DEMOGRAPHIC = re.compile("gender|sex|education|native|consent|geschlecht")
METADATA_WORD = re.compile(
    f"{GROUPING.pattern}|{DEMOGRAPHIC.pattern}|age|time|date|duration|frequency|length|progress"
    "|judge|worker|subject|sub|participant|alter|datum|dauer"
)
# Words in the heading of a question about the rater. They only raise a question.
ABOUT_RATER = re.compile(
    "(?<![a-z])(age|how old|gender|sex|education|schooling|degree|semester|years? of|native"
    "|fluen(t|cy)|proficien(t|cy)|languages?|english|bilingual|handed(ness)?|income|ethnicity"
    "|nationality|tired(ness)?|fatigue|mood|effort|difficulty|confidence|attention|consent"
    "|motivation|vocab(ulary)?|lextale|score|cohort|device)(?![a-z])",
    re.IGNORECASE,
)
NO_RATING = re.compile(
    r"(n.?t|not) (know|apply|applicable|say|sure|answer)|unknown|no (answer|opinion)|refused|n/a"
    "|weiß nicht|keine angabe",
    re.IGNORECASE,
)
CONDITION = re.compile(
    "(exp(eriment(al)?)?|between)?(cond(ition)?|group)|treatment|bedingung|gruppe"
)
# These patterns only raise a question, and never skip a row.
TRIAL_KIND = re.compile(".*(type|kind|part|phase|stage|task|block|condition|label|display)")
PRACTICE = re.compile("(is)?(prac(ti[cs]e)?|warmup)(trial|block|item)?s?\\d*")
PRACTICE_OR_CHECK = re.compile(
    f"{PRACTICE.pattern}|(is)?(training|catch|attention(check)?|attncheck)(trial|block|item)?s?\\d*"
)
CHECK_WORDS = ("attention", "attn", "catch", "please")  # each match of the next has one
CHECK_WORDING = re.compile(
    r"(attention|attn)[\W_]?check|catch[\W_]?trial|^attn[\W_\d]*$|you are paying attention"
    r"|\bplease (select|choose|click|mark|pick|answer|respond|press|move|drag)\b.{0,40}"
    r"(\b(left|right)-?most\b|\bfar (left|right)\b|\ball the way\b|\bstrongly\b|\b\d+\W*$)",
    re.IGNORECASE,
)


def match_name(pattern: str | re.Pattern[str], name: str) -> bool:
    """Return whether `pattern` matches the whole of `name`, once that is normalized."""
    return bool(re.fullmatch(pattern, normalize_column_name(name)))


def is_rater_id(name: str) -> bool:
    """Return whether `name` resembles an id or initials, and not a word or a question number."""
    is_item_id = re.match(r"(q|item|word|stim|image)\D{0,5}\d", normalize_column_name(name))
    return not is_item_id and bool(re.search(r"\d|^[a-zA-Z]$|^[A-Z]{2,3}$", name))


def split_crossed_names(names: list[str]) -> tuple[str, set[str], set[str]] | None:
    """Return the separator, prefixes and suffixes, if `names` has each of their combinations."""
    for separator in ("_", ".", " - ", "-"):
        prefixes, _, suffixes = map(
            set, zip(*(n.rpartition(separator) for n in names), strict=True)
        )
        if min(len(prefixes), len(suffixes)) > 1 and len(prefixes) * len(suffixes) == len(names):
            return separator, prefixes, suffixes
    return None


def is_true(text: str) -> bool:
    """Return whether `text` means true, including as a localized Excel writes it."""
    return match_name("true|yes|y|t|10?|wahr|vrai|verdadero", text)
