"""A hosted model as a rater."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd

from normstudy.analysis.models.hosted import prompts
from normstudy.analysis.models.hosted.answers import Outcome, Rating, estimate_rating
from normstudy.analysis.models.hosted.cache import AnswerCache, open_answer_cache
from normstudy.analysis.models.hosted.client import ChatClient
from normstudy.analysis.models.hosted.endpoint import MODEL_PREFIX, Endpoint
from normstudy.analysis.models.hosted.sending import run_concurrently
from normstudy.analysis.models.interface import Predictions, RatingQuery, format_notes
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.errors import NormstudyError
from normstudy.formatting import format_count
from normstudy.study.responses import Scale
from normstudy.study.schema import Pair, Study

_BLANK_LABELS = {
    Outcome.REFUSAL: "Not predicted, as the model refused",
    Outcome.UNREADABLE: "Not predicted, as the model's answers were not ratings on the scale",
    Outcome.NO_TEXT: "Not sent to the model, as they are images or clips without text",
}


@dataclass(frozen=True)
class HostedModel:
    """A chat model on the OpenAI-compatible server at `OPENAI_BASE_URL`.

    Attributes
    ----------
    model
        The name that the server knows it by.
    confirm
        Called with a `Quote` for the answers that are not cached. Nothing is sent unless it
        returns True.
    progress
        Progress callback.
    """

    model: str
    confirm: Callable[[prompts.Quote], bool] = lambda quote: False
    progress: Progress = ignore_progress

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise NormstudyError(f"{MODEL_PREFIX} needs a model's name, as in openai:gpt-4o.")

    @property
    def name(self) -> str:
        return MODEL_PREFIX + self.model

    def predict(self, queries: Sequence[RatingQuery]) -> NoReturn:
        """Raise `NormstudyError`, because `queries` lack the study's wording."""
        raise NormstudyError(f"{self.name} is a hosted model, which only project and analyze take.")

    def predict_items(self, study: Study, items: Mapping[Pair, Sequence[str]]) -> Predictions:
        """Ask for a rating of each item, in the units of its feature's scale.

        Parameters
        ----------
        study
            Supplies the wording, the scales and the items' texts.
        items
            Item ids by pair.

        Raises
        ------
        NormstudyError
            If the quote is not confirmed, or a request fails.
        """
        endpoint = Endpoint.from_environment()
        templates = {pair: prompts.build_template(study, pair) for pair in items}
        texts = {
            pair: [text and t.render(text) for text in prompts.list_item_texts(study, pair, ids)]
            for (pair, ids), t in zip(items.items(), templates.values(), strict=True)
        }
        scales = {text: templates[pair].scale for pair in items for text in texts[pair] if text}
        with open_answer_cache(endpoint.url, self.model) as cache:
            ratings = self._collect_ratings(endpoint, cache, scales)
            origins = {pair: _summarize_origins(cache, texts[pair]) for pair in items}
        by_pair = {
            pair: [ratings[text] if text else Rating(Outcome.NO_TEXT) for text in texts[pair]]
            for pair in items
        }
        outcomes = {pair: [rating.outcome for rating in by_pair[pair]] for pair in items}
        rows = [
            {**pair._asdict(), "model": self.name, "server": endpoint.host, **origins[pair]}
            | {f"n_{outcome.name.lower()}": outcomes[pair].count(outcome) for outcome in Outcome}
            | {"prompt": templates[pair].render("{item}")}
            for pair in items
        ]
        return Predictions(
            {pair: np.array([rating.value for rating in by_pair[pair]]) for pair in items},
            _format_outcomes(study, items, outcomes),
            item_methods={p: [f"{self.name}, {each}" for each in outcomes[p]] for p in items},
            prompts=pd.DataFrame(rows),
        )

    def _collect_ratings(
        self, endpoint: Endpoint, cache: AnswerCache, scales: Mapping[str, Scale]
    ) -> dict[str, Rating]:
        """Return the rating for each prompt of `scales`, asking for those that `cache` lacks."""
        estimates = ((text, estimate_rating(cache.read(text), scales[text])) for text in scales)
        ratings = {prompt: rating for prompt, rating in estimates if rating}
        if not (pending := [prompt for prompt in scales if prompt not in ratings]):
            return ratings
        if not endpoint.is_configured:
            raise NormstudyError(
                f"{self.name} needs the environment variable OPENAI_API_KEY or, for a server "
                "other than OpenAI's, OPENAI_BASE_URL."
            )
        quote = prompts.Quote.from_prompts(self.model, endpoint.host, pending)
        if not self.confirm(quote):
            raise NormstudyError(
                f"{quote} Nothing was sent, since that was not confirmed. Pass --model "
                f"{self.name} --yes or, in Python, "
                f'model=HostedModel("{self.model}", confirm=lambda quote: True).'
            )

        def request_rating(prompt: str) -> None:
            answers = cache.read(prompt)
            while not (rating := estimate_rating(answers, scales[prompt])):
                count = prompts.SAMPLE_COUNT - len(answers) if answers else 1
                answers += client.request_answers(prompt, count)
                cache.write(prompt, answers)
            ratings[prompt] = rating

        def report_progress() -> None:
            self.progress(f"Asking {self.model}", len(ratings), len(scales))

        with closing(ChatClient(endpoint, self.model)) as client:
            run_concurrently(request_rating, pending, report_progress)
        return ratings


def _summarize_origins(cache: AnswerCache, texts: Sequence[str | None]) -> dict[str, str]:
    """Return the model versions that answered the prompts `texts`, and the range of dates."""
    origins = {(a.model_version, str(a.date)) for t in texts if t for a in cache.read(t)}
    dates = [date for _, date in origins]
    return {
        "model_version": ", ".join(sorted({version for version, _ in origins if version})),
        "first_date": min(dates, default=""),
        "last_date": max(dates, default=""),
    }


def _format_outcomes(
    study: Study, items: Mapping[Pair, Sequence[str]], outcomes: Mapping[Pair, list[Outcome]]
) -> list[str]:
    names: dict[Outcome, list[str]] = {outcome: [] for outcome in Outcome}
    for pair, ids in items.items():
        for item, outcome in zip(ids, outcomes[pair], strict=True):
            names[outcome].append(f"{item} ({pair})" if len(items) > 1 else item)
    notes = format_notes({label: names[outcome] for outcome, label in _BLANK_LABELS.items()})
    choice_pairs = [pair for pair in items if study.get_scale(pair.feature).items_per_trial > 1]
    label = "Rated by the model from 1 to 7, one item at a time, instead of by best-worst choices"
    notes += format_notes({label: choice_pairs})
    if count := len(names[Outcome.SAMPLED]):
        notes.append(
            f"For {format_count(count, 'rating')}, the log probabilities were missing or "
            f"incomplete, so the prediction is the mean of {prompts.SAMPLE_COUNT} sampled answers."
        )
    return notes
