"""The flywheel: collect, correct, train, promote, evaluate, evolve, and again."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from anomaly_taxonomy.assess import Assessment
from device_farm.errors import InputError
from device_farm.tasks.task import Task
from flywheel.bench.evolve import Bench
from flywheel.bench.rounds import Round
from flywheel.collect import Collector
from flywheel.history import Turn
from flywheel.promotion import decide
from flywheel.stages import Stages, updates_in
from flywheel.suites import Suites

log = logging.getLogger(__name__)


class Loop:
    """Every step first looks for its own result in the workspace, which is how a killed run carries on."""

    def __init__(self, run: str, collector: Collector, suites: Suites) -> None:
        self._run, self._collector, self._suites = run, collector, suites
        self._workspace, self._config = collector.workspace, collector.config
        self._history = self._workspace.history
        self._stages = Stages(self._workspace, self._config, run, collector.progress)
        self._bench = Bench(suites.templates, suites.held_back, self._config.bench)

    def turn(self, number: int) -> Turn:
        scope = f"{self._run}/turn-{number}"
        incumbent = self._history.begin_turn(self._run, number)
        if incumbent is None:
            trained = self._imitate(scope)
        else:
            self._collect(scope, incumbent)
            trained = self._train(scope, incumbent)
        candidate = trained[-1].relative_to(self._workspace.runs).as_posix()
        promoted, why = self._promote(candidate, over=incumbent)
        best = candidate if promoted or incumbent is None else incumbent
        round_ = self._round(number + 1)
        trials = self._sit(scope, best, round_)
        next_round = self._bench.evolve(round_, self._mastered(trials))

        held_out = self._score(
            best, "held-out", self._suites.fixed("held_out", self._config.evaluation.held_out)
        )
        training = [f"{scope}/{part}" for part in ("demonstrations", "collect", "agentic-rl")]
        turn = Turn(
            turn=number,
            candidate=candidate,
            promoted=promoted,
            promotion=why,
            best=best,
            held_out_success=success(held_out),
            held_out_tasks=len(held_out),
            held_out_anomalous_tasks=sum(bool(a.episode.task.plans) for a in held_out),
            held_out_unscored=sum(not a.verdict.scored for a in held_out),
            clean_success=success(a for a in held_out if not a.episode.task.plans),
            anomalous_success=success(a for a in held_out if a.episode.task.plans),
            unseen_wording_success=success(
                self._score(best, "unseen-wordings", self._suites.unseen_wordings())
            ),
            unseen_template_success=success(
                self._score(best, "unseen-templates", self._suites.unseen_templates())
            ),
            causes=dict(
                sum(map(self._workspace.ledger.cause_counts, training), Counter[str]()).most_common()
            ),
            samples=dict(self._workspace.ledger.sample_counts(scope)),
            phone_steps=sum(map(self._workspace.episodes.steps, training)),
            updates=sum(map(updates_in, set(trained[1:]) - {trained[0]})),
            round=round_.number,
            round_difficulty=round_.difficulty,
            round_success=success(trials),
            retired=len(next_round.retired) - len(round_.retired),
        )
        self._history.end_turn(self._run, turn, next_round)
        return turn

    def _imitate(self, scope: str) -> list[Path]:
        """Turn 0. The checkpoints from first to last."""
        self._demonstrate(f"{scope}/demonstrations")
        folder = self._workspace.runs / scope
        untrained = self._stages.untrained(folder / "untrained")
        return [untrained, self._stages.sft(untrained, folder / "sft", self._config.first_sft)]

    def _demonstrate(self, scope: str) -> None:
        """If none passes, stop. The next command plays them afresh, as the rig may have been mended."""
        tasks, episodes = (
            self._suites.demonstrations(self._config.demonstrations.episodes),
            self._workspace.episodes,
        )
        for again in itertools.count():
            batch, before = f"{scope}/again-{again}" if again else scope, len(episodes.keys(scope))
            shown = self._collector.play(batch, tasks, None)
            failed = [
                f"{a.episode.task.template}: {a.verdict.reason}" for a in shown if a.verdict.outcome != "pass"
            ]
            if len(failed) < len(shown):
                break
            if len(episodes.keys(scope)) > before:
                raise InputError(
                    f"No demonstration passed ({failed[0]}). Try them with `flywheel tasks check`"
                )
        if failed:
            log.warning(
                "%d of %d demonstrations did not pass, and are left out (%s)",
                len(failed),
                len(shown),
                failed[0],
            )

    def _collect(self, scope: str, model: str) -> None:
        """Each episode is judged, and each failure corrected, as it is stored."""
        settings = self._config.collect
        policy = self._stages.policy(self._workspace.runs / model, settings.temperature)
        tasks = self._suites.training(scope.removeprefix(self._run))
        self._collector.spend(f"{scope}/collect", tasks, policy, settings.group_size, settings.phone_steps)

    def _train(self, scope: str, model: str) -> list[Path]:
        """The checkpoints from first to last."""
        start, folder = self._workspace.runs / model, self._workspace.runs / scope
        tuned = self._stages.sft(start, folder / "sft", self._config.sft)
        stepped = self._stages.step_rl(tuned, folder / "step-rl")
        last = self._stages.agentic_rl(
            stepped, folder / "agentic-rl", self._collector, self._suites, f"{scope}/agentic-rl"
        )
        return [start, tuned, stepped, last]

    def _promote(self, candidate: str, over: str | None) -> tuple[bool, str]:
        if over is None:
            return True, "the first model"
        tasks = self._suites.fixed("validation", self._config.evaluation.validation)
        new, old = (
            [a.verdict for a in self._score(model, "validation", tasks)] for model in (candidate, over)
        )
        return decide(list(zip(new, old, strict=True)), self._config.promotion)

    def _score(self, model: str, suite: str, tasks: Sequence[Task]) -> list[Assessment]:
        """Stored beside the turn that made the model, so that no model takes a suite twice."""
        policy = self._stages.policy(self._workspace.runs / model, temperature=0)
        return self._collector.play(f"{model.rpartition('/')[0]}/{suite}", tasks, policy)

    def _round(self, number: int) -> Round:
        round_ = self._history.round(self._run, number)
        if round_ is None:
            round_ = self._bench.first_round()
            self._history.add_round(self._run, round_)
            if round_.shortfalls:
                log.warning(
                    "The templates cannot fill the benchmark's quotas: %s", "; ".join(round_.shortfalls)
                )
        return round_

    def _sit(self, scope: str, model: str, round_: Round) -> list[Assessment]:
        policy = self._stages.policy(self._workspace.runs / model, self._config.bench.temperature)
        tasks = [entry.task for entry in round_.entries]
        return self._collector.play(f"{scope}/bench", tasks, policy, self._config.bench.trials)

    def _mastered(self, trials: Sequence[Assessment]) -> list[int]:
        passes = Counter(a.episode.job.group for a in trials if a.verdict.outcome == "pass")
        return [
            int(group.rpartition("/")[2]) for group, n in passes.items() if n == self._config.bench.trials
        ]


def success(assessments: Iterable[Assessment]) -> float | None:
    """The share that passed, of those that were scored."""
    passed = [a.verdict.outcome == "pass" for a in assessments if a.verdict.scored]
    return sum(passed) / len(passed) if passed else None
