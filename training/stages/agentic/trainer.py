"""Runs the learners beside the phones: on a thread of this process, or on Ray Train's workers."""

import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import torch
from torch.distributed.checkpoint import state_dict

from device_farm.store.atomic import new_folder
from device_farm.store.disk import writing
from training.agentic_settings import AgenticRlSettings
from training.policies.checkpoint import Checkpoint
from training.policies.local import one_core_spared
from training.settings import ComputeSettings, ModelSettings
from training.stages import sharding
from training.stages.agentic.journal import optimizer_in, weights_in
from training.stages.agentic.learner import Learner
from training.stages.agentic.lessons import Lesson, share_of
from training.stages.agentic.versions import with_adapter
from training.stages.stage import Stage, fitting_in_memory
from training.stages.workers import on_workers

_STATE = "state.pt"
_WHOLE = state_dict.StateDictOptions(full_state_dict=True, cpu_offload=True)

Figures = dict[str, float]


class _Abandoned(Exception):
    """The stage has failed or been interrupted. The update is made again when it carries on."""


class Trainer:
    """It starts from the saved `version`, or else saves the stage's start as version 0.

    It saves the next version after each lesson.
    """

    def __init__(self, stage: Stage, settings: AgenticRlSettings, version: int | None) -> None:
        work = partial(_work, stage.start, stage.work, version, stage.model, stage.compute, settings)
        self._thread = threading.Thread(target=self._run, args=(work, stage), daemon=True)
        self._workers = stage.compute.workers
        self._lessons: SimpleQueue[Lesson | None] = SimpleQueue()
        self._result: futures.Future[Figures] = futures.Future()
        self._failure: futures.Future[Figures] = futures.Future()
        self._current: tuple[int, Lesson | None] = (-1, None)
        self._closing = False

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            self.wait()
            self.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._lessons.put(None)
        self._thread.join()

    def begin(self, lesson: Lesson) -> None:
        self._result = futures.Future()
        self._lessons.put(lesson)

    def wait(self) -> None:
        futures.wait([self._result, self._failure], return_when=futures.FIRST_COMPLETED)

    def result(self) -> Figures | None:
        """None until the version is saved. It raises what the workers raised."""
        return next((future.result() for future in (self._result, self._failure) if future.done()), None)

    def _run(self, work: Callable[..., None], stage: Stage) -> None:
        try:
            on_workers(work, stage.compute, self._answer, stage.work)
        except BaseException as error:
            self._failure.set_exception(error)

    def _answer(self, rank: int, saved: int | None = None, figures: Figures | None = None) -> Lesson | None:
        """A worker that has saved a version gets its share of the next lesson. Others only ask to go on."""
        if saved is None:
            if self._closing:
                raise _Abandoned
            return None
        if saved > self._current[0]:
            self._result.set_result(figures or {})
            self._current = (saved, self._lessons.get())
        lesson = self._current[1]
        return None if lesson is None else share_of(lesson, rank, self._workers)


def _work(
    start: Path,
    work: Path,
    version: int | None,
    model: ModelSettings,
    compute: ComputeSettings,
    settings: AgenticRlSettings,
    ask: Callable[..., Any],
) -> None:
    """What each worker does."""
    checkpoint = sharding.load_for_training(
        start if version is None else weights_in(work, version), model, compute
    )
    if version is None:
        sharding.save(checkpoint, weights_in(work, version := 0))
    reference = _reference(checkpoint, weights_in(work, 0)) if settings.kl else None
    learner = Learner(checkpoint, settings, start=reference, between_passes=partial(ask, sharding.rank()))
    if (saved := optimizer_in(work, version) / _STATE).exists():
        state = torch.load(saved, map_location="cpu", mmap=True)
        state_dict.set_optimizer_state_dict(checkpoint.model, learner.optimizer, state, options=_WHOLE)

    figures: Figures = {}
    beside_phones = compute.workers == 1 and settings.staleness > 0
    while (lesson := ask(sharding.rank(), version, figures)) is not None:
        with (
            fitting_in_memory("agentic_rl.micro_batch_tokens"),
            one_core_spared() if beside_phones else nullcontext(),
        ):
            figures, version = learner.learn(lesson), version + 1
        _save_optimizer(learner, optimizer_in(work, version))
        sharding.save(checkpoint, weights_in(work, version))


def _reference(checkpoint: Checkpoint, first: Path) -> Checkpoint:
    if checkpoint.is_adapter and not sharding.is_sharded(checkpoint):
        reference = with_adapter(checkpoint, first)
    else:
        reference = Checkpoint.load(first, checkpoint.settings, device=checkpoint.base.device)
    if checkpoint.settings.freeze_vision:
        reference.sight = checkpoint.sight
    return reference


def _save_optimizer(learner: Learner, folder: Path) -> None:
    if not learner.optimizer.state:  # torch would fill it by taking a step.
        return
    state = state_dict.get_optimizer_state_dict(learner.checkpoint.model, learner.optimizer, options=_WHOLE)
    if sharding.rank() == 0:
        with writing(folder), new_folder(folder) as filling:
            torch.save(state, filling / _STATE)
