"""The schema of the study file, and its cross-field validation."""

from collections.abc import Iterator
from datetime import date
from enum import StrEnum, auto
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from normstudy import defaults
from normstudy.errors import format_list, suggest_choice
from normstudy.names import normalize_name
from normstudy.study.fields import Name, Names, Section, Unique, raise_key_errors
from normstudy.study.items import Item
from normstudy.study.items.category import MIN_ITEMS, Category
from normstudy.study.loader import read_toml
from normstudy.study.questions import Question
from normstudy.study.recruit import Recruit
from normstudy.study.responses import AnyScale, Scale
from normstudy.study.responses.base import inherit_scale_keys
from normstudy.study.responses.likert import Likert
from normstudy.study.responses.slider import Slider
from normstudy.study.selection import Range, Selection
from normstudy.study.wording import Wording, fill_placeholders, validate_placeholders

type Layout = Literal["list", "single"]

FEATURE_TEXT_KEYS = {"question", "instructions"}  # those of [wording] that a feature can override


class Pair(NamedTuple):
    """A category-feature pair: one category rated on one feature."""

    category: str
    feature: str

    def __str__(self) -> str:
        return f"{self.category}/{self.feature}"


class StoppingRule(NamedTuple):
    """The target reliability of a study that stops early, and its rater limits for each task."""

    reliability: float
    min_raters: int
    raters: int
    replacements: int

    def serialize(self) -> str:
        """Return the stored form of the rule.

        The server compares it with the stored text, so any change is treated as an edited rule.
        """
        return (
            f"StoppingRule(reliability={self.reliability!r}, min_raters={self.min_raters}, "
            f"raters={self.raters}, replacements={self.replacements})"
        )


class Feature(Section):
    """A dimension between two sets of anchor words. Unset keys have the study's defaults."""

    low: Names
    high: Names
    question: Annotated[Name, AfterValidator(validate_placeholders)] | None = None
    instructions: Annotated[str, AfterValidator(validate_placeholders)] | None = None
    scale: AnyScale | None = None

    @model_validator(mode="after")
    def _validate_anchors(self) -> Self:
        if shared := set(map(normalize_name, self.low)) & set(map(normalize_name, self.high)):
            raise ValueError(f"low and high both have {format_list(sorted(shared))}. Pick one end.")
        return self


class Ethics(Section):
    """The ethics approval, which is shown with the consent text."""

    number: Name
    contact: Name


class DecisionKind(StrEnum):
    """A decision about a participant, which overrides the rules. The values are stored."""

    EXCLUDED = auto()
    KEPT = auto()
    REJECTED = auto()  # on the recruiting service


class ExclusionRules(Section):
    """The [exclusions] section. Each threshold replaces the preset's rule of the same kind."""

    preset: defaults.Cleaning = Field(
        default=defaults.CLEANING, description="The built-in rules that run beside the thresholds."
    )
    replies: dict[Name, Selection] = Field(
        default={},
        description="For each question, the replies or the range to accept. Exclude a rater who "
        "gave any other reply.",
    )
    max_unknown: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Exclude a rater who did not know more than this proportion of the items.",
    )
    min_median_ms: int | None = Field(
        default=None,
        ge=0,
        description="Exclude a rater whose median response time is under this many milliseconds.",
    )
    max_failed_checks: int | None = Field(
        default=None,
        ge=0,
        description="Exclude a rater who failed more than this many attention checks.",
    )
    min_trial_ms: int | None = Field(
        default=None, gt=0, description="Drop each trial that took under this many milliseconds."
    )
    max_trial_ms: int | None = Field(
        default=None, gt=0, description="Drop each trial that took over this many milliseconds."
    )
    max_same_answer: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Exclude a rater who gave one answer to over this proportion of the items.",
    )
    min_control_r: float | None = Field(
        default=None,
        ge=-1,
        lt=1,
        description="Exclude a rater whose correlation with the control values is under this.",
    )
    min_agreement: float | None = Field(
        default=None,
        ge=-1,
        lt=1,
        description="Exclude a rater whose correlation with the other raters' means is under this.",
    )

    @property
    def thresholds(self) -> dict[str, Any]:
        """The keys that are set, other than `preset`."""
        return {key: value for key, value in self if key != "preset" and value not in (None, {})}

    @model_validator(mode="after")
    def _validate_trial_limits(self) -> Self:
        if (low := self.min_trial_ms) and (high := self.max_trial_ms) and low >= high:
            raise_key_errors({"min_trial_ms": f"should be under max_trial_ms, {high}, got {low}."})
        return self


