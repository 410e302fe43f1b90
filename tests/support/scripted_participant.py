"""A participant who takes any design in Chromium, and records each answer from what is shown."""

import math
import random
from typing import NamedTuple

from playwright.sync_api import expect

from tests.support.rating_page import DOUBLE_INPUT_MS

_CONTROLS = ".slider, .likert, .number, .best_worst"
_LOCATE_POINT = """(element, proportion) => {
    element.scrollIntoView({block: "center"});
    const box = element.getBoundingClientRect();
    const inset = parseFloat(getComputedStyle(element).paddingLeft);
    return [box.left + inset + proportion * (box.width - 2 * inset), box.top + box.height / 2];
}"""
_READ_SCREEN = """(controlSelector) => {
    const select = (root, selector) => [...root.querySelectorAll(selector)];
    const selectVisible = (selector) => select(document, selector).filter(e => e.checkVisibility());
    const readText = (root) => select(root, ".item").map(item => item.textContent).join(" / ");
    const [rows, controls] = [select(document, ".row"), select(document, controlSelector)];
    const heading = selectVisible("h1")[0].textContent;
    return {
        heading,
        // Equal for screens that differ only in their texts.
        structure: [...new Set(selectVisible("main *").map(e => e.tagName + e.id + e.className))]
            .filter(name => !/saved|error/.test(name)).sort().join(),
        isPractice: selectVisible("#practice-label").length > 0,
        isLast: selectVisible("#finish").length > 0,
        isSingle: selectVisible(".single").length > 0,
        rows: selectVisible(".row").map(row => ({
            index: rows.indexOf(row),
            texts: (row.querySelector(".tuple") ? select(row, ".tuple-items > div") : [row])
                .map(readText),
            hasMedia: Boolean(row.querySelector(".medium")),
            hasUnknown: Boolean(row.querySelector(".unknown")),
            controls: select(row, controlSelector).map(control => ({
                index: controls.indexOf(control),
                label: control.ariaLabel ?? control.querySelector("input").ariaLabel,
                question: control.closest(".prompt")?.querySelector(".prompt-title")?.textContent,
            })),
        })),
    };
}"""


class GivenAnswer(NamedTuple):
    """`rating` is None for "I don't know this word"."""

    is_practice: bool
    feature: str
    item: str
    rating: float | None


