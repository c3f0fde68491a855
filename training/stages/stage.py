"""What every stage has: a checkpoint to start from, a folder to fill, and a place to report to."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from training.policies.checkpoint import Checkpoint

METRICS = "metrics.jsonl"


@dataclass(frozen=True)
class Stage:
    start: Path
    out: Path
    seed: int
    inputs: str
    """A hash of its settings and data. Work left by a stage with other inputs is not carried on."""
    progress: Callable[[int, int], None]
    """Told how much is done, and of how much."""

    @property
    def work(self) -> Path:
        """Holds what a killed stage needs to carry on."""
        return self.out.with_name(f".{self.out.name}.{self.inputs}.work")

    def finish(self, checkpoint: "Checkpoint", log: list[dict[str, float]]) -> None:
        checkpoint.save(self.out, {METRICS: "".join(json.dumps(entry) + "\n" for entry in log).encode()})
        shutil.rmtree(self.work, ignore_errors=True)
