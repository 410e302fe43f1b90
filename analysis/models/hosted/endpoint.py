"""The server and the API key, which come from the environment."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from normstudy.errors import NormstudyError

MODEL_PREFIX = "openai:"
_DEFAULT_URL = "https://api.openai.com/v1"
_MIN_SECRET_LENGTH = 8  # a shorter key is a placeholder, which can occur in any text


@dataclass(frozen=True)
class Endpoint:
    """A server's base URL and its API key. Either can hold a secret, so show only `host`."""

    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """Read `OPENAI_BASE_URL` and `OPENAI_API_KEY`.

        Raises
        ------
        NormstudyError
            If either is malformed. The message does not repeat it.
        """
        url = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") or _DEFAULT_URL
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise NormstudyError("OPENAI_BASE_URL must be a URL such as http://localhost:8080/v1.")
        if not (key.isascii() and key.isprintable()):
            raise NormstudyError("OPENAI_API_KEY must have only printable ASCII characters.")
        return cls(url, key)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_configured(self) -> bool:
        """False for OpenAI's own server without a key. Another server may need none."""
        return bool(self.key) or self.url != _DEFAULT_URL

    def redact_key(self, text: str) -> str:
        """Return `text`, which came from the server, without the key."""
        return text.replace(self.key, "[key]") if len(self.key) >= _MIN_SECRET_LENGTH else text
