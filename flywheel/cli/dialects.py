"""`flywheel dialects`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Json
from flywheel.cli.output import print_json, print_table, printable

app = typer.Typer(help="How models are prompted, and how their replies are read.")


@app.command("list")
def list_(json: Json = False) -> None:
    """The dialects that a config can name.

    Example: flywheel dialects list --json
    """
    from training.dialects.known import list_dialects

    dialects = list_dialects()
    if json:
        print_json(dialects)
    else:
        print_table(("dialect", "description"), ((d.name, d.description) for d in dialects))


@app.command()
def parse(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A dialect, or your own as file.py:Class.")],
    size: Annotated[str, typer.Option(metavar="WxH", help="The phone's screen, in pixels.")] = "1080x2400",
    tree: Annotated[
        Path | None,
        typer.Option(
            "--screen", metavar="FILE", help="A UI tree, for a reply that names an element. Sets the size."
        ),
    ] = None,
    max_pixels: Annotated[
        int | None, typer.Option(min=8192, max=12_845_056, help="As in the config, if it is set there.")
    ] = None,
    json: Json = False,
) -> None:
    """Read a model's reply on standard input, and print the action that it means.

    Example: flywheel dialects parse qwen3-vl --size 1080x2400 < reply.txt
    """
    from device_farm.drivers.captures import read_capture
    from flywheel.learning.replies import action_fields, parse_reply
    from training.dialects.settings import DialectSettings
    from training.dialects.syntax import LONGEST_REPLY

    if not (sides := re.fullmatch(r"(\d{1,5}) ?[xX×*] ?(\d{1,5})", size.strip())):
        raise InputError(f"--size {size[:40]!r} is not a size; write it as 1080x2400")
    screen = read_capture(tree) if tree else (int(sides[1]), int(sides[2]))
    if sys.stdin.isatty():
        print("Paste the reply, then press Ctrl-D.", file=sys.stderr)
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as file:
            reply = file.read(LONGEST_REPLY + 1)
    except UnicodeDecodeError as error:
        raise InputError("The reply is not UTF-8 text; save it as UTF-8") from error
    fields = action_fields(parse_reply(DialectSettings(name=name, max_pixels=max_pixels), reply, screen))
    if json:
        print_json(fields)
    else:
        shown = (
            f"{key}={round(v, 4) if isinstance(v, float) else v!r}" for key, v in list(fields.items())[1:]
        )
        print(printable(" ".join([str(fields["kind"]), *shown])))
