"""One training stage, outside the loop. After a kill, the same call carries on."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from device_farm.errors import InputError
from device_farm.tasks.task import digest
from flywheel.collect import Collector
from flywheel.config import Config
from flywheel.models import find_model, identity
from flywheel.phones import farm_of
from flywheel.progress import Progress, silent
from flywheel.runs import alone_in, fingerprint
from flywheel.stages import Stages
from flywheel.suites import Suites
from flywheel.workspace import Workspace


def train_sft(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path | None = None,
    samples: str | None = None,
    progress: Progress = silent,
) -> Path:
    """On the samples under a scope, or on all. With no model, it trains a new one by `config.first_sft`."""
    stages, settings = Stages(workspace, config, samples, progress), config.sft if model else config.first_sft
    with _writing(out, settings.updates) as folder:
        if model:
            return stages.sft(find_model(workspace, model), folder, settings)
        untrained = folder.with_name(f".{folder.name}.untrained")
        stages.sft(stages.untrained(untrained), folder, settings)
        shutil.rmtree(untrained)
        return folder


def train_step_rl(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    model: str | Path,
    samples: str | None = None,
    progress: Progress = silent,
) -> Path:
    """On the screens of the samples under a scope, or of all."""
    with _writing(out, config.step_rl.updates) as folder:
        return Stages(workspace, config, samples, progress).step_rl(find_model(workspace, model), folder)


def train_agentic_rl(
    workspace: Workspace, config: Config, out: str | Path, *, model: str | Path, progress: Progress = silent
) -> Path:
    """On live rollouts of the training tasks."""
    suites, start = Suites(config), find_model(workspace, model)
    with _writing(out, config.agentic_rl.iterations) as folder, farm_of(workspace, config.farm) as farm:
        scope = (
            f"agentic-rl-{digest(fingerprint(workspace, config, suites), identity(start), str(folder)):016x}"[
                :19
            ]
        )
        collector = Collector(workspace, farm, config, progress)
        return Stages(workspace, config, None, progress).agentic_rl(start, folder, collector, suites, scope)


@contextmanager
def _writing(out: str | Path, amount: int) -> Iterator[Path]:
    folder = Path(out).expanduser().resolve()
    if not amount:
        raise InputError("The settings give this stage no updates to make")
    if folder.exists():
        raise InputError(f"{out} exists already; name a new folder for the checkpoint")
    with alone_in(folder):
        yield folder
