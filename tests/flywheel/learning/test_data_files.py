"""Data sets, results, rounds and fleet lists that are damaged, or saved in another way."""

import copy
import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_farm.actions import Action
from device_farm.errors import InputError
from device_farm.tasks.files import load_templates
from flywheel.bench.reports.results_file import read_results
from flywheel.devices.fleet_file import read_fleet
from flywheel.learning.data import import_data
from flywheel.workspace import Workspace
from tests.flywheel.learning.test_data import CLICK, png, said, tfrecord, write
from training.data.imports.recording import Skip
from training.data.imports.sources import Source

ODD = [None, True, -1, 1e308, 10**30, "", "x", "\ud83d", "[" * 2000, [], [[]], ["x"], {}, {"x": 1}]
SWIPE = {"action": "swipe", "coordinate": [5, 5], "coordinate2": [5, 90], "bbox": [0, 0, 9, 9]}
ROWS = {
    "sharegpt": said("a.png", "thoughts: Here.\nactions:\nCLICK: (10, 990)"),
    "ui-r1": {"image": "a.png", "task": "Go", "gt": CLICK},
    "ui-s1": {"goal": "Go", "steps": [{"screenshot": "a.png", "action_content": SWIPE}]},
    "aitz": {
        "step_id": 0,
        "instruction": "Go",
        "image_path": "a.png",
        "result_action_type": 4,
        "result_touch_yx": [0.1, 0.1],
        "result_lift_yx": "[0.1, 0.1]",
        "ui_positions": [[0.05, 0.05, 0.2, 0.2]],
        "ui_text": ["Cart"],
        "ui_types": ["TEXT"],
    },
}
RUN = {"task_id": "t", "model": "m", "passed": True, "progress": 0.5, "turns": 3, "axes": {"scenario": "x"}}
PHONESHELL = {
    "id": "a.b",
    "instruction": "Go",
    "difficulty": "easy",
    "setup": ["home", {"swipe": "up"}, {"wait": {"seconds": 2}}],
    "checks": [{"kind": "regex_on_screen", "text": "a+"}, {"element_exists": "Done"}],
}


def spoiled(whole):
    """Each copy in which one part is something odd."""
    if isinstance(whole, dict | list):
        for key in whole if isinstance(whole, dict) else range(len(whole)):
            for part in (*ODD, *spoiled(whole[key])):
                (other := copy.copy(whole))[key] = part
                yield other


def contents(workspace):
    tables = workspace.database.run(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
    ).fetchall()
    pictures = sorted((workspace.folder / "screenshots").rglob("*"))
    return [list(workspace.database.run(f"SELECT * FROM {name}")) for (name,) in tables], pictures


@pytest.mark.parametrize("name", ROWS)
def test_a_spoiled_row_is_stored_or_skipped_and_stops_no_other(tmp_path, name):
    write(tmp_path / "a.png", png())
    rows = [ROWS[name], *spoiled(ROWS[name])]
    with Workspace() as workspace:
        result = import_data(
            workspace, write(tmp_path / "r.jsonl", [one for row in rows for one in (row, {})])
        )
        assert len(workspace.episodes.keys("import")) == result.episodes > 0
    assert result.episodes + sum(skipped.episodes for skipped in result.skipped) == 2 * len(rows)


def test_half_an_emoji_is_stored_as_an_unknown_character_and_a_whole_one_as_it_is(tmp_path):
    write(tmp_path / "a.png", png())
    with Workspace() as workspace:
        import_data(workspace, write(tmp_path / "r.json", [said("a.png", "TYPE [😀\\ud83d\ud83d]")]))
        [sample] = workspace.ledger.samples()
    assert sample.targets[0].action == Action("type", text="😀\\ud83d\ufffd")


