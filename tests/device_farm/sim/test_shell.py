import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_farm.drivers.android_tree import read_tree
from device_farm.sim.phone import VirtualPhone

NOTES = "--uri content://com.example.notes/notes"
WORDS = "start broadcast list query insert get global tap text 1 x -n -m -e --es --where --bind | ; > ' ("
OPEN_NOTES = "am start -n com.example.notes/.MainActivity"


@pytest.fixture
def phone():
    return VirtualPhone("virtual-7")


def centre(phone, name):
    left, top, right, bottom = phone.observe(screenshot=False).named(name).bounds
    return f"{(left + right) // 2} {(top + bottom) // 2}"


@pytest.mark.parametrize(
    ("command", "status", "printed"),
    [
        ("", 0, ""),
        ("""echo 'a;b' "c  \\"d" e\\ f '$?' # g""", 0, 'a;b c  "d e f $?\n'),
        ("frob", 127, "/system/bin/sh: frob: inaccessible or not found\n"),
        ("frob 2>/dev/null; echo X:$?", 0, "X:127\n"),
        ("frob >/dev/null 2>&1 && echo yes || echo no", 0, "no\n"),
        ("frob 2>&1 | grep -c found", 0, "1\n"),
        ("echo a > /sdcard/f; cat /sdcard/f; rm /sdcard/f; rm -f /sdcard/f", 0, "a\n"),
        ("cat /sdcard/f", 1, "cat: /sdcard/f: No such file or directory\n"),
        ("echo 'a", 1, "/system/bin/sh: no closing quote\n"),
        ('echo "$(id)"', 1, "/system/bin/sh: syntax error: unexpected '$('\n"),
        ("echo a |", 1, "/system/bin/sh: syntax error: unexpected EOF\n"),
        ("echo ab | grep 'a|c'", 1, ""),
        ("echo ab | grep -iE 'A|c'", 0, "ab\n"),
        ("echo ab | grep -v -e c -e a", 1, ""),
        ("getprop | grep -m 1 serialno", 0, "[ro.boot.serialno]: [virtual-7]\n"),
        ("getprop ro.serialno", 0, "virtual-7\n"),
        ("wm size; wm density", 0, "Physical size: 1080x2400\nPhysical density: 480\n"),
        ("dumpsys power | grep mWakefulness", 0, "  mWakefulness=Awake\n"),
        ("dumpsys package com.example.shop | grep versionName", 0, "    versionName=31.0\n"),
        ("settings put global a 'b c'; settings get global a", 0, "b c\n"),
        ("settings delete global wifi_on; settings get global wifi_on", 0, "Deleted 1 rows\nnull\n"),
        ("settings get lokal a", 255, "Invalid namespace 'lokal'\n"),
        (
            "pm list packages -3",
            0,
            "".join(f"package:com.example.{n}\n" for n in ("notes", "recipes", "shop", "transit")),
        ),
        ("pm list packages --show-versioncode shop", 0, "package:com.example.shop versionCode:31\n"),
        ("pm path com.example.absent", 1, ""),
        ("pm clear com.example.absent", 1, "Failed\n"),
        ("pm resolve-activity --brief com.example.absent", 0, "No activity found\n"),
        (
            "cmd package resolve-activity --brief com.example.shop | grep /",
            0,
            "com.example.shop/.MainActivity\n",
        ),
    ],
)
def test_command_prints(phone, command, status, printed):
    assert phone.shell(command) == (status, printed)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_quoted_text_stays_text(text):
    assert VirtualPhone().shell(f"echo = {shlex.quote(text)}") == (0, f"= {text}\n")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["am", "pm", "cmd", "content", "settings", "input", "dumpsys", "grep", "wm", "rm"]),
    st.lists(st.sampled_from([NOTES, *WORDS.split()]), max_size=6),
)
def test_nonsense_gets_a_status_and_never_an_exception(command, words):
    assert VirtualPhone().shell(" ".join([command, *words]))[0] in (0, 1, 2, 20, 127, 255)


def test_content_edits_rows_and_the_screen_follows(phone):
    phone.shell(f"{OPEN_NOTES}; content insert {NOTES} --bind 'title:s:At 7:30' --bind pinned:b:true")
    assert phone.observe(screenshot=False).named("At 7:30")
    phone.shell(f"content update {NOTES} --bind folder:s:Work --where pinned=1")
    query = f"content query {NOTES} --projection title:folder"
    assert (
        phone.shell(query)[1] == "Row: 0 title=Groceries, folder=Inbox\nRow: 1 title=At 7:30, folder=Work\n"
    )
    phone.shell(f"""content delete {NOTES} --where "title LIKE 'At%'" """)
    assert phone.shell(f"{query} --where _id=2")[1] == "No result found.\n"


@pytest.mark.parametrize(
    "mistake", ["--uri content://absent", f"{NOTES} --where 'a b'", f"{NOTES} --projection x"]
)
def test_content_reports_a_mistake(phone, mistake):
    assert phone.shell(f"content query {mistake}")[1].startswith("Error while accessing provider:")


def test_the_dump_reads_back_as_the_screen(phone):
    phone.shell(OPEN_NOTES)
    assert phone.shell("uiautomator dump") == (0, "UI hierchary dumped to: /sdcard/window_dump.xml\n")
    empty = phone.run("cat /sdcard/window_dump.xml")[1]
    assert b'text="Search"' in empty
    assert read_tree(empty).elements == phone.observe(screenshot=False).elements
    phone.shell(f"input tap {centre(phone, 'Search')}; input text '<a&%s\"b>!'; input keyevent KEYCODE_DEL")
    filled = read_tree(phone.run("uiautomator dump /dev/tty")[1])
    assert filled.named("Search").text == '<a& "b>'


def test_screencap_gives_the_screenshot(phone):
    png = phone.observe().screenshot
    assert phone.run("screencap -p") == (0, png)
    assert phone.run("screencap /sdcard/s.png && cat /sdcard/s.png") == (0, png)


def test_input_text_fails_on_anything_but_ascii(phone):
    phone.shell(OPEN_NOTES)
    status, printed = phone.shell(f"input tap {centre(phone, 'Search')}; input text café")
    assert status == 255 and "NullPointerException" in printed
    assert phone.observe(screenshot=False).named("Search").text == ""


@pytest.mark.parametrize(("milliseconds", "held"), [(50, False), (800, True)])
def test_a_long_swipe_in_place_is_a_long_press(phone, milliseconds, held):
    for name in ("Messages", "Front desk"):
        phone.shell(f"input tap {centre(phone, name)}")
    point = centre(phone, "Your parcel is here")
    phone.shell(f"input swipe {point} {point} {milliseconds}")
    assert bool(phone.observe(screenshot=False).named("Forward message")) == held


def test_am_starts_and_stops_an_app(phone):
    focus = "dumpsys window | grep mCurrentFocus"
    assert "Status: ok" in phone.shell(f"{OPEN_NOTES} -W")[1]
    assert "com.example.notes/" in phone.shell(focus)[1]
    assert "does not exist" in phone.shell("am start -n com.example.shop/.Absent")[1]
    phone.shell("am force-stop com.example.notes")
    assert "com.android.launcher3/" in phone.shell(focus)[1]
