"""`flywheel data import` and `export`. The files here are our own, in each data set's layout."""

import gzip
import io
import json
import re
import shutil

import pytest
from PIL import Image

from anomaly_taxonomy.assess import Assessors, assess
from device_farm.actions import SCROLLS, Action
from flywheel.api import Workspace
from flywheel.learning.samples import Samples
from tests.kit import play, task_of
from training.dialects.dialect import pictures
from training.dialects.known import OURS, load_dialect
from training.dialects.settings import DialectSettings


def png(shade=0, size=(108, 240)):
    Image.new("RGB", size, (shade, 0, 0)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        content = "\n".join(json.dumps(row) for row in content).encode()
    path.write_bytes(content)
    return path


def stored():
    """Each sample, with the episode as it then stood."""
    with Workspace() as workspace:
        episode = lambda sample: workspace.episodes.get(sample.episode, screenshots=True)  # noqa: E731
        return [(s, episode(s).prefix(s.step)) for s in workspace.ledger.samples()]


def actions():
    return [sample.targets[0].action for sample, _ in stored()]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def proto(*fields):
    """Protocol buffers' wire format, written out so that the test shares nothing with the reader."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def forest(password=False):
    def node(number, box, *more):
        return 1, proto((1, number), (2, proto(*enumerate(box, 1))), (6, "com.shop"), (16, 1), *more)

    nodes = (
        node(0, (0, 0, 108, 240), (23, 1), (25, bytes([1, 2, 3]))),
        node(1, (10, 20, 50, 40), (23, 1), (7, "Cart"), (14, 1)),
        node(2, (10, 60, 90, 80), (23, 1), (5, "Find"), (15, 1), (18, 1), (20, int(password))),
        node(3, (10, 90, 90, 99), (7, "Hidden")),
    )
    return proto((1, proto((11, proto(*nodes)))))


def tfrecord(number, moves, **tree):
    def feature(name, values):
        listed = proto(*((1, varint(v) if isinstance(v, int) else v) for v in values))
        return 1, proto((1, name), (2, proto((3 if isinstance(values[0], int) else 1, listed))))

    screens = range(len(moves) + 1)
    features = proto(
        feature("episode_id", [number]),
        feature("goal", [f"Do thing {number}"]),
        feature("screenshots", [png(at) for at in screens]),
        feature("accessibility_trees", [forest(**tree) for _ in screens]),
        feature("actions", [json.dumps(move) for move in moves]),
    )
    record = proto((1, features))
    return len(record).to_bytes(8, "little") + bytes(4) + record + bytes(4)


CLICK, TYPE = {"action_type": "click", "x": 27, "y": 24}, {"action_type": "input_text", "text": "tea"}


@pytest.fixture
def android_control(tmp_path):
    records = (
        tfrecord(300, [CLICK, TYPE, {"action_type": "scroll", "direction": "down"}]),
        tfrecord(301, [CLICK]),
        tfrecord(302, [{"action_type": "pinch"}]),
        tfrecord(303, [TYPE], password=True),
    )
    write(tmp_path / "ac/splits.json", [{"train": [300, 302, 303], "validation": [], "test": [301]}])
    return write(tmp_path / "ac/android_control-00000-of-00020", gzip.compress(b"".join(records)))


def test_android_controls_training_episodes_come_in_with_their_trees(flywheel, android_control):
    result = flywheel("data", "import", android_control.parent, "--json")
    assert (result["episodes"], result["samples"]) == (1, 4)
    assert {s["reason"]: s["episodes"] for s in result["skipped"]} == {
        "it is in the data set's test or validation split": 1,
        "an action is unknown or incomplete": 1,
        "it gives a password": 1,
    }
    assert actions() == [
        Action("tap", 0.25, 0.1),
        Action("type", text="tea"),
        SCROLLS["down"],
        Action("done"),
    ]
    sample, prefix = stored()[0]
    assert [e.name for e in prefix.screen.elements] == [
        "",
        "Cart",
        "Find",
    ] and prefix.screen.app == "com.shop"
    assert sample.targets[0].bounds == (10 / 108, 20 / 240, 50 / 108, 40 / 240)
    assert (prefix.instruction, prefix.screen.screenshot) == ("Do thing 300", png(0))


def test_importing_twice_adds_nothing(flywheel, android_control):
    flywheel("data", "import", android_control)
    before, again = stored(), flywheel("data", "import", android_control, "--json")
    assert (again["episodes"], again["already_stored"]) == (0, 1) and stored() == before


def test_records_with_no_list_of_splits_are_refused(flywheel, android_control):
    android_control.with_name("splits.json").unlink()
    assert "splits.json" in flywheel("data", "import", android_control, status=2)
    assert flywheel("data", "import", android_control, "--as-train", "--json")["episodes"] == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.tfrecord", gzip.compress(tfrecord(300, [CLICK]))[:-30], "z.tfrecord is cut off"),
        ("z.jsonl", b'{"goal": "a", "steps": []}\n{"goal": ', "z.jsonl:2: not valid JSON"),
        ("z.json", "[]".encode("utf-16"), "z.json is not UTF-8"),
        ("z.json", b"[" * 100_000, "nests too deeply"),
        ("z.parquet", b"PAR1", "z.parquet is cut off"),
    ],
    ids=range(5),
)
def test_a_damaged_last_file_leaves_nothing_stored(flywheel, android_control, name, content, message):
    write(android_control.with_name(name), content)
    assert message in flywheel("data", "import", android_control.parent, status=2)
    with Workspace() as workspace:
        assert workspace.episodes.keys("import") == [] and workspace.episodes.screenshots.shelves() == []


def aitz(folder, split, number, moves):
    steps = []
    for at, (kind, start, end) in enumerate(moves):
        image = f"general/GENERAL-{number}/GENERAL-{number}_{at}.png"
        write(folder / split / image, png(number + at))
        steps.append(
            {
                "episode_id": str(number),
                "step_id": at,
                "instruction": "Open the clock",
                "ui_positions": "[[20, 10, 10, 80]]",
                "ui_text": '["Clock"]',
                "ui_types": '["TEXT"]',
                "result_action_type": kind,
                "result_touch_yx": json.dumps(start),
                "result_lift_yx": json.dumps(end),
                "image_path": image,
                "image_full_path": f"elsewhere/{split}/{image}",
                "coat_action_think": f"Thought {at}.",
            }
        )
    write(folder / split / f"general/GENERAL-{number}/GENERAL-{number}.json", [steps[::-1]])


def test_aitz_keeps_its_reasoning_and_its_test_split_out(flywheel, tmp_path):
    none = [-1, -1]
    moves = [(4, [0.8, 0.5], [-0.01, 0.5]), (4, [0.1, 0.2], [0.11, 0.2]), (5, none, none), (11, none, none)]
    aitz(tmp_path / "zoo", "train", 10, moves)
    aitz(tmp_path / "zoo", "test", 20, moves)
    result = flywheel("data", "import", tmp_path / "zoo", "--as-train", "--json")
    assert (result["episodes"], [s["episodes"] for s in result["skipped"]]) == (1, [1])
    assert actions() == [
        Action("swipe", 0.5, 0.8, 0.5, 0),
        Action("tap", 0.2, 0.1),
        Action("key", key="back"),
        Action("hand_off", anomaly="TASK_CANT_FULFILLED"),
    ]
    sample, prefix = stored()[1]
    assert sample.reflection == "Thought 1." and prefix.screen.elements[0].bounds == (10, 20, 90, 30)
    assert sample.targets[0].accepts(Action("tap", 0.8, 0.1))
    assert not sample.targets[0].accepts(Action("tap", 0.2, 0.2))


def said(image, reply, asked="Be brief.\nScreenshot: <image>\nTask: Post a note.\nHistory:\nNone"):
    return {
        "image": image,
        "conversations": [{"from": "human", "value": asked}, {"from": "gpt", "value": reply}],
    }


def test_sharegpt_rows_join_into_episodes_and_their_images_are_found_elsewhere(flywheel, tmp_path):
    replies = [
        "thoughts:\nIt is lower down.\nactions:\nSCROLL [UP]",
        "actions:\nCLICK <point>[[500,0]]</point>",
        "TYPE [a [b]]",
        "LONG_PRESS: (250, 750)",
    ]
    rows = [said(rf"D:\theirs\shots\77_{at}.png", reply) for at, reply in enumerate(replies)]
    file = write(tmp_path / "set/rows.jsonl", [*rows[::-1], said("other.png", "I would tap it."), {"a": 1}])
    assert re.search("screenshot is missing.*--images", flywheel("data", "import", file, status=2))
    for at, name in enumerate(["77_0", "77_1", "77_2", "77_3", "other"]):
        write(tmp_path / f"mine/shots/{name}.png", png(at))
    out = flywheel("data", "import", file, "--images", tmp_path / "mine/shots")
    assert "Imported 1 episodes, with 4 samples" in out and "row 6, its keys are a" in out
    assert re.search("1 skipped: a reply .*row 5, 'I would tap it.'.*--dialect", out)
    assert actions() == [
        SCROLLS["down"],
        Action("tap", 0.5, 0),
        Action("type", text="a [b]"),
        Action("long_press", 0.25, 0.75),
    ]
    assert stored()[0][0].reflection == "It is lower down." and stored()[3][1].instruction == "Post a note."


@pytest.mark.parametrize("name", ["gui_test.jsonl", "val/rows.jsonl", "TestSet.json"])
def test_a_file_named_as_a_test_split_needs_the_users_word(flywheel, tmp_path, name):
    write(tmp_path / "a.png", png())
    file = write(tmp_path / name, [said(str(tmp_path / "a.png"), "COMPLETE")])
    assert "--as-train" in flywheel("data", "import", file, status=2)
    assert flywheel("data", "import", file, "--as-train", "--json")["samples"] == 1


def test_a_cut_off_screenshot_is_skipped_and_not_met_in_training(flywheel, tmp_path):
    write(tmp_path / "a.png", png()[:-20])
    assert "damaged" in flywheel(
        "data", "import", write(tmp_path / "r.json", [said("a.png", "WAIT")]), status=2
    )


def test_imported_samples_are_rewarded_in_every_dialect(flywheel, android_control, tmp_path):
    write(tmp_path / "a.png", png())
    flywheel(
        "data", "import", android_control, write(tmp_path / "r.json", [said("a.png", "CLICK: (10, 990)")])
    )
    with Workspace() as workspace:
        for name in OURS:
            dialect = load_dialect(name)
            pool = Samples(workspace, dialect, ["import"])
            examples = [example.load() for example in pool.examples(pool.all())]
            assert (len(examples), pool.unfit) == ((5, 0) if dialect.sees else (4, 1))
            assert all(e.targets[0].accepts(dialect.parse(e.reply, e.screen)) for e in examples), name


@pytest.mark.parametrize(
    ("name", "options", "episodes", "first"),
    [
        ("androidcontrol-uis1-train.jsonl", [], 7, Action("open_app", app="Zoho Meeting")),
        ("androidcontrol-raw-actions.json", [], 13, Action("open_app", app="PocketBook")),
        ("guiodyssey-osatlas-sharegpt.jsonl", [], 1, Action("tap", 0.683, 0.321)),
        ("androidcontrol-uis1-eval.jsonl", ["--as-train"], 0, None),
        ("aitz-step.json", ["--as-train"], 0, None),
    ],
)
def test_real_rows_are_read_and_those_of_a_test_split_left_out(
    flywheel, shared_data, tmp_path, name, options, episodes, first
):
    file, blank = shared_data / "episodes" / name, png(size=(1080, 2400))
    for image in re.findall(r"[\w-]+\.png", file.read_text()):
        write(tmp_path / "images" / image, blank)
    command = ["data", "import", file, "--images", tmp_path / "images", *options]
    if not episodes:
        assert "in the data set's test" in flywheel(*command, status=2)
        return
    result = flywheel(*command, "--json")
    assert (result["episodes"], result["skipped"]) == (episodes, [])
    assert first in [sample.targets[0].action for sample, _ in stored() if sample.step == 0]


DIALECT = DialectSettings(name="gui-owl-1.5", max_pixels=65_536)
SPOKEN = [f"model.dialect={DIALECT.model_dump_json(exclude_unset=True)}"]


@pytest.fixture
def recorded():
    """A pass, a corrected failure, and a held-out episode."""
    with Workspace() as workspace:
        for group, split, replies in (("a", "train", {}), ("b", "train", {2: "done"}), ("c", "held_out", {})):
            episode = play(
                task_of("notes.create" if replies else "contacts.city", split),
                replies,
                group=group,
                screenshots=True,
            )
            workspace.record(assess(episode))
    return stored()


def lessons(samples):
    dialect = load_dialect(DIALECT)

    def shape(prefix):
        return json.dumps(dialect.prompt(prefix), default=lambda picture: picture.size)

    return sorted((s.kind, s.step, repr(s.targets), shape(p), p.screen.screenshot) for s, p in samples)


@pytest.mark.parametrize("format", ["datasets", "sharegpt"])
def test_an_export_imports_again_as_the_same_samples(flywheel, recorded, tmp_path, monkeypatch, format):
    result = flywheel("data", "export", tmp_path / "out", "--format", format, *SPOKEN, "--json")
    assert sum(result["samples"].values()) == len(recorded) and "correction" in result["samples"]
    assert flywheel("data", "import", tmp_path / "out", "--json")["episodes"] == 0
    monkeypatch.setenv("FLYWHEEL_WORKSPACE", str(tmp_path / "another"))
    assert (
        flywheel("data", "import", shutil.move(tmp_path / "out", tmp_path / "moved"), "--json")["skipped"]
        == []
    )
    assert lessons(stored()) == lessons(recorded)


def test_datasets_reads_the_export_with_its_images(flywheel, recorded, tmp_path):
    from datasets import Dataset

    flywheel("data", "export", tmp_path / "out", "--samples", "a", *SPOKEN)
    rows = Dataset.from_parquet(str(tmp_path / "out/data/train-*.parquet"), cache_dir=str(tmp_path / "cache"))
    (sample, prefix), dialect = recorded[2], load_dialect(DIALECT)
    shown = [picture.image().tobytes() for picture in pictures(dialect.prompt(prefix))]
    assert [image.tobytes() for image in rows[2]["images"]] == shown and len(shown) == 3
    assert sample.targets[0].accepts(
        dialect.parse(rows[2]["messages"][-1]["content"][0]["text"], prefix.screen)
    )
    assert "exists already" in flywheel("data", "export", tmp_path / "out", status=2)


def test_sharegpt_without_our_columns_is_read_by_its_dialect(flywheel, recorded, tmp_path, monkeypatch):
    flywheel(
        "data", "export", tmp_path / "out", "--format", "sharegpt", "--samples", "a", "model.dialect=pixels"
    )
    rows = [json.loads(line) for line in (tmp_path / "out/train.jsonl").read_text().splitlines()]
    write(
        tmp_path / "out/train.jsonl", [{key: row[key] for key in ("conversations", "images")} for row in rows]
    )
    monkeypatch.setenv("FLYWHEEL_WORKSPACE", str(tmp_path / "another"))
    assert flywheel("data", "import", tmp_path / "out", "--dialect", "pixels", "--json")["samples"] == len(
        rows
    )
    assert {prefix.instruction for _, prefix in stored()} == {recorded[0][1].instruction}
    assert all(any(map(sample.targets[0].accepts, actions())) for sample, _ in recorded[: len(rows)])


def test_samples_are_read_once_and_an_overruled_episodes_are_withdrawn(recorded, monkeypatch):
    with Workspace() as workspace:
        pool = Samples(workspace, load_dialect("elements"), None)
        assert len(pool.examples(pool.all())) == len(recorded)
        failed, read, samples = workspace.episodes.get("b/0/0"), [], workspace.ledger.samples_and_likenesses
        with workspace.database.transaction():
            workspace.ledger.add(assess(failed, Assessors(kinds=())))
        monkeypatch.setattr(
            workspace.ledger, "samples_and_likenesses", lambda key: read.append(key) or samples(key)
        )
        monkeypatch.setattr(workspace.episodes, "get", None)
        assert {example.kind for example in pool.examples(pool.all())} == {"passed"} and read == ["b/0/0"]
