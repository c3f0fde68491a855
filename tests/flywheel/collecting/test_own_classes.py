"""A user adds a dialect or a `Device` without editing ours."""

import pickle
import subprocess
import sys

import pytest

from device_farm.actions import Action
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError
from device_farm.fleet.farm import open_farm
from device_farm.plugins import advertised
from device_farm.screen import Screen
from flywheel.devices.phones import list_devices, slot_of
from flywheel.workspace import Workspace
from tests.kit import task_of
from training.dialects.known import load_dialect

SOURCE = """
import os
from dataclasses import replace

from device_farm.sim.phone import VirtualPhone
from training.dialects.qwen import Qwen3Vl


class Percent(Qwen3Vl):
    name, scale = "percent", 100


class Rig(VirtualPhone):
    def __init__(self, where):
        super().__init__(f"rig-{int(where)}")

    def info(self):
        return replace(super().info(), locale=str(os.getpid()))


class Half:
    def parse(self, reply, screen): ...
"""
REPLY = (
    '<tool_call>{"name": "mobile_use", "arguments": {"action": "click", "coordinate": [50, 25]}}</tool_call>'
)
SCREEN = Screen((1080, 2400))


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The user's file, in the folder that they work in."""
    (tmp_path / "mine.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return tmp_path / "mine.py"


@pytest.fixture
def installed(mine, monkeypatch):
    """The same file as a package with entry points."""
    (info := mine.with_name("mine-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[phone_flywheel.dialects]\npercent = mine:Percent\n[phone_flywheel.devices]\nrig = mine:Rig\n"
    )
    monkeypatch.syspath_prepend(mine.parent)
    advertised.cache_clear()
    yield
    advertised.cache_clear()
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("name", ["percent", "mine:Percent", "mine.py:Percent"])
def test_a_dialect_is_found_by_entry_point_module_or_file(installed, flywheel, name):
    assert load_dialect(name).parse(REPLY, SCREEN) == Action("tap", 0.5, 0.25)
    assert "percent" in [dialect["name"] for dialect in flywheel("dialects", "list", "--json")]


def test_a_files_dialect_travels_to_another_process(mine):
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).name)"
    sent = pickle.dumps(load_dialect("mine.py:Percent"))
    worker = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, cwd="/")
    assert worker.stdout.strip() == b"percent", worker.stderr


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("qwen3vl", "did you mean 'qwen3-vl'"),
        ("absent.py:Percent", "No such file"),
        ("mine.py:Absent", "Absent"),
        ("mine.py:os", "not a class"),
        ("mine.py:Half", "lacks prompt, write, reasoning_span"),
        ("no_such_module:Percent", "No module named"),
    ],
)
def test_a_dialect_that_cannot_be_loaded_says_why(mine, name, problem):
    with pytest.raises(InputError, match=problem):
        load_dialect(name)


def test_a_device_is_added_by_its_scheme_and_can_be_removed_once_its_package_is_gone(
    installed, mine, flywheel
):
    flywheel("devices", "add", "rig://1", "mine:Rig://2")
    phones = flywheel("devices", "list", "--json")
    assert {phone["address"] for phone in phones} == {"rig://1", "mine:Rig://2"}
    assert "App: com.android.launcher3" in flywheel("screen", "show", "rig://1")
    mine.with_name("mine-1.dist-info").joinpath("entry_points.txt").unlink()
    advertised.cache_clear()
    flywheel("devices", "remove", "rig://1")
    assert len(flywheel("devices", "list", "--json")) == 1


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("rig://1", "No driver for rig://"),
        ("mine.py:Half://1", "lacks info"),
        ("mine.py:Rig://x", "ValueError"),
    ],
)
def test_a_device_that_cannot_be_built_says_why(mine, flywheel, address, problem):
    assert problem in flywheel("devices", "add", address, status=2)


def test_a_files_device_plays_an_episode_in_the_host_actor(ray_instance, mine, flywheel):
    flywheel("devices", "add", "mine.py:Rig://7")
    with Workspace() as workspace:
        [phone] = list_devices(workspace)
    job = Job("g", 0, task_of("notes.create"))
    with open_farm([slot_of(phone)]) as farm:
        [episode] = farm.run([job], SolutionPolicy(job.task))
    assert (episode.device, episode.ending) == ("rig-7", "finished")
    assert episode.locale != phone.info.locale, "it ran in this process"
