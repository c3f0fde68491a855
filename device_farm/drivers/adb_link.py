"""Carries shell commands to one Android phone through the adb server."""

import re
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import adbutils
from adbutils.errors import AdbError, AdbTimeout

from device_farm.drivers.adb_server import UNREACHABLE, AdbServer
from device_farm.drivers.android_output import devices
from device_farm.errors import DeviceError, InputError

TIMEOUT_S = 30.0
PROBE_S = 5.0
MAX_COMMAND_BYTES = 60_000
"""A request to the adb server states its length in four hex digits."""
MAX_OUTPUT_BYTES = 100_000_000
PUSH_FAILED = (AdbError, OSError, AssertionError, struct.error)
"""The last two are what adbutils makes of a connection that closes while it asks about a file."""

T = TypeVar("T")

_PACKET = struct.Struct("<BI")
_STDOUT, _STDERR, _EXIT = 1, 2, 3
_GONE = "not found|offline"
_CURES = {
    "unauthorized": "Unlock it and accept the “Allow USB debugging?” prompt.",
    "authorizing": "Unlock it and accept the “Allow USB debugging?” prompt.",
    "permissions": "Add a udev rule for it, join the plugdev group, and plug it in again.",
    "offline": "Plug it in again, or turn USB debugging off and on.",
    "connecting": "Wait a moment; if it stays so, plug it in again.",
    "not found": "Check the cable and that USB debugging is on; `adb devices` lists the serials.",
    "more than one": "Several phones share this serial; connect each by HOST:PORT.",
}


class Dropped(DeviceError):
    """The command may have reached the phone, and its answer did not come back."""


class Attached(NamedTuple):
    serial: str
    state: str
    """As `adb devices` says it."""
    cure: str
    """Empty if the phone can be used."""


def attached(adb_server: str | None = None) -> list[Attached]:
    """Every phone that the server lists, usable or not."""
    client = AdbServer(adb_server, TIMEOUT_S)
    try:
        with client.make_connection() as connection:
            connection.send_command("host:devices")
            connection.check_okay()
            listed = devices(connection.read_string_block())
    except (*UNREACHABLE, AdbError) as error:
        raise DeviceError(client.silence(error)) from error

    def examine(serial: str, state: str) -> Attached:
        if state != "device":
            return Attached(serial, state, _cure(state, "Start it into Android."))
        try:
            AdbLink(serial, adb_server).run("true", PROBE_S)  # a dead phone can stay listed
        except DeviceError as error:
            return Attached(
                serial, state, _cure(str(error), "It does not answer. Plug it in again, or restart it.")
            )
        return Attached(serial, state, "")

    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(lambda pair: examine(*pair), listed))


