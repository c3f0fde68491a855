"""Wires the trainers to a workspace. A stage whose checkpoint exists has been done, and is skipped."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.taxonomy import causes
from device_farm.episodes.records import Episode, Policy
from device_farm.errors import InputError
from device_farm.tasks.task import digest
from device_farm.yaml_files import Schema
from flywheel.collect import Collector
from flywheel.config import Config
from flywheel.progress import Progress
from flywheel.suites import Suites
from flywheel.workspace import Workspace
from training.data.examples import Example, render
from training.dialects.elements import ElementsDialect
from training.settings import SftSettings
from training.stages.stage import METRICS, Stage


class Stages:
    """They learn from the samples under `scope`, or from all. torch is imported when first needed."""

    def __init__(self, workspace: Workspace, config: Config, scope: str | None, progress: Progress) -> None:
        self._workspace, self._config, self._scope, self._progress = workspace, config, scope, progress
        self._dialect = ElementsDialect()
        self._rendered: dict[object, Example] = {}

    def untrained(self, out: Path) -> Path:
        """A small model with random weights, and a tokenizer fitted to the samples."""
        from training.policies.scratch import new_checkpoint

        if not out.exists():
            texts = [text for e in self._examples() for text in (e.reply, *(m["content"] for m in e.prompt))]
            # No demonstration hands off, so these words would otherwise be spelt out letter by letter.
            texts += [f"hand_off {cause.name} {cause.state}\nwait" for cause in causes().values()] * 100
            new_checkpoint(texts, self._config.model, self._config.seed).save(out)
        return out

    def sft(self, start: Path, out: Path, settings: SftSettings) -> Path:
        from training.stages.sft import train_sft

        if settings.updates and not out.exists():
            examples = self._examples()
            train_sft(self._stage(start, out, settings, len(examples)), examples, settings)
        return out if settings.updates else start

    def step_rl(self, start: Path, out: Path) -> Path:
        from training.stages.step_rl import train_step_rl

        settings, limit = self._config.step_rl, self._config.model.max_reply_tokens
        if settings.updates and not out.exists():
            examples = self._examples()
            train_step_rl(
                self._stage(start, out, settings, len(examples)), examples, self._dialect, settings, limit
            )
        return out if settings.updates else start

    def agentic_rl(self, start: Path, out: Path, collector: Collector, suites: Suites, scope: str) -> Path:
        """Its episodes are stored under `scope`."""
        from training.stages.agentic_rl import train_agentic_rl

        settings, limit = self._config.agentic_rl, self._config.model.max_reply_tokens

        def rollouts(policy: Policy, iteration: int) -> Sequence[Assessment]:
            tasks = suites.training(f"{out.parent.name}/{out.name}/{iteration}")
            return collector.spend(
                f"{scope}/{iteration + 1}", tasks, policy, settings.group_size, settings.phone_steps
            )

        if settings.iterations and not out.exists():
            train_agentic_rl(
                self._stage(start, out, settings, scope),
                rollouts,
                self._dialect,
                settings,
                limit,
                self._name(out),
            )
        return out if settings.iterations else start

    def policy(self, checkpoint: Path, temperature: float) -> Policy:
        from training.policies.checkpoint import Checkpoint
        from training.policies.local import LocalPolicy

        loaded, limit = Checkpoint.load(checkpoint), self._config.model.max_reply_tokens
        return LocalPolicy(
            loaded, self._dialect, self._name(checkpoint), temperature=temperature, max_tokens=limit
        )

    def _name(self, checkpoint: Path) -> str:
        runs = self._workspace.runs
        return (checkpoint.relative_to(runs) if checkpoint.is_relative_to(runs) else checkpoint).as_posix()

    def _stage(self, start: Path, out: Path, settings: Schema, data: object) -> Stage:
        seed = digest(self._config.seed, out.parent.name, out.name) % 2**31
        inputs = f"{digest(self._name(start), seed, settings.model_dump(), data):016x}"
        return Stage(start, out, seed, inputs, partial(self._progress, self._name(out)))

    def _examples(self) -> list[Example]:
        samples = self._workspace.ledger.samples(self._scope)
        if not samples:
            where = f"under {self._scope}" if self._scope else "in the workspace"
            raise InputError(
                f"There are no samples {where}. Passed training episodes give them: see whether the "
                "solutions pass with `flywheel tasks check`, and collect with `flywheel rollout`"
            )
        new = [sample for sample in samples if sample not in self._rendered]
        self._rendered |= {example.sample: example for example in render(new, self._episode, self._dialect)}
        return [self._rendered[sample] for sample in samples]

    def _episode(self, key: str) -> Episode:
        episode = self._workspace.episodes.get(key)
        assert episode is not None  # The ledger's foreign key promises it.
        return episode


def updates_in(checkpoint: Path) -> int:
    """How many optimiser steps the stage that wrote it took."""
    log = [json.loads(line) for line in (checkpoint / METRICS).read_text().splitlines()]
    return int(sum(entry.get("updates", 0) for entry in log) or log[-1].get("step", 0))
