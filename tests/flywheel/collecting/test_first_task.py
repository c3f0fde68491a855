"""The slips of someone who registers a first phone and writes a first task. Each is told its cure."""

import pytest

from device_farm.drivers.connect import Route
from flywheel.api import DeviceError, serve_phones

APPS = "apps: {Transit: com.example.transit}\nneeds: Transit\n"
TASK = """templates:
- id: lines
  instruction: Show the lines
  setup: [stop_app: Transit, key: home]
  checks: [{screen: Lines, title: true}]
  solution: [open_app: Transit, tap: Lines]
"""


@pytest.fixture
def iphone(spare_ports):
    with serve_phones(ios=1, port=spare_ports(1)) as served:
        yield served["ios"][0]


@pytest.mark.parametrize(
    ("old", "new", "cure"),
    [
        (APPS, "", "add `apps: {Transit: PACKAGE}`"),
        (APPS + "templates:\n", "", "under `templates:`"),
        (APPS + "templates:\n-", " ", "under `templates:`"),
        ("example.transit", "example.transt", "did you mean com.example.transit?"),
        ("tap: Lines", "back", "write `key: back`"),
        ("tap: Lines", "tap: Lines, done", "leave out `done`"),
        ("tap: Lines", "tap: {line}", "in quotes"),
        ("screen: Lines", "screen: All lines", "The screen shows Navigate up, Lines, Airport"),
        ("setup: [stop_app: Transit, key: home]\n  checks: [{screen: L", "checks: [{screen: l", "no setup"),
    ],
)
def test_a_slip_in_a_task(flywheel, tmp_path, old, new, cure):
    (file := tmp_path / "mine.yaml").write_text((APPS + TASK).replace(old, new))
    status = 1 if "mean" in cure or "shows" in cure or "no setup" in cure else 2
    assert cure in " ".join(flywheel("tasks", "check", file, status=status).split())


def test_a_platform_that_cannot_take_a_task_is_named(flywheel, tmp_path, served_phones, iphone):
    flywheel("devices", "add", served_phones[0], f"{iphone}/status")
    (file := tmp_path / "mine.yaml").write_text(APPS + TASK.replace("stop_app: Transit", "echo"))
    assert "No ios phone can take 1 of the templates" in flywheel("tasks", "check", file)
    file.write_text(APPS.replace("example.transit", "shop.app") + TASK)
    assert f"flywheel devices add {iphone} --app com.shop.app" in flywheel("tasks", "check", file, status=1)


def test_a_slip_in_an_address(flywheel, monkeypatch):
    def connect(route):  # What adb says, after ten seconds, of a port that speaks HTTP.
        raise DeviceError(f"failed to connect to {route.address}.")

    monkeypatch.setattr(Route, "connect", connect)
    said = flywheel("devices", "add", "fleet.yaml", "127.0.0.1:9", status=2)
    assert "--file fleet.yaml" in said and "write http://127.0.0.1:9" in said


def test_phones_are_removed_by_tag_and_never_all_by_accident(flywheel, served_phones):
    flywheel("devices", "add", *served_phones, "--tag", "old")
    assert "Say which phones" in flywheel("devices", "remove", status=2)
    assert flywheel("devices", "remove", "--tag", "old", "--json") == {"removed": served_phones}
    assert flywheel("devices", "list", "--json") == []


def test_a_bad_step_is_refused_before_any_is_taken(flywheel, iphone):
    steps = ["--after", "open_app: com.example.transit", "--after", "click Lines"]
    assert "is not a step" in flywheel("screen", "show", iphone, *steps, status=2)
    assert "Journey planner" not in flywheel("screen", "show", iphone)
    assert "Journey planner" in flywheel("screen", "show", iphone, *steps[:2])