class ScriptedParticipant:
    """Gives random answers to `study` on `page`, by the `device` "mouse", "keyboard" or "touch".

    Items and features are identified by their visible text, never by the page's JSON.
    """

    def __init__(self, page, study, device):
        self.page, self.study, self.device = page, study, device
        self.rng = random.Random(device)
        self.answers = []
        self.row_count = 0
        self._last_input = None
        self._has_reloaded = False
        (self.category,) = study.categories.values()
        self._ids_by_text = {
            " / ".join(part.plain_text for part in item.parts): item.id
            for item in (*self.category.entries, *self.category.practice)
        }

    def answer_required_questions(self):
        """Fill in the form that follows consent with replies that pass its screening."""
        required = [question for question in self.study.questions.values() if question.required]
        groups = self.page.locator(".required-question")
        for question, group in zip(required, groups.all(), strict=True):
            if question.options:
                index = question.options.index((question.eligible or question.options)[0])
                if self.device == "keyboard":
                    self._select_radio(group, index)
                else:
                    self._point_at(group.locator("input").nth(index))
            else:
                reply = "30" if question.kind == "number" else (question.eligible or "x")[0]
                self._type_text(group.locator("input"), reply)
        self.activate(self.page.locator("form button"))

    def read_screen(self):
        expect(self.page.locator("#progress-text")).not_to_be_empty()
        return self.page.evaluate(_READ_SCREEN, _CONTROLS)

    def activate(self, locator, key="Enter"):
        """Click or tap `locator`, or reach it with Tab and press `key`."""
        if self.device == "keyboard":
            self._move_focus(locator)
            self._press(key)
        else:
            self._point_at(locator)

    def reload(self):
        self.page.reload()
        self._has_reloaded = True

    def complete_screen(self, screen, after_row=lambda: None):
        """Answer the rows of `screen`, call `after_row` after each, and go to the next screen."""
        advances = False
        for row in screen["rows"]:
            self._has_reloaded = False
            advances = self._answer_row(screen, row)
            self.row_count += 1
            after_row()
            advances |= screen["isSingle"] and self._has_reloaded
        if not advances:
            self.activate(self.page.locator("#finish:visible, [data-action=next]:visible"))
        if screen["isLast"]:
            expect(self.page.locator("#code")).to_be_visible()
        elif screen["rows"]:
            self.page.wait_for_function(
                "index => document.querySelectorAll('.row')[index].hidden",
                arg=screen["rows"][0]["index"],
            )
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def _answer_row(self, screen, row):
        """Return whether the answer advances to the next screen by itself."""
        element = self.page.locator(".row").nth(row["index"])
        if row["hasMedia"]:
            for button in element.locator(".play").all():
                self._play_clip(button)
            expect(element.locator("[inert]")).to_have_count(0)
        item_ids = [self._ids_by_text.get(text) for text in row["texts"]]
        is_unknown = row["hasUnknown"] and self.row_count % 4 == 1
        if is_unknown:
            self.activate(element.locator(".unknown input"), "Space")
        for description in row["controls"]:
            control = self.page.locator(_CONTROLS).nth(description["index"])
            feature = self._identify_feature(
                description["question"] or screen["heading"], description["label"]
            )
            scale = self.study.get_scale(feature)
            if is_unknown:
                ratings = [None]
            elif item_ids == [None]:  # an attention check
                (requested,) = (int(word) for word in row["texts"][0].split() if word.isdigit())
                self._choose_point(control, scale, requested, screen)
                continue
            else:
                ratings = getattr(self, f"_answer_{scale.kind}")(control, scale, screen)
            self.answers += [
                GivenAnswer(screen["isPractice"], feature, item_id, rating)
                for item_id, rating in zip(item_ids, ratings, strict=True)
            ]
        is_one_choice = len(row["controls"]) == 1 and scale.kind == "likert" and not is_unknown
        return screen["isSingle"] and is_one_choice

    def _identify_feature(self, question, label):
        (name,) = (
            name
            for name, feature in self.study.features.items()
            if label.endswith(f"from {feature.low[0]} to {feature.high[0]}")
            and feature.question in (None, question)
        )
        return name

    def _play_clip(self, button):
        expect(button).to_be_visible()
        # A clip plays by itself unless the browser blocks that, as it may after a reload.
        self.page.wait_for_timeout(200)
        if button.inner_text() == "Play":
            self.activate(button)
        expect(button).to_have_text("Play again")

    def _answer_likert(self, control, scale, screen):
        point = self.rng.randint(scale.minimum, scale.maximum)
        self._choose_point(control, scale, point, screen)
        return [point]

    def _choose_point(self, control, scale, point, screen):
        if self.device != "keyboard":
            self._point_at(control.locator(f"input[value='{point}']"))
        elif screen["isSingle"]:
            self._press(str(point))
        else:
            self._select_radio(control, point - scale.minimum)

    def _answer_slider(self, control, _scale, _screen):
        rating = 10 * self.rng.randint(0, 10)
        if self.device == "keyboard":
            self._move_focus(control)
            for key in ["Home", *["PageUp"] * (rating // 10)]:
                self.page.keyboard.press(key)
        else:
            self._point_at(control, rating / 100)
        return [rating]

    def _answer_number(self, control, scale, _screen):
        number = self.rng.randint(int(2 * scale.minimum), int(2 * scale.maximum)) / 2
        self._type_text(control.locator("input"), f"{number:g}".replace(".", self.rng.choice(".,")))
        return [number]

    def _answer_best_worst(self, control, scale, _screen):
        worst, best = self.rng.sample(range(scale.tuple_size), 2)
        (feature,) = self.study.features.values()
        for anchor, index in ((feature.low[0], worst), (feature.high[0], best)):
            column = control.get_by_role("radiogroup", name=anchor, exact=True)
            if self.device == "keyboard":
                self._select_radio(column, index)
            else:
                self._point_at(column.locator("input").nth(index))
        return [(index == best) - (index == worst) for index in range(scale.tuple_size)]

    def _type_text(self, field, text):
        (self._move_focus if self.device == "keyboard" else self._point_at)(field)
        self.page.keyboard.type(text)

    def _select_radio(self, group, index):
        self._move_focus(group.locator("input").first)
        for key in ["ArrowDown"] * index or ["Space"]:
            self.page.keyboard.press(key)
        self._last_input = None

    def _move_focus(self, locator):
        for _ in range(100):
            if locator.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {locator}.")

    def _press(self, key):
        if key == self._last_input:
            self.page.wait_for_timeout(DOUBLE_INPUT_MS)
        self._last_input = key
        self.page.keyboard.press(key)

    def _point_at(self, locator, proportion=0.5):
        """Click or tap at `proportion` of the width of the content of `locator`."""
        x, y = locator.evaluate(_LOCATE_POINT, proportion)
        if self._last_input is not None and math.dist((x, y), self._last_input) < 32:
            self.page.wait_for_timeout(DOUBLE_INPUT_MS)
        self._last_input = x, y
        (self.page.touchscreen.tap if self.device == "touch" else self.page.mouse.click)(x, y)
