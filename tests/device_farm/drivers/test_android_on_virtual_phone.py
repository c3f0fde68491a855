"""The driver, the real adb server, the wire protocol and the virtual phone together."""

import shlex
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from device_farm.actions import SCROLLS, Action
from device_farm.drivers import android
from device_farm.drivers.android import AndroidPhone
from device_farm.errors import ActionRefused
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.serve import serve_shells

NOTES = Action("open_app", app="com.example.notes")
TOUR = [
    "Settings", SCROLLS["down"], SCROLLS["up"], Action("key", key="home"), NOTES, "New note", "Title",
    Action("type", text="Tom & Jerry's <list>"), Action("key", key="enter"), "Save", "Pinned", "Folder",
    Action("key", key="back"), "Delete", "Cancel", Action("long_press", 0.5, 0.3),
    Action("double_tap", 0.5, 0.3), Action("wait"), Action("key", key="recents"),
]  # fmt: skip


@pytest.fixture
def phone(served_phones):
    return AndroidPhone(served_phones[0])


def take(phone, move):
    """An action, or a tap on the element of that name."""
    if isinstance(move, str):
        screen = phone.observe(screenshot=False)
        move = screen.touch(screen.named(move)).action
    phone.act(move)


def test_the_same_screens_come_through_adb_as_in_process(phone, monkeypatch):
    monkeypatch.setattr(android, "WAIT_S", 0)
    twin, seen = VirtualPhone(phone.info().hardware_id), set()
    for move in TOUR:
        take(phone, move)
        take(twin, move)
        screen = phone.observe()
        expected = twin.observe()
        with_area = tuple(e for e in expected.elements if e.bounds[3] > e.bounds[1])
        assert screen == replace(expected, elements=with_area), move
        seen.add(screen.elements)
    assert len(seen) > 10
    assert (phone.info(), phone.health()) == (twin.info(), twin.health())


def test_the_driver_sends_only_what_any_phone_answers(adb_server, spare_ports, monkeypatch):
    monkeypatch.setattr(android, "WAIT_S", 0)
    virtual, heard = VirtualPhone("EMULATOR1"), []
    virtual.run("settings put secure android_id 9774d56d682e549c")
    with serve_shells([lambda line: heard.append(line) or virtual.run(line)], spare_ports()) as [address]:
        phone = AndroidPhone(address)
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
