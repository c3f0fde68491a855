"""A round as one file, which runs in another workspace without the task files."""

import json
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from device_farm.tasks.task import Task, chores_on
from device_farm.user_files import read_json, user_path
from device_farm.versions import require_readable
from device_farm.yaml_files import Schema, explain
from flywheel.bench.portable import Code, body_of, files_called, sha256
from flywheel.bench.rounds import NAME, Entry, Round
from flywheel.bench.settings import MOST_TASKS
from flywheel.bench.store import checked
from flywheel.bench.trained import warn_of_trained
from flywheel.workspace import Workspace

FORMAT, VERSION = "phone-flywheel round", 1
SHORT_HASH = 16

_MOST_MB = 100
_FILE = re.compile(r"\w[\w .-]{0,200}\.py")


class _RoundFile(Schema):
    format: Literal["phone-flywheel round"]
    version: int
    hash: str
    bench: Annotated[str, Field(pattern=NAME)]
    round: int = Field(ge=1, lt=2**31)
    tasks: list[Task] = Field(max_length=MOST_TASKS)
    code: Code = {}

    @model_validator(mode="after")
    def _self_contained(self) -> Self:
        """The hash covers the tasks, and they name their Python by its content."""
        files = {f"{folder}/{file}" for folder, files in self.code.items() for file in files}
        called = {file for task in self.tasks for file in files_called(task)}
        if outside := called - files:
            raise ValueError(f"a task calls {min(outside)}, which the file does not hold")
        for folder, some in self.code.items():
            if sha256(some) != folder or folder not in {file.partition("/")[0] for file in called}:
                raise ValueError("its Python has changed since it was exported")
            if odd := [file for file in some if not _FILE.fullmatch(file)]:
                raise ValueError(f"{odd[0]!r} is not a plain name for a Python file")
        if any(task.split != "benchmark" for task in self.tasks):
            raise ValueError("a task is not in the benchmark split")
        if len({Entry(task).hash for task in self.tasks}) < len(self.tasks):
            raise ValueError("a task is there twice")
        return self


@dataclass(frozen=True)
class Powers:
    """What a round does beside what the model does."""

    commands: list[str]
    """The shell commands and other steps of its setups, probes and teardowns."""
    python: dict[str, str]
    """Files by name. They run on the phones' hosts, with the user's rights."""
    allows: list[str]
    """What its tasks let through the guard."""


def powers_of(round_: Round) -> Powers:
    tasks, commands = [entry.task for entry in round_.entries], list[str]()
    for task in tasks:
        entries = [*task.setup, *task.teardown, *(e for p in task.plans for e in (*p.setup, *p.teardown))]
        for one in (*chores_on("android", entries), *chores_on("ios", entries), *task.probes.values()):
            commands.append(one if isinstance(one, str) else one.model_dump_json(exclude_defaults=True))
    python = {
        f"{folder}/{name}": text for folder, files in round_.code.items() for name, text in files.items()
    }
    return Powers(list(dict.fromkeys(commands)), python, sorted({risk for t in tasks for risk in t.allow}))


def export_round(
    workspace: Workspace, file: str | Path, *, bench: str | None = None, round: int | None = None
) -> str:
    """Write a round, by default the newest. Gives its hash, by which another workspace imports it."""
    round_ = workspace.benches.round(bench, round)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "hash": round_.hash,
        "bench": round_.bench,
        "round": round_.number,
        "tasks": [body_of(entry.task) for entry in round_.entries],
        "code": round_.code,
    }
    if (path := user_path(file)).is_dir():
        raise InputError(f"{file} is a folder; name a file, such as {path / 'round.json'}")
    write_file(path, f"{json.dumps(content, indent=1, ensure_ascii=False)}\n".encode())
    return round_.hash


def read_round(file: str | Path) -> Round:
    """It runs nothing. Raises InputError for a file that is not a round, or that was edited."""
    too_large = f"{file} is over {_MOST_MB} MB, which no round is"
    match list(islice(read_json(user_path(file), _MOST_MB * 10**6, too_large), 2)):
        case [(_, dict() as given)] if given.get("format") == FORMAT:
            require_readable(file, given.get("version"), VERSION)
        case _:
            raise InputError(
                f"{file} is not from `flywheel bench export`. Task files go to `bench run --fixed`"
            )
    try:
        read = _RoundFile.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{file}: {explain(error)[1]}") from error
    except RecursionError as error:
        raise InputError(f"{file} nests too deeply to be a round") from error
    round_ = Round(read.bench, read.round, tuple(map(Entry, read.tasks)), "imported", read.code)
    if round_.hash != read.hash:
        raise InputError(f"{file} has changed since it was exported: its tasks do not give its hash")
    return round_


def import_round(
    workspace: Workspace, file: str | Path, *, trust: str = "", bench: str | None = None
) -> Round:
    """A round runs commands and Python, so `trust` must be its hash, or the first 16 characters of that."""
    round_, store = read_round(file), workspace.benches
    if len(trust := trust.strip().lower()) < SHORT_HASH:
        powers = powers_of(round_)
        raise InputError(
            f"{file} would run {len(powers.commands)} commands on your phones, and {len(powers.python)} "
            f"Python files on their hosts{''.join(f'; it may {risk}' for risk in powers.allows)}. Read them "
            "with `flywheel bench show --file FILE --commands`. If you trust it, add --trust with the first "
            f"{SHORT_HASH} characters of its hash, as its maker gave it to you"
        )
    if not round_.hash.startswith(trust):
        raise InputError(f"{file} is not the round {trust}: its hash is {round_.hash[:SHORT_HASH]}")
    round_ = replace(round_, bench=checked(bench or round_.bench))
    others = [store.round(round_.bench, number) for number in store.numbers(round_.bench)]
    if same := [one for one in others if (one.number, one.hash) == (round_.number, round_.hash)]:
        return same[0]
    if any(one.kind != "imported" or one.number == round_.number for one in others):
        raise InputError(f"This workspace has another benchmark called {round_.bench}; give --bench NEW-NAME")
    store.add(round_, {})
    warn_of_trained(workspace, round_)
    return round_
