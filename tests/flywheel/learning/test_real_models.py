"""The loop on what users bring: pretrained weights that read screenshots, vLLM, and other servers."""

import json
import shutil
import time
import weakref
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from safetensors.torch import load_file

from anomaly_taxonomy.assess import assess
from flywheel import api
from flywheel.api import Workspace
from flywheel.collecting.suites import Suites
from tests.kit import play, task_of
from tests.training.kit import change
from tests.vllm_server import VllmStandIn
from training.dialects.known import load_dialect
from training.dialects.visual import VisualDialect
from training.metrics import read_log
from training.policies.checkpoint import Checkpoint
from training.policies.scratch import new_qwen3_vl
from training.settings import ModelSettings
from training.stopping import Stopped

CHINESE = "builtin/chinese"
UNSOLVED = """
include: [builtin]
templates:
  - id: open.app
    instruction: "{verb} {app}."
    params: {verb: [Open, Start, Launch, Show, Run, Load], app: [Settings, Contacts, Clock, Notes, Shop]}
    setup: [input keyevent HOME]
    checks: [{app: "{app}"}]
    max_steps: 2
"""
PIXELS = ["model.dialect={name: pixels, max_pixels: 65536, history: 2}", "model.max_reply_tokens=12"]
SHORT = ["farm.virtual=4", "turns=1", "evaluation={validation: 2, held_out: 2, unseen: 0}", "bench.size=0"]


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    """Random weights, with the real processor class, and a tokenizer that has met the tasks' words."""
    folder = tmp_path_factory.mktemp("models") / "qwen"
    tasks = Suites(api.Config(tasks={"files": [CHINESE]})).demonstrations(30)
    texts = [task.instruction for task in tasks] + ["open 菜谱", "Did: tap 50 25", "type done stop"] * 30
    new_qwen3_vl(texts, ModelSettings(layers=2, width=32, vocabulary=500), 0).save(folder)
    return folder


@pytest.fixture
def unsolved(tmp_path):
    (file := tmp_path / "unsolved.yaml").write_text(UNSOLVED)
    return f"tasks.files=[{file}]"


def weights(folder):
    [file] = Path(folder).glob("*.safetensors")
    return {name: weight.tolist() for name, weight in load_file(file).items() if weight.numel() < 5000}


def episodes(scope):
    with Workspace() as workspace:
        return [workspace.episodes.get(key, screenshots=True) for key in workspace.episodes.keys(scope)]


@pytest.fixture
def no_tree(monkeypatch):
    """Whatever a dialect shows the model, or reads of its reply, it has without the tree."""

    def bare(screen):
        return replace(screen, elements=None, ocr=None, app="")

    def prompt(dialect, prefix, real=VisualDialect.prompt):
        steps = tuple(replace(step, screen=bare(step.screen)) for step in prefix.steps)
        return real(dialect, replace(prefix, steps=steps, screen=bare(prefix.screen)))

    parse = VisualDialect.parse
    monkeypatch.setattr(VisualDialect, "prompt", prompt)
    monkeypatch.setattr(VisualDialect, "parse", lambda self, reply, screen: parse(self, reply, bare(screen)))


@pytest.fixture
def loads(monkeypatch):
    """The checkpoints that are loaded, by their last two names, and whether for training.

    Training must find no earlier model in memory.
    """
    seen, alive, real = [], weakref.WeakSet(), Checkpoint.load

    def load(source, *arguments, trainable=False, **options):
        if not arguments:  # The stand-in for vLLM, which would be another process.
            return real(source)
        seen.append(("/".join(Path(source).parts[-2:]), trainable))
        assert not (trainable and alive)
        alive.add((loaded := real(source, *arguments, trainable=trainable, **options)).base)
        return loaded

    monkeypatch.setattr(Checkpoint, "load", load)
    return seen


