"""Runs a TRL trainer as a stage: quietly, on one worker or several, and carrying on after a kill."""

import gc
import math
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import torch
from transformers import PrinterCallback, TrainerCallback

from device_farm.errors import InputError
from device_farm.store.disk import writing
from training.policies.checkpoint import Checkpoint
from training.stages import resume, sharding
from training.stages.stage import Stage, fitting_in_memory, log_file
from training.stages.workers import Ask, on_workers
from training.stopping import Stopped

_SAVE_EVERY_S = 30.0
_MOST_TIME_SAVING = 0.05
_FIGURES = {
    "loss": "loss",
    "grad_norm": "grad_norm",
    "learning_rate": "learning_rate",
    "reward": "reward",
    "entropy": "entropy",
    "clip_ratio/region_mean": "clip_fraction",
    "frac_reward_zero_std": "equal_reward_share",
    "completions/mean_length": "reply_tokens",
}
"""What is kept of TRL's log, and what we call it."""

datasets.disable_progress_bars()


class StageTrainer:
    """Goes before a TRL trainer among a class's bases."""

    checkpoint: Checkpoint
    lr_scheduler: Any
    optimizer: Any

    def _send_telemetry(self) -> None:
        """TRL would tell Hugging Face of every run."""

    def _move_model_to_device(self, model: Any, device: Any) -> None:
        """It is there already, and a sharded one must not be moved."""

    # A Trainer's own saves are not atomic, and it cannot resume a model that it did not shard itself.
    def _load_from_checkpoint(self, folder: str, model: Any = None) -> None:
        """The weights come with the optimiser, below."""

    def _load_optimizer_and_scheduler(self, checkpoint: Any) -> None:
        resume.restore(Path(checkpoint), self.checkpoint, self.optimizer, self.lr_scheduler)


def passes(share: int, most: int | None) -> int:
    """The fewest forward passes, all alike, in which a worker gets through its share of an update's rows."""
    return next(n for n in range(math.ceil(share / (most or share)), share + 1) if share % n == 0)


