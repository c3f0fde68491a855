"""`flywheel model`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json, Settings, configured, opened
from flywheel.cli.output import percent, print_json, print_table, printable, showing_progress

app = typer.Typer(help="The checkpoints that runs have trained: list, promote, export and serve them.")

Model = Annotated[
    str,
    typer.Argument(help="A run, a name in `model list`, a model's or an adapter's folder, or a hub name."),
]


@app.command("list")
def list_(workspace: Folder = None, json: Json = False) -> None:
    """Each turn's candidate, and the evidence for or against it.

    Example: flywheel model list --json
    """
    from flywheel.learning.models import list_models

    with opened(workspace, create=False) as space:
        models = list_models(space)
    if json:
        print_json(models)
    elif not models:
        print("There is no model yet; `flywheel run` trains some.")
    else:
        print_table(
            ["model", "status", "evidence"],
            [
                (m.name, "best" if m.best else "promoted" if m.promoted else "turned down", m.promotion)
                for m in models
            ],
        )


@app.command()
def lineage(model: Model, workspace: Folder = None, json: Json = False) -> None:
    """What a checkpoint started from, stage by stage, and what each stage learnt from.

    Example: flywheel model lineage my-run
    """
    from flywheel.learning.models import lineage_of

    with opened(workspace, create=False) as space:
        trainings = lineage_of(space, model)
    if json:
        return print_json(trainings)
    print(printable(f"It started from {trainings[0].start}." if trainings else "It was not trained here."))
    for training in trainings:
        print(printable(f"\n{training.checkpoint} ({training.stage})"))
        print_table(["kind", "cause", training.unit, "a person's"], training.portions)
    return None


@app.command()
def promote(name: str, workspace: Folder = None, json: Json = False) -> None:
    """Make a checkpoint its run's best, to overrule a decision or roll back.

    Example: flywheel model promote my-run/turn-2/agentic-rl
    """
    from flywheel.learning.models import promote_model

    with opened(workspace, create=False) as space:
        promote_model(space, name)
    print_json({"best": name}) if json else print(f"The run's next turn starts from {name}.")


@app.command()
def export(
    model: Model,
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    settings: Settings = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Write merged weights, the processor, the prompt and a card, for use with transformers alone.

    Example: flywheel model export my-run ./agent
    """
    from flywheel.learning.shipping import export_model

    with opened(workspace, create=False) as space, showing_progress() as progress:
        config = configured(space, settings) if settings else None
        done = export_model(space, model, out, config=config, progress=progress)
    if json:
        print_json(done)
        return
    held_out = done.scores.success.get("Held-out tasks") if done.scores else None
    score = f"held-out success {percent(held_out)}" if done.scores else "no scores were measured on it"
    print(f"Exported to {done.folder}: the {done.dialect} dialect; {score}. See its README.md.")


@app.command()
def serve(
    model: Annotated[
        str | None,
        typer.Argument(
            help="A run, a checkpoint, a folder or a hub name. Else the config's model.pretrained."
        ),
    ] = None,
    settings: Settings = None,
    print_: Annotated[bool, typer.Option("--print", help="Print the command, and start nothing.")] = False,
    gpus: Annotated[int, typer.Option(min=1, help="How many GPUs, each with a copy of the model.")] = 1,
    memory: Annotated[
        float | None,
        typer.Option(min=0.01, max=1, help="The share of each GPU to take, to leave room for a trainer."),
    ] = None,
    vllm: Annotated[
        str | None, typer.Option(metavar="PROGRAM", help="Else $FLYWHEEL_VLLM, else the installed one.")
    ] = None,
    flags: Annotated[str, typer.Option(help="More for vLLM, such as '--tensor-parallel-size 2'.")] = "",
    workspace: Folder = None,
    json: Annotated[bool, typer.Option("--json", help="As --print, in one JSON document.")] = False,
) -> None:
    """Start vLLM on loopback, with the flags that RL needs.

    Example: flywheel model serve qwen3-vl-4b --memory 0.35

    Example: flywheel model serve my-run --print
    """
    from flywheel.config import preset_names
    from flywheel.learning.models import local_model
    from flywheel.learning.shipping import vllm_command

    try:
        more = [*(["--gpu-memory-utilization", str(memory)] if memory else []), *shlex.split(flags)]
    except ValueError as error:
        raise InputError(f"--flags: {error}") from error
    with opened(workspace, create=False) as space:
        is_config = model and ("=" in model or model in preset_names() or Path(model).is_file())
        if model and is_config and not local_model(space, model):
            settings = [model, *(settings or ())]
            model = None
        config = configured(space, settings) if settings or not model else None
        if not (model := model or (config.model.pretrained if config else None)):
            raise InputError(
                "Name the model to serve, or a config with model.pretrained, such as qwen3-vl-4b"
            )
        command = vllm_command(space, model, config=config, gpus=gpus, program=vllm, flags=more)
    if json:
        print_json(command)
    elif print_:
        print(command.shell())
    else:
        command.start()
