"""One wandb run, which is sent what we log and nothing about the machine."""

import importlib.util
import os
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from device_farm.errors import InputError
from device_farm.store.atomic import write_file


def require_wandb() -> None:
    # A folder of wandb's own files in the working directory looks like a package, but has no origin.
    if not (found := importlib.util.find_spec("wandb")) or not found.origin:
        raise InputError("metrics.wandb needs wandb: pip install wandb")


class WandbRun:
    """Its id is kept in `folder`, so a run that is carried on goes on in the same charts."""

    def __init__(
        self,
        folder: Path,
        name: str,
        mode: Literal["offline", "online"],
        project: str,
        entity: str | None,
        config: Mapping[str, Any],
    ) -> None:
        require_wandb()
        # Read when wandb is imported. Left on, it reports to its makers, even from an offline run.
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        import wandb

        if not (id_file := folder / "wandb-id").exists():
            write_file(id_file, uuid.uuid4().hex[:12].encode())
        settings = wandb.Settings(
            mode=mode,
            console="off",
            quiet=True,
            host="",
            save_code=False,
            disable_code=True,
            disable_git=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
        )
        self._table, self._defined = wandb.Table, set[str]()
        try:
            self._run = wandb.init(
                entity=entity,
                project=project,
                dir=folder,
                id=id_file.read_text().strip(),
                name=name,
                config=dict(config),
                resume="allow" if mode == "online" else None,
                reinit="create_new",
                settings=settings,
            )
        except wandb.Error as error:
            raise InputError(
                f"wandb did not start: {error}. Check metrics.project and `wandb login`, "
                "or set metrics.wandb=offline"
            ) from error

    def log(
        self, stage: str, step: int, figures: Mapping[str, float], rows: Sequence[Mapping[str, str]]
    ) -> None:
        entry: dict[str, Any] = {f"{stage}/{name}": value for name, value in figures.items()}
        axis = f"{stage}/step"
        # wandb's own step only rises, where a stage that is carried on repeats those since its checkpoint.
        for name in sorted(entry.keys() - self._defined - {axis}):
            self._run.define_metric(name, step_metric=axis)
            self._defined.add(name)
        if rows:  # A table's cells are shown as text, where wandb.Html would run what a screen said.
            entry[f"{stage}/samples"] = self._table(list(rows[0]), [list(row.values()) for row in rows])
        self._run.log({**entry, axis: step})

    def close(self) -> None:
        self._run.finish()
