"""`flywheel devices`, on served phones."""

import struct
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from device_farm.drivers.connect import Route
from device_farm.errors import DeviceError, InputError
from device_farm.fleet import hold
from device_farm.fleet.messages import Memory
from device_farm.sim.phone import VirtualPhone
from device_farm.store.sightings import Sightings
from flywheel.api import Workspace, add_devices, serve_phones
from flywheel.config import FarmSettings
from flywheel.devices.fleet_file import read_fleet
from flywheel.devices.phone_states import device_states
from flywheel.devices.phones import holding, slots
from flywheel.devices.roster import roster_of
from tests.contract.patience import impatient

ROOT = Path(__file__).parents[3]


@pytest.fixture
def serve(adb_server, spare_ports, request):
    """Serves phones until the test ends, and gives their addresses."""

    def start(android=0, ios=0, quirks=()):
        serving = serve_phones(android=android, ios=ios, port=spare_ports(android + ios), quirks=quirks)
        served = serving.__enter__()
        request.addfinalizer(lambda: serving.__exit__(None, None, None))
        request.addfinalizer(lambda: [adb_server.disconnect(address) for address in served["android"]])
        return served["android"] + served["ios"]

    with impatient():
        yield start


@pytest.fixture
def shelf(monkeypatch):
    """In-process phones, by the addresses that they answer at."""
    phones = {"a": VirtualPhone("A"), "b": VirtualPhone("B")}
    monkeypatch.setattr(Route, "connect", lambda route: phones[route.address])
    return phones


def by_address(phones, field):
    return {phone["address"]: phone.get(field) for phone in phones}


def working(**settings):
    with Workspace() as workspace:
        return slots(workspace, FarmSettings(**settings))


def test_phones_of_both_platforms_are_described_and_pass_their_check(flywheel, serve):
    fast, plain, iphone = serve(2, 1)
    flywheel("devices", "add", plain, "--driver", "adb")
    flywheel("devices", "add", fast, plain, f"{iphone}/", "--app", "com.example.shop=3.2", "--account", "ann")
    phones = flywheel("devices", "list", "--json")
    assert by_address(phones, "driver") == {fast: "uiautomator2", plain: "adb", iphone: "wda"}
    assert all(p["model"] and p["system"] and p["size"] and "ann" in p["accounts"] for p in phones)
    assert by_address(phones, "apps")[iphone]["com.example.shop"] == "3.2"
    assert "uiautomator2" in flywheel("devices", "list")

    checked = flywheel("devices", "check", "--json")
    [warning] = [(p["address"], c) for p in checked for c in p["checks"] if c["status"] in ("warn", "fail")]
    assert (warning[0], warning[1]["name"]) == (plain, "typing") and "uiautomator2" in warning[1]["cure"]
    assert flywheel("devices", "list", "--json") == phones


def test_all_names_an_unauthorised_phone_and_adds_the_rest(flywheel, serve, adb_server):
    [good], [bad] = serve(1), serve(1, quirks=["unauthorized"])
    for address in (good, bad):
        adb_server.connect(address)
    errors = by_address(flywheel("devices", "add", "--all", "--json", status=2), "error")
    assert errors[good] is None and "Allow USB debugging" in errors[bad]
    assert list(by_address(flywheel("devices", "list", "--json"), "model")) == [good]


def test_a_dead_phone_stops_no_other(flywheel, serve, spare_ports):
    [good], port = serve(1), spare_ports()
    said = flywheel("devices", "add", f"127.0.0.1:{port}", f"http://127.0.0.1:{port}", good, status=2)
    assert f"\n127.0.0.1:{port}" in said and f"http://127.0.0.1:{port}" in said
    assert [slot.name for slot in working()] == [good]


def test_a_remote_adb_server_is_remembered(flywheel, serve, adb_server, request):
    [address], server = serve(1), f"127.0.0.1:{adb_server.port}"
    request.getfixturevalue("no_adb_server")
    flywheel("devices", "add", address, "--adb-server", server)
    assert f"{address}@{server}" in flywheel("devices", "list")
    assert flywheel("devices", "add", f"{address}@{server}", "--json")[0]["adb_server"] == server
    assert "* Settings" in flywheel("screen", "show", address)


