"""The text that participants see. The study file's [wording] section overrides any of it."""

import re
import tomllib
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, ValidationInfo, create_model, field_validator, model_validator

from normstudy.defaults import BUNDLED
from normstudy.errors import suggest_choice
from normstudy.study.fields import Section
from normstudy.study.responses.base import SCALE_TYPES

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*", re.IGNORECASE)
_UNTRANSLATABLE_KEYS = {"language", "direction", "separator", "debriefing"}
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
TASK_PLACEHOLDERS = (
    *("noun", "feature", "low", "high", "start", "end"),
    *("minimum", "maximum", "total"),
)


def _get_base_language(code: str) -> str:
    return code.strip().lower().partition("-")[0]


def _get_default_direction(wording: dict[str, Any]) -> Literal["ltr", "rtl"]:
    language = _get_base_language(wording.get("language", ""))
    return "rtl" if language in _RIGHT_TO_LEFT else "ltr"


_SCALE_TEXTS = {
    key: text for scale in SCALE_TYPES.values() for key, text in scale.default_wording.items()
}
if TYPE_CHECKING:
    _ScaleWording = Section
else:
    _ScaleWording = create_model(
        "ScaleWording", __base__=Section, **{key: (str, text) for key, text in _SCALE_TEXTS.items()}
    )


