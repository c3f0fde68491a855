"""Whether SmolVLM learns from pixels: SFT on screenshots, beside the same SFT on blank ones."""

import io
import json
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.review import review
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Prefix, Reply
from device_farm.sim.phone import VirtualPhone
from device_farm.store.atomic import write_file
from device_farm.tasks.draw import draw_tasks, provocations_for, with_plan
from device_farm.tasks.files import BUILTIN, load_templates
from device_farm.tasks.task import Split, Task
from flywheel.cli.output import showing_progress
from flywheel.progress import Progress
from training.data.examples import Example
from training.dialects.known import load_dialect
from training.dialects.settings import DialectSettings
from training.policies.checkpoint import Checkpoint
from training.policies.local import LocalPolicy
from training.settings import LoraSettings, ModelSettings, SftSettings
from training.stages.sft import train_sft
from training.stages.stage import Stage

_SIDE = 320
"""Of the square that SmolVLM is shown. It makes a token of each 64 by 64 pixels."""
_MODEL = ModelSettings(
    pretrained="HuggingFaceTB/SmolVLM-256M-Instruct",
    dialect=DialectSettings(name="pixels", history=1),
    lora=LoraSettings(),
    max_reply_tokens=24,
    processor={
        "do_image_splitting": False,
        "size": {"longest_edge": 4 * _SIDE},
        "max_image_size": {"longest_edge": _SIDE},
        "image_seq_len": (_SIDE // 64) ** 2,
    },
)
_SFT = SftSettings(updates=240, batch_size=4, optimizer="adamw", learning_rate=1e-3)
_SCREENS = {"train": 280, "held_out": 140}
_FAMILIES = ("anomaly", "normal", "anomaly", "obstacle")
"""The screens come in this order, round and round. Within a family, its causes take turns."""
_NORMAL = "normal"
_BATCH = 8


@dataclass(frozen=True)
class _Question:
    family: str
    prefix: Prefix
    right: Action


def measure(folder: Path, short: bool) -> dict[str, Any]:
    """The short form shows that it runs, and learns nothing."""
    counts = dict.fromkeys(_SCREENS, 4) if short else _SCREENS
    sft = _SFT.model_copy(update={"updates": 2, "batch_size": 2}) if short else _SFT
    folder = folder / ("vision-short" if short else "vision")
    with showing_progress() as progress:
        train, held_out = (_questions(split, counts[split], progress) for split in ("train", "held_out"))
        seeing = _arm(folder / "screenshots", train, held_out, sft, progress)
        blind = _arm(folder / "blank", _blanked(train), _blanked(held_out), sft, progress)
    pairs = [ours - theirs for ours, theirs in zip(seeing.pop("right"), blind.pop("right"), strict=True)]
    return {
        "gain": statistics.mean(pairs),
        "gain_standard_error": statistics.stdev(pairs) / len(pairs) ** 0.5,
        "screenshots": seeing,
        "blank": blind,
        "screens": counts,
        "updates": sft.updates,
        "batch_size": sft.batch_size,
        "image_side": _SIDE,
        "threads": torch.get_num_threads(),
    }


def _arm(
    folder: Path,
    train: Sequence[_Question],
    held_out: Sequence[_Question],
    sft: SftSettings,
    progress: Progress,
) -> dict[str, Any]:
    dialect, model, clock = load_dialect(_MODEL.dialect), folder / "model", _Clock(folder / "seconds.json")
    if not model.exists():
        rng = random.Random(0)
        examples = [
            Example("demonstration", dialect.prompt(q.prefix), dialect.write(q.right, q.prefix.screen))
            for _ in range(math.ceil(sft.draws / len(train)))
            for q in rng.sample(train, len(train))
        ]

        def stepped(done: int, total: int) -> None:
            clock.note()
            progress(f"SFT on {folder.name}", done, total)

        train_sft(
            Stage(Path(str(_MODEL.pretrained)), model, 0, "vision", stepped, model=_MODEL), examples, sft
        )
        clock.note()
    if not (scored := folder / "replies.json").exists():
        policy = LocalPolicy(
            Checkpoint.load(model, _MODEL),
            dialect,
            folder.name,
            temperature=0,
            max_tokens=_MODEL.max_reply_tokens,
        )
        replies: list[Reply] = []
        for at in range(0, len(held_out), _BATCH):
            replies += policy.act([question.prefix for question in held_out[at : at + _BATCH]])
            progress(f"Scoring on {folder.name}", len(replies), len(held_out))
        said = [
            {
                "wanted": dialect.write(q.right, q.prefix.screen),
                "said": r.text,
                "right": _agree(r.action, q.right),
            }
            for q, r in zip(held_out, replies, strict=True)
        ]
        write_file(scored, json.dumps(said, indent=1).encode())
    right = [int(reply["right"]) for reply in json.loads(scored.read_bytes())]
    by_family = {
        family: statistics.mean(r for r, q in zip(right, held_out, strict=True) if q.family == family)
        for family in _FAMILIES
    }
    return {"accuracy": statistics.mean(right), "by_family": by_family, "right": right} | clock.spent


def _agree(action: Action | None, right: Action) -> bool:
    """In the kind of action, and in a hand-off's class. Where a tap lands is not scored."""
    return action is not None and (action.kind, action.anomaly) == (right.kind, right.anomaly)


class _Clock:
    """SFT's time, the encoding of its screenshots included, added up over restarts."""

    def __init__(self, file: Path) -> None:
        self._file, self._last = file, self._now()
        self.spent = json.loads(file.read_bytes()) if file.exists() else dict.fromkeys(self._last, 0.0)

    def note(self) -> None:
        now = self._now()
        self.spent, self._last = {key: self.spent[key] + now[key] - self._last[key] for key in now}, now
        write_file(self._file, json.dumps(self.spent).encode())

    @staticmethod
    def _now() -> dict[str, float]:
        return {"sft_cpu_s": time.process_time(), "sft_wall_s": time.monotonic()}


def _questions(split: Split, count: int, progress: Progress) -> list[_Question]:
    """Each from an episode of its own, on a task of this split."""
    templates, rng = load_templates([BUILTIN]), random.Random(split)
    provoked = defaultdict(list)
    for template in templates:
        for provocation in provocations_for(template, unseen=False):
            provoked[provocation.cause].append((template, provocation))
    turns = {family: sorted(c for c in provoked if causes()[c].family == family) for family in _FAMILIES}
    turns[_NORMAL] = [_NORMAL]

    def tasks(cause: str) -> Iterator[Task]:
        if cause == _NORMAL:
            yield from draw_tasks(templates, split, rng.random(), repeat=True)
        while True:
            template, provocation = rng.choice(provoked[cause])
            if task := next(draw_tasks([template], split, rng.random()), None):
                yield with_plan(task, provocation, rng)

    questions = []
    for number in range(count):
        family = _FAMILIES[number % len(_FAMILIES)]
        turns[family].append(cause := turns[family].pop(0))
        shown = next(found for task in tasks(cause) if (found := _screens_with(cause, task)))
        questions.append(_Question(family, *rng.choice(shown)))
        progress(f"Screens for {split}", number + 1, count)
    return questions


def _screens_with(cause: str, task: Task) -> list[tuple[Prefix, Action]]:
    guide = _Guide(task)
    run_episode(VirtualPhone(), Job("vision", 0, task), guide, watcher=Detector(), screenshots=True)
    return guide.met[cause]


class _Guide:
    """Does what the correctors advise, and remembers each screen under what was in the way there."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.met: dict[str, list[tuple[Prefix, Action]]] = defaultdict(list)

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        [prefix] = prefixes
        now = review(self._task, prefix)[-1]
        if now.right:
            self.met[now.finding.cause if now.finding else _NORMAL].append((prefix, now.right.action))
        return [Reply("guide", "", now.right.action if now.right else None)]


def _blanked(questions: Sequence[_Question]) -> list[_Question]:
    """The prompts keep their words, and the picture its size."""
    file = io.BytesIO()
    Image.new("RGB", (1, 1), "white").save(file, "PNG")
    return [
        replace(q, prefix=replace(q.prefix, screen=replace(q.prefix.screen, screenshot=file.getvalue())))
        for q in questions
    ]
