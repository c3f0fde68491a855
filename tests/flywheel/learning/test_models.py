import json
import os
import subprocess
import sys
from dataclasses import fields, replace
from itertools import pairwise

import pytest

from anomaly_taxonomy.assess import assess
from device_farm.drivers.connect import Route
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from device_farm.store.devices import Registration
from flywheel.config import Config
from flywheel.learning.model_card import card, scores_of
from flywheel.learning.models import find_model, identity
from flywheel.learning.shipping import vllm_command
from flywheel.running.history import Turn
from flywheel.workspace import Workspace
from tests.kit import builtin, play, task_of


@pytest.fixture
def workspace():
    with Workspace() as workspace:
        yield workspace


def weights(folder, **config):
    folder.mkdir(parents=True)
    name = "adapter_config.json" if "base_model_name_or_path" in config else "config.json"
    (folder / name).write_text(json.dumps(config))
    (folder / "model.safetensors").touch()
    return folder


@pytest.fixture
def base(tmp_path):
    return weights(tmp_path / "my base", text_config={"max_position_embeddings": 8192})


@pytest.fixture
def adapter(workspace, base):
    config = Config(model={"lora": {"rank": 24}, "processor": {"do_image_splitting": False}})
    workspace.history.begin_run("run", "mark", config.model_dump_json())
    return weights(workspace.runs / "run" / "turn-0" / "sft", base_model_name_or_path=str(base), r=24)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The names that were asked for."""
    asked, snapshot = [], weights(tmp_path / "models--Maker--Model" / "snapshots" / "abc")

    def snapshot_download(name, allow_patterns, **_):
        asked.append((name, "*.safetensors" in allow_patterns))
        if name != "Maker/Model":
            raise OSError("404")
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    return asked


def test_an_adapter_is_found_and_changes_its_identity_with_its_base(workspace, base, adapter):
    assert find_model(workspace, "run/turn-0/sft") == find_model(workspace, adapter) == adapter
    before = identity(adapter)
    os.utime(base / "model.safetensors", (1, 1))
    assert identity(adapter) != before


def test_a_hub_name_is_fetched_but_a_slip_in_a_local_name_is_not_sent(workspace, adapter, hub):
    assert identity(find_model(workspace, "Maker/Model")) == ["Maker/Model", "abc"]
    with pytest.raises(InputError, match="Hugging Face does not give it"):
        find_model(workspace, "Maker/Modle")
    for slip in ("run/turn-9", "rnu", "./no/folder"):
        with pytest.raises(InputError, match="is not a transformers folder"):
            find_model(workspace, slip)
    assert [name for name, _ in hub] == ["Maker/Model", "Maker/Modle"]


def flags_in(arguments):
    return dict(pairwise(arguments))


def test_an_adapter_is_served_over_its_base_with_its_runs_settings(workspace, base, adapter):
    command = vllm_command(workspace, "run/turn-0/sft", gpus=4)
    flags = flags_in(command.arguments)
    assert (flags["serve"], flags["--host"], flags["--max-model-len"]) == (str(base), "127.0.0.1", "8192")
    assert json.loads(flags["--lora-modules"]) == {"name": command.model, "path": str(adapter)}
    assert json.loads(flags["--mm-processor-kwargs"]) == {"do_image_splitting": False}
    assert (flags["--max-lora-rank"], flags["--api-server-count"]) == ("32", "1")
    assert command.environment["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] == "1"
    assert command.environment["GLOO_SOCKET_IFNAME"] == command.environment["NCCL_SOCKET_IFNAME"] == "lo"


def test_a_plain_client_that_asks_for_the_configs_model_gets_the_adapter(workspace, base, adapter):
    command = vllm_command(workspace, adapter, config=Config(server={"kind": "openai", "model": "agent"}))
    flags = flags_in(command.arguments)
    assert (json.loads(flags["--lora-modules"])["name"], flags["--served-model-name"]) == ("agent", str(base))


def test_the_extra_runs_vllm_in_an_environment_of_its_own(workspace, base, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("FLYWHEEL_VLLM", raising=False)
    assert vllm_command(workspace, base).arguments[:2] == ["vllm", "serve"]
    (tmp_path / "uv").touch()
    assert vllm_command(workspace, base).arguments[:3] == [str(tmp_path / "uv"), "tool", "run"]


def test_a_hub_model_is_served_by_name_without_fetching_its_weights(workspace, hub):
    command = vllm_command(workspace, "Maker/Model")
    assert (command.model, hub) == ("Maker/Model", [("Maker/Model", False)])
    assert "--enable-lora" not in command.arguments


def test_with_no_model_named_the_configs_own_is_served(flywheel, base):
    said = flywheel("model", "serve", "qwen3-vl-4b", f"model.pretrained={base}", "--print")
    assert f"serve '{base}'" in said and "--max-lora-rank 32" in said
    assert "model.pretrained" in flywheel("model", "serve", "--print", status=2)


def test_a_runs_settings_can_be_mended_until_its_first_turn_begins(workspace):
    history = workspace.history
    for mark, seed in (("a slip", 1), ("mended", 2)):
        history.begin_run("run", mark, Config(seed=seed).model_dump_json())
    history.begin_turn("run", 0)
    with pytest.raises(InputError, match="other settings"):
        history.begin_run("run", "later", Config(seed=3).model_dump_json())
    assert history.settings("run")["seed"] == 2


def test_serve_starts_just_what_it_prints_and_keeps_the_key_off_the_line(base, tmp_path, monkeypatch):
    program = tmp_path / "own vllm"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$VLLM_API_KEY" "$VLLM_NO_USAGE_STATS" "$@"\n')
    monkeypatch.setenv("MY_KEY", "sk-4f9a")
    command = [sys.executable, "-m", "flywheel", "model", "serve", base, "--vllm", program, "--memory", "0.4"]
    command += ["server={url: 'http://localhost:8123/v1', key_env: MY_KEY}"]

    def run(*words):
        return subprocess.run(words, capture_output=True, text=True)

    missing = run(*command)
    assert missing.returncode == 2 and "pip install 'vllm" in missing.stderr
    program.chmod(0o755)
    started, line = run(*command).stdout, run(*command, "--print").stdout
    assert run("sh", "-c", line).stdout == started
    assert started.splitlines()[:2] == ["sk-4f9a", "1"] and "sk-4f9a" not in line
    flags = flags_in(started.splitlines())
    assert (flags["--port"], flags["--gpu-memory-utilization"]) == ("8123", "0.4")


def test_a_card_has_only_the_scores_of_its_own_weights_and_names_the_phones(workspace):
    workspace.history.begin_run("run", "mark", Config().model_dump_json())
    nothing = {field.name: {} if "dict" in str(field.type) else 0 for field in fields(Turn)}
    scores = {"held_out_success": 0.625, "held_out_tasks": 9, "held_out_unscored": 1}
    for number in (0, 1):
        models = {"candidate": f"run/turn-{number}/sft", "best": "run/turn-0/sft", "promotion": ""}
        given = nothing | scores | models | {"turn": number, "promoted": not number}
        workspace.history.begin_turn("run", number)
        turn = Turn(**given | {"unseen_template_success": None})
        workspace.history.end_turn("run", turn)
    info = replace(VirtualPhone("R5C").info(), model="<b>Pixel</b> 8")
    workspace.devices.add(Registration(Route("R5C"), info))
    for member, serial in enumerate(("virtual-3", "R5C")):
        task, phone = task_of(next(iter(builtin())), "held_out"), VirtualPhone(serial)
        workspace.record(assess(play(task, phone=phone, group="run/turn-0/held-out/0", member=member)))

    text = card("agent", "Maker/Model", "pixels", scores_of(workspace, "run/turn-0/sft"), sees=True)
    assert "| Held-out tasks | 62.5% |" in text and "8 held-out tasks" in text
    assert "1 × virtual phone" in text and r"1 × \<b\>Pixel\</b\> 8 (Android 14)" in text
    assert "Unseen templates" not in text
    assert scores_of(workspace, "run/turn-1/sft") is None
