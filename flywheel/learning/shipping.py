"""Takes a model out of the workspace: into a folder of its own, or onto a vLLM server."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from anomaly_taxonomy.endpoint import Endpoint
from device_farm.actions import Action
from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from device_farm.user_files import user_path
from flywheel.config import Config
from flywheel.learning.checkpoints import SETTINGS_FILE, settings_for
from flywheel.learning.model_card import Scores, card, scores_of
from flywheel.learning.models import find_model, is_hub_name, local_model
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace
from training.dialects.known import load_dialect
from training.export import export
from training.policies.folders import HUB_NAME, base_of, config_of, plain_name
from training.policies.vllm_launch import VllmLaunch, launch


@dataclass(frozen=True)
class ExportedModel:
    folder: Path
    dialect: str
    scores: Scores | None


def export_model(
    workspace: Workspace,
    model: str | Path,
    out: str | Path,
    *,
    config: Config | None = None,
    progress: Progress = silent,
) -> ExportedModel:
    """Merged weights, the processor, the prompt and a card. A run's model has that run's `model` settings."""
    out = user_path(out).resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use; name a new or empty folder")
    folder, name = find_model(workspace, model), _name_in_runs(workspace, model)
    settings = _config_for(workspace, name, folder, config).model
    dialect, scores = load_dialect(settings.dialect), scores_of(workspace, name) if name else None
    weights = plain_name(base_of(folder) or folder)
    if "vision_config" in config_of(weights) and not (dialect.sees or name or config):
        raise InputError(
            f"{model} is a vision model that no run here made, so its dialect is not known. "
            "Add its config file, or a setting such as model.dialect=qwen3-vl"
        )
    origins = [weights, *([plain_name(settings.pretrained)] if name and settings.pretrained else [])]
    base = next(filter(HUB_NAME.fullmatch, origins), None)
    progress("exporting", 0, 1)
    export(
        folder, out, settings, example_prefix(), card(out.name, base, dialect.name, scores, sees=dialect.sees)
    )
    progress("exporting", 1, 1)
    return ExportedModel(out, dialect.name, scores)


def vllm_command(
    workspace: Workspace,
    model: str | Path,
    *,
    config: Config | None = None,
    gpus: int = 1,
    program: str | None = None,
    flags: Sequence[str] = (),
) -> VllmLaunch:
    """How to serve a model on loopback, at the config's port and with its key. `start()` does it."""
    source = model if is_hub_name(workspace, model) else find_model(workspace, model)
    config = _config_for(workspace, _name_in_runs(workspace, model), Path(source), config)
    endpoint = config.server or Endpoint()
    # A plain client asks for `server.model`, and must then get the adapter rather than its base.
    plain = config.server is not None and config.server.kind != "vllm"
    name = endpoint.model if plain and endpoint.model else "adapter"
    # The versions that may be acting, and the one that is being loaded.
    versions = config.agentic_rl.staleness + 2
    return launch(
        source,
        config.model,
        endpoint,
        adapter_name=name,
        versions=versions,
        gpus=gpus,
        program=program,
        more=flags,
    )


def _config_for(workspace: Workspace, name: str | None, folder: Path, given: Config | None) -> Config:
    """A model is prompted as it was trained, wherever that is on record."""
    run = (name or "").partition("/")[0]
    if stored := workspace.database.value("SELECT config FROM runs WHERE name = ?", run):
        own = Config.model_validate_json(stored)
        return given.model_copy(update={"model": own.model}) if given else own
    if given is None and (folder / SETTINGS_FILE).is_file():
        return workspace.config().model_copy(update={"model": settings_for(folder, Config()).model})
    return settings_for(folder, given or workspace.config())


def _name_in_runs(workspace: Workspace, model: str | Path) -> str | None:
    """Links are not followed: a run's untouched model is a link to its weights."""
    path = Path(os.path.normpath(local_model(workspace, model) or model)).absolute()
    return path.relative_to(workspace.runs).as_posix() if path.is_relative_to(workspace.runs) else None


def example_prefix() -> Prefix:
    """From the virtual phone, so that none of the user's screens leaves with the model."""
    phone = VirtualPhone()
    home, action = phone.observe(), Action("open_app", app="Settings")
    phone.act(Action("open_app", app="com.android.settings"))
    return Prefix("Turn on the dark theme.", (Step(home, Reply("example", "", action)),), phone.observe())
