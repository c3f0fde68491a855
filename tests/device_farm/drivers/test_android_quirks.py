"""Each quirk of the served phone against the driver, through the real adb server."""

import re
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

import pytest
import uiautomator2

from device_farm.actions import Action
from device_farm.checkup import check_phone
from device_farm.drivers import adb_link, settle
from device_farm.drivers.adb_link import attached
from device_farm.drivers.adb_server import AdbServer
from device_farm.drivers.android import AndroidPhone
from device_farm.drivers.images import check_image
from device_farm.errors import ActionRefused, DeviceError, InputError, UntypableText
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.quirks import ANDROID_QUIRKS, switch_on
from device_farm.sim.serve import serve_phones
from device_farm.sim.services import PhoneServices
from device_farm.sim.timing import Profile

LAUNCHER, NOTES, SHOP = "com.android.launcher3", "com.example.notes", "com.example.shop"
APK = Path(str(files("uiautomator2") / "assets" / "app-uiautomator.apk"))
both_paths = pytest.mark.parametrize("driver", ["uiautomator2", "adb"])


@pytest.fixture
def rig(adb_server, spare_ports):
    """Call it for a driver, and the virtual phone behind it."""
    with ExitStack() as stack:

        def serve(driver, *quirks):
            virtual = VirtualPhone(profile=Profile())
            switch_on(virtual.system, quirks)
            [address] = stack.enter_context(serve_phones([virtual], spare_ports()))
            stack.callback(adb_server.disconnect, address)
            return AndroidPhone(address, driver=driver), virtual

        yield serve


def go(phone, app, *names):
    phone.act(Action("open_app", app=app))
    for name in names:
        phone.act(tap(phone, name))


def tap(phone, name):
    screen = phone.observe(screenshot=False)
    return screen.touch(screen.named(name)).action


def count_touches(virtual, monkeypatch):
    touches = []
    monkeypatch.setattr(virtual.system, "touch", lambda *point, **_: touches.append(point))
    return touches


def test_every_quirk_is_tried_here():
    assert [name for name in ANDROID_QUIRKS if f'"{name}"' not in Path(__file__).read_text()] == []


def test_an_unauthorized_phone_is_listed_with_its_cure(rig):
    phone, _ = rig("auto", "unauthorized")
    with pytest.raises(DeviceError, match=r"unauthorized.*Allow USB debugging"):
        phone.info()
    [found] = [each for each in attached() if each.serial == phone.serial]
    assert found.state == "unauthorized"
    assert "Allow USB debugging" in found.cure


@both_paths
def test_a_dead_phone_that_stays_listed_is_found_out_and_others_go_on(rig, driver, monkeypatch):
    (phone, virtual), (other, _) = rig(driver), rig("adb")
    phone.observe(), other.observe()
    switch_on(virtual.system, ["frozen"])
    with monkeypatch.context() as patch:
        patch.setattr(adb_link, "TIMEOUT_S", 0.3)
        with pytest.raises(DeviceError, match="frozen"):
            phone.observe()
    monkeypatch.setattr(adb_link, "PROBE_S", 1)
    found = {each.serial: each for each in attached()}
    assert found[phone.serial].state == "device"
    assert "does not answer" in found[phone.serial].cure
    assert found[other.serial].cure == ""


@pytest.mark.parametrize(
    ("driver", "quirk", "landed"),
    [
        ("adb", "drop-before-write", 0),
        ("adb", "drop-after-write", 1),
        ("uiautomator2", "drop-before-write", 0),
        ("uiautomator2", "drop-after-write", 1),
        ("uiautomator2", "http-error", 1),
    ],
)
def test_a_tap_whose_fate_is_unknown_is_not_sent_again(rig, driver, quirk, landed, monkeypatch):
    phone, virtual = rig(driver, quirk)
    touches = count_touches(virtual, monkeypatch)
    with pytest.raises(DeviceError, match="may or may not have run"):
        phone.act(Action("tap", 0.5, 0.5))
    assert phone.observe().app == LAUNCHER
    assert len(touches) == landed


def test_the_librarys_own_client_would_tap_twice(rig, adb_server, monkeypatch):
    phone, virtual = rig("adb", "http-error")
    touches = count_touches(virtual, monkeypatch)
    phone.health()
    uiautomator2.connect(adb_server.device(phone.serial)).click(500, 500)
    assert len(touches) == 2


@both_paths
def test_a_read_that_is_dropped_is_made_again(rig, driver):
    phone, virtual = rig(driver, "drop-during-read")
    screen = phone.observe()
    assert (screen.app, screen.missing, virtual.system.quirks) == (LAUNCHER, "", set())


def test_a_server_that_has_died_is_started_again_before_a_tap(rig):
    phone, virtual = rig("uiautomator2")
    action = tap(phone, "Notes")
    phone.close()
    while virtual.system.u2_port:
        phone.health()
    phone.act(action)
    assert phone.observe().app == NOTES


def test_plain_adb_reads_the_tree_while_the_server_runs(rig):
    fast, _ = rig("auto")
    assert fast.info().driver == "uiautomator2"
    assert AndroidPhone(fast.serial, driver="adb").observe().named("Notes")