@pytest.mark.usefixtures("ray_instance", "no_tree")
def test_qwen3_vl_makes_a_whole_turn_in_chinese_from_screenshots_alone(flywheel, qwen, loads):
    settings = [f"model.pretrained={qwen}", f"tasks.files=[{CHINESE}]", *PIXELS, *SHORT, "name=r"]
    settings += ["demonstrations.episodes=6", "collect.phone_steps=4", "bench={size: 2, trials: 1}"]
    settings += [
        "cpt={updates: 2, batch_size: 4}",
        "step_rl={updates: 2, prompts: 4, temperature: 2, micro_batch_size: 8}",
    ]
    settings += [
        "sft={updates: 90, batch_size: 8, micro_batch_size: 8, learning_rate: 0.01, optimizer: muon}"
    ]
    settings += [
        "agentic_rl={iterations: 1, groups: 1, group_size: 6, phone_steps: 400}",
        "collect.anomalous=0",
    ]
    first, second = flywheel("run", *settings, "--json")["turns"]

    with Workspace() as workspace:
        run = workspace.runs / "r"
    assert (run / "turn-0/pretrained").resolve() == qwen and (first["updates"], first["phone_steps"]) == (
        0,
        0,
    )
    assert first["held_out_success"] == 0 and first["held_out_unscored"] == second["held_out_unscored"] == 0
    stages = [
        weights(qwen),
        *(weights(run / "turn-1" / name) for name in ("cpt", "sft", "step-rl", "agentic-rl")),
    ]
    assert all(before != after for before, after in pairwise(stages))
    assert second["candidate"] == "r/turn-1/agentic-rl" and second["samples"]["demonstration"] > 20

    live = episodes("r/turn-1/agentic-rl")
    assert all("菜" in e.task.instruction or "把" in e.task.instruction for e in live)
    assert all(step.screen.screenshot and step.reply.token_ids for e in live for step in e.steps)
    assert any(step.action and step.action.app == "菜谱" for e in live for step in e.steps)
    # Once for turn 0's suites and the collection, and once more after training had freed it.
    assert loads.count(("turn-0/pretrained", False)) == 2 and loads.count(("turn-1/agentic-rl", False)) == 1
    logged = {(entry["stage"], entry["step"]): entry["figures"] for entry in read_log(run)}
    assert {f"cause.{cause}": n for cause, n in second["causes"].items()}.items() <= logged["turn", 1].items()
    assert logged["turn-1/sft", 90]["loss"] > 0


@pytest.mark.usefixtures("ray_instance")
def test_vllm_plays_each_checkpoint_of_a_run_that_has_no_solutions(flywheel, qwen, unsolved, loads):
    settings = [f"model.pretrained={qwen}", "model.lora.rank=4", unsolved, *PIXELS, *SHORT, "name=r"]
    settings += ["collect.phone_steps=3", "corrections.enabled=false", "cpt={updates: 1, batch_size: 2}"]
    with VllmStandIn(qwen) as server:
        settings += ["agentic_rl.iterations=0", f"server={{kind: vllm, url: '{server.url}'}}"]
        assert "model.lora" in flywheel("run", *settings, "model.lora=null", status=2)
        out = flywheel("run", *settings)
    assert "r/turn-1/sft is skipped. There are no samples" in out and "chat templates" not in out
    [_trial, adapter] = server.bodies("load_lora_adapter")
    assert adapter["lora_path"].endswith("r/turn-1/cpt") and server.adapters == {}
    assert {body["model"] for body in server.bodies()} == {str(qwen), adapter["lora_name"]}
    assert {e.steps[0].reply.actor for e in episodes("r/turn-1/validation")} == {"r/turn-1/cpt"}
    assert [trainable for _, trainable in loads] == [True]


def opens_the_app(body):
    if isinstance(asked := body["messages"][-1]["content"], str):
        return "yes"
    task, *did = asked[0]["text"].splitlines()
    return "done" if did else f"open {task.split()[-1].rstrip('.')}"


@pytest.fixture
def served(unsolved):
    with VllmStandIn("big-model", opens_the_app) as server:
        scoring = [
            "turns=0",
            "evaluation={held_out: 3, anomalous: 0}",
            "farm.virtual=1",
            "model.max_reply_tokens=20",
        ]
        yield (
            server,
            [unsolved, *PIXELS, *SHORT, *scoring, f"server.url={server.url}", "server.reply_price=9"],
        )


@pytest.mark.usefixtures("ray_instance")
def test_a_server_is_scored_within_a_budget_of_phone_hours(flywheel, served):
    server, settings = served
    assert "turns=0" in flywheel("run", *settings, "turns=1", status=2)
    stopped = flywheel("run", *settings, "budget.phone_hours=1e-9", "--json")
    assert (stopped["turns"], stopped["checkpoint"]) == ([], None) and "phone-hours" in stopped["stopped"]
    assert 0 < len(episodes(stopped["run"])) < 3

    with VllmStandIn("big-model", opens_the_app) as moved:
        changes = [
            f"server.url={moved.url}",
            "budget.phone_hours=1",
            "compute.workers=2",
            "metrics.episodes=1",
        ]
        result = flywheel("run", *settings, *changes, "--json")
    assert (result["run"], result["stopped"]) == (stopped["run"], None)
    played = episodes(result["run"])
    assert result["turns"][0]["held_out_success"] == 1 and len(played) == 3
    [spent] = [spent for spent in result["spent"] if spent["work"] == "held-out"]
    assert spent["phone_seconds"] == pytest.approx(sum(e.seconds for e in played)) and spent["cost"] > 0

    server.name = "another-model"
    assert flywheel("run", *settings, "budget.deadline=2020-01-01", "--json")["run"] != result["run"]


