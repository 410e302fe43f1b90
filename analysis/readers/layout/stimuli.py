"""Separate the item from the prompt in the HTML pages that experiment tools record as stimuli."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from normstudy.analysis.readers.layout.base import Layout
from normstudy.analysis.readers.table.column import Column

_IMAGE = re.compile(r"""<img\b[^<>]*\bsrc\s*=\s*["']?([^"'>]+)""", re.IGNORECASE)
_STYLE_OR_SCRIPT = re.compile(r"<(style|script)\b.*?(</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|hr|h\d|li|td|tr|center)\b[^<>]*>", re.IGNORECASE)
_EMPHASIS = re.compile(r"<(b|strong|em|i|u|span)\b[^<>]*>([^<>]+)</\1>", re.IGNORECASE)
_COUNTER = re.compile(r"\D{0,20}\d+ ?(/|of|out of|von|de) ?\d+\W?", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(an?|the|eine?|der|die|das) (?=…)", re.IGNORECASE)


class _Stimulus(NamedTuple):
    item: str
    prompt: str = ""


def extract_items(layout: Layout) -> Layout:
    """Strip the markup and prompts from the item's columns, if they have HTML.

    The prompts get the role "question" if every item has one and no column gives the feature,
    since different prompts are different features.
    """
    first, options = layout.find_column("item"), layout.options
    # jsPsych data that a script has reshaped can still have HTML stimuli.
    is_reshaped = first and first.key == "stimulus" and all(map(_BLOCK_TAG.search, first.values))
    if not (layout.format.has_markup or (layout.is_plain and is_reshaped)):
        return layout
    for column in layout.get_columns("item"):
        if column.key == "stimulus" and not options.extract:
            stimuli = _parse_pages(column.values)
        else:
            stimuli = {page: _Stimulus(_get_content(page)) for page in column.values}
        items = _map_pages(column, {page: stimulus.item for page, stimulus in stimuli.items()})
        layout = layout.assign(
            item=tuple(items if p is column else p for p in layout.roles["item"])
        )
        prompts = {page: stimulus.prompt for page, stimulus in stimuli.items() if stimulus.item}
        label = "Prompts removed from the item names"
        options.import_log.add_names(label, filter(None, prompts.values()))
        if prompts and all(prompts.values()) and not layout.roles.keys() & {"feature", "labels"}:
            layout = layout.assign(question=(replace(_map_pages(column, prompts), name=""),))
    return layout


def _map_pages(pages: Column, texts: dict[str, str]) -> Column:
    return pages.map(lambda page: texts.get(page, ""))


def _get_content(page: str) -> str:
    """Return the image's path, or else the text without markup."""
    image = _IMAGE.search(page)
    return image[1] if image else _strip_markup(_STYLE_OR_SCRIPT.sub(" ", page))


def _parse_pages(pages: Sequence[str]) -> dict[str, _Stimulus]:
    """Text is a prompt only if several items share it, since a question can itself be an item."""
    blocks = {page: _split_blocks(page) for page in pages}
    text_sets = {frozenset(map(_strip_markup, each)) for each in blocks.values() if each}
    common_texts = frozenset.intersection(*text_sets) if len(text_sets) > 1 else frozenset()
    stimuli = {page: _parse_page(page, blocks[page], common_texts) for page in pages}
    prompts = {stimulus.prompt for stimulus in stimuli.values()} - {""}
    if len(prompts) > max(1, len(set(stimuli.values())) / 2):
        return {page: _Stimulus(_get_content(page)) for page in pages}
    return stimuli


def _split_blocks(page: str) -> list[str]:
    return list(filter(_strip_markup, _BLOCK_TAG.split(_STYLE_OR_SCRIPT.sub(" ", page))))


def _parse_page(page: str, blocks: list[str], common_texts: frozenset[str]) -> _Stimulus:
    texts = [_strip_markup(block) for block in blocks]
    prompts = [text for text in texts if text.endswith(("?", ":"))]
    if image := _IMAGE.search(page):
        return _Stimulus(image[1], " ".join(t for t in prompts if not _COUNTER.fullmatch(t)))
    specific = [text for text in texts if text not in common_texts]
    specific = [text for text in specific if not _COUNTER.fullmatch(text)] or specific
    has_inline_prompt = len(specific) == 1 and not prompts and re.search("[?:] ", specific[0])
    if not has_inline_prompt and (item_texts := [t for t in specific if t not in prompts]):
        return _Stimulus(" ".join(item_texts), " ".join(prompts))
    if len(specific) == 1:  # "How large is an <b>ant</b>?" or "Rate this word: ant"
        block = blocks[texts.index(specific[0])]
        if (spans := list(_EMPHASIS.finditer(block))) and (item := _strip_markup(spans[-1][2])):
            template = _strip_markup(f"{block[: spans[-1].start()]}…{block[spans[-1].end() :]}")
            return _Stimulus(item, _ARTICLE.sub("", template))
        if match := re.fullmatch(r"(.+[?:]) (.+)", specific[0]):
            return _Stimulus(match[2], match[1])
    return _Stimulus(" ".join(specific or texts))


def _strip_markup(markup: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", markup))).split())
