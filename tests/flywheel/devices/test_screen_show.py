"""`flywheel screen show`."""

import json

import pytest
from PIL import Image

from device_farm.sim.phone import VirtualPhone

ANDROID = (
    '<hierarchy><node package="shop" bounds="[0,0][1080,2400]">'
    '<node text="购买 [b]" clickable="true" bounds="[0,900][540,1000]"/></node></hierarchy>'
)
IOS = (
    '<XCUIElementTypeApplication x="0" y="0" width="390" height="844">'
    '<XCUIElementTypeButton label="购买 [b]" x="0" y="90" width="54" height="10"/>'
    "</XCUIElementTypeApplication>"
)


@pytest.mark.parametrize(
    ("content", "bounds"),
    [(ANDROID, [0, 900, 540, 1000]), (IOS, [0, 90, 54, 100]), (json.dumps({"value": IOS}), [0, 90, 54, 100])],
    ids=["android", "ios", "reply"],
)
def test_a_tree_is_shown_whole_and_refused_if_cut_off(flywheel, tmp_path, content, bounds):
    (file := tmp_path / "capture").write_text(content, encoding="utf-8")
    assert flywheel("screen", "show", file).splitlines()[1:] == ["* 购买 [b]"]
    button = flywheel("screen", "show", file, "--json")["elements"][-1]
    assert (button["text"], button["bounds"], button["clickable"]) == ("购买 [b]", bounds, True)
    assert "nothing to save" in flywheel("screen", "show", file, "--screenshot", tmp_path / "a.png", status=2)
    file.write_text(content[:-9], encoding="utf-8")
    assert "cut off" in flywheel("screen", "show", file, status=2)


def test_a_screenshot_has_no_elements_and_says_why(flywheel, tmp_path):
    png = VirtualPhone(size=(108, 240)).observe().screenshot
    (file := tmp_path / "a.png").write_bytes(b"[Warning] Multiple displays were found\n" + png)
    shown = flywheel("screen", "show", file, "--json")
    assert (shown["elements"], shown["size"]) == ([], [108, 240])
    assert "no UI tree" in shown["missing"] and shown["missing"] in flywheel("screen", "show", file)
    file.write_bytes(png[:-100])
    assert "cut off" in flywheel("screen", "show", file, status=2)
    file.write_text("ERROR: could not get idle state.")
    assert "idle state" in flywheel("screen", "show", file, status=2)


def test_every_real_screen_is_shown(flywheel, shared_data):
    files = sorted((shared_data / "screens").glob("*/*"))
    shown = {file: flywheel("screen", "show", file, "--json") for file in files}
    assert all(screen["elements"] or screen["missing"] for screen in shown.values())
    bare = [file.name for file in files if file.suffix == ".xml" and not shown[file]["elements"]]
    assert bare == ["no-labels.xml"]


def test_a_live_phone_is_shown_registered_or_not(flywheel, served_phones, tmp_path):
    assert "* Settings" in flywheel("screen", "show", served_phones[0], "--screenshot", tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert (image.format, image.size) == ("PNG", (1080, 2400))
    [phone] = flywheel("devices", "add", served_phones[1], "--json")
    assert flywheel("screen", "show", phone["hardware_id"], "--json")["app"] == "com.android.launcher3"
