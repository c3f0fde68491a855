"""A small Qwen3-VL, and screenshots to train it on."""

import functools
import io
import json
from dataclasses import replace

import torch
from PIL import Image
from safetensors.torch import load_file

from anomaly_taxonomy.assess import assess
from tests.kit import play, task_of
from training.data.examples import example_of
from training.dialects.known import load_dialect
from training.dialects.settings import DialectSettings
from training.policies.scratch import new_qwen3_vl
from training.settings import LoraSettings, ModelSettings, SftSettings, StepRlSettings
from training.stages.sft import train_sft
from training.stages.stage import Stage
from training.stages.step_rl import train_step_rl

TASK = task_of("contacts.city")
PIXELS = load_dialect(DialectSettings(name="pixels", max_pixels=65_536))
SEEN = ModelSettings(layers=2, width=32, max_reply_tokens=8)
LORA = SEEN.model_copy(update={"lora": LoraSettings(rank=4)})
SFT_ON_IMAGES = SftSettings(updates=6, batch_size=4, optimizer="adamw", learning_rate=1e-3)
RL = StepRlSettings(updates=6, prompts=2, group_size=4, learning_rate=1e-3)


class Killed(Exception):
    pass


def stage(start, out, die_at=None, seen=None, **more):
    def progress(done, total):
        if seen is not None:
            seen.append(done)
        if done == die_at:
            raise Killed

    return Stage(start, out, 0, "inputs", progress, **more)


@functools.cache
def seeing_examples():
    shown = assess(play(TASK, screenshots=True))
    steps = tuple(replace(step, screen=_shrunk(step.screen)) for step in shown.episode.steps)
    return [example_of(sample, replace(shown.episode, steps=steps), PIXELS) for sample in shown.samples]


def _shrunk(screen):
    """Decoding a whole screenshot takes longer than the small model does."""
    file = io.BytesIO()
    Image.open(io.BytesIO(screen.screenshot)).reduce(8).save(file, "PNG")
    return replace(screen, screenshot=file.getvalue())


def seeing_model(folder):
    """Trained until it is right about as often as not, which gives RL something to choose among."""
    examples = seeing_examples()
    texts = [text for e in examples for text in (e.reply, e.prompt[0]["content"][0]["text"])]
    new_qwen3_vl(texts, SEEN, 0).save(folder / "new")
    train_sft(
        stage(folder / "new", folder / "half"),
        examples,
        SftSettings(updates=60, batch_size=3, learning_rate=1e-2),
    )
    return folder / "half"


def step_rl(stage, settings):
    train_step_rl(stage, seeing_examples(), PIXELS, settings)


def weights(folder):
    [file] = folder.glob("*.safetensors")
    return torch.cat([weight.flatten() for _, weight in sorted(load_file(file).items())])


def change(start, one, other):
    """How far apart two runs ended, as a share of how far the first went."""
    return (weights(one) - weights(other)).norm() / (weights(one) - weights(start)).norm()


def log_of(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
