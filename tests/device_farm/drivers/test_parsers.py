"""Properties of the parsers between a phone and a `Screen`."""

import io
import json
import shlex
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from device_farm.drivers import android_output as output
from device_farm.drivers import android_tree, ios_tree
from device_farm.drivers.android_text import input_command
from device_farm.episodes.provoke import _permissions
from device_farm.sim import apk
from device_farm.sim.shell.syntax import parse

line = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn", "Zl", "Zp"]), max_size=20)
package = st.lists(st.text("abz_09", min_size=1, max_size=5), min_size=2, max_size=4).map(".".join)
line_end = st.sampled_from(["\n", "\r\n"])
side = st.integers(1, 9999)
box = st.tuples(st.integers(-500, 1500), st.integers(-500, 1500), st.integers(0, 900), st.integers(0, 900))


def trees(kinds):
    """A node is its kind, its label, its x, y, width and height, and its children."""
    node = st.sampled_from(kinds), line, box
    return st.recursive(
        st.tuples(*node, st.just([])),
        lambda inner: st.tuples(*node, st.lists(inner, max_size=3)),
        max_leaves=8,
    )


def is_a_forest(elements):
    depths = [element.depth for element in elements]
    return all(depth <= before + 1 for before, depth in zip([-1, *depths], depths, strict=False))


@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                ["R5CT20ABCDE", "10.0.0.2:5555", "adb-R5-x1 (2)._adb-tls-connect._tcp", "device"]
            ),
            st.sampled_from(["device", "offline", "unauthorized", "no permissions", "recovery"]),
        )
    ),
    line_end,
)
def test_every_listed_phone_is_read(phones, end):
    assert output.devices("".join(f"{serial}\t{state}{end}" for serial, state in phones)) == phones


@given(st.dictionaries(package, line), st.dictionaries(package, side.map(str)), st.lists(line), line_end)
def test_properties_packages_and_accounts_are_read_as_printed(properties, versions, names, end):
    assert output.properties("".join(f"[{k}]: [{v}]{end}" for k, v in properties.items())) == properties
    assert (
        output.packages("".join(f"package:{k} versionCode:{v}{end}" for k, v in versions.items())) == versions
    )
    printed = "".join(f"    Account {{name={name}, type=com.google}}{end}" for name in names)
    assert output.accounts(printed) == tuple(dict.fromkeys(names))


@given(st.tuples(side, side), st.none() | st.tuples(side, side), line_end)
def test_an_override_size_wins(physical, override, end):
    sizes = [("Physical", physical), *([("Override", override)] if override else [])]
    printed = "".join(f"{name} size: {width}x{height}{end}" for name, (width, height) in sizes)
    assert output.natural_size(printed) == (override or physical)


@given(st.integers(0, 100), st.integers(-300, 900), st.permutations(range(4)), line_end)
def test_the_battery_is_read_in_any_order_of_lines(level, tenths, order, end):
    lines = [f"level: {level}", "scale: 100", f"temperature: {tenths}", "Capacity level: 3"]
    assert output.battery("".join(f"  {lines[at]}{end}" for at in order)) == (level / 100, tenths / 10)


@given(st.lists(st.none() | package, max_size=3), package, line_end)
def test_the_last_focus_is_the_app_in_front(earlier, app, end):
    windows = [f"Window{{1a u0 {each}/{each}.Main$1}}" if each else "null" for each in (*earlier, app)]
    assert output.foreground("".join(f"  mCurrentFocus={window}{end}" for window in windows)) == app


@given(st.dictionaries(package, st.tuples(st.booleans(), st.sampled_from(["USER_SET", "SYSTEM_FIXED"]))))
def test_only_the_first_users_changeable_permissions_are_read(held):
    rows = "".join(f"        {p}: granted={str(on).lower()}, flags=[ {f} ]\n" for p, (on, f) in held.items())
    other = "    User 150:\n      runtime permissions:\n        x.OTHER: granted=true\n"
    report = f"    install permissions:\n      x.NET: granted=true\n      runtime permissions:\n{rows}{other}"
    assert _permissions(report) == {p: on for p, (on, flag) in held.items() if flag == "USER_SET"}


