"""The public names are a promise, so they keep to a few rules."""

import inspect
import re
import typing

import pytest
import typer.main

from flywheel import api
from flywheel.cli.main import app
from tests.flywheel.pages import ROOT, prose
from tests.kit import builtin, play, task_of
from training.rewards import final_return

PUBLIC = {name: getattr(api, name) for name in api.__all__}
FUNCTIONS = {name: found for name, found in PUBLIC.items() if inspect.isfunction(inspect.unwrap(found))}
OURS = ("flywheel", "training", "anomaly_taxonomy", "device_farm")


def classes_in(hint):
    parts = hint if isinstance(hint, list) else typing.get_args(hint)
    return (
        [found for part in parts for found in classes_in(part)] if parts else [hint] * inspect.isclass(hint)
    )


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command] * (not command.hidden)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_function_has_public_types_and_keywords_for_options(function):
    hints = typing.get_type_hints(function, localns=PUBLIC)
    ours = {found for found in classes_in([*hints.values()]) if found.__module__.startswith(OURS)}
    assert ours <= set(PUBLIC.values())
    parameters = inspect.signature(function).parameters.values()
    positional = [one for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]
    # What it works on may be left out, to mean all.
    optional = {one.name for one in positional if one.default is not one.empty}
    assert optional <= {"scope", "names", "addresses", "sources", "number", "address", "platform"}
    leading = [name for name in ("workspace", "config") if name in [one.name for one in positional]]
    assert [one.name for one in positional][: len(leading)] == leading


def test_every_command_calls_a_public_function():
    for command in commands(typer.main.get_command(app)):
        used = inspect.unwrap(command.callback).__code__.co_names
        assert {*FUNCTIONS, "ConsoleServer"} & set(used), command.callback


def test_the_manual_has_every_name_and_no_other():
    tables = [line for line in prose(ROOT / "docs/api.md").splitlines() if line.startswith("|")]
    assert sorted(re.findall(r"`(\w+)`", "".join(tables))) == sorted(PUBLIC)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("def own(played, usual): return None", None),
        ("def own(played, usual): return float('nan')", "it returned nan"),
        ("def own(played, usual): return played.verdikt", "verdikt"),
        ("def other(played, usual): return 1", "cannot be loaded"),
    ],
)
def test_a_reward_lies_beside_its_config_and_must_give_a_number_or_none(tmp_path, body, problem):
    (tmp_path / "reward.py").write_text(body)
    (tmp_path / "mine.yaml").write_text("agentic_rl: {returns: {call: 'reward.py:own'}}")
    with api.Workspace() as workspace:
        settings = workspace.config(tmp_path / "mine.yaml").agentic_rl.returns
    played = api.Assessment(play(task_of(next(iter(builtin())))), api.Verdict("pass", ""))
    if problem:
        with pytest.raises(api.InputError, match=problem):
            final_return(played, settings)
    else:
        assert final_return(played, settings) is None
