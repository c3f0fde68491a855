import logging
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from anomaly_taxonomy.chat import Chat, Usage
from anomaly_taxonomy.endpoint import Endpoint
from device_farm.errors import InputError, PolicyError
from tests.vllm_server import Answer, VllmStandIn, completion, error

KEY = "sk-test-4f9a1c"


@pytest.fixture
def server():
    with VllmStandIn(replies=lambda body: "yes") as server:
        yield server


def chat_with(server, **settings):
    return Chat(server.endpoint(**{"model": "base", **settings}))


def ask(chat):
    return chat.complete([{"role": "user", "content": "?"}], temperature=0.5, max_tokens=9, seed=2**64 - 1)


def test_tokens_and_cost_are_counted_for_each_reply_and_in_all(server):
    chat = chat_with(server, prompt_price=2, reply_price=50)
    assert ask(chat).usage == Usage(100, 4, pytest.approx(0.0004))
    assert (ask(chat).text, chat.spent) == ("yes", Usage(200, 8, pytest.approx(0.0008)))


def test_the_only_model_need_not_be_named(server):
    assert ask(chat_with(server, model="")).whole
    server.faults = [Answer(200, {"data": [{"id": "one"}, {"id": "two"}]})]
    with pytest.raises(InputError, match="choose from one, two"):
        ask(chat_with(server, model=""))


def test_fields_that_a_server_refuses_can_be_left_out(server):
    ask(chat_with(server, limit_field="max_completion_tokens", leave_out=["temperature", "seed"]))
    assert set(server.bodies()[0]) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    "answer",
    [
        completion(None),
        completion(" \n"),
        completion("done", "length"),
        completion("done", "content_filter"),
        completion("done", refusal="I cannot help"),
        error(400, "filtered", "content_filter"),
    ],
)
def test_an_empty_refused_or_cut_off_reply_is_not_whole(server, answer):
    server.faults = [answer]
    assert not ask(chat_with(server)).whole


def test_retries_are_bounded(server):
    chat, busy = chat_with(server, retries=2), error(503, "busy", retry_after_ms=1)
    server.faults = [error(429, "slow down", retry_after_ms=1), busy]
    assert ask(chat).text == "yes"
    server.faults = [busy] * 5
    with pytest.raises(PolicyError, match="503: busy"):
        ask(chat)
    assert len(server.requests) == 6


def test_a_silent_server_times_out(server):
    over = threading.Event()
    server.faults = [lambda: over.wait(30) and completion("late")]
    with pytest.raises(PolicyError, match=r"no reply in 0\.2 s"):
        ask(chat_with(server, timeout_s=0.2))
    over.set()


def test_a_server_that_never_answered_is_a_mistake_and_one_that_went_away_is_trouble(server):
    known = chat_with(server)
    ask(known)
    server.stop()
    with pytest.raises(PolicyError, match="Nothing answers"):
        ask(known)
    with pytest.raises(InputError, match="Start the server"):
        ask(chat_with(server))


@pytest.mark.parametrize(
    "answer",
    [error(400, "too long"), Answer(200, "<html>"), Answer(200, {"choices": []})],
)
def test_a_bad_answer_stops_the_run_only_if_nothing_has_worked_yet(server, answer):
    chat = chat_with(server)
    server.faults = [answer, None, answer, completion("do", "abort")]
    with pytest.raises(InputError):
        ask(chat)
    ask(chat)
    for _ in range(2):
        with pytest.raises(PolicyError):
            ask(chat)


def test_a_wrong_model_a_wrong_path_and_no_credit_stop_the_run(server):
    with pytest.raises(InputError, match="`bse` does not exist"):
        chat_with(server, model="bse").check()
    with pytest.raises(InputError, match="ends in /v1"):
        chat_with(server, url=server.url.removesuffix("/v1")).check()
    server.faults = [error(429, "quota", "insufficient_quota")]
    with pytest.raises(InputError, match="no credit"):
        chat_with(server).check()


def test_only_the_named_key_is_sent(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient\nAuthorization: Bearer ambient")
    monkeypatch.setenv("MY_KEY", f"{KEY}\r\n")
    ask(chat_with(server))
    ask(chat_with(server, key_env="MY_KEY"))
    assert "ambient" not in str(server.requests)
    assert [headers.get("authorization") for _, headers, _ in server.requests] == [None, f"Bearer {KEY}"]


def test_neither_a_redirect_nor_a_proxy_takes_a_local_request_elsewhere(server, monkeypatch):
    with VllmStandIn(replies=lambda body: "no") as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.faults = [Answer(307, "", {"Location": f"{other.url}/chat/completions"})]
        with pytest.raises(InputError, match="307"):
            ask(chat_with(server))
        assert not other.requests


def test_a_wrong_key_is_named_by_its_variable_and_never_shown(server, monkeypatch, caplog):
    with pytest.raises(InputError, match=r"\$MY_KEY is not set"):
        chat_with(server, key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", KEY)
    server.faults = [error(401, f"Incorrect key: {KEY}")]
    with caplog.at_level(logging.DEBUG), pytest.raises(InputError, match=r"key in \$MY_KEY") as caught:
        ask(chat_with(server, key_env="MY_KEY"))
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(
    "given",
    [
        {"key_env": KEY},
        {"url": f"http://me:{KEY}@127.0.0.1/v1"},
        {"url": f"http://127.0.0.1/v1?key={KEY}"},
        {"url": "127.0.0.1:8000"},
        {"url": "http://127.0.0.1:port/v1"},
    ],
)
def test_settings_take_no_key_and_no_broken_address(given):
    with pytest.raises(ValidationError) as caught:
        Endpoint(**given)
    assert KEY not in str(caught.value)


def test_the_rate_limit_spaces_every_try_of_every_thread(server):
    chat = chat_with(server, requests_per_minute=600, retries=1)
    server.faults = [error(503, "busy", retry_after_ms=1)]
    started = time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, [chat] * 4))
    assert len(server.requests) == 5
    assert time.monotonic() - started >= 0.4


def test_as_many_requests_as_the_concurrency_are_under_way_and_no_more():
    pair, inside, seen = threading.Barrier(2, timeout=30), [], []

    def reply(body):
        inside.append(body)
        pair.wait()
        time.sleep(0.05)
        seen.append(len(inside))
        inside.pop()
        return "yes"

    with VllmStandIn(replies=reply) as server, ThreadPoolExecutor(6) as pool:
        list(pool.map(ask, [chat_with(server, concurrency=2)] * 6))
    assert max(seen) == 2


def test_a_judge_that_hangs_is_left_alone_for_a_while(server):
    chat, over = Chat(server.endpoint(model="base", timeout_s=1), rests=True), threading.Event()
    server.faults.append(lambda: over.wait(30) and completion("late"))
    for _ in range(3):
        with pytest.raises(PolicyError, match="no reply"):
            chat.check()
    over.set()
    assert len(server.bodies()) == 1
    time.sleep(1)
    chat.check()


def test_a_server_that_is_presumed_sound_is_only_trouble_at_its_first_use(server):
    (chat := chat_with(server)).presume_sound()
    server.faults.append(error(400, "too long"))
    with pytest.raises(PolicyError, match="too long"):
        chat.check()
