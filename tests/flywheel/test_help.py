import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer.main

from flywheel.cli.main import app
from flywheel.config import load_config, preset_names

ROOT = typer.main.get_command(app)


def commands(command=ROOT, words=()):
    yield pytest.param(words, command, id=" ".join(words))
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from commands(inner, (*words, name))


@pytest.mark.parametrize(("words", "command"), list(commands()))
def test_every_help_has_examples_that_parse(words, command):
    shown = command.get_help(typer.Context(command, terminal_width=78))
    examples = re.findall(r"Example: (.*?)(?:\n\n|\Z)", shown, re.DOTALL)
    assert examples
    for example in examples:
        assert "\n" not in example.strip(), "it is too long to copy from 80 columns"
        program, *given = shlex.split(example.partition(" < ")[0])
        assert [program, *given[: len(words)]] == ["flywheel", *words]
        command = ROOT
        while hasattr(command, "commands"):
            command = command.commands[given.pop(0)]
        settings = command.make_context(program, given).params.get("settings") or ()
        preset = next((word for word in settings if word in preset_names()), None)
        load_config(preset, [word for word in settings if "=" in word])


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "flywheel", "train", "sft", "--help"]
    imported = set(re.findall(r"\| +(\w+)", subprocess.run(command, capture_output=True, text=True).stderr))
    assert "typer" in imported
    assert not imported & {"numpy", "PIL", "lxml", "yaml", "ray", "torch", "scipy", "fastapi", "adbutils"}


def test_the_version_is_the_projects(flywheel):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert flywheel("--version") == f"{project['name']} {project['version']}\n"
