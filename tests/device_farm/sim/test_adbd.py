import io
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
import uiautomator2
from PIL import Image

from device_farm.drivers.android_tree import read_tree
from device_farm.errors import InputError
from device_farm.sim.serve import serve_android, serve_shells

BIG = random.Random(0).randbytes(3_000_000)


@pytest.fixture
def address(served_phones, adb):
    assert adb("connect", served_phones[0]).stdout.startswith(b"connected to")
    return served_phones[0]


@pytest.fixture
def big_talker(spare_ports):
    with serve_shells([lambda line: (3, BIG if line == "big" else line.encode())], spare_ports()) as [
        address
    ]:
        yield address


class Wire:
    """An adb server's end of the connection, spelled out."""

    def __init__(self, address):
        self.socket = socket.create_connection(("127.0.0.1", int(address.split(":")[1])), timeout=10)

    def send(self, command, first, second, payload=b""):
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        self.socket.sendall(
            struct.pack("<4s5I", command, first, second, len(payload), sum(payload), magic) + payload
        )

    def receive(self):
        command, first, second, length, total, _ = struct.unpack("<4s5I", self._take(24))
        payload = self._take(length)
        assert total == sum(payload)
        return command, first, second, payload

    def _take(self, count):
        data = b""
        while len(data) < count and (chunk := self.socket.recv(count - len(data))):
            data += chunk
        return data


def test_adb_lists_a_served_phone_with_its_model(adb, address):
    model = adb("-s", address, "shell", "getprop", "ro.product.model").stdout.decode().strip()
    [line] = [line for line in adb("devices", "-l").stdout.decode().splitlines() if line.startswith(address)]
    assert line.split()[1] == "device"
    assert f"model:{model.replace(' ', '_')} " in line


def test_adb_takes_a_screenshot_and_a_tree(adb, address):
    picture = Image.open(io.BytesIO(adb("-s", address, "exec-out", "screencap", "-p").stdout))
    screen = read_tree(adb("-s", address, "exec-out", "uiautomator", "dump", "/dev/tty").stdout)
    assert picture.size == screen.size == (1080, 2400)
    assert screen.app == "com.android.launcher3"


def test_adb_shell_gets_the_exit_status(adb, address):
    assert adb("-s", address, "shell", "echo", "hi").stdout == b"hi\n"
    assert adb("-s", address, "shell", "no-such-command").returncode == 127


def test_files_go_there_and_back_and_a_missing_one_is_refused(adb, address, tmp_path):
    (tmp_path / "sent").write_bytes(BIG)
    assert adb("-s", address, "push", str(tmp_path / "sent"), "/sdcard/").returncode == 0
    assert adb("-s", address, "pull", "/sdcard/sent", str(tmp_path / "back")).returncode == 0
    assert (tmp_path / "back").read_bytes() == BIG
    assert adb("-s", address, "pull", "/sdcard/a", str(tmp_path)).returncode != 0
    assert adb("-s", address, "shell", "echo", "hi").returncode == 0


def test_adb_installs_an_apk(adb, address):
    apk = files("uiautomator2") / "assets" / "app-uiautomator.apk"
    assert adb("-s", address, "install", "-r", str(apk)).stdout.endswith(b"Success\n")
    assert b"package:com.github.uiautomator\n" in adb("-s", address, "shell", "pm list packages -3").stdout


def test_the_unmodified_uiautomator2_client_drives_it(adb_server, address):
    device = uiautomator2.connect(adb_server.device(address))
    assert (
        device.screenshot().size
        == (device.info["displayWidth"], device.info["displayHeight"])
        == (1080, 2400)
    )
    for name in ('@text="Notes"', '@text="New note" or @content-desc="New note"', '@hint="Title"'):
        device.xpath(f"//*[{name}]").click()
    device.send_keys("你好 👍")
    assert 'text="你好 .."' in device.dump_hierarchy()
    assert "Killed" in device.shell("uiautomator dump").output
    device.press("home")
    device.stop_uiautomator()
    assert "com.android.launcher3" in device.shell("uiautomator dump /dev/tty").output


@pytest.mark.parametrize(
    ("options", "named"), [({"profile": "slow"}, "slow"), ({"quirks": ["foldible"]}, "foldable")]
)
def test_an_unknown_profile_or_quirk_is_named(spare_ports, options, named):
    with pytest.raises(InputError, match=named), serve_android(1, spare_ports(), **options):
        pass


def test_large_outputs_arrive_whole_on_streams_at_once(adb, adb_server, big_talker):
    adb("connect", big_talker)
    with ThreadPoolExecutor() as pool:
        ways = [["shell"], ["exec-out"], ["shell", "-x"]] * 2
        results = list(pool.map(lambda way: adb("-s", big_talker, *way, "big"), ways))
    adb_server.disconnect(big_talker)
    assert [result.stdout == BIG for result in results] == [True] * 6
    assert results[0].returncode == 3


def test_writes_keep_to_the_servers_payload_size_and_wait_for_its_okay(big_talker):
    wire = Wire(big_talker)
    with wire.socket:
        wire.send(b"OPEN", 9, 0, b"exec:too early\0")
        wire.send(b"CNXN", 0x01000000, 4096, b"host::")
        assert wire.receive()[:3] == (b"CNXN", 0x01000000, 4096)
        wire.send(b"OPEN", 1, 0, b"exec:big\0")
        _, stream, _, _ = wire.receive()
        assert wire.receive() == (b"WRTE", stream, 1, BIG[:4096])
        wire.send(b"OPEN", 2, 0, b"sync:\0")
        assert wire.receive() == (b"CLSE", 0, 2, b"")
        wire.send(b"OKAY", 1, stream)
        assert wire.receive() == (b"WRTE", stream, 1, BIG[4096:8192])


def test_a_client_that_is_not_adb_is_hung_up_on(big_talker):
    with Wire(big_talker).socket as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        assert connection.recv(1) == b""


def test_a_busy_port_is_named_and_the_others_are_let_go(spare_ports):
    port = spare_ports(2)
    with socket.create_server(("127.0.0.1", port + 1)):
        with (
            pytest.raises(InputError, match=f"port {port + 1}: Address already in use"),
            serve_android(2, port),
        ):
            pass
        with serve_android(1, port) as addresses:
            assert addresses == [f"127.0.0.1:{port}"]


@pytest.mark.parametrize(
    ("count", "port", "named"), [(2, 65535, "65536"), (1, 0, "port 0"), (0, 20000, "0 phones")]
)
def test_an_impossible_request_is_named(count, port, named):
    with pytest.raises(InputError, match=named), serve_android(count, port):
        pass
