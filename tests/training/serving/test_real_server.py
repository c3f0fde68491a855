"""A real model behind a real server, on a virtual phone."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.endpoint import Endpoint
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from tests.kit import builtin, task_of
from training.dialects.pixels import PixelsDialect
from training.policies.folders import download
from training.policies.served import ServedPolicy


@pytest.fixture
def smolvlm(tmp_path, spare_ports):
    pytest.importorskip("fastapi"), pytest.importorskip("uvicorn")
    try:
        weights = download("HuggingFaceTB/SmolVLM-256M-Instruct")
    except InputError as error:
        pytest.skip(str(error))
    from transformers import AutoProcessor

    # Its own processor cuts a screenshot into nine or more tiles, which takes a CPU half a minute.
    folder, port = tmp_path / "smolvlm", spare_ports(1)
    whole = {"do_image_splitting": False, "size": {"longest_edge": 512}}
    AutoProcessor.from_pretrained(weights, **whole).save_pretrained(folder)
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (folder / name).symlink_to(weights / name)
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    quiet = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    endpoint = Endpoint(url=f"http://127.0.0.1:{port}/v1", model=str(folder), retries=0, reply_price=1e6)
    with subprocess.Popen(command, env=os.environ | quiet) as server:
        try:
            while not _answers(endpoint):
                assert server.poll() is None
                time.sleep(0.3)
            yield endpoint
        finally:
            server.terminate()


def _answers(endpoint):
    try:
        Chat(endpoint).request("models")
    except InputError:
        return False
    return True


class Questioned(PixelsDialect):
    """Untrained, the model knows no dialect, but it can name an app, which is then opened."""

    def prompt(self, prefix):
        [message] = super().prompt(prefix)
        question = {"type": "text", "text": "Which app should I open to add an event? Answer with one word."}
        return [{"role": "user", "content": [message["content"][-1], question]}]

    def parse(self, reply, screen):
        return super().parse(f"open {reply.strip(' .')}", screen)


def test_smolvlm_acts_on_a_virtual_phone_through_transformers_serve(smolvlm):
    task = task_of(next(name for name in builtin() if name.startswith("calendar")))
    job = Job("g", 0, task.model_copy(update={"max_steps": 1}))
    policy = ServedPolicy(smolvlm, Questioned(), "smolvlm", temperature=0, max_tokens=8)
    episode = run_episode(VirtualPhone(), job, policy, screenshots=True)
    [step] = episode.steps
    assert (step.screen.app, episode.last_screen.app) == ("com.android.launcher3", "com.android.calendar")
    assert step.reply.prompt_tokens > 64, "the screenshot alone takes 64 tokens"
    assert step.reply.cost == step.reply.reply_tokens > 0
