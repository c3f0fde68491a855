"""What a run checks before it spends any phone time. Each check raises InputError."""

import os
from itertools import zip_longest
from pathlib import Path

import psutil

from anomaly_taxonomy.chat import Chat
from device_farm.errors import InputError
from device_farm.fleet.machine import machine_node
from device_farm.user_files import user_path
from flywheel.collecting.suites import MORE_INSTANCES, Suites
from flywheel.collecting.task_checks import check_judges
from flywheel.config import GIVEN, Config
from flywheel.labelling.audits import about_to_reward
from flywheel.learning.models import find_model
from flywheel.learning.shipping import example_prefix
from flywheel.workspace import Workspace
from training.dialects.known import load_dialect
from training.policies.folders import base_of, plain_name
from training.policies.vllm import VllmServer
from training.rewards import own_reward

_GPUS = "CUDA_VISIBLE_DEVICES"


def check_settings(config: Config) -> None:
    """Whether they make a run together."""
    model, server = config.model, config.server
    load_dialect(model.dialect)
    config.metrics.check()
    if config.turns:
        check_compute(config)
    if server and server.kind == "openai":
        if config.turns:
            raise InputError(
                "A server of the kind `openai` can be scored but not trained. Say turns=0; or, to train, "
                "server.kind=vllm with model.pretrained and model.lora"
            )
    elif server and not model.pretrained:
        raise InputError("server.kind=vllm needs model.pretrained, the weights that the server has")
    elif not model.pretrained:
        check_scratch(config)
    elif server and config.turns:
        check_adapter(config)


def check_compute(config: Config) -> None:
    """A stage would find these too, but only after hours of collecting."""
    compute = config.compute
    if compute.cluster and config.farm.cluster not in (None, compute.cluster):
        raise InputError("farm.cluster and compute.cluster differ, and a run works on one cluster; drop one")
    if compute.workers == 1:
        return
    for section in ("cpt", "sft", "step_rl", *([] if config.model.pretrained else ["first_sft"])):
        if (stage := getattr(config, section)).updates:
            compute.require_shareable(stage, section)
    if compute.gpus and not compute.cluster and (node := machine_node()):
        ours, its = os.environ.get(_GPUS), psutil.Process(node.keeper).environ().get(_GPUS)
        if ours is not None and ours != its:
            raise InputError(
                f"This machine's Ray node runs with {_GPUS}={its or ''}, so its workers would not keep to "
                f"GPUs {ours}. End it, then run `{_GPUS}={ours} flywheel cluster start`"
            )


def check_scratch(config: Config) -> None:
    if (dialect := load_dialect(config.model.dialect)).sees:
        raise InputError(
            f"The dialect {dialect.name} shows screenshots, and the model that is trained from scratch reads "
            "only text. Set model.pretrained to a vision model"
        )
    if config.model.lora:
        raise InputError("An adapter needs weights to adapt; set model.pretrained, or drop model.lora")


def check_adapter(config: Config) -> None:
    if config.model.lora is None:
        raise InputError(
            "A running vLLM takes adapters but not whole weights. Set model.lora.rank=16, or server=null "
            "to act in this process"
        )


def check_supply(workspace: Workspace, config: Config, suites: Suites) -> list[str]:
    """Whether there are tasks that can be judged, and samples enough. Returns warnings."""
    if config.agentic_rl.returns.call:
        own_reward(config.agentic_rl.returns.call)
    warnings = check_judges(config, suites)
    if config.turns:
        warnings += about_to_reward(workspace, config, suites)
    counts = {scope: workspace.ledger.sample_counts(scope.rstrip("/")) for scope in config.data.scopes}
    if unknown := [
        scope for scope in counts if scope not in GIVEN and not workspace.episodes.keys(scope.rstrip("/"))
    ]:
        raise InputError(
            f"data.scopes names {unknown[0]}, which has no episodes; see `flywheel episodes list`"
        )
    if not config.model.pretrained and not config.server:
        stored = any(config.first_sft.mix.get(kind) for kinds in counts.values() for kind in kinds)  # type: ignore[call-overload]
        if not stored and not suites.demonstrations(config.demonstrations.episodes and 1):
            cause = f"No training task has a `solution` to learn from. {MORE_INSTANCES}"
            cause = cause if config.demonstrations.episodes else "demonstrations.episodes is 0"
            raise InputError(f"{cause}. A model from scratch needs some; model.pretrained needs none")
    elif "name" not in config.model.dialect.model_fields_set:
        warnings.append(
            "model.dialect is not set, so the model gets `elements`, which lists the tree and explains "
            "nothing. See `flywheel dialects list`."
        )
    if config.turns and (config.collect.phone_steps or config.agentic_rl.iterations):
        suites.training("")
    if config.turns and len(suites.fixed("validation", min(2, config.evaluation.validation))) < 2:
        warnings.append(
            "There are fewer than two validation tasks, so no turn's model can be promoted except by "
            "`flywheel model promote`. A tenth of the instances validate: add parameter values."
        )
    return warnings


def check_servers(workspace: Workspace, config: Config) -> list[str]:
    """Those that the run will ask. Returns what answered."""
    answered = []
    for role, endpoint, asked in (
        ("the policy", config.server, True),
        ("the teacher", config.teacher, config.turns),
        ("the judge", config.judge, True),
    ):
        if endpoint and asked:
            (chat := Chat(endpoint)).check()
            answered.append(f"{role}, {chat.model}, at {endpoint.url}")
    if config.server and config.server.kind == "vllm" and (name := config.model.pretrained):
        folder = user_path(name)
        server = VllmServer(config.server)
        server.check(base_of(folder) or (plain_name(folder) if folder.exists() else name))
        if config.turns and config.model.lora:
            existing = next(place for place in (workspace.runs, *workspace.runs.parents) if place.exists())
            server.check_adapters(config.model.lora.rank, existing)
    return answered


def check_model(workspace: Workspace, config: Config) -> list[str]:
    """Whether the pretrained model is there, and takes the dialect's prompts. A hub's is downloaded."""
    if not config.model.pretrained or (config.server and config.server.kind == "openai"):
        return []
    return check_prompts(config, find_model(workspace, config.model.pretrained))


def check_prompts(config: Config, source: str | Path) -> list[str]:
    """Returns a warning if vLLM and the trainer read an example differently."""
    from training.policies.loading import load_tokens

    tokens = load_tokens(source, config.model)
    chat = load_dialect(config.model.dialect).prompt(example_prefix())
    ours = tokens.prompts([chat])[0].ids
    if not config.server or ours == (theirs := list(VllmServer(config.server).prompt_ids(chat))):
        return []
    at = next(at for at, (one, other) in enumerate(zip_longest(ours, theirs)) if one != other)
    its, own = (tokens.text(ids[at : at + 3]) for ids in (theirs, ours))
    return [
        f"vLLM makes {len(theirs):,} tokens of an example prompt, and the trainer {len(ours):,}. At token "
        f"{at:,} it has {its!r} for {own!r}, so their chat templates or image settings differ. "
        "Start it with `flywheel model serve` and this config."
    ]