def test_a_phone_that_cannot_run_the_server_gets_plain_adb_unless_told_otherwise(rig):
    phone, _ = rig("auto", "no-uiautomator2")
    assert phone.info().driver == "adb"
    assert phone.observe().named("Notes")
    with pytest.raises(DeviceError, match=r"cannot run uiautomator2.*adb driver"):
        AndroidPhone(phone.serial, driver="uiautomator2").observe()


def test_without_a_clipboard_ascii_is_still_typed(rig):
    phone, _ = rig("uiautomator2", "no-clipboard")
    go(phone, NOTES, "New note", "Title")
    with pytest.raises(UntypableText, match="clipboard"):
        phone.act(Action("type", text="你好"))
    phone.act(Action("type", text="a%sb"))
    assert phone.observe().named("Title").text == "a%sb"


@both_paths
def test_dropped_text_is_reported(rig, driver):
    phone, virtual = rig(driver, "drops-text")
    go(phone, NOTES, "New note", "Title")
    with pytest.raises(ActionRefused, match="did not take the text"):
        phone.act(Action("type", text="Milk"))
    phone.act(Action("type", text="Milk"))
    assert phone.observe().named("Title").text == "Milk"
    assert not virtual.system.clipboard


@both_paths
def test_a_password_is_drawn_as_dots_and_never_read(rig, driver):
    phone, virtual = rig(driver)
    virtual.shell("content insert --uri content://com.example.shop/cart --bind name:s:Mat")
    go(phone, SHOP, "Cart", "Checkout", "Payment PIN")
    empty = phone.observe()
    phone.act(Action("type", text="4711"))
    filled = phone.observe()
    assert filled.elements == empty.elements
    assert filled.screenshot != empty.screenshot
    phone.act(Action("key", key="clear"))
    assert phone.observe().screenshot == empty.screenshot


@both_paths
def test_refused_taps_name_the_setting(rig, driver):
    with pytest.raises(DeviceError, match=r"USB debugging \(Security settings\)"):
        rig(driver, "inject-events")[0].act(Action("tap", 0.5, 0.5))


def test_a_release_that_no_window_took_is_no_refusal(rig):
    phone, _ = rig("uiautomator2", "lost-release")
    phone.act(tap(phone, "Notes"))
    assert phone.observe().app == NOTES


def test_another_displays_windows_are_not_on_the_screen(rig):
    screen = rig("uiautomator2", "second-display")[0].observe()
    assert (screen.app, screen.named("Desktop")) == (LAUNCHER, None)


def test_apps_are_listed_beside_a_secure_folder(rig):
    phone, _ = rig("adb", "secure-folder")
    assert "user 150" in phone.shell("pm list packages")[1]
    assert NOTES in phone.info().apps


def test_the_checkup_passes_though_the_tree_shows_an_emoji_as_dots(rig, monkeypatch):
    monkeypatch.setattr(settle, "REACT_S", 0)
    phone, _ = rig("uiautomator2")
    assert {check.status for check in check_phone(phone, phone.info())} == {"pass"}


def test_a_push_that_is_cut_off_is_a_device_error(rig, monkeypatch):
    async def close_unanswered(self, stream):
        await stream.incoming.read(8)

    monkeypatch.setattr(PhoneServices, "_sync", close_unanswered)
    phone, _ = rig("uiautomator2")
    with pytest.raises(DeviceError, match="did not take"):
        phone.install(APK)
    with pytest.raises(DeviceError, match="cannot run uiautomator2"):
        phone.observe()


def test_a_long_request_is_sent_whole_through_a_small_buffer():
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        with AdbServer(f"127.0.0.1:{server.getsockname()[1]}", 30).make_connection() as connection:
            connection.conn.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
            peer = server.accept()[0]
            received = pool.submit(peer.makefile("rb").read)
            connection.send_command("x" * 60_000)
        with peer:
            assert len(received.result()) == 60_004


def test_apps_open_where_monkey_fails_silently(rig):
    phone, _ = rig("adb", "silent-monkey")
    assert (phone.shell(f"monkey -p {NOTES} 1")[0], phone.observe().app) == (0, LAUNCHER)
    go(phone, NOTES)
    assert phone.observe().app == NOTES


@both_paths
def test_a_foldable_gives_the_panel_that_is_on(rig, driver):
    assert check_image(rig(driver, "foldable")[0].observe().screenshot) == (1080, 2400)


@both_paths
@pytest.mark.parametrize(
    ("quirk", "reason"),
    [("protected-black", "black"), ("protected-error", "Capturing failed"), ("cut-screenshot", "cut off")],
)
def test_a_failed_screenshot_is_missing_with_its_reason(rig, driver, quirk, reason):
    phone, virtual = rig(driver, quirk)
    screen = phone.observe()
    assert (screen.app, screen.screenshot) == (LAUNCHER, None)
    assert reason in screen.missing
    switch_on(virtual.system, ["cut-tree"])
    with pytest.raises(DeviceError, match=f"nothing that can be read.*cut off.*{reason}"):
        phone.observe()


