"""Checks what a run needs, and estimates what it will take. It plays no episode and loads no weights."""

import shutil
import statistics
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from device_farm.device import DeviceInfo
from device_farm.errors import DeviceError, InputError
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.devices.phones import farm_of
from flywheel.learning.models import find_model
from flywheel.learning.samples import Samples
from flywheel.maps.naming import resolve_app
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.progress import Progress, silent
from flywheel.running import estimates
from flywheel.running.estimates import Estimate, Evidence
from flywheel.running.fingerprint import fingerprint
from flywheel.running.preflight import check_prompts, check_servers, check_settings, check_supply
from flywheel.running.runs import run_name
from flywheel.workspace import Workspace
from training.dialects.geometry import QWEN3
from training.dialects.history import estimate_tokens
from training.dialects.known import load_dialect
from training.policies.folders import HUB_NAME

if TYPE_CHECKING:
    from training.sizes import ModelSize


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["pass", "warn", "fail"]
    detail: str


@dataclass(frozen=True)
class DryRun:
    ok: bool
    """No check failed; some may have warned."""
    run: str | None
    """None if a failed check keeps it from being named."""
    checks: list[Finding]
    estimates: list[Estimate]


def dry_run(workspace: Workspace, config: Config, *, progress: Progress = silent) -> DryRun:
    """Every check is made, whichever fail. Each endpoint is asked for a few tokens."""
    config = with_known_tasks(workspace, config)
    rehearsal = _Rehearsal(workspace, config)
    checks: dict[str, Callable[[], str]] = {
        "settings": rehearsal.settings,
        "phones": rehearsal.phones,
        "servers": lambda: "; ".join(check_servers(workspace, config)) or "none is needed",
        "model": rehearsal.model,
        "data": rehearsal.data,
    }
    for done, (name, check) in enumerate(checks.items()):
        progress("checking", done, len(checks))
        try:
            rehearsal.findings.append(Finding(name, "pass", check()))
        except (InputError, DeviceError) as error:
            rehearsal.findings.append(Finding(name, "fail", str(error)))
    estimated = [] if config.apps else rehearsal.estimate()
    findings = sorted(rehearsal.findings, key=lambda finding: finding.status == "warn")
    return DryRun(all(f.status != "fail" for f in findings), rehearsal.run, findings, estimated)