@pytest.mark.usefixtures("ray_instance")
def test_a_dry_run_plays_nothing_and_rests_on_what_a_servers_rollout_measured(flywheel, served):
    server, settings = served

    def estimates():
        return {e["name"]: e for e in flywheel("run", *settings, "--dry-run", "--json")["estimates"]}

    assert "assumed" in estimates()["phone-hours"]["rests_on"] and len(server.bodies()) == 1
    rollout = flywheel("rollout", *settings, "collect.anomalous=0", "--count", 10, "--json")
    assert (rollout["success"], rollout["samples"]) == (1, {"passed": 20}) and rollout["cost"] > 0
    measured, seconds = estimates(), sum(episode.seconds for episode in episodes(rollout["scope"]))
    assert measured["phone steps"]["value"] == 6 and "last 10 episodes" in measured["phone-hours"]["rests_on"]
    assert measured["phone-hours"]["value"] == pytest.approx(6 * seconds / 20 / 3600)
    assert measured["API cost"]["value"] == pytest.approx(6 * 20 * 9 / 1e6)


@pytest.mark.usefixtures("ray_instance")
def test_a_dry_run_sizes_a_model_without_its_weights_and_names_every_fault(flywheel, qwen, loads, tmp_path):
    with VllmStandIn("other-weights", lambda body: "done") as server:
        settings = [f"model.pretrained={qwen}", "model.lora.rank=4", *PIXELS, *SHORT, "data.scopes=[typo]"]
        settings += [f"server={{kind: vllm, url: '{server.url}'}}"]
        found = flywheel("run", *settings, "--dry-run", "--json", status=2)
    failed = {check["name"]: check["detail"] for check in found["checks"] if check["status"] == "fail"}
    assert list(failed) == ["servers", "data"] and "serves other-weights" in failed["servers"]
    assert loads == [] and not (tmp_path / "workspace").exists()
    assert {"memory for each trainer", "memory for vLLM"} <= {e["name"] for e in found["estimates"]}


def test_sizes_are_those_of_the_loaded_model(qwen):
    from training.sizes import measure

    chat = load_dialect("pixels").prompt(play(task_of("contacts.city"), screenshots=True).prefix(0))
    for settings in (ModelSettings(), ModelSettings(lora={"rank": 4})):
        size, [tokens] = measure(qwen, settings, [chat])
        loaded = Checkpoint.load(qwen, settings, trainable=True)
        assert size.trained == sum(w.numel() for w in loaded.model.parameters() if w.requires_grad)
        assert tokens == len(loaded.encode([chat])[0].ids)


@pytest.fixture
def recorded():
    with Workspace() as workspace:
        workspace.record(assess(play(task_of("contacts.city"), screenshots=True)))
        yield workspace


def test_stages_alone_give_pretrained_weights_their_own_defaults(flywheel, qwen, recorded, tmp_path):
    first = ["--model", qwen, *PIXELS, "model.lora.rank=4", "cpt={updates: 2, batch_size: 2}"]
    flywheel("train", "cpt", "--out", tmp_path / "cpt", *first)
    # The dialect and the adapter now come with the checkpoint.
    flywheel("train", "sft", "--model", tmp_path / "cpt", "--out", tmp_path / "sft", "sft.updates=3")
    log = [json.loads(line) for line in (tmp_path / "sft/metrics.jsonl").read_text().splitlines()]
    assert max(entry.get("learning_rate", 0) for entry in log) == pytest.approx(1e-4)
    assert json.loads((tmp_path / "sft/model-settings.json").read_text())["dialect"]["name"] == "pixels"
    assert weights(tmp_path / "sft").keys() == weights(tmp_path / "cpt").keys()
    assert "model.pretrained" in flywheel("train", "sft", "--out", tmp_path / "new", *PIXELS, status=2)


def test_a_deadline_stops_a_stage_midway_and_it_carries_on_in_less_memory(
    qwen, recorded, tmp_path, monkeypatch
):
    steps, now = [], time.time

    def progress(work, done, total):
        steps.append(done)
        monkeypatch.setattr(time, "time", lambda: now() + 7200 * (done == 2))

    def train(out, *more):
        settings = [f"model.pretrained={qwen}", *PIXELS, "sft={updates: 5, batch_size: 2}", *more]
        return api.train_sft(recorded, recorded.config(None, settings), out, progress=progress)

    with pytest.raises(Stopped, match="deadline"):
        train(out := tmp_path / "sft", "budget.hours=1")
    assert steps == [1, 2] and not out.exists()
    monkeypatch.setattr(time, "time", now)
    resumed = shutil.move(train(out, "sft.micro_batch_size=1"), tmp_path / "resumed")
    assert steps == [1, 2, 3, 4, 5]
    assert change(qwen, train(out), resumed) < 0.01


def test_a_teacher_is_asked_once_for_each_sample_that_lacks_reasoning(flywheel, qwen, recorded, tmp_path):
    settings = [f"model.pretrained={qwen}", "model.dialect={name: autoglm, max_pixels: 65536}"]
    with VllmStandIn("teacher", lambda body: "It is on this screen.") as teacher:
        settings += [f"teacher.url={teacher.url}", "sft={updates: 1, batch_size: 2}"]
        flywheel("train", "sft", "--out", tmp_path / "sft", *settings)
    assert len(teacher.bodies()) == 2
