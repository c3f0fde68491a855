"""The whole stage, on one task whose demonstrations answered wrongly more often than rightly."""

import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch

from anomaly_taxonomy.endpoint import Endpoint
from device_farm.errors import InputError
from tests.training.agentic.shelf import ELEMENTS, TEXT, train
from tests.training.kit import PIXELS, Killed, change, log_of, weights
from tests.vllm_server import VllmStandIn
from training.agentic_settings import AgenticRlSettings
from training.policies.checkpoint import Checkpoint
from training.policies.vllm import VllmServer
from training.settings import ComputeSettings, LoraSettings
from training.stages.agentic import learner
from training.stages.agentic.versions import Versions, with_adapter
from training.stopping import Stopped

LORA = TEXT.model_copy(update={"lora": LoraSettings(rank=4), "gradient_checkpointing": True})
SHORT = AgenticRlSettings(iterations=3, groups=2, staleness=0, learning_rate=3e-4, kl=0.1)
_KILLED_AFTER_SAVING_VERSION_2 = """
import os, signal, sys
from pathlib import Path
from tests.training.agentic.shelf import train
from training.agentic_settings import AgenticRlSettings
from training.stages import sharding

def save(checkpoint, folder, save=sharding.save):
    save(checkpoint, folder)
    if folder.name == "version-2":
        os.kill(os.getpid(), signal.SIGKILL)

sharding.save = save
train(Path(sys.argv[1]), Path(sys.argv[2]), AgenticRlSettings.model_validate_json(sys.argv[3]))
"""


def untimed(folder):
    return [entry | {"phone_use": 0} for entry in log_of(folder)]


def test_it_cures_the_habit_and_stops_when_nothing_is_left_to_learn(habit, tmp_path, caplog):
    settings = AgenticRlSettings(iterations=50, groups=2, patience=4, learning_rate=2e-3)
    reported = []
    shelf = train(habit, tmp_path, settings, report=reported.append)
    assert reported == log_of(tmp_path / "out") and len(shelf.shown) == len(reported) < 50
    assert reported[0]["success"] < 0.6 and reported[-1]["success"] > 0.85
    assert "passes these tasks every time" in caplog.text
    named = {"reward", "kl", "clip_fraction", "entropy", "staleness", "dropped_groups", "phone_use"}
    assert named <= reported[0].keys()
    assert [path.name for path in tmp_path.iterdir() if path.name.startswith(".")] == []


def test_a_policy_that_always_fails_ends_the_stage_with_the_cure(habit, tmp_path, caplog):
    mute = TEXT.model_copy(update={"max_reply_tokens": 1})
    shelf = train(habit, tmp_path, AgenticRlSettings(iterations=100, patience=5), model=mute)
    assert len(shelf.played) == 5 * 4 and "teach it more with SFT first" in caplog.text
    assert torch.equal(weights(tmp_path / "out"), weights(habit))


def test_kills_and_stops_change_nothing_and_no_episode_is_played_twice(habit, tmp_path):
    whole, cut = train(habit, tmp_path / "whole", SHORT), tmp_path / "cut"

    def die_in_the_second_group(job):
        if (job.group, job.member) == ("1", 2):
            raise Killed

    with pytest.raises(Killed):
        train(habit, cut, SHORT, shelf={"before_episode": die_in_the_second_group})
    command = [sys.executable, "-c", _KILLED_AFTER_SAVING_VERSION_2, habit, cut, SHORT.model_dump_json()]
    assert subprocess.run(command, cwd=Path(__file__).parents[3]).returncode == -signal.SIGKILL
    with pytest.raises(Stopped, match="spent"):
        train(habit, cut, SHORT, shelf={"stop_after": 1})
    stored = len(list((cut / "episodes").iterdir()))
    assert train(habit, cut, SHORT).played == whole.played[stored:] != []

    assert change(habit, tmp_path / "whole/out", cut / "out") < 1e-3
    assert untimed(cut / "out") == [
        pytest.approx(entry, abs=1e-4) for entry in untimed(tmp_path / "whole/out")
    ]


