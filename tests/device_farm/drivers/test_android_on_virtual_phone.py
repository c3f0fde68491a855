"""The driver, the real adb server, the wire protocol and the virtual phone together."""

import shlex
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from device_farm.actions import SCROLLS, Action
from device_farm.drivers import settle
from device_farm.drivers.android import AndroidPhone
from device_farm.drivers.images import check_image
from device_farm.errors import ActionRefused, UntypableText
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.serve import serve_shells

NOTES = Action("open_app", app="com.example.notes")
TOUR = [
    "Settings", SCROLLS["down"], SCROLLS["up"], Action("key", key="home"), NOTES, "New note", "Title",
    Action("type", text="Tom & Jerry's <list>"), Action("key", key="enter"), "Save", "Pinned", "Folder",
    Action("key", key="back"), "Delete", "Cancel", Action("long_press", 0.5, 0.3),
    Action("double_tap", 0.5, 0.3), Action("wait"), Action("key", key="recents"),
]  # fmt: skip


@pytest.fixture(autouse=True)
def _no_patience(monkeypatch):
    """These phones answer at once."""
    monkeypatch.setattr(settle, "WAIT_S", 0)
    monkeypatch.setattr(settle, "REACT_S", 0)
    monkeypatch.setattr(settle, "GAP_S", 0)


@pytest.fixture(params=["uiautomator2", "adb"])
def phone(request, served_phones):
    return AndroidPhone(served_phones[0], driver=request.param)


def take(phone, move):
    """An action, or a tap on the element of that name."""
    if isinstance(move, str):
        screen = phone.observe(screenshot=False)
        move = screen.touch(screen.named(move)).action
    phone.act(move)


@pytest.mark.parametrize("rotation", [0, 1])
def test_the_same_screens_come_through_adb_as_in_process(phone, rotation):
    info, seen = phone.info(), set()
    twin = VirtualPhone(info.hardware_id)
    for each in (phone, twin):
        each.shell(f"settings put system user_rotation {rotation}")
    for move in TOUR[:9] if rotation else TOUR:
        take(phone, move)
        take(twin, move)
        screen = phone.observe(screenshot=False)
        assert screen == twin.observe(screenshot=False), move
        seen.add(screen.elements)
    assert len(seen) > 6
    assert screen.size == check_image(phone.observe().screenshot) == [(1080, 2400), (2400, 1080)][rotation]
    assert replace(info, driver="virtual", networked=False) == twin.info()
    assert phone.health() == twin.health()


def test_the_driver_sends_only_what_any_phone_answers(adb_server, spare_ports):
    virtual, heard = VirtualPhone("EMULATOR1"), []
    with serve_shells([lambda line: heard.append(line) or virtual.run(line)], spare_ports()) as [address]:
        phone = AndroidPhone(address, driver="adb")
        for move in TOUR:
            take(phone, move)
        phone.observe(), phone.info(), phone.health()
        adb_server.disconnect(address)
    programs = set()
    for line in heard:
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        words = [";", *lexer]
        programs |= {words[at + 1] for at, word in enumerate(words) if word in (";", "&&", "||", "|")}
    assert programs == {
        "screencap",
        "uiautomator",
        "input",
        "am",
        "pm",
        "settings",
        "dumpsys",
        "wm",
        "getprop",
        "grep",
        "cat",
    }


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text("%s '\"\\$`;&|#*?~<>(){}!-\n", min_size=1))
@example(text="100%sure %%s % s%")
@example(text='$(id) `id` $? ; reboot # it\'s "so"')
@example(text="-n two\nlines ")
def test_awkward_text_arrives_as_given(phone, text):
    assert phone.shell("am force-stop com.example.notes") == (0, "")
    for move in (NOTES, "New note", "Text", Action("type", text=text)):
        take(phone, move)
    assert phone.observe(screenshot=False).named("Text").text == text


@pytest.mark.parametrize("text", ["你好，世界", "ok 👍🏽 é\t'$(id)'; reboot\n%s"])
def test_any_text_arrives_as_given_or_is_not_typed(phone, text):
    for move in (NOTES, "New note", "Text", Action("type", text="> ")):
        take(phone, move)
    if phone.info().driver == "adb":
        with pytest.raises(UntypableText, match="not driven with uiautomator2"):
            phone.act(Action("type", text=text))
        text = ""
    else:
        phone.act(Action("type", text=text))
    assert phone.observe(screenshot=False).named("Text").text == "> " + text.replace("👍🏽", "....")


def test_text_with_no_field_in_focus_is_refused(phone):
    phone.act(NOTES)
    with pytest.raises(ActionRefused, match="no field has the focus"):
        phone.act(Action("type", text="Note"))


@pytest.mark.parametrize("app", ["com.example.absent", "微信", "a; am force-stop b", "--user", ""])
def test_an_unknown_app_is_the_actions_fault(phone, app):
    with pytest.raises(ActionRefused, match="installed"):
        phone.act(Action("open_app", app=app))


def test_shell_gives_the_status_and_all_that_was_printed(phone):
    assert phone.shell("echo 你好 # a comment") == (0, "你好\n")
    status, said = phone.shell("echo one; nonsense")
    assert (status, said.splitlines()[0]) == (127, "one")
    assert "not found" in said


def test_served_phones_are_separate(served_phones):
    first, second = map(AndroidPhone, served_phones)
    first.act(NOTES)
    assert (first.observe().app, second.observe().app) == ("com.example.notes", "com.android.launcher3")
    assert first.info().hardware_id != second.info().hardware_id
