"""Request chat completions, with whichever parameters the server accepts."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from math import exp
from typing import Any

from pydantic import BaseModel, Field, ValidationError
lazy import openai

from normstudy.analysis.models.hosted.answers import Answer, Token
from normstudy.analysis.models.hosted.endpoint import Endpoint
from normstudy.analysis.models.hosted.prompts import MAX_ANSWER_TOKENS, MAX_REASONING_TOKENS
from normstudy.errors import NormstudyError

MAX_RETRIES = 5
_MAX_ERROR_LENGTH = 300
_REFUSAL_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_REASONING = re.compile(r"\s*<think>.*?(</think>|$)", re.DOTALL)


class RateLimitError(NormstudyError):
    """The server's rate limit outlasted all retries of a request."""


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None


class _Position(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _LogProbabilities(BaseModel):
    content: list[_Position] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    logprobs: _LogProbabilities | None = None
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        return _REASONING.sub("", self.message.content or "")


class _Completion(BaseModel):
    """The fields that are read. The `openai` package does not validate a response."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None


class ChatClient:
    """Asks `model` at `endpoint`. Threads may share it, and `close` releases its connections."""

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self.endpoint, self.model = endpoint, model
        self._client = openai.OpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "none", max_retries=MAX_RETRIES
        )
        self._parameters: dict[str, Any] = {
            "temperature": 1,
            "logprobs": True,
            "top_logprobs": 20,
            "max_completion_tokens": MAX_ANSWER_TOKENS,
            "n": 1,
        }

    def close(self) -> None:
        self._client.close()

    def request_answers(self, prompt: str, count: int) -> list[Answer]:
        """Return from 1 to `count` answers to `prompt`, as many as one request can give.

        Raises
        ------
        RateLimitError
            If the request is still rate-limited after `MAX_RETRIES` retries.
        NormstudyError
            If it fails in another way, other than by a refusal of this prompt.
        """
        while True:
            parameters = self._parameters
            body: dict[str, Any] = {
                "model": self.model,
                "messages": [{"role": "user", "content": prompt}],
            }
            body |= {name: value for name, value in parameters.items() if name != "n"}
            body |= {"n": count} if count > 1 and "n" in parameters else {}
            try:
                text = self._client.post("/chat/completions", body=body, cast_to=str)
                completion = _Completion.model_validate_json(self.endpoint.redact_key(text))
            except openai.APIStatusError as error:
                if error.code in _REFUSAL_CODES:
                    return [Answer("", [], True, "", datetime.now(UTC).date())]
                if not (relaxed := _relax_parameters(parameters, error, "n" in body)):
                    raise self._convert_error(error) from None
            except (openai.APIConnectionError, ValidationError) as error:
                raise self._convert_error(error) from None
            else:
                choices, version = completion.choices[:count], completion.model or ""
                is_cut_off = any(c.finish_reason == "length" and not c.text for c in choices)
                if not (is_cut_off and (relaxed := _raise_token_limit(parameters))):
                    return [_build_answer(choice, version) for choice in choices]
            if self._parameters is parameters:  # or else another thread has relaxed them
                self._parameters = relaxed

    def _convert_error(self, error: Exception) -> NormstudyError:
        host, resumption = self.endpoint.host, "The answers so far are cached; run again to resume."
        if isinstance(error, ValidationError):
            return NormstudyError(
                f"The reply from {host} is not a chat completion. Check OPENAI_BASE_URL, which "
                "usually ends in /v1."
            )
        if not isinstance(error, openai.APIStatusError):
            return NormstudyError(f"No reply from {host}. Check OPENAI_BASE_URL. {resumption}")
        if error.status_code == 401:  # the server's message can quote part of the key
            return NormstudyError(f"{host} rejected the key (HTTP 401). Check OPENAI_API_KEY.")
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        detail = " ".join(self.endpoint.redact_key(str(detail or error.message)).split())
        is_rate_limit = error.status_code == 429 and error.code != "insufficient_quota"
        return (RateLimitError if is_rate_limit else NormstudyError)(
            f'{host} answered HTTP {error.status_code} for the model "{self.model}": '
            f"{detail[:_MAX_ERROR_LENGTH].rstrip('.')}. {resumption}"
        )


def _relax_parameters(
    parameters: dict[str, Any], error: openai.APIStatusError, has_count: bool
) -> dict[str, Any] | None:
    """Return `parameters` without what `error` rejects, or None if it names none of them."""
    if error.status_code not in (400, 403, 422):
        return None
    message, relaxed = error.message.lower(), dict(parameters)
    if "top_logprobs" in message and parameters.get("top_logprobs", 0) > 5:
        relaxed["top_logprobs"] = 5  # the limit of several providers
    elif re.search("log.?prob", message) and "logprobs" in parameters:
        del relaxed["logprobs"], relaxed["top_logprobs"]
    elif "temperature" in message and "temperature" in parameters:
        del relaxed["temperature"]
    elif re.search("limit was reached|minimum value", message):
        return _raise_token_limit(parameters)
    elif "max_completion_tokens" in message and "max_completion_tokens" in parameters:
        relaxed["max_tokens"] = relaxed.pop("max_completion_tokens")
    elif has_count:  # servers name this parameter in many ways
        del relaxed["n"]
    return relaxed if relaxed != parameters else None


def _raise_token_limit(parameters: dict[str, Any]) -> dict[str, Any] | None:
    """Leave room for reasoning, which counts toward the limit. Return None if there already is."""
    name = "max_tokens" if "max_tokens" in parameters else "max_completion_tokens"
    relaxed = parameters | {name: MAX_REASONING_TOKENS}
    return relaxed if relaxed != parameters else None


def _build_answer(choice: _Choice, model_version: str) -> Answer:
    positions = (choice.logprobs and choice.logprobs.content) or []
    tokens = list(map(_build_token, positions[:MAX_ANSWER_TOKENS]))
    # After reasoning, the first tokens are not those of the answer.
    start, text = "".join(token.text for token in tokens).strip(), choice.text.strip()
    is_usable = text[:1] == start[:1] and all(token.alternatives for token in tokens)
    is_refusal = bool(choice.message.refusal) or choice.finish_reason == "content_filter"
    return Answer(
        text, tokens if is_usable else [], is_refusal, model_version, datetime.now(UTC).date()
    )


def _build_token(position: _Position) -> Token:
    probabilities = defaultdict[str, float](float)  # distinct tokens can have the same text
    for alternative in position.top_logprobs or []:
        if alternative.logprob is not None:
            probabilities[alternative.token] += exp(min(alternative.logprob, 0))
    return Token(position.token, dict(probabilities))
