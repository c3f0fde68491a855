"""What a newer release wrote is refused, and left as it is."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from device_farm.errors import DeviceError
from device_farm.fleet.hold import Hold, Slot, _note_of
from device_farm.fleet.node import Node
from device_farm.fleet.state import state_folder
from device_farm.sim.phone import VirtualPhone
from device_farm.store.database import Database
from flywheel import api
from flywheel.migrations import MIGRATIONS
from tests.flywheel.kept_workspace import FIXTURES, RUN

NEWER = "was written by a newer release"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "workspace-0.1.0", tmp_path / "workspace"))
    return Path.cwd()


def files(folder):
    """SQLite's -shm is an index that any reader builds again."""
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and not p.name.endswith("-shm")}


@pytest.mark.parametrize("tables", [*MIGRATIONS, "unknown to us"])
@pytest.mark.parametrize("state", ["closed", "killed", "not in WAL mode"])
def test_a_workspace_with_any_newer_part_is_refused_untouched(tmp_path, tables, state):
    (made := tmp_path / "made").mkdir()
    with closing(sqlite3.connect(made / "flywheel.db", isolation_level=None)) as database:
        database.execute(f"PRAGMA journal_mode = {'DELETE' if state == 'not in WAL mode' else 'WAL'}")
        # Every other part is then due a migration.
        database.execute("CREATE TABLE versions (tables TEXT PRIMARY KEY, version INTEGER NOT NULL)")
        database.execute("INSERT INTO versions VALUES (?, ?)", (tables, len(MIGRATIONS.get(tables, ())) + 1))
        killed = shutil.copytree(made, tmp_path / "killed")
    before = files(folder := killed if state == "killed" else made)
    with pytest.raises(api.InputError, match=NEWER):
        api.Workspace(folder)
    assert files(folder) == before


@pytest.mark.parametrize("command", ["init", "run smoke", "ui --port 0", "episodes prune --older-than 0"])
def test_a_command_leaves_a_newer_workspace_alone(folder, flywheel, command):
    with api.Workspace() as workspace:
        workspace.database.run("UPDATE versions SET version = version + 1 WHERE tables = 'timings'")
    (folder / "tasks/both.py").unlink()
    before = files(folder)
    assert NEWER in flywheel(*command.split(), status=2)
    assert files(folder) == before


def test_an_older_database_is_migrated_whole_or_not_at_all(tmp_path):
    first, second = ["CREATE TABLE a (x)", "INSERT INTO a VALUES (1)"], ["ALTER TABLE a ADD y DEFAULT 2"]
    Database(tmp_path / "db", {"a": [first]}).close()
    with pytest.raises(sqlite3.OperationalError):
        Database(tmp_path / "db", {"a": [first, second], "b": [["not a statement"]]})
    Database(tmp_path / "db", {"a": [first]}).close()
    with closing(Database(tmp_path / "db", {"a": [first, second]})) as database:
        assert database.run("SELECT * FROM a").fetchall() == [(1, 2)]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("flywheel.yaml", "tasks list"),
        ("tasks/settings.yaml", "tasks list {}"),
        ("cues.yaml", "anomalies classify badge.xml"),
        ("fleet.yaml", "devices add --file {}"),
    ],
)
def test_a_newer_yaml_file_is_refused_for_that_and_not_for_its_keys(folder, flywheel, file, command):
    Path(file).write_text("invented_later: 1\nversion: 2\n")
    said = flywheel(*command.format(file).split(), status=2)
    assert file in said and NEWER in said


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("exports/round.json", "bench show --file {}"),
        ("exports/results.json", "bench report {}"),
        ("exports/samples/train.jsonl", "data import {}"),
        (f"runs/{RUN}/turn-0/sft/model-settings.json", f"rollout --model {RUN}/turn-0/sft"),
    ],
)
def test_a_newer_export_is_refused(folder, flywheel, file, command):
    Path(file).write_text(Path(file).read_text().replace('"version": 1', '"version": 2'))
    said = flywheel(*command.format(file).split(), status=2)
    assert Path(file).name in said and NEWER in said


def test_a_newer_label_sheet_is_refused(folder, flywheel):
    flywheel("anomalies", "export-labels", sheet := Path("labels.jsonl"))
    sheet.write_text(sheet.read_text().replace('"sheet_version": 1', '"sheet_version": 2'))
    assert NEWER in flywheel("anomalies", "import-labels", sheet, status=2)


def test_a_phone_whose_teardown_a_newer_release_noted_is_not_used():
    (note := _note_of("A1")).write_text(json.dumps({"version": 2}))
    with pytest.raises(DeviceError, match=NEWER):
        Hold(Slot("phone", VirtualPhone, hardware_id="A1"))
    assert note.exists()


def test_a_newer_releases_node_is_not_joined():
    (record := state_folder() / "node.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(api.InputError, match=NEWER):
        Node.read(record)