class _Rehearsal:
    """Each check says what it found, or raises."""

    def __init__(self, workspace: Workspace, config: Config) -> None:
        self._workspace, self._config = workspace, config
        self._suites, self._dialect = Suites(config), load_dialect(config.model.dialect)
        self.findings: list[Finding] = []
        self.run: str | None = None
        self._finished, self._phones = 0, 1
        self._evidence = Evidence(workspace, ())
        self._size: ModelSize | None = None
        self._tokens, self._counted = [0], ""

    def settings(self) -> str:
        config, history = self._config, self._workspace.history
        check_settings(config)
        if config.apps:
            return f"it starts with a crawl, and ends with turn {config.turns}; preset {config.preset}"
        mark = fingerprint(self._workspace, config, self._suites)
        self.run = run_name(config, mark)
        history.require_same(self.run, mark)
        self._finished = len(history.turns(self.run))
        start = f"carries on after turn {self._finished - 1}" if self._finished else "starts at turn 0"
        return f"{self.run} {start}, and ends with turn {config.turns}; preset {config.preset}"

    def phones(self) -> str:
        with farm_of(self._workspace, self._config.farm) as farm:
            phones = farm.phones
            for status in farm.statuses():
                if status.name not in phones:
                    self._warn("phones", f"{status.name} cannot be used now; see `flywheel devices check`")
            if not phones:
                raise InputError("No phone answers; see `flywheel devices check`")
            self._phones = len(phones)
            self._evidence = Evidence(self._workspace, [info.hardware_id for info in phones.values()])
            for app in self._config.apps:
                _require_app(app, [status.info for status in farm.statuses() if status.info])
            for task in self._suites.examples():
                farm.require(task)
        models = Counter(info.model for info in phones.values())
        return f"{', '.join(f'{count} x {model}' for model, count in models.items())}; one fits each template"

    def model(self) -> str:
        model, server = self._config.model, self._config.server
        prefixes, shown = self._evidence.prefixes(self._dialect.sees)
        chats = [self._dialect.prompt(prefix) for prefix in prefixes]
        self._tokens = [estimate_tokens(chat, QWEN3.side) for chat in chats]
        self._counted = f"roughly counted on {shown}"
        speaks = f"dialect {self._dialect.name}, from {'screenshots' if self._dialect.sees else 'the tree'}"
        if not model.pretrained or (server and server.kind == "openai"):
            return f"{'the server' if server else 'a small decoder, trained from scratch'}; {speaks}"
        from training.sizes import measure

        # Of a hub's model, only the config and the processor are fetched.
        local = any((place / model.pretrained).exists() for place in (Path(), self._workspace.runs))
        on_hub = HUB_NAME.fullmatch(model.pretrained) and not local
        source = model.pretrained if on_hub else find_model(self._workspace, model.pretrained)
        (self._size, self._tokens), self._counted = measure(source, model, chats), f"counted on {shown}"
        size = self._size
        if all(finding.status != "fail" for finding in self.findings if finding.name == "servers"):
            for warning in check_prompts(self._config, source):
                self._warn("model", warning)
        return (
            f"{model.pretrained}: {size.architecture}, {size.parameters / 1e6:,.1f} M parameters, "
            f"{size.trained / 1e6:,.1f} M trained; {speaks}; prompts of up to {max(self._tokens):,} tokens"
        )

    def data(self) -> str:
        suites, config = self._suites, self._config
        if config.apps:
            self._warn("data", "Nothing is estimated until each app has a map; see `flywheel map crawl`")
            return f"tasks will be written for {', '.join(config.apps)}"
        for warning in check_supply(self._workspace, config, suites):
            self._warn("data", warning)
        pool = Samples(self._workspace, self._dialect, [*filter(None, [self.run]), *config.data.scopes])
        kinds = Counter(sample.kind for sample in pool.all())
        if pool.unfit:
            self._warn("data", f"{pool.unfit} stored samples have {pool.lack}")
        solved = sum(bool(template.spec.solution) for template in suites.trained)
        if config.turns and not solved and not kinds:
            self._warn("data", "With no solutions and no samples, it learns only from what the model passes")
        stored = ", ".join(f"{count} {kind}" for kind, count in kinds.items()) or "none"
        return (
            f"{len(suites.trained)} templates to train on, {solved} with solutions; samples stored: {stored}"
        )

    def estimate(self) -> list[Estimate]:
        config, size, evidence = self._config, self._size, self._evidence
        work = estimates.work_left(config, self._suites, self._finished)
        phone_time = estimates.phone_time(work, evidence, self._phones)
        if config.budget.phone_hours:
            left = config.budget.phone_hours - (self._workspace.episodes.seconds(self.run or "") / 3600)
            if phone_time[1].value > left:
                self._warn(
                    "budget", f"{max(left, 0):.3g} phone-hours are left, so it is likely to stop early"
                )
        memory = (
            estimates.memory(config, size, max(self._tokens), self._counted, self._phones) if size else []
        )
        if memory:
            self._compare_memory(memory)
        disk = estimates.disk(config, work, evidence, size, config.farm.screenshots or self._dialect.sees)
        folder = self._workspace.folder
        free = shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free
        if disk.value > free / 1e9:
            self._warn("disk", f"Only {free / 1e9:.1f} GB are free; `flywheel episodes prune` frees some")
        cost = estimates.cost(config, work, statistics.fmean(self._tokens), self._counted)
        return [*phone_time, *memory, disk, cost]

    def _compare_memory(self, memory: list[Estimate]) -> None:
        from training.sizes import memory_here

        compute, (gpus, room) = self._config.compute, memory_here(self._config.compute.workers)
        if compute.cluster:
            return
        if compute.gpus and compute.workers > max(gpus, 1) and self._config.turns:
            detail = f"compute asks for {compute.workers} GPUs, and this process sees {gpus}"
            self.findings.append(Finding("compute", "fail", detail))
        elif (needed := max((e.value for e in memory if "vLLM" not in e.name), default=0)) > room / 1e9:
            where = "a GPU here" if gpus else "there is no GPU here, and main memory"
            self._warn("memory", f"It needs about {needed:.0f} GB; {where} has {room / 1e9:.0f} GB free")

    def _warn(self, name: str, detail: str) -> None:
        self.findings.append(Finding(name, "warn", detail))


def _require_app(app: str, phones: list[DeviceInfo]) -> None:
    for phone in phones[1:]:
        with suppress(InputError):
            resolve_app(app, phone.platform, phone.apps)
            return
    resolve_app(app, phones[0].platform, phones[0].apps)