class Study(Section):
    """A validated study file."""

    title: Name
    raters: int = Field(default=25, ge=1, le=1_000_000)
    replacements: int = Field(
        default_factory=lambda s: (s.get("raters", 0) + 1) // 2, ge=0, le=1_000_000
    )
    reliability: float | None = Field(default=None, gt=0, lt=1)
    min_raters: int = Field(
        default_factory=lambda s: min(defaults.MIN_RATERS, s.get("raters", 0)), ge=2
    )
    tasks_per_rater: int = Field(default=1, ge=1, le=1000)
    time_limit: float | None = Field(default=None, gt=0, le=100_000)
    attention_checks: int = Field(default=0, ge=0, le=10)
    comment_box: bool = False
    choose_pairs: bool = False
    seed: int = 0
    layout: Layout = "list"
    features: Annotated[dict[Name, Feature], Field(min_length=1), Unique]
    categories: Annotated[dict[Name, Category], Field(min_length=1), Unique]
    scale: AnyScale = Slider()
    questions: dict[Name, Question] = Field(default={}, max_length=20)
    exclusions: ExclusionRules = ExclusionRules()
    ethics: Ethics | None = None
    recruit: Recruit | None = None
    wording: Wording = Wording()

    @property
    def pairs(self) -> list[Pair]:
        categories = self.categories.items()
        return [Pair(name, feature) for name, section in categories for feature in section.features]

    @property
    def target_reliability(self) -> float:
        """The reliability that forecasts use, even if the study has no stopping rule."""
        return self.reliability or defaults.RELIABILITY

    @property
    def stopping_rule(self) -> StoppingRule | None:
        if self.reliability is None:
            return None
        return StoppingRule(self.reliability, self.min_raters, self.raters, self.replacements)

    def serialize_stopping_rule(self) -> str:
        """Return the stored form of `stopping_rule`, which is "None" if there is no rule."""
        return rule.serialize() if (rule := self.stopping_rule) else "None"

    def get_scale(self, feature: str) -> Scale:
        """Return the scale of `feature`, which is the default unless it has its own."""
        section = self.features.get(feature)
        return (section and section.scale) or self.scale

    def get_own_texts(self, feature: str) -> dict[str, str]:
        """Return the texts of `feature`, or of its response type where the study sets none."""
        wording, kind = self.wording, self.get_scale(feature).kind
        scale_texts = {
            key: text
            for key in sorted(FEATURE_TEXT_KEYS)
            if (text := wording.get_scale_text(f"{kind}_{key}")) and wording.is_default(key)
        }
        own_texts = self.features[feature].model_dump(include=FEATURE_TEXT_KEYS, exclude_none=True)
        return scale_texts | own_texts

    @cached_property
    def swaps_ends(self) -> bool:
        """Whether any rated feature has `swap_ends`."""
        return any(self.get_scale(pair.feature).swap_ends for pair in self.pairs)

    def get_noun(self, category: str) -> str:
        """Return the noun that the survey uses for an item of `category`."""
        section = self.categories.get(category)
        return section.noun if section and "noun" in section.model_fields_set else self.wording.noun

    @cached_property
    def consent_text(self) -> str:
        """The full text that a participant consents to."""
        wording = self.wording
        ethics = [fill_placeholders(wording.ethics, **dict(self.ethics))] if self.ethics else []
        notice = [wording.signals_notice] if self.records_signals else []
        questions = [wording.questions_notice] if self.required_questions else []
        return "\n\n".join([wording.consent, *filter(None, questions), *notice, *ethics])

    @cached_property
    def required_questions(self) -> dict[str, Question]:
        """The questions that are asked between consent and the first task."""
        return {name: question for name, question in self.questions.items() if question.required}

    @cached_property
    def screening_questions(self) -> dict[str, Question]:
        """The required questions that can screen a participant out."""
        return {name: question for name, question in self.questions.items() if question.eligible}

    @property
    def records_signals(self) -> bool:
        """Whether the survey records browser signals, which it does only if it discloses them."""
        return bool(self.wording.signals_notice.strip())

    @cached_property
    def media_files(self) -> set[str]:
        """The image, audio and video files that participants are sent."""
        items = (item for c in self.categories.values() for item in (*c.entries, *c.practice))
        clips = {question.audio for question in self.questions.values() if question.audio}
        return clips | {name for item in items for part in item.parts for name in part.media_files}

    @property
    def files(self) -> set[str]:
        """The files that the study file names, relative to its directory."""
        return self.media_files | {c.items_file for c in self.categories.values() if c.items_file}

    @model_validator(mode="before")
    @classmethod
    def _inherit_scales(cls, keys: Any) -> Any:
        match keys:
            case {"features": dict(features), "scale": dict(default_scale)}:
                features = dict(features)
                for name, section in features.items():
                    if isinstance(section, dict) and isinstance(section.get("scale"), dict):
                        scale = inherit_scale_keys(section["scale"], default_scale)
                        features[name] = {**section, "scale": scale}
                return {**keys, "features": features}
        return keys

    @model_validator(mode="after")
    def _validate_sections(self) -> Self:
        raise_key_errors([*self._iter_cross_field_errors(), *self._iter_exclusion_errors()])
        return self

    def _iter_cross_field_errors(self) -> Iterator[tuple[str, str]]:
        for name, category in self.categories.items():
            for feature in category.features:
                if feature not in self.features:
                    hint = suggest_choice(feature, self.features)
                    message = f'"{feature}" has no [features.{feature}] section. {hint}'
                    yield f"categories.{name}.features", message
            scales = {feature: self.get_scale(feature) for feature in category.features}
            for key, message in category.iter_scale_errors(scales):
                yield f"categories.{name}.{key}", message
        if self.min_raters > self.raters:
            yield "min_raters", f"should be at most raters, {self.raters}, got {self.min_raters}."
        if self.reliability and self.raters < 2:
            yield "reliability", "cannot be measured with one rater. Raise raters."
        if "comment" in self.questions:
            yield "questions.comment", "this name is reserved. Set comment_box = true instead."
        if self.choose_pairs and len(self.pairs) < MIN_ITEMS:
            yield "choose_pairs", f"needs at least {MIN_ITEMS} category-feature pairs."

    def _iter_exclusion_errors(self) -> Iterator[tuple[str, str]]:
        """Report the rules that this design could never trigger."""
        scales = [self.get_scale(pair.feature) for pair in self.pairs]
        controls = (each for c in self.categories.values() for each in c.controls.values())
        requirements = {
            "max_failed_checks": (self.attention_checks, "attention_checks of 1 or more"),
            "max_unknown": (any(s.allow_unknown for s in scales), "a scale with allow_unknown"),
            "max_same_answer": (any(s.items_per_trial == 1 for s in scales), "a rating scale"),
            "min_control_r": (
                any(len(each) >= MIN_ITEMS for each in controls),
                f"a category with {MIN_ITEMS} or more controls for a feature",
            ),
        }
        for key, (is_met, requirement) in requirements.items():
            if key in self.exclusions.thresholds and not is_met:
                yield f"exclusions.{key}", f"needs {requirement}. Add that, or remove this key."
        for name, accepted in self.exclusions.replies.items():
            if question := self.questions.get(name):
                messages = _iter_selection_errors(question, accepted)
            else:
                hint = suggest_choice(name, self.questions) if self.questions else ""
                messages = iter([f"there is no [questions.{name}] section. {hint}".strip()])
            yield from ((f"exclusions.replies.{name}", message) for message in messages)


