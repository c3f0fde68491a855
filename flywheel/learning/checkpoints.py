"""A checkpoint remembers the model settings that it was trained with, such as its dialect."""

import json
from pathlib import Path
from typing import Any

from device_farm.store.atomic import write_file
from device_farm.versions import Versioned
from device_farm.yaml_files import read_yaml
from flywheel.config import Config, absolute_paths, merge, validated
from flywheel.learning.models import find_model
from flywheel.workspace import Workspace
from training.policies.folders import plain_name
from training.settings import ModelSettings

SETTINGS_FILE = "model-settings.json"


class _SettingsFile(Versioned, ModelSettings):
    pass


def remember(checkpoint: Path, settings: ModelSettings) -> None:
    if not (file := checkpoint / SETTINGS_FILE).exists():
        write_file(file, json.dumps({"version": 1} | _anchored(settings, Path()), indent=2).encode())


def settings_for(checkpoint: Path, config: Config) -> Config:
    """The config, with the checkpoint's own model settings wherever it sets none.

    A checkpoint that we did not train counts as pretrained, so the small decoder's defaults never reach it.
    """
    own: dict[str, Any] = {"pretrained": plain_name(checkpoint)}
    if (file := checkpoint / SETTINGS_FILE).is_file():
        # An export's paths start from its own folder, since it moves between machines.
        own = _anchored(read_yaml(file, _SettingsFile), checkpoint)
    return validated(merge({"model": own}, config.model_dump(exclude_unset=True), Config))


def starting_point(
    workspace: Workspace, config: Config, model: str | Path | None
) -> tuple[Path | None, Config]:
    """The named model, else the config's pretrained one if it has any; and the settings for it."""
    if not (name := model or config.model.pretrained):
        return None, config
    checkpoint = find_model(workspace, name)
    return checkpoint, settings_for(checkpoint, config)


def _anchored(settings: ModelSettings, folder: Path) -> dict[str, Any]:
    own = settings.model_dump(mode="json", exclude={"version"})
    return merge(own, absolute_paths(settings, folder), ModelSettings)