@given(trees(["android.widget.TextView", "android.view.View"]))
def test_an_android_tree_keeps_the_text_of_all_that_has_a_place(tree):
    shown = []

    def write(parent, role, text, place, children):
        x, y, width, height = place
        if width and height and min(x + width, y + height) > 0:
            shown.append(text)
        said = {"class": role, "text": text, "bounds": f"[{x},{y}][{x + width},{y + height}]"}
        node = etree.SubElement(parent, "node", said)
        for child in children:
            write(node, *child)

    write(root := etree.Element("hierarchy"), "Window", "", (0, 0, 1000, 1000), [tree])
    elements = android_tree.read_tree(etree.tostring(root, encoding="utf-8")).elements
    assert [element.text for element in elements] == shown
    assert is_a_forest(elements)


IOS_KINDS = "Other Cell Switch Table NavigationBar TabBar Alert Keyboard Button StaticText SecureTextField"


@given(trees(IOS_KINDS.split()))
def test_an_ios_tree_reads_alike_as_xml_and_json_and_stays_on_the_screen(tree):
    def write(kind, label, place, children):
        rect = dict(zip(("x", "y", "width", "height"), place, strict=True))
        node = etree.Element(f"XCUIElementType{kind}", {k: str(v) for k, v in rect.items()}, label=label)
        inside = [write(*child) for child in children]
        node.extend(xml for xml, _ in inside)
        return node, {"type": kind, "label": label, "rect": rect, "children": [each for _, each in inside]}

    whole = (0, 0, 390, 844)
    xml, document = write("Application", "", whole, [("Window", "", whole, [tree])])
    screen = ios_tree.read_tree(etree.tostring(xml, encoding="utf-8"))
    assert screen == ios_tree.read_tree(json.dumps({"value": document}).encode())
    assert is_a_forest(screen.elements)
    for left, top, right, bottom in (element.bounds for element in screen.elements):
        assert 0 <= left < right <= 390 and 0 <= top < bottom <= 844


PIECES = [
    b"<hierarchy>", b"</hierarchy>", b'<node bounds="[0,0][9,9]"/>', b"<AppiumAUT>", b"</AppiumAUT>",
    b'<XCUIElementTypeOther x="nan"/>', b"<!-- -->", b"\xff\0",
    b"{", b"}", b'"value":', b'"rect":', b'"type":"a b",', b"null",
]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=6).map(b"".join))
def test_any_bytes_give_a_screen_or_a_reason(data):
    for reader in (android_tree, ios_tree):
        try:
            assert min(reader.read_tree(data).size) > 0
        except ValueError as error:
            assert str(error)


@given(st.binary(max_size=60), st.sampled_from([b"\x01\0", b"\x02\x01"]))
def test_a_damaged_manifest_is_no_apk(rest, chunk):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("AndroidManifest.xml", bytes(8) + chunk + rest)
    with pytest.raises(ValueError, match="not an APK"):
        apk.identify(file.getvalue())


word = st.text("a '\"\\$?`;&|#<>()\n", max_size=5)


@given(st.lists(st.tuples(st.sampled_from([";", "&&", "||"]), st.lists(word, min_size=1, max_size=3))))
def test_the_shell_splits_at_operators_and_never_inside_quotes(commands):
    parsed = parse("true " + " ".join(f"{after} {shlex.join(words)}" for after, words in commands))
    assert [(pipeline.after, pipeline.calls[0].words) for pipeline in parsed[1:]] == commands


@given(st.text("a12 '\"\\$?{}`;&|#<>()\n"))
def test_any_command_line_is_refused_or_has_a_name_in_every_call(text):
    with suppress(ValueError):
        assert all(call.words for pipeline in parse(text) for call in pipeline.calls)


@given(st.text("%s '\"\\$`;&\n", min_size=1))
def test_a_typing_command_carries_its_text_and_nothing_else(text):
    calls = [call.words for pipeline in parse(input_command(text, "", "")) for call in pipeline.calls]
    assert {tuple(words[:-1]) for words in calls} == {("input", "text")}
    assert "".join(words[-1].replace("%s", " ") for words in calls) == text
