"""`flywheel train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, Samples, Settings, configured, opened, within_budget
from flywheel.cli.output import print_json, showing_progress

app = typer.Typer(help="Run one training stage. Each writes a transformers or peft folder.")

Model = Annotated[
    str | None,
    typer.Option(
        help="Where to start: a folder, a hub name, a run, or a name in `model list`. Else model.pretrained."
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the checkpoint.")]


@app.command()
def cpt(
    out: Out,
    settings: Settings = None,
    model: Model = None,
    samples: Samples = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Continual pre-training on the workspace's recorded screens, by cpt.*.

    Example: flywheel train cpt qwen3-vl-4b --out cpt
    """
    from flywheel.learning.train import train_cpt

    _train(train_cpt, workspace, settings, out, json, model=model, samples=samples)


@app.command()
def sft(
    out: Out,
    settings: Settings = None,
    model: Model = None,
    samples: Samples = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Fine-tune on the workspace's samples, by sft.*; with no model, train a new one, by first_sft.*.

    Example: flywheel train sft qwen3-vl-4b --out sft
    """
    from flywheel.learning.train import train_sft

    _train(train_sft, workspace, settings, out, json, model=model, samples=samples)


@app.command()
def step_rl(
    out: Out,
    settings: Settings = None,
    model: Model = None,
    samples: Samples = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """GRPO or GSPO on single steps of the workspace's samples, by step_rl.*.

    Example: flywheel train step-rl --model sft --out step-rl
    """
    from flywheel.learning.train import train_step_rl

    _train(train_step_rl, workspace, settings, out, json, model=model, samples=samples)


@app.command()
def agentic_rl(
    out: Out,
    settings: Settings = None,
    model: Model = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """GRPO on live rollouts, by agentic_rl.*.

    Example: flywheel train agentic-rl --model step-rl --out agent
    """
    from flywheel.learning.train import train_agentic_rl

    _train(train_agentic_rl, workspace, settings, out, json, model=model)


def _train(
    stage: Callable[..., Path],
    folder: Path | None,
    settings: list[str] | None,
    out: Path,
    json: bool,
    **options: object,
) -> None:
    with within_budget(json), opened(folder) as space, showing_progress() as progress:
        checkpoint = stage(space, configured(space, settings), out, progress=progress, **options)
    print_json({"checkpoint": checkpoint}) if json else print(f"Wrote {checkpoint}")
