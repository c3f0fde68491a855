"""Finds a workspace's checkpoints, and lets a person overrule a promotion."""

from dataclasses import dataclass
from pathlib import Path

from device_farm.errors import InputError
from device_farm.yaml_files import suggest
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class Model:
    """What one turn trained."""

    name: str
    best: bool
    """Its run's next turn starts from it."""
    promoted: bool
    promotion: str
    path: Path


def list_models(workspace: Workspace) -> list[Model]:
    history = workspace.history
    return [
        Model(
            t.candidate,
            t.candidate == history.best(run),
            t.promoted,
            t.promotion,
            workspace.runs / t.candidate,
        )
        for run in history.runs()
        for t in history.turns(run)
    ]


def promote_model(workspace: Workspace, name: str) -> None:
    """Make a checkpoint its run's best, such as a candidate that was turned down, or an earlier one."""
    if name not in (names := [model.name for model in list_models(workspace)]):
        raise InputError(f"{name} is not in `flywheel model list`; {suggest(name, names)}")
    workspace.history.promote(name.partition("/")[0], name, "chosen by a person")


def find_model(workspace: Workspace, name: str | Path) -> Path:
    """From a transformers folder, a name in `model list`, or a run's name, which means its best."""
    for path in (Path(name).expanduser(), workspace.runs / (workspace.history.best(str(name)) or name)):
        if (path / "config.json").is_file():
            return path.resolve()
    raise InputError(f"{name} is not a transformers folder, a run, or a name in `flywheel model list`")


def identity(model: Path | None) -> object:
    """It changes when the folder is given other weights."""
    return model and [str(model), [file.stat().st_mtime_ns for file in sorted(model.glob("*.safetensors"))]]
