"""The client of an OpenAI-compatible endpoint, for policies, judges and teachers alike."""

import re
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    Field,
    ValidationError,
)

from anomaly_taxonomy.endpoint import LOOPBACK, Endpoint, read_key
from device_farm.errors import InputError, PolicyError
from device_farm.yaml_files import suggest

_CONNECT_S = 10
THOUGHT_END = re.compile(r"</think(?:ing)?>")
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_FILTERED = ("content_filter", "content_policy_violation")


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.reply_tokens + other.reply_tokens,
            self.cost + other.cost,
        )


@dataclass(frozen=True)
class Completion:
    text: str
    whole: bool
    """False if it is empty, refused or cut off."""
    usage: Usage = Usage()
    token_ids: tuple[int, ...] = ()
    logprobs: tuple[float, ...] = ()
    prompt_token_ids: tuple[int, ...] = ()

    @property
    def answer(self) -> str:
        """What follows the model's thoughts. Empty unless both it and they are whole."""
        said = THOUGHT_END.split(self.text)[-1]
        return said if self.whole and "<think" not in said else ""


class Rejected(InputError):
    """The server understood the request and turned it down."""

    def __init__(self, message: str, status: int = 0, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class ServerFailed(PolicyError):
    """The server is up, and answered every try with an error of its own."""


class ModelCard(BaseModel):
    id: str
    root: str | None = None
    """From vLLM: where the weights came from."""
    parent: str | None = None
    """From vLLM: the base model of an adapter."""


class _Models(BaseModel):
    data: list[ModelCard]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Token(BaseModel):
    logprob: float


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    token_ids: list[int] | None = None


class _Counts(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Counts | None = None
    prompt_token_ids: list[int] | None = None


class Chat:
    """Safe to share between threads, which then share its limits.

    What a person must put right is an InputError; what may pass by itself is a PolicyError. Silence, or a
    request turned down, is the first until the server has once done as asked, and the second from then on.

    If it `rests`, a server that has answered nothing during a whole request is left alone for `timeout_s`.
    Whatever is asked meanwhile fails at once, so that a queue does not wait out each of its time-outs.
    """

    def __init__(self, endpoint: Endpoint, *, rests: bool = False) -> None:
        import openai

        self.endpoint, self.spent = endpoint, Usage()
        self._key, self._model = read_key(endpoint), endpoint.model
        self._lock, self._places = threading.Lock(), threading.BoundedSemaphore(endpoint.concurrency)
        self._next_at, self._reached, self._completed = 0.0, False, False
        self._rests, self._rest_until, self._answered_at = rests, 0.0, 0.0
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key="unused",
            timeout=openai.Timeout(endpoint.timeout_s, connect=min(_CONNECT_S, endpoint.timeout_s)),
            max_retries=endpoint.retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"request": [self._before_each_try]},
                follow_redirects=False,
                trust_env=urlsplit(endpoint.url).hostname not in LOOPBACK,
            ),
        )

    @property
    def model(self) -> str:
        if not self._model:
            # An adapter called VERSION@MARK is one that a run has loaded for its own use.
            names = [card.id for card in self.models() if not (card.parent and "@" in card.id)]
            if len(names) != 1:
                raise InputError(f"Set the `model` to use at {self.endpoint.url}; {suggest('', names[:20])}")
            self._model = names[0]
        return self._model

    def models(self) -> list[ModelCard]:
        try:
            return _Models.model_validate_json(self.request("models")).data
        except ValidationError:
            raise self._not_understood("a list of models") from None

    def check(self) -> None:
        """Prove the address, the key and the model's name, for the price of a few tokens."""
        self.complete([{"role": "user", "content": "Say yes."}], temperature=0, max_tokens=16)

    def presume_sound(self) -> None:
        """Count the server as having done as asked, so that an outage at its first use ends no command."""
        self._reached = self._completed = True

    def complete(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        temperature: float,
        max_tokens: int,
        seed: int | None = None,
        model: str | None = None,
        extra: Mapping[str, object] | None = None,
    ) -> Completion:
        """`messages` are in OpenAI's form. `extra` holds fields that are particular to a server."""
        endpoint = self.endpoint
        optional = {"temperature": temperature, "seed": None if seed is None else seed % 2**31}
        body = {
            "model": model or self.model,
            "messages": list(messages),
            endpoint.limit_field: max_tokens,
            **{k: v for k, v in optional.items() if v is not None and k not in endpoint.leave_out},
            **(extra or {}),
        }
        try:
            response = _Response.model_validate_json(self.request("chat/completions", body))
        except ValidationError:
            raise self._not_understood("a chat completion") from None
        except Rejected as error:
            if error.code in _FILTERED:
                return Completion("", whole=False)
            if error.status in (400, 413, 422) and self._completed:
                raise PolicyError(str(error)) from None
            raise
        choice, counts = response.choices[0], response.usage or _Counts()
        tokens = counts.prompt_tokens, counts.completion_tokens
        usage = Usage(*tokens, endpoint.cost(*tokens))
        with self._lock:
            self.spent, self._completed = self.spent + usage, True
        if choice.finish_reason in ("abort", "error"):
            raise PolicyError(f"{endpoint.url} gave up part of the way through a reply")
        text, refusal = choice.message.content or "", choice.message.refusal
        return Completion(
            text or refusal or "",
            whole=bool(text.strip()) and not refusal and choice.finish_reason in ("stop", "eos", None),
            usage=usage,
            token_ids=tuple(choice.token_ids or ()),
            logprobs=tuple(token.logprob for token in (choice.logprobs and choice.logprobs.content) or ()),
            prompt_token_ids=tuple(response.prompt_token_ids or ()),
        )

    def request(self, route: str, body: Mapping[str, object] | None = None) -> bytes:
        """Posts `body` to a route below the endpoint's address, or gets the route if there is none."""
        import openai

        url, timeout_s = self.endpoint.url, self.endpoint.timeout_s
        silence = PolicyError(f"{url} gave no reply in {timeout_s:g} s")
        try:
            with self._places:
                if (began := time.monotonic()) < self._rest_until:
                    raise silence
                if body is None:
                    answer = self._client.get(route, cast_to=bytes)
                else:
                    answer = self._client.post(route, body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._explained(route, error.status_code, error.code, error.body) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if type(cause).__name__ in ("ReadTimeout", "WriteTimeout"):
                if self._rests and self._answered_at < began:
                    self._rest_until = time.monotonic() + timeout_s
                raise silence from None
            problem = f"Nothing answers at {url} ({self._said(cause or error)})"
            if self._reached:
                raise PolicyError(problem) from None
            cure = "Start the server (`flywheel model serve` starts vLLM), or correct its `url`"
            raise InputError(f"{problem}. {cure}") from None
        self._reached, self._answered_at = True, time.monotonic()
        return answer

    def _before_each_try(self, request: Any) -> None:
        # The library adds headers from OPENAI_* variables, which were not meant for this server.
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        if rate := self.endpoint.requests_per_minute:
            with self._lock:
                turn = max(self._next_at, time.monotonic())
                self._next_at = turn + 60 / rate
            time.sleep(max(0.0, turn - time.monotonic()))

    def _explained(self, route: str, status: int, code: str | None, body: object) -> Exception:
        detail = body.get("message") or body.get("detail") or body if isinstance(body, dict) else body
        problem = f"{self.endpoint.url}/{route} answered {status}: {self._said(detail)}"
        if status == 402 or code == "insufficient_quota":
            cure = "The account has no credit left"
        elif status >= 500 or status in (408, 409, 429):
            return ServerFailed(problem)
        elif status in (401, 403):
            name = self.endpoint.key_env
            cure = f"Check the key in ${name}" if name else "Name the variable with its key in `key_env`"
        elif status in (404, 405) or status < 400:
            cure = "Check the `model`, and the `url`, which usually ends in /v1"
        else:
            return Rejected(problem, status, code)
        return Rejected(f"{problem}. {cure}", status, code)

    def _not_understood(self, wanted: str) -> Exception:
        problem = f"What {self.endpoint.url} sent is not {wanted}"
        if self._completed:
            return PolicyError(problem)
        return InputError(f"{problem}. Check the `url`, which usually ends in /v1")

    def _said(self, words: object) -> str:
        """A server's words, fit to store and to print: some repeat the key."""
        text = str(words).replace(self._key, "[key]") if self._key else str(words)
        return "".join(c for c in " ".join(text.split())[:400] if c.isprintable()).rstrip(".")
