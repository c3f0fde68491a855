"""A benchmark on a farm: it makes its rounds, and has models sit them. The loop's run has one too."""

import logging
from functools import partial

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.chat import Chat
from device_farm.tasks.files import is_builtin
from device_farm.tasks.task import digest
from device_farm.user_files import user_path
from flywheel.bench.admission import admit
from flywheel.bench.drafting import draft
from flywheel.bench.evolve import learn
from flywheel.bench.harden.hardener import Hardener
from flywheel.bench.results import trials_in, trials_of
from flywheel.bench.rounds import Round
from flywheel.bench.sitting import due, sit
from flywheel.bench.store import Sitting
from flywheel.bench.takers import Taker
from flywheel.bench.trials import Trial
from flywheel.bench.wanting import wanting
from flywheel.collecting.collect import Collector
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.devices.phones import is_virtual
from flywheel.learning.actors import WhenAsked
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)


def sitting_of(workspace: Workspace, config: Config, round_: Round, taker: Taker, scope: str = "") -> Sitting:
    """Its episodes lie under `scope`, unless it began under another."""
    store, virtual = workspace.benches, is_virtual(workspace, config.farm)
    model = store.model_name(taker.name, f"{digest(taker.mark):016x}")
    own = f"{scope_of(round_.bench)}/round-{round_.number}/{digest(model, virtual) % 2**32:08x}"
    return store.begin(Sitting(scope or own, round_.bench, round_.number, model, virtual))


def task_files(config: Config) -> list[str]:
    return [file if is_builtin(file) else str(user_path(file).resolve()) for file in config.tasks.files]


def scope_of(name: str) -> str:
    return f"bench-{name}"


class Benchmark:
    def __init__(self, collector: Collector, name: str) -> None:
        self._collector, self._name = collector, name
        self._workspace, self._config = collector.workspace, collector.config
        self._store = self._workspace.benches

    def round(
        self, number: int, solver: Taker | None = None, best: str | None = None, scope: str = ""
    ) -> Round:
        """The next is made when it is first asked for, and is aimed at `best`, else at the ablest policy.

        `solver` shows that tasks with no solution can be done. Admission's episodes lie under `scope`.
        A round to which nothing could be admitted is not kept.
        """
        config, name = self._config, self._name
        earlier = [self._store.round(name, made) for made in self._store.numbers(name)]
        if earlier and (earlier[-1].number >= number or earlier[-1].kind != "evolving"):
            return self._store.round(name, min(number, earlier[-1].number))
        suites = Suites(config)
        held_back = {template.id for template in suites.held_back}
        trials = trials_of(self._workspace, name, brief=True) if earlier else []
        # Passes on virtual phones must not retire a task that physical ones still fail.
        physical = [trial for trial in trials if not trial.simulated]
        trials = physical if any(trial.round == len(earlier) for trial in physical) else trials
        lessons = learn(earlier, trials, config.bench, held_back, best) if earlier else None
        proposer = Chat(config.teacher) if config.teacher and config.bench.propose else None
        policy, solver_name = (WhenAsked(solver.load), solver.name) if solver else (None, "")
        scope = scope or f"{scope_of(name)}/admission"
        gate = partial(
            admit, self._collector, scope, solver=policy, solver_name=solver_name, templates=suites.templates
        )
        made = draft(
            name, earlier, lessons, Hardener(suites.templates, proposer), held_back, config.bench, gate
        )
        if not made.entries:
            return made
        # A run makes a round every turn, and need not say the same each time.
        if made.shortfalls and not (earlier and earlier[-1].shortfalls == made.shortfalls):
            log.warning(wanting(made))
        tasks = config.tasks.model_dump(mode="json") | {"files": task_files(config)}
        self._store.add(made, {"tasks": tasks, "bench": config.bench.model_dump(mode="json")})
        return made

    def sit(self, round_: Round, taker: Taker, scope: str = "") -> tuple[list[Trial], list[Assessment]]:
        """All its trials, in brief; and what this call played."""
        sitting = sitting_of(self._workspace, self._config, round_, taker, scope)
        goes = due(self._workspace, sitting, round_, self._config.bench.trials)
        played = list(sit(self._collector, sitting, round_, goes, taker.load())) if goes else []
        return list(trials_in(self._workspace, sitting, round_)), played
