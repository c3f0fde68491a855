"""Writes a new workspace's commented config and example tasks."""

import json
from collections.abc import Iterator
from pathlib import Path

from device_farm.store.atomic import write_file
from device_farm.yaml_files import Schema
from flywheel.config import Config
from flywheel.workspace import CONFIG_FILE, Workspace

_EXAMPLES = Path(__file__).with_name("examples")
_HEADER = """\
# Settings for every command in this workspace. KEY=VALUE on the command line overrides them.
# The values shown are the demo's. To change one, remove the "# " before it; lines with "##" explain.
# To run your own tasks, set tasks.files to [tasks]. To train a real model, set `preset` to "qwen3-vl-4b",
# or set model.pretrained, which also changes the defaults of the optimiser and the learning rates.
"""


def init_workspace(workspace: Workspace) -> list[Path]:
    """The files that it wrote. One that exists is left as it is."""
    files = {
        workspace.folder / CONFIG_FILE: (_HEADER + "\n" + "\n".join(_commented(Config())) + "\n").encode()
    }
    files |= {
        workspace.folder / "tasks" / example.name: example.read_bytes() for example in _EXAMPLES.glob("*.*")
    }
    new = [path for path in files if not path.exists()]
    for path in new:
        write_file(path, files[path])
    return new


def _commented(section: Schema, indent: str = "") -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Schema) and not indent:
            yield ""
        if field.description:
            yield f"{indent}## {field.description}"
        if isinstance(value, Schema):
            yield f"{indent}{name}:"
            yield from _commented(value, indent + "  ")
        else:
            yield f"{indent}{'' if name == 'version' and not indent else '# '}{name}: {json.dumps(value)}"
