"""`flywheel model`."""

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table

app = typer.Typer(help="The checkpoints that runs have trained.")


@app.command("list")
def list_(workspace: Folder = None, json: Json = False) -> None:
    """Each turn's candidate, and the evidence for or against it."""
    from flywheel.models import list_models

    with opened(workspace, create=False) as space:
        models = list_models(space)
    if json:
        print_json(models)
    elif not models:
        print("There is no model yet; `flywheel run` trains some.")
    else:
        print_table(
            ["model", "", "evidence"],
            [
                (m.name, "best" if m.best else "promoted" if m.promoted else "turned down", m.promotion)
                for m in models
            ],
        )


@app.command()
def promote(name: str, workspace: Folder = None, json: Json = False) -> None:
    """Make a checkpoint its run's best, to overrule a decision or roll back."""
    from flywheel.models import promote_model

    with opened(workspace, create=False) as space:
        promote_model(space, name)
    print_json({"best": name}) if json else print(f"The run's next turn starts from {name}.")
