"""The Farm page in Chromium, on served phones behind the real adb server."""

import re
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from device_farm.actions import Action
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.errands import Input
from device_farm.fleet.farm import open_farm
from device_farm.fleet.hold import Slot
from device_farm.fleet.machine import machine_node
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.serve import serve_phones
from flywheel.collecting.task_checks import check_tasks
from flywheel.console import farm
from flywheel.devices import wall
from flywheel.devices.register import add_devices
from tests.processes import eventually

PASSWORD = "Tr0ub4dor&密码"
WALL = "am broadcast -a com.example.virtualphone.INTERRUPT --es cause PASSWORD_REQUIRED --es variant password"
TASKS = """
templates:
  - id: open
    split: train
    instruction: Open Settings
    params: {number: {range: [1, 9999]}}
    setup: [input keyevent KEYCODE_HOME]
    checks: [{app: com.android.settings}]
    solution: [{open_app: com.android.settings}]
"""


@pytest.fixture
def phones(adb_server, spare_ports):
    made = [VirtualPhone(f"SIM{number}", (360, 800), real_time=True) for number in range(2)]
    with serve_phones(made, spare_ports(2)) as addresses:
        yield dict(zip(addresses, made, strict=True))
        farm._walls.close()
        if node := machine_node():
            node.stop()
        for address in addresses:
            adb_server.disconnect(address)


def settled(page):
    expect(page.locator("#hand:not(.sending, .away) .screen")).to_be_visible()


def tap(page, phone, *names, **options):
    for name in names:
        settled(page)
        screen, box = phone.observe(screenshot=False), page.locator("#glass .screen").bounding_box()
        at = screen.touch(screen.named(name)).action
        with page.expect_response(lambda response: "gesture" in (response.request.post_data or "")):
            page.mouse.click(box["x"] + at.x * box["width"], box["y"] + at.y * box["height"], **options)
    settled(page)


def test_with_no_run_a_phone_is_registered_paused_checked_and_driven(page, phones, workspace):
    page.goto("/farm")
    expect(page.locator("#none")).to_contain_text("flywheel devices add --all")
    page.click("#register")
    page.fill("[name=addresses]", next(iter(phones)))
    page.fill("[name=tags]", "<script>alert(1)</script>")
    page.click("#registering .primary")
    expect(page.locator(".phone")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator(".picture img")).to_be_visible()
    page.click("text=Pause")
    expect(page.locator(".phone")).to_have_attribute("data-state", "paused")
    assert workspace.devices.all()[0].paused and machine_node() is None
    page.click("[data-do=check]")
    expect(page.locator("#checkup h2")).to_contain_text("is ready")

    page.keyboard.press("Escape")
    page.click("[data-do=take]")
    page.locator("#hand:not(.away) .screen").wait_for(timeout=120_000)
    phone, sent = next(iter(phones.values())), []
    page.on("request", lambda request: sent.append((request.post_data_json or {}).get("gesture")))
    tap(page, phone, "Settings", "About phone", "Device name", "Name")
    page.click("text=Clear field")
    page.keyboard.insert_text("张三的 phone")
    for key in ("Backspace", "Backspace", "x"):
        page.keyboard.press(key)
    tap(page, phone, "Save")
    assert phone.shell("settings get global device_name")[1].strip() == "张三的 phox"
    page.click("[data-press=home]")
    tap(page, phone, "Clock", delay=700)
    page.mouse.down()
    page.mouse.move(250, 600)
    page.mouse.up()
    page.click("text=Give back")
    page.wait_for_url("/farm")
    assert [gesture["kind"] for gesture in sent if gesture][-3:] == ["key", "long_press", "swipe"]
    expect(page.locator(".phone")).to_have_attribute("data-state", "paused")


