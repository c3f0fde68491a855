"""The command that starts vLLM so that it computes what the trainer does."""

import json
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from anomaly_taxonomy.endpoint import LOOPBACK, Endpoint, read_key
from device_farm.errors import InputError
from device_farm.user_files import user_path
from training.policies.folders import ADAPTER_CONFIG, base_of, config_of, plain_name, read_config
from training.settings import ModelSettings

log = logging.getLogger(__name__)

REQUIREMENT = "vllm>=0.35,<0.36"

_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
"""The values that --max-lora-rank takes."""
_SPARE_TOKENS = 1.25
"""A dialect only estimates a prompt's length."""


@dataclass(frozen=True)
class VllmLaunch:
    url: str
    model: str
    """The name to ask the server for."""
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    key_env: str | None = None
    """The variable whose key the server will demand."""

    def shell(self) -> str:
        """As a line to paste. It names the key's variable, and never holds the key."""
        words = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        key = [f'VLLM_API_KEY="${{{self.key_env}:?}}"'] if self.key_env else []
        return " ".join([*words, *key, shlex.join(self.arguments)])

    def start(self) -> NoReturn:
        """This process becomes the server, so that signals and the exit status are the server's own."""
        if not (program := shutil.which(self.arguments[0])):
            raise InputError(
                f"There is no program {self.arguments[0]}. Run `pip install uv` to have vLLM fetched, or "
                f"`pip install '{REQUIREMENT}'` in an environment of its own and name its vllm with --vllm"
            )
        key = {"VLLM_API_KEY": read_key(Endpoint(url=self.url, key_env=self.key_env))}
        # vLLM compiles kernels with tools from its own environment, which nobody has activated.
        path = {"PATH": os.pathsep.join([str(Path(program).parent), *os.get_exec_path()])}
        log.info("Starting vLLM at %s. Ask it for the model %s.", self.url, self.model)
        try:
            os.execve(program, self.arguments, {**os.environ, **self.environment, **key, **path})
        except OSError as error:
            raise InputError(f"{program} cannot be run: {error.strerror}") from error


def launch(
    model: str | Path,
    settings: ModelSettings,
    endpoint: Endpoint,
    *,
    adapter_name: str = "adapter",
    versions: int = 4,
    gpus: int = 1,
    program: str | None = None,
    more: Sequence[str] = (),
) -> VllmLaunch:
    """`model` is a folder or a hub name; an adapter is served over its base. `more` has the last word.

    `versions` is how many adapters can answer at once.
    """
    folder, address = Path(model), urlsplit(endpoint.url)
    adapted = base_of(folder)
    weights, here = plain_name(adapted or model), address.hostname in LOOPBACK and address.port
    port, name = address.port if here else 8000, endpoint.model or weights
    if name == adapter_name:
        name = weights
    flags: dict[str, object] = {
        "--host": "::1" if address.hostname == "::1" else "127.0.0.1",
        "--port": port,
        "--served-model-name": name,
        "--generation-config": "vllm",
        "--logprobs-mode": "processed_logprobs",
        "--max-model-len": _context(weights, settings),
        "--limit-mm-per-prompt": json.dumps({"video": 0}),
    }
    if settings.processor:
        flags["--mm-processor-kwargs"] = json.dumps(settings.processor)
    if gpus > 1:
        # vLLM would start a front end for each GPU, and refuses to load adapters with more than one.
        flags |= {"--data-parallel-size": gpus, "--api-server-count": 1}
    # Left alone, vLLM reports its use to its makers, and its workers talk over the outward interface.
    environment = {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1"}
    environment |= dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), "lo")
    ranks = [settings.lora.rank] if settings.lora else []
    if adapted:
        ranks.append(read_config(folder / ADAPTER_CONFIG).get("r", 8))
        flags["--lora-modules"] = json.dumps({"name": adapter_name, "path": str(folder.resolve())})
    if ranks:
        if max(ranks) > _RANKS[-1]:
            raise InputError(
                f"vLLM takes adapters up to rank {_RANKS[-1]}; merge {model} with `model export`"
            )
        environment["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] = "1"
        flags |= {"--max-lora-rank": next(r for r in _RANKS if r >= max(ranks)), "--max-loras": versions}
    arguments = [
        *(*_program(program), "serve", weights),
        *(word for flag, value in flags.items() for word in (flag, str(value))),
        *(["--enable-lora"] if ranks else []),
        *more,
    ]
    url = f"http://{address.netloc if here else f'127.0.0.1:{port}'}/v1"
    return VllmLaunch(url, adapter_name if adapted else name, arguments, environment, endpoint.key_env)


def _context(weights: str, settings: ModelSettings) -> int:
    """What prompts need, within what the model has. Qwen3-VL's own 262,144 tokens would fill a GPU."""
    wanted = round(settings.dialect.max_prompt_tokens * _SPARE_TOKENS) + settings.max_reply_tokens
    config = config_of(weights)
    return int(min(wanted, (config.get("text_config") or config).get("max_position_embeddings", wanted)))


def _program(given: str | None) -> list[str]:
    """vLLM's pins rule out our environment, so the `vllm` extra brings uv, which makes it one of its own."""
    if named := given or os.environ.get("FLYWHEEL_VLLM"):
        return [str(user_path(named))]
    uv = Path(sys.executable).with_name("uv")
    if shutil.which("vllm") or not uv.exists():
        return ["vllm"]
    return [str(uv), "tool", "run", "--python", sys.executable, "--from", REQUIREMENT, "vllm"]
