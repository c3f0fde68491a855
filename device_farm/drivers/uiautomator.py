"""uiautomator2's server on one phone. The library installs and starts it; calls are sent from here.

Its own client sends a call again after an HTTP error, taps included, and applies no time limit to one.
"""

import base64
import json
import threading
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

from adbutils.errors import AdbError
from uiautomator2.core import BasicUiautomatorServer
from uiautomator2.exceptions import BaseException as LibraryError

from device_farm.drivers import adb_link
from device_farm.drivers.adb_link import PUSH_FAILED, AdbLink, Dropped
from device_farm.drivers.android_output import gist, refuses_input
from device_farm.errors import DeviceError

PORT = 9008
JPEG_QUALITY = 85
MAX_DEPTH = 120
"""The library's 50 cuts React Native's and web pages' trees short."""

_DEAD = ("UiAutomation not connected", "DeadObjectException", "DeadSystem")


class CannotStart(DeviceError):
    """The phone is there, and the server does not run on it."""


class CallFailed(DeviceError):
    """The server answered with an error."""


class _NotListening(Dropped):
    """Nothing was sent."""


class Uiautomator:
    def __init__(self, link: AdbLink) -> None:
        self._link = link
        self._server: BasicUiautomatorServer | None = None
        self._starting = threading.Lock()

    def start(self) -> None:
        """Use the server that is running, or start one, which lives until `stop` or this process's end."""
        with self._starting:
            for last in (False, True):  # a connection that dropped meanwhile looks the same as a crash
                try:
                    if self._server is None:
                        self._server = BasicUiautomatorServer(self._link.device)
                    else:
                        self._server.start_uiautomator()
                    return
                except (LibraryError, HTTPException, *PUSH_FAILED) as error:
                    self._link.read("true")
                    if last:
                        raise CannotStart(
                            f"{self._link.serial} cannot run uiautomator2 ({gist(str(error))}). Stop any "
                            "other tool that uses UiAutomator, such as Appium, or use the adb driver."
                        ) from error

    def stop(self) -> None:
        """End the server, if it was started from here."""
        if self._server is not None:
            self._server.stop_uiautomator(wait=False)

    def is_running(self) -> bool:
        try:
            return self._http("GET", "/ping", None, "ping") == b"pong"
        except Dropped:
            return False

    def tree(self) -> bytes:
        return str(self._read("dumpWindowHierarchy", False, MAX_DEPTH) or "").encode(errors="replace")

    def screenshot(self) -> bytes:
        """A JPEG; empty if the system refuses."""
        return base64.b64decode(self._read("takeScreenshot", 1, JPEG_QUALITY) or "")

    def press(self, x: int, y: int, milliseconds: int) -> None:
        # Its `false` only says that no window took the release. A refusal comes as an error.
        self._write("click", x, y, milliseconds)

    def copy(self, text: str) -> bool:
        """Put text on the clipboard, and say whether it is there."""
        try:
            self._read("setClipboard", None, text)  # as harmless to repeat as a read
            return bool((self._read("getClipboard") or "") == text)
        except CallFailed:
            return False

    def paste(self) -> None:
        self._write("pasteClipboard")

    def _read(self, method: str, *params: object) -> Any:
        try:
            return self._call(method, params)
        except CallFailed as error:
            if not any(sign in str(error) for sign in _DEAD):
                raise
            with self._starting:
                self._shut_down()
        except Dropped:
            pass
        self.start()
        return self._call(method, params)

    def _write(self, method: str, *params: object) -> Any:
        try:
            return self._call(method, params)
        except _NotListening:
            self.start()
            return self._call(method, params)

    def _shut_down(self) -> None:
        """End a server that has lost its link to the system, whoever started it."""
        self.stop()
        try:
            self._http("GET", "/stop", None, "stop")
        except Dropped:
            return

    def _call(self, method: str, params: tuple[object, ...]) -> Any:
        # The server reads the body as ASCII, so other characters must stay escaped.
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        try:
            reply = json.loads(self._http("POST", "/jsonrpc/0", request, method))
        except ValueError as error:
            raise self._link.dropped(method, "its answer is not JSON") from error
        if "error" not in reply:
            return reply.get("result")
        said = f"{reply['error'].get('message')}: {reply['error'].get('data', '')}"
        if "INJECT_EVENTS" in said:
            raise refuses_input(self._link.serial)
        raise CallFailed(f"{self._link.serial}: uiautomator2 failed `{method}` with {gist(said)}")

    def _http(self, verb: str, path: str, body: str | None, name: str) -> bytes:
        with self._link.open() as stream, closing(HTTPConnection("localhost", PORT)) as http:
            try:
                stream.send_command(f"tcp:{PORT}")
                stream.check_okay()
            except (AdbError, OSError) as error:
                raise _NotListening(
                    f"{self._link.serial}: uiautomator2 does not answer ({error}). Restart the phone."
                ) from error
            http.sock = stream.conn
            try:
                http.request(verb, path, body, {"Content-Type": "application/json"})
                with http.getresponse() as response:
                    content = response.read()
            except TimeoutError as error:
                raise self._link.timed_out(name, adb_link.TIMEOUT_S) from error
            except (HTTPException, OSError) as error:
                raise self._link.dropped(name, str(error)) from error
        if response.status != 200:
            raise self._link.dropped(name, f"HTTP {response.status}")
        return content
