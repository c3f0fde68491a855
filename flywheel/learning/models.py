"""Finds a workspace's checkpoints, and lets a person overrule a promotion."""

from dataclasses import dataclass
from pathlib import Path

from device_farm.errors import InputError
from device_farm.user_files import user_path
from device_farm.yaml_files import suggest
from flywheel.learning.lineage import Training
from flywheel.workspace import Workspace
from training.policies.folders import HUB_NAME, base_of, download, is_model, plain_name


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


def lineage_of(workspace: Workspace, name: str) -> list[Training]:
    """Of a run's best, or of any checkpoint that was trained here, even one that has been deleted."""
    folder = user_path(name).resolve()
    if not (found := workspace.lineage.of(workspace.history.best(name) or name)):
        found = workspace.lineage.of(str(folder).removeprefix(f"{workspace.runs}/"))
    if not found:
        require_model(workspace, name)
    return found


def find_model(workspace: Workspace, name: str | Path) -> Path:
    """From a transformers or peft folder, a name in `model list`, a run's name (its best), or a hub name.

    A hub's model is downloaded, unless it is in the cache.
    """
    require_model(workspace, name)
    return path.resolve() if (path := local_model(workspace, name)) else download(str(name))


def require_model(workspace: Workspace, name: str | Path) -> None:
    """It asks the hub nothing."""
    if not (local_model(workspace, name) or is_hub_name(workspace, name)):
        raise InputError(
            f"{name} is not a transformers folder, a LoRA adapter, a run, a name in `flywheel model list`, "
            "or a Hugging Face name such as Qwen/Qwen3-VL-4B-Instruct"
        )


def local_model(workspace: Workspace, name: str | Path) -> Path | None:
    places = user_path(name), workspace.runs / (workspace.history.best(str(name)) or name)
    return next(filter(is_model, places), None)


def is_hub_name(workspace: Workspace, name: str | Path) -> bool:
    """A slip in the name of a folder or a run is not one, and so is never sent to the hub."""
    owner = str(name).partition("/")[0]
    return bool(HUB_NAME.fullmatch(str(name))) and not (
        Path(owner).is_dir() or (workspace.runs / owner).is_dir()
    )


def identity(model: Path | str | None) -> object:
    """It changes when the folder, or the one under its adapter, is given other weights."""
    if model is None:
        return None
    if not (folder := Path(model)).is_dir():
        return str(model)
    if HUB_NAME.fullmatch(name := plain_name(folder)):
        return [name, folder.resolve().name]  # The revision.
    stamps = [file.stat().st_mtime_ns for file in sorted(folder.glob("*.safetensors"))]
    base = base_of(folder)
    return [name, stamps, *([identity(base)] if base and plain_name(base) != name else [])]
