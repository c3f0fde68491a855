"""The driver against scripted answers in a real phone's words, through the real adb server."""

import io
import itertools
import re
import shlex
import threading

import pytest
from PIL import Image

from device_farm.actions import Action
from device_farm.device import Health
from device_farm.drivers import android
from device_farm.drivers.adb_link import AdbLink
from device_farm.drivers.android import AndroidPhone
from device_farm.errors import ActionRefused, DeviceError, InputError
from device_farm.sim.serve import serve_shells

TAP = Action("tap", 0.5, 0.25)
NO_IDLE = b"ERROR: could not get idle state.\n"


def dump(text="Hello", rotation=0):
    return (
        f'<hierarchy rotation="{rotation}"><node package="a.b" text="{text}" bounds="[10,10][90,90]"/>'
        "</hierarchy>UI hierchary dumped to: /dev/tty\n"
    ).encode()


def png(size=(100, 200), colour="white"):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


class Script:
    """Answers by a command's first words: bytes, a status with bytes, or a function that gives either."""

    def __init__(self):
        self.heard = []
        self.answers = {
            "getprop": b"[ro.serialno]: [R5CT20ABCDE]\n",
            "wm size": b"Physical size: 200x400\nOverride size: 100x200\n",
            "uiautomator": dump(),
            "screencap": png(),
            "dumpsys window": b"  mCurrentFocus=Window{1 u0 a.game/a.game.Main}\n",
            "pm list": b"package:a.b versionCode:7\n",
            "settings": b"9774d56d682e549c\n",
        }

    def __call__(self, line):
        self.heard.append(line)
        answer = next((answer for start, answer in self.answers.items() if line.startswith(start)), b"")
        answer = answer() if callable(answer) else answer
        return answer if isinstance(answer, tuple) else (0, answer)

    def sent(self, start="input"):
        return [line for line in self.heard if line.startswith(start)]


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def phone(script, adb_server, spare_ports):
    with serve_shells([script], spare_ports()) as [address]:
        yield AndroidPhone(address, driver="adb")
        adb_server.disconnect(address)


def test_points_follow_the_override_size_and_the_rotation(phone, script):
    phone.act(TAP)
    script.answers["uiautomator"] = dump(rotation=1)
    assert phone.observe().size == (200, 100)
    phone.act(TAP)
    phone.act(Action("swipe", 0, 0, 1, 1))
    assert script.sent() == ["input tap 50 50", "input tap 100 25", "input swipe 0 0 199 99 500"]


def test_a_screen_with_no_tree_gives_its_screenshot_and_the_reason(phone, script):
    script.answers |= {"uiautomator": NO_IDLE, "screencap": png((200, 100))}
    screen = phone.observe(screenshot=False)
    assert (screen.elements, screen.screenshot) == (None, png((200, 100)))
    assert (screen.app, screen.size) == ("a.game", (200, 100))
    assert "could not get idle state" in screen.missing


def test_a_protected_screen_gives_its_tree_and_the_reason(phone, script):
    script.answers["screencap"] = png(colour="black")
    screen = phone.observe()
    assert (screen.elements[0].text, screen.screenshot) == ("Hello", None)
    assert "protected" in screen.missing


def test_a_screen_with_neither_is_a_device_error(phone, script):
    script.answers |= {"uiautomator": dump()[:60], "screencap": b""}
    with pytest.raises(DeviceError, match=rf"{phone.serial}.*cut off.*screencap printed nothing"):
        phone.observe()


def test_observing_waits_out_a_transition(phone, script):
    phone.observe()
    phone.act(TAP)
    frames = itertools.chain([b"ERROR: null root node\n", dump("1"), dump("2")], itertools.repeat(dump("3")))
    script.answers["uiautomator"] = frames.__next__
    assert phone.observe().elements[0].text == "3"


def test_a_write_that_dies_is_not_sent_again_and_a_read_is(phone, script):
    phone.observe()
    script.answers |= {"input": lambda: 1 / 0, "pm list": lambda: 1 / 0}
    with pytest.raises(DeviceError, match="may or may not have run"):
        phone.act(TAP)
    with pytest.raises(DeviceError, match="was lost"):
        phone.info()
    assert (len(script.sent()), len(script.sent("pm list"))) == (1, 2)


def test_a_frozen_phone_times_out(phone, script, monkeypatch):
    monkeypatch.setattr(android, "SHELL_TIMEOUT_S", 0.2)
    thaw = threading.Event()
    script.answers["am"] = lambda: thaw.wait(30) and b""
    with pytest.raises(DeviceError, match="did not finish `am force-stop`"):
        phone.shell("am force-stop a.b")
    thaw.set()
    assert phone.shell("wm size")[0] == 0
    assert len(script.sent("am")) == 1