def test_a_failed_import_leaves_every_table_and_screenshot_as_it_was(tmp_path):
    folder = tmp_path / "数据 [v2]"
    for shade, name in enumerate("ab"):
        write(folder / f"{name}.png", png(shade))
        write(folder / f"{name}.JSONL", [said(f"{name}.png", "WAIT")])
    write(folder / "z.json", b"[{")
    with Workspace() as workspace:
        import_data(workspace, folder / "a.JSONL")
        before = contents(workspace)
        with pytest.raises(InputError, match=r"z\.json:1: .*cut off"):
            import_data(workspace, folder)
        assert contents(workspace) == before and before[1]


@given(st.text("a设 ,[]:", min_size=1), st.sampled_from(["", "thoughts: So.\nactions:\n", "Action: "]))
def test_what_a_reply_types_is_read_as_it_stands(tmp_path_factory, text, before):
    folder = tmp_path_factory.getbasetemp() / "typed"
    write(folder / "a.png", png())
    file = write(folder / "r.json", [said("a.png", f"{before}TYPE [{text}]")])
    [found] = Source(file, as_train=True).read(file)
    assert found.read().episode.steps[0].action == Action("type", text=text)


def test_a_damaged_record_is_read_skipped_or_refused(tmp_path):
    whole, rng, ends = tfrecord(300, [CLICK]), random.Random(0), set()
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        file = write(tmp_path / "a.tfrecord", gzip.compress(damaged))
        try:
            ends |= {type(found.read()).__name__ for found in Source(file, as_train=True).read(file)}
        except (Skip, InputError) as error:
            ends.add(type(error).__name__)
    assert ends == {"Assessment", "Skip", "InputError"}


def test_a_packed_run_of_zeros_is_refused_at_its_first_record(tmp_path):
    file = write(tmp_path / "a.tfrecord", gzip.compress(bytes(10**6)) * 1000)
    with pytest.raises(InputError, match="not AndroidControl"):
        next(Source(file, as_train=True).read(file))


@pytest.mark.parametrize(
    ("name", "whole", "read"),
    [
        ("r.json", {"runs": [RUN]}, read_results),
        (
            "f.yaml",
            {
                "devices": [
                    "A",
                    {"address": "h:5555", "tags": ["a"]},
                    {"address": "http://h:8100", "apps": ["a.b"]},
                ]
            },
            read_fleet,
        ),
        ("p.yaml", PHONESHELL, lambda path: load_templates([path])),
        (
            "v.jsonl",
            {"query": "Go", "task_id": 1, "complexity": "long", "allow": "pay", "clarification": "询问"},
            lambda path: load_templates([path]),
        ),
    ],
    ids=["results", "fleet", "phoneshell", "instructions"],
)
@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_a_spoiled_file_is_read_or_refused_by_name(tmp_path, name, whole, read):
    assert read(write(tmp_path / name, [whole]))
    for one in spoiled(whole):
        try:
            assert read(write(tmp_path / name, [one]))
        except InputError as error:
            assert name in str(error) and "\n" not in str(error)


def test_results_are_read_by_what_they_hold_and_a_misspelt_key_is_pointed_out(tmp_path, caplog):
    clean = read_results(write(tmp_path / "a.json", [{"runs": [RUN]}]))
    assert read_results(write(tmp_path / "b.json", [{key.title(): v for key, v in RUN.items()}])) == clean
    assert read_results(write(tmp_path / "c.jsonl", [[RUN]])) == clean and not caplog.text
    read_results(write(tmp_path / "d.json", [RUN | {"secnds": 3}]))
    assert "'secnds' is passed over; did you mean 'seconds'?" in caplog.text


def test_a_fleet_may_be_a_bare_list_and_its_serials_stay_as_typed(tmp_path):
    entries = read_fleet(write(tmp_path / "f.yaml", b"- 0123\r\n- 12e45\r\n"))
    assert [entry.address for entry in entries] == ["0123", "12e45"]
    for text, message in [
        ("A\nB", "give each phone a line"),
        ("devices: A,B", "comma"),
        ("- A\n- A", ":2: A is"),
    ]:
        with pytest.raises(InputError, match=message):
            read_fleet(write(tmp_path / "f.yaml", text.encode()))
