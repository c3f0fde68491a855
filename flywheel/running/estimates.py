"""What a run will take. Each estimate says what it rests on, since some rest on little."""

import io
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal

from PIL import Image

from device_farm.actions import Action
from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.screen import Element, Screen
from device_farm.tasks.task import Task
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.workspace import Workspace

if TYPE_CHECKING:
    from training.sizes import ModelSize

_ASSUMED_STEP_S, _ASSUMED_SCREENSHOT_BYTES, _RECORD_BYTES = 5.0, 500_000, 3000
_ASSUMED_SCREEN, _ASSUMED_ELEMENTS, _ASSUMED_STEPS = (1080, 2400), 40, 8
_LATEST, _LEAST_MEASURED_STEPS = 200, 20
_REPLY_TOKENS, _QUESTION_TOKENS = 100, 1500
_ASSUMED_SLACK, _ASSUMED_LIBRARY_BYTES = 0.2, 1.5e9


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    unit: Literal["steps", "hours", "GB", "cost"]
    """A cost is in the currency of the endpoints' prices."""
    rests_on: str


@dataclass(frozen=True)
class Work:
    """The phone steps of the turns that are not finished."""

    turns: int
    """Those that train."""
    demonstrated: int
    played: int
    """By the policy, if it takes about the steps that a task should."""
    most: int
    """In all, if every scored episode uses up its task's steps."""

    @property
    def steps(self) -> int:
        return self.demonstrated + self.played


def work_left(config: Config, suites: Suites, finished: int) -> Work:
    """`finished` counts turn 0. It supposes that every candidate is promoted, and so takes every suite."""
    every = max(0, config.turns + 1 - finished)
    training = min(every, config.turns)
    scored = suites.fixed("held_out", config.evaluation.held_out)
    scored += suites.unseen_wordings() + suites.unseen_templates()
    scored += suites.fixed("benchmark", config.bench.size) * (config.bench.trials + 1)  # And admission.
    # Turn 1 also validates the model of turn 0.
    validations = training + (training and finished <= 1)
    tasks = scored * every + suites.fixed("validation", config.evaluation.validation) * validations
    shown: list[Task] = []
    if (training and finished <= 1) if config.model.pretrained or config.server else not finished:
        shown = suites.demonstrations(config.demonstrations.episodes)
    demonstrated = sum(task.length + 1 for task in shown)
    agentic = config.agentic_rl.iterations * config.agentic_rl.phone_steps
    spent = training * (config.collect.phone_steps + config.corrections.replay_steps + agentic)
    likely, most = sum(task.length + 1 for task in tasks), sum(task.budget for task in tasks)
    return Work(training, demonstrated, spent + likely, demonstrated + spent + most)


class Evidence:
    """What the workspace's latest episodes on some phones show."""

    def __init__(self, workspace: Workspace, hardware_ids: Sequence[str]) -> None:
        rows = workspace.database.run("SELECT key, device, steps, seconds FROM episodes ORDER BY id DESC")
        ours = set(hardware_ids)
        latest = list(islice((row for row in rows if row[1] in ours and row[2]), _LATEST))
        rows.close()
        self._episodes, self._keys = workspace.episodes, [row[0] for row in latest]
        self._steps, self._seconds = sum(row[2] for row in latest), sum(row[3] for row in latest)

    def step_seconds(self) -> tuple[float, str]:
        if self._steps < _LEAST_MEASURED_STEPS:
            return (
                _ASSUMED_STEP_S,
                f"an assumed {_ASSUMED_STEP_S:g} s a step (`flywheel rollout` would measure it)",
            )
        each = self._seconds / self._steps
        return (
            each,
            f"{each:.2g} s a step, with setup and replies, in these phones' last {len(self._keys)} episodes",
        )

    def screenshot_bytes(self) -> tuple[float, str]:
        paths = [path for key in self._keys for path in self._episodes.screenshot_paths(key) if path]
        if not paths:
            return (
                _ASSUMED_SCREENSHOT_BYTES,
                f"an assumed {_ASSUMED_SCREENSHOT_BYTES // 1000} kB a screenshot",
            )
        each = statistics.fmean(path.stat().st_size for path in paths)
        return each, f"{each / 1000:.0f} kB a screenshot, as in {len(paths)} stored ones"

    def prefixes(self, sees: bool) -> tuple[list[Prefix], str]:
        """Steps such as the policy will be asked about."""
        episodes = (self._episodes.get(key, screenshots=sees) for key in self._keys[:20])
        stored = [episode.prefix(at) for episode in episodes if episode for at in range(len(episode.steps))]
        if usable := [prefix for prefix in stored if not sees or prefix.screen.screenshot]:
            return usable, f"{len(usable)} stored steps"
        Image.new("RGB", _ASSUMED_SCREEN).save(blank := io.BytesIO(), "JPEG")
        rows = (Element((0, 50 * n, 1080, 50 * n + 50), f"Row number {n}") for n in range(_ASSUMED_ELEMENTS))
        screen = Screen(_ASSUMED_SCREEN, "com.example.app", tuple(rows), blank.getvalue())
        step, asked = (
            Step(screen, Reply("", "", Action("tap", 0.5, 0.5))),
            "Find the cheapest one, and save it.",
        )
        made_up = [Prefix(asked, (step,) * length, screen) for length in range(_ASSUMED_STEPS)]
        return made_up, f"a made-up episode of {_ASSUMED_STEPS} steps on a 1080x2400 screen"