def test_check_names_each_fault_and_its_cure(flywheel, serve):
    faults = {
        ("android", "inject-events"): ("input", "Security settings"),
        ("android", "locked"): ("lock", "Stay awake"),
        ("android", "asleep"): ("lock", "Stay awake"),
        ("android", "hot"): ("heat", "cool"),
        ("android", "protected-black"): ("capture", "forbids screenshots"),
        ("android", "cut-tree"): ("tree", "UiAutomator"),
        ("android", "drops-text"): ("typing", "keyboard"),
        ("ios", "locked"): ("lock", "Auto-Lock"),
        ("ios", "dropped-writes"): ("input", "WebDriverAgent"),
        ("ios", "cut-png"): ("capture", "WebDriverAgent"),
        ("ios", "smart-punctuation"): ("typing", "Smart Punctuation"),
    }
    phones = {serve(**{platform: 1}, quirks=[quirk])[0]: (platform, quirk) for platform, quirk in faults}
    flywheel("devices", "add", *phones)
    checked = by_address(flywheel("devices", "check", "--json", status=1), "checks")
    for address, fault in phones.items():
        first = next(check for check in checked[address] if check["status"] == "fail")
        assert first["name"] == faults[fault][0] and faults[fault][1] in first["cure"], fault


def test_the_first_task_in_the_manual_passes_on_both_platforms(flywheel, serve, tmp_path):
    page = (ROOT / "docs" / "first-phone.md").read_text(encoding="utf-8")
    (file := tmp_path / "mine.yaml").write_text(page.partition("```yaml")[2].partition("```")[0])
    flywheel("devices", "add", *serve(1, 1))
    assert "2 of 2 tasks are sound" in flywheel("tasks", "check", file)


def test_the_contract_suite_can_be_pointed_at_a_phone(serve):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "tests/contract",
        "--device",
        *serve(1),
        "-vk",
        "info or tap_opens",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("[own] PASSED") == 2, done.stdout


def test_tags_are_kept_added_to_and_replaced_by_a_fleet_file(flywheel, shelf, tmp_path):
    flywheel("devices", "add", "a", "b", "--tag", "shelf", "--account", "ann")
    flywheel("devices", "add", "a", "--tag", "new")
    assert by_address(flywheel("devices", "add", "a", "--json"), "tags") == {"a": ["shelf", "new"]}
    assert [slot.name for slot in working(tags=["new"])] == ["a"]
    (file := tmp_path / "fleet.yaml").write_text("devices: [{address: a, tags: [], accounts: bob}, b]")
    phones = flywheel("devices", "add", "--file", file, "--json")
    assert by_address(phones, "tags") == {"a": [], "b": ["shelf"]}
    assert ["ann" in accounts for accounts in by_address(phones, "accounts").values()] == [False, True]
    assert working()[0].labels.accounts == ("bob",)
    assert "did you mean 'shelf'" in flywheel("devices", "list", "--tag", "shlef", status=2)


def test_a_paused_phone_gets_no_work(flywheel, shelf):
    flywheel("devices", "add", "a", "b")
    flywheel("devices", "pause", "A")
    assert "paused" in flywheel("devices", "add", "a")
    assert [slot.name for slot in working()] == ["b"]
    flywheel("devices", "pause")
    with pytest.raises(InputError, match="paused"):
        working()
    flywheel("devices", "resume")
    assert len(working()) == 2


def test_phones_that_swap_addresses_are_noticed_and_keep_their_tags(flywheel, shelf):
    flywheel("devices", "add", "a", "--tag", "first")
    flywheel("devices", "add", "b", "--tag", "second")
    shelf["a"], shelf["b"] = shelf["b"], shelf["a"]
    with pytest.raises(DeviceError, match="another phone"):
        hold.Hold(working()[0])
    assert "0 of 2 phones are ready" in flywheel("devices", "check", status=1)
    assert "was another phone, A" in flywheel("devices", "add", "a")
    flywheel("devices", "add", "b")
    assert by_address(flywheel("devices", "list", "--json"), "tags") == {"a": ["second"], "b": ["first"]}


def test_a_phone_with_a_cable_and_wifi_is_registered_by_its_cable(flywheel, shelf):
    shelf["a"].info = lambda: replace(shelf["b"].info(), networked=True)
    assert "a is the same phone as b" in flywheel("devices", "add", "a", "b")
    assert [slot.name for slot in working()] == ["b"]


def test_a_held_phone_is_left_alone(flywheel, shelf, monkeypatch, apk):
    monkeypatch.setattr(hold, "_PATIENCE_S", 0)
    flywheel("devices", "add", "a")
    shelf["a"].act = shelf["a"].observe = pytest.fail
    with holding(working()[0]):
        assert "held by another" in flywheel("devices", "check", status=1)
        for command in (["devices", "add"], ["devices", "install", apk], ["screen", "show"]):
            assert "held by another" in flywheel(*command, "a", status=2)


