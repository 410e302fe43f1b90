"""A fake of OpenAI's POST /v1/chat/completions on loopback, written from its API reference.

Its model is a function from a prompt to the probabilities of answers, each a tuple of tokens.
"""

import json
import random
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import log

KEY = "sk-test-0123456789abcdefghij"
END = "<|end|>"
REFUSAL = ("<refusal>",)
REASONING_TOKENS = 200


def build_error(status, message, code=None, param=None, **headers):
    body = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return status, {"error": body}, {k.replace("_", "-"): v for k, v in headers.items()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply, headers = self.server.handle_completion(self.path, self.headers, body)
        content = json.dumps(reply).encode()
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with suppress(ConnectionError):  # the client was killed
            super().handle()

    def log_message(self, *_):
        pass


class FakeChatServer(ThreadingHTTPServer):
    """Runs inside a `with` block.

    Attributes
    ----------
    requests
        The body of each request.
    intercept
        Called with each body. It may block, or return the result of `build_error`.
    has_logprobs
        If false, the parameter is ignored.
    is_reasoning
        Whether to reject what OpenAI's reasoning models do, and to spend tokens on reasoning.
    """

    request_queue_size = 128

    def __init__(self, predict_answers, latency_seconds=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.predict_answers, self.latency_seconds = predict_answers, latency_seconds
        self.requests, self.intercept = [], lambda body: None
        self.has_logprobs, self.is_reasoning = True, False
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}
        self._sample_counts = Counter()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.requests]

    def handle_completion(self, path, headers, body):
        self.requests.append(body)
        time.sleep(self.latency_seconds)
        if path != "/v1/chat/completions":
            return build_error(404, f"Invalid URL (POST {path})")
        if (key := headers["Authorization"].removeprefix("Bearer ")) != KEY:
            message = f"Incorrect API key provided: {key[:8]}***{key[-4:]}."
            return build_error(401, message, "invalid_api_key")
        for name in ("logprobs", "temperature", "max_tokens") if self.is_reasoning else ():
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                return build_error(400, message, "unsupported_parameter", name)
        if error := self.intercept(body):
            return error
        choices = [self._sample_choice(body) | {"index": i} for i in range(body.get("n", 1))]
        reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": int(time.time())}
        return 200, reply | {"model": f"{body['model']}-2026-01-01", "choices": choices}, {}

    def _sample_choice(self, body):
        prompt = body["messages"][-1]["content"]
        answers = self.predict_answers(prompt)
        self._sample_counts[prompt] += 1
        rng = random.Random(f"{prompt} {self._sample_counts[prompt]}")
        [tokens] = rng.choices(list(answers), list(answers.values()))
        message = {"role": "assistant", "content": None, "refusal": None}
        choice = {"message": message, "logprobs": None, "finish_reason": "stop"}
        if tokens == REFUSAL:
            message["refusal"] = "I'm sorry, I can't help with that."
            return choice
        limit = body.get("max_completion_tokens") or body.get("max_tokens") or 10_000
        limit = max(limit - REASONING_TOKENS * self.is_reasoning, 0)
        if len(tokens) > limit:
            tokens, choice["finish_reason"] = tokens[:limit], "length"
        message["content"] = "".join(tokens)
        if body.get("logprobs") and self.has_logprobs:
            count = body.get("top_logprobs", 0)
            content = [_describe_token(answers, tokens, i, count) for i in range(len(tokens))]
            choice["logprobs"] = {"content": content, "refusal": None}
        return choice


def _describe_token(answers, tokens, index, alternative_count):
    weights = Counter()
    for answer, probability in answers.items():
        if answer[:index] == tokens[:index]:
            weights[(*answer, END)[index]] += probability

    def build_entry(token):
        logprob = log(weights[token] / weights.total())
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    alternatives = [build_entry(token) for token, _ in weights.most_common(alternative_count)]
    return build_entry(tokens[index]) | {"top_logprobs": alternatives}
