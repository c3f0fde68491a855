"""Wires the trainers to a workspace. A stage whose checkpoint exists has been done, and is skipped."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.curation import balanced
from anomaly_taxonomy.records import Sample
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import Action
from device_farm.episodes.records import Policy, Prefix
from device_farm.errors import InputError
from device_farm.tasks.task import digest
from device_farm.yaml_files import Schema
from flywheel.collecting.desk import assessors_of
from flywheel.config import Config
from flywheel.labelling.audits import unaudited
from flywheel.learning.actors import Actors
from flywheel.learning.checkpoints import remember
from flywheel.learning.lineage import Portion, StageName
from flywheel.learning.samples import Samples
from flywheel.progress import Progress
from flywheel.running.budget import Budget
from flywheel.running.fingerprint import apart_from_memory
from flywheel.workspace import Workspace
from training.data.examples import mix
from training.data.pretraining import draw_exercises
from training.data.reasoning import Reasoner
from training.data.renaming import renamed
from training.dialects.known import load_dialect
from training.metrics import Metrics
from training.policies.folders import plain_name
from training.settings import SftSettings, StepRlSettings
from training.stages.stage import METRICS, Stage

log = logging.getLogger(__name__)

_ASKED_TOGETHER = 128
_MORE_ANSWERS = 3
"""Few steps read a value off the screen, and that is the hardest to learn where labels are renamed."""


class NothingToLearn(InputError):
    """The workspace holds nothing that this stage could train on."""


class Stages:
    """The work under `scope`, which has the metrics and the budget. torch is imported when first needed.

    They learn from what lies under the scopes `learns_from`, or from everything. Each returns the checkpoint
    that it wrote, or `start` if its settings give it no updates.
    """

    def __init__(
        self,
        workspace: Workspace,
        config: Config,
        scope: str,
        progress: Progress,
        learns_from: Sequence[str] | None = None,
    ) -> None:
        self.workspace, self.config, self._progress = workspace, config, progress
        self.dialect = load_dialect(config.model.dialect)
        self.budget = Budget(config.budget, workspace.episodes, scope)
        self._samples = Samples(workspace, self.dialect, learns_from)
        is_small = self.dialect.name == "elements" and not config.model.pretrained
        self._renaming = config.model.renaming if is_small else 0
        self._audited: Path | None = None
        self._actors = Actors(config, self.dialect)
        self.server = self._actors.vllm
        self._teacher, self._judge = (
            Chat(endpoint) if endpoint else None for endpoint in (config.teacher, config.judge)
        )
        self.metrics = Metrics(config.metrics, workspace.runs / scope, config=config.model_dump(mode="json"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for role, chat in (("teacher", self._teacher), ("judge", self._judge)):
            if chat and (tokens := chat.spent.prompt_tokens + chat.spent.reply_tokens):
                log.info(
                    "The %s took %d tokens in this command, which cost %.4g.", role, tokens, chat.spent.cost
                )
        self.metrics.close()
        self._actors.release()

    def untrained(self, out: Path) -> Path:
        """A small model with random weights, and a tokenizer fitted to the samples."""
        from training.policies.scratch import new_checkpoint

        if not out.exists():
            examples = [e.load() for e in self._samples.examples(self._pool(self.config.first_sft))]
            texts = [text for e in examples for text in (e.reply, *(m["content"] for m in e.prompt))]
            # No demonstration hands off, so these words would otherwise be spelt out letter by letter.
            texts += [f"hand_off {cause.name} {cause.state}\nwait" for cause in causes().values()] * 100
            new_checkpoint(texts, self.config.model, self.config.seed).save(out)
        return self.finished(out)

    def cpt(self, start: Path, out: Path) -> Path:
        if not (settings := self.config.cpt).updates:
            return start
        if not out.exists():
            from training.stages.sft import train_sft

            keys = self._samples.training_episodes()
            stage = self.stage(start, out, settings, len(keys))
            exercises = draw_exercises(
                keys, self._samples.episode, self.dialect, settings.mix, settings.draws, stage.seed
            )
            if not exercises:
                needs = "a tree and a screenshot" if self.dialect.sees else "a tree"
                raise NothingToLearn(
                    f"No training episode {self._samples.where} has a screen with {needs}. "
                    "Record some with `flywheel rollout` and these settings"
                )
            kinds = Counter(exercise.kind for exercise in exercises)
            self.workspace.lineage.begin(self.name(out), self.name(start), "cpt")
            self.workspace.lineage.count(self.name(out), (Portion(k, None, n) for k, n in kinds.items()))
            train_sft(stage, exercises, settings)
        return self.finished(out)

    def sft(self, start: Path, out: Path, settings: SftSettings) -> Path:
        if not settings.updates:
            return start
        if not out.exists():
            from training.stages.sft import train_sft

            (stage, drawn), teacher = self._begin("sft", start, out, settings), None
            if self._teacher:
                reasoner = Reasoner(
                    self._teacher, self.workspace.folder / "reasoning", sees=self.dialect.sees
                )
                self._ask_ahead(reasoner, stage, drawn)
                teacher = reasoner.reasoning
            examples = self._samples.examples(drawn, teacher)
            if self._renaming:
                reserved = assessors_of(self.workspace, self.config).reserved
                examples = renamed(examples, self._renaming, stage.seed, reserved)
            train_sft(stage, examples, settings)
        return self.finished(out)

    def step_rl(self, start: Path, out: Path) -> Path:
        if not (settings := self.config.step_rl).updates:
            return start
        if not out.exists():
            from training.stages.step_rl import train_step_rl

            stage, drawn = self._begin("step-rl", start, out, settings)
            train_step_rl(stage, self._samples.examples(drawn), self.dialect, settings, self._judge)
        return self.finished(out)

    def finished(self, checkpoint: Path) -> Path:
        remember(checkpoint, self.config.model)
        self.workspace.lineage.finish(self.name(checkpoint))
        return checkpoint

    def policy(self, checkpoint: Path | None, temperature: float) -> Policy:
        """With no checkpoint, the server's own model acts."""
        name = self.name(checkpoint) if checkpoint else self._actors.served_name
        return self._actors.policy(checkpoint, name, temperature)

    def name(self, checkpoint: Path) -> str:
        runs = self.workspace.runs
        return (
            checkpoint.relative_to(runs).as_posix()
            if checkpoint.is_relative_to(runs)
            else plain_name(checkpoint)
        )

    def stage(self, start: Path, out: Path, settings: Schema, data: object) -> Stage:
        """It frees the model that was acting, and raises Stopped if the deadline has passed."""
        self.budget.require_time()
        self._actors.release()
        if out.parent != self._audited:  # Once a turn, since it reads every verdict.
            self._audited = out.parent
            for warning in unaudited(self.workspace, self.config):
                log.warning(warning)
        config, name = self.config, self.name(out)
        seed = digest(config.seed, out.parent.name, out.name) % 2**31
        parts = [apart_from_memory(part.model_dump(mode="json")) for part in (settings, config.model)]
        inputs = f"{digest(self.name(start), seed, parts, data):016x}"

        def report(entry: dict[str, float]) -> None:
            self.metrics.log(
                f"{out.parent.name}/{out.name}", int(entry.get("step", entry.get("iteration", 0))), entry
            )

        # By its name, so that an adapter says what it adapts in a way that holds on any machine.
        source = Path(plain_name(start)) if plain_name(start) == config.model.pretrained else start.resolve()
        progress = partial(self._progress, name)
        return Stage(
            source, out, seed, inputs, progress, report, config.model, config.compute, self.budget.deadline
        )

    def _begin(
        self, name: StageName, start: Path, out: Path, settings: SftSettings | StepRlSettings
    ) -> tuple[Stage, list[Sample]]:
        """The stage, and the samples that it is to read."""
        pool = self._pool(settings)
        stage = self.stage(start, out, settings, [sample.id for sample in pool])
        if self._renaming and name == "sft":
            pool += [s for s in pool if s.targets[0].action.kind == "answer"] * _MORE_ANSWERS
        drawn = mix(pool, settings.mix, settings.draws, stage.seed)
        self.workspace.lineage.begin(self.name(out), self.name(start), name, drawn)
        return stage, drawn

    def _pool(self, settings: SftSettings | StepRlSettings) -> list[Sample]:
        kinds = [kind for kind, share in settings.mix.items() if share]
        pool = balanced([s for s in self._samples.all() if s.kind in kinds], self.config.corrections.quota_of)
        if not pool:
            unfit = f" with a screen that it can be shown ({self._samples.unfit} have {self._samples.lack})"
            raise NothingToLearn(
                f"There are no samples {self._samples.where} of the kinds in the mix ({', '.join(kinds)})"
                f"{unfit if self._samples.unfit else ''}. `flywheel rollout` and `flywheel data import` give "
                "some; `flywheel tasks check` shows whether the solutions pass"
            )
        return pool

    def _ask_ahead(self, reasoner: Reasoner, stage: Stage, samples: list[Sample]) -> None:
        """Many questions at once, for the samples that SFT will draw. It would ask one at a time."""
        questions: list[tuple[Prefix, Action]] = []

        def note(prefix: Prefix, action: Action) -> str:
            questions.append((prefix, action))
            return ""

        drawn = self._samples.examples(list(dict.fromkeys(samples)), note)
        for done in range(0, len(drawn), _ASKED_TOGETHER):
            self.budget.require_time()
            self._progress(f"{self.name(stage.out)}/reasoning", done, len(drawn))
            for example in drawn[done : done + _ASKED_TOGETHER]:
                example.load()
            reasoner.many(questions)
            questions.clear()


def updates_in(checkpoint: Path) -> int:
    """How many optimiser steps the stage that wrote it took."""
    entries = [json.loads(line) for line in (checkpoint / METRICS).read_text().splitlines()]
    return int(
        sum(entry.get("updates", 0) for entry in entries) or (entries[-1].get("step", 0) if entries else 0)
    )