def test_refused_taps_name_the_setting(phone, script):
    script.answers["input"] = 255, b"java.lang.SecurityException: Injecting requires INJECT_EVENTS permission"
    with pytest.raises(DeviceError, match=r"USB debugging \(Security settings\)"):
        phone.act(TAP)


def test_a_launch_that_fails_with_status_zero_is_an_error(phone, script):
    script.answers |= {"pm resolve": b"priority=0\na.b/.Main\n", "am": b"Starting: Intent\nError type 3\n"}
    with pytest.raises(DeviceError, match="Error type 3"):
        phone.act(Action("open_app", app="a.b"))


def test_an_app_with_several_icons_opens_by_its_first(phone, script):
    script.answers["pm resolve"] = b"priority=0\nandroid/com.android.internal.app.ResolverActivity\n"
    script.answers["pm query"] = b"2 activities found:\n  Activity #0:\n    a.b/.Main$One\n    a.b/.Two\n"
    phone.act(Action("open_app", app="a.b"))
    assert shlex.split(script.sent("am")[0])[-1] == "a.b/.Main$One"


@pytest.mark.parametrize("serial", ["", "unknown", "0123456789ABCDEF", "00000000", "EMULATOR34X1X19X0"])
def test_a_serial_number_that_phones_share_is_not_an_identity(phone, script, serial):
    assert phone.info().hardware_id == "R5CT20ABCDE"
    script.answers["getprop"] = f"[ro.serialno]: [{serial}]\n".encode()
    assert phone.info().hardware_id == "9774d56d682e549c"


@pytest.mark.parametrize("text", ["你好", "ok 👍", "a\tb", "\0"])
def test_text_that_adb_cannot_type_is_not_half_typed(phone, script, text):
    with pytest.raises(DeviceError, match="only printable ASCII"):
        phone.act(Action("type", text=text))
    assert script.sent() == []


def test_a_line_break_that_the_field_did_not_take_is_reported(phone, script):
    def field():
        text = "one&#10;two" if len(script.sent()) == 1 else "three" if script.sent() else ""
        return dump(text).replace(b"<node", b'<node class="android.widget.EditText" focused="true"')

    script.answers["uiautomator"] = field
    phone.act(Action("type", text="one\ntwo"))
    with pytest.raises(ActionRefused, match="Enter key"):
        phone.act(Action("type", text="three\nfour"))


def test_a_phone_that_goes_away_is_an_error_until_it_is_back(script, adb_server, spare_ports):
    port = spare_ports()
    with serve_shells([script], port) as [address]:
        phone = AndroidPhone(address, driver="adb")
        phone.observe()
    for call in (lambda: phone.act(TAP), phone.observe, phone.health, lambda: phone.shell("getprop")):
        with pytest.raises(DeviceError, match=re.escape(address)):
            call()
    with serve_shells([script], port):
        assert phone.observe().app == "a.b"
        adb_server.disconnect(address)
    assert script.sent() == []


def test_a_phone_that_dropped_between_calls_is_connected_again(script, adb_server, spare_ports):
    port = spare_ports()
    phone = AndroidPhone(f"127.0.0.1:{port}", driver="adb")
    for _ in range(5):
        with serve_shells([script], port):
            assert phone.observe().app == "a.b"
    adb_server.disconnect(phone.serial)


def test_accounts_are_listed_once(phone, script):
    script.answers["dumpsys account"] = (
        b"  Accounts: 3\n    Account {name=a@example.com, type=com.google}\n"
        b"    Account {name=a@example.com, type=com.osp.app.signin}\n    Account {name=Li, Si, type=c.d}\n"
    )
    assert phone.info().accounts == ("a@example.com", "Li, Si")


def test_health_that_the_phone_does_not_report_is_unknown(phone, script):
    script.answers["dumpsys power"] = b"  mWakefulness=Awake\n"
    script.answers["dumpsys thermalservice"] = b"Can't find service: thermalservice\n"
    assert phone.health() == Health(True)


@pytest.mark.parametrize(
    ("serial", "networked"),
    [
        ("R5CT20ABCDE", False),
        ("emulator-5554", False),
        ("192.168.1.20:5555", True),
        ("adb-R5CT20ABCDE-x1Yz2a (2)._adb-tls-connect._tcp", True),
    ],
)
def test_a_serial_tells_whether_the_phone_is_reached_over_its_network(serial, networked):
    assert AdbLink(serial).networked is networked


def test_an_unknown_serial_says_what_to_check(adb_server):
    with pytest.raises(DeviceError, match=r"R5CT20ABCDE.*not found.*cable"):
        AndroidPhone("R5CT20ABCDE").info()


def test_a_dead_adb_server_is_named(no_adb_server):
    with pytest.raises(DeviceError, match=r"adb server at 127\.0\.0\.1"):
        AndroidPhone("R5CT20ABCDE").info()


def test_a_blank_serial_never_means_any_phone():
    with pytest.raises(InputError, match="not a serial"):
        AndroidPhone(" ")