def test_a_person_signs_a_parked_phone_in_during_a_run_and_records_a_task(
    page, client, phones, workspace, tmp_path, capfd
):
    add_devices(workspace, list(phones))
    phone = next(iter(phones.values()))
    typed, real_type = [], phone.system.type
    phone.system.type = lambda text: (typed.append(text), real_type(text))
    phone.shell(f"{WALL} --ei after 1")
    (tmp_path / "open.yaml").write_text(TASKS)
    command = ["rollout", f"tasks.files=[{tmp_path / 'open.yaml'}]", "--count", "9000"]
    with (tmp_path / "run.log").open("w") as log:
        run = subprocess.Popen([sys.executable, "-m", "flywheel", *command], stdout=log, stderr=log)
    try:
        page.goto("/farm")
        first = page.locator(".phone").first
        expect(first).to_have_attribute("data-state", "needs_person", timeout=120_000)
        expect(first).to_contain_text("PASSWORD_REQUIRED")
        expect(page.locator(".picture .screen")).to_have_count(2)
        first.get_by_text("Take").click()
        settled(page)
        assert "Someone else" in client.post("/farm/take", json={"phone": "SIM0"}).text

        page.fill("[name=instruction]", "Sign in")
        page.click("#begin button")
        expect(page.locator("#recording")).to_be_visible()
        expect(page.locator("#secret")).to_be_visible()
        page.keyboard.type(PASSWORD[:-2])
        ime = page.context.new_cdp_session(page)
        ime.send("Input.imeSetComposition", {"text": "mima", "selectionStart": 4, "selectionEnd": 4})
        page.keyboard.insert_text("密码")
        eventually(lambda: page.wait_for_timeout(50) or "".join(typed) == PASSWORD, 30)
        phone.shell("am broadcast -a com.example.virtualphone.DISARM; input keyevent KEYCODE_HOME")
        expect(page.locator("#secret")).to_be_hidden()
        tap(page, phone, "Settings", "Display", "Auto-rotate")
        expect(page.locator("#steps li")).to_have_text(["tap Settings", "tap Display", "tap Auto-rotate"])
        page.click("text=Stop and keep")
        expect(page.locator("#kept")).to_contain_text("4 samples")
        ray_logs = [file.read_bytes() for file in Path(machine_node().folder).rglob("*.*") if file.is_file()]

        page.click("text=Give back")
        page.wait_for_url("/farm")
        passed = "device = 'SIM0' AND actor = 'solution' AND ending = 'finished'"
        eventually(lambda: workspace.database.value(f"SELECT 1 FROM episodes WHERE {passed}"), 60)
    finally:
        run.send_signal(signal.SIGTERM)
        run.wait()
    [draft] = (workspace.folder / "tasks").iterdir()
    [check] = check_tasks(workspace, workspace.config(None, [f"tasks.files=[{draft}]"]), device="virtual")
    assert check.solution_passes and check.doing_nothing_fails
    records = [zlib.decompress(r) for (r,) in workspace.database.run("SELECT record FROM episode_records")]
    files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert ray_logs and not re.search(b"ub4d", b"".join([*records, *files, *ray_logs]))
    assert "ub4d" not in "".join(capfd.readouterr())


def test_an_iphone_is_driven_in_order_with_no_run_and_comes_back_when_its_person_has_gone(
    workspace, spare_ports, ray_instance, monkeypatch
):
    with serve_ios(1, spare_ports(1)) as urls:
        [added] = add_devices(workspace, urls)
        here, id_ = wall.Wall(workspace.folder), added.phone.info.hardware_id
        assert eventually(lambda: here.look({id_: 0})[1], 30)[id_].screen.screenshot
        grip = here.take(id_)
        eventually(lambda: not here.drive(grip).waits_for)
        here.record(grip, "Search")
        inputs = [Action("open_app", app="com.apple.MobileAddressBook"), Action("key", key="home")]
        for number, action in ((1, inputs[0]), (2, inputs[1]), (1, inputs[0])):
            held = here.drive(grip, number, Input(action))
        assert (held.sight.steps, held.sight.problem) == (("open app", "key home"), "")
        with pytest.raises(InputError, match="earlier input was lost"):
            here.drive(grip, 4, Input(inputs[0]))
        assert here.sweep() and here.look({})[0][0].in_hand
        monkeypatch.setattr(wall, "UNSEEN_S", 0)
        assert not here.sweep() and not here.look({})[0][0].in_hand
        with pytest.raises(DeviceError, match="given back"):
            here.drive(grip, 3, Input(inputs[0]))
        assert not workspace.episodes.keys("demonstrations")
        here.close()


def test_a_phone_that_a_host_lends_is_taken_and_given_back(workspace, ray_instance):
    here = wall.Wall(workspace.folder)
    with open_farm([Slot("far", VirtualPhone, hardware_id="far")], lends=True) as lender:
        assert lender.phones and not workspace.devices.all()
        grip = here.take("far")
        eventually(lambda: not here.drive(grip).waits_for)
        held = here.drive(grip, 1, Input(Action("open_app", app="com.android.settings")))
        assert held.sight.screen.app == "com.android.settings"
        assert lender.statuses()[0].holder.startswith("a person")
        here.give_back(grip)
        eventually(lambda: lender.statuses()[0].state == "idle", 30)
    here.close()
