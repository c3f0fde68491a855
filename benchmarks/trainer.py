"""One agentic update, by our learner and by a plain transformers loop, on the same recorded steps."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from anomaly_taxonomy.assess import Assessors, assess
from anomaly_taxonomy.review import review
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job, Prefix, Reply
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.task import Task
from flywheel.collecting.suites import Suites
from flywheel.config import load_config
from training.agentic_settings import AgenticRlSettings
from training.dialects.dialect import Dialect, Messages, Picture, pictures
from training.dialects.known import load_dialect
from training.policies.checkpoint import Checkpoint
from training.policies.scratch import new_qwen3_vl
from training.settings import ModelSettings
from training.stages.agentic.groups import Group, Ticket
from training.stages.agentic.learner import Learner
from training.stages.agentic.lessons import StepSample, samples_of

_SETTINGS = AgenticRlSettings(learning_rate=1e-5)
_PLAIN_BATCH = 4
_SLIP = 0.15
"""How often the recorded policy taps something at random."""
_DRIFT = 0.3
"""The spread of the rollout's log-probabilities about the model's own. Without it the loss would be zero."""


@dataclass(frozen=True)
class _Case:
    name: str
    model: dict[str, Any]
    groups: int
    group_size: int
    shape: Any = None
    """Of a random Qwen3-VL."""


_ON_A_GPU = _Case(
    "a random model of Qwen3-VL-4B's shape",
    {"dialect": {"name": "qwen3-vl", "max_pixels": 800_000}, "bf16": True, "gradient_checkpointing": True},
    groups=4,
    group_size=8,
    shape="4b",
)
_ON_A_CPU = _Case(
    "SmolVLM-256M",
    {
        "pretrained": "HuggingFaceTB/SmolVLM-256M-Instruct",
        "dialect": {"name": "pixels", "history": 3},
        "processor": {"do_image_splitting": False, "size": {"longest_edge": 512}},
    },
    groups=2,
    group_size=4,
)
_SHORT = _Case(
    "a small random Qwen3-VL",
    {"dialect": {"name": "qwen3-vl", "max_pixels": 100_000}, "layers": 2, "width": 32},
    groups=1,
    group_size=4,
    shape="small",
)


def measure(folder: Path, short: bool) -> dict[str, Any]:
    case = _SHORT if short else _ON_A_GPU if torch.cuda.is_available() else _ON_A_CPU
    settings = ModelSettings.model_validate(case.model | {"lora": {}})
    dialect = load_dialect(settings.dialect)
    episodes = _record(case, dialect)
    loaded = _load(case, settings, episodes, dialect, folder)
    samples = samples_of([(_tokenised(e, loaded), advantage) for e, advantage in episodes], dialect)
    start = {weight: weight.detach().clone() for weight in loaded.model.parameters() if weight.requires_grad}

    def timed(name: str, update: Callable[[Checkpoint], tuple[float, torch.Tensor]]) -> dict[str, Any]:
        print(f"{name}: {len(samples)} samples…", file=sys.stderr)
        for weight, value in start.items():
            weight.data.copy_(value)
        _synchronise()
        began, cpu_began = time.perf_counter(), time.process_time()
        loss, gradient = update(Checkpoint(loaded.model, loaded.processor, settings))  # Its caches are empty.
        _synchronise()
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
        figures = {"samples_per_s": len(samples) / seconds, "seconds": seconds, "cpu_seconds": cpu_seconds}
        print(f"{name}: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU", file=sys.stderr)
        return figures | {"loss": loss, "gradient": gradient}

    _plain_update(loaded, samples[:1], [])  # Neither pays for torch's first call.
    heard: list[StepSample] = []
    plain = timed("plain", lambda checkpoint: _plain_update(checkpoint, samples, heard))
    unlike = [replace(s, prompt=_made_unlike(s.prompt, number)) for number, s in enumerate(heard)]
    ours = {
        "ours": timed("ours", lambda checkpoint: _our_update(checkpoint, heard)),
        "ours_with_no_two_screenshots_alike": timed("ours, unlike", lambda c: _our_update(c, unlike)),
    }
    expected = plain.pop("gradient")
    for arm in ours.values():
        arm["speedup"] = plain["seconds"] / arm["seconds"]
        arm["cpu_speedup"] = plain["cpu_seconds"] / arm["cpu_seconds"]
        arm["gradient_error"] = ((arm.pop("gradient") - expected).norm() / expected.norm()).item()
    shown = [picture.key for sample in samples for picture in pictures(sample.prompt)]
    return {
        "model": case.name,
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu",
        "threads": torch.get_num_threads(),
        "dialect": dialect.name,
        "groups": case.groups,
        "episodes": len(episodes),
        "samples": len(samples),
        "screenshots": len(shown),
        "distinct_screenshots": len(set(shown)),
        "plain": plain,
    } | ours


def _our_update(checkpoint: Checkpoint, samples: Sequence[StepSample]) -> tuple[float, torch.Tensor]:
    learner, gradients = Learner(checkpoint, _SETTINGS), []
    learner.optimizer.register_step_pre_hook(lambda *_: gradients.append(_gradient(checkpoint.model)))
    return learner.learn([list(samples)])["loss"], gradients[0]


def _plain_update(
    checkpoint: Checkpoint, samples: Sequence[StepSample], heard: list[StepSample]
) -> tuple[float, torch.Tensor]:
    """The processor and the model, as transformers documents them, on a few steps at a time.

    The recorded policy is a script, so this also makes up its log-probabilities, and leaves them in `heard`.
    """
    model, processor = checkpoint.model.train(), checkpoint.processor
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, _SETTINGS.learning_rate, weight_decay=0)
    (low, high), dice, total = _SETTINGS.clip_range, torch.Generator().manual_seed(0), 0.0
    for first in range(0, len(samples), _PLAIN_BATCH):
        batch = samples[first : first + _PLAIN_BATCH]
        inputs = processor.apply_chat_template(
            [_with_images(sample.prompt) for sample in batch],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True, "padding_side": "left"},
        ).to(model.device)
        replies, mask = checkpoint.pad([sample.reply.token_ids for sample in batch], "right")
        more = {"input_ids": replies, "attention_mask": mask.long(), "mm_token_type_ids": 0 * replies}
        for name in more.keys() & inputs.keys():
            inputs[name] = torch.cat([inputs[name], more[name]], dim=1)
        with checkpoint.computing():
            logits = model(**inputs, use_cache=False).logits[:, -replies.shape[1] - 1 : -1]
        now = logits.float().log_softmax(dim=2).gather(2, replies[..., None])[..., 0]
        rollout = now.detach() + _DRIFT * torch.randn(now.shape, generator=dice).to(now)
        advantage = now.new_tensor([[sample.advantage] for sample in batch])
        ratio = (now - now.detach()).exp()
        losses = -torch.minimum(ratio * advantage, ratio.clamp(1 - low, 1 + high) * advantage)
        losses = losses * (now.detach() - rollout).exp().clamp(max=_SETTINGS.importance_cap)
        loss = (losses * mask * now.new_tensor([[sample.weight] for sample in batch])).sum()
        loss.backward()
        total += loss.item()
        for sample, row in zip(batch, rollout.tolist(), strict=True):
            logprobs = tuple(row[: len(sample.reply.token_ids)])
            heard.append(replace(sample, reply=replace(sample.reply, logprobs=logprobs)))
    torch.nn.utils.clip_grad_norm_(weights, 1.0)
    gradient = _gradient(model)
    optimizer.step()
    optimizer.zero_grad()
    return total, gradient


class _Fallible:
    """It mostly does what is right. Like a model that samples, it seldom writes one reply twice."""

    def __init__(self, task: Task, dialect: Dialect, rng: random.Random) -> None:
        self._task, self._dialect, self._rng = task, dialect, rng

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        [prefix], rng = prefixes, self._rng
        right = review(self._task, prefix)[-1].right
        action = right.action if right else Action("done")
        if rng.random() < _SLIP:
            action = Action("tap", rng.random(), rng.random())
        elif action.kind == "tap" and action.x and action.y:
            action = Action("tap", action.x * rng.uniform(0.97, 1), action.y * rng.uniform(0.99, 1))
        reasoning = " ".join(rng.choices(prefix.instruction.split(), k=rng.randint(10, 30)))
        return [Reply("fallible", self._dialect.write(action, prefix.screen, reasoning), action)]


def _record(case: _Case, dialect: Dialect) -> list[tuple[Episode, float]]:
    """The first groups of the demo's training tasks that agentic RL would learn from."""
    groups, rng, phone = [], random.Random(0), VirtualPhone()
    for number, task in enumerate(Suites(load_config("demo")).training("trainer")):
        policy = _Fallible(task, dialect, rng)
        jobs = (Job(str(number), member, task) for member in range(case.group_size))
        played = [
            assess(run_episode(phone, job, policy, screenshots=True), Assessors(kinds=())) for job in jobs
        ]
        if (group := Group.of(Ticket(number, 0, task), played, "fallible", _SETTINGS.returns)).teaches:
            groups.append(group)
        if len(groups) == case.groups:
            break
    return [member for group in groups for member in group.advantages(_SETTINGS.std_floor)]


