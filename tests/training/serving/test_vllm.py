import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from device_farm.episodes.records import Prefix
from device_farm.errors import InputError, PolicyError
from device_farm.sim.phone import VirtualPhone
from tests.vllm_server import VllmStandIn, completion, error
from training.dialects.elements import ElementsDialect
from training.policies.served import ServedPolicy
from training.policies.vllm import VllmServer

PREFIX = Prefix("Open the clock", (), VirtualPhone().observe(screenshot=False), seed=2**63 + 5)


def adapter(folder, base="base", rank=8):
    folder.mkdir()
    config = {"base_model_name_or_path": base, "r": rank, "lora_alpha": 1, "target_modules": ["q_proj"]}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    (folder / "adapter_model.safetensors").touch()
    return folder


def stand_in(**flags):
    return VllmStandIn(replies=lambda body: f"answer {body['model'].partition('@')[0]}", **flags)


def policy(vllm, version):
    return vllm.policy(version, ElementsDialect(), temperature=0.7, max_tokens=30)


def test_each_version_answers_for_itself_until_it_is_unloaded(tmp_path):
    with stand_in() as server:
        vllm = VllmServer(server.endpoint())
        for version in ("v1", "v2"):
            vllm.load(adapter(tmp_path / version), version)
        vllm.load(tmp_path / "v2", "v2")
        policies = [policy(vllm, version) for version in (None, "v1", "v2")]
        replies = [each.act([PREFIX])[0] for each in policies]
        assert [(r.actor, r.action.text) for r in replies] == [("base", "base"), ("v1", "v1"), ("v2", "v2")]
        assert (replies[1].token_ids, replies[1].logprobs) == ((*b"answer v1", 256), (-0.25,) * 10)
        assert len(server.bodies("load_lora_adapter")) == 2
        vllm.unload("v1")
        assert list(server.adapters.values()) == [str(tmp_path / "v2")]
        with pytest.raises(PolicyError, match="v1 is not loaded"):
            policies[1].act([PREFIX])


def test_a_restarted_server_gets_the_adapter_again_once(tmp_path):
    with stand_in() as server:
        vllm = VllmServer(server.endpoint())
        vllm.load(adapter(tmp_path / "a"), "v1")
        acting = policy(vllm, "v1")
        server.stop()
        with pytest.raises(PolicyError):
            acting.act([PREFIX])
        vllm.load(adapter(tmp_path / "b"), "v2")
        server.start()
        with ThreadPoolExecutor(4) as pool:
            assert {reply.action.text for [reply] in pool.map(acting.act, [[PREFIX]] * 4)} == {"v1"}
        assert len(server.bodies("load_lora_adapter")) == 2
        assert policy(vllm, "v2").act([PREFIX])[0].action.text == "v2"
        server.restart()
        vllm.unload("v1")
        server.logprobs_mode = "raw_logprobs"
        with pytest.raises(InputError, match="logprobs-mode"):
            policy(vllm, "v2").act([PREFIX])


def test_what_a_killed_run_left_on_the_server_is_not_taken_for_new_weights(tmp_path):
    with stand_in() as server:
        folder = adapter(tmp_path / "a")
        VllmServer(server.endpoint()).load(folder, "v1")
        os.utime(folder / "adapter_model.safetensors", (1, 1))
        vllm = VllmServer(server.endpoint())
        vllm.load(folder, "v1")
        policy(vllm, "v1").act([PREFIX])
        assert list(server.adapters).index(server.bodies()[-1]["model"]) == 1


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ({"logprobs_mode": "raw_logprobs"}, "--logprobs-mode processed_logprobs"),
        ({"runtime_lora": False}, "VLLM_ALLOW_RUNTIME_LORA_UPDATING"),
        ({"max_lora_rank": 1}, "greater than max_lora_rank"),
        ({"model": "other"}, "serves other, and this model needs base"),
        ({"key": "secret"}, "key_env"),
    ],
)
def test_a_server_started_wrongly_is_refused_with_the_cure(tmp_path, flags, cure):
    with stand_in(**flags) as server, pytest.raises(InputError, match=cure):
        VllmServer(server.endpoint()).load(adapter(tmp_path / "a"), "v1")


def test_a_server_that_cannot_see_the_folder_and_full_weights_are_explained(tmp_path):
    with stand_in() as server:
        vllm = VllmServer(server.endpoint())
        vllm.check()
        server.faults = [None, None, error(404, "Loading lora v1 failed: No adapter found for <path>")]
        with pytest.raises(InputError, match="same path"):
            vllm.load(adapter(tmp_path / "a"), "v1")
        with pytest.raises(InputError, match="not a LoRA adapter"):
            vllm.load(tmp_path, "v1")


def test_a_hub_model_is_the_same_base_as_its_cached_copy(tmp_path):
    cached = tmp_path / "hub" / "models--Maker--Model-4B" / "snapshots" / "abc"
    cached.mkdir(parents=True)
    with stand_in(model="Maker/Model-4B", name="agent") as server:
        VllmServer(server.endpoint()).load(adapter(tmp_path / "a", str(cached)), "v1")
        assert server.adapters


def test_a_server_without_token_ids_cannot_serve_rl():
    with stand_in() as server, pytest.raises(InputError, match="each token's id"):
        server.faults = [None, completion("hello")]
        VllmServer(server.endpoint()).check()


@pytest.mark.parametrize(
    "answer",
    [completion(""), completion("done", "length"), completion(None, refusal="done"), completion("Hm.")],
)
def test_a_bad_reply_is_malformed_and_never_a_finish_but_is_paid_for(answer):
    with stand_in() as server:
        endpoint = server.endpoint(model="base", prompt_price=10_000, reply_price=100_000)
        served = ServedPolicy(endpoint, ElementsDialect(), "api", temperature=0, max_tokens=30)
        server.faults = [answer]
        [reply] = served.act([PREFIX])
        assert (reply.action, reply.cost, reply.prompt_tokens, reply.reply_tokens) == (None, 2, 100, 10)
        assert [reply.action.text for reply in served.act([PREFIX] * 3)] == ["base"] * 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"runtime_lora": False}, "VLLM_ALLOW_RUNTIME_LORA_UPDATING"),
        ({"enable_lora": False}, "--enable-lora"),
        ({"max_lora_rank": 16}, "rank 32 is greater"),
    ],
)
def test_a_server_that_would_refuse_the_adapter_is_found_out_before_there_is_one(tmp_path, flags, cause):
    with stand_in(**flags) as server, pytest.raises(InputError, match=cause):
        VllmServer(server.endpoint()).check_adapters(32, tmp_path)
    assert not any(tmp_path.iterdir())


def test_the_trial_adapter_is_not_left_on_the_server_and_need_not_fit_the_model(tmp_path):
    with stand_in() as server:
        (vllm := VllmServer(server.endpoint())).check_adapters(32, tmp_path)
        assert len(server.bodies("load_lora_adapter")) == 1 and not server.adapters
        server.faults = [None] * 3 + [error(500, "While loading LoRA, expected target modules in {'c_proj'}")]
        vllm.check_adapters(32, tmp_path)
        assert not server.faults
