"""Connections to an adb server, on this machine or another."""

import re
import socket
import subprocess
from contextlib import suppress
from typing import Any

import adbutils
from adbutils.errors import AdbConnectionError, AdbTimeout

from device_farm.errors import InputError

UNREACHABLE = (AdbConnectionError, AdbTimeout, subprocess.TimeoutExpired, OSError)


class _Socket(socket.socket):
    def send(self, data: Any, flags: int = 0) -> int:
        """adbutils ignores how much was sent, which is only a part once a socket has a time limit."""
        self.sendall(data, flags)
        return len(data)


class _Connection(adbutils.AdbConnection):  # type: ignore[misc]
    def __init__(self, host: str, port: int, *, may_start: bool) -> None:
        self._may_start = may_start
        super().__init__(host, port)
        self._socket: socket.socket = self.conn
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _safe_connect(self) -> socket.socket:
        # adbutils starts a server on this machine even when it is another machine's that is down.
        connected: socket.socket = super()._safe_connect() if self._may_start else self._create_socket()
        return _Socket(fileno=connected.detach())

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # also ends another thread's read
        self._socket.close()
        super().close()  # it sleeps for 10 ms, unless the socket is closed already


class AdbServer(adbutils.AdbClient):  # type: ignore[misc]
    """The one at `HOST:PORT`, or else the one that adb's environment variables name."""

    def __init__(self, address: str | None, timeout_s: float) -> None:
        found = re.fullmatch(r"([\w.-]+):(\d{1,5})", address or "", re.ASCII)
        if address is not None and not (found and 0 < int(found[2]) < 65536):
            raise InputError(f"{address[:80]!r} is not an adb server; give HOST:PORT, such as rack1:5037")
        super().__init__(*((found[1], int(found[2])) if found else ()))
        self._given, self._timeout_s = found is not None, timeout_s

    def make_connection(self, timeout: float | None = None) -> adbutils.AdbConnection:
        local = not self._given and self.host in ("127.0.0.1", "localhost")
        connection = _Connection(self.host, self.port, may_start=local)
        connection.conn.settimeout(timeout or self._timeout_s)
        return connection

    def silence(self, error: Exception) -> str:
        """What to say when it does not answer."""
        cure = (
            "Check the address, and that the server runs there."
            if self._given
            else "Check ANDROID_ADB_SERVER_HOST and ANDROID_ADB_SERVER_PORT."
        )
        return f"the adb server at {self.host}:{self.port} does not answer ({error}). {cure}"
