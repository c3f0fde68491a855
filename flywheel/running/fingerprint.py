"""What makes work the same work, so that a command finds what an earlier one left."""

from pathlib import Path
from typing import Any

from anomaly_taxonomy.chat import Chat
from device_farm.tasks.task import digest
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.devices.phones import is_virtual
from flywheel.workspace import Workspace

_HOW_MUCH = ("name", "preset", "turns", "budget")
_WHERE = ("farm", "compute", "metrics", "server", "teacher", "judge", "tiers")
_MEMORY = {"micro_batch_size", "micro_batch_tokens", "feature_cache_mb", "gradient_checkpointing"}


def fingerprint(workspace: Workspace, config: Config, suites: Suites) -> str:
    """It holds what is learnt and scored: not how much, on what machines, or in how much memory."""
    settings, defaults = (
        apart_from_memory(one.model_dump(mode="json", exclude={"apps", *_HOW_MUCH, *_WHERE}))
        for one in (config, Config())
    )
    del settings["tasks"]["files"], defaults["tasks"]["files"]
    dialect = config.model.dialect
    settings["model"]["dialect"] |= {
        "name": Path(dialect.name).name,
        "prompt_file": dialect.prompt_file and dialect.prompt_file.read_bytes().hex(),
    }
    if reward := config.agentic_rl.returns.call:
        settings["agentic_rl"]["returns"]["call"] = Path(reward).name
    # vLLM serves the run's own weights. Any other server's model is the thing that is scored.
    scored = (
        config.server
        if config.server and (config.server.kind == "openai" or not config.model.pretrained)
        else None
    )
    settings["models"] = [
        end and (end.model or Chat(end).model) for end in (scored, config.teacher, config.judge)
    ]
    virtual = is_virtual(workspace, config.farm)
    templates = [template.fingerprint for template in suites.templates]
    return f"{digest(_changed(settings, defaults), virtual, templates):016x}"


def _changed(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Without defaults, so that a setting which a later release adds leaves a run the same run."""
    changed: dict[str, Any] = {}
    for key, value in settings.items():
        default = defaults.get(key)
        if isinstance(value, dict) and isinstance(default, dict) and value.keys() >= default.keys():
            changed |= {f"{key}.{inner}": item for inner, item in _changed(value, default).items()}
        elif value != default:
            changed[key] = value
    return changed


def apart_from_memory(settings: dict[str, Any]) -> dict[str, Any]:
    """After running out of memory, smaller passes must carry the same work on."""
    return {
        key: apart_from_memory(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if key not in _MEMORY
    }