def phone_time(work: Work, evidence: Evidence, phones: int) -> list[Estimate]:
    seconds, how = evidence.step_seconds()
    counted = (
        "the settings' budgets, and a solution's length for each scored task; "
        f"{work.most:,} if those all run out of steps, and more for episodes that are played again"
    )
    hours = work.steps * seconds / 3600
    return [
        Estimate("phone steps", work.steps, "steps", counted),
        Estimate("phone-hours", hours, "hours", how),
        Estimate(
            "time on the phones", hours / phones, "hours", f"{phones} phones, all busy; training is extra"
        ),
    ]


def memory(config: Config, size: "ModelSize", prompt: int, how: str, phones: int) -> list[Estimate]:
    """`prompt` is the longest one's tokens."""
    model, compute, rl, agentic = config.model, config.compute, config.step_rl, config.agentic_rl
    reply, workers = model.max_reply_tokens, compute.workers
    row, weights = prompt + reply, size.weight_bytes(model)
    acting = weights + (size.cache_bytes if config.server else size.sampling_bytes)(model, phones * row)

    def a_pass(whole: int, most: int | None) -> float:
        rows = min(most or whole, -(-whole // workers))
        return size.training_bytes(model, compute.shards, rows * row, rows * reply)

    stages = {
        name: a_pass(stage.batch_size, stage.micro_batch_size)
        for name, stage in (("cpt", config.cpt), ("sft", config.sft))
        if stage.updates
    }
    if rl.updates:
        replies = rl.prompts * rl.group_size
        gathered = size.state_bytes(model, compute.shards) + weights * (compute.shards > 1)
        writing = gathered + size.sampling_bytes(model, replies // workers * row)
        stages["step_rl"] = max(writing, a_pass(replies, rl.micro_batch_size))
    if agentic.iterations:
        # Adapters share their base, where whole weights are held once for each version.
        more_models = bool(agentic.kl) * (not model.lora or compute.shards > 1)
        beside = 0.0 if config.server else acting + agentic.staleness * weights * (not model.lora)
        learning = a_pass(workers * max(1, agentic.micro_batch_tokens // row), None)
        stages["agentic_rl"] = learning + beside + more_models * weights

    def estimate(name: str, tensors: float, rests_on: str) -> Estimate:
        assumed = f"an assumed {_ASSUMED_SLACK:.0%} and {_ASSUMED_LIBRARY_BYTES / 1e9:g} GB for the libraries"
        total = tensors * (1 + _ASSUMED_SLACK) + _ASSUMED_LIBRARY_BYTES
        return Estimate(f"memory for {name}", total / 1e9, "GB", f"{rests_on}; {assumed}")

    estimates = []
    if stages and config.turns:
        most = max(stages, key=stages.__getitem__)
        rests_on = f"a formula for {most}, which needs most, at {row:,} tokens a step ({how})"
        estimates.append(estimate("each trainer", stages[most], rests_on))
    rests_on = f"the weights, and a cache for {phones} prompts at once"
    return [*estimates, estimate("vLLM" if config.server else "acting", acting, rests_on)]


def disk(
    config: Config, work: Work, evidence: Evidence, size: "ModelSize | None", screenshots: bool
) -> Estimate:
    each, how = evidence.screenshot_bytes() if screenshots else (0, "no screenshots")
    total, parts = (
        work.steps * (each + _RECORD_BYTES),
        [how, f"{_RECORD_BYTES // 1000} kB for a step's record"],
    )
    amounts = config.cpt.updates, config.sft.updates, config.step_rl.updates, config.agentic_rl.iterations
    if size and (count := work.turns * sum(map(bool, amounts))):
        checkpoint = 4 * (size.trained if config.model.lora else size.parameters)
        # A stage under way keeps two saves, each with AdamW's two moments.
        total += count * checkpoint + 2 * (checkpoint + 8 * size.trained)
        parts.append(f"{count} checkpoints of {checkpoint / 1e6:,.0f} MB and two saves of a stage under way")
    return Estimate("disk", total / 1e9, "GB", "; ".join(parts))


def cost(config: Config, work: Work, prompt: float, how: str) -> Estimate:
    """`prompt` is the mean one's tokens."""
    sft, rl, reply = config.sft, config.step_rl, min(_REPLY_TOKENS, config.model.max_reply_tokens)
    asked = (
        ("server", config.server, work.played, prompt, f"{prompt:,.0f} tokens ({how})"),
        ("teacher", config.teacher, work.turns * sft.updates * sft.batch_size, _QUESTION_TOKENS, ""),
        ("judge", config.judge, work.turns * rl.updates * rl.prompts * rl.group_size, _QUESTION_TOKENS, ""),
    )
    total, parts = 0.0, []
    for name, endpoint, requests, tokens, counted in asked:
        if endpoint and not endpoint.cost(1, 1):
            parts.append(f"{name}: no prices are set")
        elif endpoint:
            total += requests * endpoint.cost(tokens, reply)
            amount = (
                f"{requests:,} requests of {counted}"
                if counted
                else f"up to {requests:,} requests of an assumed {tokens:,} tokens"
            )
            parts.append(f"{name}: {amount}, and an assumed {reply} in each reply")
    return Estimate("API cost", total, "cost", "; ".join(parts) or "no endpoint is set")
