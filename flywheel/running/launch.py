"""Starts a run or a benchmark's work as a job, after those of its checks that take seconds.

A mistake raises InputError at once, where the job would have failed later. `preset` None is the
workspace's own config.
"""

from collections.abc import Sequence

from device_farm.errors import InputError
from flywheel.bench.commands import NO_MODEL, require_evolvable
from flywheel.collecting.suites import Suites
from flywheel.devices.phones import require_phones
from flywheel.learning.models import require_model
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.maps.tiers.lineup import TIERS
from flywheel.running.fingerprint import fingerprint
from flywheel.running.jobs import Job, submit_job
from flywheel.running.preflight import check_servers, check_settings, check_supply
from flywheel.running.runs import alone_in, run_name
from flywheel.workspace import Workspace


def launch_run(workspace: Workspace, preset: str | None, overrides: Sequence[str], dry: bool = False) -> Job:
    """A dry run makes these checks and more by itself."""
    config = workspace.config(preset, overrides)
    if not dry:
        config = with_known_tasks(workspace, config)
        suites = Suites(config, workspace.benches.reserved())
        check_settings(config)
        name = run_name(config, mark := fingerprint(workspace, config, suites))
        with alone_in(workspace.runs / name):
            workspace.history.require_same(name, mark)
        if len(workspace.history.turns(name)) > config.turns:
            raise InputError(
                f"The run {name} has these settings, and has made its turns. "
                f"Say turns={len(workspace.history.turns(name))} to carry it on, or name=NEW for another"
            )
        if not config.compute.cluster:
            require_phones(workspace, config.farm)
        if config.model.pretrained:
            require_model(workspace, config.model.pretrained)
        if not config.apps:
            check_supply(workspace, config, suites)
        check_servers(workspace, config)
    return _submit(workspace, ["run", *["--dry-run"] * dry], preset, overrides)


def launch_sitting(
    workspace: Workspace,
    preset: str | None,
    overrides: Sequence[str],
    bench: str | None,
    round: int | None,
    model: str | None,
    name: str | None,
) -> Job:
    config, bench = workspace.config(preset, overrides), workspace.benches.meant(bench)
    if workspace.benches.numbers(bench):
        workspace.benches.numbered(bench, round)
    else:
        Suites(config)
    if not (chosen := model or (None if config.server else config.model.pretrained)) and not config.server:
        raise InputError(NO_MODEL)
    if chosen and chosen != TIERS:
        require_model(workspace, chosen)
    require_phones(workspace, config.farm)
    check_servers(workspace, config.model_copy(update={"turns": 0}))
    options = _options(bench=bench, round=round, model=model, name=name)
    return _submit(workspace, ["bench", "run", *options], preset, overrides)


def launch_evolution(
    workspace: Workspace, preset: str | None, overrides: Sequence[str], bench: str, best: str | None
) -> Job:
    require_phones(workspace, workspace.config(preset, overrides).farm)
    require_evolvable(workspace, bench, best)
    with alone_in(workspace.runs / bench):
        pass
    return _submit(workspace, ["bench", "evolve", *_options(bench=bench, best=best)], preset, overrides)


def _options(**given: object) -> list[str]:
    """Each is one word, so that no value can be read as another option."""
    return [f"--{name}={value}" for name, value in given.items() if value]


def _submit(workspace: Workspace, command: list[str], preset: str | None, overrides: Sequence[str]) -> Job:
    return submit_job(workspace, [*command, *filter(None, [preset]), *overrides])
