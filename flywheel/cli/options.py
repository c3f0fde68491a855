"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from flywheel.config import Config
    from flywheel.workspace import Workspace

Folder = Annotated[
    Path | None,
    typer.Option("--workspace", metavar="DIR", help="Else $FLYWHEEL_WORKSPACE, else ./flywheel-workspace."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Settings = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CONFIG] [KEY=VALUE]...",
        help="A config file or a preset (demo, phones, smoke), then settings such as turns=5.",
    ),
]


def opened(folder: Path | None, *, create: bool = True) -> "Workspace":
    from flywheel.workspace import Workspace

    return Workspace(folder, create=create)


def configured(workspace: "Workspace", settings: list[str] | None) -> "Config":
    first, *rest = settings or [""]
    if "=" in first and not Path(first).is_file():
        return workspace.config(None, [first, *rest])
    return workspace.config(first or None, rest)
