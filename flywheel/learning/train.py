"""One training stage, outside the loop. After a kill or a stop, the same call carries on.

Each starts from `model`, or else from `config.model.pretrained`. A budget that is reached raises Stopped.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from device_farm.errors import InputError
from device_farm.tasks.task import digest
from device_farm.user_files import user_path
from flywheel.collecting.suites import Suites
from flywheel.collecting.task_checks import check_judges
from flywheel.config import Config
from flywheel.labelling.audits import about_to_reward
from flywheel.learning.agentic import agentic_rl
from flywheel.learning.checkpoints import starting_point
from flywheel.learning.models import identity
from flywheel.learning.stages import Stages
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.progress import Progress, silent
from flywheel.running.fingerprint import fingerprint
from flywheel.running.preflight import check_adapter, check_scratch
from flywheel.running.runs import alone_in, collecting
from flywheel.workspace import Workspace
from training.rewards import own_reward

log = logging.getLogger(__name__)


def train_cpt(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path | None = None,
    samples: str | None = None,
    progress: Progress = silent,
) -> Path:
    """On the screens of the training episodes under a scope, or of all."""
    start, config = _start(workspace, config, model)
    with (
        _writing(out, "cpt.updates", config.cpt.updates) as folder,
        _stages(workspace, config, folder, samples, progress) as stages,
    ):
        return stages.cpt(start, folder)


def train_sft(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path | None = None,
    samples: str | None = None,
    progress: Progress = silent,
) -> Path:
    """On the samples under a scope, or on all. With no model at all, a new one, by `config.first_sft`."""
    start, config = starting_point(workspace, config, model)
    name, settings = ("sft", config.sft) if start else ("first_sft", config.first_sft)
    with (
        _writing(out, f"{name}.updates", settings.updates) as folder,
        _stages(workspace, config, folder, samples, progress) as stages,
    ):
        if start:
            return stages.sft(start, folder, settings)
        check_scratch(config)
        untrained = folder.with_name(f".{folder.name}.untrained")
        stages.sft(stages.untrained(untrained), folder, settings)
        shutil.rmtree(untrained)
        return folder


def train_step_rl(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path | None = None,
    samples: str | None = None,
    progress: Progress = silent,
) -> Path:
    """On the screens of the samples under a scope, or of all."""
    start, config = _start(workspace, config, model)
    with (
        _writing(out, "step_rl.updates", config.step_rl.updates) as folder,
        _stages(workspace, config, folder, samples, progress) as stages,
    ):
        return stages.step_rl(start, folder)


def train_agentic_rl(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path | None = None,
    progress: Progress = silent,
) -> Path:
    """On live rollouts of the training tasks."""
    config = with_app_tasks(workspace, config, progress)
    suites, (start, config) = Suites(config, workspace.benches.reserved()), _start(workspace, config, model)
    if config.server and config.server.kind != "vllm":
        raise InputError("RL's rollouts need server.kind=vllm, or server=null to act in this process")
    if config.server:
        check_adapter(config)
    if config.agentic_rl.returns.call:
        own_reward(config.agentic_rl.returns.call)
    for warning in (*check_judges(config, suites), *about_to_reward(workspace, config, suites)):
        log.warning(warning)
    with _writing(out, "agentic_rl.iterations", config.agentic_rl.iterations) as folder:
        mark = f"{digest(fingerprint(workspace, config, suites), identity(start), str(folder)):016x}"
        scope = f"agentic-rl-{mark[:8]}"
        with Stages(workspace, config, scope, progress) as stages, collecting(stages, progress) as collector:
            return stages.finished(agentic_rl(stages, start, folder, collector, suites, scope))


def _start(workspace: Workspace, config: Config, model: str | Path | None) -> tuple[Path, Config]:
    start, config = starting_point(workspace, config, model)
    if start is None:
        raise InputError("Say what to start from, with --model or model.pretrained")
    return start, config


def _stages(
    workspace: Workspace, config: Config, out: Path, samples: str | None, progress: Progress
) -> Stages:
    scope = f"train-{digest(str(out)):016x}"[:14]
    return Stages(workspace, config, scope, progress, None if samples is None else [samples])


@contextmanager
def _writing(out: str | Path, setting: str, amount: int) -> Iterator[Path]:
    folder = user_path(out).resolve()
    if not amount:
        raise InputError(f"The settings give this stage no updates to make; raise {setting}")
    if folder.exists():
        raise InputError(f"{out} exists already; name a new folder for the checkpoint")
    with alone_in(folder):
        yield folder
