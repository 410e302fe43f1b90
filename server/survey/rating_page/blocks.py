"""What a page shows once for each block: its questions, anchors, instructions and controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup

from normstudy.server.context.wording_versions import WordingVersion
from normstudy.server.rendering import PrerenderedPage, create_placeholders, get_macros
from normstudy.server.survey.rating_page.instructions import render_instructions
from normstudy.study.responses import Scale
from normstudy.study.tasks import Task
from normstudy.study.tasks.trials import Role, TaskFeature
from normstudy.study.wording import Wording, fill_placeholders


@dataclass(frozen=True)
class DisplayedFeature:
    """A feature in the page's direction. A response type's macros receive it as `feature`."""

    name: str
    scale: Scale
    wording: Wording
    start: str  # all anchor words of the end that comes first
    end: str
    is_swapped: bool
    shares_trial: bool  # with other features
    placeholders: dict[str, str]

    def fill(self, text: str) -> str:
        """Fill in the placeholders of `text` that the task defines."""
        return fill_placeholders(text, **self.placeholders)


class PromptSlots(NamedTuple):
    """Placeholders for what differs between trials. A control's macro receives it as `prompt`."""

    name: str  # unique in the page
    label: str  # for screen readers
    stimuli: list[str]  # the HTML of each item, which only the control of a tuple shows
    item_labels: list[str]


class PromptTemplate(NamedTuple):
    """A feature's prerendered control, with the title that distinguishes it in its block."""

    feature: DisplayedFeature
    title: str
    html: PrerenderedPage
    check_html: PrerenderedPage  # an attention check has no other feature to share a heading with


class Block:
    """One pass through a list. A text that all of its features share is shown once."""

    def __init__(
        self, task: Task, index: int, version: WordingVersion, wording: Wording, *, swapped: bool
    ) -> None:
        self.index, self.wording = index, wording
        self.noun = version.get_noun(task.category)
        members = task.blocks[index]
        trial_count = sum(trial.role is not Role.PRACTICE for trial in task.trials)
        trial_count += len(range(index, task.attention_checks, len(task.blocks)))
        shared_values = {"noun": self.noun, "total": str(trial_count)}
        self.features = [
            _orient_feature(feature, wording, shared_values, swapped, len(members) > 1)
            for feature in members
        ]
        questions = [f.fill(version.get_feature_text(f.name, "question")) for f in self.features]
        headings = [Markup(_get_scale_macros(f).render_heading(f).strip()) for f in self.features]
        self.question = _get_shared(questions)
        self.heading = _get_shared(headings) if task.layout == "list" else ""
        if not self.question:
            titles = questions
        elif len({(f.start, f.end) for f in self.features}) == len(set(headings)) == len(members):
            titles = [""] * len(members)  # the anchors tell the features apart
        else:
            titles = [feature.name for feature in self.features]
        self.has_titles = any(titles)
        self.prompt_templates = {
            feature.name: self._prerender_prompt(position, titles[position], headings)
            for position, feature in enumerate(self.features)
        }
        self.pages = self._build_pages(version, titles)
        hints = (
            f.fill(wording.get_scale_text(f.scale.get_hint_key(task.layout))) for f in self.features
        )
        self.hints = list(dict.fromkeys(filter(None, hints)))

    def _prerender_prompt(
        self, position: int, title: str, headings: Sequence[str]
    ) -> PromptTemplate:
        feature, heading = self.features[position], "" if self.heading else headings[position]
        indices = range(feature.scale.items_per_trial)
        slots = PromptSlots(
            **create_placeholders("name", "label"),
            stimuli=[*create_placeholders(*(f"stimulus{i}" for i in indices)).values()],
            item_labels=[*create_placeholders(*(f"item_label{i}" for i in indices)).values()],
        )
        control = _get_scale_macros(feature).render_control(feature, slots)
        allows_unknown = any(other.scale.allow_unknown for other in self.features)
        classes = {
            "repeats-heading": position and _get_shared(headings),
            "always-rated": allows_unknown and not feature.scale.allow_unknown,
        }
        render = get_macros("survey/row.html").render_prompt
        html, check_html = (
            PrerenderedPage(render(control, title, heading, class_names))
            for class_names in (" ".join(filter(classes.get, classes)), "")
        )
        return PromptTemplate(feature, title, html, check_html)

    def _build_pages(self, version: WordingVersion, titles: Sequence[str]) -> list[Markup]:
        """Join the features' distinct instructions, on one page unless any has several."""
        titles_by_text: dict[tuple[Markup, ...], list[str]] = {}
        for feature, title in zip(self.features, titles, strict=True):
            text = version.get_feature_text(feature.name, "instructions")
            if pages := render_instructions(text, feature.placeholders):
                titles_by_text.setdefault(pages, []).append(title)
        sections = [
            (Markup("<h2>{}</h2>").format(own[0]) + first, *rest)
            if len(titles_by_text) > 1 and len(own) == 1 and own[0]
            else (first, *rest)
            for (first, *rest), own in titles_by_text.items()
        ]
        all_pages = [page for section in sections for page in section]
        return all_pages if len(all_pages) > len(sections) else [Markup().join(all_pages)]


def _orient_feature(
    feature: TaskFeature,
    wording: Wording,
    shared_values: dict[str, str],
    swapped: bool,
    shares_trial: bool,
) -> DisplayedFeature:
    scale, is_swapped = feature.scale, swapped and feature.scale.swap_ends
    start, end = (feature.high, feature.low) if is_swapped else (feature.low, feature.high)
    placeholders = {
        **shared_values,
        "feature": feature.name,
        **{"low": feature.low[0], "high": feature.high[0], "start": start[0], "end": end[0]},
        **{"minimum": f"{scale.minimum:.16g}", "maximum": f"{scale.maximum:.16g}"},
    }
    start_words, end_words = map(f"{wording.separator} ".join, (start, end))
    return DisplayedFeature(
        feature.name, scale, wording, start_words, end_words, is_swapped, shares_trial, placeholders
    )


def _get_scale_macros(feature: DisplayedFeature) -> Any:
    return get_macros(f"responses/{feature.scale.find_files('.html')[0].name}")


def _get_shared(texts: Sequence[str]) -> str:
    """Return the text that all of `texts` equal, or else an empty one."""
    return texts[0] if len(set(texts)) == 1 else ""
