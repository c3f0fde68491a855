"""A small random Qwen3-VL with an adapter: behind the stand-in server, and exported."""

import json
import re
import subprocess
import sys

import pytest
import torch

from device_farm.episodes.records import Prefix
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from flywheel.config import Config
from flywheel.learning.checkpoints import settings_for
from flywheel.learning.shipping import example_prefix, export_model
from flywheel.running.preflight import check_prompts
from flywheel.workspace import Workspace
from tests.vllm_server import VllmStandIn
from training.dialects.known import load_dialect
from training.policies.checkpoint import Checkpoint
from training.policies.local import LocalPolicy
from training.policies.sampling import sample
from training.policies.scratch import new_checkpoint, new_qwen3_vl
from training.policies.vllm import VllmServer
from training.settings import ModelSettings

SETTINGS = ModelSettings(
    dialect={"name": "gui-owl-1.5", "max_pixels": 70_000}, lora={"rank": 4}, layers=2, max_reply_tokens=10
)
DIALECT = load_dialect(SETTINGS.dialect)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights") / "base"
    made = new_qwen3_vl([DIALECT.system_prompt()], SETTINGS, seed=0)
    made.model.generation_config.update(do_sample=True, top_k=20, top_p=0.8, repetition_penalty=1.5)
    made.save(folder)
    return folder


@pytest.fixture(scope="module")
def adapter(base):
    checkpoint = Checkpoint.load(base, SETTINGS, trainable=True)
    torch.manual_seed(0)
    for name, weight in checkpoint.model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.1)
    checkpoint.save(base.with_name("adapter"))
    return base.with_name("adapter")


def greedy(folder, settings=SETTINGS, prefixes=None):
    dialect, checkpoint = load_dialect(settings.dialect), Checkpoint.load(folder, settings)
    policy = LocalPolicy(checkpoint, dialect, "local", temperature=0, max_tokens=settings.max_reply_tokens)
    return [reply.text.strip() for reply in policy.act(prefixes or [example_prefix()])]


def test_the_servers_log_probabilities_are_the_trainers_despite_the_models_own_sampling(base, adapter):
    prefix = example_prefix()
    with VllmStandIn(base) as server:
        vllm = VllmServer(server.endpoint())
        vllm.load(adapter, "v1")
        [reply] = vllm.policy("v1", DIALECT, temperature=0.7, max_tokens=10).act([prefix])

    def scored(folder):
        checkpoint = Checkpoint.load(folder, SETTINGS)
        [prompt] = checkpoint.encode([DIALECT.prompt(prefix)])
        assert (len(prompt.ids), len(prompt.pictures)) == (reply.prompt_tokens, 2)
        return checkpoint.logprobs([prompt], [reply.token_ids], 0.7).logprobs[0].tolist()

    assert scored(adapter) == pytest.approx(reply.logprobs, abs=1e-4)
    assert scored(base) != pytest.approx(reply.logprobs, abs=1e-2)


def test_a_server_that_reads_prompts_otherwise_than_the_trainer_is_noticed_before_any_episode(base):
    with VllmStandIn(base) as server:
        served = {"kind": "vllm", "url": server.url}
        assert check_prompts(Config(model=SETTINGS, server=served), base) == []
        smaller = SETTINGS.model_copy(
            update={"processor": {"size": {"shortest_edge": 1024, "longest_edge": 20_000}}}
        )
        [warning] = check_prompts(Config(model=smaller, server=served), base)
    assert "'<|image_pad|><|image_pad|><|image_pad|>' for '<|vision_end|>" in warning


def test_a_reply_ends_at_any_end_token_of_the_model_as_on_vllm(base):
    checkpoint = Checkpoint.load(base, SETTINGS)
    prompts = checkpoint.encode([DIALECT.prompt(example_prefix())])
    [free] = sample(checkpoint, prompts, [0], temperature=1, max_tokens=3)
    checkpoint.model.generation_config.eos_token_id = [checkpoint.tokens.end, free.ids[1]]
    [ended] = sample(checkpoint, prompts, [0], temperature=1, max_tokens=3)
    assert (free.ended, ended.ended, ended.ids) == (False, True, free.ids[:2])


def test_transformers_alone_gets_the_same_replies_from_an_export(base, adapter, tmp_path):
    text_settings = ModelSettings(layers=1, max_reply_tokens=10)
    new_checkpoint(["tap Settings"], text_settings, 0).save(tmp_path / "decoder")
    with Workspace(create=False) as workspace:
        export_model(workspace, adapter, tmp_path / "vision", config=Config(model=SETTINGS))
        export_model(workspace, tmp_path / "decoder", tmp_path / "text", config=Config(model=text_settings))
    expected = [*greedy(adapter), *greedy(tmp_path / "decoder", text_settings)]
    assert expected[0] != greedy(base)[0]

    ours = ("flywheel", "training", "anomaly_taxonomy", "device_farm", "peft")
    script = [f"import os, sys; sys.modules.update(dict.fromkeys({ours}))"]
    script += ["print = lambda text, show=print: show(ascii(text))"]
    for folder, reply in zip((tmp_path / "vision", tmp_path / "text"), expected, strict=True):
        [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
        script += [f"os.chdir({str(folder)!r})", code]
        assert json.loads((folder / "agent.json").read_text())["example"]["reply"] == reply
        assert not any(str(tmp_path.parent).encode() in file.read_bytes() for file in folder.iterdir())
    alone = subprocess.run([sys.executable, "-I", "-c", "\n".join(script)], capture_output=True, text=True)
    assert alone.stdout.splitlines() == list(map(ascii, expected)), alone.stderr


def test_an_export_carries_the_settings_that_prompt_it_as_before(adapter, tmp_path):
    prompt = tmp_path / "mine.txt"
    prompt.write_text("A screen of {width} by {height}. {extension}")
    spoken = SETTINGS.dialect.model_copy(update={"prompt_file": prompt, "images": 1})
    settings, out = SETTINGS.model_copy(update={"dialect": spoken}), tmp_path / "out"
    prefix = Prefix("打开时钟", (), VirtualPhone(size=(720, 1280)).observe())
    with Workspace(create=False) as workspace:
        with pytest.raises(InputError, match="dialect is not known"):
            export_model(workspace, adapter, out)
        export_model(workspace, adapter, out, config=Config(model=settings))
        with pytest.raises(InputError, match="in use"):
            export_model(workspace, adapter, out, config=Config(model=settings))
        before = load_dialect(spoken).prompt(prefix), greedy(adapter, settings, [prefix])
        prompt.unlink()
        shipped = settings_for(out.rename(moved := tmp_path / "moved"), Config()).model
    assert (load_dialect(shipped.dialect).prompt(prefix), greedy(moved, shipped, [prefix])) == before
    agent = json.loads((moved / "agent.json").read_text())
    assert agent["coordinates"]["unit"] == "0 to 1000 along each side"
    assert (agent["image"]["factor"], agent["image"]["max_pixels"]) == (32, 70_000)