def _iter_selection_errors(question: Question, accepted: Selection) -> Iterator[str]:
    if not question.options and question.kind == "text":
        yield 'cannot test free text. Give the question options, or kind = "number".'
    elif isinstance(accepted, Range):
        if question.options or any(isinstance(bound, date) for _, bound in accepted):
            yield f"a range needs numbers and a question without options, got {accepted}."
    else:
        for reply in accepted:
            if question.parse_reply(reply).is_free_text:
                hint = suggest_choice(reply, question.options) if question.options else ""
                yield f'"{reply}" is not a possible reply to the question. {hint}'.strip()


def load_study(path: str | PathLike[str]) -> Study:
    """Read and validate a study file.

    Parameters
    ----------
    path
        The TOML file. The files that it names are relative to its directory.

    Returns
    -------
    Study
        The study or, if it sets `choose_pairs`, the preliminary study that rates its pairs.

    Raises
    ------
    NormstudyError
        If the file is unreadable or invalid. The message names each invalid key.
    """
    study = read_toml(Path(path), Study)
    return _build_pair_choice_study(study) if study.choose_pairs else study


def _build_pair_choice_study(study: Study) -> Study:
    """Build the preliminary study, whose items are the category-feature pairs of `study`."""
    wording, items = study.wording, []
    for pair in study.pairs:
        anchors = study.features[pair.feature]
        values = {"noun": study.get_noun(pair.category), **pair._asdict()}
        values.update(low=anchors.low[0], high=anchors.high[0])
        items.append(Item(str(pair), fill_placeholders(wording.pair_item, **values)))
    category = Category.model_validate({"features": ["likelihood"], "items": items})
    changes = {
        "features": {"likelihood": Feature(low=(wording.pair_low,), high=(wording.pair_high,))},
        "categories": {"pairs": category},
        "scale": Likert(maximum=5),
        "exclusions": study.exclusions.model_copy(
            update={"max_unknown": None, "min_control_r": None}
        ),
        "wording": wording.model_copy(update={"question": wording.pair_question}),
    }
    return study.model_copy(update=changes)
