"""The flywheel: collect, correct, train, promote, evaluate, evolve, and again."""

import itertools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import REPLAY
from device_farm.episodes.records import Policy
from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from device_farm.tasks.task import Task
from flywheel.bench.staged import sit_turn
from flywheel.collecting.collect import Collector
from flywheel.collecting.coverage import kept_aim
from flywheel.collecting.proofs import prove, unproven
from flywheel.collecting.suites import Suites
from flywheel.learning.actors import WhenAsked
from flywheel.learning.agentic import agentic_rl
from flywheel.learning.models import find_model
from flywheel.learning.promotion import decide
from flywheel.learning.stages import NothingToLearn, Stages, updates_in
from flywheel.running.history import Turn
from flywheel.running.timings import Timings

log = logging.getLogger(__name__)

SERVED = "served"
"""Stands for the checkpoint in a run that scores a server's model, and so has none."""


class Loop:
    """Every step first looks for its own result in the workspace, which is how a killed run carries on."""

    def __init__(self, run: str, stages: Stages, collector: Collector, suites: Suites) -> None:
        self._run, self._stages, self._collector, self._suites = run, stages, collector, suites
        self._workspace, self._config = collector.workspace, collector.config
        self._history, self._timings = self._workspace.history, Timings(self._workspace)

    def turn(self, number: int) -> Turn:
        scope = f"{self._run}/turn-{number}"
        incumbent = self._history.begin_turn(self._run, number)
        if incumbent is None:
            trained = self._first_model(scope)
        else:
            if number == 1 and self._config.model.pretrained:
                self._demonstrate(f"{scope}/demonstrations")
            self._collect(scope, number, incumbent)
            self._replay(scope, incumbent)
            trained = self._train(scope, incumbent)
        updates = sum(map(updates_in, set(trained) - {trained[0]}))
        candidate = trained[-1 if updates else 0].relative_to(self._workspace.runs).as_posix()
        promoted, why = self._promote(candidate, over=incumbent)
        best = candidate if promoted or incumbent is None else incumbent
        sat = sit_turn(self._stages, self._collector, self._run, number, self._checkpoint(best))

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
            phone_steps=sum(map(self._workspace.episodes.steps, [*training, f"{scope}/{REPLAY}"])),
            updates=updates,
            **asdict(sat),
        )
        self._history.end_turn(self._run, turn)
        self._stages.metrics.log("turn", number, _figures(turn))
        return turn

    def _first_model(self, scope: str) -> list[Path]:
        """Turn 0. The checkpoints from first to last."""
        folder, config = self._workspace.runs / scope, self._config
        if config.server and config.server.kind == "openai":
            return [folder / SERVED]
        if config.model.pretrained:
            # A link, so that `model list`, `promote` and `export` treat it as any other checkpoint.
            if not (link := folder / "pretrained").exists():
                folder.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(
                    find_model(self._workspace, config.model.pretrained), target_is_directory=True
                )
            return [link]
        self._demonstrate(f"{scope}/demonstrations")
        with self._timings.of(f"{scope}/sft"):
            untrained = self._stages.untrained(folder / "untrained")
            return [untrained, self._stages.sft(untrained, folder / "sft", config.first_sft)]

    def _demonstrate(self, scope: str) -> None:
        """If none passes, stop. The next command plays them afresh, as the rig may have been mended."""
        tasks = self._suites.demonstrations(self._config.demonstrations.episodes)
        episodes = self._workspace.episodes
        if not tasks:
            return
        for again in itertools.count():
            batch, before = f"{scope}/again-{again}" if again else scope, len(episodes.keys(scope))
            with self._timings.of(scope):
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

    def _collect(self, scope: str, number: int, model: str) -> None:
        """Each episode is judged, and each failure corrected, as it is stored."""
        collector, config, batch = self._collector, self._config, f"{scope}/collect"
        if not (steps := config.collect.phone_steps):
            return
        own, latest = [self._run, *config.data.scopes], [f"{self._run}/turn-{number - 1}"]
        aim = kept_aim(self._workspace, scope, config.corrections, collector.device_kinds(), own, latest)
        tasks = self._suites.training(scope.removeprefix(self._run), aim)

        def spend(scope: str, policy: Policy) -> list[Assessment]:
            return collector.spend(
                scope, tasks, collector.with_takeover(policy), config.collect.group_size, steps
            )

        self._play(
            batch, model, config.collect.temperature, self._workspace.episodes.steps(batch) >= steps, spend
        )

    def _replay(self, scope: str, model: str) -> None:
        """Once only, or the corrections of a later stage would be replayed after a kill."""
        done, batch = self._workspace.runs / scope / ".replayed", f"{scope}/{REPLAY}"
        steps = self._config.corrections.replay_steps
        if steps and not done.exists() and (samples := unproven(self._workspace, self._run)):
            with self._timings.of(batch):
                prove(self._collector, batch, samples, self._policy(model, 0), steps)
        done.parent.mkdir(parents=True, exist_ok=True)
        write_file(done, b"")

    def _train(self, scope: str, model: str) -> list[Path]:
        """The checkpoints from first to last."""
        stages, trained = self._stages, [self._workspace.runs / model]

        def live(start: Path, out: Path) -> Path:
            end = agentic_rl(stages, start, out, self._collector, self._suites, f"{scope}/agentic-rl")
            return start if end == start else stages.finished(end)

        in_order: dict[str, Callable[[Path, Path], Path]] = {
            "cpt": stages.cpt,
            "sft": partial(stages.sft, settings=self._config.sft),
            "step-rl": stages.step_rl,
            "agentic-rl": live,
        }
        for name, stage in in_order.items():
            out = self._workspace.runs / scope / name
            # A later stage's episodes may give it samples, which must not bring it back after a kill.
            if (skipped := out.with_name(f".{name}.skipped")).exists():
                continue
            try:
                with self._timings.of(f"{scope}/{name}"):
                    trained.append(stage(trained[-1], out))
            except NothingToLearn as nothing:
                write_file(skipped, b"")
                log.warning("%s/%s is skipped. %s.", scope, name, nothing)
        return trained

    def _promote(self, candidate: str, over: str | None) -> tuple[bool, str]:
        if over is None:
            return True, "the first model"
        if candidate == over:
            return False, "nothing was trained"
        tasks = self._suites.fixed("validation", self._config.evaluation.validation)
        # The candidate goes last, since it is likely to act next.
        old, new = (
            [a.verdict for a in self._score(model, "validation", tasks)] for model in (over, candidate)
        )
        return decide(list(zip(new, old, strict=True)), self._config.promotion)

    def _score(self, model: str, suite: str, tasks: Sequence[Task]) -> list[Assessment]:
        """Stored beside the turn that made the model, so that no model takes a suite twice."""
        scope = f"{model.rpartition('/')[0]}/{suite}"
        done = len(self._workspace.episodes.keys(scope)) >= len(tasks)
        return self._play(scope, model, 0, done, partial(self._collector.play, tasks=tasks)) if tasks else []

    def _play(
        self, scope: str, model: str, temperature: float, done: bool, play: Callable[..., list[Assessment]]
    ) -> list[Assessment]:
        """A batch that looks `done` loads its model only if an episode turns out to need it."""
        load = partial(self._policy, model, temperature)
        with self._timings.of(scope):
            played = play(scope=scope, policy=WhenAsked(load) if done else load())
        if not done:
            self._stages.metrics.episodes(scope.rpartition("/")[2], played)
        return played

    def _checkpoint(self, model: str) -> Path | None:
        return None if model.rpartition("/")[2] == SERVED else self._workspace.runs / model

    def _policy(self, model: str, temperature: float) -> Policy:
        return self._stages.policy(self._checkpoint(model), temperature)


def success(assessments: Iterable[Assessment]) -> float | None:
    """The share that passed, of those that were scored."""
    passed = [a.verdict.outcome == "pass" for a in assessments if a.verdict.scored]
    return sum(passed) / len(passed) if passed else None


def _figures(turn: Turn) -> dict[str, float | None]:
    figures = {name: value for name, value in asdict(turn).items() if isinstance(value, int | float)}
    counts = {f"cause.{cause}": count for cause, count in turn.causes.items()}
    return {**figures, **counts, **{f"samples.{kind}": count for kind, count in turn.samples.items()}}