def _load(
    case: _Case,
    settings: ModelSettings,
    episodes: Sequence[tuple[Episode, float]],
    dialect: Dialect,
    folder: Path,
) -> Checkpoint:
    if not settings.pretrained:
        texts = [step.reply.text for episode, _ in episodes for step in episode.steps]
        for episode, _ in episodes:
            chat = _with_images(dialect.prompt(episode.prefix(len(episode.steps) - 1)))
            texts += [part.get("text", "") for message in chat for part in message["content"]]
        new_qwen3_vl(texts, settings, 0, case.shape).save(folder / "model")
    return Checkpoint.load(settings.pretrained or folder / "model", settings, trainable=True)


def _tokenised(episode: Episode, checkpoint: Checkpoint) -> Episode:
    ids = checkpoint.tokens.replies([step.reply.text for step in episode.steps])
    steps = (
        replace(s, reply=replace(s.reply, token_ids=tuple(i)))
        for s, i in zip(episode.steps, ids, strict=True)
    )
    return replace(episode, steps=tuple(steps))


def _with_images(chat: Messages) -> Messages:
    return _changed(chat, Picture.image)


def _made_unlike(chat: Messages, number: int) -> Messages:
    """As on a phone that never shows the same pixels twice. A decoder ignores what follows a PNG's end."""
    return _changed(chat, lambda picture: Picture(picture.screenshot + b"%d" % number, picture.size))


def _changed(chat: Messages, change: Callable[[Picture], object]) -> Messages:
    def parts(content: Any) -> list[dict[str, Any]]:
        if isinstance(content, str):
            return [{"type": "text", "text": content}]
        return [part | {"image": change(part["image"])} if "image" in part else part for part in content]

    return [message | {"content": parts(message["content"])} for message in chat]


def _gradient(model: Any) -> torch.Tensor:
    return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])


def _synchronise() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