def test_a_failed_update_is_raised_and_made_again(habit, tmp_path, monkeypatch):
    def out_of_memory(*_):
        raise torch.OutOfMemoryError

    settings = SHORT.model_copy(update={"iterations": 1})
    with monkeypatch.context() as patch, pytest.raises(InputError, match="micro_batch_tokens"):
        patch.setattr(learner, "token_losses", out_of_memory)
        train(habit, tmp_path, settings)
    assert train(habit, tmp_path, settings).played == []
    assert log_of(tmp_path / "out")[0]["updates"] == 2


@pytest.mark.parametrize("acting", ["full weights", "adapter", "vllm"])
def test_the_trainer_finds_each_version_as_likely_as_its_rollouts_did(
    acting, seeing_habit, tmp_path, monkeypatch
):
    gaps = []

    def token_losses(likely, *more, token_losses=learner.token_losses):
        gaps.append((likely.old - likely.rollout).abs().max().item())
        return token_losses(likely, *more)

    monkeypatch.setattr(learner, "token_losses", token_losses)
    settings = SHORT.model_copy(update={"iterations": 2, "temperature": 1.2, "learning_rate": 2e-3})
    model = TEXT if acting == "full weights" else LORA
    with VllmStandIn(seeing_habit) as stand_in:
        server = VllmServer(stand_in.endpoint()) if acting == "vllm" else None
        train(seeing_habit, tmp_path, settings, model=model, dialect=PIXELS, server=server)
    first, second = log_of(tmp_path / "out")
    assert len(gaps) >= 4 and max(gaps) < 1e-3
    assert second["kl_to_start"] > 1e-4 and first["prompt_mismatch"] == 0
    if server:
        changes = [
            (path.split("/")[-1], body["lora_name"]) for path, _, body in stand_in.requests if "lora" in path
        ]
        assert [route for route, _ in changes] == ["load_lora_adapter", "unload_lora_adapter"] * 2
        assert len({name for _, name in changes}) == 2 and stand_in.adapters == {}


def test_full_weights_with_vllm_are_refused_with_the_cure():
    with pytest.raises(InputError, match=r"set model\.lora"):
        Versions("v", TEXT, ELEMENTS, 1, VllmServer(Endpoint(url="http://127.0.0.1:1/v1")))


def test_versions_of_an_adapter_share_one_base(habit, tmp_path):
    trained = Checkpoint.load(habit, LORA, trainable=True)
    trained.save(tmp_path / "old")
    old = with_adapter(trained, tmp_path / "old")
    own = set(old.model.parameters()) - set(trained.model.parameters())
    assert own == {weight for name, weight in old.model.named_parameters() if "lora_" in name}
    assert any(weight.requires_grad for weight in trained.model.parameters())


IN_SMALL_PASSES = SHORT.model_copy(update={"micro_batch_tokens": 150})


@pytest.fixture(scope="module")
def alone(seeing_habit, tmp_path_factory):
    """One worker's checkpoint, and the episodes in each of its iterations."""
    shelf = train(seeing_habit, folder := tmp_path_factory.mktemp("alone"), IN_SMALL_PASSES, dialect=PIXELS)
    return folder / "out", [len(played) for played in shelf.shown]


@pytest.mark.parametrize("fsdp", [False, True])
def test_two_workers_make_one_workers_update(fsdp, alone, seeing_habit, tmp_path, ray_instance):
    run = partial(train, seeing_habit, tmp_path, IN_SMALL_PASSES, dialect=PIXELS)
    (expected, episodes), two = alone, ComputeSettings(workers=2, fsdp=fsdp)
    if fsdp:
        # They make the middle iteration, so the optimiser must both go into shards and come out of them.
        # Each stop comes when the next iteration has played one group.
        with pytest.raises(Stopped):
            run(shelf={"stop_after": episodes[0] + SHORT.group_size})
        with pytest.raises(Stopped):
            run(shelf={"stop_after": episodes[1]}, compute=two)
        assert len(run().shown) == 1
    else:
        run(compute=two)
    assert untimed(tmp_path / "out") == [pytest.approx(entry, abs=1e-3) for entry in untimed(expected)]
    assert change(seeing_habit, expected, tmp_path / "out") < 0.01