def test_fifty_phones_are_read_at_once(shelf):
    together, seen = threading.Barrier(50, timeout=60), []

    class Gregarious(VirtualPhone):
        def info(self):
            together.wait()
            return super().info()

    shelf.update({f"p{number}": Gregarious(f"P{number}") for number in range(50)})
    with Workspace() as workspace:
        outcomes = add_devices(workspace, list(shelf)[2:], progress=lambda _, done, of: seen.append(done))
    assert all(outcome.phone for outcome in outcomes) and seen == list(range(51))


@pytest.fixture
def apk(tmp_path):
    """Its compiled manifest is a pool of strings and one element, which gives version 99 of the shop."""
    words = [b"package", b"versionCode", b"com.example.shop"]
    strings = b"".join(bytes([len(word)] * 2) + word.ljust(18, b"\0") for word in words)
    pool = struct.pack("<HH9I", 1, 28, 100, 3, 0, 0x100, 40, 0, 0, 20, 40) + strings
    element = struct.pack("<HHI16x3H6x", 0x102, 16, 76, 20, 20, 2) + struct.pack("<4xI8xI4xI8xI", 0, 2, 1, 99)
    with zipfile.ZipFile(file := tmp_path / "shop.apk", "w") as archive:
        archive.writestr("AndroidManifest.xml", bytes(8) + pool + element)
    return file


def test_install_updates_the_phones_with_a_tag_and_their_stored_versions(flywheel, serve, apk):
    chosen, other, iphone = serve(2, 1)
    flywheel("devices", "add", chosen, iphone, "--tag", "new")
    flywheel("devices", "add", other)
    assert "-> 99" in flywheel("devices", "install", apk, "--tag", "new")
    apps = by_address(flywheel("devices", "list", "--json"), "apps")
    assert apps[chosen]["com.example.shop"] == "99" != apps[other]["com.example.shop"]
    assert "is an iPhone" in flywheel("devices", "install", apk, iphone, status=2)
    with zipfile.ZipFile(apk, "w") as bundle:
        bundle.writestr("base.apk", "")
    assert "bundle" in flywheel("devices", "install", apk, status=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "devices"),
        ("devices:\n  - a\n  - {address: b, tag: x}", r"fleet\.yaml:3: .*did you mean 'tags'"),
        ("devices: [a, {address: a}]", ":1: a is listed twice"),
        ("devices:\n  - address: a\n    tags: x, y", r"fleet\.yaml:3: .*comma"),
        ("devices: [{address: 'http://h:8100', driver: adb}]", "is an iPhone"),
        ("devices: [{address: a, driver: appium}]", "'uiautomator2' or 'adb'"),
    ],
)
def test_a_bad_fleet_file_names_its_cause(tmp_path, content, message):
    (file := tmp_path / "fleet.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        read_fleet(file)


def test_a_fleet_file_keeps_serials_and_versions_as_typed(tmp_path):
    (file := tmp_path / "fleet.yaml").write_text(
        "devices:\n- 0012e4\n- 10.0.0.2:5555\n- {address: 'http://h:8100/', apps: {a.b: 1.10, c.d: }}"
    )
    routes = [
        Route("0012e4"),
        Route("10.0.0.2:5555"),
        Route("http://h:8100", apps={"a.b": "1.10", "c.d": ""}),
    ]
    assert [entry.route for entry in read_fleet(file)] == routes


def test_the_list_shows_what_the_farm_last_said_and_lent_phones_can_be_paused(flywheel, shelf):
    flywheel("devices", "add", "a", "--max-risk", "low")
    with Workspace() as workspace:
        [own] = device_states(workspace)
        memory = Memory("LOGIN_REQUIRED in org.shop", {"org.mail": time.time() + 600})
        own = replace(own, state="needs_person", busy_s=3, present_s=4, faults={"phone": 2}, memory=memory)
        lent = replace(own, id="L", name="far", machine="shelf-2", memory=Memory(), state="idle", lent=True)
        Sightings(workspace.database).add([own, lent], live=False)
    listed = flywheel("devices", "list")
    assert all(
        said in listed for said in ("needs a person", "75%", "phone 2", "cools down for org.mail", "low")
    )
    assert by_address(flywheel("devices", "list", "--json"), "state") == {
        "a": "needs_person",
        "far": "offline",
    }

    flywheel("devices", "pause", "far")
    flywheel("devices", "resume", "a")
    phones = flywheel("devices", "list", "--json")
    assert (by_address(phones, "state"), phones[0]["cooling"]) == ({"a": "idle", "far": "paused"}, {})
    with Workspace() as workspace:
        assert roster_of(workspace).paused == {"L"}
    assert "not registered" in flywheel("devices", "pause", "near", status=2)
    flywheel("devices", "remove", "far")
    assert list(by_address(flywheel("devices", "list", "--json"), "state")) == ["a"]
