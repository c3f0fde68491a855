"""Runs a TRL trainer as a stage: quietly, with our progress bar, and carrying on after a kill."""

import time
from pathlib import Path
from typing import Any

import datasets
import torch
from transformers import PrinterCallback, TrainerCallback

from training.policies.checkpoint import Checkpoint
from training.stages.stage import Stage

_SAVE_EVERY_S = 30.0
_WHOLE = "whole"

datasets.disable_progress_bars()


def arguments(stage: Stage, updates: int, learning_rate: float) -> dict[str, Any]:
    """Those that SFTConfig and GRPOConfig share."""
    return {
        "output_dir": str(stage.work),
        "max_steps": updates,
        "learning_rate": learning_rate,
        "seed": stage.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": False,
        "activation_checkpointing": False,
        "logging_steps": max(1, updates // 20),
        "save_strategy": "no",
        "save_total_limit": 2,
        "report_to": "none",
        "disable_tqdm": True,
        "dataloader_pin_memory": False,
    }


def train(trainer: Any, checkpoint: Checkpoint, stage: Stage) -> None:
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Supervisor(stage))
    saves = [marker.parent for marker in stage.work.glob(f"checkpoint-*/{_WHOLE}")]
    latest = max(saves, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=latest and str(latest))
    stage.finish(checkpoint, trainer.state.log_history)


class _Supervisor(TrainerCallback):
    def __init__(self, stage: Stage) -> None:
        self._stage, self._saved_at = stage, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._stage.progress(state.global_step, state.max_steps)
        control.should_save = (
            time.monotonic() - self._saved_at > _SAVE_EVERY_S and state.global_step < state.max_steps
        )

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # The trainer fills its folder in place, so a kill can leave half of one.
        Path(args.output_dir, f"checkpoint-{state.global_step}", _WHOLE).touch()
        self._saved_at = time.monotonic()
