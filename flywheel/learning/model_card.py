"""The card of an exported model. It gives only scores that were measured on those very weights."""

import re
from collections import Counter
from dataclasses import dataclass

from device_farm.sim.system import MODEL as VIRTUAL_MODEL
from device_farm.store.database import under
from flywheel.workspace import Workspace

_VIRTUAL_IPHONE = re.compile(r"\w{8}-\w{4}-5\w{3}-\w{4}-\w{12}")
"""Its id is a UUID made from a name, version 5, where an iPhone's is a random one."""
_EXAMPLE = """\
```python
import json
from transformers import {model}, {processor}

example = json.load(open("agent.json", encoding="utf-8"))["example"]
processor = {processor}.from_pretrained(".")
model = {model}.from_pretrained(".")
inputs = processor.apply_chat_template(
    example["messages"], add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
)
reply = model.generate(**inputs)[0, inputs["input_ids"].shape[1] :].tolist()
words = [token for token in reply if token not in model.generation_config.eos_token_id]
print(processor.decode(words).strip())
```"""


@dataclass(frozen=True)
class Scores:
    success: dict[str, float]
    """The share that passed, for each set of tasks that was scored."""
    held_out_tasks: int
    """Those that got a score."""
    phones: dict[str, int]
    """How many of each kind took the held-out tasks."""


def scores_of(workspace: Workspace, name: str) -> Scores | None:
    """A turn scores its best model, which is not its candidate if that was turned down."""
    turn = next((t for t in workspace.history.turns(name.partition("/")[0]) if t.best == name), None)
    if turn is None:
        return None
    success = {
        "Held-out tasks": turn.held_out_success,
        "Held-out, with no anomaly": turn.clean_success,
        "Held-out, with an anomaly or obstacle": turn.anomalous_success,
        "Anomalies in unseen wordings": turn.unseen_wording_success,
        "Unseen templates": turn.unseen_template_success,
    }
    measured = {tasks: share for tasks, share in success.items() if share is not None}
    if not measured:
        return None
    phones = _phones(workspace, f"{name.rpartition('/')[0]}/held-out")
    return Scores(measured, turn.held_out_tasks - turn.held_out_unscored, phones)


def card(title: str, base: str | None, dialect: str, scores: Scores | None, *, sees: bool) -> str:
    """`base` is the hub name of the model that training started from."""
    classes = {"model": "AutoModelForCausalLM", "processor": "AutoTokenizer"}
    if sees:
        classes = {"model": "AutoModelForImageTextToText", "processor": "AutoProcessor"}
    header = ["library_name: transformers", *([f"base_model: {base}"] if base else []), "tags: [gui-agent]"]
    parts = [
        "\n".join(["---", *header, "---"]),
        f"# {_plain(title)}",
        f"A phone agent in the {_plain(dialect)} dialect, exported by phone-flywheel."
        + (f" It derives from {_plain(base)}, whose licence applies." if base else ""),
        "## Scores",
        _scores(scores) if scores else "None were measured on this checkpoint.",
        "## Use",
        "`agent.json` holds a whole prompt, with the reply that these weights gave to it"
        + (", the system prompt, and the image and coordinate settings." if sees else ".")
        + " In this folder, this prints that reply:",
        _EXAMPLE.format(**classes),
        "`model-settings.json` has the same settings for phone-flywheel. The guard that stops paying, "
        "deleting and sending is part of phone-flywheel, not of these weights.",
    ]
    return "\n\n".join(parts)


def _scores(scores: Scores) -> str:
    rows = [f"| {tasks} | {share:.1%} |" for tasks, share in scores.success.items()]
    phones = ", ".join(f"{count} × {_plain(kind)}" for kind, count in scores.phones.items())
    notes = [
        f"One episode a task, at temperature 0, before export; {scores.held_out_tasks} held-out tasks were "
        f"scored. Phones: {phones or 'not recorded'}."
    ]
    if any(kind.startswith("virtual") for kind in scores.phones):
        notes.append("A score on virtual phones does not predict one on physical phones.")
    return "\n".join(["| Tasks | Success |", "|---|---|", *rows, "", *notes])


def _phones(workspace: Workspace, scope: str) -> dict[str, int]:
    known = workspace.devices.known()

    def kind(device: str) -> str:
        if (phone := known.get(device)) is None:
            return "virtual phone" if device.startswith("virtual-") else "phone that is not registered here"
        info = phone.info
        if info.model == VIRTUAL_MODEL or _VIRTUAL_IPHONE.fullmatch(device):
            return f"virtual phone behind {info.driver}"
        return f"{info.model} ({'iOS' if info.platform == 'ios' else 'Android'} {info.system})"

    used = workspace.database.run(f"SELECT DISTINCT device FROM episodes WHERE {under('key')}", scope)
    return dict(Counter(kind(device) for (device,) in used if device).most_common())


def _plain(text: str) -> str:
    """A phone names its own model, and that must not turn into a link or a tag."""
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))
