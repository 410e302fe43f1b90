"""The states of a study and of its category-feature pairs. Each value is its label."""

from enum import Enum


class PairState(Enum):
    """Whether a category-feature pair needs more raters and, if it gets none, why."""

    RECRUITING = "needs raters"
    CLEANING = "waiting for cleaning"
    QUOTA_MET = "complete"
    RELIABLE = "complete: target reliability reached"
    MAX_RATERS = "stopped at the maximum number of raters"
    NO_AGREEMENT = "stopped: raters do not agree"
    REPLACEMENTS_USED_UP = "stopped: replacements used up"


class StudyState(Enum):
    """What a study is doing, or why it is not recruiting."""

    NOT_LAUNCHED = "Not launched"
    DRAFT = "Draft"
    RECRUITING = "Recruiting"
    PAUSED = "Paused"
    PAUSED_ON_PROVIDER = "Paused on the service"
    BUDGET_EXHAUSTED = "Budget exhausted"
    SLOT_LIMIT_REACHED = "Waiting for a further launch"
    CLEANING = "Waiting for cleaning"
    REPLACEMENTS_USED_UP = "Replacements used up"
    COMPLETE = "Complete"
