"""The commands at the top of the benchmark's page, as a newcomer would type them."""

import csv
import re
import shlex
import shutil
from itertools import groupby
from pathlib import Path

from flywheel import api
from flywheel.bench.drafting import draft
from flywheel.bench.harden.hardener import Hardener
from flywheel.bench.settings import BenchSettings
from flywheel.bench.wanting import wanting
from flywheel.collecting.suites import Suites
from tests.flywheel.bench.farmless import farm  # noqa: F401
from tests.flywheel.bench.test_rounds import Gate
from tests.flywheel.kept_workspace import FIXTURES, RUN
from tests.kit import EXAMPLE_TASKS

PAGE = Path(__file__).parents[3] / "docs" / "benchmark.md"
FEW_TASKS = """
apps: {Settings: com.android.settings}
probes: {name: settings get global device_name}
templates:
  - &rename
    id: example.device_name
    scenario: system
    needs: [Settings]
    instruction: Rename this phone to {colour} {animal}
    params:
      colour: [red, green, blue, black, white, amber, violet, silver]
      animal: [fox, owl, bear, hare, wolf, seal, crane, otter]
    checks: [{probe: name, equals: "{colour} {animal}"}]
    may_change: {name: }
    solution: [open_app: Settings, tap: About phone, tap: Device name, tap: Name, key: clear,
               type: "{colour} {animal}", tap: Save]
  - {<<: *rename, id: twin.device_name}
"""


def accept_a_row(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    next(row for row in rows if row["source"] == "rule")["source"] = "person"
    with sheet.open("w", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)


def test_failures_are_labelled_and_two_rounds_are_sat(flywheel, farm, tmp_path, monkeypatch):  # noqa: F811
    folder = shutil.copytree(FIXTURES / "workspace-0.1.0", tmp_path / "flywheel-workspace")
    shutil.rmtree(folder / "tasks")
    (folder / "flywheel.yaml").write_text("bench: {size: 3, trials: 1}")
    monkeypatch.delenv("FLYWHEEL_WORKSPACE")
    monkeypatch.chdir(tmp_path)
    flywheel("init")

    names, said = {"OLD": f"{RUN}/turn-0/sft", "NEW": f"{RUN}/turn-1/sft"}, {}
    for line in re.search(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[1].splitlines():
        _, *words = (names.get(word, word) for word in shlex.split(line, comments=True))
        if "import-labels" in words:
            accept_a_row(tmp_path / words[2])
        said[words[1]] = flywheel(*words)
        if words[1] == "list":
            names["KEY"] = said["list"].split()[0]

    assert "changes only its score" in said["label"] and "by people 1," in said["import-labels"]
    assert "Round 2 of main" in said["evolve"] and "on 3 tasks" in said["compare"]
    assert "never sat the same round" not in said["compare"] + said["report"]
    assert all(model in (tmp_path / "report.html").read_text() for model in (names["OLD"], names["NEW"]))
    rounds = [
        (r["round"], len(r["models"])) for r in flywheel("bench", "list", "--json") if r["bench"] != RUN
    ]
    assert rounds == [(1, 1), (2, 2)]
    idle = {e["key"] for e in flywheel("episodes", "list", "--policy", "nothing", "--json")}
    waiting = flywheel("anomalies", "list", "--queue", "--json")
    queue = [one["key"] for one in waiting if one["state"] == "unreviewed"]
    training = {e["key"] for e in flywheel("episodes", "list", "--split", "train", "--json")}
    assert idle and idle.isdisjoint(queue)
    assert [trains for trains, _ in groupby(key in training for key in queue)] == [True, False]


def first_round(*files):
    templates = Suites(api.Config(tasks={"files": list(map(str, files))})).templates
    return draft("main", [], None, Hardener(templates), (), BenchSettings(), Gate())


def test_the_example_tasks_fill_a_round_and_the_kinds_that_they_lack_are_named():
    said = wanting(round_ := first_round(EXAMPLE_TASKS.parent))
    assert len(round_.entries) == 30 and "risky, 0 of 4: an `allow`" in said and "of 30 tasks" not in said


def test_a_round_that_is_not_full_says_why_and_what_to_add(tmp_path):
    (tmp_path / "few.yaml").write_text(FEW_TASKS)
    said = wanting(first_round(tmp_path / "few.yaml"))
    assert "has 5 of 30 tasks" in said and "Add parameter values" in said and "scenario system" not in said
    assert said.endswith("is here a training instance of twin.device_name in other words.")
