"""The formats that their columns' names describe, with little or no code."""

from dataclasses import replace

from normstudy.analysis.readers.formats import base
from normstudy.analysis.readers.formats.base import Format, StatusRule
from normstudy.analysis.readers.options import FILE, ReadOptions
from normstudy.analysis.readers.table import spss
from normstudy.analysis.readers.table.column_names import ROLE_NAMES
from normstudy.analysis.readers.table.grid import Grid
from normstudy.io.numbers import is_number

_TIMESTAMP = (
    "timestamp|zeitstempel|horodateur|marcatemporal|carimbodedatahora|informazionicronologiche"
    "|tijdstempel|sygnaturaczasowa|zamandamgas.|отметкавремени|タイムスタンプ|时间戳记|타임스탬프"
)
_OTHER_ZONES = "(continue|timelimit|content).*|fixation|.*slider(initial|start|change)value"


def _is_google_form(grid: Grid, _: ReadOptions) -> bool:
    """Other programs also start their rows with a timestamp, but have names for raters or items."""
    first, *others = grid.columns
    has_roles = any(grid.find_columns(ROLE_NAMES[role]) for role in ("rater", "item"))
    if has_roles or first not in grid.find_columns(_TIMESTAMP):
        return False
    return all(column.is_numeric for column in others) or any(" " in name for name in grid.header)


def _has_spss_rater_rows(grid: Grid, options: ReadOptions) -> bool:
    """Cases are usually people. A file with one case for each item or answer is a plain table."""
    has_items = options.columns.keys() & {"item", "mean"} or grid.find_columns(ROLE_NAMES["item"])
    return grid.origin.path.suffix.lower() in spss.SUFFIXES and not has_items


def _split_sosci_labels(grid: Grid, _: ReadOptions) -> Grid:
    first_case = grid.get_column("CASE")[0]
    return grid if is_number(first_case) or not first_case else grid.split_label_row()


def _find_gorilla_items(grid: Grid, _: ReadOptions) -> base.Candidates:
    items = base.find_parts(grid, f"questionkey|spreadsheet({ROLE_NAMES['item']})")
    return {"item": items} if items else {}


def _find_psychopy_ratings(grid: Grid, _: ReadOptions) -> base.Candidates:
    """Sliders and rating scales store `response`, and keyboards store `keys`."""
    answers = grid.find_columns(".+(response|rating|keys)")
    ratings: list[base.Parts] = [(c,) for c in answers if "." in c.name and c.is_numeric]
    return {"rating": ratings} if ratings else {}


GOOGLE_FORMS = Format(
    name="Google Forms responses",
    signature=(_TIMESTAMP,),
    is_match=_is_google_form,
    row_kind="Responses",
    metadata=rf"{_TIMESTAMP}|Email Address|Username|(Total )?Score|.*\[(Score|Feedback)\]",
)
# The header has question codes, or their English text.
LIMESURVEY = Format(
    name="a LimeSurvey export",
    signature=("startlanguage.*|submitdate.*|datesubmitted",),
    row_kind="Responses",
    metadata=(
        r"(id|submitdate|lastpage|startlanguage|seed|token|startdate|datestamp|ipaddr|refurl)"
        r"(\. .*)?"
        "|Date (submitted|started|last action)|Last page|Start language|Referrer URL|Total time"
        r"|(Group|Question) time: .*|interviewtime|groupTime\d+|\w+(?-i:Time)"
    ),
    status_rules=(StatusRule("submitdate.*|datesubmitted", "n?a?", "as unfinished"),),
    role_columns={"rater": "id|responseid|idresponseid"},
    get_group=base.strip_date,
)
SOSCI = Format(
    name="a SoSci Survey data set",
    signature=("case", "questnnr|lastdata|maxpage"),
    row_kind="Responses",
    prepare=_split_sosci_labels,
    metadata=(
        r"CASE|SERIAL|REF|QUESTNNR|MODE|LANGUAGE|STARTED|TIME(\d+|_SUM|_RSI)|MAILSENT|LASTDATA"
        "|STATUS|FINISHED|Q_VIEWER|LASTPAGE|MAXPAGE|MISSING|MISSREL|DEG(_.*|RADE)|IP|BROWSER|REFERER"
    ),
    status_rules=(
        StatusRule("mode", "pretest|admin|debug", "as pretests or previews"),
        StatusRule("finished", "0|false|falsch|0(canceled|abgebrochen)", "as unfinished"),
    ),
    role_columns={"rater": "case"},
    split_heading=lambda column: column.label.partition(": ")[::2],
    missing_codes=("-9",),
    get_group=base.strip_date,
)
SPSS = Format(
    name="an SPSS file",
    is_match=_has_spss_rater_rows,
    row_kind="Responses",
    role_columns={"rater": f"{ROLE_NAMES['rater']}|(resp|case)?id"},
    get_group=lambda grid: grid.origin.stem,
)
# One row per event.
GORILLA = Format(
    name="Gorilla data",
    signature=("participantprivateid", "response"),
    row_kind="Trials",
    prepare=lambda grid, _: grid.take(grid.columns[0].match(lambda t: t.upper() != "END OF FILE")),
    metadata=(
        "Event Index|(UTC|Local|Experiment|Participant|Reaction|Absolute|Onset|Clock) .*|Checkpoint"
        "|Tree Node Key|Repeat Key|Schedule ID|Room (ID|Order)|Task Version|(Trial|Screen) Number"
        "|(Screen|Object) (ID|Counter|Number)|Response (Onset|Duration)|[XY] Coordinate|Timed Out"
        "|Attempt|(In)?correct|Dishonest|randomise_(blocks|trials)|Spreadsheet Row|branch-.*"
        "|.*quantised|END QUESTIONNAIRE"
    ),
    status_rules=(
        # The first column is that of Task Builder 1, and the second that of Task Builder 2.
        StatusRule("zonetype", _OTHER_ZONES, "as not responses"),
        StatusRule("responsetype", "action|continue|info|timelimit", "as not responses"),
        StatusRule("questionkey", "(begin|end)questionnaire", "as not responses"),
        StatusRule("questionkey|key", ".*quantised", "as the index of another row's answer"),
    ),
    role_columns={"rater": "participantprivateid", "rating": "response"},
    find_roles=_find_gorilla_items,
    reply_columns=("questionkey", "response"),
    get_group=lambda grid: base.get_first_value(grid, "taskname"),
)
GORILLA_SHORT_FORM = replace(
    GORILLA,
    signature=("participantprivateid", "eventindex"),
    row_kind="Responses",
    status_rules=(),
    role_columns={"rater": "participantprivateid"},
    find_roles=lambda *_: {},
)
# Also from Pavlovia. Its columns are named COMPONENT.ATTRIBUTE.
PSYCHOPY = Format(
    name="PsychoPy data",
    signature=("psychopyversion|.*this(repn|trialn|n)",),
    row_kind="Trials",
    metadata=(
        r"(.*\.)?(this(RepN|TrialN|N|Index|Row\.t)|ran|started|stopped|rt|duration|history|corr)"
        r"|.*\.(order|x|y|time|(left|mid|right)Button)|date|exp(Name|Version|Start)|psychopyVersion"
        "|frameRate|OS|notes"
    ),
    find_roles=_find_psychopy_ratings,
    default_rater=FILE,
    get_group=lambda grid: (
        base.get_first_value(grid, "expname") or grid.origin.path.resolve().parent.name
    ),
)
