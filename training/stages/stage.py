"""What every stage has: a checkpoint to start from, a folder to fill, and a place to report to."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from device_farm.errors import InputError
from training.settings import ComputeSettings, ModelSettings

METRICS = "metrics.jsonl"


@dataclass(frozen=True)
class Stage:
    start: Path
    """A checkpoint's folder, or `model.pretrained`."""
    out: Path
    seed: int
    inputs: str
    """A hash of its settings and data. Work left by a stage with other inputs is not carried on."""
    progress: Callable[[int, int], None]
    """Told how much is done, and of how much."""
    report: Callable[[dict[str, float]], None] = lambda entry: None
    """Told each entry of the log as it is made."""
    model: ModelSettings = field(default_factory=ModelSettings)
    compute: ComputeSettings = field(default_factory=ComputeSettings)
    deadline: float | None = None
    """As `time.time()` gives it. Once it has passed, the stage saves its work and raises Stopped."""

    @property
    def work(self) -> Path:
        """Holds what a killed stage needs to carry on."""
        return self.out.with_name(f".{self.out.name}.{self.inputs}.work")


def log_file(log: Sequence[dict[str, float]]) -> dict[str, bytes]:
    return {METRICS: "".join(json.dumps(entry) + "\n" for entry in log).encode()}


@contextmanager
def fitting_in_memory(setting: str) -> Iterator[None]:
    """`setting` is the one that bounds a forward pass."""
    import torch

    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"Training ran out of GPU memory. Lower {setting}, and the same command carries on; if one step "
            "is too long, lower model.dialect.max_pixels. A vLLM on the same GPU takes all of it, unless "
            "`flywheel model serve` is given --memory"
        ) from error