class AdbLink:
    """Sends a command once, unless told that it only reads.

    adbutils' own `shell` has no deadline for a whole command, and takes a lost phone for an empty answer.
    """

    def __init__(self, serial: str, adb_server: str | None = None) -> None:
        if not serial.strip() or not serial.isprintable() or len(serial) > 255:
            raise InputError(f"{serial[:80]!r} is not a serial; give one from `adb devices`, or HOST:PORT")
        self.serial = serial
        self._client = AdbServer(adb_server, TIMEOUT_S)
        self._reconnecting = threading.Lock()
        self.device = _Device(self, self._client)
        """For what adbutils and uiautomator2 do well: files, and starting a server."""

    @property
    def networked(self) -> bool:
        """By an address, or by the name that wireless debugging announces."""
        return re.fullmatch(r".+:\d+|.+\._tcp\.?", self.serial) is not None

    def run(self, command: str, timeout_s: float | None = None) -> tuple[int, str]:
        """The exit status and the output of a command that may change the phone."""
        stream = self._request("shell,v2,raw:", command, timeout_s or TIMEOUT_S)
        output, at = bytearray(), 0
        while at + _PACKET.size < len(stream):
            kind, length = _PACKET.unpack_from(stream, at)
            at += _PACKET.size
            if kind == _EXIT:
                return stream[at], output.decode(errors="replace")
            if kind in (_STDOUT, _STDERR):
                output += stream[at : at + length]
            at += length
        raise self.dropped(command, "the connection closed")

    def read(self, command: str) -> str:
        """The output of a command that changes nothing."""
        return _again_if_dropped(lambda: self.run(command)[1])

    def capture(self, command: str) -> bytes:
        """Like `read`, as bytes and on a raw terminal, which gives the command a `/dev/tty`.

        Nothing marks the end of such output, so the caller checks that it is whole.
        """
        return _again_if_dropped(lambda: self._request("exec:", command, TIMEOUT_S))

    def _request(self, service: str, command: str, timeout_s: float) -> bytes:
        if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
            raise DeviceError(
                f"{self.serial}: adb cannot carry a command that holds a NUL or is over "
                f"{MAX_COMMAND_BYTES:,} bytes. Split it."
            )
        with self.open() as connection:
            deadline, received = time.monotonic() + timeout_s, bytearray()
            try:
                connection.conn.settimeout(timeout_s)
                connection.send_command(service + command)
                connection.check_okay()
                while chunk := connection.recv(1 << 20):
                    received += chunk
                    if len(received) > MAX_OUTPUT_BYTES:
                        limit = f"{MAX_OUTPUT_BYTES // 10**6} MB"
                        raise DeviceError(f"{self.serial}: {_name(command)} printed over {limit}. Filter it.")
                    if (left := deadline - time.monotonic()) <= 0:
                        raise AdbTimeout
                    connection.conn.settimeout(left)
            except AdbTimeout as error:
                raise self.timed_out(command, timeout_s) from error
            except (AdbError, OSError) as error:
                raise self.dropped(command, str(error)) from error
        return bytes(received)

    def open(self) -> adbutils.AdbConnection:
        """A connection that the server has switched to the phone. Nothing is sent to the phone yet."""
        try:
            try:
                return self._select()
            except AdbError as error:
                if not (re.fullmatch(r".+:\d+", self.serial) and re.search(_GONE, str(error))):
                    raise
            with self._reconnecting:
                return self._reconnect()
        except UNREACHABLE as error:
            raise DeviceError(f"{self.serial}: {self._client.silence(error)}") from error
        except AdbError as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            cure = _cure(cause, "See `adb devices`.")
            raise DeviceError(f"{self.serial} cannot be reached: {cause}. {cure}") from error

    def _select(self) -> adbutils.AdbConnection:
        connection = self._client.make_connection()
        try:
            connection.send_command(f"host:transport:{self.serial}")
            connection.check_okay()
        except BaseException:
            connection.close()
            raise
        return connection

    def _reconnect(self) -> adbutils.AdbConnection:
        # Another thread may have been first. And the server forgets an address a moment after it has said
        # so, which can undo the connection that follows.
        for pause_s in (0, 0.1, 0.5):
            try:
                return self._select()
            except AdbError as error:
                if not re.search(_GONE, str(error)):
                    raise
            time.sleep(pause_s)
            self._connect()
        return self._select()

    def _connect(self) -> None:
        # The server keeps a dropped address listed as offline, and calls that "already connected".
        self._client.disconnect(self.serial)
        try:
            answer = self._client.connect(self.serial)
        except AdbTimeout:
            answer = f"no answer in {TIMEOUT_S:g} s"
        if not re.search("connected to|authenticate", answer):
            self._client.disconnect(self.serial)  # Else `devices add --all` would meet it as offline.
            raise DeviceError(
                f"{self.serial} cannot be reached: {answer.strip()}. Check that the phone is on this network "
                "and listens on that port (`adb tcpip 5555`, or Wireless debugging)."
            )

    def timed_out(self, command: str, timeout_s: float) -> DeviceError:
        return DeviceError(
            f"{self.serial} did not finish {_name(command)} in {timeout_s:g} s, and it may still take "
            "effect. If the phone is frozen, restart it."
        )

    def dropped(self, command: str, cause: str) -> Dropped:
        return Dropped(
            f"{self.serial} was lost during {_name(command)} ({cause}), which may or may not have run. "
            "Check its cable or network."
        )


class _Device(adbutils.AdbDevice):  # type: ignore[misc]
    """adbutils' own would wait for ten minutes, or for ever, on a frozen phone."""

    def __init__(self, link: AdbLink, client: AdbServer) -> None:
        super().__init__(client, link.serial)
        self._link = link

    def open_transport(
        self, command: str | None = None, timeout: float | None = None
    ) -> adbutils.AdbConnection:
        return super().open_transport(command, TIMEOUT_S) if command else self._link.open()

    def shell(self, cmdargs: str | list[str], *, stream: bool = False) -> object:
        return super().shell(cmdargs, stream=stream, timeout=TIMEOUT_S)

    def open_shell(self, cmdargs: str) -> adbutils.AdbConnection:
        connection = super().open_shell(cmdargs)
        connection.conn.settimeout(None)  # a server's shell may be silent for hours, and must still be read
        return connection


def _cure(cause: str, otherwise: str) -> str:
    return next((cure for cue, cure in _CURES.items() if cue in cause), otherwise)


def _again_if_dropped(read: Callable[[], T]) -> T:
    try:
        return read()
    except Dropped:
        return read()


def _name(command: str) -> str:
    """A command without its arguments, which can hold typed text."""
    return f"`{' '.join(command.split()[:2])[:60]}`"
