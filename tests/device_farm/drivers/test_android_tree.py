import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_farm.drivers.android_tree import read_tree
from device_farm.drivers.tree_xml import MAX_BYTES

DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"


def node(bounds="[0,0][100,200]", inside="", **attributes):
    named = " ".join(f'{name.strip("_").replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<node bounds="{bounds}" {named}>{inside}</node>'


def tree(*windows):
    return f'{DECLARATION}<hierarchy rotation="0">{"".join(windows)}</hierarchy>'.encode()


CLEAN = tree(node(package="a.b", inside=node("[0,10][50,30]", text="登录 &amp; go", clickable="true")))


def test_elements_come_in_document_order_with_their_depth():
    screen = read_tree(
        tree(node(package="a.b", inside=node(text="A", inside=node(text="B")) + node(text="C")))
    )
    assert [(e.text, e.depth) for e in screen.elements] == [("", 0), ("A", 1), ("B", 2), ("C", 1)]
    assert (screen.size, screen.app, screen.screenshot) == ((100, 200), "a.b", None)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN + b"UI hierchary dumped to: /dev/tty\r\n",
        b"java.io.FileNotFoundException: theme.xml\n\tat java.io.FileInputStream.<init>(F.java:1)\n" + CLEAN,
        CLEAN.replace(b"><", b">\r\r\n<"),
        (CLEAN.decode() + "\r\n").encode("utf-16"),
    ],
    ids=["bom", "trailer", "stack trace", "line ends", "powershell"],
)
def test_a_dump_as_people_save_it_reads_like_a_clean_one(saved):
    assert read_tree(saved) == read_tree(CLEAN)
    assert read_tree(saved).elements[1].text == "登录 & go"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"ERROR: could not get idle state.\n", "could not get idle state"),
        (tree(), "hierarchy is empty"),
        (b'<XCUIElementTypeApplication name="Settings"/>', "iOS"),
        (b"<html></html>", "root is <html>"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not UTF-8 text"),
        (b'<!DOCTYPE x [<!ENTITY e "boom">]>' + tree(node(text="&e;")), "damaged"),
        (
            f'<!DOCTYPE x [<!ENTITY e "boom">]><hierarchy>{node(text="&e;")}</hierarchy>'.encode("utf-16"),
            "DOCTYPE",
        ),
    ],
)
def test_what_is_no_tree_is_refused_with_the_reason(data, reason):
    with pytest.raises(ValueError, match=reason):
        read_tree(data)


def test_an_oversized_dump_is_refused():
    with pytest.raises(ValueError, match="over 20 MB"):
        read_tree(CLEAN + b" " * MAX_BYTES)


@given(st.integers(1, len(CLEAN) - 1))
def test_a_dump_cut_anywhere_is_never_a_screen(length):
    with pytest.raises(ValueError, match="cut off"):
        read_tree(CLEAN[:length])


def test_hidden_nodes_go_and_their_visible_children_stay():
    hidden = node(text="off", displayed="false") + node(text="gone", visible_to_user="false")
    flat = node("[0,50][100,40]", text="flat", inside=node(text="kept"))
    assert [(e.text, e.depth) for e in read_tree(tree(node(inside=hidden + flat))).elements[1:]] == [
        ("kept", 1)
    ]


def test_a_field_gives_neither_its_password_nor_its_hint_as_text():
    fields = [
        node(class_="android.widget.EditText", **attributes)
        for attributes in (
            {"text": "hunter2", "password": "true"},
            {"text": "Name", "hint": "Name"},
            {"text": "City", "showing_hint": "true"},
            {"text": "Ann", "hint": "Name"},
        )
    ]
    found = [(e.text, e.hint) for e in read_tree(tree(*fields)).elements if e.editable]
    assert found == [("", ""), ("", "Name"), ("", "City"), ("Ann", "Name")]


def test_the_app_is_neither_a_system_bar_nor_the_keyboard():
    windows = (
        node("[0,0][100,10]", package="com.android.systemui"),
        node("[40,60][60,80]", package="a.dialog"),
        node("[0,120][100,200]", package="com.google.android.inputmethod.latin"),
    )
    assert read_tree(tree(*windows)).app == "a.dialog"


def test_every_real_android_tree_is_read(shared_data):
    screens = {
        path.stem: read_tree(path.read_bytes()) for path in (shared_data / "screens/android").glob("*.xml")
    }
    assert len(screens) > 100
    assert screens["launcher-with-statusbar"].app == "com.google.android.apps.nexuslauncher"
    assert screens["notification-shade"].app == "com.android.systemui"
    assert screens["netease-game-surface"].size == (1920, 1080)
    assert any(e.password and e.editable for e in screens["theapp-login-appium"].elements)


def test_every_real_ios_tree_is_named_as_one(shared_data):
    paths = list((shared_data / "screens/ios").glob("*.xml"))
    assert paths
    for path in paths:
        with pytest.raises(ValueError, match="iOS"):
            read_tree(path.read_bytes())
