"""Render each trial as one row: its stimulus, and a control for each of its prompts."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby

from markupsafe import Markup

from normstudy.server.rendering import PrerenderedPage, create_placeholders, get_macros
from normstudy.server.survey.rating_page.blocks import Block
from normstudy.study.items.item import Part
from normstudy.study.responses import Response
from normstudy.study.tasks import Task
from normstudy.study.tasks.trials import Prompt, Role
from normstudy.study.wording import fill_placeholders

MAX_WORD_LENGTH = 30  # with a longer item, the whole list is laid out as sentences


class RowRenderer:
    """Renders the trials of `task`. With `is_hidden`, the script reveals each in its turn."""

    def __init__(self, task: Task, blocks: Sequence[Block], *, is_hidden: bool) -> None:
        self._task, self._is_hidden = task, is_hidden
        self._blocks = {feature.name: block for block in blocks for feature in block.features}
        self._has_sentences = any(
            sum(len(part.text or "") for part in item.parts) > MAX_WORD_LENGTH
            for item in (*task.items, *task.practice)
        )
        self._macros = get_macros("survey/row.html")
        self._get_row_template = cache(self._prerender_row)
        self.check_responses: dict[str, Response] = {}  # by key, in the page's direction
        for key, trial, feature in task.prompts.values():
            if trial.role is Role.CHECK:
                displayed = self._blocks[feature.name].prompt_templates[feature.name].feature
                self.check_responses[key] = feature.scale.orient_response(
                    trial.expected, swapped=displayed.is_swapped
                )

    def render_rows(self, keys: Iterable[str]) -> dict[str, str]:
        """Return each trial's HTML under its first key, and an empty text under its other keys.

        Parameters
        ----------
        keys
            Of the prompts to show. Those of one trial are adjacent.

        Returns
        -------
        dict
        """
        html_by_key: dict[str, str] = {}
        trials = groupby(
            map(self._task.prompts.__getitem__, keys),
            key=lambda prompt: (self._blocks[prompt.feature.name], prompt.trial.id),
        )
        for row_index, ((block, _), group) in enumerate(trials):
            prompts = list(group)
            html_by_key |= {prompt.key: "" for prompt in prompts}
            html_by_key[prompts[0].key] = self._render_row(block, prompts, row_index)
        return html_by_key

    def _render_row(self, block: Block, prompts: Sequence[Prompt], row_index: int) -> str:
        trial, wording = prompts[0].trial, block.wording
        is_check = trial.role is Role.CHECK
        items = self._build_check(block, prompts[0]) if is_check else [i.parts for i in trial.items]
        is_long = is_check or self._has_sentences
        stimuli = [self._render_stimulus(block, parts, is_long) for parts in items]
        # The id describes a picture to a screen reader. That of a clip could only bias its rating.
        item_labels = [
            " / ".join(filter(None, (part.plain_text for part in parts)))
            or (trial.items[index].id if parts[0].picture else "")
            or (f"{block.noun} {index + 1}" if items[1:] else block.noun)
            for index, parts in enumerate(items)
        ]
        values = {f"stimulus{index}": html for index, html in enumerate(stimuli)}
        slots = values | {f"item_label{index}": text for index, text in enumerate(item_labels)}
        item_names, controls = f"{wording.separator} ".join(item_labels), []
        for index, prompt in enumerate(prompts):
            feature, title, html, check_html = block.prompt_templates[prompt.feature.name]
            item = f"{item_names}: {title}" if title else item_names
            label = fill_placeholders(wording.item_label, item=item, **feature.placeholders)
            template = check_html if is_check else html
            controls.append(template.fill(name=f"p{row_index}-{index}", label=label, **slots))
        allows_unknown = not is_check and any(p.feature.scale.allow_unknown for p in prompts)
        has_clips = any(part.audio or part.video for parts in items for part in parts)
        row = self._get_row_template(block, trial.role is Role.PRACTICE, has_clips, allows_unknown)
        return row.fill(
            stimulus="" if items[1:] else stimuli[0],  # the control of a tuple shows its items
            prompts=Markup("".join(controls)),
            item_names=item_names,
        )

    def _prerender_row(
        self, block: Block, is_practice: bool, has_clips: bool, allows_unknown: bool
    ) -> PrerenderedPage:
        flags = (is_practice, has_clips, allows_unknown, self._is_hidden)
        slots = create_placeholders("stimulus", "prompts", "item_names")
        return PrerenderedPage(self._macros.render_row(block, *flags, **slots))

    def _build_check(self, block: Block, prompt: Prompt) -> list[tuple[Part, ...]]:
        """Return the texts that take the place of the items in an attention check."""
        anchors = block.prompt_templates[prompt.feature.name].feature.placeholders
        response, wording = self.check_responses[prompt.key], block.wording
        values = prompt.feature.scale.format_check_values(
            response, anchors["start"], anchors["end"]
        )
        texts = (
            fill_placeholders(wording.attention_check, value=value)
            if value
            else wording.attention_filler
            for value in values
        )
        return [(Part(text),) for text in texts]

    def _render_stimulus(self, block: Block, parts: Sequence[Part], is_long: bool) -> Markup:
        if is_long or parts[1:] or parts[0].media_files:
            return Markup(self._macros.render_stimulus(parts, is_long, block.wording))
        return Markup(self._macros.render_word(parts[0].text))
