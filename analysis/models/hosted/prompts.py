"""Build each item's prompt from the text that participants see, and count what it will cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from inspect import cleandoc
from typing import NamedTuple, Self

from normstudy.formatting import format_count
from normstudy.study.items import Item
from normstudy.study.responses import Scale
from normstudy.study.responses.likert import Likert
from normstudy.study.schema import Pair, Study
from normstudy.study.wording import Wording, fill_placeholders

SAMPLE_COUNT = 10  # the greatest number of answers to one prompt
MAX_ANSWER_TOKENS = 16
MAX_REASONING_TOKENS = 4096
_BYTES_PER_TOKEN = 4
_MESSAGE_TOKENS = 10  # of the chat template


class PromptTemplate(NamedTuple):
    """The text before and after one pair's items, and the scale of the answer."""

    prefix: str
    suffix: str
    scale: Scale

    def render(self, item_text: str) -> str:
        return f"{self.prefix}\n\n{item_text}\n\n{self.suffix}"


@dataclass(frozen=True)
class Quote:
    """What a hosted model is about to be sent. `str` describes it.

    Attributes
    ----------
    model, host
        The model's name and its server.
    request_count, token_count
        For one answer to each prompt. `token_count` is estimated from the length of the text.
    example
        The first prompt.
    """

    model: str
    host: str
    request_count: int
    token_count: int
    example: str

    @classmethod
    def from_prompts(cls, model: str, host: str, prompts: Iterable[str]) -> Self:
        """Count the requests and tokens of `prompts`."""
        request_count, byte_count, example = 0, 0, ""
        for prompt in prompts:
            request_count += 1
            byte_count += len(prompt.encode())
            example = example or prompt
        overhead = request_count * (_MESSAGE_TOKENS + MAX_ANSWER_TOKENS)
        return cls(model, host, request_count, byte_count // _BYTES_PER_TOKEN + overhead, example)

    def is_within(self, limit: Quote) -> bool:
        """Return whether confirming `limit` also covers this quote."""
        is_smaller = (
            self.request_count <= limit.request_count and self.token_count <= limit.token_count
        )
        return is_smaller and (self.model, self.host) == (limit.model, limit.host)

    def __str__(self) -> str:
        requests = format_count(self.request_count, "request")
        return (
            f"Asking {self.model} at {self.host} takes {requests} and about {self.token_count:,} "
            "tokens. Where its log probabilities are missing or incomplete, an item is asked up "
            f"to {SAMPLE_COUNT} times: at most "
            f"{self.request_count * SAMPLE_COUNT:,} requests and about "
            f"{self.token_count * SAMPLE_COUNT:,} tokens. A reasoning model adds up to "
            f"{MAX_REASONING_TOKENS:,} tokens to each answer."
        )


def build_template(study: Study, pair: Pair) -> PromptTemplate:
    """Build the prompt of `pair` from its instructions, question, anchors and scale.

    A request has one item, so a best-worst feature gets a Likert scale and the default wording.
    """
    feature, scale = study.features[pair.feature], study.get_scale(pair.feature)
    if scale.items_per_trial > 1:
        scale, wording = Likert(), Wording(language=study.wording.language)
        instructions, question = wording.instructions, wording.question
    else:
        instructions, question = (
            _get_text(study, pair.feature, key) for key in ("instructions", "question")
        )
    minimum, maximum = f"{scale.minimum:.16g}", f"{scale.maximum:.16g}"
    placeholders = {
        **{"noun": study.get_noun(pair.category), "feature": pair.feature, "total": 1},
        **dict.fromkeys(["low", "start"], feature.low[0]),
        **dict.fromkeys(["high", "end"], feature.high[0]),
        **{"minimum": minimum, "maximum": maximum},
    }
    labels = {point: [text] for point, text in getattr(scale, "labels", {}).items()}
    for point, anchors in ((scale.minimum, feature.low), (scale.maximum, feature.high)):
        labels[point] = list(dict.fromkeys([*anchors, *labels.get(point, ())]))
    separator = f"{study.wording.separator} "
    points = (f"{point:.16g} = {separator.join(labels[point])}" for point in sorted(labels))
    texts = [fill_placeholders(cleandoc(text), **placeholders) for text in (instructions, question)]
    number = "number" if get_decimals(scale) else "whole number"
    return PromptTemplate(
        "\n\n".join(filter(None, [*texts, "\n".join(points)])),
        f"Reply with only one {number} from {minimum} to {maximum}.",
        scale,
    )


def get_decimals(scale: Scale) -> int:
    """Return the number of decimals that an answer on `scale` may have."""
    return getattr(scale, "decimals", 0)


def list_item_texts(study: Study, pair: Pair, item_ids: Iterable[str]) -> list[str | None]:
    """Return each item's text, with a line for each part, or None if a part has only media."""
    category = study.categories.get(pair.category)
    items = category.items_by_id if category else {}
    return [_join_parts(items[id_]) if id_ in items else id_ for id_ in item_ids]


def build_study_quote(study: Study, model: str, host: str) -> Quote:
    """Return the quote for all items of `study`, as if no answer were cached."""
    templates = {pair: build_template(study, pair) for pair in study.pairs}
    prompts = (
        template.render(text)
        for pair, template in templates.items()
        for text in list_item_texts(study, pair, study.categories[pair.category].items)
        if text
    )
    return Quote.from_prompts(model, host, prompts)


def _join_parts(item: Item) -> str | None:
    texts = [part.text or "" for part in item.parts]
    return "\n".join(texts) if all(texts) else None


def _get_text(study: Study, feature: str, key: str) -> str:
    """Return the feature's own text, the study's own, or else the response type's default."""
    return str(study.get_own_texts(feature).get(key, getattr(study.wording, key)))
