"""The config's models, as a benchmark meets them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from anomaly_taxonomy.chat import Chat
from device_farm.episodes.records import Policy
from flywheel.config import Config
from flywheel.learning.models import identity
from flywheel.learning.stages import Stages
from flywheel.workspace import Workspace
from training.policies.served import ServedPolicy

_TEACHER_TOKENS = 512


@dataclass(frozen=True)
class Taker:
    """Who sits a round."""

    name: str
    load: Callable[[], Policy]
    """Called only if there is something to play."""
    mark: object = None
    """It differs for other weights or settings."""


def taker_of(stages: Stages, checkpoint: Path | None) -> Taker:
    """With no checkpoint, the server's own model."""
    config = stages.config
    if checkpoint:
        name = stages.name(checkpoint)
    else:
        assert config.server
        name = Chat(config.server).model
    load = partial(stages.policy, checkpoint, config.bench.temperature)
    return Taker(name, load, [name, _mark_of(stages.workspace, config, checkpoint)])


def solver_of(stages: Stages, taker: Taker | None) -> Taker | None:
    """Who tries the tasks that have no solution: the teacher, else the model at hand."""
    if not (teacher := stages.config.teacher):
        return taker
    chat, limit = Chat(teacher), max(stages.config.model.max_reply_tokens, _TEACHER_TOKENS)
    return Taker(
        "teacher",
        lambda: ServedPolicy(
            chat, stages.dialect, chat.model, temperature=stages.config.bench.temperature, max_tokens=limit
        ),
    )


def _mark_of(workspace: Workspace, config: Config, checkpoint: Path | None) -> object:
    """A run's own checkpoints never change, so their names are enough."""
    weights = None if checkpoint and checkpoint.is_relative_to(workspace.runs) else identity(checkpoint)
    prompt = (dialect := config.model.dialect).prompt_file
    how = dialect.model_dump(mode="json", exclude={"prompt_file"}, exclude_defaults=True)
    return [weights, how, prompt and prompt.read_bytes().hex(), config.bench.temperature]