class Wording(_ScaleWording):
    """Text, never HTML. An empty line starts a paragraph; `{name}` is filled in.

    Instructions are Markdown. Each response type adds the keys of its `default_wording`.
    """

    language: str = "en"
    direction: Literal["ltr", "rtl"] = Field(default_factory=_get_default_direction)

    consent_heading: str = "Before you start"
    consent: str = (
        "This is a research study about the meanings of words. You will rate a list of words, "
        "which takes a few minutes.\n\n"
        "We store your ratings, when you gave them, and the participant id in your link. "
        "The ratings may be published, without that id.\n\n"
        "Taking part is your choice, and you can withdraw at any time."
    )
    signals_notice: str = (  # follows `consent`; if it is empty, no signals are recorded
        "To check the quality of the data, we also record whether your browser is controlled by "
        "a program, how many inputs come from a script, how long you are away from the page, and "
        "how often you copy from it. We do not record what you copy, or what you do elsewhere. "
        "These numbers do not identify you, and may be published with the ratings."
    )
    ethics: str = "Ethics approval: {number}\nContact: {contact}"
    agree: str = "I agree to take part"
    decline: str = "No, thank you"

    questions_notice: str = (  # follows `consent` if the study has required questions
        "We first ask you a few questions. If you go on to the task, we store your answers, and "
        "may publish them without your participant id. If you cannot take part, we store only a "
        "coded form of that id and the date."
    )
    required_heading: str = "A few questions first"
    submit_replies: str = "Continue"
    reply_missing: str = "Please answer this question."
    reply_not_number: str = "Please type a number, in digits."
    reply_too_small: str = "This number should be {minimum} or more."
    reply_too_large: str = "This number should be {maximum} or less."
    reply_discarded: str = "Your answer to \u201c{question}\u201d will not be used."
    screened_out_heading: str = "This study is not for you"
    screened_out: str = (
        "Thank you for your interest. We are looking for other participants this time. Your "
        "answers were not stored."
    )
    screened_out_next: str = "You can close this page."
    return_submission: str = (
        "There is no completion code. Please go back to {service} and return the study there."
    )

    started_elsewhere: str = "Did you yourself start this study in another browser?"
    resume: str = "Continue your earlier work"
    wait_heading: str = "Please wait a minute"
    wait: str = "Too many people have just started from your browser or network."
    try_again: str = "Try again"

    noun: str = "item"  # for a category that names none
    question: str = "Where does each {noun} belong on this scale?"
    instructions: str = (
        "Rate each one between \u201c{start}\u201d and \u201c{end}\u201d. Use the whole scale, "
        "and go by your first impression."
    )
    instructions_heading: str = "Instructions"
    page_number: str = "Page {number} of {count}"
    block_number: str = "Part {number} of {count}"
    back: str = "Back"
    next: str = "Next"
    proceed: str = "Continue"
    practice: str = "Practice"
    practice_end_heading: str = "End of practice"
    practice_end: str = "The practice is over. Your answers count from now on."
    item_label: str = "{item}, from {start} to {end}"
    attention_check: str = "To show that you are reading, choose {value} here"
    attention_filler: str = "Do not choose this one"
    unknown: str = "I don\u2019t know this word"
    image_failed: str = "This picture could not be loaded."
    clip_failed: str = "This recording could not be loaded."
    loading: str = "Loading\u2026"
    play: str = "Play"
    pause: str = "Pause"
    replay: str = "Play again"
    play_first: str = "You can answer once it has played to the end."
    separator: str = ","
    not_answered: str = "Not answered"
    progress: str = "{answered} of {total} answered"
    saving: str = "Saving\u2026"
    saved: str = "Saved"
    offline: str = "Not saved yet. Keep this page open: we will keep trying."
    save_refused: str = "This page is out of date. Please reload it."
    answered_elsewhere: str = "Your earlier answers are saved. Only the rest are shown here."
    unanswered: str = "Please answer the marked rows. Still to do: {missing}."
    finish_heading: str = "Almost done"
    questions_heading: str = "Optional questions"
    comment: str = "Is there anything that you would like to tell us?"
    finish: str = "Finish"
    needs_javascript: str = "This study needs JavaScript. Please turn it on and reload the page."

    pair_question: str = "How likely would you be to describe things in this way?"
    pair_item: str = "{category}: {low} or {high}"
    pair_low: str = "not at all likely"
    pair_high: str = "extremely likely"

    next_task_heading: str = "This task is finished"
    next_task_progress: str = (
        "Your answers are saved. You have finished {finished} of up to {total} tasks. "
        "You get your completion code after the last one."
    )
    next_task: str = "Start the next task"

    done_heading: str = "Thank you!"
    done: str = "All your answers are saved. This is your completion code:"
    earned: str = "This is your completion code:"
    other_codes: str = "Your other tasks have these codes:"
    done_next: str = "Copy the code if you were asked for one. Then you can close this page."
    debriefing_heading: str = "About this study"
    debriefing: str = ""
    another_task: str = "Take another task"
    complete: str = "Complete the study"
    leave: str = "Leave the study"
    withdraw: str = "Withdraw from the study"
    withdraw_heading: str = "Withdraw from the study?"
    withdraw_warning: str = (
        "All your answers and your participant id will be deleted. This cannot be undone."
    )
    withdraw_confirm: str = "Delete my answers"
    withdraw_cancel: str = "Go back"
    withdraw_elsewhere: str = (
        "You can withdraw only in the browser in which you started, or by asking the researchers."
    )
    returned_heading: str = "You have withdrawn"
    returned: str = (
        "Your answers have been deleted. If you came from a recruiting site, "
        "please return the study there. Then you can close this page."
    )
    withdrawn: str = "Your answers have been deleted. Your completion code is still valid:"
    too_late_heading: str = "The time for this task has run out"
    too_late: str = (
        "Your place has gone to someone else. Please return the study where you found it."
    )
    preview: str = "This is a preview. Accept the study to take part."
    no_more_heading: str = "There are no more tasks for you"
    no_more: str = "Thank you for your work."
    full_heading: str = "This study is full"
    full: str = (
        "All places are taken, so there is nothing for you to do. If you came from a recruiting "
        "site, please return the study there. Then you can close this page."
    )
    paused_heading: str = "This study is paused"
    paused: str = (
        "The researchers have paused it, so no new task can be started now. Please try again "
        "later. If you came from a recruiting site, please return the study there."
    )
    closed_heading: str = "This study is closed"
    closed: str = (
        "It cannot take more participants now. If you came from a recruiting site, please return "
        "the study there. Then you can close this page."
    )
    declined_heading: str = "You have not taken part"
    declined: str = (
        "Nothing about you was stored. If you came from a recruiting site, please return the "
        "study there. Then you can close this page."
    )
    error_heading: str = "Something went wrong"
    bad_link: str = "This link is not valid. Please open the link that you were given again."
    no_id: str = "This link lacks a participant id. Please open the link that you were given again."
    not_recruited: str = "Please start the study from {service}."
    unavailable: str = "We cannot reach the study just now. Please reload this page in a moment."

    advertisement: str = "Rate a list of words on a scale."  # unless recruit.description is set
    bonus_reason: str = "Thank you for your ratings."

    @property
    def is_english(self) -> bool:
        return _get_base_language(self.language) == "en"

    @property
    def untranslated_keys(self) -> list[str]:
        """The keys that still have English defaults, in a study in another language."""
        keys = (
            [] if self.is_english else sorted(Wording.model_fields, key=_SCALE_TEXTS.__contains__)
        )
        return [key for key in keys if key not in self.model_fields_set | _UNTRANSLATABLE_KEYS]

    @property
    def has_own_consent(self) -> bool:
        return not self.is_default("consent")

    def get_scale_text(self, key: str) -> str:
        """Return the text of a response type's `key`, which is empty if no type defines it."""
        return str(getattr(self, key, ""))

    def is_default(self, key: str) -> bool:
        """Whether `key` has the default text of this language."""
        return bool(getattr(self, key) == getattr(Wording(language=self.language), key))

    @model_validator(mode="before")
    @classmethod
    def _merge_bundled_translation(cls, keys: Any) -> Any:
        language = keys.get("language") if isinstance(keys, dict) else None
        for file in BUNDLED.glob("wording_*.toml"):
            if file.stem == f"wording_{_get_base_language(str(language))}":
                return tomllib.loads(file.read_text(encoding="utf-8")) | keys
        return keys

    @field_validator("language")
    @classmethod
    def _validate_language(cls, language: str) -> str:
        if not _LANGUAGE_CODE.fullmatch(language):
            raise ValueError('should be a language code, such as "es" or "pt-BR".')
        return language

    @field_validator("*")
    @classmethod
    def _validate_placeholders(cls, text: str, info: ValidationInfo) -> str:
        key = str(info.field_name)
        known = set(_PLACEHOLDER.findall(str(cls.model_fields[key].default)))
        if key in ("question", "instructions", "item_label", *_SCALE_TEXTS):
            known.update(TASK_PLACEHOLDERS)
        if key == "pair_item":
            known.update(("noun", "feature"))
        return validate_placeholders(text, known)


def validate_placeholders(text: str, known: Collection[str] = TASK_PLACEHOLDERS) -> str:
    """Return `text`, or raise ValueError if it has a placeholder that is not in `known`."""
    for name in _PLACEHOLDER.findall(text):
        if name not in known:
            hint = suggest_choice(name, sorted(known)) if known else "Remove the braces."
            raise ValueError(f"{{{name}}} cannot be filled in here. {hint}")
    return text


def fill_placeholders(text: str, **values: object) -> str:
    """Substitute `values` for the placeholders in `text`, leaving other placeholders unchanged."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)