@both_paths
def test_a_sleeping_phone_is_told_from_a_protected_screen(rig, driver):
    phone, _ = rig(driver, "asleep")
    assert not phone.health().awake
    with pytest.raises(DeviceError, match=r"asleep\. Wake it"):
        phone.observe()


@both_paths
@pytest.mark.parametrize("focus", ["no-focus-line", "null-focus"])
def test_a_cut_off_tree_is_missing_and_the_app_is_still_named(rig, driver, focus):
    phone, virtual = rig(driver, "cut-tree", focus)
    virtual.shell("settings put system user_rotation 3")
    screen = phone.observe(screenshot=False)
    assert (screen.elements, screen.app, screen.size) == (None, LAUNCHER, (2400, 1080))
    assert "cut off" in screen.missing


@both_paths
@pytest.mark.parametrize(
    "quirk", ["null-root", "stack-trace", "class-tags", "flutter", "status-bar", "override-size"]
)
def test_taps_land_and_trees_are_read_all_the_same(rig, driver, quirk):
    phone, _ = rig(driver, quirk)
    phone.act(tap(phone, "Notes"))
    screen = phone.observe(screenshot=False)
    assert (screen.app, screen.size) == (NOTES, (1080, 2400))
    assert screen.named("New note").role.endswith("Button")


@both_paths
def test_a_single_look_that_finds_no_root_is_made_again(rig, driver):
    phone, virtual = rig(driver)
    phone.observe()
    virtual.system.display.between_windows = True
    assert phone.observe().named("Notes")


def test_the_status_bar_alone_is_not_the_app_in_front(rig):
    phone, virtual = rig("uiautomator2", "status-bar")
    phone.observe()
    virtual.system.display.between_windows = True
    screen = phone.observe(screenshot=False)
    assert (screen.app, screen.elements) == (LAUNCHER, None)
    assert "bars" in screen.missing and screen.screenshot


def test_a_dump_that_was_written_late_is_not_taken_for_the_next_screen(rig, monkeypatch):
    monkeypatch.setattr(settle, "LIMIT_S", 0.3)
    phone, virtual = rig("adb", "late-dump")
    assert "idle state" in phone.shell("uiautomator dump")[1]
    go(phone, NOTES)
    switch_on(virtual.system, ["video"])
    assert LAUNCHER in phone.shell("cat /sdcard/window_dump.xml")[1]
    screen = phone.observe()
    assert (screen.elements, screen.app) == (None, NOTES)
    assert "could not get idle state" in screen.missing


@both_paths
def test_a_game_comes_with_a_screenshot_unasked(rig, driver):
    assert rig(driver, "game")[0].observe(screenshot=False).screenshot


@pytest.mark.parametrize("quirk", ["video", "ticking"])
def test_a_screen_that_never_rests_is_still_observed(rig, quirk, monkeypatch):
    monkeypatch.setattr(settle, "LIMIT_S", 0.3)
    phone, _ = rig("uiautomator2", quirk)
    first, second = phone.observe(), phone.observe()
    assert first.named("Notes")
    assert first.screenshot != second.screenshot


@both_paths
def test_a_screen_that_answers_late_is_waited_for(rig, driver, monkeypatch):
    monkeypatch.setattr(settle, "REACT_S", 3)
    phone, _ = rig(driver, "late-animation")
    phone.act(tap(phone, "Notes"))
    assert phone.observe().app == NOTES


def test_health_names_a_lock_heat_and_a_missing_battery(rig):
    health = rig("adb", "locked", "hot")[0].health()
    assert (health.locked, health.hot, health.temperature_c) == (True, True, 47)
    assert rig("adb", "no-battery")[0].health().battery is None


def test_install_adds_the_app_and_names_a_refusal(rig, tmp_path):
    phone, virtual = rig("adb")
    phone.install(APK)
    assert int(phone.info().apps["com.github.uiautomator"]) > 0
    assert virtual.snapshot()["files"] == {}
    virtual.system.state["installed"]["com.github.uiautomator"] += 1
    with pytest.raises(DeviceError, match=r"VERSION_DOWNGRADE.*newer version"):
        phone.install(APK)
    zipfile.ZipFile(tmp_path / "empty.apk", "w").close()
    with pytest.raises(DeviceError, match="NOT_APK"):
        phone.install(tmp_path / "empty.apk")
    with pytest.raises(InputError, match="not an APK"):
        phone.install(tmp_path / "absent.apk")


def test_another_adb_server_is_used_and_none_is_started_in_its_place(rig, adb_server, monkeypatch):
    address, there = rig("adb")[0].serial, f"127.0.0.1:{adb_server.port}"
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{closed.getsockname()[1]}"
        patch.setenv("ANDROID_ADB_SERVER_PORT", down.partition(":")[2])
        patch.setattr("subprocess.run", lambda *_, **__: pytest.fail("an adb server was started"))
        assert AndroidPhone(address, driver="uiautomator2", adb_server=there).observe().app == LAUNCHER
        assert (address, "device", "") in attached(there)
        with pytest.raises(DeviceError, match=re.escape(f"adb server at {down} does not answer")):
            attached(down)
    with pytest.raises(InputError, match="HOST:PORT"):
        attached("rack1")