def configure(config_class: Any, stage: Stage, checkpoint: Checkpoint, updates: int, **own: Any) -> Any:
    """The settings that SFTConfig and GRPOConfig share, and a stage's `own`."""
    on_gpu = checkpoint.base.device.type == "cuda"
    config = config_class(
        output_dir=str(stage.work),
        max_steps=updates,
        seed=stage.seed,
        use_cpu=not on_gpu,
        # The checkpoint sees to these two.
        bf16=False,
        activation_checkpointing=False,
        logging_steps=min(max(1, updates // 20), 50),
        logging_nan_inf_filter=False,
        save_strategy="no",
        ignore_data_skip=True,
        report_to="none",
        disable_tqdm=True,
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        ddp_find_unused_parameters=not stage.model.freeze_vision,
        ddp_broadcast_buffers=False,
        # Holding gradients back between passes would keep them unsharded.
        accelerator_config={"gradient_accumulation_kwargs": {"sync_each_batch": stage.compute.fsdp}},
        **own,
    )
    if on_gpu:
        config._n_gpu = 1  # TRL refuses to start where one process sees several GPUs.
    return config


def run(
    stage: Stage, build: Callable[[Stage, Checkpoint, Ask], Any], questions: dict[str, Ask], stride: int = 1
) -> None:
    """`build` makes a worker's trainer, which gets its data with `ask(name, ...)` from `questions[name]`.

    Work is saved only after a multiple of `stride` updates.
    """
    start = stage.start.resolve() if stage.start.exists() else stage.start
    # The callbacks stay here, and the workers reach them through `ask`.
    travelling = replace(stage, start=start, out=stage.out.resolve(), progress=_unheard, report=_unheard)
    answers: dict[str, Ask] = questions | {"report": stage.report, "stepped": _Pace(stage, stride).after}
    try:
        with writing(stage.work):
            stage.work.mkdir(parents=True, exist_ok=True)
            work = partial(_train, travelling, build)
            on_workers(work, stage.compute, lambda name, *given: answers[name](*given), stage.work)
    finally:
        resume.tidy(stage.work)
    if torch.cuda.is_initialized():
        # A trainer refers to itself, and the next stage, or vLLM, needs its memory.
        gc.collect()
        torch.cuda.empty_cache()
    if not stage.out.exists():
        raise Stopped("the deadline passed")
    shutil.rmtree(stage.work, ignore_errors=True)


def _unheard(*_: object) -> None:
    pass


class _Pace:
    """Shows the progress, and decides for all workers when to save and when to stop."""

    def __init__(self, stage: Stage, stride: int) -> None:
        self._stage, self._stride, self._saved_at = stage, stride, time.monotonic()

    def after(self, done: int, total: int, saving_took: float) -> tuple[bool, bool]:
        self._stage.progress(done, total)
        if done == total or done % self._stride:
            return False, False
        stop = self._stage.deadline is not None and time.time() >= self._stage.deadline
        due = time.monotonic() - self._saved_at >= max(_SAVE_EVERY_S, saving_took / _MOST_TIME_SAVING)
        if due:
            self._saved_at = time.monotonic()
        return due or stop, stop


def _train(stage: Stage, build: Callable[[Stage, Checkpoint, Ask], Any], ask: Ask) -> None:
    checkpoint = sharding.load_for_training(stage.start, stage.model, stage.compute)
    used_cache = checkpoint.base.config.get_text_config().use_cache
    trainer = build(stage, checkpoint, ask)
    trainer.checkpoint = checkpoint
    # This makes the Trainer leave a sharded model as it is, and not wrap it in DDP.
    trainer.is_distributed_loading_by_transformers = sharding.is_sharded(checkpoint)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Supervisor(stage, trainer, ask))
    latest = resume.latest(stage.work)
    with fitting_in_memory("the stage's micro_batch_size"):
        trainer.train(resume_from_checkpoint=latest and str(latest))
    if trainer.state.global_step == trainer.state.max_steps:
        checkpoint.base.config.get_text_config().use_cache = used_cache  # The Trainer switches it off.
        log = [_entry(entry["step"], entry) for entry in trainer.state.log_history if "loss" in entry]
        sharding.save(checkpoint, stage.out, log_file(log))


def _entry(step: int, logged: dict[str, Any]) -> dict[str, float]:
    kept = {ours: float(logged[name]) for name, ours in _FIGURES.items() if logged.get(name) is not None}
    return {"step": step} | kept


class _Supervisor(TrainerCallback):
    def __init__(self, stage: Stage, trainer: Any, ask: Ask) -> None:
        self._stage, self._trainer, self._ask = stage, trainer, ask
        self._save, self._saving_took = False, 0.0

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # An update's chances follow from its number, so no generator needs saving.
        torch.manual_seed(hash((args.seed, state.global_step, sharding.rank())))

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        orders = [None]
        if sharding.rank() == 0:
            orders = [self._ask("stepped", state.global_step, state.max_steps, self._saving_took)]
        if sharding.workers() > 1:
            torch.distributed.broadcast_object_list(orders)
        self._save, stop = orders[0] or (False, False)
        control.should_training_stop |= stop
        control.should_log |= self._save or control.should_training_stop

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if "loss" not in logs:
            return
        entry = _entry(state.global_step, logs)
        if not math.isfinite(entry["loss"] + entry["grad_norm"]):
            raise InputError(f"Training diverged by update {state.global_step}; lower the learning_rate")
        if sharding.rank() == 0:
            self._ask("report", entry)
        if self._save:
            trainer, began = self._trainer, time.monotonic()
            resume.save(self._stage.work, trainer.checkpoint, trainer.optimizer, trainer.lr_scheduler, state)
            self._save, self._saving_took = False, time.monotonic() - began
