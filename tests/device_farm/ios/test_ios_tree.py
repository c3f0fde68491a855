import json
import re

import pytest

from device_farm.drivers.ios_tree import read_tree


def node(kind, box, *children, **attributes):
    said = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    place = 'x="{}" y="{}" width="{}" height="{}"'.format(*box)
    return f"<XCUIElementType{kind} {said} {place}>{''.join(children)}</XCUIElementType{kind}>"


def app(*children):
    whole = (0, 0, 390, 844)
    return node("Application", whole, node("Window", whole, *children), bundleId="com.example.a").encode()


def names(screen):
    return [element.name for element in screen.elements if element.name]


@pytest.fixture
def real(shared_data):
    return lambda name: (shared_data / "screens" / "ios" / f"{name}.xml").read_bytes()


def test_every_real_tree_is_read_and_every_cut_one_refused(shared_data):
    for path in (shared_data / "screens" / "ios").glob("*.xml"):
        data = path.read_bytes()
        screen = read_tree(data)
        if path.stem == "no-labels":
            assert screen.elements is None and "place on the screen" in screen.missing
        else:
            assert names(screen) and screen.elements[0].depth == 0, path.name
            assert all(0 <= e.bounds[0] < e.bounds[2] <= screen.size[0] for e in screen.elements), path.name
        with pytest.raises(ValueError, match="cut off"):
            read_tree(data[: len(data) // 2])


@pytest.mark.parametrize("name", ["settings-top", "settings-keyboards", "calendar-ja", "signup-captcha"])
def test_a_tree_without_visible_shows_the_same_controls(real, name):
    def controls(data):
        return [e for e in read_tree(data).elements if e.clickable]

    fast, full = controls(re.sub(rb' visible="\w+"', b"", real(name))), controls(real(name))
    assert [(e.name, e.bounds) for e in fast] == [(e.name, e.bounds) for e in full]


def test_a_row_is_said_once_and_its_switch_takes_its_name(real):
    screen = read_tree(real("settings-keyboards"))
    assert [names(screen).count(name) for name in ("Text Replacement", "Smart Punctuation")] == [1, 1]
    switch = screen.named("Smart Punctuation")
    assert (switch.bounds, switch.checked) == ((319, 399, 370, 430), True)
    assert not screen.named("Auto-Correction").checked and "Memoji Stickers" not in names(screen)


def test_a_switch_inside_a_switch_is_the_one_to_tap():
    knob = node("Switch", (320, 100, 50, 30), value="1")
    screen = read_tree(app(node("Switch", (0, 95, 390, 44), knob, label="Wi-Fi", value="1")))
    assert [(e.name, e.bounds[0]) for e in screen.elements if e.checkable] == [("Wi-Fi", 320)]


def test_fields_and_the_containers_that_repeat_them(real):
    screen = read_tree(real("theapp-login"))
    user, password = screen.named("username"), screen.named("password")
    assert (user.editable, user.text, password.password, password.text) == (True, "alice", True, "")
    assert names(screen).count("username") == 1
    assert not any(e.editable for e in read_tree(real("mijia-privacy")).elements)


def test_a_placeholder_is_a_hint():
    field = node("SearchField", (0, 0, 300, 40), value="Search", placeholderValue="Search")
    found = read_tree(app(field)).elements[-1]
    assert (found.text, found.hint, found.editable) == ("", "Search", True)


def test_an_alert_is_the_only_window():
    inside = (
        node("StaticText", (70, 310, 200, 20), label="Sure?"),
        node("Button", (60, 400, 135, 44), label="Delete"),
    )
    page = node("Button", (300, 50, 60, 44), label="Delete")
    screen = read_tree(app(page, node("Alert", (60, 300, 270, 144), *inside, label="Sure?")))
    assert [(e.name, e.depth) for e in screen.elements] == [("", 0), ("Sure?", 1), ("Delete", 1)]


def test_the_keyboard_hides_what_it_covers_and_lists_only_its_buttons():
    keys = node("Key", (0, 560, 39, 54), label="q"), node("Button", (290, 720, 97, 54), label="Send")
    page = [node("Button", (0, y, 390, 44), label=label) for y, label in ((100, "Above"), (700, "Covered"))]
    assert names(read_tree(app(*page, node("Keyboard", (0, 553, 390, 291), *keys)))) == ["Above", "Send"]


def test_the_json_format_and_a_whole_reply_are_read(shared_data, real):
    [element] = read_tree((shared_data / "wda" / "json-element.json").read_bytes()).elements
    assert (element.text, element.bounds, element.enabled) == ("Some Button", (129, 65, 264, 83), True)
    reply = json.dumps({"value": real("settings-top").decode(), "sessionId": None}).encode()
    assert (
        read_tree(reply)
        == read_tree(b"\xef\xbb\xbf\r\n" + real("settings-top"))
        == read_tree(real("settings-top"))
    )


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"Bad Gateway", "Bad Gateway"),
        (
            b'{"value": {"error": "invalid session id", "message": "Session does not exist"}}',
            "does not exist",
        ),
        (b'{"value": {"state": "success"}}', "not a UI tree"),
        (b'{"value": "<XCUI', "cut off"),
        (b"<hierarchy/>", "not an iOS"),
        (b"<AppiumAUT/>", "not an iOS"),
        (b"<!DOCTYPE a []>" + app(), "DOCTYPE"),
        (b"<XCUIElementTypeOther>" * 230 + b"</XCUIElementTypeOther>" * 230, "levels deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_tree_is_refused_with_the_reason(data, reason):
    with pytest.raises(ValueError, match=reason):
        read_tree(data)
