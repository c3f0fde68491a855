"""A round's hash, and its way to another workspace."""

import json
import shutil

import pytest

from device_farm.errors import InputError
from flywheel.bench.commands import run_bench
from flywheel.bench.exchange import export_round, import_round, read_round
from flywheel.bench.fixed import fixed_round
from flywheel.bench.portable import sha256
from flywheel.workspace import Workspace
from tests.flywheel.bench.farmless import Skipping, farm, write_suite  # noqa: F401
from tests.flywheel.failures import stored


@pytest.fixture
def exported(tmp_path):
    """The task files are gone."""
    with Workspace(tmp_path / "maker") as workspace:
        workspace.benches.add(fixed_round("suite", [write_suite(tmp_path / "tasks")]), {})
        hash_ = export_round(workspace, tmp_path / "round.json")
    shutil.rmtree(tmp_path / "tasks")
    return tmp_path / "round.json", hash_


def test_the_hash_ignores_folders_names_and_line_endings_but_not_the_python(exported, tmp_path):
    suite = write_suite(tmp_path / "else" / "where")
    suite.with_name("names.py").write_bytes(b"SETTING = 'zen_mode'\r\n")
    assert fixed_round("other", [suite]).hash == exported[1] and str(tmp_path) not in exported[0].read_text()
    suite.with_name("names.py").write_text("SETTING = 'other'\n")
    assert fixed_round("other", [suite]).hash != exported[1]


def test_a_round_is_imported_only_on_trust_and_runs_without_its_task_files(exported, flywheel, farm):  # noqa: F811
    file, hash_ = exported
    assert "2 Python files on their hosts; it may send" in flywheel("bench", "import", file, status=2)
    assert "is not the round" in flywheel("bench", "import", file, "--trust", "0" * 16, status=2)
    shown = flywheel("bench", "show", "--file", file, "--commands")
    assert "settings put global zen_mode 0" in shown and "def is_on" in shown
    assert flywheel("bench", "list", "--json") == []
    for _ in range(2):
        assert flywheel("bench", "import", file, "--trust", hash_[:16], "--json")["hash"] == hash_
    with Workspace() as workspace:
        result = run_bench(
            workspace, workspace.config("demo", ["bench.trials=1"]), model=Skipping(), name="m"
        )
    assert (result.hash, result.trials, result.success.value) == (hash_, 3, 1)
    assert hash_[:16] in flywheel("bench", "list") and "Text Ada Stone" in flywheel("bench", "show")


def test_an_import_says_which_of_its_tasks_were_trained_on_here(exported, caplog):
    with Workspace() as workspace:
        stored(workspace, "same-words", instruction="turn on do not disturb.")
        stored(workspace, "not-for-training", split="held_out", instruction="Text Ada Stone: hello")
        import_round(workspace, exported[0], trust=exported[1])
    assert "1 of the 3 tasks of suite have training episodes here already, such as same-words" in caplog.text


def test_an_import_never_joins_a_benchmark_made_here(exported, flywheel, tmp_path):
    with Workspace() as workspace:
        workspace.benches.add(fixed_round("suite", [write_suite(tmp_path / "own")], each=1), {})
    command = ("bench", "import", exported[0], "--trust", exported[1])
    assert "--bench NEW-NAME" in flywheel(*command, status=2)
    assert flywheel(*command, "--bench", "theirs", "--json")["bench"] == "theirs"


def _outside(content):
    [(old, files)] = content["code"].items()
    files["../up.py"] = ""
    return json.loads(json.dumps(content).replace(old, sha256(files)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c["tasks"][0]["setup"].append("echo"), "do not give its hash"),
        (lambda c: c["tasks"].pop() and None, "do not give its hash"),
        (lambda c: next(iter(c["code"].values())).update({"names.py": ""}), "its Python has changed"),
        (lambda c: c["tasks"][0].update(checks=[{"call": "/tmp/own.py:f"}]), "the file does not hold"),
        (_outside, "not a plain name"),
        (lambda c: c["tasks"][0].update(split="train"), "not in the benchmark split"),
        (lambda c: c.update(bench="../up"), "bench: String should match"),
        (lambda c: c.update(version=2), "upgrade phone-flywheel"),
        (lambda c: [c], "is not from `flywheel bench export`"),
    ],
)
def test_an_edited_file_is_refused(exported, edit, message):
    content = json.loads(exported[0].read_text())
    exported[0].write_text(json.dumps(edit(content) or content))
    with pytest.raises(InputError, match=message):
        read_round(exported[0])


def test_a_suite_too_large_to_run_is_refused_at_once():
    with pytest.raises(InputError, match="--each"):
        fixed_round("all", ["builtin"])
