"""Where a model is served, and on what terms, as a config says it."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from device_farm.errors import InputError
from device_farm.yaml_files import Many, Schema

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Endpoint(Schema):
    """An OpenAI-compatible server, and one of its models."""

    model_config = ConfigDict(hide_input_in_errors=True)

    url: str = "http://127.0.0.1:8000/v1"
    model: str = ""
    """Left empty, the server's only model."""
    key_env: str | None = None
    """The name of the environment variable that holds the key. Without one, no key is sent."""
    timeout_s: PositiveFloat = 120
    """For each try."""
    retries: int = Field(3, ge=0, le=20)
    """After a lost connection, a time-out, or status 408, 409, 429 or 5xx."""
    requests_per_minute: PositiveFloat | None = None
    """Retries count too."""
    concurrency: PositiveInt = 32
    """Requests under way at once."""
    prompt_price: NonNegativeFloat = 0
    """For a million tokens."""
    reply_price: NonNegativeFloat = 0
    """For a million tokens."""
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """OpenAI's reasoning models take only the second."""
    leave_out: Many[Literal["temperature", "seed"]] = ()
    """Fields that this server refuses."""

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write an address such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("an address is stored, so it takes no password or query; name a key in key_env")
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_env")
    @classmethod
    def _name_not_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("write the name of an environment variable, such as OPENAI_API_KEY, not the key")
        return name

    def cost(self, prompt_tokens: float, reply_tokens: float) -> float:
        return (prompt_tokens * self.prompt_price + reply_tokens * self.reply_price) / 1e6


def read_key(endpoint: Endpoint) -> str:
    if endpoint.key_env is None:
        return ""
    key = os.environ.get(endpoint.key_env, "").strip()
    if not key:
        raise InputError(f"${endpoint.key_env} is not set. Export the key for {endpoint.url} in it")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"${endpoint.key_env} has a space or an odd character in it. Export the key alone")
    return key
